package registry

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"imagetrack.dev/imagetrack/internal/failure"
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

// RetryAfter is how long the call that returned err will fail without being
// sent, or zero.
func RetryAfter(err error) time.Duration { return failure.RetryAfter(err) }

// errSilent ends a request on which nothing has moved for too long.
var errSilent = errors.New("no answer in time")

var networkAdvice = netguard.Advice{
	Kind:      ErrUnavailable,
	Secret:    "the Secret that certSecretRef names",
	Name:      "check the name, or set endpoint",
	PlainHTTP: "correct the https:// address that the registry gives for it",
}

// networkFault explains a request that got no response.
func networkFault(address string, err error) *failure.Error {
	if errors.Is(err, errSilent) {
		err = os.ErrDeadlineExceeded
	}
	return networkAdvice.Explain(address, err)
}

// statusFault explains an unwanted response to a request for what.
func (s *session) statusFault(what string, need right, refusal *transport.Error) *failure.Error {
	status := strings.TrimSpace(fmt.Sprintf("%d %s", refusal.StatusCode, http.StatusText(refusal.StatusCode)))
	switch code := refusal.StatusCode; {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return s.denied(need)
	case code == http.StatusNotFound && need == pull:
		return failure.New(ErrNotFound, "%s was not found: push it, or correct the name", what)
	case code >= http.StatusInternalServerError:
		return failure.New(ErrUnavailable, "%s answered %s for %s: check the registry's health", s.host.address, status, what)
	}
	// A diagnostic's detail is left out, since it often holds a request ID.
	if len(refusal.Errors) > 0 {
		status += " (" + plaintext.Line(string(refusal.Errors[0].Code)+": "+refusal.Errors[0].Message, maxRemoteText) + ")"
	}
	if need == pull {
		what += ": if it lasts, check the registry's log"
	}
	return failure.New(ErrRefused, "%s answered %s for %s", s.host.address, status, what)
}

func (s *session) denied(need right) *failure.Error {
	verb := "pull from"
	if need == push {
		verb = "push to"
	}
	switch {
	case s.provider != "":
		return failure.New(ErrUnauthorized, "the operator's %s identity may not %s %s: check the name, and grant the identity that right",
			s.provider, verb, s.repository)
	case len(s.credentials) == 0:
		return failure.New(ErrUnauthorized, "credentials are needed to %s %s, and none match it: "+
			"check the name, or add a pull secret for %s",
			verb, s.repository, s.repository.Host)
	case need == push:
		return failure.New(ErrUnauthorized, "the credentials may not push to %s: use an account with push rights", s.repository)
	default:
		return failure.New(ErrUnauthorized, "the credentials for %s were refused: "+
			"check the user name and password, and that they may pull from it", s.repository)
	}
}
