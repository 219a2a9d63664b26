// Package signaturetest makes keyless signatures for tests, with a certificate
// authority, a transparency log and a timestamp authority that live in memory.
package signaturetest

import (
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tlog"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/registry/signature"
)

// Issuer is the OIDC issuer in every certificate.
const Issuer = "https://issuer.example.com"

// Sigstore is a private Sigstore instance.
type Sigstore struct {
	t         testing.TB
	authority *ca.VirtualSigstore
}

// New makes an instance that nothing trusts yet.
func New(t testing.TB) *Sigstore {
	t.Helper()
	authority, err := ca.NewVirtualSigstore()
	s := &Sigstore{t, authority}
	s.must(err)
	return s
}

func (s *Sigstore) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Services choose what a trust root names besides the certificate authority.
type Services struct{ Log, Timestamps, CertificateLog bool }

// TrustedRoot returns a trusted_root.json. The instance's certificates are in no certificate log.
func (s *Sigstore) TrustedRoot(services Services) []byte {
	s.t.Helper()
	var logs, certificateLogs map[string]*root.TransparencyLog
	var timestamps []root.TimestampingAuthority
	if services.Log {
		logs = s.withRawIDs(s.authority.RekorLogs())
	}
	if services.CertificateLog {
		certificateLogs = s.withRawIDs(s.authority.CTLogs())
	}
	if services.Timestamps {
		timestamps = s.authority.TimestampingAuthorities()
	}
	trust, err := root.NewTrustedRoot(root.TrustedRootMediaType01, s.authority.FulcioCertificateAuthorities(),
		certificateLogs, timestamps, logs)
	s.must(err)
	text, err := trust.MarshalJSON()
	s.must(err)
	return text
}

func (s *Sigstore) withRawIDs(logs map[string]*root.TransparencyLog) map[string]*root.TransparencyLog {
	for id, log := range logs {
		var err error
		log.ID, err = hex.DecodeString(id)
		s.must(err)
	}
	return logs
}

// Payload signs d in the tag-based format, with a log entry and a timestamp.
func (s *Sigstore) Payload(subject string, d image.Digest) signature.Layer {
	s.t.Helper()
	payload := fmt.Appendf(nil, `{"critical":{"image":{"docker-manifest-digest":%q},"type":"cosign container image signature"}}`, d)
	certificate, sig := s.sign(subject, payload)
	sum := sha256.Sum256(payload)
	body := fmt.Appendf(nil,
		`{"apiVersion":"0.0.1","kind":"hashedrekord","spec":{"data":{"hash":{"algorithm":"sha256","value":"%x"}},`+
			`"signature":{"content":%q,"publicKey":{"content":%q}}}}`,
		sum, encode(sig), encode(asPEM(certificate)))
	entry, promise := s.log(body)
	entryJSON, err := json.Marshal(entry)
	s.must(err)
	return signature.Layer{MediaType: signature.PayloadType, Content: payload, Annotations: map[string]string{
		"dev.cosignproject.cosign/signature":   encode(sig),
		"dev.sigstore.cosign/certificate":      string(asPEM(certificate)),
		"dev.sigstore.cosign/bundle":           fmt.Sprintf(`{"SignedEntryTimestamp":%q,"Payload":%s}`, encode(promise), entryJSON),
		"dev.sigstore.cosign/rfc3161timestamp": fmt.Sprintf(`{"SignedRFC3161Timestamp":%q}`, s.timestamp(sig)),
	}}
}

// Bundle signs d in the bundle format, with a log entry and a timestamp.
func (s *Sigstore) Bundle(subject string, d image.Digest) signature.Layer {
	s.t.Helper()
	const payloadType, mediaType = "application/vnd.in-toto+json", signature.BundleType + ".v0.3+json"
	statement := fmt.Appendf(nil,
		`{"_type":"https://in-toto.io/Statement/v1","subject":[{"digest":{"sha256":%q}}],`+
			`"predicateType":%q,"predicate":{}}`, d.Hex(), signature.SignPredicate)
	certificate, sig := s.sign(subject, fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(statement), statement))
	envelope := fmt.Appendf(nil, `{"payload":%q,"payloadType":%q,"signatures":[{"sig":%q}]}`, encode(statement), payloadType, encode(sig))
	body := fmt.Appendf(nil,
		`{"apiVersion":"0.0.1","kind":"dsse","spec":{"envelopeHash":{"algorithm":"sha256","value":"%x"},`+
			`"payloadHash":{"algorithm":"sha256","value":"%x"},"signatures":[{"signature":%q,"verifier":%q}]}}`,
		sha256.Sum256(envelope), sha256.Sum256(statement), encode(sig), encode(asPEM(certificate)))
	entry, promise := s.log(body)
	proof, err := s.authority.GetInclusionProof(body)
	s.must(err)
	logID, err := hex.DecodeString(entry.LogID)
	s.must(err)
	rootHash, err := hex.DecodeString(*proof.RootHash)
	s.must(err)
	return signature.Layer{MediaType: mediaType, Content: fmt.Appendf(nil, `{"mediaType": %q, "dsseEnvelope": %s, "verificationMaterial": {
		"certificate": {"rawBytes": %q},
		"timestampVerificationData": {"rfc3161Timestamps": [{"signedTimestamp": %q}]},
		"tlogEntries": [{
			"logId": {"keyId": %q}, "kindVersion": {"kind": "dsse", "version": "0.0.1"}, "integratedTime": %d, "canonicalizedBody": %q,
			"inclusionPromise": {"signedEntryTimestamp": %q},
			"inclusionProof": {"rootHash": %q, "treeSize": %d, "checkpoint": {"envelope": %q}}}]}}`,
		mediaType, envelope, encode(certificate), s.timestamp(sig), encode(logID), entry.IntegratedTime, encode(body),
		encode(promise), encode(rootHash), *proof.TreeSize, *proof.Checkpoint)}
}

func (s *Sigstore) sign(subject string, message []byte) (certificate, sig []byte) {
	leaf, key, err := s.authority.GenerateLeafCert(subject, Issuer)
	s.must(err)
	signer, ok := key.(crypto.Signer)
	if !ok {
		s.t.Fatalf("a %T cannot sign", key)
	}
	sig, err = crypto.SignMessage(signer, rand.Reader, message, crypto.SHA256)
	s.must(err)
	return leaf.Raw, sig
}

func (s *Sigstore) log(body []byte) (tlog.RekorPayload, []byte) {
	id, err := s.authority.RekorLogID()
	s.must(err)
	entry := tlog.RekorPayload{Body: encode(body), IntegratedTime: time.Now().Unix(), LogID: id}
	promise, err := s.authority.RekorSignPayload(entry)
	s.must(err)
	return entry, promise
}

func (s *Sigstore) timestamp(sig []byte) string {
	response, err := s.authority.TimestampResponse(sig)
	s.must(err)
	return encode(response)
}

// Attach pushes a signature to the tag at which cosign keeps those of ref, a name with a digest.
func (s *Sigstore) Attach(ref name.Reference, layer signature.Layer, options ...remote.Option) {
	s.t.Helper()
	holder, err := mutate.Append(mutate.MediaType(empty.Image, types.OCIManifestSchema1), mutate.Addendum{
		Layer: static.NewLayer(layer.Content, types.MediaType(layer.MediaType)), Annotations: layer.Annotations,
	})
	s.must(err)
	s.must(remote.Write(ref.Context().Tag("sha256-"+image.Digest(ref.Identifier()).Hex()+".sig"), holder, options...))
}

func encode(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func asPEM(certificate []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
}
