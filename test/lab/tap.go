package lab

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Request is one HTTP request that went through a Tap.
type Request struct {
	Method string
	// URI is the path and the query.
	URI string
	// Status is 0 until the answer has begun.
	Status int
	At     time.Time
}

func (r Request) String() string { return r.Method + " " + r.URI }

// Hook sees a request before the server does. It answers itself, or calls next,
// or both.
type Hook func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Fail returns a hook that answers every request with the status.
func Fail(status int) Hook {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, http.StatusText(status), status)
	}
}

// Hang is a hook that never answers.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice a client that leaves.
	<-r.Context().Done()
}

// Drop is a hook that cuts the connection.
func Drop(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// Tap stands in front of a server, to count its requests and to inject faults.
// What the lab itself does to that server goes around the tap.
type Tap struct {
	next           http.Handler
	received, sent atomic.Int64

	mu       sync.Mutex
	hook     Hook
	requests []*Request
}

// StartTap serves next until the test ends, and returns the HOST:PORT. It speaks
// plain HTTP if config is nil.
func StartTap(t T, next http.Handler, config *tls.Config) (*Tap, string) {
	t.Helper()
	address := "127.0.0.1:0"
	if Isolated() {
		address = ":0" // Pods come in through NodeIP.
	}
	listener, err := net.Listen("tcp4", address)
	must(t, err)
	tap := &Tap{next: next}
	server := &http.Server{Handler: tap, TLSConfig: config, ReadHeaderTimeout: Patience, ErrorLog: log.New(io.Discard, "", 0)}
	go func() {
		if config == nil {
			_ = server.Serve(listener)
		} else {
			_ = server.ServeTLS(listener, "", "")
		}
	}()
	t.Cleanup(func() { _ = server.Close() })
	return tap, "127.0.0.1:" + portOf(listener.Addr().String())
}

// Intercept sends all later requests through the hook. Nil removes it.
func (t *Tap) Intercept(hook Hook) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hook = hook
}

// Requests returns the requests since the last Reset, oldest first.
func (t *Tap) Requests() []Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	requests := make([]Request, len(t.requests))
	for i, request := range t.requests {
		requests[i] = *request
	}
	return requests
}

// Count counts the requests with the method whose URI contains part. An empty
// method stands for any.
func (t *Tap) Count(method, part string) int {
	return len(slices.DeleteFunc(t.Requests(), func(r Request) bool {
		return method != "" && r.Method != method || !strings.Contains(r.URI, part)
	}))
}

// Bytes returns the size of the bodies that the server received and sent.
func (t *Tap) Bytes() (received, sent int64) { return t.received.Load(), t.sent.Load() }

// Reset forgets the requests and bytes so far.
func (t *Tap) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests = nil
	t.received.Store(0)
	t.sent.Store(0)
}

// ServeHTTP records the request and passes it on.
func (t *Tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := &Request{Method: r.Method, URI: r.URL.RequestURI(), At: time.Now()}
	t.mu.Lock()
	t.requests = append(t.requests, request)
	hook := t.hook
	t.mu.Unlock()

	r.Body = countedBody{r.Body, &t.received}
	w = &recorder{ResponseWriter: w, tap: t, request: request}
	if hook == nil {
		t.next.ServeHTTP(w, r)
		return
	}
	hook(w, r, t.next)
}

type countedBody struct {
	io.ReadCloser
	count *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.count.Add(int64(n))
	return n, err
}

type recorder struct {
	http.ResponseWriter
	tap     *Tap
	request *Request
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *recorder) WriteHeader(status int) {
	r.note(status)
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(p []byte) (int, error) {
	r.note(http.StatusOK)
	r.tap.sent.Add(int64(len(p)))
	return r.ResponseWriter.Write(p)
}

func (r *recorder) note(status int) {
	r.tap.mu.Lock()
	defer r.tap.mu.Unlock()
	if r.request.Status < http.StatusOK {
		r.request.Status = status
	}
}

// Proxy returns a handler that forwards to another server, to put a Tap in front
// of it. While that server is down, it cuts the connection. A nil transport is
// the default one.
func Proxy(scheme, host string, transport http.RoundTripper) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: scheme, Host: host})
			r.SetXForwarded()
			r.Out.Host = r.In.Host
		},
		Transport:    transport,
		ErrorLog:     log.New(io.Discard, "", 0),
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
}
