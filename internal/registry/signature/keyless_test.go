package signature_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/registry/signature"
	"imagetrack.dev/imagetrack/test/signaturetest"
)

var (
	signed = image.Digest("sha256:" + strings.Repeat("a", 64))
	other  = image.Digest("sha256:" + strings.Repeat("b", 64))
)

func TestKeylessSignaturesNeedTheIdentityTheRootAndTheDigest(t *testing.T) {
	t.Parallel()
	const issuer, subject = signaturetest.Issuer, "ci@example.com"
	instance := signaturetest.New(t)
	full := instance.TrustedRoot(signaturetest.Services{Log: true, Timestamps: true})
	for format, layer := range map[string]signature.Layer{
		"tag": instance.Payload(subject, signed), "bundle": instance.Bundle(subject, signed),
	} {
		for name, c := range map[string]struct {
			issuer, subject, pattern string
			root                     []byte
			digest                   image.Digest
			want                     string
		}{
			"exact subject":    {issuer, subject, "", full, signed, ""},
			"pattern":          {issuer, "", `.+@example\.com`, full, signed, ""},
			"log alone":        {issuer, subject, "", instance.TrustedRoot(signaturetest.Services{Log: true}), signed, ""},
			"timestamps alone": {issuer, subject, "", instance.TrustedRoot(signaturetest.Services{Timestamps: true}), signed, ""},
			"part of subject":  {issuer, "", `ci@example|other`, full, signed, "is by ci@example.com of issuer " + issuer},
			"other subject":    {issuer, "dev@example.com", "", full, signed, "is by ci@example.com"},
			"other issuer":     {"https://other.example.com", subject, "", full, signed, "is by ci@example.com"},
			"other digest":     {issuer, subject, "", full, other, "another digest"},
			"other instance": {
				issuer, subject, "", signaturetest.New(t).TrustedRoot(signaturetest.Services{Log: true}), signed, "trust root",
			},
			"unlogged by the CA": {
				issuer, subject, "", instance.TrustedRoot(signaturetest.Services{Log: true, CertificateLog: true}),
				signed, "signed certificate timestamp",
			},
		} {
			signer, err := signature.Keyless(c.issuer, c.subject, c.pattern, c.root)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			err = signer.Check(t.Context(), layer, c.digest, nil)
			mismatch, _ := errors.AsType[signature.MismatchError](err)
			if (err == nil) != (c.want == "") || !strings.Contains(string(mismatch), c.want) {
				t.Errorf("%s format, %s: got %v, want %q", format, name, err, c.want)
			}
		}
	}
}

func TestAlteredKeylessSignaturesDoNotCount(t *testing.T) {
	t.Parallel()
	instance := signaturetest.New(t)
	signer, err := signature.Keyless(signaturetest.Issuer, "ci@example.com", "",
		instance.TrustedRoot(signaturetest.Services{Log: true, Timestamps: true}))
	if err != nil {
		t.Fatal(err)
	}
	for name, alter := range map[string]func(*signature.Layer){
		"payload":         func(l *signature.Layer) { l.Content = bytes.Replace(l.Content, []byte("{"), []byte("{ "), 1) },
		"no log entry":    func(l *signature.Layer) { delete(l.Annotations, "dev.sigstore.cosign/bundle") },
		"junk log entry":  func(l *signature.Layer) { l.Annotations["dev.sigstore.cosign/bundle"] = "{}" },
		"no certificate":  func(l *signature.Layer) { delete(l.Annotations, "dev.sigstore.cosign/certificate") },
		"no signature":    func(l *signature.Layer) { delete(l.Annotations, "dev.cosignproject.cosign/signature") },
		"an empty bundle": func(l *signature.Layer) { l.MediaType, l.Content = signature.BundleType, []byte("{}") },
	} {
		layer := instance.Payload("ci@example.com", signed)
		alter(&layer)
		if _, definite := errors.AsType[signature.MismatchError](signer.Check(t.Context(), layer, signed, nil)); !definite {
			t.Errorf("%s: not refused", name)
		}
	}
	if err := new(signature.Signer).Check(t.Context(), instance.Bundle("ci@example.com", signed), signed, nil); err == nil {
		t.Error("the zero Signer accepted a signature")
	}
}

func TestUnusableSignersSayWhatToDo(t *testing.T) {
	t.Parallel()
	key := func(name, text string) error {
		_, err := signature.Key(map[string][]byte{name: []byte(text)})
		return err
	}
	keyless := func(subject, pattern string, root []byte) error {
		_, err := signature.Keyless(signaturetest.Issuer, subject, pattern, root)
		return err
	}
	for want, err := range map[string]error{
		"ends in .pub":         key("cosign.key", "x"),
		"no PEM public key":    key("cosign.pub", "ssh-ed25519 AAAA"),
		"something other than": key("cosign.pub", "-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n"),
		"either subject":       keyless("", "", nil),
		"RE2":                  keyless("", "a)|(b", nil),
		"not a Sigstore trust": keyless("a", "", []byte{}),
		"timestamp authority":  keyless("a", "", signaturetest.New(t).TrustedRoot(signaturetest.Services{})),
	} {
		if !errors.Is(err, signature.ErrBadKey) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrBadKey with %q", err, want)
		}
	}
}
