package lab

import (
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The operator's namespace and ServiceAccount in config/.
const (
	OperatorNamespace = "imagetrack-system"
	OperatorAccount   = "imagetrack"
)

// Operator is `imagetrack operator` in a process of its own, with the rights of
// the shipped ServiceAccount.
type Operator struct {
	*Process

	// API sees all its requests to the API server.
	API *Tap
	// CacheDir is its --cache-dir, which outlives a restart.
	CacheDir string
}

// StartOperator starts an operator and waits until it has reached the API
// server. Metrics and probes are off unless the flags give them an address.
func (c *Cluster) StartOperator(t T, flags ...string) *Operator {
	t.Helper()
	return c.StartOperatorIn(t, OperatorNamespace, flags...)
}

// StartOperatorIn is StartOperator for an installation in another namespace,
// whose ServiceAccount it uses.
func (c *Cluster) StartOperatorIn(t T, namespace string, flags ...string) *Operator {
	t.Helper()
	lifetime := int64(30 * 24 * 3600)
	token, err := c.Clientset.CoreV1().ServiceAccounts(namespace).CreateToken(t.Context(), OperatorAccount,
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: &lifetime}}, metav1.CreateOptions{})
	must(t, err)

	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: c.ca.Pool()}, ForceAttemptHTTP2: true, DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	tap, address := StartTap(t, Proxy("https", c.address, transport), c.ca.ServerConfig(t))

	o := &Operator{API: tap, CacheDir: t.TempDir()}
	args := []string{
		"operator", "--kubeconfig=" + c.writeKubeconfig(t, address, token.Status.Token, namespace),
		"--cache-dir=" + o.CacheDir, "--metrics-bind-address=0", "--health-probe-bind-address=0",
	}
	// The operator has no credentials but those that a test gives it.
	env := []string{"HOME=" + t.TempDir(), "SSH_AUTH_SOCK=", "AWS_EC2_METADATA_DISABLED=true"}
	o.Process = StartProcess(t, env, c.Binary(t), append(args, flags...)...)
	t.Cleanup(func() {
		if refused := o.Forbidden(); t.Failed() && len(refused) > 0 {
			t.Logf("the API server forbade the operator %d requests, the first: %s", len(refused), refused[0])
		}
		if _, report, raced := strings.Cut(o.Log(), "WARNING: DATA RACE"); raced {
			t.Fatalf("the operator has a data race:%.4000s", report)
		}
	})
	o.WaitUntil(func() error {
		if tap.Count("", "/apis") == 0 {
			return errors.New("it has not called the API server")
		}
		return nil
	})
	return o
}

// Restart kills the operator with SIGKILL and starts it again.
func (o *Operator) Restart() {
	o.t.Helper()
	o.Kill()
	o.Start()
}

// Writes returns the operator's API requests since API.Reset that could change
// something, events included. Leases and dry runs are left out.
func (o *Operator) Writes() []Request {
	return slices.DeleteFunc(o.API.Requests(), func(r Request) bool {
		return r.Method == http.MethodGet || strings.Contains(r.URI, "/leases") || strings.Contains(r.URI, "dryRun=")
	})
}

// Forbidden returns the operator's API requests that were answered with 403.
func (o *Operator) Forbidden() []Request {
	return slices.DeleteFunc(o.API.Requests(), func(r Request) bool { return r.Status != http.StatusForbidden })
}
