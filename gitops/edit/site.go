package edit

import (
	"strings"

	"imagetrack.dev/imagetrack/internal/image"
)

const (
	dockerScheme = "docker://"
	// maxReference bounds the longest name, tag and digest together.
	maxReference = 600

	problemNoTag    = "the reference has a digest and no tag: add the tag to follow, or mark the line with # imagetrack: ignore"
	problemEmptyTag = "the tag is empty, so the chart decides it: write the tag to follow, or mark the line with # imagetrack: ignore"
	problemDigest   = "the digest key holds something other than a digest: empty it, or mark the line with # imagetrack: ignore"
	problemSOPS     = "the file is encrypted with SOPS, and an edit would break its MAC: move the reference to a plain file"
	problemUnsafe   = "the file is left alone: pinning would change more than its references; write each as an ordinary string on one line"
)

// site is a reference together with the values that spell it: either whole, or
// some of name, tag and digest.
type site struct {
	Place
	whole, name, tag, digest *value
	// prefix precedes the reference in whole.
	prefix string
	// bareHex is set when digest holds no algorithm.
	bareHex bool
	// tagOnly is set when the site takes no digest.
	tagOnly bool
	problem string
}

// receiver is the value that takes the digest.
func (s *site) receiver() *value {
	switch {
	case s.whole != nil:
		return s.whole
	case s.digest != nil:
		return s.digest
	default:
		return s.tag
	}
}

func (s *site) obstacle() string {
	if s.problem != "" {
		return s.problem
	}
	return s.receiver().obstacle()
}

// write is a new text for a value.
type write struct {
	value *value
	text  string
}

// pin returns the reference that t makes of the site, and the writes that spell it.
func (s *site) pin(t Target) (image.Ref, []write) {
	ref := s.Ref.With(t.Tag, t.Digest)
	if ref.Repository != t.Repository && (s.whole != nil || s.name != nil) {
		// Only a Flux marker claims across repositories, and it sets the name too.
		ref.Name, ref.Repository = t.Repository.String(), t.Repository
	}
	if s.tagOnly {
		ref.Digest = ""
	}
	var writes []write
	set := func(v *value, text string) {
		if v != nil && v.text != text {
			writes = append(writes, write{v, text})
		}
	}
	set(s.whole, s.prefix+ref.String())
	if ref.Repository != s.Ref.Repository {
		set(s.name, ref.Name)
	}
	switch {
	case s.tagOnly:
		set(s.tag, ref.Tag)
	case s.digest == nil || s.digest.text == "" && ref == s.Ref:
		set(s.tag, ref.Tag+"@"+string(ref.Digest))
	case s.bareHex:
		set(s.tag, ref.Tag)
		set(s.digest, ref.Digest.Hex())
	default:
		set(s.tag, ref.Tag)
		set(s.digest, string(ref.Digest))
	}
	return ref, writes
}

// wholeRules says how far a value is trusted to be a reference.
type wholeRules struct {
	// bareIsLatest is set where a name without a tag is certain to be run as it stands.
	bareIsLatest bool
	marker       marker
}

// wholeSite returns the site of a value that is prefix and a reference, or nil.
func wholeSite(v *value, prefix string, rules wholeRules) *site {
	text := strings.TrimPrefix(v.text, prefix)
	s := &site{whole: v, prefix: prefix}
	if rules.marker.part == partWhole {
		s.Policy = rules.marker.policy
	}
	ref, ok := parseRef(text)
	s.Ref = ref
	switch {
	case !ok && (s.Policy == "" || text != ""):
		return nil
	case !ok || s.Ref.Tag != "":
	case s.Ref.Digest != "":
		if !rules.marker.pin && s.Policy == "" {
			s.problem = problemNoTag
		}
	case rules.bareIsLatest:
		s.Ref.Tag = image.DefaultTag
	default:
		return nil
	}
	return s
}

func parseRef(text string) (image.Ref, bool) {
	// An image ID would parse as a tag of the repository sha256.
	if text == "" || len(text) > maxReference || strings.HasPrefix(text, "sha256:") {
		return image.Ref{}, false
	}
	ref, err := image.Parse(text)
	return ref, err == nil
}

// detach copies the strings of ref, which may be slices of a large text.
func detach(ref image.Ref) image.Ref {
	return image.Ref{
		Name:       strings.Clone(ref.Name),
		Repository: image.Repository{Host: strings.Clone(ref.Repository.Host), Path: strings.Clone(ref.Repository.Path)},
		Tag:        strings.Clone(ref.Tag),
		Digest:     image.Digest(strings.Clone(string(ref.Digest))),
	}
}

func isImageKey(key string) bool {
	return key == "image" || key == "imageName" || key == "imageRef" || strings.HasSuffix(key, "Image")
}

func isContainersKey(key string) bool {
	return key == "containers" || strings.HasSuffix(key, "Containers")
}

// isProtected reports whether an object describes tracking rather than running an
// image. A patch may leave apiVersion out.
func isProtected(apiVersion, kind string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	switch kind {
	case "ImageTrack":
		return true
	case "ImageRepository", "ImagePolicy", "ImageUpdateAutomation":
		return group == "" || group == "image.toolkit.fluxcd.io"
	default:
		return false
	}
}
