package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

const keelPrefix = "keel.sh/"

func (o *Objects) convertKeel(w *scaffold.Workload) {
	all := settingsIn(keelPrefix, w.Labels, w.Annotations)
	policy := all.take("policy")
	if policy == "" || policy == "never" {
		return
	}
	containers := w.Pod.Containers
	if all.take("initContainers") == "true" {
		containers = slices.Concat(containers, w.Pod.InitContainers)
	}
	if len(containers) == 0 {
		o.set.LeaveOut(w.String(), "it has no containers; if it is a patch, migrate the output of kubectl kustomize")
	}
	containers, err := monitored(containers, all.take("monitorContainers"))
	if err != nil {
		o.set.LeaveOut(w.String(), "%v", err)
	}
	seen := map[image.Ref]bool{}
	for _, c := range containers {
		d := scaffold.NewDraft(w.Namespace, w.Name, fmt.Sprintf("%s, container %s", w, c.Name))
		if len(containers) > 1 {
			d.Track.Name = scaffold.Name(w.Name, c.Name)
		}
		ref, err := image.Parse(c.Image)
		key := image.Ref{Repository: ref.Repository, Tag: ref.RuntimeTag()}
		if err == nil && seen[key] {
			continue
		}
		seen[key] = true
		s := maps.Clone(all)
		if err == nil {
			err = chooseAsKeel(d, ref.With(key.Tag, ""), policy, s)
		}
		if err != nil {
			o.set.LeaveOut(d.Source, "%v", err)
			continue
		}
		d.Patch(w)
		addKeelSettings(d, s)
		s.noteRest(d, keelPrefix)
		o.set.Add(d)
	}
}

// monitored returns the containers whose names match a pattern.
func monitored(containers []corev1.Container, pattern string) ([]corev1.Container, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("monitorContainers is no regular expression: %w", err)
	}
	matching := slices.DeleteFunc(slices.Clone(containers), func(c corev1.Container) bool { return !re.MatchString(c.Name) })
	if len(matching) == 0 && len(containers) > 0 {
		return nil, fmt.Errorf("monitorContainers %q matches none of its containers", pattern)
	}
	return matching, nil
}

func chooseAsKeel(d *scaffold.Draft, ref image.Ref, policy string, s settings) error {
	matchTag, matchPreRelease := s.take("matchTag", "match-tag") == "true", s.take("matchPreRelease") != "false"
	kind, pattern, _ := strings.Cut(policy, ":")
	if ref.Tag == "" {
		return fmt.Errorf("%s has a digest and no tag to follow", ref.Name)
	}
	switch kind {
	case "force":
		d.Track.Spec.Image = ref.String()
		if !matchTag {
			d.Notef("Without matchTag, Keel also took any other tag that was pushed. The track follows %s only.", ref.Tag)
		}
		return nil
	case "all", "major", "minor", "patch":
		choice, err := keelVersions(ref.Tag, kind, matchPreRelease)
		follow(d, ref.Name, choice)
		return err
	case "glob":
		pattern = "^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$"
	case "regexp":
	default:
		return fmt.Errorf("the policy %q is unknown", policy)
	}
	extract := ""
	if strings.Contains(pattern, "<compare>") {
		extract = "$compare"
	}
	pattern, err := rankBy(pattern, extract)
	if err != nil {
		return err
	}
	if !regexp.MustCompile(pattern).MatchString(ref.Tag) {
		d.Notef("The container's tag %s does not match the pattern, and a track changes only a tag that does: set one by hand first.",
			ref.Tag)
	}
	follow(d, ref.Name, v1alpha1.Select{Pattern: cmp.Or(pattern, anyTag), Order: v1alpha1.OrderAlphabetical})
	if d.Track.Spec.Select != nil {
		d.Notef("Of the matching tags, the last in alphabetical order wins. For build numbers, " +
			"put them in a group named order and set order to Numerical.")
	}
	return nil
}

// keelVersions is the range that a policy allows from the current tag.
func keelVersions(tag, policy string, matchPreRelease bool) (v1alpha1.Select, error) {
	v, err := semver.NewVersion(tag)
	if err != nil || !strings.Contains(tag, ".") {
		return v1alpha1.Select{}, fmt.Errorf("the policy %s needs a version such as 1.4.0, and the tag is %s", policy, tag)
	}
	choice := v1alpha1.Select{Semver: fmt.Sprintf(">=%d.%d.%d", v.Major(), v.Minor(), v.Patch())}
	preReleases := ""
	if policy == "all" || !matchPreRelease {
		preReleases = "-0"
		choice.Semver += preReleases
	} else if v.Prerelease() != "" {
		choice.Pattern = "-" + regexp.QuoteMeta(v.Prerelease()) + "$"
	}
	switch policy {
	case "minor":
		choice.Semver += fmt.Sprintf(" <%d.0.0%s", v.Major()+1, preReleases)
	case "patch":
		choice.Semver += fmt.Sprintf(" <%d.%d.0%s", v.Major(), v.Minor()+1, preReleases)
	}
	return choice, nil
}

func addKeelSettings(d *scaffold.Draft, s settings) {
	// A track always polls, and update-time is Keel's own bookkeeping.
	s.take("trigger", "update-time", "digest")
	schedule := s.take("pollSchedule")
	setInterval(d, cmp.Or(map[string]string{"@hourly": "1h", "@daily": "24h"}[schedule], strings.TrimPrefix(schedule, "@every ")))
	if secret := s.take("imagePullSecret"); secret != "" {
		d.Registry().SecretRef = &v1alpha1.SecretRef{Name: secret}
	}
	if text := s.take("approvals"); text != "" && text != "0" {
		d.Track.Spec.Gates = &v1alpha1.Gates{Approval: true}
		if n, err := strconv.Atoi(text); err != nil || n > 1 {
			d.Notef("Not carried over: %s approvals. One imagetrack approve suffices; for more, use pull requests with required reviews.",
				text)
		}
	}
}
