package registry

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestRetryAfterPausesAllWhoHoldTheSameCredentials(t *testing.T) {
	t.Parallel()
	for status, kind := range map[int]error{http.StatusTooManyRequests: ErrRateLimited, http.StatusServiceUnavailable: ErrUnavailable} {
		tap, host := serve(t, answerDigest)
		tap.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(status)
		})
		f := newFixture(t, Options{})
		if wait := RetryAfter(f.faultOf(access(host, "app"), kind, host)); wait < 50*time.Minute || wait > 61*time.Minute {
			t.Errorf("RetryAfter = %v, want about an hour", wait)
		}
		tap.Intercept(nil)
		f.advance(59 * time.Minute)
		f.wantFault(access(host, "app"), kind, host)
		f.wantFault(access(host, "other"), kind, host)
		wantRequests(t, tap, headDev)
		f.wantDigest(access(host, "app", good), someDigest)
		f.advance(time.Minute)
		f.wantDigest(access(host, "app"), someDigest)
	}
}

func TestRetryAfterIsReadAsSecondsOrAsADate(t *testing.T) {
	t.Parallel()
	const date = "Mon, 02 Jan 2006 15:04:05 GMT"
	for value, want := range map[string]time.Duration{
		"7": 7 * time.Second, "Mon, 02 Jan 2006 15:05:05 GMT": time.Minute, "99999999999999999999": maxRetryAfter,
		"": 0, "-1": 0, "soon": 0, "NaN": 0, "Mon, 02 Jan 2006 15:00:00 GMT": 0,
	} {
		header := http.Header{"Retry-After": {value}, "Date": {date}}
		if got, _ := netguard.RetryAfter(header, time.Now(), maxRetryAfter); got != want {
			t.Errorf("Retry-After: %s is %v, want %v", value, got, want)
		}
	}
}

func TestBackOffStartsShortGrowsAndSparesOtherRepositories(t *testing.T) {
	t.Parallel()
	tap, host := serve(t, answerDigest)
	tap.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/app/") {
			next = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
		}
		next.ServeHTTP(w, r)
	})
	f := newFixture(t, Options{})
	for second := range 600 {
		f.wantFault(access(host, "app"), ErrUnavailable, "502 Bad Gateway")
		if sent := tap.Count("", "/app/"); second < 4 && sent != second+1 {
			t.Fatalf("%d requests by second %d", sent, second)
		}
		f.advance(time.Second)
	}
	if sent := tap.Count("", "/app/"); sent > 35 {
		t.Errorf("%d requests in ten minutes", sent)
	}
	f.wantDigest(access(host, "other"), someDigest)
	tap.Intercept(nil)
	f.advance(maxPause)
	f.wantDigest(access(host, "app"), someDigest)
}

func TestADeadHostFailsFastWithOneMessageAndRecovers(t *testing.T) {
	t.Parallel()
	host, f := lab.FreeAddress(t), newFixture(t, Options{})
	first := f.faultOf(access(host, "app"), ErrUnavailable, "refused the connection")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", host)
	must(t, err)
	server := &httptest.Server{
		Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(answerDigest), ReadHeaderTimeout: lab.Patience},
	}
	server.Start()
	defer server.Close()
	f.wantFault(access(host, "other"), ErrUnavailable, first.Error())
	f.advance(minPause)
	f.wantDigest(access(host, "app"), someDigest)
}

func TestSilenceEndsARequestAndPausesTheHostOnlyIfItIsGeneral(t *testing.T) {
	t.Parallel()
	tap, host := serve(t, answerDigest)
	f := newFixture(t, Options{})
	f.wantDigest(access(host, "app"), someDigest)
	hang := func(repositories ...string) {
		tap.Intercept(lab.Hang)
		f.patience = 20 * time.Millisecond
		for _, repository := range repositories {
			f.advance(maxPause)
			f.wantFault(access(host, repository), ErrUnavailable, "did not answer in time")
		}
		tap.Intercept(nil)
		f.patience = lab.Patience
	}
	hang("one", "one")
	f.wantDigest(access(host, "app"), someDigest)
	hang("one", "two")
	f.wantFault(access(host, "app"), ErrUnavailable, "did not answer in time")
}

func TestABodyThatStallsEndsTheRequest(t *testing.T) {
	t.Parallel()
	tap, host := serve(t, answerDigest)
	f := newFixture(t, Options{})
	f.wantDigest(access(host, "app"), someDigest)
	tap.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = w.Write([]byte(`{"tags": [`))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	f.patience = 200 * time.Millisecond
	_, err := f.Tags(t.Context(), access(host, "app"), f.now())
	wantError(t, err, ErrUnavailable, "did not answer in time")
}

func TestASlowHostHoldsABoundedNumberOfCallers(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	tap, slow := serve(t, func(w http.ResponseWriter, r *http.Request) {
		<-release
		answerDigest(w, r)
	})
	_, fast := serve(t, answerDigest)
	f := newFixture(t, Options{MaxWait: 10 * time.Millisecond})
	var callers sync.WaitGroup
	for i := range maxReadsPerHost {
		callers.Go(func() {
			if _, err := f.poll(access(slow, fmt.Sprint("app", i))); err != nil {
				t.Error(err)
			}
		})
	}
	lab.Eventually(t, "the slots to fill", func() error {
		if sent := len(tap.Requests()); sent < maxReadsPerHost {
			return fmt.Errorf("%d requests", sent)
		}
		return nil
	})
	for _, repository := range []string{"app0", "queued", "later"} {
		f.wantFault(access(slow, repository), ErrBusy, slow)
	}
	f.wantDigest(access(fast, "app"), someDigest)
	close(release)
	callers.Wait()
	if sent := len(tap.Requests()); sent != maxReadsPerHost {
		t.Errorf("%d requests, want %d", sent, maxReadsPerHost)
	}
	f.wantDigest(access(slow, "queued"), someDigest)
}

func TestOneCallersCancellationIsNobodyElsesFailure(t *testing.T) {
	t.Parallel()
	tap, host := serve(t, answerDigest)
	ctx, cancel := context.WithCancel(t.Context())
	tap.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		tap.Intercept(nil)
		cancel()
		lab.Hang(w, r, next)
	})
	f := newFixture(t, Options{})
	if _, err := f.Resolve(ctx, access(host, "app"), "dev", time.Time{}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the cancellation", err)
	}
	if got, err := f.Resolve(t.Context(), access(host, "app"), "dev", time.Time{}); got != someDigest {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestMemosEvictTheLeastRecentlyUsedToStayWithinBudget(t *testing.T) {
	t.Parallel()
	m, s := newMemo(10*(entrySize+100), func(size int) int { return size }), new(session)
	for i := range 100 {
		m.put(s, fmt.Sprint(i), 100, time.Now())
		if _, sent := m.peek(s, "0"); sent.IsZero() {
			t.Fatalf("the entry in use was evicted by entry %d", i)
		}
	}
	if m.entries.Len() != 10 {
		t.Errorf("%d entries, want 10", m.entries.Len())
	}
	if m.put(s, "huge", 1<<30, time.Now()); m.entries.Len() != 1 {
		t.Errorf("%d entries beside one that exceeds the budget", m.entries.Len()-1)
	}
}
