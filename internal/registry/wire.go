package registry

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"imagetrack.dev/imagetrack/internal/failure"
	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

const (
	userAgent = "imagetrack"
	// uploadPatience multiplies the wait for the answer to a write, before
	// which a registry may have to move a large blob.
	uploadPatience = 8
)

// wire sends single requests for a session, to its registry or to wherever the
// registry points. It settles the scheme, enforces deadlines and starts
// back-offs, and never adds credentials.
type wire struct{ *session }

func (w wire) RoundTrip(request *http.Request) (*http.Response, error) {
	own := w.host.serves(request.URL)
	var response *http.Response
	var err error
	switch {
	case own && request.Response == nil:
		response, err = w.negotiate(request)
	case request.URL.Scheme == "https", w.host.insecure:
		response, err = w.send(request, request.URL.Scheme)
	default:
		return nil, failure.New(ErrRefused, "%s points to %s over plain HTTP: serve that over HTTPS, or set insecure",
			w.host.address, plaintext.Line(request.URL.Host, maxRemoteText))
	}
	now := w.client.now()
	if err != nil {
		if request.Context().Err() != nil {
			return nil, request.Context().Err()
		}
		cause := networkFault(request.URL.Host, err)
		if own && !w.host.insecure && netguard.SpeaksPlainHTTP(err) {
			cause = failure.New(ErrUnavailable, "%s does not speak TLS: set insecure to allow plain HTTP", w.host.address)
		}
		if own && (unreachable(err) || errors.Is(err, errSilent) && w.host.silent(w.session)) {
			cause = w.host.down.start(cause, now, 0)
		}
		return nil, cause
	}
	if own {
		w.host.answered()
	}
	var wait time.Duration
	if response.StatusCode >= http.StatusTooManyRequests {
		wait, _ = netguard.RetryAfter(response.Header, now, maxRetryAfter)
	}
	switch {
	case response.StatusCode == http.StatusTooManyRequests:
		discard(response)
		cause := failure.New(ErrRateLimited, "%s is limiting requests (429 Too Many Requests): polls resume when it allows; "+
			"use a longer interval, or credentials with a higher limit", w.host.address)
		return nil, w.throttle.start(cause, now, wait)
	case response.StatusCode == http.StatusServiceUnavailable && wait > 0:
		discard(response)
		cause := failure.New(ErrUnavailable, "%s answered 503 Service Unavailable: polls resume when it allows", w.host.address)
		return nil, w.throttle.start(cause, now, wait)
	case own && response.StatusCode != http.StatusUnauthorized:
		w.throttle.expire(now)
	}
	return response, nil
}

// serves reports whether u is on the registry itself.
func (h *host) serves(u *url.URL) bool {
	return strings.EqualFold(strings.TrimSuffix(u.Host, ":443"), strings.TrimSuffix(h.address, ":443"))
}

// unreachable reports whether err would befall any request to the host.
func unreachable(err error) bool {
	if errors.Is(err, netguard.ErrHostNotAllowed) {
		return false
	}
	op, ok := errors.AsType[*net.OpError](err)
	if ok && op.Op == "dial" {
		return true
	}
	timeout, ok := errors.AsType[net.Error](err) // of the TLS handshake
	return ok && timeout.Timeout()
}

// negotiate uses HTTPS, and for an insecure host plain HTTP where that fails.
func (w wire) negotiate(request *http.Request) (*http.Response, error) {
	if !w.host.insecure {
		return w.send(request, "https")
	}
	w.host.mu.Lock()
	scheme := w.host.scheme
	w.host.mu.Unlock()

	var response *http.Response
	var err error
	if scheme == "" {
		response, scheme, err = w.probe(request)
	} else {
		response, err = w.send(request, scheme)
		if err != nil || response.StatusCode == http.StatusBadRequest && request.Method == http.MethodHead {
			scheme = "" // the server may have gained or lost TLS
		}
		if netguard.SpeaksPlainHTTP(err) {
			err = failure.New(ErrUnavailable, "%s no longer speaks TLS: the next attempt uses plain HTTP", w.host.address)
		}
	}
	w.host.mu.Lock()
	w.host.scheme = scheme
	w.host.mu.Unlock()
	return response, err
}

func (w wire) probe(request *http.Request) (*http.Response, string, error) {
	response, secureErr := w.send(request, "https")
	if secureErr == nil {
		return response, "https", nil
	}
	again, ok := rewind(request)
	if !ok || errors.Is(secureErr, errSilent) {
		return nil, "", secureErr
	}
	response, err := w.send(again, "http")
	switch {
	case err == nil && response.StatusCode == http.StatusBadRequest && !netguard.SpeaksPlainHTTP(secureErr):
		// That is an HTTPS server's answer to plain HTTP.
		discard(response)
		return nil, "", secureErr
	case err == nil:
		return response, "http", nil
	case errors.Is(err, syscall.ECONNREFUSED) && !netguard.SpeaksPlainHTTP(secureErr):
		return nil, "", secureErr
	default:
		return nil, "", err
	}
}

// rewind returns a copy of request that can be sent again.
func rewind(request *http.Request) (*http.Request, bool) {
	again := request.Clone(request.Context())
	if request.Body == nil || request.Body == http.NoBody {
		return again, true
	}
	if request.GetBody == nil {
		return nil, false
	}
	var err error
	again.Body, err = request.GetBody()
	return again, err == nil
}

// withHeader returns a request with a header set. It copies no more than it must, as every poll comes here twice.
func withHeader(request *http.Request, name, value string) *http.Request {
	if request.Header.Get(name) == value {
		return request
	}
	changed := *request
	changed.Header = http.Header{}
	maps.Copy(changed.Header, request.Header)
	changed.Header.Set(name, value)
	return &changed
}

// send makes one request, and ends it when nothing has moved for too long.
func (w wire) send(original *http.Request, scheme string) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(original.Context())
	request := withHeader(original, "User-Agent", userAgent).WithContext(ctx)
	request.URL = new(*request.URL)
	request.URL.Scheme = scheme

	patience := w.client.patience
	if request.Method == http.MethodPut || request.Method == http.MethodPatch {
		patience *= uploadPatience
	}
	watchdog := time.AfterFunc(patience, func() { cancel(errSilent) })
	defer watchdog.Stop()
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = &upload{request.Body, func() { watchdog.Reset(patience) }}
	}
	response, err := w.host.pool.RoundTrip(request)
	if err != nil {
		if errors.Is(context.Cause(ctx), errSilent) {
			err = errSilent
		}
		cancel(nil)
		return nil, err
	}
	response.Body = &download{response.Body, watchdog, patience, cancel}
	return response, nil
}

type upload struct {
	io.ReadCloser
	moved func()
}

func (u *upload) Read(p []byte) (int, error) {
	defer u.moved()
	return u.ReadCloser.Read(p)
}

type download struct {
	body     io.ReadCloser
	watchdog *time.Timer
	patience time.Duration
	cancel   context.CancelCauseFunc
}

func (d *download) Read(p []byte) (int, error) {
	d.watchdog.Reset(d.patience)
	n, err := d.body.Read(p)
	if !d.watchdog.Stop() && err != nil && !errors.Is(err, io.EOF) {
		err = errSilent
	}
	return n, err
}

func (d *download) Close() error {
	defer d.cancel(nil)
	return d.body.Close()
}
