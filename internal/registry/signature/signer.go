// Package signature owns the judging of cosign signatures: who may sign, and
// whether a signature is theirs and covers a digest. It knows no registry.
package signature

import (
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"
	sigstore "github.com/sigstore/sigstore/pkg/signature"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

// ErrBadKey marks a key, identity or trust root that cannot be used.
var ErrBadKey = errors.New("unusable signer")

const maxText = 200

// Signer is a set of public keys or a keyless identity. The zero value accepts nothing.
type Signer struct {
	id       [sha256.Size]byte
	keys     []sigstore.Verifier
	identity *verify.CertificateIdentity
	// trust is nil for the public Sigstore instance.
	trust *root.TrustedRoot
}

// ID is equal for signers that were made from the same input.
func (s Signer) ID() string { return string(s.id[:]) }

// Key returns the signer that holds any of the PEM public keys in those of a
// Secret's entries whose names end in .pub.
func Key(secret map[string][]byte) (Signer, error) {
	var signer Signer
	var all []byte
	for _, name := range slices.Sorted(maps.Keys(secret)) {
		if !strings.HasSuffix(name, ".pub") {
			continue
		}
		before := len(signer.keys)
		for block, rest := pem.Decode(plaintext.Decode(secret[name])); block != nil; block, rest = pem.Decode(rest) {
			verifiers := verifiersFor(block)
			if len(verifiers) == 0 {
				return Signer{}, fmt.Errorf("%w: %s holds something other than an ECDSA, RSA or Ed25519 public key: "+
					"use the output of cosign public-key", ErrBadKey, name)
			}
			signer.keys = append(signer.keys, verifiers...)
			all = append(all, block.Bytes...)
		}
		if len(signer.keys) == before {
			return Signer{}, fmt.Errorf("%w: %s holds no PEM public key: use the output of cosign public-key", ErrBadKey, name)
		}
	}
	if len(signer.keys) == 0 {
		return Signer{}, fmt.Errorf("%w: no entry's name ends in .pub: create the Secret with --from-file=cosign.pub", ErrBadKey)
	}
	signer.id = sha256.Sum256(all)
	return signer, nil
}

// verifiersFor covers both of cosign's habits: SHA-256 with every key, and the
// hash that suits the key's size.
func verifiersFor(block *pem.Block) []sigstore.Verifier {
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		if key, err = x509.ParsePKCS1PublicKey(block.Bytes); err != nil {
			return nil
		}
	}
	var verifiers []sigstore.Verifier
	if verifier, err := sigstore.LoadVerifier(key, crypto.SHA256); err == nil {
		verifiers = append(verifiers, verifier)
	}
	if verifier, err := sigstore.LoadDefaultVerifier(key); err == nil {
		verifiers = append(verifiers, verifier)
	}
	return verifiers
}

// Keyless returns the signer with a certificate from issuer for subject, or for
// a subject that subjectPattern matches as a whole. A nil trustedRoot stands
// for the public Sigstore instance.
func Keyless(issuer, subject, subjectPattern string, trustedRoot []byte) (Signer, error) {
	if issuer == "" || (subject == "") == (subjectPattern == "") {
		return Signer{}, fmt.Errorf("%w: keyless needs issuer, and either subject or subjectPattern", ErrBadKey)
	}
	if subjectPattern != "" {
		if _, err := regexp.Compile(subjectPattern); err != nil {
			return Signer{}, fmt.Errorf("%w: subjectPattern must be an RE2 regular expression: %w", ErrBadKey, err)
		}
		subjectPattern = "^(?:" + subjectPattern + ")$"
	}
	identity, err := verify.NewShortCertificateIdentity(issuer, "", subject, subjectPattern)
	if err != nil {
		return Signer{}, fmt.Errorf("%w: %w", ErrBadKey, err)
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%q%q%q%s", issuer, subject, subjectPattern, trustedRoot))
	signer := Signer{identity: &identity, id: id}
	if trustedRoot == nil {
		return signer, nil
	}
	const remedy = "make one with cosign trusted-root create"
	if signer.trust, err = root.NewTrustedRootFromJSON(plaintext.Decode(trustedRoot)); err != nil {
		return Signer{}, fmt.Errorf("%w: trusted_root.json is not a Sigstore trust root (%s): %s", ErrBadKey,
			plaintext.Line(err.Error(), maxText), remedy)
	}
	if len(signer.trust.FulcioCertificateAuthorities()) == 0 ||
		len(signer.trust.RekorLogs())+len(signer.trust.TimestampingAuthorities()) == 0 {
		return Signer{}, fmt.Errorf("%w: trusted_root.json needs a certificate authority, "+
			"and a transparency log or a timestamp authority: %s", ErrBadKey, remedy)
	}
	return signer, nil
}
