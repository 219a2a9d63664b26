package gitops

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"imagetrack.dev/imagetrack/test/lab"
)

func newRSAKey(t *testing.T) *rsa.PrivateKey {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	return key
}

// appServer stands in for GitHub Enterprise: it issues installation tokens for
// App 7, installation 42, and its Git side accepts only the newest.
type appServer struct {
	*lab.GitServer
	origin   *lab.Repo
	secret   secret
	issued   atomic.Int64
	lifetime atomic.Int64
	down     atomic.Bool
}

func startAppServer(t *testing.T) *appServer {
	t.Helper()
	key := newRSAKey(t)
	s := &appServer{GitServer: lab.StartGit(t, lab.GitOptions{Username: "x-access-token", Password: "none yet"}), secret: secret{
		"githubAppID": []byte("7\n"), "githubAppInstallationID": []byte("42"),
		"githubAppPrivateKey": pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	}}
	s.origin = s.Create("team/deploy", lab.Files{"a": "1"})
	s.lifetime.Store(int64(time.Hour))
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.HasPrefix(r.URL.Path, "/api/v3/") {
			next.ServeHTTP(w, r)
			return
		}
		var claims jwt.RegisteredClaims
		assertion, err := jwt.ParseWithClaims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
			&claims, func(*jwt.Token) (any, error) { return &key.PublicKey, nil },
			jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer("7"), jwt.WithIssuedAt(), jwt.WithExpirationRequired())
		switch {
		case s.down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case err != nil || !assertion.Valid || time.Until(claims.ExpiresAt.Time) > 10*time.Minute:
			http.Error(w, `{"message": "A JSON web token could not be decoded"}`, http.StatusUnauthorized)
		case r.Method != http.MethodPost || r.URL.Path != "/api/v3/app/installations/42/access_tokens":
			http.Error(w, `{"message": "Not Found"}`, http.StatusNotFound)
		default:
			token := fmt.Sprint("ghs_", s.issued.Add(1))
			s.SetPassword(token)
			w.WriteHeader(http.StatusCreated)
			_, _ = fmt.Fprintf(w, `{"token": %q, "expires_at": %q}`, token,
				time.Now().Add(time.Duration(s.lifetime.Load())).Format(time.RFC3339))
		}
	})
	return s
}

func TestGitHubAppTokenServesGitAndTheAPIAndIsRenewed(t *testing.T) {
	t.Parallel()
	s := startAppServer(t)
	r := open(t, newTestCache(t), s.origin.URL, s.secret)
	wantToken := func(want string) {
		t.Helper()
		if got, err := r.Token(t.Context()); got != want || err != nil {
			t.Fatalf("got the token %q, %v; want %q", got, err, want)
		}
	}
	check(t, r.Push(t.Context(), prepare(t, r, "a", "2")))
	wantToken("ghs_1")

	// A revoked token is replaced at once, here by one that is about to expire.
	s.SetPassword("revoked")
	s.lifetime.Store(int64(9 * time.Minute))
	_, err := r.Fetch(t.Context(), "")
	check(t, err)

	s.down.Store(true)
	wantToken("ghs_2")
	s.down.Store(false)
	s.lifetime.Store(int64(time.Hour))
	wantToken("ghs_3")
	wantToken("ghs_3")
}

func TestGitHubAppFailuresNameTheKeyToCheck(t *testing.T) {
	t.Parallel()
	s := startAppServer(t)
	s.secret["githubAppBaseURL"] = []byte("http://" + s.Host + "/api/v3/")
	s.secret["githubAppInstallationID"] = []byte("43")
	wantError(t, tryFetch(t, s.origin.URL, s.secret), ErrAuth, "404 (Not Found)", "check githubAppInstallationID")
	s.secret["githubAppID"] = []byte("8")
	wantError(t, tryFetch(t, s.origin.URL, s.secret), ErrAuth, "401", "check githubAppID")
}

func TestGitHubAppAsksTheRepositorysOwnHost(t *testing.T) {
	for url, want := range map[string]string{
		"https://github.com/a/b":             "https://api.github.com",
		"ssh://git@ssh.github.com:443/a/b":   "https://api.github.com",
		"https://team.ghe.com/a/b":           "https://api.team.ghe.com",
		"https://git.example.com:8443/a/b":   "https://git.example.com:8443/api/v3",
		"ssh://git@git.example.com:2222/a/b": "https://git.example.com/api/v3",
	} {
		e, err := parseEndpoint(url)
		check(t, err)
		if got := (appCredentials{}).apiURL(e); got != want {
			t.Errorf("%s asks %s, want %s", url, got, want)
		}
	}
}
