package receiver

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // Nexus signs with HMAC-SHA1, which SHA-1's collisions do not weaken
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"hash"
	"net/http"
	"strings"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

// proof is a call's claim to know the secret.
type proof struct {
	// shown is true if the call holds the secret itself.
	shown bool
	// mac is set if the call has a signature, which must be the body's.
	mac       hash.Hash
	signature string
}

func proofOf(r *http.Request, secret []byte) proof {
	// A secret's file usually ends in a newline, and may start with a byte order mark. No sender has those.
	secret = bytes.TrimSpace(plaintext.Decode(secret))
	if len(secret) == 0 {
		return proof{}
	}
	var p proof
	authorization := r.Header.Get("Authorization")
	// A base64 secret that was pasted into a URL has its + read as a space.
	token := r.URL.Query().Get("token")
	candidates := []string{authorization, strings.TrimPrefix(authorization, "Bearer "), token, strings.ReplaceAll(token, " ", "+")}
	for _, candidate := range candidates {
		p.shown = same([]byte(candidate), secret) || p.shown
	}
	if signature := r.Header.Get("X-Hub-Signature-256"); signature != "" {
		p.mac, p.signature = hmac.New(sha256.New, secret), strings.TrimPrefix(signature, "sha256=")
	} else if signature := r.Header.Get("X-Nexus-Webhook-Signature"); signature != "" {
		p.mac, p.signature = hmac.New(sha1.New, secret), signature
	}
	return p
}

// same compares hashes, so that not even the length shows in the time taken.
func same(a, b []byte) bool {
	x, y := sha256.Sum256(a), sha256.Sum256(b)
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func (p proof) possible() bool { return p.shown || p.mac != nil }

func (p proof) holds(body []byte) bool {
	if p.shown || p.mac == nil {
		return p.shown
	}
	signature, err := hex.DecodeString(p.signature)
	p.mac.Write(body)
	return err == nil && hmac.Equal(signature, p.mac.Sum(nil))
}
