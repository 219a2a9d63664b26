package gitops

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"imagetrack.dev/imagetrack/internal/netguard"
)

// The kinds of failure that a caller can act on. Test for them with errors.Is.
// A message holds no secret, and is the same each time a fault recurs.
var (
	// ErrBadCredentials marks a Secret that is malformed or does not suit the URL.
	ErrBadCredentials = errors.New("unusable credentials")
	// ErrAuth marks credentials that the server does not accept.
	ErrAuth = errors.New("authentication failed")
	// ErrRepositoryNotFound marks a repository that is absent, or hidden from these credentials.
	ErrRepositoryNotFound = errors.New("repository not found")
	// ErrBranchNotFound marks a branch that the remote does not have.
	ErrBranchNotFound = errors.New("branch not found")
	// ErrHostKey marks an SSH server that known_hosts does not vouch for.
	ErrHostKey = errors.New("host key not trusted")
	// ErrMoved marks a push that lost a race: fetch, and compute it again.
	ErrMoved = errors.New("branch moved")
	// ErrRefused marks a push that was turned down, as by a protected branch.
	ErrRefused = errors.New("push refused")
	// ErrTooLarge marks a repository, file or answer past its limit.
	ErrTooLarge = errors.New("too large")
	// ErrNoChange marks a commit that would be empty.
	ErrNoChange = errors.New("nothing to commit")
	// ErrUnknownCommit marks a commit that the clone does not hold.
	ErrUnknownCommit = errors.New("commit not in the clone")
)

var (
	errCache      = errors.New("the cached clone is unusable")
	errConnection = errors.New("connection failed")
	errProtocol   = errors.New("bad answer")
)

// failure is an error whose message is fit for an ImageTrack's status.
type failure struct {
	kind    error
	message string
	// retryAt is when the server said to come back, if it did.
	retryAt time.Time
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.kind }

func fail(kind error, message string) *failure {
	return &failure{kind: kind, message: message}
}

// RetryAfter returns how long the server behind err still wants to be left
// alone, or zero.
func RetryAfter(err error) time.Duration {
	if f, ok := errors.AsType[*failure](err); ok && !f.retryAt.IsZero() {
		return max(time.Until(f.retryAt), 0)
	}
	return 0
}

// connectionFailure words a network error without the ports and times that
// differ from one attempt to the next.
func connectionFailure(err error) error {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if errors.Is(err, netguard.ErrHostNotAllowed) {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			return wrapped.Err
		}
		return err
	}
	return fail(errConnection, connectionCause(err))
}

func connectionCause(err error) string {
	if verification, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificateCause(verification.Err)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("the name %s does not resolve: check the URL and the cluster's DNS", dns.Name)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return fmt.Sprintf("the server ended the TLS handshake (%v): if it wants a client certificate, put tls.crt and tls.key in the Secret", op.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return "the server does not speak TLS: check the URL's scheme and port"
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "the connection timed out: check the server, and any firewall or network policy on the way"
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused: check the URL's host and port, and that the server runs"
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return "there is no route to the server: check the URL and the cluster's network"
	case errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the connection was cut: check the server, and any proxy on the way"
	default:
		return "the connection failed: check the URL, the server, and any proxy on the way"
	}
}

func certificateCause(err error) string {
	if name, ok := errors.AsType[x509.HostnameError](err); ok {
		return fmt.Sprintf("the server's certificate is not valid for %s: use a name that it lists", name.Host)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "the server's certificate has expired or is not yet valid: renew it"
	}
	return "the server's certificate is signed by an unknown authority: put that authority in the Secret's ca.crt"
}
