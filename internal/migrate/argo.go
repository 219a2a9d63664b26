package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

const updaterPrefix = updaterGroup + "/"

type applicationSource struct {
	RepoURL        string `json:"repoURL"`
	Path           string `json:"path"`
	TargetRevision string `json:"targetRevision"`
	Chart          string `json:"chart"`
}

type application struct {
	Source      *applicationSource  `json:"source"`
	Sources     []applicationSource `json:"sources"`
	Destination struct {
		Namespace string `json:"namespace"`
	} `json:"destination"`
}

func (a *application) namespace(own string) string { return cmp.Or(a.Destination.Namespace, own) }

// listedImage is an entry of image-list: [ALIAS=]IMAGE[:CONSTRAINT].
type listedImage struct{ alias, name, constraint string }

func parseImageList(list string) []listedImage {
	var images []listedImage
	for entry := range strings.SplitSeq(list, ",") {
		// A constraint such as >=1.2 has an equals sign too.
		alias, rest, aliased := strings.Cut(entry, "=")
		if !aliased || strings.Contains(alias, ":") {
			alias, rest = "", entry
		}
		if li := listed(alias, rest); li.name != "" {
			images = append(images, li)
		}
	}
	return images
}

func listed(alias, name string) listedImage {
	name, _, _ = strings.Cut(strings.TrimSpace(name), "@")
	li := listedImage{alias: strings.TrimSpace(alias), name: name}
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		li.name, li.constraint = name[:colon], name[colon+1:]
	}
	return li
}

func (o *Objects) convertApplication(app *object[application]) {
	all := settingsIn(updaterPrefix, app.Meta.Annotations)
	images := parseImageList(all.take("image-list"))
	for _, li := range images {
		name := scaffold.Name(app.Meta.Name)
		if len(images) > 1 {
			name = scaffold.Name(app.Meta.Name, cmp.Or(li.alias, path.Base(li.name)))
		}
		d := scaffold.NewDraft(app.Spec.namespace(app.Meta.Namespace), name, fmt.Sprintf("%s, image %s", app, li.name))
		s := maps.Clone(all)
		for _, other := range images {
			if other.alias != li.alias {
				maps.DeleteFunc(s, func(key, _ string) bool { return strings.HasPrefix(key, other.alias+".") })
			}
		}
		if err := li.convert(d, app, s); err != nil {
			o.set.LeaveOut(d.Source, "%v", err)
			continue
		}
		s.noteRest(d, updaterPrefix)
		o.set.Add(d)
	}
}

func (li listedImage) convert(d *scaffold.Draft, app *object[application], s settings) error {
	if err := li.choose(d, s); err != nil {
		return err
	}
	li.addAccess(d, s)
	addWriteBack(d, app, s)
	return nil
}

// option takes the image's own setting, or else the Application's.
func (li listedImage) option(s settings, name string) string { return s.take(li.alias+"."+name, name) }

func (li listedImage) choose(d *scaffold.Draft, s settings) error {
	if _, err := image.ParseRepository(li.name); err != nil {
		return err
	}
	allowed := cmp.Or(li.option(s, "allow-tags"), li.option(s, "tag-match"), "any")
	pattern, isPattern := strings.CutPrefix(allowed, "regexp:")
	if allowed == "any" {
		pattern = ""
	} else if !isPattern {
		return fmt.Errorf("allow-tags %q is neither any nor regexp:PATTERN", allowed)
	}
	pattern, err := rankBy(pattern, "")
	if err != nil {
		return err
	}
	_, sole := soleTag(pattern)
	switch strategy := cmp.Or(li.option(s, "update-strategy"), "semver"); {
	case strategy == "digest" && !image.ValidTag(li.constraint):
		return errors.New("the strategy digest needs a tag in image-list")
	case strategy == "digest":
		d.Track.Spec.Image = li.name + ":" + li.constraint
	case strategy == "semver":
		follow(d, li.name, v1alpha1.Select{Semver: cmp.Or(li.constraint, "*"), Pattern: pattern})
	case strategy == "alphabetical" || strategy == "name" || sole:
		follow(d, li.name, v1alpha1.Select{Pattern: cmp.Or(pattern, anyTag), Order: v1alpha1.OrderAlphabetical})
	default:
		return fmt.Errorf("the strategy %s has no equivalent, since select ranks tags by name: follow a moving tag, "+
			"or put a number or a time in the tags", strategy)
	}
	return nil
}

