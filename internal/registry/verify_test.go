package registry

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/registry/signature"
	"imagetrack.dev/imagetrack/test/lab"
	"imagetrack.dev/imagetrack/test/signaturetest"
)

func keySigner(t *testing.T, secret map[string][]byte) signature.Signer {
	t.Helper()
	signer, err := signature.Key(secret)
	must(t, err)
	return signer
}

func (f *fixture) verify(server *lab.Registry, d image.Digest, signers ...signature.Signer) error {
	return f.Verify(f.t.Context(), access(server.Host, "app"), d, signers, f.now())
}

func TestSignaturesOfTheRealCosign(t *testing.T) {
	t.Parallel()
	cosign := lab.NewCosign(t)
	// The other key is of a kind that cosign hashes differently.
	larger, err := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	must(t, err)
	other := lab.ImportCosign(t, larger)
	// Only the embedded registry has the referrers API.
	embedded, distribution := lab.StartRegistry(t, lab.RegistryOptions{}), lab.StartDistribution(t, lab.DistributionOptions{}).Registry
	for name, c := range map[string]struct {
		server *lab.Registry
		sign   func(*lab.Cosign, string)
	}{
		"tag":                     {distribution, (*lab.Cosign).SignWithTag},
		"bundle by referrers API": {embedded, (*lab.Cosign).SignWithBundle},
		"bundle by fallback tag":  {distribution, (*lab.Cosign).SignWithBundle},
	} {
		t.Run(name, func(t *testing.T) {
			f, ours, theirs := newFixture(t, Options{}), keySigner(t, cosign.Secret), keySigner(t, other.Secret)
			digest := c.server.Push("app:dev", lab.Image{Platforms: twoPlatforms})
			ref := c.server.Ref("app@" + string(digest))
			wantError(t, f.verify(c.server, digest, ours), ErrUnsigned, "has no signature: sign it")

			c.sign(other, ref)
			wantError(t, f.verify(c.server, digest, ours), ErrUnsigned, "not made with a listed key")
			wantError(t, f.verify(c.server, digest), ErrUnsigned, "no signature")
			must(t, f.verify(c.server, digest, ours, theirs))
			c.server.Reset()
			wantError(t, f.verify(c.server, digest, ours), ErrUnsigned, "not made with a listed key")
			if gets := c.server.Count(http.MethodGet, "/manifests/"); gets > 0 {
				t.Errorf("unchanged signatures were downloaded again: %v", c.server.Requests())
			}

			c.sign(cosign, ref)
			must(t, f.verify(c.server, digest, ours))
			c.server.Reset()
			must(t, f.verify(c.server, digest, ours))
			wantRequests(t, c.server.Tap)

			// A signature that is filed under another digest does not sign it.
			if c.server == distribution {
				next := c.server.Push("app:dev", lab.Image{})
				for _, suffix := range []string{"", ".sig"} {
					if tag := "app:sha256-" + digest.Hex() + suffix; c.server.Has(tag) {
						c.server.Tag("app:sha256-"+next.Hex()+suffix, c.server.Digest(tag))
					}
				}
				wantError(t, f.verify(c.server, next, ours), ErrUnsigned, "for another digest")
			}
		})
	}
	t.Run("an attestation is no signature", func(t *testing.T) {
		digest := distribution.Push("app:dev", lab.Image{})
		cosign.Attest(distribution.Ref("app@" + string(digest)))
		wantError(t, newFixture(t, Options{}).verify(distribution, digest, keySigner(t, cosign.Secret)), ErrUnsigned, "no signature")
	})
	t.Run("a key file from Windows with two keys", func(t *testing.T) {
		digest := embedded.Push("app:dev", lab.Image{})
		cosign.SignWithTag(embedded.Ref("app@" + string(digest)))
		both := strings.ReplaceAll("\ufeff"+string(other.Secret["cosign.pub"])+string(cosign.Secret["cosign.pub"]), "\n", "\r\n")
		must(t, newFixture(t, Options{}).verify(embedded, digest, keySigner(t, map[string][]byte{"all.pub": []byte(both)})))
	})
}

func TestAFailedLookUpIsNeitherSignedNorUnsigned(t *testing.T) {
	t.Parallel()
	server, instance := lab.StartRegistry(t, lab.RegistryOptions{}), signaturetest.New(t)
	signer, err := signature.Keyless(signaturetest.Issuer, "ci@example.com", "", instance.TrustedRoot(signaturetest.Services{Log: true}))
	must(t, err)
	signed, unsigned := server.Push("app:dev", lab.Image{}), server.Push("app:dev", lab.Image{})
	instance.Attach(server.Reference("app@"+string(signed)), instance.Payload("ci@example.com", signed), server.RemoteOptions()...)
	for _, c := range []struct {
		broken string
		status int
		digest image.Digest
		want   error
	}{
		{".sig", http.StatusInternalServerError, signed, ErrUnavailable},
		{"/blobs/", http.StatusNotFound, signed, ErrUnsigned},
		{"/blobs/", http.StatusInternalServerError, signed, ErrUnavailable},
		{"/referrers/", http.StatusInternalServerError, unsigned, ErrUnavailable},
		{"/referrers/", http.StatusInternalServerError, signed, nil},
	} {
		server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.Contains(r.URL.Path, c.broken) {
				w.WriteHeader(c.status)
				return
			}
			next.ServeHTTP(w, r)
		})
		if err := newFixture(t, Options{}).verify(server, c.digest, signer); !errors.Is(err, c.want) {
			t.Errorf("with %s broken: got %v, want %v", c.broken, err, c.want)
		}
	}
}
