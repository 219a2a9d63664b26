// Package edit finds image references in files and pins them, changing no other
// byte. It does no I/O.
//
// A parser only locates values; the edit is a splice of the original bytes, and
// is kept only if a second parse shows that just the intended values differ.
package edit

import (
	"cmp"
	"fmt"
	"slices"

	"imagetrack.dev/imagetrack/internal/helmvalues"
	"imagetrack.dev/imagetrack/internal/image"
)

// The names of images, as this package's types hold them.
type (
	// Ref is a reference, NAME[:TAG][@DIGEST].
	Ref = image.Ref
	// Repository is a normalised repository name. Equal values are one repository.
	Repository = image.Repository
	// Digest is a content digest such as "sha256:9f2c…".
	Digest = image.Digest
)

// ParseRef parses a reference.
func ParseRef(text string) (Ref, error) { return image.Parse(text) }

// MaxFileSize is the size in bytes of the largest file that is read.
const MaxFileSize = 16 << 20

// Index is what one file says about images, whatever is tracked.
type Index struct {
	// Places are the references that can be pinned, in file order.
	Places []Place

	// tags are values that a Flux marker keeps at the pin's tag, with no digest.
	tags     []Place
	left     []leftAlone
	tooLarge bool
	// unreadable is set if left holds what is named in a file that does not parse.
	unreadable bool
	mentions   []Mention

	// contextual is set if a Tree may have more to say. It alone can name the unnamed.
	contextual bool
	unnamed    []Place
	facts      helmvalues.Facts
	builds     []string
}

// Place is one reference in a file.
type Place struct {
	// Line is where the digest goes, counted from 1.
	Line int
	// Ref has the effective tag: latest where a bare name means that. Its
	// Repository is zero if only a Flux marker says which image is meant.
	Ref image.Ref
	// Policy is the NAMESPACE:NAME of a Flux marker on the reference.
	Policy string

	// fixedTag is why the tag cannot change, although the digest can.
	fixedTag string
	// digestOnly is set when no value holds a tag.
	digestOnly bool
	// site is its index among the sites of the file.
	site int
	// context is nil if no other file bears on the place.
	context *context
}

// Mention is a reference in a form that is not edited, such as an argument of a command.
type Mention struct {
	// Path is empty for the file that was scanned.
	Path string
	// Line is counted from 1.
	Line int
	Ref  image.Ref
	// Message says how it could be pinned.
	Message string
}

// Skip is a place, or a whole file, that was left alone.
type Skip struct {
	// Line is counted from 1.
	Line int
	// Message gives the cause and the remedy.
	Message string
}

type leftAlone struct {
	Place
	message string
	// guessed marks a word in an unreadable file that may be no image at all.
	guessed bool
}

// Target is an image and the pin that its references should hold.
type Target struct {
	Repository image.Repository
	// Follows accepts the tags, besides Tag, whose references belong to the target. It may be nil.
	Follows func(tag string) bool
	// Policy is the NAMESPACE:NAME by which Flux markers name the target. It may be empty.
	Policy string
	Tag    string
	// Digest may be empty: the target then claims its places and changes nothing.
	Digest image.Digest
}

// Claims reports whether p belongs to the target and can be edited for it.
func (t Target) Claims(p Place) bool { return t.owns(p) && !t.needsFixedTag(p) }

func (t Target) owns(p Place) bool {
	if t.marks(p) {
		return true
	}
	if p.Ref.Repository != t.Repository || t.Repository == (image.Repository{}) {
		return false
	}
	if p.Ref.Tag == "" {
		return p.Policy == ""
	}
	return p.Ref.Tag == t.Tag || t.Follows != nil && t.Follows(p.Ref.Tag)
}

func (t Target) marks(p Place) bool { return p.Policy != "" && p.Policy == t.Policy }

func (t Target) needsFixedTag(p Place) bool {
	return p.fixedTag != "" && t.Tag != "" && t.Tag != p.Ref.Tag
}

// Scan indexes a file. The result depends only on data and Format(path), and
// holds no reference to data.
func Scan(path string, data []byte) Index { return read(path, data).index }

// Outdated reports whether the target's pin is missing from a value that it
// claims. Unlike Places, this covers values that hold only the tag.
func (ix Index) Outdated(t Target) bool {
	return t.Digest != "" && (slices.ContainsFunc(ix.Places, func(p Place) bool {
		return t.Claims(p) && (p.Ref.Digest != t.Digest || p.Ref.Tag != t.Tag && !p.digestOnly || p.context.misspelt())
	}) || slices.ContainsFunc(ix.tags, func(p Place) bool { return t.Claims(p) && p.Ref.Tag != t.Tag }))
}

// Skipped lists what is left alone although it concerns the target.
func (ix Index) Skipped(t Target) []Skip {
	skips := ix.skipped(func(l leftAlone) bool { return t.owns(l.Place) })
	for _, p := range ix.Places {
		if t.needsFixedTag(p) && t.owns(p) {
			skips = append(skips, Skip{p.Line, p.fixedTag})
		}
	}
	return sortSkips(skips)
}

// Mentions lists the target's references that stand in a form that is not edited.
func (ix Index) Mentions(t Target) []Mention {
	var found []Mention
	for _, m := range ix.mentions {
		if t.owns(Place{Ref: m.Ref}) {
			found = append(found, m)
		}
	}
	return found
}

// DependsOnTree reports whether other files can change what a Tree's review makes of the index.
func (ix Index) DependsOnTree() bool { return ix.contextual }

// AllSkipped lists what is left alone, for any image.
func (ix Index) AllSkipped() []Skip {
	return sortSkips(ix.skipped(func(l leftAlone) bool {
		return !l.guessed && l.Ref.Repository != image.Repository{}
	}))
}

func (ix Index) skipped(concerns func(leftAlone) bool) []Skip {
	if ix.tooLarge {
		return []Skip{{1, fmt.Sprintf("the file is larger than %d MiB: split it, or leave it out of the paths", MaxFileSize>>20)}}
	}
	var skips []Skip
	for _, l := range ix.left {
		if concerns(l) {
			skips = append(skips, Skip{l.Line, l.message})
			if ix.unreadable {
				break
			}
		}
	}
	return skips
}

func sortSkips(skips []Skip) []Skip {
	slices.SortFunc(skips, func(a, b Skip) int { return cmp.Or(a.Line-b.Line, cmp.Compare(a.Message, b.Message)) })
	return slices.Compact(skips)
}

// Repositories lists every repository that the file names, each once. A target
// for any other is concerned only if Policies lists its Policy.
func (ix Index) Repositories() []image.Repository {
	return distinct(ix, func(p Place) image.Repository { return p.Ref.Repository })
}

// Policies lists the NAMESPACE:NAME of every Flux marker, each once.
func (ix Index) Policies() []string {
	return distinct(ix, func(p Place) string { return p.Policy })
}

func distinct[T comparable](ix Index, of func(Place) T) []T {
	var zero T
	var list []T
	seen := map[T]bool{zero: true}
	add := func(p Place) {
		if v := of(p); !seen[v] {
			seen[v] = true
			list = append(list, v)
		}
	}
	for _, p := range slices.Concat(ix.Places, ix.tags) {
		add(p)
	}
	for _, l := range ix.left {
		add(l.Place)
	}
	for _, m := range ix.mentions {
		add(Place{Ref: m.Ref})
	}
	return list
}
