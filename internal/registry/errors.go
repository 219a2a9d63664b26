package registry

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// The kinds of failure, for errors.Is. A refusal by the guard and unusable TLS
// material keep netguard's kinds.
var (
	ErrNotFound     = errors.New("not found")
	ErrUnauthorized = errors.New("access denied")
	ErrRateLimited  = errors.New("rate limited")
	ErrUnavailable  = errors.New("registry unavailable")
	ErrRefused      = errors.New("request refused")
	ErrBadSecret    = errors.New("unusable pull secret")
	ErrCloudAuth    = errors.New("cloud identity not allowed")
	ErrTooLarge     = errors.New("too large")
	// ErrBusy is no verdict on the image: the call was not made, because the
	// registry is slow to answer others. See Options.MaxWait.
	ErrBusy = errors.New("registry busy")
)

const maxRemoteText = 200

// fault is an error whose text is the same each time that its cause recurs.
type fault struct {
	kind    error
	message string
	// retryAt is when the next attempt will be sent, if it is being held back.
	retryAt time.Time
}

func (f *fault) Error() string { return f.message }
func (f *fault) Unwrap() error { return f.kind }

func faultf(kind error, format string, args ...any) *fault {
	return &fault{kind: kind, message: fmt.Sprintf(format, args...)}
}

// until returns the fault with a time before which retrying is pointless.
func (f *fault) until(t time.Time) *fault {
	later := *f
	if t.After(later.retryAt) {
		later.retryAt = t
	}
	return &later
}

// RetryAfter is how long the call that returned err will fail without being
// sent, or zero.
func RetryAfter(err error) time.Duration {
	if f, ok := errors.AsType[*fault](err); ok && !f.retryAt.IsZero() {
		return max(time.Until(f.retryAt), 0)
	}
	return 0
}

// errSilent ends a request on which nothing has moved for too long.
var errSilent = errors.New("no answer in time")

// networkFault explains a request that got no response, without the addresses
// and ephemeral ports that Go's errors hold.
func networkFault(address string, err error) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	if errors.Is(err, netguard.ErrHostNotAllowed) {
		text := err.Error()
		return faultf(netguard.ErrHostNotAllowed, "%s", text[max(strings.Index(text, netguard.ErrHostNotAllowed.Error()), 0):])
	}
	return faultf(ErrUnavailable, "%s %s", plaintext.Line(address, maxRemoteText), networkCause(err))
}

func networkCause(err error) string {
	const reachable = "check that the registry is up and reachable from here"
	op, _ := errors.AsType[*net.OpError](err)
	netErr, _ := errors.AsType[net.Error](err)
	switch {
	case speaksPlainHTTP(err):
		return "does not speak HTTPS: set insecure to allow plain HTTP"
	case is[x509.HostnameError](err):
		return "has a certificate for another name: use that name, or reissue the certificate"
	case is[x509.CertificateInvalidError](err):
		return "has an expired or invalid certificate: renew it"
	case is[*tls.CertificateVerificationError](err):
		return "has a certificate signed by an unknown authority: put its CA in ca.crt of the Secret that certSecretRef names"
	case op != nil && op.Op == "proxyconnect":
		return "is behind a proxy that cannot be reached: check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
	case is[*net.DNSError](err):
		return "was not found in DNS: check the name, or set endpoint"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "refused the connection: " + reachable
	case errors.Is(err, errSilent), netErr != nil && netErr.Timeout():
		return "did not answer in time: " + reachable
	case op != nil && op.Op == "dial":
		return "cannot be reached: " + reachable
	default:
		// A refused client certificate shows as an alert, a reset or an early end, by chance.
		return "broke the connection off: check that the registry is up; if it wants a client certificate, put one in tls.crt and tls.key of the Secret that certSecretRef names"
	}
}

func speaksPlainHTTP(err error) bool { return is[tls.RecordHeaderError](err) }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// statusFault explains an unwanted response to a request for what.
func (s *session) statusFault(what string, need right, refusal *transport.Error) *fault {
	status := strings.TrimSpace(fmt.Sprintf("%d %s", refusal.StatusCode, http.StatusText(refusal.StatusCode)))
	switch code := refusal.StatusCode; {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return s.denied(need)
	case code == http.StatusNotFound && need == pull:
		return faultf(ErrNotFound, "%s was not found: push it, or correct the name", what)
	case code >= http.StatusInternalServerError:
		return faultf(ErrUnavailable, "%s answered %s for %s: check the registry's health", s.host.address, status, what)
	}
	// A diagnostic's detail is left out, since it often holds a request ID.
	if len(refusal.Errors) > 0 {
		status += " (" + plaintext.Line(string(refusal.Errors[0].Code)+": "+refusal.Errors[0].Message, maxRemoteText) + ")"
	}
	return faultf(ErrRefused, "%s answered %s for %s", s.host.address, status, what)
}

func (s *session) denied(need right) *fault {
	verb := "pull from"
	if need == push {
		verb = "push to"
	}
	switch {
	case s.provider != "":
		return faultf(ErrUnauthorized, "the operator's %s identity may not %s %s: check the name, and grant the identity that right", s.provider, verb, s.repository)
	case len(s.credentials) == 0:
		return faultf(ErrUnauthorized, "credentials are needed to %s %s, and none match it: check the name, or add a pull secret for %s", verb, s.repository, s.repository.Host)
	case need == push:
		return faultf(ErrUnauthorized, "the credentials may not push to %s: use an account with push rights", s.repository)
	default:
		return faultf(ErrUnauthorized, "the credentials for %s were refused: check the user name and password, and that they may pull from it", s.repository)
	}
}
