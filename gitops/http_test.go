package gitops

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestPushesWithEachKindOfCredentials(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]lab.GitOptions{
		"password over HTTP":  {Username: "bot", Password: "hunter2"},
		"password over HTTPS": {Username: "bot", Password: "hunter2", CA: lab.NewCA(t)},
		"token over HTTPS":    {Token: "hunter2", CA: lab.NewCA(t)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := lab.StartGit(t, options)
			origin := server.Create("deploy", lab.Files{"a": "1"})
			r := open(t, newTestCache(t), origin.URL, server.Secret())
			check(t, r.Push(t.Context(), prepare(t, r, "a", "2")))
			if got := origin.Read("a"); got != "2" {
				t.Errorf("the remote has %q", got)
			}

			wrong := secret{"username": []byte("bot"), "password": []byte("wrong"), "ca.crt": server.Secret()["ca.crt"]}
			wantError(t, tryFetch(t, origin.URL, wrong), ErrAuth, origin.URL, "401", "check the Secret")
		})
	}
}

func TestTokenGoesAsPasswordWhereBearerIsNotAccepted(t *testing.T) {
	t.Parallel()
	server := lab.StartGit(t, lab.GitOptions{Username: tokenUser, Password: "hunter2"})
	origin := server.Create("deploy", lab.Files{"a": "1"})
	r := open(t, newTestCache(t), origin.URL, secret{"bearerToken": []byte("hunter2")})
	check(t, r.Push(t.Context(), prepare(t, r, "a", "2")))
	if got := len(server.Requests()); got != 5 {
		t.Errorf("got %d requests, want 4 and one refusal", got)
	}
	wantError(t, tryFetch(t, origin.URL, nil), ErrAuth, "without credentials")
}

func TestCertificatesAreCheckedBothWays(t *testing.T) {
	t.Parallel()
	server, ca := lab.StartGit(t, lab.GitOptions{}), lab.NewCA(t)
	server.Create("deploy", lab.Files{"a": "1"})
	config := ca.ServerConfig(t)
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, ca.Pool()
	_, host := lab.StartTap(t, server, config)
	url := "https://" + host + "/deploy.git"
	cert, key := ca.Issue(t)

	check(t, tryFetch(t, url, secret{"ca.crt": ca.PEM, "tls.crt": cert, "tls.key": key}))
	wantError(t, tryFetch(t, url, secret{"ca.crt": ca.PEM}), errConnection)
	wantError(t, tryFetch(t, url, secret{"tls.crt": cert, "tls.key": key}), errConnection, "unknown authority", "ca.crt")
	wantError(t, tryFetch(t, "https://"+server.Host+"/deploy.git", nil), errConnection, "does not speak TLS")
}

func TestMissingRepositoryOrBranchIsNamed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"})
	_, err := f.Fetch(t.Context(), "release")
	wantError(t, err, ErrBranchNotFound, "no branch release")
	wantError(t, tryFetch(t, "http://"+f.server.Host+"/absent.git", nil), ErrRepositoryNotFound)
	wantError(t, tryFetch(t, f.server.Create("empty", nil).URL, nil), ErrBranchNotFound, "push a first commit")

	f.origin.Git("symbolic-ref", "HEAD", "refs/heads/master")
	wantError(t, tryFetch(t, f.origin.URL, nil), ErrBranchNotFound, "no default branch")
}

func TestRedirectIsFollowedOnTheSameServerOnly(t *testing.T) {
	t.Parallel()
	server := lab.StartGit(t, lab.GitOptions{Username: "bot", Password: "hunter2"})
	origin := server.Create("new", lab.Files{"a": "1"})
	other, otherHost := lab.StartTap(t, server, nil)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		name, rest, _ := strings.Cut(r.URL.RequestURI()[1:], "/")
		target, ok := map[string]string{
			"renamed": "/new.git/" + rest, "moved": "http://" + otherHost + "/new.git/" + rest,
			"loop": r.URL.RequestURI(), "portal": "/login",
		}[name]
		if !ok {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Location", target)
		w.WriteHeader(http.StatusMovedPermanently)
	})
	base := "http://" + server.Host

	r := open(t, newTestCache(t), base+"/renamed", server.Secret())
	update := prepare(t, r, "a", "2")
	check(t, r.Push(t.Context(), update))
	if origin.Head() != update.New {
		t.Error("the push did not reach the renamed repository")
	}
	wantError(t, tryFetch(t, base+"/moved", server.Secret()), errConnection, "redirects to http://"+otherHost+"/new.git")
	wantError(t, tryFetch(t, base+"/loop", server.Secret()), errProtocol, "loop")
	wantError(t, tryFetch(t, base+"/portal", server.Secret()), ErrAuth, "sign in")

	guard, err := netguard.New([]string{server.Host})
	check(t, err)
	guarded := NewCache(t.TempDir(), guard)
	t.Cleanup(guarded.Close)
	_, err = open(t, guarded, base+"/moved", server.Secret()).Fetch(t.Context(), "")
	wantError(t, err, netguard.ErrHostNotAllowed)
	for _, url := range []string{"http://" + otherHost + "/new.git", "ssh://" + otherHost + "/new.git"} {
		_, err = tryOpen(t, guarded, url, nil)
		wantError(t, err, netguard.ErrHostNotAllowed)
	}
	if got := other.Requests(); len(got) > 0 {
		t.Errorf("the other server got %v", got)
	}
}

