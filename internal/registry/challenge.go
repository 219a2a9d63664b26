package registry

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
)

// challenge is a registry's request for credentials.
type challenge struct {
	bearer                bool
	realm, service, scope string
}

const maxChallenge = 2048

// challengePart is a scheme's name, or a parameter: NAME=TOKEN or NAME="QUOTED".
var (
	challengePart = regexp.MustCompile(`(?s)([^=, \t]*)[ \t]*(=[ \t]*(?:"((?:\\.|[^"])*)"?|([^, \t]*)))?`)
	quotedPair    = regexp.MustCompile(`(?s)\\(.)`)
)

// parseChallenge reads WWW-Authenticate, preferring Bearer to Basic. It returns
// nil if neither is offered.
func parseChallenge(header http.Header) *challenge {
	text := strings.Join(header.Values("WWW-Authenticate"), ",")
	if len(text) > maxChallenge {
		return nil
	}
	var basic bool
	var scheme string
	bearer := map[string]string{}
	for _, part := range challengePart.FindAllStringSubmatch(text, -1) {
		name, assignment, quoted, token := strings.ToLower(part[1]), part[2], part[3], part[4]
		switch {
		case assignment == "" && name != "":
			scheme = name
			basic = basic || scheme == "basic"
		case scheme == "bearer":
			bearer[name] = cmp.Or(token, quotedPair.ReplaceAllString(quoted, "$1"))
		}
	}
	if realm, ok := bearer["realm"]; ok {
		return &challenge{bearer: true, realm: realm, service: bearer["service"], scope: bearer["scope"]}
	}
	if basic {
		return new(challenge)
	}
	return nil
}
