package edit

import (
	"regexp"
	"strings"
)

// action stands for each character of a template action.
const action = "\x01"

var (
	actionLine     = regexp.MustCompile(`(?:^|[\r\n])[ \t]*\{\{`)
	unquotedAction = regexp.MustCompile(`(?:^|[\r\n]|[:-][ \t])[ \t]*\{\{`)
	// keyLine captures the indentation with any dashes, the key, and the rest.
	keyLine = regexp.MustCompile(`^([ \t\x01]*(?:-[ \t]+)*)["']?([\w.-]+)["']?[ \t]*:(?:[ \t]+(.*))?$`)
	// literal captures a plain, double-quoted or single-quoted value, and what may follow it.
	literal = regexp.MustCompile(`^(?:([^\s"'\x01]+)|"([^"\\\x01]+)"[ \t\x01]*?|'([^'\x01]+)'[ \t\x01]*?)(?:[ \t]+(#.*)?)?$`)
)

func hasActionLine(text string) bool {
	return strings.Contains(text, "{{") && actionLine.MatchString(text)
}

// looksTemplated tells a template from broken YAML that merely quotes some braces.
func looksTemplated(text string, inChart bool) bool {
	if inChart {
		return strings.Count(text, "{{") > strings.Count(text, "${{")
	}
	return strings.Contains(text, "{{") && unquotedAction.MatchString(text)
}

// templateFinder reads the literal image lines of a Helm template.
type templateFinder struct{}

func (templateFinder) find(text string) (findings, error) {
	var t template
	for start, line := range lines(maskActions(text)) {
		if strings.HasPrefix(line, "---") {
			t.endDocument()
		}
		t.line(start, line)
	}
	t.endDocument()
	return t.findings, nil
}

// template follows the keys of a template by their indentation.
type template struct {
	findings
	parents []templateKey
	// root stands above the keys of a document.
	root templateKey
}

type templateKey struct {
	name   string
	column int
	// firstSite counts the sites before the mapping below this key, or before its current list item.
	firstSite        int
	apiVersion, kind string
}

func (t *template) endDocument() {
	t.leave(0)
	t.closeObject(&t.root)
}

// leave ends the mappings below keys at or right of a column.
func (t *template) leave(column int) {
	for n := len(t.parents); n > 0 && t.parents[n-1].column >= column; n-- {
		t.closeObject(&t.parents[n-1])
		t.parents = t.parents[:n-1]
	}
}

func (t *template) closeObject(k *templateKey) {
	if isProtected(k.apiVersion, k.kind) {
		t.sites = t.sites[:min(k.firstSite, len(t.sites))]
	}
	k.firstSite, k.apiVersion, k.kind = len(t.sites), "", ""
}

func (t *template) line(start int, line string) {
	match := keyLine.FindStringSubmatch(line)
	if match == nil {
		t.record(line)
		return
	}
	indent, key, rest := match[1], match[2], match[3]
	t.leave(len(indent))
	parent := &t.root
	if n := len(t.parents); n > 0 {
		parent = &t.parents[n-1]
	}
	if strings.Contains(indent, "-") {
		t.closeObject(parent)
	}
	text, offset, m := literalIn(rest)
	switch key {
	case "apiVersion":
		parent.apiVersion = text
	case "kind":
		parent.kind = text
	}
	offset += len(line) - len(rest)
	t.record(line[:offset])
	v := &value{text: text, raw: text, start: start + offset, index: t.record(text)}
	t.record(line[offset+len(text):])
	if text != "" && !m.ignore && (isImageKey(key) || m.pin || m.part == partWhole) {
		if s := wholeSite(v, "", wholeRules{key == "image" && isContainersKey(parent.name), m}); s != nil {
			t.sites = append(t.sites, s)
		}
	}
	t.parents = append(t.parents, templateKey{name: key, column: len(indent), firstSite: len(t.sites)})
}

// literalIn returns the literal value at the start of rest, if there is one.
func literalIn(rest string) (text string, offset int, m marker) {
	match := literal.FindStringSubmatch(rest)
	if match == nil {
		return "", 0, marker{}
	}
	if match[1] == "" {
		offset = 1
	}
	return match[1] + match[2] + match[3], offset, parseMarker(match[4])
}

// maskActions hides everything between {{ and }}, so that no text in an action or
// a template comment is taken for YAML.
func maskActions(text string) string {
	masked := []byte(text)
	for offset := 0; ; {
		open := strings.Index(text[offset:], "{{")
		if open < 0 {
			return string(masked)
		}
		open += offset
		offset = open + 2
		if strings.HasPrefix(strings.TrimLeft(text[offset:], "- \t\r\n"), "/*") {
			offset = indexFrom(text, offset, "*/")
		}
		offset = min(indexFrom(text, offset, "}}")+2, len(text))
		fill(masked[open:offset], action[0])
	}
}

func indexFrom(text string, offset int, sought string) int {
	if i := strings.Index(text[offset:], sought); i >= 0 {
		return offset + i
	}
	return len(text)
}
