package registry

import (
	"net/http"
	"strings"
)

// challenge is a registry's request for credentials.
type challenge struct {
	bearer                bool
	realm, service, scope string
}

const maxChallenge = 2048

// parseChallenge reads WWW-Authenticate, preferring Bearer to Basic. It returns
// nil if neither is offered.
func parseChallenge(header http.Header) *challenge {
	text := strings.Join(header.Values("WWW-Authenticate"), ",")
	if len(text) > maxChallenge {
		return nil
	}
	var basic bool
	var bearer challenge
	var scheme string
	for text = strings.TrimLeft(text, ", \t"); text != ""; text = strings.TrimLeft(text, ", \t") {
		end := strings.IndexAny(text+",", "=, \t")
		name := strings.ToLower(text[:end])
		rest, isParameter := strings.CutPrefix(strings.TrimLeft(text[end:], " \t"), "=")
		if !isParameter {
			scheme, text = name, rest
			basic = basic || scheme == "basic"
			continue
		}
		var value string
		value, text = cutValue(strings.TrimLeft(rest, " \t"))
		switch scheme + " " + name {
		case "bearer realm":
			bearer.bearer, bearer.realm = true, value
		case "bearer service":
			bearer.service = value
		case "bearer scope":
			bearer.scope = value
		}
	}
	switch {
	case bearer.bearer:
		return &bearer
	case basic:
		return new(challenge)
	default:
		return nil
	}
}

// cutValue splits a token or a quoted string off text.
func cutValue(text string) (value, rest string) {
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text+",", ", \t")
		return text[:end], text[end:]
	}
	var unquoted strings.Builder
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return unquoted.String(), text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted.WriteByte(text[i])
	}
	return unquoted.String(), ""
}
