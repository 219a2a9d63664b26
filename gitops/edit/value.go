package edit

import (
	"regexp"
	"strings"
)

// style is how a value is written.
type style uint8

const (
	// verbatim text has no escapes and never needs quotes.
	verbatim style = iota
	plainYAML
	// bareJSON is a number, a Boolean or null.
	bareJSON
	singleQuoted
	doubleQuoted
	blockScalar
)

// value is a scalar that an edit could rewrite.
type value struct {
	// text is what the value means, and raw is how it is spelled, without quotes.
	text, raw string
	// start is the offset of raw in the text of its scope.
	start int
	scope *scope
	// index is the value's place in the outline.
	index int
	style style
	// pad goes before the text when an absent value is filled in.
	pad bool
	// shared is set when an edit would also change something else.
	shared bool
	// unwritable is set when the spelling cannot take a reference.
	unwritable bool
}

// splice replaces a span of the file's text.
type splice struct {
	start, end int
	text       string
}

func (v *value) offset() int { return v.scope.inFile(v.start) }

// span is a part of the file's text.
type span struct{ start, end int }

func (v *value) span() span {
	return span{v.offset(), v.scope.after(v.start + max(len(v.raw), len(v.text)))}
}

func (v *value) obstacle() string {
	switch {
	case v.shared:
		return "the value is shared, by an anchor or ARG, with another image or use: give this image a value of its own"
	case v.unwritable:
		return "the value cannot be edited as it is written: make it an ordinary string on one line"
	default:
		return ""
	}
}

// rewrite returns the smallest splice that makes the value mean text.
func (v *value) rewrite(text string) splice {
	keep := 0
	if v.style == bareJSON || v.style == plainYAML && needsQuotes(text) {
		text = `"` + text + `"`
	} else {
		same := 0
		for same < min(len(text), len(v.text)) && text[same] == v.text[same] {
			same++
		}
		text, keep = text[same:], v.rawLength(same)
	}
	if v.pad {
		text = " " + text
	}
	end := v.scope.after(v.start + len(v.raw))
	if keep == len(v.raw) {
		return splice{end, end, text}
	}
	return splice{v.scope.inFile(v.start + keep), end, text}
}

// rawLength is the length of the spelling of the first n bytes of an ASCII text.
func (v *value) rawLength(n int) int {
	if v.style != doubleQuoted {
		return n
	}
	i := 0
	for n > 0 && i < len(v.raw) {
		if v.raw[i] != '\\' || i+1 == len(v.raw) {
			i, n = i+1, n-1
			continue
		}
		switch v.raw[i+1] {
		case '\r', '\n':
			i = len(v.raw) - len(strings.TrimLeft(v.raw[i+1:], " \t\r\n"))
			continue
		case 'x':
			i += 4
		case 'u':
			i += 6
		case 'U':
			i += 10
		default:
			i += 2
		}
		n--
	}
	return min(i, len(v.raw))
}

// notString matches the tags and bare digests, underscores removed, that YAML 1.1
// or 1.2 reads as a Boolean, null, number or date.
var notString = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null|` +
	`[0-9]*\.?[0-9]*|([0-9]+\.?[0-9]*|\.[0-9]+)e-?[0-9]+|0x[0-9a-f]*|0o-?[0-7]*|0b-?[01]*|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2})$`)

func needsQuotes(text string) bool { return notString.MatchString(strings.ReplaceAll(text, "_", "")) }
