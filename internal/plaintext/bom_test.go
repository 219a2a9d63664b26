package plaintext

import "testing"

func TestDecodeObeysAByteOrderMarkAndGuessesNothing(t *testing.T) {
	for data, want := range map[string]string{
		"":                      "",
		"a":                     "a",
		"caf\xe9":               "caf\xe9",
		"a\x00b\x00":            "a\x00b\x00",
		"\xef\xbb\xbf":          "",
		"\xef\xbb\xbfcaf\xe9":   "caf\xe9",
		"\xff\xfea\x00\xe9\x00": "aé",
		"\xfe\xff\x00a\x00\xe9": "aé",
		"\xff\xfea\x00b":        "a\ufffd",
	} {
		if got := string(Decode([]byte(data))); got != want {
			t.Errorf("Decode(%q) = %q, want %q", data, got, want)
		}
	}
}
