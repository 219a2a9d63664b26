package forge_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/test/lab"
)

var standIns = map[string]func(*testing.T) *standIn{"GitHub": startGitHub, "GitLab": startGitLab}

func TestListingsArePagedAndConditional(t *testing.T) {
	t.Parallel()
	for name, start := range standIns {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			f := s.connect(s.token())
			opened := 0
			// The request after the hundredth leaves the first page as it was.
			for _, count := range []int{100, 101, 250} {
				for ; opened < count; opened++ {
					s.push(fmt.Sprint("branch-", opened))
					create(t, f, fmt.Sprint("branch-", opened))
				}
				for range 2 {
					s.Reset()
					open, err := f.ListOpen(t.Context())
					must(t, err)
					same(t, count, len(open))
				}
				same(t, count/100+1, len(s.Requests()))
				for _, request := range s.Requests() {
					same(t, http.StatusNotModified, request.Status)
				}
			}
			s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.FormValue("page") == "2" {
					next = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
				}
				next.ServeHTTP(w, r)
			})
			_, err := f.ListOpen(t.Context())
			wantError(t, err, forge.ErrUnavailable)
		})
	}
}

// everyProvider runs a test against a server that gives one answer to everything.
func everyProvider(t *testing.T, answer http.HandlerFunc, test func(*testing.T, *lab.Tap, forge.Forge)) {
	t.Helper()
	for _, provider := range []forge.Provider{forge.GitHub, forge.GitLab, forge.Gitea} {
		t.Run(string(provider), func(t *testing.T) {
			tap, host := lab.StartTap(t, answer, nil)
			location, err := forge.Locate("http://"+host+"/team/deploy", provider, "")
			must(t, err)
			test(t, tap, connect(t, location, standInToken))
		})
	}
}

func TestRateLimitsAreObeyed(t *testing.T) {
	t.Parallel()
	serverTime := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	reset := strconv.FormatInt(serverTime.Add(20*time.Minute).Unix(), 10)
	for name, c := range map[string]struct {
		status int
		header []string
		body   string
		want   time.Duration
	}{
		"retry-after comes first": {
			403, []string{"Retry-After", "300", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset}, "{}", 5 * time.Minute,
		},
		"then the reset header": {403, []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset}, "{}", 20 * time.Minute},
		"else a minute": {403, []string{
			"X-RateLimit-Remaining", "9", "X-RateLimit-Reset", reset,
		}, `{"message":"You have exceeded a secondary rate limit"}`, time.Minute},
		"in GitLab's spelling": {429, []string{"RateLimit-Remaining", "0", "RateLimit-Reset", reset}, "Retry later", 20 * time.Minute},
		"in a GraphQL answer": {200, []string{
			"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset,
		}, `{"errors":[{"type":"RATE_LIMITED"}]}`, 20 * time.Minute},
		"but not for ever": {429, []string{"Retry-After", "999999999"}, "", time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			everyProvider(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Date", serverTime.Format(http.TimeFormat))
				for i := 0; i < len(c.header); i += 2 {
					w.Header().Set(c.header[i], c.header[i+1])
				}
				w.WriteHeader(c.status)
				_, _ = w.Write([]byte(c.body))
			}, func(t *testing.T, tap *lab.Tap, f forge.Forge) {
				_, first := f.ListOpen(t.Context())
				wantError(t, first, forge.ErrRateLimited)
				same(t, c.want, forge.RetryAfter(first))
				_, second := f.ListOpen(t.Context())
				same(t, first.Error(), second.Error())
				same(t, 1, len(tap.Requests()))
			})
		})
	}
}

func TestFailuresHaveAKindAndSteadyWords(t *testing.T) {
	t.Parallel()
	answer := func(status int, body func() string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body()))
		}
	}
	changing := func() string { return fmt.Sprintf(`{"message":"request %d failed"}`, time.Now().UnixNano()) }
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		kind   error
	}{
		"an outage":    {answer(503, changing), forge.ErrUnavailable},
		"a cut line":   {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, forge.ErrUnavailable},
		"a login page": {answer(200, func() string { return "<html>Sign in</html>" }), forge.ErrUnavailable},
		"a missing right": {answer(403, func() string {
			return `{"message":"\u001b[2J` + strings.Repeat("no ", 999) + `"}`
		}), forge.ErrAuth},
		"a wrong path": {answer(404, changing), forge.ErrNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			everyProvider(t, c.answer, func(t *testing.T, _ *lab.Tap, f forge.Forge) {
				_, first := f.ListOpen(t.Context())
				_, second := f.ListOpen(t.Context())
				wantError(t, first, c.kind)
				same(t, first.Error(), second.Error())
				if text := first.Error(); len(text) > 600 || strings.ContainsRune(text, '\x1b') {
					t.Errorf("the error is not fit for a status: %q", text)
				}
			})
		})
	}
}

func TestARefusalThatEchoesTheTokenIsQuotedWithoutIt(t *testing.T) {
	t.Parallel()
	everyProvider(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprintf(`{"message": "%s has expired"}`, r.Header.Get("Authorization")), http.StatusUnauthorized)
	}, func(t *testing.T, _ *lab.Tap, f forge.Forge) {
		_, err := f.ListOpen(t.Context())
		wantError(t, err, forge.ErrAuth)
		if text := err.Error(); strings.Contains(text, standInToken) || !strings.Contains(text, "has expired") {
			t.Errorf("the error is %q", text)
		}
	})
}

func TestRedirectsNeitherLeakTheTokenNorSwallowAWrite(t *testing.T) {
	t.Parallel()
	elsewhere, host := lab.StartTap(t, http.NotFoundHandler(), nil)
	everyProvider(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			http.Redirect(w, r, "http://"+host, http.StatusFound)
		} else {
			http.Redirect(w, r, "/renamed", http.StatusMovedPermanently)
		}
	}, func(t *testing.T, tap *lab.Tap, f forge.Forge) {
		_, err := f.ListOpen(t.Context())
		wantError(t, err, forge.ErrRefused)
		wantError(t, f.Close(t.Context(), 1), forge.ErrRefused)
		same(t, 0, len(elsewhere.Requests())+tap.Count("", "/renamed"))
	})
}

func TestNothingIsSentWithoutATokenOrPastTheGuard(t *testing.T) {
	t.Parallel()
	s := startGitHub(t)
	_, err := s.connect("").ListOpen(t.Context())
	wantError(t, err, forge.ErrAuth)

	expired := errors.New("cannot renew the token")
	f, err := forge.New(s.location, forge.Options{Token: func(context.Context) (string, error) { return "", expired }})
	must(t, err)
	_, err = f.ListOpen(t.Context())
	wantError(t, err, expired)

	guard, err := netguard.New([]string{"git.example.com"})
	must(t, err)
	transport, err := guard.Transport(netguard.TLS{})
	must(t, err)
	f, err = forge.New(s.location,
		forge.Options{Transport: transport, Token: func(context.Context) (string, error) { return standInToken, nil }})
	must(t, err)
	_, err = f.ListOpen(t.Context())
	wantError(t, err, netguard.ErrHostNotAllowed)
	same(t, 0, len(s.Requests()))
}
