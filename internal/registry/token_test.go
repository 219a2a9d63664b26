package registry

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"imagetrack.dev/imagetrack/test/lab"
)

// serveSilentTokens is a registry whose tokens state no lifetime, and which answers
// any but the current one with a status other than 401. expire ends the current one.
func serveSilentTokens(t *testing.T, status int) (tap *lab.Tap, host string, expire func()) {
	var current atomic.Int64
	tap, host = serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch sent := r.Header.Get("Authorization"); {
		case r.URL.Path == "/token":
			_, _ = fmt.Fprintf(w, `{"token": "%d"}`, current.Load())
		case sent == "":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token"`, r.Host))
			w.WriteHeader(http.StatusUnauthorized)
		case sent != fmt.Sprint("Bearer ", current.Load()):
			w.WriteHeader(status)
		case strings.HasSuffix(r.URL.Path, "/dev"):
			answerDigest(w, r)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	})
	return tap, host, func() { current.Add(1) }
}

func TestATokenThatExpiresUnannouncedIsReplacedWithinThePoll(t *testing.T) {
	t.Parallel()
	for status, lifetime := range map[int]time.Duration{
		http.StatusBadRequest: time.Second, http.StatusNotFound: time.Hour, http.StatusInternalServerError: time.Hour,
	} {
		tap, host, expire := serveSilentTokens(t, status)
		f, a := newFixture(t, Options{}), access(host, "app")
		f.wantDigest(a, someDigest)
		for range 2 {
			f.advance(lifetime)
			expire()
			tap.Reset()
			f.wantDigest(a, someDigest)
			wantRequests(t, tap, headDev, "GET /token", headDev)
		}
	}
}

func TestATokenWithoutALifetimeCostsNothingWhileItWorks(t *testing.T) {
	t.Parallel()
	tap, host, _ := serveSilentTokens(t, http.StatusBadRequest)
	f, a := newFixture(t, Options{}), access(host, "app")
	f.wantDigest(a, someDigest)
	tap.Reset()
	_, err := f.Resolve(t.Context(), a, "none", f.now())
	wantError(t, err, ErrNotFound, "tag none")
	f.advance(24 * time.Hour)
	f.wantDigest(a, someDigest)
	wantRequests(t, tap, "HEAD /v2/app/manifests/none", headDev)
}

func TestInsecureIsAdvisedOnlyWhereItWouldHelp(t *testing.T) {
	t.Parallel()
	_, refuses := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) })
	_, pointsToHTTPS := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="https://%s/token"`, refuses))
		w.WriteHeader(http.StatusUnauthorized)
	})
	f := newFixture(t, Options{})
	for range 3 {
		f.advance(time.Hour)
		f.wantFault(access(refuses, "app"), ErrRefused, "answered 400 Bad Request")
		f.wantFault(access(pointsToHTTPS, "app"), ErrUnavailable, "correct the https:// address")
	}
	secure := access(refuses, "app")
	secure.Insecure = false
	f.wantFault(secure, ErrUnavailable, "set insecure")
}
