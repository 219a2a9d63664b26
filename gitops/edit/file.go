package edit

import (
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

// A finder locates the references in one format.
type finder interface {
	// find fails if the text does not parse or is beyond a limit.
	find(text string) (findings, error)
}

type findings struct {
	sites []*site
	// outline is everything that the parser read, in order. An edit must change
	// the entries of the edited values and no others.
	outline []string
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
	format, known := formatOf(path)
	if !known || isBinary(data) {
		return file{}
	}
	if len(data) > MaxFileSize {
		return file{index: Index{tooLarge: true}}
	}
	f := file{text: textOf(data)}
	found, err := format.finder.find(hideInnerBOMs(f.text))
	if err != nil {
		f.index = Index{unreadable: true, left: mentions(f.text, "the file is left alone: "+plaintext.Line(err.Error(), 240))}
		return f
	}
	f.outline = found.outline
	f.add(found.sites)
	return f
}

func (f *file) add(sites []*site) {
	slices.SortStableFunc(sites, func(a, b *site) int { return a.receiver().offset() - b.receiver().offset() })
	lines := lineCounter{text: f.text}
	for _, s := range sites {
		s.Line = lines.at(s.receiver().offset())
		s.Policy = strings.Clone(s.Policy)
		s.Ref = detach(s.Ref)
		s.digestOnly = s.whole == nil && s.tag == nil
		if s.tag != nil {
			s.fixedTag = s.tag.obstacle()
		}
		if problem := s.obstacle(); problem != "" {
			f.index.left = append(f.index.left, leftAlone{Place: s.Place, message: problem})
			continue
		}
		f.sites = append(f.sites, s)
		if s.tagOnly {
			f.index.tags = append(f.index.tags, s.Place)
		} else {
			f.index.Places = append(f.index.Places, s.Place)
		}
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
