package edit

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"

	"imagetrack.dev/imagetrack/internal/image"
)

var (
	// variable matches a use of an ARG, and wholeVariable a word that is nothing else.
	variable      = regexp.MustCompile(`\$(?:(\w+)|\{(\w+)[^}]*\}?)`)
	wholeVariable = regexp.MustCompile(`^\$(?:(\w+)|\{(\w+)(?::?[-?][^}]*)?\})$`)
	field         = regexp.MustCompile(`\S+`)
	// mountSource captures what a mount has before the image that it is taken from, and that image.
	mountSource = regexp.MustCompile(`^((?:.*,)?from=)([^,]+)`)
)

// dockerfileFinder reads Dockerfiles with BuildKit's parser.
type dockerfileFinder struct{}

func (dockerfileFinder) find(text string, _ bool) (findings, error) {
	d := dockerfile{args: map[string]*argument{}, stages: map[string]bool{"scratch": true}}
	var normalised strings.Builder
	code := false
	for start, line := range lines(text) {
		d.lines = append(d.lines, sourceLine{start, line})
		normalised.WriteString(line + "\n")
		code = code || strings.TrimSpace(line) != "" && !isComment(line)
	}
	if !code {
		return findings{}, nil
	}
	parsed, err := parser.Parse(strings.NewReader(normalised.String()))
	if err != nil {
		return findings{}, fmt.Errorf("it is not a valid Dockerfile (%w); mend it", err)
	}
	d.escape = string(parsed.EscapeToken)
	for _, instruction := range parsed.AST.Children {
		d.instruction(instruction)
	}
	// COPY may name a later stage, whereas FROM knows only earlier ones.
	for _, source := range d.copies {
		d.image(source)
	}
	for _, a := range d.defaults {
		a.shared = a.shared || a.parts > a.tags
	}
	return d.findings, nil
}

