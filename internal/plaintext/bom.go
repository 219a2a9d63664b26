package plaintext

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file or a Secret's value as UTF-8 without a byte order mark.
// The mark may be that of UTF-8 or UTF-16. Data without one comes back as it is.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what is malformed, and never fails
	return text
}