func (li listedImage) addAccess(d *scaffold.Draft, s settings) {
	secret := li.option(s, "pull-secret")
	if ref, ok := strings.CutPrefix(secret, "pullsecret:"); ok {
		namespace, name := path.Split(ref)
		d.Registry().SecretRef = secretFrom(d, strings.TrimSuffix(namespace, "/"), name)
	} else if secret != "" {
		d.Notef("Not carried over: the pull-secret %s. Create a docker-registry Secret, and name it in registry.secretRef.", secret)
	}
	if platforms := strings.Fields(strings.ReplaceAll(li.option(s, "platforms"), ",", " ")); len(platforms) > 0 {
		d.Track.Spec.Gates = &v1alpha1.Gates{Platforms: platforms}
	}
	// A track finds the usual keys by itself, and needs no forcing.
	s.take(li.alias+".kustomize.image-name", li.alias+".helm.image-name", li.alias+".force-update", "force-update")
	if key := s.take(li.alias+".helm.image-tag", li.alias+".helm.image-spec"); key != "" {
		d.Notef("If the values file has no repository key beside %s, mark that line with `# imagetrack: pin %s`.", key, li.name)
	}
}

// notBranch matches a targetRevision that is a commit, a version or a range.
var notBranch = regexp.MustCompile(`^[0-9a-f]{40}$|^v?[0-9]+\.[0-9x*]|^refs/|[\s*^~<>]`)

func addWriteBack(d *scaffold.Draft, app *object[application], s settings) {
	sources := app.Spec.Sources
	if app.Spec.Source != nil {
		sources = append(sources, *app.Spec.Source)
	}
	var source applicationSource
	if i := slices.IndexFunc(sources, func(s applicationSource) bool { return s.Chart == "" }); i >= 0 {
		source = sources[i]
	}
	method, target, branches := s.take("write-back-method"), s.take("write-back-target"), s.take("git-branch")
	address := cmp.Or(s.take("git-repository"), source.RepoURL)
	if address == "" && app.absent {
		d.Notef("No Application in the input matches %s, so the track only reports its pin: add its file and run again, or add spec.git.",
			app.Meta.Name)
		return
	}
	if address == "" {
		d.Notef("The Application has no Git source, so the track only reports its pin: " +
			"add spec.git for the repository that holds its values.")
		return
	}
	base, pushTo, _ := strings.Cut(branches, ":")
	git := &v1alpha1.Git{URL: withoutPassword(d, address), Branch: strings.TrimPrefix(cmp.Or(base, source.TargetRevision), "refs/heads/")}
	d.Track.Spec.Git = git
	if notBranch.MatchString(git.Branch) && base == "" {
		d.Notef("The targetRevision %s is no branch, so the track writes to the default branch: check git.branch.", git.Branch)
		git.Branch = ""
	} else if git.Branch == "HEAD" {
		git.Branch = ""
	}
	if pushTo != "" && pushTo != git.Branch {
		proposeInstead(d, pushTo)
	}
	_, file, _ := strings.Cut(target, ":")
	if !path.IsAbs(file) {
		file = path.Join(source.Path, file)
	}
	if app.absent && !path.IsAbs(file) || strings.Contains(file, "{{") {
		d.Notef("The folder of the Application is not known, so the track would edit the whole repository: set git.paths.")
	} else {
		git.Paths = pathsOf(file)
	}

	if ref, ok := strings.CutPrefix(method, "git:secret:"); ok {
		namespace, name := path.Split(ref)
		git.SecretRef = secretFrom(d, cmp.Or(strings.TrimSuffix(namespace, "/"), app.Meta.Namespace), name)
		d.Notef("For SSH, the Secret %s needs identity and known_hosts in place of sshPrivateKey.", name)
	} else {
		git.SecretRef = &v1alpha1.SecretRef{Name: "git-auth"}
		d.Notef("Not carried over: Argo CD's own credentials for the repository. Create the Secret git-auth, with push rights.")
	}
	switch {
	case !strings.HasPrefix(method, "git"):
		d.Notef("Pins now go to Git. Remove the image overrides from the Application in the cluster, which would mask them.")
	case target == "" && !app.absent:
		d.Notef("Delete %s, which would mask the pins, once the manifests name the tag that it holds.",
			path.Join(source.Path, ".argocd-source-"+app.Meta.Name+".yaml"))
	}
}
