package gitops

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // The format of hashed known_hosts entries prescribes it.
	"encoding/base64"
	"net"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"imagetrack.dev/imagetrack/internal/failure"
)

// hostKeys is what a known_hosts file says about one host and port. The
// knownhosts package reads files only, and the disk may not be writable.
type hostKeys struct {
	name                       string
	keys, authorities, revoked []ssh.PublicKey
}

func parseHostKeys(file []byte, e endpoint) (hostKeys, error) {
	h := hostKeys{name: knownhosts.Normalize(e.address())}
	for entry := range bytes.Lines(file) {
		// As in OpenSSH, a line that does not parse hides no other.
		marker, patterns, key, _, _, err := ssh.ParseKnownHosts(withoutComment(entry))
		if err != nil || !matchesHost(patterns, h.name) {
			continue
		}
		switch marker {
		case "":
			h.keys = append(h.keys, key)
		case "cert-authority":
			h.authorities = append(h.authorities, key)
		case "revoked":
			h.revoked = append(h.revoked, key)
		}
	}
	if len(h.algorithms()) == 0 {
		return hostKeys{}, failure.New(ErrHostKey, "the Secret has no known_hosts entry for %s: add the output of ssh-keyscan -p %s %s",
			h.name, e.port, e.host)
	}
	return h, nil
}

// withoutComment cuts a line after its key, since the parser refuses a comment
// of several words.
func withoutComment(entry []byte) []byte {
	fields, wanted := bytes.Fields(entry), 3
	if len(fields) > 0 && fields[0][0] == '@' {
		wanted++
	}
	return bytes.Join(fields[:min(wanted, len(fields))], []byte(" "))
}

func matchesHost(patterns []string, name string) bool {
	literalBrackets := strings.NewReplacer("[", `\[`, "]", `\]`)
	matched := false
	for _, pattern := range patterns {
		if hashed, ok := strings.CutPrefix(pattern, "|1|"); ok {
			matched = matched || matchesHashedHost(hashed, name)
			continue
		}
		pattern, negated := strings.CutPrefix(strings.ToLower(pattern), "!")
		if ok, _ := path.Match(literalBrackets.Replace(pattern), name); ok {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}

func matchesHashedHost(hashed, name string) bool {
	encodedSalt, want, _ := strings.Cut(hashed, "|")
	salt, err := base64.StdEncoding.DecodeString(encodedSalt)
	if err != nil {
		return false
	}
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(name))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil)) == want
}

// algorithms lists, best first, those that can be checked. Offering another lets
// the server pick a key that known_hosts lacks.
func (h hostKeys) algorithms() []string {
	var offered []string
	if len(h.authorities) > 0 {
		offered = append(offered, ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01,
			ssh.CertAlgoECDSA521v01, ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01)
	}
	for _, keyType := range []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSA} {
		if !slices.ContainsFunc(h.keys, func(key ssh.PublicKey) bool { return key.Type() == keyType }) {
			continue
		}
		if keyType == ssh.KeyAlgoRSA {
			offered = append(offered, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		offered = append(offered, keyType)
	}
	return offered
}

func (h hostKeys) check(address string, remote net.Addr, key ssh.PublicKey) error {
	if certificate, ok := key.(*ssh.Certificate); ok {
		key = certificate.Key
		checker := ssh.CertChecker{
			IsHostAuthority: func(signer ssh.PublicKey, _ string) bool {
				return hasKey(h.authorities, signer) && !hasKey(h.revoked, signer)
			},
		}
		if checker.CheckHostKey(address, remote, certificate) == nil && !hasKey(h.revoked, key) {
			return nil
		}
	}
	if hasKey(h.keys, key) && !hasKey(h.revoked, key) {
		return nil
	}
	return failure.New(ErrHostKey, "the host key of %s is %s, which the Secret's known_hosts does not trust: "+
		"if the server's key really changed, replace the entry with the output of ssh-keyscan", h.name, ssh.FingerprintSHA256(key))
}

func hasKey(keys []ssh.PublicKey, key ssh.PublicKey) bool {
	return slices.ContainsFunc(keys, func(known ssh.PublicKey) bool { return bytes.Equal(known.Marshal(), key.Marshal()) })
}
