package edit

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"imagetrack.dev/imagetrack/internal/helmvalues"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// Files are the files of a repository, by slash-separated path from its root.
type Files interface {
	// Paths lists at least those that Handles accepts.
	Paths() []string
	// Read fails with fs.ErrNotExist for a file that is not there, or is larger than MaxFileSize.
	Read(path string) ([]byte, error)
}

// Tree edits a file with regard to the others in its repository: the templates of its chart, and the
// values files and patches that are layered over it. It reads those only when a file needs them, and
// again only after Changed. It is safe for concurrent use.
type Tree struct {
	mutex sync.Mutex
	files Files
	helm  *helmvalues.Repository
	// builds has the services that each compose file builds.
	builds map[string][]string
}

// NewTree returns a tree that has read nothing yet.
func NewTree(files Files) *Tree {
	return &Tree{files: files, helm: helmvalues.NewRepository(files, factsOf), builds: map[string][]string{}}
}

// factHints are words of which a file that bears on Helm values has at least one.
var factHints = []string{"tag", "Tag", "version:", "repository", "chart", "helm", "patches", "repoURL"}

func factsOf(file string, data []byte) helmvalues.Facts {
	text := decoded(data)
	if slices.ContainsFunc(factHints, func(hint string) bool { return bytes.Contains(text, []byte(hint)) }) {
		return Scan(file, data).facts
	}
	return helmvalues.Facts{}
}

// Changed says that a file was added, changed or removed. Earlier reviews may then be out of date.
func (t *Tree) Changed(path string, exists bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.helm.Changed(path, exists)
	delete(t.builds, path)
}

// Apply is the package's Apply after a Review. It fails only if another file cannot be read.
func (t *Tree) Apply(path string, data []byte, targets []Target) (Result, error) {
	f := read(path, data)
	index, err := t.Review(path, f.index)
	if err != nil {
		return Result{}, err
	}
	f.index = index
	return f.apply(path, data, targets), nil
}

// Review returns a file's index from Scan as the other files make it: a place where a digest would do
// harm is left alone, for one. It fails only if another file cannot be read.
func (t *Tree) Review(path string, scanned Index) (Index, error) {
	if !scanned.contextual {
		return scanned, nil
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	r := review{Tree: t, path: path, Index: scanned}
	r.Places, r.left, r.mentions = nil, slices.Clone(scanned.left), slices.Clone(scanned.mentions)
	var errs []error
	for i := range r.left {
		errs = append(errs, r.explainEmptyTag(&r.left[i]))
	}
	for _, p := range slices.Concat(scanned.Places, scanned.unnamed) {
		errs = append(errs, r.place(p))
	}
	for _, s := range scanned.facts.Settings {
		errs = append(errs, r.pointFrom(s))
	}
	slices.SortFunc(r.Places, func(a, b Place) int { return a.site - b.site })
	return r.Index, cmp.Or(errs...)
}

// review is an index in the making.
type review struct {
	*Tree
	Index
	path string
}

func (r *review) explainEmptyTag(l *leftAlone) error {
	if l.message != problemEmptyTag || l.context == nil {
		return nil
	}
	s := l.context.settings[0]
	tag, err := r.helm.DefaultTag(r.path, *s)
	if tag != "" {
		l.message = fmt.Sprintf("the tag is empty, so the chart's appVersion makes it %s: write `%s: %[1]q`, "+
			"or mark the line with # imagetrack: ignore", tag, keyOf(s.TagPath))
	}
	return err
}

func keyOf(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// place keeps a place, leaves it alone with a report, or drops it as no reference at all.
func (r *review) place(p Place) error {
	if p.context == nil {
		r.Places = append(r.Places, p)
		return nil
	}
	isReference, err := r.identify(&p)
	if !isReference || err != nil {
		return err
	}
	p.context = new(*p.context)
	for _, s := range p.context.settings {
		advice, err := r.helm.Advise(r.path, p.helmSite(*s))
		if err != nil {
			return err
		}
		if advice.Problem != "" {
			p.Line = cmp.Or(s.Line, p.Line)
			r.left = append(r.left, leftAlone{Place: p, message: plaintext.Line(advice.Problem, maxReference)})
			return nil
		}
		p.fixedTag = cmp.Or(p.fixedTag, plaintext.Line(advice.FixedTag, maxReference))
		if advice.Receiver != s.TagPath {
			p.context.digestKey = keyOf(advice.Receiver)
			p.context.wants = cmp.Or(p.context.wants, advice.Spelling)
		}
	}
	r.Places = append(r.Places, p)
	return nil
}

// identify reports whether a place names an image that is run, and finds the name that it lacks.
func (r *review) identify(p *Place) (bool, error) {
	switch c := p.context; {
	case c.untargeted:
		targets, err := r.helm.Targets(r.path)
		return !slices.ContainsFunc(targets, func(target string) bool { return isProtected("", path.Dir(target)) }), err
	case c.service != "":
		built, err := r.builtBeside()
		return !slices.Contains(built, c.service), err
	case p.Ref.Name == "" && p.Policy == "":
		name, err := r.helm.NameBelow(r.path, *c.settings[0])
		ref, _ := parseRef(name)
		p.Ref = ref.With(p.Ref.Tag, p.Ref.Digest)
		return ref.Name != "" && ref.Name == name, err
	default:
		return true, nil
	}
}

func (p Place) helmSite(s helmvalues.Setting) helmvalues.Site {
	c := p.context
	site := helmvalues.Site{Setting: s, Repository: p.Ref.Repository, Whole: c.whole, Forced: c.forced}
	parent := strings.TrimSuffix(s.TagPath, keyOf(s.TagPath))
	if c.digestKey != "" {
		site.Sure = parent + c.digestKey
		site.Receivers = []string{site.Sure}
		return site
	}
	for _, key := range c.spareKeys {
		site.Receivers = append(site.Receivers, parent+key)
	}
	if c.inTag {
		site.Receivers = slices.Insert(site.Receivers, 0, s.TagPath)
	} else {
		site.Receivers = append(site.Receivers, s.TagPath)
	}
	return site
}

// pointFrom adds the mentions that a name gives rise to: a tag that another file sets for it, or that only the chart does.
func (r *review) pointFrom(s helmvalues.Setting) error {
	ref, named := parseRef(s.Name)
	if !named || ref.Name != s.Name {
		return nil
	}
	overrides, err := r.helm.Overrides(r.path, s)
	for _, o := range overrides {
		if image.ValidTag(o.Tag) {
			message := fmt.Sprintf("only %s names this tag's image: mark the line with # imagetrack: pin %s", r.path, s.Name)
			r.mentions = append(r.mentions, Mention{o.File, o.Line, ref.With(o.Tag, ""), plaintext.Line(message, maxReference)})
		}
	}
	if err != nil || s.TagPath != "" || path.Base(r.path) != "values.yaml" {
		return err
	}
	tag, err := r.helm.DefaultTag(r.path, s)
	if tag != "" {
		message := fmt.Sprintf("only the chart's appVersion gives the tag: add `tag: %q`", tag)
		r.mentions = append(r.mentions, Mention{Line: s.Line, Ref: ref.With(tag, ""), Message: message})
	}
	return err
}
