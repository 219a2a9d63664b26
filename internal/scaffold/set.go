// Package scaffold drafts ImageTracks for a person to review and apply. It does no I/O.
package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/plaintext"
	"imagetrack.dev/imagetrack/internal/policy"
)

const maxNote = 600

// Draft is a track, where it came from, and what its reader should know.
type Draft struct {
	Track  v1alpha1.ImageTrack
	Source string
	Notes  []string
}

// NewDraft starts a track. The namespace may be empty.
func NewDraft(namespace, name, source string) *Draft {
	return &Draft{Source: source, Track: v1alpha1.ImageTrack{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "ImageTrack"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	}}
}

// Notef adds a note, once.
func (d *Draft) Notef(format string, args ...any) {
	if note := plaintext.Line(fmt.Sprintf(format, args...), maxNote); !slices.Contains(d.Notes, note) {
		d.Notes = append(d.Notes, note)
	}
}

// Registry returns spec.registry, which it creates if need be.
func (d *Draft) Registry() *v1alpha1.Registry {
	d.Track.Spec.Registry = cmp.Or(d.Track.Spec.Registry, &v1alpha1.Registry{})
	return d.Track.Spec.Registry
}

// Set is a list of drafts with distinct names.
type Set struct {
	Drafts []*Draft
	// LeftOut says what got no track, and why.
	LeftOut []string
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Name joins words into a valid object name.
func Name(words ...string) string {
	name := notInName.ReplaceAllString(strings.ToLower(strings.Join(words, "-")), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 58)], "-"), "image")
}

// Add numbers the draft's name if it is taken. It leaves out a draft that the operator would refuse.
func (s *Set) Add(d *Draft) {
	if _, err := policy.Compile(&d.Track.Spec); err != nil {
		s.LeaveOut(d.Source, "%v", err)
		return
	}
	taken := func(other *Draft) bool {
		return other.Track.Namespace == d.Track.Namespace && other.Track.Name == d.Track.Name
	}
	for base, n := d.Track.Name, 2; slices.ContainsFunc(s.Drafts, taken); n++ {
		d.Track.Name = fmt.Sprintf("%s-%d", base, n)
	}
	s.Drafts = append(s.Drafts, d)
}

// LeaveOut records why something gets no track.
func (s *Set) LeaveOut(source, format string, args ...any) {
	if note := plaintext.Line(source+": "+fmt.Sprintf(format, args...), maxNote); !slices.Contains(s.LeftOut, note) {
		s.LeftOut = append(s.LeftOut, note)
	}
}

// YAML returns one document for each draft, with its notes as comments.
func (s *Set) YAML() (string, error) {
	var text strings.Builder
	for _, d := range s.Drafts {
		manifest, err := yaml.Marshal(&d.Track)
		if err != nil {
			return "", err
		}
		text.WriteString("---\n# From " + plaintext.Line(d.Source, maxNote) + ".\n")
		for _, note := range d.Notes {
			text.WriteString(comment(note))
		}
		text.Write(manifest)
	}
	return text.String(), nil
}

// comment wraps a note into an item of a list in a comment.
func comment(note string) string {
	text, line := "", "# -"
	for word := range strings.FieldsSeq(note) {
		if len(line) > 3 && len(line)+len(word) >= 100 {
			text, line = text+line+"\n", "#  "
		}
		line += " " + word
	}
	return text + line + "\n"
}
