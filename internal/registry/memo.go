package registry

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"imagetrack.dev/imagetrack/internal/failure"
)

// entrySize is about what an entry takes besides its value, in bytes.
const entrySize = 500

// question is one thing that one Access asks, such as a tag.
type question struct {
	session key
	subject string
}

// memo shares answers among callers, within a budget of bytes.
type memo[V any] struct {
	size func(V) int

	mu      sync.Mutex
	free    int
	entries *simplelru.LRU[question, *entry[V]]
}

type entry[V any] struct {
	last   outcome[V]
	size   int
	flight *flight
}

type flight struct {
	started time.Time
	done    chan struct{}
}

type outcome[V any] struct {
	value V
	err   error
	// sent is zero until there is an outcome.
	sent time.Time
	// A failure is repeated until retryAt, and began at failingSince.
	retryAt, failingSince time.Time
}

// query says how to get an answer, and which earlier one will do.
type query[V any] struct {
	subject   string
	notBefore time.Time
	// stale, if set, disqualifies an earlier answer whatever its age.
	stale func(V) bool
	work  work
	// limit is the deadline of the whole operation; the default suits a few small requests.
	limit time.Duration
	// observed marks a look-up for Options.Observe.
	observed bool
	ask      func(context.Context) (V, error)
}

func newMemo[V any](budget int, size func(V) int) *memo[V] {
	m := &memo[V]{size: size, free: budget}
	m.entries = newLRU(math.MaxInt, func(_ question, e *entry[V]) { m.free += e.size })
	return m
}

func textSize[S ~string](list []S) int {
	size := 0
	for _, s := range list {
		size += len(s) + 24
	}
	return size
}

// get returns an earlier outcome that satisfies q, or else asks. Only one
// caller asks a question at a time.
func (m *memo[V]) get(ctx context.Context, s *session, q query[V]) (V, error) {
	var none V
	id := question{s.key, q.subject}
	for {
		m.mu.Lock()
		e := m.entry(id)
		if q.accepts(e.last, s.client.now()) {
			last := e.last
			m.mu.Unlock()
			return last.value, last.err
		}
		other := e.flight
		if other == nil {
			e.flight = &flight{started: time.Now(), done: make(chan struct{})}
			m.mu.Unlock()
			return m.ask(ctx, s, q, e)
		}
		m.mu.Unlock()

		var expired <-chan time.Time
		if maxWait := s.client.options.MaxWait; maxWait > 0 {
			expired = time.After(maxWait - time.Since(other.started))
		}
		select {
		case <-other.done:
		case <-expired:
			return none, s.host.busy()
		case <-ctx.Done():
			return none, ctx.Err()
		}
	}
}

func (q query[V]) accepts(o outcome[V], now time.Time) bool {
	recent := !o.sent.IsZero() && !o.sent.Before(q.notBefore)
	switch {
	case o.err == nil:
		return recent && (q.stale == nil || !q.stale(o.value))
	case errors.Is(o.err, ErrUnavailable):
		return now.Before(o.retryAt)
	default:
		// The server is well, so the next poll may ask it again.
		return recent && now.Before(o.retryAt)
	}
}

func (m *memo[V]) ask(ctx context.Context, s *session, q query[V], e *entry[V]) (V, error) {
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		close(e.flight.done)
		e.flight = nil
	}()
	var o outcome[V]
	o.err = s.operate(ctx, q.work, q.limit, func(ctx context.Context) (err error) {
		o.sent = s.client.now()
		o.value, err = q.ask(ctx)
		return err
	})
	if o.sent.IsZero() || o.err != nil && ctx.Err() != nil || errors.Is(o.err, ErrBusy) {
		return o.value, o.err // nothing was learnt that holds for others
	}
	if observe := s.client.options.Observe; q.observed && observe != nil {
		observe(s.repository.Host, o.err)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if o.err != nil {
		now := s.client.now()
		o.failingSince = cmp.Or(e.last.failingSince, now)
		o.retryAt = now.Add(backOff(o.failingSince, now))
		//nolint:errorlint // a wrapped error would lose its context
		if f, ok := o.err.(*failure.Error); ok && errors.Is(f, ErrUnavailable) {
			o.err = f.Until(o.retryAt)
		}
	}
	m.store(question{s.key, q.subject}, o)
	return o.value, o.err
}

// put records an answer that came with another.
func (m *memo[V]) put(s *session, subject string, value V, sent time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store(question{s.key, subject}, outcome[V]{value: value, sent: sent})
}

// peek returns the last answer and when it was asked for, or a zero time.
func (m *memo[V]) peek(s *session, subject string) (value V, sent time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e, ok := m.entries.Get(question{s.key, subject}); ok && e.last.err == nil {
		return e.last.value, e.last.sent
	}
	return value, sent
}

// forget makes the next caller ask again.
func (m *memo[V]) forget(s *session, subject string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e, ok := m.entries.Peek(question{s.key, subject}); ok {
		e.last = outcome[V]{}
	}
}

func (m *memo[V]) entry(id question) *entry[V] {
	e, ok := m.entries.Get(id)
	if !ok {
		e = new(entry[V])
		m.entries.Add(id, e)
		m.resize(e, entrySize)
	}
	return e
}

func (m *memo[V]) store(id question, o outcome[V]) {
	if e := m.entry(id); !o.sent.Before(e.last.sent) {
		e.last = o
		m.resize(e, entrySize+m.size(o.value))
	}
}

func (m *memo[V]) resize(e *entry[V], size int) {
	m.free -= size - e.size
	e.size = size
	for m.free < 0 && m.entries.Len() > 1 {
		m.entries.RemoveOldest()
	}
}
