package edit

import (
	"bytes"

	"imagetrack.dev/imagetrack/internal/image"
)

// Screen tells without parsing which files cannot concern some targets.
type Screen struct {
	bases    map[string]bool
	policies [][]byte
}

// NewScreen returns a screen for targets with these repositories and Flux policies.
func NewScreen(repos []image.Repository, policies ...string) Screen {
	s := Screen{bases: make(map[string]bool, len(repos))}
	for _, repo := range repos {
		s.bases[repo.Base()] = true
	}
	for _, policy := range policies {
		s.policies = append(s.policies, []byte(policy))
	}
	return s
}

// Admits reports whether data is text that could name one of the targets.
func (s Screen) Admits(data []byte) bool {
	if isBinary(data) {
		return false
	}
	data = decoded(data)
	if bytes.Contains(data, []byte(fluxKey)) {
		for _, policy := range s.policies {
			if bytes.Contains(data, policy) {
				return true
			}
		}
	}
	// A release's parameters may set a tag whose image only the chart names.
	if bytes.Contains(data, []byte("parameters")) && bytes.Contains(data, []byte("helm")) {
		return true
	}
	start := 0
	for i, c := range data {
		if inSegment(c) {
			continue
		}
		if i > start && s.bases[string(data[start:i])] || c == '\\' && hidesName(data[i+1:], i > start) {
			return true
		}
		start = i + 1
	}
	return s.bases[string(data[start:])]
}

func inSegment(c byte) bool {
	return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_'
}

// hidesName reports whether the escape sequence after a backslash could spell
// or split a name.
func hidesName(escape []byte, afterName bool) bool {
	for _, prefix := range []string{"u00", "x", "U000000"} {
		if bytes.HasPrefix(escape, []byte(prefix)) {
			return true
		}
	}
	return afterName && len(escape) > 0 && (escape[0] == '\n' || escape[0] == '\r')
}
