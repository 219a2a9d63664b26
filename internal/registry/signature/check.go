package signature

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"
	sigstore "github.com/sigstore/sigstore/pkg/signature"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

const (
	// BundleType starts the media type of every version of the bundle format.
	BundleType = "application/vnd.dev.sigstore.bundle"
	// PayloadType is the media type of a layer in the tag-based format.
	PayloadType = "application/vnd.dev.cosign.simplesigning.v1+json"
	// SignPredicate tells a signature from the attestations that share its format.
	SignPredicate = "https://sigstore.dev/cosign/sign/v1"
)

// MismatchError is a definite answer: why a signature does not count.
type MismatchError string

func (m MismatchError) Error() string { return string(m) }

const (
	errMalformed   MismatchError = "is malformed"
	errOtherKey    MismatchError = "was not made with a listed key"
	errOtherDigest MismatchError = "is for another digest"
	errAttestation MismatchError = "is an attestation, not an image signature"
	errNotKeyless  MismatchError = "has no certificate"
)

// Layer is one layer of a signature's manifest.
type Layer struct {
	MediaType   string
	Annotations map[string]string
	Content     []byte
}

// Check returns nil if layer is the signer's signature of d, and a MismatchError if
// it is not. Any other error means that the public trust root was out of reach.
func (s Signer) Check(ctx context.Context, layer Layer, d image.Digest, public *PublicRoot) error {
	if layer.MediaType == PayloadType {
		return s.checkPayload(ctx, layer, d, public)
	}
	var signed bundle.Bundle
	if err := signed.UnmarshalJSON(layer.Content); err != nil {
		return errMalformed
	}
	if err := covers(&signed, d); err != nil {
		return err
	}
	algorithm, _, _ := strings.Cut(string(d), ":")
	sum, err := hex.DecodeString(d.Hex())
	if err != nil {
		return errOtherDigest
	}
	artifact := verify.WithArtifactDigest(algorithm, sum)
	if s.identity != nil {
		return s.checkIdentity(ctx, &signed, artifact, public)
	}
	for _, key := range s.keys {
		if signedWith(key, &signed, artifact) {
			return nil
		}
	}
	return errOtherKey
}

// covers checks what a bundle claims, before anyone checks who claims it.
func covers(signed *bundle.Bundle, d image.Digest) error {
	if signed.GetDsseEnvelope() == nil {
		return nil // a signature over the manifest itself
	}
	envelope, err := signed.Envelope()
	if err != nil {
		return errMalformed
	}
	statement, err := envelope.Statement()
	if err != nil {
		return errMalformed
	}
	if statement.GetPredicateType() != SignPredicate {
		return errAttestation
	}
	algorithm, _, _ := strings.Cut(string(d), ":")
	for _, subject := range statement.GetSubject() {
		if subject.GetDigest()[algorithm] == d.Hex() {
			return nil
		}
	}
	return errOtherDigest
}

func signedWith(key sigstore.Verifier, signed *bundle.Bundle, artifact verify.ArtifactPolicyOption) bool {
	trust := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
		return root.NewExpiringKey(key, time.Time{}, time.Time{}), nil
	})
	verifier, err := verify.NewVerifier(trust, verify.WithNoObserverTimestamps())
	if err != nil {
		return false
	}
	_, err = verifier.Verify(signed, verify.NewPolicy(artifact, verify.WithKey()))
	return err == nil
}

func (s Signer) checkPayload(ctx context.Context, layer Layer, d image.Digest, public *PublicRoot) error {
	var payload struct {
		Critical struct {
			Type  string `json:"type"`
			Image struct {
				Digest image.Digest `json:"docker-manifest-digest"`
			} `json:"image"`
		} `json:"critical"`
	}
	signature, err := base64.StdEncoding.DecodeString(layer.Annotations["dev.cosignproject.cosign/signature"])
	if err != nil || json.Unmarshal(layer.Content, &payload) != nil || payload.Critical.Type != "cosign container image signature" {
		return errMalformed
	}
	if payload.Critical.Image.Digest != d {
		return errOtherDigest
	}
	if s.identity != nil {
		signed, err := asBundle(layer, signature)
		if err != nil {
			return err
		}
		return s.checkIdentity(ctx, signed, verify.WithArtifact(bytes.NewReader(layer.Content)), public)
	}
	for _, key := range s.keys {
		if key.VerifySignature(bytes.NewReader(signature), bytes.NewReader(layer.Content)) == nil {
			return nil
		}
	}
	return errOtherKey
}

// checkIdentity demands proof from each kind of log that the trust root names.
func (s Signer) checkIdentity(ctx context.Context, signed *bundle.Bundle, artifact verify.ArtifactPolicyOption, public *PublicRoot) error {
	content, err := signed.VerificationContent()
	if err != nil || content.Certificate() == nil {
		return errNotKeyless
	}
	trust := s.trust
	if trust == nil {
		if trust, err = public.get(ctx); err != nil {
			return err
		}
	}
	options := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(trust.RekorLogs()) > 0 {
		options = append(options, verify.WithTransparencyLog(1))
	}
	if len(trust.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	verifier, err := verify.NewVerifier(trust, options...)
	if err != nil {
		return err
	}
	if _, err = verifier.Verify(signed, verify.NewPolicy(artifact, verify.WithCertificateIdentity(*s.identity))); err == nil {
		return nil
	}
	if _, wrongIdentity := errors.AsType[*verify.ErrNoMatchingCertificateIdentity](err); wrongIdentity {
		if summary, err := certificate.SummarizeCertificate(content.Certificate()); err == nil {
			return MismatchError(fmt.Sprintf("is by %s of issuer %s", plaintext.Line(summary.SubjectAlternativeName, maxText),
				plaintext.Line(summary.Issuer, maxText)))
		}
	}
	// What follows the first clause can hold the current time.
	step, _, _ := strings.Cut(err.Error(), ":")
	return MismatchError("does not hold under the trust root (" + plaintext.Line(step, maxText) + ")")
}
