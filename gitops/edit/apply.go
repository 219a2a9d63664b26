package edit

import (
	"slices"

	"imagetrack.dev/imagetrack/internal/image"
)

// Result is a file after Apply.
type Result struct {
	// Data is the input itself if there are no Changes.
	Data    []byte
	Changes []Change
	Skipped []Skip
	// Index is that of the input.
	Index Index
}

// Change is one reference that was rewritten.
type Change struct {
	Line int
	// Target is an index into Apply's targets.
	Target int
	// Old and New have no Digest where a value holds only the tag.
	Old, New image.Ref
	// Spans are the only bytes that were touched.
	Spans []Span
}

// Span says that the input's bytes from Start up to End became Length bytes.
type Span struct {
	Start, End, Length int
}

// Apply pins the targets' references in a file. The first target that claims a
// place wins it. It never modifies data. It sees the one file only: for a file
// in a repository, a Tree also keeps an edit from harming the others.
func Apply(path string, data []byte, targets []Target) Result {
	return read(path, data).apply(path, data, targets)
}

func (f file) apply(path string, data []byte, targets []Target) Result {
	p := plan{written: map[*value]string{}}
	for _, t := range targets {
		p.skipped = append(p.skipped, f.index.Skipped(t)...)
	}
	places := f.index.Places
	if len(f.index.tags) > 0 {
		places = slices.SortedFunc(slices.Values(slices.Concat(places, f.index.tags)), func(a, b Place) int { return a.site - b.site })
	}
	for _, place := range places {
		i := slices.IndexFunc(targets, func(t Target) bool { return t.Claims(place) })
		if i >= 0 && targets[i].Digest != "" {
			s := f.sites[place.site]
			s.adopt(place)
			p.add(s, i, targets[i])
		}
	}
	if len(p.changes) == 0 {
		return Result{Index: f.index, Data: data, Skipped: sortSkips(p.skipped)}
	}
	edited, ok := p.splice(data, f.text)
	if !ok || !p.confirm(f.outline, outlineOf(path, edited)) {
		unsafe := Skip{p.changes[0].Line, problemUnsafe}
		return Result{Index: f.index, Data: data, Skipped: sortSkips(append(p.skipped, unsafe))}
	}
	return Result{Index: f.index, Data: edited, Changes: p.changes, Skipped: sortSkips(p.skipped)}
}

// plan collects the edits to one file.
type plan struct {
	changes []Change
	skipped []Skip
	written map[*value]string
	splices []plannedSplice
}

type plannedSplice struct {
	splice
	change int
}

func (p *plan) add(s *site, target int, t Target) {
	ref, writes := s.pin(t)
	if len(writes) == 0 {
		return
	}
	if problem := p.obstacle(s, t, writes); problem != "" {
		p.skipped = append(p.skipped, Skip{s.Line, problem})
		return
	}
	for _, w := range writes {
		if _, done := p.written[w.value]; !done {
			p.written[w.value] = w.text
			p.splices = append(p.splices, plannedSplice{w.value.rewrite(w.text), len(p.changes)})
		}
	}
	p.changes = append(p.changes, Change{Line: s.Line, Target: target, Old: s.Ref, New: ref})
}

func (p *plan) obstacle(s *site, t Target, writes []write) string {
	if _, err := image.ParseDigest(string(t.Digest)); err != nil || !image.ValidTag(t.Tag) {
		return "the pin lacks a valid tag or digest"
	}
	if s.bareHex && string(t.Digest) != "sha256:"+t.Digest.Hex() {
		return "bare hex can only stand for a sha256 digest: use a digest key"
	}
	for _, w := range writes {
		if text, done := p.written[w.value]; done && text != w.text {
			return "the value is shared with another track's reference: give this image a value of its own"
		}
		if problem := w.value.obstacle(); problem != "" {
			return problem
		}
	}
	return ""
}

// splice builds the new file and records the spans. It fails if two overlap.
func (p *plan) splice(data []byte, text string) ([]byte, bool) {
	slices.SortFunc(p.splices, func(a, b plannedSplice) int { return a.start - b.start })
	encode, mark := charset(data)
	edited := append(make([]byte, 0, len(data)+96*len(p.splices)), data[:mark]...)
	inText, inData := 0, mark
	for _, s := range p.splices {
		if s.start < inText || s.end < s.start || s.end > len(text) {
			return nil, false
		}
		start := inData + len(encode(text[inText:s.start]))
		end := start + len(encode(text[s.start:s.end]))
		if end > len(data) {
			return nil, false
		}
		replacement := encode(s.text)
		edited = append(append(edited, data[inData:start]...), replacement...)
		p.changes[s.change].Spans = append(p.changes[s.change].Spans, Span{start, end, len(replacement)})
		inText, inData = s.end, end
	}
	return append(edited, data[inData:]...), true
}

// confirm reports whether the edited file reads as the original with just the planned writes.
func (p *plan) confirm(original, edited []string) bool {
	for v, text := range p.written {
		original[v.index] = text
	}
	return slices.Equal(original, edited)
}
