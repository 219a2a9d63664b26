package edit

import (
	"fmt"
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
	// opensValue matches what follows a key whose value is on a later line.
	opensValue = regexp.MustCompile(`^(?:[|>][-+]?)?[ \t]*(#.*)?$`)
	// itemStart matches the dashes of a list item.
	itemStart = regexp.MustCompile(`^[ \t\x01]*(?:-[ \t]+)+`)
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

// statement matches the tags of Jinja, ERB and Terraform's templates that are not written in double braces.
var statement = regexp.MustCompile(`\{%.*?%\}|\{#.*?#\}|<%.*?%>|%\{.*?\}`)

// generatorFinder reads a template that makes a YAML or JSON file. What is left when its actions are
// hidden mostly parses, and then every form is found.
type generatorFinder struct{ tree treeFinder }

func (f generatorFinder) find(text string, outlineOnly bool) (findings, error) {
	masked, err := maskActions(text)
	if err != nil {
		return f.tree.find(text, outlineOnly)
	}
	hidden := []byte(statement.ReplaceAllStringFunc(masked, func(tag string) string {
		if strings.HasPrefix(tag, "{#") || strings.HasPrefix(strings.TrimLeft(tag, "{<%-~ "), "end") {
			return strings.Repeat(" ", len(tag))
		}
		return strings.Repeat(action, len(tag))
	}))
	masked = string(hidden)
	for start, line := range lines(masked) {
		with := byte('^')
		if strings.Trim(line, " \t"+action) == "" {
			with = ' '
		}
		for i := range len(line) {
			if line[i] == action[0] {
				hidden[start+i] = with
			}
		}
	}
	found, err := f.tree.find(string(hidden), outlineOnly)
	if err != nil && !isLimit(err) {
		return templateFinder{}.find(masked, outlineOnly)
	}
	return found, err
}

// templateFinder reads the literal image lines of a Helm template.
type templateFinder struct{}

func (templateFinder) find(text string, _ bool) (findings, error) {
	masked, err := maskActions(text)
	if err != nil {
		return findings{}, err
	}
	var t template
	for start, line := range lines(masked) {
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
	// open is an image key that waits for its value on the next line.
	open *literal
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
		kept := min(k.firstSite, len(t.sites))
		for _, s := range t.sites[kept:] {
			t.quiet = append(t.quiet, s.whole.span())
		}
		t.sites = t.sites[:kept]
	}
	k.firstSite, k.apiVersion, k.kind = len(t.sites), "", ""
}

func (t *template) line(start int, line string) {
	var found []literal
	switch match := keyLine.FindStringSubmatch(line); {
	case match != nil:
		found = t.keyLine(line, match[1], match[2], match[3])
	case strings.HasPrefix(strings.TrimLeft(line, " \t"+action)+"#", "#"):
	case t.open != nil && len(line)-len(strings.TrimLeft(line, " ")) > t.parent().column:
		found, t.open = t.open.valueIn(line, len(line)-len(strings.TrimLeft(line, " \t"))), nil
	default:
		found, t.open = flowLiterals(line, 0, t.parent().name), nil
		if dashes := itemStart.FindString(line); len(found) == 0 && dashes != "" {
			found = literal{}.valueIn(line, len(dashes))
		}
	}
	done := 0
	for _, l := range found {
		t.record(line[done:l.offset])
		t.add(l, &value{text: l.text, raw: l.text, start: start + l.offset, index: t.record(l.text)})
		done = l.offset + len(l.text)
	}
	t.record(line[done:])
}

func (t *template) parent() *templateKey {
	if n := len(t.parents); n > 0 {
		return &t.parents[n-1]
	}
	return &t.root
}

func (t *template) keyLine(line, indent, key, rest string) []literal {
	t.leave(len(indent))
	parent := t.parent()
	if strings.Contains(indent, "-") {
		t.closeObject(parent)
	}
	entry := literal{key: key, parent: parent.name}
	t.open = nil
	if match := opensValue.FindStringSubmatch(rest); match != nil {
		entry.marker = parseMarker(match[1])
		if isImageKey(key) {
			t.open = &entry
		}
	}
	found := entry.valueIn(line, len(line)-len(rest))
	switch {
	case len(found) == 0 && startsFlow(rest):
		found = flowLiterals(line, len(line)-len(rest), key)
	case len(found) == 0:
		found = flowLiterals(line, len(indent), parent.name)
	case key == "apiVersion":
		parent.apiVersion = found[0].text
	case key == "kind":
		parent.kind = found[0].text
	}
	t.parents = append(t.parents, templateKey{name: key, column: len(indent), firstSite: len(t.sites)})
	return found
}

func (t *template) add(l literal, v *value) {
	recognised := isImageKey(l.key) || l.key == "reference" && l.parent == "image"
	if m := l.marker; !m.ignore && (recognised || m.pin || m.part == partWhole) {
		if s := wholeSite(v, m.prefixIn(v.text), wholeRules{l.key == "image" && isContainersKey(l.parent), m}); s != nil {
			t.sites = append(t.sites, s)
		}
	}
}

// maskActions hides everything between {{ and }}, so that no text in an action or
// a template comment is taken for YAML.
func maskActions(text string) (string, error) {
	masked := []byte(text)
	for offset := 0; ; {
		open := indexFrom(text, offset, "{{")
		if open == len(text) {
			return string(masked), nil
		}
		offset = open + 2
		comment := strings.HasPrefix(strings.TrimLeft(text[offset:], "- \t\r\n"), "/*")
		if comment {
			offset = indexFrom(text, offset, "*/")
		}
		offset = indexFrom(text, offset, "}}") + 2
		if offset > len(text) {
			lines := lineCounter{text: text}
			return "", fmt.Errorf("the template action on line %d is not closed; mend it", lines.at(open))
		}
		with := action[0]
		if comment || strings.Trim(text[open:offset], "{}- \t\r\n") == "end" {
			// These print nothing, so a value before them is still literal.
			with = ' '
		}
		fill(masked[open:offset], with)
	}
}

func indexFrom(text string, offset int, sought string) int {
	if i := strings.Index(text[offset:], sought); i >= 0 {
		return offset + i
	}
	return len(text)
}
