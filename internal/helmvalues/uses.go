package helmvalues

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"imagetrack.dev/imagetrack/internal/image"
)

// role is what a template does with a value.
type role uint8

const (
	// asTag is NAME:VALUE, and inTag the same with more text in the tag.
	asTag role = iota
	inTag
	// asDigest is NAME@VALUE, and asHex is NAME@sha256:VALUE.
	asDigest
	asHex
	// asName is VALUE:TAG, with a tag that the chart decides.
	asName
	inLabel
	// inField is a name or a version.
	inField
	inVersionTest
	inComparison
)

// use is one thing that a template does with the value at a path.
type use struct {
	path string
	role role
	at   origin
	// text is the image's name under the chart's own values. For asName it is the tag, for
	// inField the key, and for inComparison the other side.
	text string
	// namePath is the value that the image's name ends in, if there is one.
	namePath string
	// filled is set if the chart's own values give the path a text.
	filled bool
}

var (
	// aboutImages matches the paths whose uses are worth keeping.
	aboutImages = regexp.MustCompile(`(?i)image|tag|digest|sha|repo|registry|version`)
	// token matches a reference, or any other word.
	token = regexp.MustCompile(`[^\s"'\x60=,;&|<>\\\[\]{}()]+`)
	// lineKey captures the key of a line.
	lineKey = regexp.MustCompile(`^[\s-]*["']?([^\s"':]+)["']?:(?:\s|$)`)
	// labelKey matches the keys that hold labels, and fieldKey those whose values have a syntax of their own.
	labelKey = regexp.MustCompile(`(?i)(labels?|selector)["']?$`)
	fieldKey = regexp.MustCompile(`(^name|Name|(?i:version))$`)
	// flowLabels matches the start of labels that are written on one line.
	flowLabels = regexp.MustCompile(`(?i)(labels|selector)["']?:[^}]*$`)
	// freeText matches the sections that take any text under any key.
	freeText = regexp.MustCompile(`(?i)annotations$|^(string|binary)?data$`)
)

// maxLine is how much of a line is searched before a value.
const maxLine = 512

// note records a use of each value in a term.
func (e *evaluator) note(t term, u use) {
	for _, text := range t.texts {
		e.spend(len(text))
		for _, c := range text {
			if e.isRelevant(c) {
				e.keep(e.paths[c-firstSymbol], u)
			}
		}
	}
}

func (e *evaluator) keep(path string, u use) {
	if e.spend(useCost + len(path)) {
		u.path, u.filled = path, e.values[path] != ""
		u.text = strings.Clone(u.text[:min(len(u.text), maxLine)])
		e.chart.uses = append(e.chart.uses, u)
	}
}

// classify records what a printed line does with each value in it.
func (e *evaluator) classify(l line) {
	if !e.spend(stepCost * len(l.text)) {
		return
	}
	var key string
	if match := lineKey.FindStringSubmatch(l.text); match != nil {
		key = match[1]
	}
	for _, span := range token.FindAllStringIndex(l.text, -1) {
		word := l.text[span[0]:span[1]]
		for i, c := range word {
			if !e.isRelevant(c) || !e.spend(useCost+len(word)) {
				continue
			}
			u, inImage := e.imageUse(word[:i], word[i+utf8.RuneLen(c):], key)
			u.at = l.at
			switch before := l.text[max(span[0]-maxLine, 0):span[0]]; {
			case labelKey.MatchString(l.section) || flowLabels.MatchString(before):
				u.role = inLabel
			case inImage:
			case freeText.MatchString(l.section):
				continue
			case key == "app.kubernetes.io/version":
				u.role = inLabel
			case fieldKey.MatchString(key):
				u.role, u.text = inField, key
			default:
				continue
			}
			e.keep(e.paths[c-firstSymbol], u)
		}
	}
}

// imageUse reports whether the text around a value makes an image's reference of it.
func (e *evaluator) imageUse(before, after, key string) (use, bool) {
	before = strings.TrimPrefix(before, "docker://")
	reference, algorithm, inDigest := strings.Cut(before, "@")
	name, lead, tagged := cutTag(reference)
	u := use{text: e.filled(name)}
	if last, _ := utf8.DecodeLastRuneInString(name); isSymbol(last) {
		u.namePath = e.paths[last-firstSymbol]
		if e.values[u.namePath] == "" {
			u.text = ""
		}
	}
	trail, _, _ := strings.Cut(after, "@")
	switch {
	case strings.Contains(before, "://"):
		return use{}, false
	case inDigest && algorithm == "sha256:":
		u.role = asHex
	case inDigest:
		u.role = asDigest
	case !tagged:
		return e.nameUse(trail)
	case !strings.ContainsAny(name, "/"+unknown) && !hasSymbol(name) && !strings.Contains(strings.ToLower(key), "image"):
		return use{}, false
	case strings.Trim(e.filled(e.withoutDigests(lead+trail)), unknown) != "":
		u.role = inTag
	}
	return u, true
}

// nameUse finds the tag that follows a name when the chart takes it from its version.
func (e *evaluator) nameUse(after string) (use, bool) {
	tag, tagged := strings.CutPrefix(after, ":")
	fromChart := strings.ContainsFunc(tag, func(c rune) bool {
		return isSymbol(c) && strings.HasPrefix(e.paths[c-firstSymbol], chartPath)
	})
	tag = e.filled(tag)
	return use{role: asName, text: tag}, tagged && fromChart && image.ValidTag(tag)
}

// cutTag splits NAME:TAG, where the name may have a port.
func cutTag(reference string) (name, tag string, tagged bool) {
	colon := strings.LastIndexByte(reference, ':')
	if colon <= strings.LastIndexByte(reference, '/') || colon == 0 {
		return reference, "", false
	}
	return reference[:colon], reference[colon+1:], true
}

// filled puts the chart's own values in place of the symbols.
func (e *evaluator) filled(text string) string {
	var filled strings.Builder
	for _, c := range text {
		if !isSymbol(c) {
			filled.WriteRune(c)
		} else if value := e.values[e.paths[c-firstSymbol]]; e.spend(len(value)) {
			filled.WriteString(value)
		}
	}
	return filled.String()
}

// withoutDigests drops the digests that bring their own @.
func (e *evaluator) withoutDigests(text string) string {
	return strings.Map(func(c rune) rune {
		if isSymbol(c) && isDigestKey(lastKey(e.paths[c-firstSymbol])) {
			return -1
		}
		return c
	}, text)
}

// anyKey is the part of a path that stands for each item of a list or a mapping.
const anyKey = "*"

func joinPath(parent, key string) string { return strings.TrimPrefix(parent+"."+key, ".") }

func splitPath(path string) (parent, key string) {
	dot := strings.LastIndexByte(path, '.')
	return path[:max(dot, 0)], path[dot+1:]
}

func lastKey(path string) string {
	_, key := splitPath(path)
	return key
}

// covers reports whether a template's path, which may hold anyKey, means a value's.
func covers(pattern, path string) bool {
	for pattern != "" && path != "" {
		var want, have string
		pattern, want = splitPath(pattern)
		path, have = splitPath(path)
		if want != cmp.Or(have, anyKey) && want != anyKey {
			return false
		}
	}
	return pattern == path
}

func isTagPath(path string) bool { return strings.HasSuffix(strings.ToLower(path), "tag") }

func isDigestKey(key string) bool {
	key = strings.ToLower(key)
	return strings.HasSuffix(key, "digest") || strings.HasSuffix(key, "sha") || key == "sha256" || key == "shasum"
}
