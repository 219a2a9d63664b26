package lab

import (
	"crypto"
	"crypto/x509"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
)

// Cosign is a key pair of the real cosign, which signs without a transparency log.
type Cosign struct {
	// Secret is the data of a Secret that holds the public key.
	Secret map[string][]byte

	t   T
	dir string
	// outside is cosign's proxy for all but loopback, and lets nothing through.
	outside *Tap
	proxy   string
}

// NewCosign generates a key pair.
func NewCosign(t T) *Cosign {
	t.Helper()
	return newCosign(t, "generate-key-pair")
}

// ImportCosign makes a key pair of a private key, for the kinds that cosign does not generate.
func ImportCosign(t T, key crypto.Signer) *Cosign {
	t.Helper()
	der, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	path := WriteFile(t, t.TempDir(), "key.pem", encodePEM("PRIVATE KEY", der))
	return newCosign(t, "import-key-pair", "--key="+path, "--output-key-prefix=cosign")
}

func newCosign(t T, args ...string) *Cosign {
	t.Helper()
	c := &Cosign{t: t, dir: t.TempDir()}
	c.outside, c.proxy = StartTap(t, http.NotFoundHandler(), nil)
	c.run(args...)
	public, err := os.ReadFile(filepath.Join(c.dir, "cosign.pub"))
	must(t, err)
	c.Secret = map[string][]byte{"cosign.pub": public}
	return c
}

// SignWithTag signs HOST/REPOSITORY@DIGEST in the tag-based format.
func (c *Cosign) SignWithTag(ref string) {
	c.t.Helper()
	c.sign("sign", "--new-bundle-format=false", ref)
}

// SignWithBundle signs HOST/REPOSITORY@DIGEST in the bundle format.
func (c *Cosign) SignWithBundle(ref string) {
	c.t.Helper()
	c.sign("sign", "--new-bundle-format=true", ref)
}

// Attest attaches an attestation in the bundle format, which is no signature.
func (c *Cosign) Attest(ref string) {
	c.t.Helper()
	predicate := WriteFile(c.t, c.dir, "scan.json", []byte(`{"findings": 12}`))
	c.sign("attest", "--new-bundle-format=true", "--type=https://example.com/scan", "--predicate="+predicate, ref)
}

func (c *Cosign) sign(args ...string) {
	c.t.Helper()
	c.run(append(args, "--key=cosign.key", "--yes", "--tlog-upload=false", "--use-signing-config=false", "--allow-http-registry")...)
}

func (c *Cosign) run(args ...string) {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), Tool(c.t, "cosign"), args...)
	cmd.Dir = c.dir
	cmd.Env = []string{"HOME=" + c.dir, "COSIGN_PASSWORD=", "HTTP_PROXY=http://" + c.proxy, "HTTPS_PROXY=http://" + c.proxy}
	Output(c.t, cmd)
	if requests := c.outside.Requests(); len(requests) > 0 {
		c.t.Fatalf("cosign tried to leave this machine: %v", requests)
	}
}
