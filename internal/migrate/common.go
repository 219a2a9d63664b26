package migrate

import (
	"maps"
	"net/url"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

// anyTag is the pattern for a select that only orders.
const anyTag = ".*"

// settings are labels or annotations without their prefix. Each is removed as it
// is carried over, so that the rest can be listed.
type settings map[string]string

func settingsIn(prefix string, sources ...map[string]string) settings {
	s := settings{}
	for _, source := range sources {
		for key, value := range source {
			if name, ok := strings.CutPrefix(key, prefix); ok {
				s[name] = strings.TrimSpace(value)
			}
		}
	}
	return s
}

// take returns the first of the keys that has a value.
func (s settings) take(keys ...string) (value string) {
	for _, key := range keys {
		if value == "" {
			value = s[key]
		}
		delete(s, key)
	}
	return value
}

func (s settings) noteRest(d *scaffold.Draft, prefix string) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		d.Notef("Not carried over: %s%s.", prefix, key)
	}
}

// soleTag returns the tag of a pattern like ^dev$.
func soleTag(pattern string) (string, bool) {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || re.Op != syntax.OpConcat || len(re.Sub) != 3 || re.Sub[0].Op != syntax.OpBeginText ||
		re.Sub[2].Op != syntax.OpEndText {
		return "", false
	}
	literal := re.Sub[1]
	for literal.Op == syntax.OpCapture {
		literal = literal.Sub[0]
	}
	tag := string(literal.Rune)
	return tag, literal.Op == syntax.OpLiteral && literal.Flags&syntax.FoldCase == 0 && image.ValidTag(tag)
}

// follow makes the track follow one tag if the pattern allows no other, and select otherwise.
func follow(d *scaffold.Draft, repository string, choice v1alpha1.Select) {
	if tag, sole := soleTag(choice.Pattern); sole {
		d.Track.Spec.Image = repository + ":" + tag
		return
	}
	d.Track.Spec.Image, d.Track.Spec.Select = repository, &choice
}

func setInterval(d *scaffold.Draft, text string) {
	if interval, err := time.ParseDuration(text); err == nil {
		d.Track.Spec.Interval = &metav1.Duration{Duration: max(interval, time.Second)}
	} else if text != "" {
		d.Notef("Not carried over: the schedule %q. The track polls every minute unless you set interval.", text)
	}
}

// proposeInstead stands in for pushes to a second branch, from which a person or a bot opens pull requests.
func proposeInstead(d *scaffold.Draft, branch string) {
	git := d.Track.Spec.Git
	git.PullRequest = &v1alpha1.PullRequest{}
	d.Notef("Pushes to the branch %s become pull requests from a branch of imagetrack's own. "+
		"The Git Secret needs a token for the forge's API, and a self-hosted forge needs pullRequest.provider.", branch)
}

// withoutPassword keeps a password in a URL out of the track, which would refuse it.
func withoutPassword(d *scaffold.Draft, address string) string {
	u, err := url.Parse(address)
	if err != nil || u.User == nil || u.Scheme == "ssh" {
		return address
	}
	d.Notef("The credentials in the repository's URL were left out: put them in the Secret that git.secretRef names.")
	u.User = nil
	return u.String()
}
