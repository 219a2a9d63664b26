package helmvalues

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// origin is a line of a template.
type origin struct {
	file string
	line int
}

func (o origin) String() string {
	if o.line == 0 {
		return o.file
	}
	return fmt.Sprintf("%s:%d", o.file, o.line)
}

// line is a printed line that holds a value which may be about an image.
type line struct {
	text string
	// section is the key of the mapping that the line stands in, if that is known.
	section string
	at      origin
}

// output gathers the lines that a template prints.
type output struct {
	*evaluator
	position
	lines []line
	// at is the last action that printed a symbol.
	at origin
}

// position is how far the output has come. Its slices are never changed in place.
type position struct {
	// open are the alternatives for the last line. It stays open until the next one has some
	// text, since a helper's final line break is commonly trimmed.
	open     []string
	sections []section
	finished int
}

func newOutput(e *evaluator) output {
	return output{evaluator: e, position: position{open: []string{""}}}
}

// section is a key whose value follows on deeper lines.
type section struct {
	key    string
	indent int
}

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }

func (o *output) write(alternatives []string) {
	open := o.product(o.open, alternatives)
	for i, text := range open {
		if end := strings.LastIndexByte(strings.TrimRight(text, " \t\r\n"), '\n'); end >= 0 {
			o.finish(text[:end])
			open[i] = text[end+1:]
		}
		// Of a long line, such as a dashboard's, only the ends bear on what follows.
		if text := open[i]; len(text) > 8*maxLine && !strings.ContainsFunc(text, o.isRelevant) {
			open[i] = strings.ToValidUTF8(text[:maxLine]+" "+text[len(text)-maxLine:], "")
		}
	}
	o.open = distinct(open)
}

func (o *output) print(t term, at origin) {
	o.write(t.printed())
	if slices.ContainsFunc(t.texts, hasSymbol) {
		o.at = at
	}
	last := o.open[len(o.open)-1]
	key, rest, _ := strings.Cut(strings.TrimSpace(last), ":")
	for _, l := range t.lines {
		if !o.spend(keepCost*stepCost + len(l.text) + len(o.sections)) {
			return
		}
		if strings.TrimSpace(rest) == unknown {
			l.section = cmp.Or(l.section, key)
		}
		l.section = cmp.Or(l.section, o.sectionAt(indentOf(last)+indentOf(l.text)))
		o.lines = append(o.lines, l)
		o.finished++
	}
}

// join adds where another way from the same start has led.
func (o *output) join(start, other position) {
	if o.finished == start.finished && other.finished == start.finished && len(o.open)+len(other.open) <= 2*maxAlternatives {
		o.open = distinct(slices.Concat(other.open, o.open))
		return
	}
	taken := o.position
	o.position = other
	o.finishOpen()
	taken.finished += o.finished - start.finished
	o.position = taken
}

func (o *output) finishOpen() {
	for _, text := range o.open {
		o.finish(text)
	}
}

func (o *output) finish(text string) {
	for text := range strings.Lines(text) {
		text = strings.TrimRight(text, " \t\r\n")
		code := strings.TrimLeft(text, " \t")
		if code == "" || code[0] == '#' || !o.spend(stepCost*(1+len(o.sections))) {
			continue
		}
		o.finished++
		indent := indentOf(text)
		if strings.ContainsFunc(code, o.isRelevant) && o.spend(keepCost*(stepCost+len(text))) {
			o.lines = append(o.lines, line{text, o.sectionAt(indent), o.at})
		}
		if !strings.Contains(code, ":") {
			continue
		}
		o.sections = slices.DeleteFunc(slices.Clone(o.sections), func(s section) bool { return s.indent >= indent })
		code, _, _ = strings.Cut(code, " #")
		if key, opens := strings.CutSuffix(strings.TrimRight(code, " "), ":"); opens {
			o.sections = append(o.sections, section{strings.TrimLeft(key, "- "), indent})
		}
	}
}

func (o *output) sectionAt(indent int) string {
	for _, s := range slices.Backward(o.sections) {
		if s.indent < indent {
			return s.key
		}
	}
	return ""
}

// result returns a single line as text, which the caller may build on, and several as lines.
func (o *output) result() term {
	if o.finished == 0 {
		var result term
		for _, text := range o.open {
			o.spend(keepCost * len(text))
			result.texts = append(result.texts, strings.TrimSpace(text))
		}
		return result
	}
	o.finishOpen()
	return term{lines: distinct(o.lines)}
}
