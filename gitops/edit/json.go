package edit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// readJSON adds the findings of a stream of JSON values.
func (s *search) readJSON(text string, in *scope) error {
	p := jsonParser{search: s, text: text, scope: in, decoder: json.NewDecoder(strings.NewReader(text))}
	p.decoder.UseNumber()
	st := s.newStream(text, in, &markers{})
	for strings.TrimLeft(text[p.decoder.InputOffset():], " \t\r\n") != "" {
		root, err := p.parse(0)
		if err == nil {
			err = st.document(root)
		}
		if isLimit(err) {
			return err
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			lines := lineCounter{text: text}
			return fmt.Errorf("it is not valid JSON (line %d: %w); mend it", lines.at(int(p.decoder.InputOffset())), err)
		}
	}
	st.finish()
	return nil
}

type jsonParser struct {
	*search
	text    string
	scope   *scope
	decoder *json.Decoder
}

func (p *jsonParser) parse(depth int) (*node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	before := int(p.decoder.InputOffset())
	token, err := p.decoder.Token()
	if err != nil {
		return nil, err
	}
	end := int(p.decoder.InputOffset())
	raw := strings.TrimLeft(p.text[before:end], " \t\r\n,:")
	n := &node{value: value{text: raw, raw: raw, start: end - len(raw), scope: p.scope, style: bareJSON}, flow: true}
	switch token := token.(type) {
	case json.Delim:
		return n, p.collection(n, token, depth)
	case string:
		n.text, n.raw, n.start, n.style = token, raw[1:len(raw)-1], n.start+1, doubleQuoted
	case nil:
		n.text = ""
	}
	n.index = p.record(n.text)
	return n, nil
}

func (p *jsonParser) collection(n *node, open json.Delim, depth int) error {
	p.record(n.raw)
	n.text, n.kind = "", sequenceNode
	if open == '{' {
		n.kind = mappingNode
	}
	for p.decoder.More() {
		child, err := p.parse(depth + 1)
		if err != nil {
			return err
		}
		n.children = append(n.children, child)
	}
	p.record("}")
	_, err := p.decoder.Token()
	return err
}

// asPlainJSON turns the comments and the trailing commas that files such as devcontainer.json allow into spaces.
func asPlainJSON(text string) string {
	var blanked []byte
	blank := func(start, end int) {
		if blanked == nil {
			blanked = []byte(text)
		}
		fill(blanked[start:end], ' ')
	}
	comma := -1
	for i := 0; i < len(text); i++ {
		length := 0
		switch rest := text[i:]; {
		case rest[0] <= ' ':
		case rest[0] == ',':
			comma = i
		case rest[0] == '"':
			i, comma = closingQuote(text, i), -1
		case comma >= 0 && (rest[0] == '}' || rest[0] == ']'):
			blank(comma, comma+1)
			comma = -1
		case strings.HasPrefix(rest, "//"):
			if length = strings.IndexAny(rest, "\r\n"); length < 0 {
				length = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			if length = strings.Index(rest[2:], "*/") + 4; length < 4 {
				return text
			}
		default:
			comma = -1
		}
		if length > 0 {
			blank(i, i+length)
			i += length - 1
		}
	}
	if blanked == nil {
		return text
	}
	return string(blanked)
}

// fill overwrites everything but line ends.
func fill(span []byte, with byte) {
	for i, c := range span {
		if c != '\n' && c != '\r' {
			span[i] = with
		}
	}
}

// closingQuote returns the offset of the quote that closes the one at open, or len(text).
func closingQuote(text string, open int) int {
	quote := text[open]
	for i := open + 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i
		}
	}
	return len(text)
}
