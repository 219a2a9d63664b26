package gitops

import (
	"context"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"imagetrack.dev/imagetrack/internal/failure"
	"imagetrack.dev/imagetrack/internal/giturl"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// renewBefore outlasts the longest exchange, so that no token expires in use.
const renewBefore = 10 * time.Minute

type appCredentials struct {
	id, installation, baseURL, key string
}

func (a appCredentials) validate() error {
	if a.id == "" || a.installation == "" || a.key == "" {
		return failure.New(ErrBadCredentials,
			"the Secret has only some of githubAppID, githubAppInstallationID and githubAppPrivateKey: add the rest")
	}
	if _, err := strconv.ParseUint(a.installation, 10, 64); err != nil {
		return failure.New(ErrBadCredentials, "the Secret's githubAppInstallationID is not a number: "+
			"it is the end of the installation's settings URL")
	}
	if a.baseURL == "" {
		return nil
	}
	if u, err := url.Parse(a.baseURL); err != nil || u.Host == "" || u.User != nil || (u.Scheme != "https" && u.Scheme != "http") {
		return failure.New(ErrBadCredentials, "the Secret's githubAppBaseURL is not a URL: write https://HOST/api/v3")
	}
	return nil
}

// apiURL defaults to the API of the repository's own host, so that a token is
// never shown to another server than the one that issued it.
func (a appCredentials) apiURL(e endpoint) string {
	switch host := giturl.WebHost(e.host); {
	case a.baseURL != "":
		return strings.TrimRight(a.baseURL, "/")
	case host == "github.com", strings.HasSuffix(host, ".ghe.com"):
		return "https://api." + host
	case e.scheme == "ssh":
		return "https://" + host + "/api/v3"
	default:
		return e.scheme + "://" + e.web.Host + "/api/v3"
	}
}

// githubApp holds an installation token of a GitHub App, and renews it.
type githubApp struct {
	id, tokenURL string
	key          *rsa.PrivateKey
	client       *http.Client

	current string
	expires time.Time
	// backoff is the last refusal, which stands until its Retry-After is over.
	backoff error
}

func newGitHubApp(a appCredentials, e endpoint, transport http.RoundTripper, timeout time.Duration) (*githubApp, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(a.key))
	if err != nil {
		return nil, failure.New(ErrBadCredentials, "the Secret's githubAppPrivateKey is not an RSA key: "+
			"store the .pem file from the App's settings")
	}
	return &githubApp{
		id:       a.id,
		tokenURL: a.apiURL(e) + "/app/installations/" + a.installation + "/access_tokens",
		key:      key,
		client:   &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: stopAtRedirect},
	}, nil
}

func (a *githubApp) token(ctx context.Context) (string, error) {
	if time.Until(a.expires) > renewBefore {
		return a.current, nil
	}
	if RetryAfter(a.backoff) == 0 {
		a.backoff = a.renew(ctx)
	}
	if a.backoff != nil && time.Until(a.expires) < time.Minute {
		return "", fmt.Errorf("getting a token for the GitHub App: %w", a.backoff)
	}
	return a.current, nil
}

// forget drops a token that the server no longer accepts.
func (a *githubApp) forget() { a.expires = time.Time{} }

func (a *githubApp) renew(ctx context.Context) error {
	// GitHub allows ten minutes, and advises starting one early against clock drift.
	now := time.Now()
	assertion, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    a.id,
		IssuedAt:  jwt.NewNumericDate(now.Add(-time.Minute)),
		ExpiresAt: jwt.NewNumericDate(now.Add(8 * time.Minute)),
	}).SignedString(a.key)
	if err != nil {
		return failure.New(ErrBadCredentials, "the Secret's githubAppPrivateKey cannot sign: generate a new one in the App's settings")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.tokenURL, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+assertion)
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("User-Agent", "imagetrack")
	response, err := a.client.Do(request)
	if err != nil {
		return connectionFailure(err)
	}
	defer func() { _ = response.Body.Close() }()

	var answer struct {
		Token     string    `json:"token"`
		ExpiresAt time.Time `json:"expires_at"`
		Message   string    `json:"message"`
	}
	err = json.NewDecoder(io.LimitReader(response.Body, mib)).Decode(&answer)
	if response.StatusCode != http.StatusCreated && response.StatusCode != http.StatusOK {
		return appFailure(response, plaintext.Line(strings.ReplaceAll(answer.Message, assertion, redacted), maxText))
	}
	if err != nil || answer.Token == "" || answer.ExpiresAt.IsZero() {
		return failure.New(errProtocol, "the answer holds no token: check githubAppBaseURL")
	}
	a.current, a.expires = answer.Token, answer.ExpiresAt
	return nil
}

func appFailure(response *http.Response, words string) error {
	if busy := busyFailure(response); busy != nil {
		return busy
	}
	remedy := "check githubAppBaseURL"
	switch response.StatusCode {
	case http.StatusUnauthorized:
		remedy = "check githubAppID, githubAppPrivateKey and the node's clock"
	case http.StatusForbidden, http.StatusNotFound:
		remedy = "check githubAppInstallationID, and that the App is installed and not suspended"
	}
	return failure.New(ErrAuth, "GitHub answered %d%s: %s", response.StatusCode, aside(words), remedy)
}
