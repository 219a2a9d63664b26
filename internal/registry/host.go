package registry

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"imagetrack.dev/imagetrack/internal/failure"
)

const (
	maxReadsPerHost  = 8
	maxWritesPerHost = 4
	maxCopiesPerHost = 4

	minPause      = time.Second
	maxPause      = time.Minute
	maxRetryAfter = 6 * time.Hour
	congestion    = 2 * time.Second
)

// work is a kind of operation. Each kind queues apart, so that a long copy
// holds up neither polls nor tags.
type work int

const (
	reading work = iota
	tagging
	copying
)

// host is what is known of a server regardless of credentials.
type host struct {
	address  string
	insecure bool
	pool     http.RoundTripper
	lanes    [3]lane
	// down holds requests back while the server cannot be reached.
	down pause

	mu sync.Mutex
	// scheme is the one that last worked for an insecure host.
	scheme string
	// challenge spares each new repository a request that would only be refused.
	challenge *challenge
	// silentTo is the session that last timed out, with no response to anyone since.
	silentTo *session
}

func newHost(address string, insecure bool, pool http.RoundTripper) *host {
	h := &host{address: address, insecure: insecure, pool: pool}
	h.lanes[reading].slots = make(chan struct{}, maxReadsPerHost)
	h.lanes[tagging].slots = make(chan struct{}, maxWritesPerHost)
	h.lanes[copying].slots = make(chan struct{}, maxCopiesPerHost)
	return h
}

func (h *host) answered() {
	h.down.clear()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.silentTo = nil
}

// silent records a timeout, and reports whether it speaks for the whole host.
// One repository can hang alone, as behind a pull-through cache.
func (h *host) silent(s *session) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.silentTo == nil {
		h.silentTo = s
	}
	return h.silentTo != s
}

func (h *host) busy() *failure.Error {
	// The spread keeps those who were turned away from returning together.
	retryAt := time.Now().Add(congestion/4 + rand.N(congestion)) //nolint:gosec // jitter
	return failure.New(ErrBusy, "%s is slow to answer, and other requests to it are still waiting", h.address).Until(retryAt)
}

// lane limits the operations in flight.
type lane struct {
	slots chan struct{}

	mu             sync.Mutex
	congestedUntil time.Time
}

// enter takes a slot. Once one caller has waited in vain for maxWait, the next
// ones do not wait at all for a while.
func (l *lane) enter(ctx context.Context, maxWait time.Duration) bool {
	select {
	case l.slots <- struct{}{}:
		return true
	default:
	}
	l.mu.Lock()
	congested := time.Now().Before(l.congestedUntil)
	l.mu.Unlock()
	if congested {
		return false
	}
	var expired <-chan time.Time
	if maxWait > 0 {
		expired = time.After(maxWait)
	}
	select {
	case l.slots <- struct{}{}:
		return true
	case <-expired:
		l.mu.Lock()
		l.congestedUntil = time.Now().Add(congestion)
		l.mu.Unlock()
	case <-ctx.Done():
	}
	return false
}

func (l *lane) leave() { <-l.slots }

// pause is a back-off. It grows with the age of the fault rather than with the
// number of failures, which would depend on the number of tracks.
type pause struct {
	mu    sync.Mutex
	since time.Time
	cause *failure.Error
}

func backOff(since, now time.Time) time.Duration {
	return min(max(now.Sub(since)/4, minPause), maxPause)
}

// start holds requests back for wait, or for the back-off if that is longer.
func (p *pause) start(cause *failure.Error, now time.Time, wait time.Duration) *failure.Error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cause == nil {
		p.since = now
	} else {
		cause = cause.Until(p.cause.RetryAt)
	}
	p.cause = cause.Until(now.Add(max(wait, backOff(p.since, now))))
	return p.cause
}

// check returns the cause while the pause lasts.
func (p *pause) check(now time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cause != nil && now.Before(p.cause.RetryAt) {
		return p.cause
	}
	return nil
}

func (p *pause) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cause = nil
}

// expire forgets a pause that is over. One that is not stands, even though a
// request sent before it began has succeeded.
func (p *pause) expire(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cause != nil && !now.Before(p.cause.RetryAt) {
		p.cause = nil
	}
}
