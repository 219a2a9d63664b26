// Package receiver owns the webhook endpoint at which registries and CI announce
// pushes. A call is only a hint to poll, so nothing in it but names is believed.
package receiver

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
)

const (
	maxBodySize = 1 << 20
	// maxPushes bounds the work that one call can cause.
	maxPushes = 100
	// maxReading bounds the memory that callers who have proved nothing yet can take.
	maxReading = 32
	readLimit  = 10 * time.Second

	callsPerSecond = 20
	callBurst      = 200
)

type handler struct {
	secret func() []byte
	notify func(Push)
	log    logr.Logger

	reading chan struct{}
	// Refused calls have their own budget, so that they cannot crowd out real ones.
	accepted, refused *rate.Limiter
	complaints        rate.Sometimes
}

// New returns the endpoint. It asks secret at each call, and refuses all calls
// while that is empty. notify must not block.
func New(secret func() []byte, notify func(Push), log logr.Logger) http.Handler {
	return &handler{
		secret: secret, notify: notify, log: log,
		reading:    make(chan struct{}, maxReading),
		accepted:   rate.NewLimiter(callsPerSecond, callBurst),
		refused:    rate.NewLimiter(callsPerSecond, callBurst),
		complaints: rate.Sometimes{Interval: time.Minute},
	}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "send a POST", http.StatusMethodNotAllowed)
		return
	}
	proof := proofOf(r, h.secret())
	if !proof.possible() {
		h.refuse(w, r)
		return
	}
	body, ok := h.read(w, r, proof.shown)
	if !ok {
		return
	}
	if !proof.holds(body) {
		h.refuse(w, r)
		return
	}
	pushes, err := parse(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// Only pushes count towards the rate: some registries also report every pull.
	if len(pushes) > 0 && !h.accepted.Allow() {
		slowDown(w)
		return
	}
	for _, push := range pushes {
		h.log.V(1).Info("push announced", "host", push.Host, "path", push.Path, "tag", push.Tag)
		h.notify(push)
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, "{\"pushes\":%d}\n", len(pushes))
}

func (h *handler) read(w http.ResponseWriter, r *http.Request, trusted bool) ([]byte, bool) {
	if !trusted {
		select {
		case h.reading <- struct{}{}:
			defer func() { <-h.reading }()
		default:
			slowDown(w)
			return nil, false
		}
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readLimit)) // not every writer has deadlines
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodySize))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the body is larger than 1 MiB", http.StatusRequestEntityTooLarge)
	} else if err != nil {
		http.Error(w, "the body did not arrive in full", http.StatusBadRequest)
	}
	return body, err == nil
}

func (h *handler) refuse(w http.ResponseWriter, r *http.Request) {
	// The URL is never logged, since it may hold the secret.
	h.complaints.Do(func() { h.log.Info("refused a webhook call without the right secret", "from", r.RemoteAddr) })
	if !h.refused.Allow() {
		slowDown(w)
		return
	}
	http.Error(w, "send the secret in Authorization or as ?token=, or sign the body with it", http.StatusUnauthorized)
}

func slowDown(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "1")
	http.Error(w, "too many calls", http.StatusTooManyRequests)
}
