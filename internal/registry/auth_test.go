package registry

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/test/lab"
)

var (
	good  = Credential{Username: "robot", Password: "right-password"}
	wrong = Credential{Username: "robot", Password: "wrong-password"}
)

func startWithTokens(t *testing.T) *lab.Registry {
	return lab.StartRegistry(t, lab.RegistryOptions{Username: good.Username, Password: good.Password, Bearer: true})
}

func TestTokensAreReusedAndRenewedBeforeTheyExpire(t *testing.T) {
	t.Parallel()
	server, f := startWithTokens(t), newFixture(t, Options{})
	a, digest := access(server.Host, "app", good), server.Push("app:dev", lab.Image{})
	f.wantDigest(a, digest)
	wantRequests(t, server.Tap, headDev, "GET /token", headDev)
	f.advance(4 * time.Minute)
	f.wantDigest(a, digest)
	wantRequests(t, server.Tap, headDev)
	f.advance(45 * time.Second)
	f.wantDigest(a, digest)
	wantRequests(t, server.Tap, "GET /token", headDev)

	f.wantDigest(access(server.Host, "next", good), server.Push("next:dev", lab.Image{}))
	wantRequests(t, server.Tap, "GET /token", "HEAD /v2/next/manifests/dev")

	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		server.Intercept(nil)
		r.Header.Set("Authorization", "Bearer revoked")
		next.ServeHTTP(w, r)
	})
	f.advance(time.Second)
	f.wantDigest(a, digest)
	wantRequests(t, server.Tap, headDev, "GET /token", headDev)
}

func TestConnectionsAreReused(t *testing.T) {
	t.Parallel()
	peers := make(chan string, 20)
	_, host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		peers <- r.RemoteAddr
		answerDigest(w, r)
	})
	f, seen := newFixture(t, Options{}), map[string]bool{}
	for i := range cap(peers) {
		f.wantDigest(access(host, fmt.Sprint("app", i)), someDigest)
		seen[<-peers] = true
	}
	if len(seen) != 1 {
		t.Errorf("%d connections, want one", len(seen))
	}
}

func TestCredentialsAreTriedInTurnAndTheRightOneIsRemembered(t *testing.T) {
	t.Parallel()
	basic := lab.StartDistribution(t, lab.DistributionOptions{Username: good.Username, Password: good.Password})
	for _, server := range []*lab.Registry{basic.Registry, startWithTokens(t)} {
		f, a := newFixture(t, Options{}), access(server.Host, "app", wrong, good, Credential{Username: "third"})
		f.wantFault(a, ErrNotFound, "tag dev")
		digest := server.Push("app:dev", lab.Image{})
		f.wantDigest(a, digest)
		server.Reset()
		f.wantDigest(a, digest)
		_, err := f.Resolve(t.Context(), a, "none", f.now())
		wantError(t, err, ErrNotFound, "tag none")
		wantRequests(t, server.Tap, headDev, "HEAD /v2/app/manifests/none")
	}
}

func TestARepositoryThatIsHiddenFromOneCredentialIsFoundWithTheNext(t *testing.T) {
	t.Parallel()
	_, host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch _, password, ok := r.BasicAuth(); {
		case !ok:
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		case password != good.Password:
			w.WriteHeader(http.StatusNotFound)
		default:
			answerDigest(w, r)
		}
	})
	newFixture(t, Options{}).wantDigest(access(host, "app", wrong, good), someDigest)
}

func TestNothingIsSharedBetweenCredentials(t *testing.T) {
	t.Parallel()
	server, f := startWithTokens(t), newFixture(t, Options{})
	digest := server.Push("app:dev", lab.Image{})
	for _, c := range []struct {
		credentials []Credential
		refusal     string
	}{
		{[]Credential{wrong}, "were refused"},
		{[]Credential{good}, ""},
		{nil, "add a pull secret"},
		{[]Credential{{Username: "robotright", Password: "-password"}}, "were refused"},
	} {
		a, ever := access(server.Host, "app", c.credentials...), time.Time{}
		_, resolveErr := f.Resolve(t.Context(), a, "dev", ever)
		_, existsErr := f.Exists(t.Context(), a, digest, ever)
		_, tagsErr := f.Tags(t.Context(), a, ever)
		_, describeErr := f.Describe(t.Context(), a, digest)
		for _, err := range []error{resolveErr, existsErr, tagsErr, describeErr} {
			if c.refusal == "" {
				must(t, err)
				continue
			}
			wantError(t, err, ErrUnauthorized, c.refusal)
			if strings.Contains(err.Error(), "-password") {
				t.Errorf("%q holds the password", err)
			}
		}
	}
}

func TestRefusedCredentialsWorkAgainAtTheNextPoll(t *testing.T) {
	t.Parallel()
	server, f := startWithTokens(t), newFixture(t, Options{})
	a, digest := access(server.Host, "app", good), server.Push("app:dev", lab.Image{})
	f.wantDigest(a, digest)
	server.SetPassword("changed")
	f.wantFault(a, ErrUnauthorized, "were refused")
	server.SetPassword(good.Password)
	f.wantDigest(a, digest)
}

func TestEachRepositoryMayHaveItsOwnTokenServerOnAPrivateAddress(t *testing.T) {
	t.Parallel()
	_, tokens := serve(t, func(w http.ResponseWriter, r *http.Request) {
		repository := strings.TrimPrefix(r.URL.Path, "/")
		if r.FormValue("refresh_token") != "identity" || !strings.Contains(r.FormValue("scope"), "repository:proxied/"+repository+":pull") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = fmt.Fprintf(w, `{"access_token": %q}`, repository)
	})
	_, host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if repository := strings.Split(r.URL.Path, "/")[2]; r.Header.Get("Authorization") != "Bearer "+repository {
			w.Header().Set("WWW-Authenticate",
				fmt.Sprintf(`Bearer realm="http://%s/%s",scope="repository:proxied/%[2]s:pull"`, tokens, repository))
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		answerDigest(w, r)
	})
	f := newFixture(t, Options{})
	for _, repository := range []string{"one", "two", "one"} {
		f.wantDigest(access(host, repository, Credential{IdentityToken: "identity"}), someDigest)
	}
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	t.Parallel()
	_, elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "" {
			t.Errorf("the other server was sent %q", got)
		}
		answerDigest(w, r)
	})
	_, host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, _, ok := r.BasicAuth(); !ok {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Redirect(w, r, "http://"+elsewhere, http.StatusTemporaryRedirect)
	})
	newFixture(t, Options{}).wantDigest(access(host, "app", good), someDigest)
}

func TestParseChallenge(t *testing.T) {
	t.Parallel()
	for header, want := range map[string]*challenge{
		`Bearer realm="https://a/t",service="a",scope="repository:x:pull,push"`: {true, "https://a/t", "a", "repository:x:pull,push"},
		`Basic realm="x", BEARER Realm = "https://a/\"t" , service=a`:           {true, `https://a/"t`, "a", ""},
		`Bearer realm="https://a/t", Basic realm="x",service="b"`:               {true, "https://a/t", "", ""},
		`basic`:          {},
		`Negotiate YII=`: nil,
		`Bearer`:         nil,
		`=="`:            nil,
	} {
		if diff := cmp.Diff(want, parseChallenge(http.Header{"Www-Authenticate": {header}}), cmp.AllowUnexported(challenge{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", header, diff)
		}
	}
}
