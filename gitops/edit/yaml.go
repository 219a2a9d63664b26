package edit

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const yamlBreaks = "\r\n\u0085\u2028\u2029"

// readYAML adds the findings of a YAML stream, one document at a time.
func (s *search) readYAML(text string, in *scope) error {
	decoder := yaml.NewDecoder(strings.NewReader(asYAML11(text)))
	p := yamlParser{search: s, cursor: cursor{text: text, line: 1, column: 1}, scope: in, markers: findMarkers(text)}
	st := s.newStream(text, in, p.markers)
	if s.outline == nil {
		// Few files have more than four entries a line.
		s.outline = make([]string, 0, min(4*strings.Count(text, "\n"), 1024))
	}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			st.finish()
			return nil
		} else if err != nil {
			if strings.Contains(err.Error(), "exceeded max depth") {
				return errTooDeep
			}
			return fmt.Errorf("it is not valid YAML (%s); mend it", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		p.anchors = map[*yaml.Node]anchor{}
		s.record("---")
		for _, content := range document.Content {
			root, _, err := p.convert(content, false, 0)
			if err != nil {
				return err
			}
			if err := st.document(root); err != nil {
				return err
			}
		}
	}
}

var (
	versionDirective = regexp.MustCompile(`(?m)^%YAML 1\.2`)
	slashEscape      = regexp.MustCompile(`\\[\\/]`)
)

// asYAML11 respells, at equal length, the two things of YAML 1.2 that the parser
// refuses: its version directive, and \/, which becomes \0.
func asYAML11(text string) string {
	if strings.Contains(text, "%YAML 1.2") {
		text = versionDirective.ReplaceAllString(text, "%YAML 1.1")
	}
	if strings.Contains(text, `\/`) {
		text = slashEscape.ReplaceAllStringFunc(text, func(escape string) string { return strings.Replace(escape, "/", "0", 1) })
	}
	return text
}

// cursor turns the parser's lines and columns, which count characters and come
// in order, into offsets.
type cursor struct {
	text                 string
	line, column, offset int
}

func (c *cursor) seek(line, column int) int {
	for c.offset < len(c.text) && (c.line < line || c.line == line && c.column < column) {
		r, size := utf8.DecodeRuneInString(c.text[c.offset:])
		c.offset += size
		c.column++
		switch r {
		case '\r':
			if strings.HasPrefix(c.text[c.offset:], "\n") {
				c.offset++
			}
			fallthrough
		case '\n', '\u0085', '\u2028', '\u2029':
			c.line, c.column = c.line+1, 1
		}
	}
	return c.offset
}

type yamlParser struct {
	*search
	cursor
	scope   *scope
	markers *markers
	anchors map[*yaml.Node]anchor
}

type anchor struct {
	node *node
	size int
}

// convert also returns the node's size with all aliases expanded.
func (p *yamlParser) convert(y *yaml.Node, flow bool, depth int) (*node, int, error) {
	if depth > maxDepth {
		return nil, 0, errTooDeep
	}
	n := &node{value: value{start: p.seek(y.Line, y.Column), scope: p.scope}, flow: flow, anchored: y.Anchor != ""}
	size := 1 + len(y.Value)/64
	switch y.Kind {
	case yaml.AliasNode:
		return p.alias(n, y)
	case yaml.ScalarNode:
		p.scalar(n, y)
		n.index = p.record(n.text)
	default:
		n.kind = sequenceNode
		open := "["
		if y.Kind == yaml.MappingNode {
			n.kind, open = mappingNode, "{"
		}
		p.record(open)
		n.flow = flow || y.Style&yaml.FlowStyle != 0
		n.children = make([]*node, len(y.Content))
		for i, content := range y.Content {
			child, childSize, err := p.convert(content, n.flow, depth+1)
			if err != nil {
				return nil, 0, err
			}
			// Dropping the parser's node keeps one tree in memory rather than two.
			n.children[i], y.Content[i] = child, nil
			size += childSize
		}
		p.record("}")
	}
	if n.anchored {
		p.anchors[y] = anchor{n, size}
	}
	return n, size, nil
}

func (p *yamlParser) alias(n *node, y *yaml.Node) (*node, int, error) {
	target, known := p.anchors[y.Alias]
	if !known {
		return nil, 0, fmt.Errorf("the alias *%s on line %d names itself or another document; mend it", y.Value, y.Line)
	}
	p.expansion += target.size
	if p.expansion > maxExpansion {
		return nil, 0, beyond("its aliases expand to more than %d values; use fewer", maxExpansion)
	}
	p.record("*" + y.Value)
	n.kind, n.target = aliasNode, target.node
	n.target.aliases++
	return n, target.size, nil
}

func (p *yamlParser) scalar(n *node, y *yaml.Node) {
	n.text, n.style, n.merge = y.Value, plainYAML, y.Tag == "!!merge"
	tagged := y.Style&yaml.TaggedStyle != 0
	if y.Value == "" && y.Style&^yaml.TaggedStyle == 0 {
		p.absent(n)
		n.unwritable = n.unwritable || tagged || n.anchored
		return
	}
	n.start = skipProperties(p.text, n.start)
	rest := p.text[n.start:]
	switch {
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		p.blockScalar(n, y.Value)
	case y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && rest != "":
		end := closingQuote(p.text, n.start)
		p.markers.quoted(n.start, end)
		n.start++
		n.raw, n.style = p.text[n.start:end], singleQuoted
		if rest[0] == '"' {
			n.text, n.style = strings.ReplaceAll(n.text, "\x00", "/"), doubleQuoted
		}
	case strings.HasPrefix(rest, y.Value):
		n.raw = y.Value
	default:
		n.unwritable = true
	}
	if y.Tag == "!!null" {
		n.text = ""
	}
	if tagged && y.Tag != "!!str" && strings.HasPrefix(y.Tag, "!!") {
		n.unwritable = true
	}
}

// absent finds where a value would stand after "key:".
func (p *yamlParser) absent(n *node) {
	before := strings.TrimRightFunc(p.text[:n.start], unicode.IsSpace)
	n.start, n.pad, n.unwritable = len(before), true, !strings.HasSuffix(before, ":")
	if rest, spaced := strings.CutPrefix(p.text[n.start:], " "); spaced && (rest == "" || strings.IndexByte("\r\n,}", rest[0]) >= 0) {
		n.start, n.pad = n.start+1, false
	}
}

func (p *yamlParser) blockScalar(n *node, body string) {
	p.hasBlocks = true
	header := n.start
	source := len(p.text)
	if length := strings.IndexAny(p.text[header:], yamlBreaks); length >= 0 {
		source = header + length
	}
	n.block = &block{body: body, header: header, source: source}
	n.text, n.style = strings.TrimSpace(body), blockScalar
	content := strings.TrimLeftFunc(p.text[source:], unicode.IsSpace)
	n.unwritable = n.text == "" || !strings.HasPrefix(content, n.text)
	if !n.unwritable {
		n.start, n.raw = len(p.text)-len(content), n.text
	}
}

// skipProperties returns the offset of a scalar's content, after its anchor and tag.
func skipProperties(text string, offset int) int {
	rest := text[offset:]
	for rest != "" && (rest[0] == '&' || rest[0] == '!' || rest[0] == '#') {
		stop := " \t" + yamlBreaks
		if rest[0] == '#' {
			stop = yamlBreaks
		}
		length := strings.IndexAny(rest, stop)
		if length < 0 {
			return len(text)
		}
		rest = strings.TrimLeft(rest[length:], " \t"+yamlBreaks)
	}
	return len(text) - len(rest)
}
