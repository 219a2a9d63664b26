package edit

import (
	"regexp"
	"slices"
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
	// prefix and suffix stand around the reference in whole.
	prefix, suffix string
	// nameInPrefix is set when whole has only the tag between them.
	nameInPrefix bool
	// spares are empty keys that a chart may take a digest from, by name.
	spares map[string]*value
	// bareHex is set when digest holds no algorithm.
	bareHex bool
	// tagOnly is set when the site takes no digest.
	tagOnly bool
	// unnamed is set when only other values can say whose tag it is.
	unnamed bool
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

// reported is the value whose line stands for the site.
func (s *site) reported() *value {
	if s.problem == problemEmptyTag {
		return s.tag
	}
	return s.receiver()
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
	if ref.Repository != t.Repository && (s.whole != nil && !s.nameInPrefix || s.name != nil) {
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
	if s.whole != nil {
		set(s.whole, s.prefix+s.spell(ref)+s.suffix)
	}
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

func (s *site) spell(ref image.Ref) string {
	if s.nameInPrefix {
		return ref.Tag + "@" + string(ref.Digest)
	}
	return ref.String()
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
	if strings.HasSuffix(text, "}") {
		text = s.unwrap(text)
	}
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

// variableDefault captures any name before a variable, its opening as in ${IMAGE:-, its default, and its closing.
var variableDefault = regexp.MustCompile(`^([^${}]+:)?((?:\$\{\w+:?[-=])+)([^${}]+)(\}+)$`)

// defaulted captures the default of any one variable.
var defaulted = regexp.MustCompile(`\$\{\w+:?[-=]([^${}]*)\}`)

// withDefaults returns the reference that a text with variables anywhere has while none is set.
func withDefaults(text string) (image.Ref, bool) {
	if len(text) > maxReference || !strings.Contains(text, "${") {
		return image.Ref{}, false
	}
	ref, ok := parseRef(defaulted.ReplaceAllString(text, "$1"))
	return ref, ok && ref.Tag != ""
}

// unwrap returns the reference that a text has while its variable is not set.
func (s *site) unwrap(text string) string {
	match := variableDefault.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	name, opening, fallback, closing := match[1], match[2], match[3], match[4]
	s.prefix += name + opening
	s.suffix, s.nameInPrefix = closing, name != ""
	return name + fallback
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
	if !strings.Contains(key, "mage") {
		return false
	}
	if stem, found := cutWord(key, "Image"); found {
		// These name what a build pushes.
		return !slices.Contains([]string{"output", "dest", "destination"}, stem)
	}
	return slices.Contains([]string{"image", "imageName", "imageRef", "image_name", "image_ref", "image-name", "image-ref"}, key)
}

// cutWord removes the last word from a key in camel, snake or kebab case. The word starts with a capital.
func cutWord(key, word string) (stem string, found bool) {
	cut := len(key) - len(word)
	switch {
	case cut < 0 || key[cut+1:] != word[1:]:
		return "", false
	case key[cut] == word[0]:
		return key[:cut], true
	case cut > 1 && (key[cut-1] == '_' || key[cut-1] == '-') && key[cut] == word[0]+'a'-'A':
		return key[:cut-1], true
	default:
		return "", false
	}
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
	case "ImageUpdater":
		return group == "" || group == "argocd-image-updater.argoproj.io"
	default:
		return false
	}
}