type sourceLine struct {
	start int
	text  string
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

type dockerfile struct {
	findings
	lines  []sourceLine
	escape string
	// args are those before the first FROM, the only ones that a FROM can use.
	args map[string]*argument
	// defaults are the ARG defaults that stand for a part of some word.
	defaults []*argument
	inStage  bool
	stages   map[string]bool
	copies   []*argument
}

// argument is a word of an instruction, or its part after the equals sign.
type argument struct {
	value
	name           string
	ignored, found bool
	// parts counts the uses of an ARG as a part of a word or within a stage, and tags those as the tag of tagOf.
	parts, tags int
	tagOf       image.Repository
}

func (d *dockerfile) instruction(n *parser.Node) {
	source := d.source(n)
	d.record(n.Value)
	if strings.EqualFold(n.Value, "onbuild") && n.Next != nil && len(n.Next.Children) > 0 {
		n = n.Next.Children[0]
		d.record(n.Value)
	}
	command := strings.ToLower(n.Value)
	for _, flag := range n.Flags {
		a := d.argument(flag, source)
		if command == "copy" && a.name == "--from" || command == "run" && a.name == "--mount" && mountSource.MatchString(a.text) {
			d.copies = append(d.copies, a)
		}
	}
	var words []*argument
	for next := n.Next; next != nil; next = next.Next {
		words = append(words, d.argument(next.Value, source))
	}
	switch {
	case command == "arg" && !d.inStage:
		for _, a := range words {
			d.define(a)
		}
	case command == "arg":
		for _, a := range words {
			// The stage takes the default, for a label or a download.
			if def := d.args[a.text]; a.name == "" && def != nil && !strings.ContainsAny(def.text, ":/") {
				d.usePart(def)
			}
		}
	case command == "from" && len(words) > 0:
		d.inStage = true
		d.from(words[0])
		if len(words) >= 3 && strings.EqualFold(words[1].text, "as") {
			d.stages[strings.ToLower(words[2].text)] = true
		}
	}
}

func (d *dockerfile) define(a *argument) {
	if a.name != "" {
		d.args[a.name] = d.expand(a)
	}
}

func (d *dockerfile) from(a *argument) {
	source := d.expand(a)
	if a.ignored {
		source.shared = true
		d.quiet = append(d.quiet, source.span())
		return
	}
	d.image(source)
}

// expand returns the ARG default that a word stands for, or the word itself.
func (d *dockerfile) expand(a *argument) *argument {
	if match := wholeVariable.FindStringSubmatch(a.text); match != nil {
		if def := d.args[match[1]+match[2]]; def != nil {
			return def
		}
	}
	for _, match := range variable.FindAllStringSubmatch(a.text, -1) {
		if def := d.args[match[1]+match[2]]; def != nil {
			d.usePart(def)
		}
	}
	return a
}

// usePart notes that a default is only a part of some word. It can then take a digest only as a tag.
func (d *dockerfile) usePart(def *argument) {
	def.parts++
	d.defaults = append(d.defaults, def)
}

func (d *dockerfile) image(a *argument) {
	v, prefix := a.value, ""
	if a.name == "--mount" {
		match := mountSource.FindStringSubmatch(a.text)
		prefix, v.text = match[1], match[0]
	}
	name := v.text[len(prefix):]
	if a.ignored || a.found || d.stages[strings.ToLower(name)] || strings.Trim(name, "0123456789") == "" {
		return
	}
	a.found = true
	if a.name != "--mount" && a.name != "--from" && strings.Contains(name, "$") && d.composed(a) {
		return
	}
	if s := wholeSite(&v, prefix, wholeRules{bareIsLatest: true}); s != nil {
		s.whole = &a.value
		s.suffix += a.text[len(v.text):]
		d.sites = append(d.sites, s)
	}
}

// composed reads an image that is put together from ARGs. It reports false if one has no default.
func (d *dockerfile) composed(a *argument) bool {
	complete := true
	expanded := variable.ReplaceAllStringFunc(a.text[:min(len(a.text), maxReference)], func(use string) string {
		match := variable.FindStringSubmatch(use)
		def := d.args[match[1]+match[2]]
		if def == nil || len(def.text) > maxReference {
			complete = false
			return ""
		}
		return def.text
	})
	ref, ok := parseRef(expanded)
	if !complete || !ok || ref.Tag == "" {
		return complete
	}
	_, last, _ := strings.Cut(a.text[strings.LastIndexByte(a.text, '/')+1:], ":")
	match := wholeVariable.FindStringSubmatch(last)
	if match == nil {
		d.mentions = append(d.mentions, sighting{a.offset(), ref})
		return true
	}
	def := d.args[match[1]+match[2]]
	if def == nil || def.ignored {
		return true
	}
	if def.tags > 0 && def.tagOf != ref.Repository {
		def.shared = true
	}
	if def.tags == 0 || def.tagOf != ref.Repository {
		d.sites = append(d.sites, &site{Place: Place{Ref: ref}, tag: &def.value})
	}
	def.tags++
	def.tagOf = ref.Repository
	return true
}

// instructionSource locates an instruction's words, which the parser does not.
type instructionSource struct {
	start int
	// fields holds the places of each word, by its text without quotes.
	fields  map[string][]sourceLine
	ignored bool
}

func (d *dockerfile) source(n *parser.Node) *instructionSource {
	first, last := min(n.StartLine, len(d.lines))-1, min(n.EndLine, len(d.lines))
	s := &instructionSource{start: d.lines[first].start, fields: map[string][]sourceLine{}}
	// A Dockerfile has no trailing comments, so the marker may stand on the line above.
	s.ignored = first > 0 && isComment(d.lines[first-1].text) && ignoreMarker.MatchString(d.lines[first-1].text)
	switch strings.ToLower(n.Value) {
	case "from", "arg", "copy", "onbuild":
	case "run":
		if len(n.Flags) == 0 {
			return s
		}
	default:
		return s
	}
	for _, line := range d.lines[first:last] {
		s.ignored = s.ignored || ignoreMarker.MatchString(line.text)
		if isComment(line.text) {
			continue
		}
		code := strings.TrimSuffix(strings.TrimRight(line.text, " \t"), d.escape)
		for _, span := range field.FindAllStringIndex(code, -1) {
			raw := code[span[0]:span[1]]
			s.fields[unquote(raw)] = append(s.fields[unquote(raw)], sourceLine{line.start + span[0], raw})
		}
	}
	return s
}

func (d *dockerfile) argument(word string, source *instructionSource) *argument {
	word = unquote(word)
	a := &argument{value: value{text: word, start: source.start, unwritable: true}, ignored: source.ignored}
	if name, text, assigns := strings.Cut(word, "="); assigns {
		a.name, a.text = name, text
	}
	d.record(a.name)
	a.raw, a.index = a.text, d.record(a.text)
	if places := source.fields[word]; len(places) > 0 {
		source.fields[word] = places[1:]
		if i := strings.LastIndex(places[0].text, a.text); i >= 0 {
			a.start, a.unwritable = places[0].start+i, false
		}
	}
	return a
}

func unquote(word string) string {
	return strings.ReplaceAll(strings.ReplaceAll(word, `"`, ""), "'", "")
}
