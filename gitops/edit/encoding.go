package edit

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

// isBinary applies Git's rule, an early NUL, to the text of a file.
func isBinary(data []byte) bool {
	return bytes.IndexByte(decoded(data[:min(len(data), 8000)]), 0) >= 0
}

// decoded spares the many files without a byte order mark a copy.
func decoded(data []byte) []byte {
	if len(data) == 0 || data[0] < utf8.RuneSelf {
		return data
	}
	return plaintext.Decode(data)
}

// charset returns the way back from text to the encoding that a file's byte order mark names, and the mark's length.
func charset(data []byte) (encode func(string) string, mark int) {
	for bom, order := range map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian} {
		if bytes.HasPrefix(data, []byte(bom)) {
			return func(text string) string {
				encoded, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text) // It never fails.
				return encoded
			}, len(bom)
		}
	}
	return func(text string) string { return text }, len(data) - len(bytes.TrimPrefix(data, []byte("\ufeff")))
}

// textOf returns what finders read. It has a caret for each byte that is no character, such as a
// Latin-1 letter in a comment, since parsers refuse those.
func textOf(data []byte) string {
	data = decoded(data)
	if !utf8.Valid(data) {
		data = bytes.Clone(data)
		for i, c := range string(data) {
			if c == utf8.RuneError && !bytes.HasPrefix(data[i:], []byte("\ufffd")) {
				data[i] = '^'
			}
		}
	}
	return string(data)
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
