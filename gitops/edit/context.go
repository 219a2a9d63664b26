package edit

import (
	"cmp"
	"strings"

	"imagetrack.dev/imagetrack/internal/helmvalues"
)

// context is what a Tree needs to know of a place, and what it has found.
type context struct {
	// settings has one for each path that leads to the place.
	settings []*helmvalues.Setting
	// digestKey is the key that holds the digest or waits for it, and spareKeys are those that might.
	digestKey string
	spareKeys []string
	// whole is set if one value holds the reference, and inTag if the tag holds the digest.
	whole, inTag bool
	// forced is set by a bare pin marker.
	forced bool
	// service is the compose service that runs the image.
	service string
	// untargeted is set in a JSON patch that may be meant for a track.
	untargeted bool
	// has is how digestKey is spelled now, and wants how the chart reads it.
	has, wants helmvalues.Spelling
}

func (c *context) misspelt() bool {
	return c != nil && c.has != helmvalues.AsItIs && c.wants != helmvalues.AsItIs && c.has != c.wants
}

func (m marker) forces() bool { return m.pin && m.repository.Name == "" }

func (w *walker) contextOfParts(s *site, setting *helmvalues.Setting, es entries, m marker) *context {
	if setting == nil || setting.TagPath == "" {
		return nil
	}
	c := &context{settings: []*helmvalues.Setting{setting}, forced: m.forces()}
	if digest := digestEntry(es); digest.value != nil {
		c.digestKey = strings.Clone(digest.written())
		return c
	}
	for _, key := range digestKeys {
		if e := es.get(key); e.value.isScalar() && e.value.scalar() == "" && e.value.aliases == 0 && e.value.target == nil && !e.merged {
			if s.spares == nil {
				s.spares = map[string]*value{}
			}
			s.spares[e.written()] = &e.value.value
			c.spareKeys = append(c.spareKeys, strings.Clone(e.written()))
		}
	}
	return c
}

func (w *walker) contextOfWhole(e entry, m marker) *context {
	inSpec := len(w.keys) > 0 && w.keys[0] == "spec"
	switch {
	case w.untargeted && inSpec && (len(w.keys) == 1 || w.keys[1] == "with" || w.keys[1] == "applicationRefs"):
		return &context{untargeted: true}
	case w.values && e.key != nil && w.pathOf(e.name()) != "":
		s := w.newSetting(w.pathOf(e.name()), false)
		s.TagPath = s.Group
		return &context{settings: []*helmvalues.Setting{s}, whole: true, forced: m.forces()}
	case len(w.keys) == 2 && w.keys[0] == "services" && w.scope == nil:
		return &context{service: strings.Clone(w.keys[1])}
	default:
		return nil
	}
}

// join adds the paths of a site that turns out to be the same.
func (s *site) join(twin *site) {
	if s.context != nil && twin.context != nil {
		s.context.settings = append(s.context.settings, twin.context.settings...)
		// The paths may lead to different templates, of which only some read a spare key.
		s.context.spareKeys = nil
	}
}

// completeContext adds what is known only once the values have been read.
func (s *site) completeContext() {
	switch {
	case s.context == nil:
	case s.digest == nil || s.digest.text == "":
		s.context.inTag = s.Ref.Digest != ""
	case s.bareHex:
		s.context.has = helmvalues.BareHex
	default:
		s.context.has = helmvalues.WithAlgorithm
	}
}

// adopt makes the site write as a review of its place has decided.
func (s *site) adopt(p Place) {
	s.Place = p
	if p.context == nil {
		return
	}
	s.digest = cmp.Or(s.digest, s.spares[p.context.digestKey])
	if p.context.wants != helmvalues.AsItIs {
		s.bareHex = p.context.wants == helmvalues.BareHex
	}
}
