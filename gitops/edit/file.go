package edit

import (
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/helmvalues"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// A finder locates the references in one format.
type finder interface {
	// find fails if the text does not parse or is beyond a limit. With outlineOnly, it may leave the rest out.
	find(text string, outlineOnly bool) (findings, error)
}

type findings struct {
	sites []*site
	// outline is everything that the parser read, in order. An edit must change
	// the entries of the edited values and no others.
	outline []string
	// mentions are references that only the finder can make out, and quiet is where none is to be sought.
	mentions []sighting
	quiet    []span
	// settings have offsets for lines until they are indexed.
	settings []*helmvalues.Setting
	releases []*helmvalues.Release
	targets  map[string]string
	// builds are the compose services that are built.
	builds []string
}

// file is a file that has been read.
type file struct {
	text    string
	outline []string
	// sites are the editable ones, in file order.
	sites []*site
	index Index
}

func read(path string, data []byte) file {
	format, editable := formatOf(path)
	if !editable && !Searches(path) || isBinary(data) {
		return file{}
	}
	if len(data) > MaxFileSize {
		return file{index: Index{tooLarge: editable}}
	}
	f := file{text: textOf(data)}
	if !editable {
		f.index.mentions = mentionsIn(f.text, findings{}, mentionElsewhere)
		return f
	}
	found, err := format.finder.find(hideInnerBOMs(f.text), false)
	if err != nil {
		f.index = Index{unreadable: true, left: guesses(f.text, "the file is left alone: "+plaintext.Line(err.Error(), 240))}
		return f
	}
	f.outline = found.outline
	f.addSites(found.sites)
	f.addFacts(found)
	f.index.mentions = mentionsIn(f.text, found, format.mention())
	return f
}

// outlineOf reads a file only as far as confirming an edit needs.
func outlineOf(path string, data []byte) []string {
	format, _ := formatOf(path)
	found, err := format.finder.find(hideInnerBOMs(textOf(data)), true)
	if err != nil || len(data) > MaxFileSize {
		return nil
	}
	return found.outline
}

func (f *file) addSites(sites []*site) {
	slices.SortStableFunc(sites, func(a, b *site) int { return a.reported().offset() - b.reported().offset() })
	lines := lineCounter{text: f.text}
	f.index.Places = slices.Grow(f.index.Places, len(sites))
	for _, s := range sites {
		s.Line = lines.at(s.reported().offset())
		s.Policy = strings.Clone(s.Policy)
		s.Ref = detach(s.Ref)
		s.digestOnly = s.whole == nil && s.tag == nil
		if s.tag != nil {
			s.fixedTag = s.tag.obstacle()
		}
		s.completeContext()
		f.index.contextual = f.index.contextual || s.context != nil
		if problem := s.obstacle(); problem != "" {
			f.index.left = append(f.index.left, leftAlone{Place: s.Place, message: problem})
			continue
		}
		s.site = len(f.sites)
		f.sites = append(f.sites, s)
		switch {
		case s.unnamed:
			f.index.unnamed = append(f.index.unnamed, s.Place)
		case s.tagOnly:
			f.index.tags = append(f.index.tags, s.Place)
		default:
			f.index.Places = append(f.index.Places, s.Place)
		}
	}
}

func (f *file) addFacts(found findings) {
	slices.SortStableFunc(found.settings, func(a, b *helmvalues.Setting) int { return a.Line - b.Line })
	lines := lineCounter{text: f.text}
	f.index.facts = helmvalues.Facts{Releases: found.releases, Targets: found.targets}
	f.index.builds = found.builds
	for _, s := range found.settings {
		s.Line = lines.at(s.Line)
		f.index.facts.Settings = append(f.index.facts.Settings, *s)
		f.index.contextual = f.index.contextual || s.Name != ""
	}
}

// lineCounter numbers lines as a text editor does, for offsets that never decrease.
type lineCounter struct {
	text           string
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	for ; c.offset < min(offset, len(c.text)); c.offset++ {
		if b := c.text[c.offset]; b == '\n' || b == '\r' && !strings.HasPrefix(c.text[c.offset:], "\r\n") {
			c.breaks++
		}
	}
	return c.breaks + 1
}