func TestNoRequestIsMadeUntilRetryAfterIsOver(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"})
	f.server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "1800")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	for range 3 {
		_, err := f.Fetch(t.Context(), "")
		if wait := RetryAfter(err); wait < 20*time.Minute || wait > 30*time.Minute {
			t.Errorf("%v asks to wait %s", err, wait)
		}
		f.reopen()
	}
	if got := len(f.server.Requests()); got != 1 {
		t.Errorf("got %d requests, want 1", got)
	}
}

func TestRetryHeadersAreReadAndBounded(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	for _, c := range []struct {
		header http.Header
		want   time.Time
	}{
		{http.Header{"Retry-After": {"7"}}, now.Add(7 * time.Second)},
		{http.Header{"Retry-After": {now.Add(time.Minute).UTC().Format(http.TimeFormat)}}, now.Add(time.Minute)},
		{http.Header{"Retry-After": {"999999999"}}, now.Add(time.Hour)},
		{http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"1800000090"}}, now.Add(90 * time.Second)},
		{http.Header{"X-Ratelimit-Remaining": {"1"}, "X-Ratelimit-Reset": {"1800000090"}}, time.Time{}},
		{http.Header{"Retry-After": {"soon"}}, time.Time{}},
	} {
		if got := retryAt(c.header, now); !got.Equal(c.want) {
			t.Errorf("%v gives %s, want %s", c.header, got, c.want)
		}
	}
}

// mangle lets the server answer, and sends what change makes of the body.
func mangle(change func(w http.ResponseWriter, r *http.Request, body []byte)) lab.Hook {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		change(w, r, answer.Body.Bytes())
	}
}

func TestServerFaultsGiveSteadyErrorsAndLeaveNoTrace(t *testing.T) {
	t.Parallel()
	faults := map[string]lab.Hook{
		"answered 502":       lab.Fail(http.StatusBadGateway),
		"connection was cut": lab.Drop,
		"smart protocol": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			_, _ = io.WriteString(w, "<html>"+rand.Text())
		},
		"cut short": mangle(func(w http.ResponseWriter, _ *http.Request, body []byte) { _, _ = w.Write(body[:len(body)-40]) }),
		"the server said": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			_, _ = w.Write(appendPacket(nil, "ERR out of \x1b[31mdisk"))
		},
	}
	for want, fault := range faults {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, lab.Files{"a": "1", "b/c": "2"})
			for _, inject := range []func(){func() { f.server.Intercept(fault) }, func() { f.onPost(uploadPack, fault) }} {
				inject()
				_, first := f.Fetch(t.Context(), "")
				_, second := f.Fetch(t.Context(), "")
				if first == nil || fmt.Sprint(first) != fmt.Sprint(second) || !strings.Contains(first.Error(), want) ||
					strings.Contains(first.Error(), "x1b") {
					t.Errorf("got %v and then %v", first, second)
				}
			}
			f.server.Intercept(nil)
			if files, err := f.files(f.fetch("")); err != nil || len(files) != 2 {
				t.Errorf("afterwards the clone has %v, %v", files, err)
			}
		})
	}
}

func TestHangingServerIsGivenUpOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"}, func(l *limits) { l.silence = 200 * time.Millisecond })
	f.server.Intercept(lab.Hang)
	_, err := f.Fetch(t.Context(), "")
	wantError(t, err, errConnection, "sent nothing for 200ms")

	f = newFixture(t, lab.Files{"a": "1"}, func(l *limits) { l.exchange = 200 * time.Millisecond })
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		for ticks := time.Tick(10 * time.Millisecond); r.Context().Err() == nil; <-ticks {
			_, _ = w.Write(appendPacket(nil, "# still here"))
			_ = http.NewResponseController(w).Flush()
		}
	})
	_, err = f.Fetch(t.Context(), "")
	wantError(t, err, errConnection, "did not finish within 200ms")
}

func TestSecretsThatAServerEchoesAreRedacted(t *testing.T) {
	t.Parallel()
	_, host := lab.StartTap(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, r.Header.Get("Authorization")+" "+password, http.StatusForbidden)
	}), nil)
	err := tryFetch(t, "http://name-or-token@"+host+"/deploy", secret{"password": []byte("hunter2")})
	wantError(t, err, ErrAuth, "http://"+host+"/deploy: ", "(Basic [redacted] [redacted])")
}
