package edit

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// encoding relates a file's bytes to the UTF-8 text that finders read.
type encoding struct {
	bom int
	// utf16 is nil for UTF-8.
	utf16 binary.ByteOrder
}

// detectEncoding reports false for a binary file, by Git's rule: an early NUL.
func detectEncoding(data []byte) (encoding, bool) {
	head := data[:min(len(data), 8000)]
	var enc encoding
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		enc.bom = 3
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		enc = encoding{2, binary.LittleEndian}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		enc = encoding{2, binary.BigEndian}
	case len(head) >= 4 && head[1] == 0 && head[3] == 0:
		enc.utf16 = binary.LittleEndian
	case len(head) >= 4 && head[0] == 0 && head[2] == 0:
		enc.utf16 = binary.BigEndian
	}
	if enc.utf16 == nil {
		return enc, bytes.IndexByte(head, 0) < 0
	}
	return enc, !strings.Contains(enc.decode(head), "\x00")
}

// decode puts a caret for each unit that is no character, such as a
// Latin-1 letter in a comment. Only the text is affected, never the file.
func (e encoding) decode(data []byte) string {
	data = data[e.bom:]
	if e.utf16 == nil && utf8.Valid(data) {
		return string(data)
	}
	var text strings.Builder
	text.Grow(len(data))
	for len(data) > 0 {
		c, size := e.next(data)
		text.WriteRune(c)
		data = data[size:]
	}
	return text.String()
}

func (e encoding) next(data []byte) (c rune, size int) {
	if e.utf16 == nil {
		if c, size = utf8.DecodeRune(data); c == utf8.RuneError && size == 1 {
			c = '^'
		}
		return c, size
	}
	if len(data) < 2 {
		return '\n', len(data)
	}
	if c = rune(e.utf16.Uint16(data)); !utf16.IsSurrogate(c) {
		return c, 2
	}
	if len(data) >= 4 {
		if c = utf16.DecodeRune(c, rune(e.utf16.Uint16(data[2:]))); c != utf8.RuneError {
			return c, 4
		}
	}
	return '^', 2
}

// appendASCII appends s, which like every reference is ASCII, in this encoding.
func (e encoding) appendASCII(data []byte, s string) []byte {
	if e.utf16 == nil {
		return append(data, s...)
	}
	for i := range len(s) {
		data = append(data, 0, 0)
		e.utf16.PutUint16(data[len(data)-2:], uint16(s[i]))
	}
	return data
}

// offsets returns a function from offsets in the text, which must never
// decrease, to offsets in data.
func (e encoding) offsets(data []byte) func(int) int {
	if e.utf16 == nil {
		return func(offset int) int { return offset + e.bom }
	}
	inText, inData := 0, e.bom
	return func(offset int) int {
		for inText < offset && inData < len(data) {
			c, size := e.next(data[inData:])
			inText, inData = inText+utf8.RuneLen(c), inData+size
		}
		return inData
	}
}

var innerBOM = regexp.MustCompile(`(\r\n|\r|\n)\x{feff}`)

// hideInnerBOMs turns the mark that each of several joined files begins with into
// spaces at the end of the line before, which keeps all later offsets.
func hideInnerBOMs(text string) string {
	if !strings.Contains(text, "\ufeff") {
		return text
	}
	return innerBOM.ReplaceAllString(text, "   $1")
}
