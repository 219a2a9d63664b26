package receiver

import (
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // as Nexus signs
	"crypto/sha256"
	"fmt"
	"hash"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
)

const (
	secret  = "s3cret+/="
	generic = `{"image": "reg.example/app:dev"}`
)

type endpoint struct {
	*handler
	pushes []Push
}

func newEndpoint(secret string) *endpoint {
	e := new(endpoint)
	e.handler, _ = New(func() []byte { return []byte(secret) }, func(p Push) { e.pushes = append(e.pushes, p) }, logr.Discard()).(*handler)
	return e
}

func (e *endpoint) post(t *testing.T, target, header, body string) int {
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, target, strings.NewReader(body))
	if name, value, ok := strings.Cut(header, ": "); ok {
		request.Header.Set(name, value)
	}
	response := httptest.NewRecorder()
	e.ServeHTTP(response, request)
	return response.Code
}

func sign(algorithm func() hash.Hash, key, body string) string {
	mac := hmac.New(algorithm, []byte(key))
	mac.Write([]byte(body))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func TestEachSendersPushesAreUnderstoodAndItsOtherEventsIgnored(t *testing.T) {
	gitea := `{"action": "created", "package": {"type": "container", "owner": {"login": "Team"}, "name": "app", "version": "dev"}}`
	github := `{"action": "published", "repository": {"name": "x"},
		"package": {"name": "app", "package_type": "CONTAINER", "package_version": {"package_url": "ghcr.io/Team/app:Dev"}}}`
	for body, want := range map[string][]Push{
		generic:                            {{"reg.example", "app", "dev"}},
		"\ufeff{\"image\": \"nginx\"}\r\n": {{"docker.io", "library/nginx", ""}},
		`{"image": "reg.example:5000/app@sha256:ab"}`:                            {{"reg.example:5000", "app", ""}},
		`{"image": "reg.example/app:sha256-ab.sig"}`:                             {{"reg.example", "app", ""}},
		`{"image": "reg.example/app:imagetrack-keep-1-0"}`:                       nil,
		`{"push_data": {"tag": "dev"}, "repository": {"repo_name": "team/app"}}`: {{"docker.io", "team/app", "dev"}},

		`{"repository": "team/app", "docker_url": "quay.io/team/app", "updated_tags": ["a", "b", "a"]}`: {
			{"quay.io", "team/app", "a"}, {"quay.io", "team/app", "b"},
		},

		github:                               {{"ghcr.io", "team/app", "Dev"}},
		"payload=" + url.QueryEscape(github): {{"ghcr.io", "team/app", "Dev"}},
		`{"registry_package": {"package_version": {"package_url": "ghcr.io/Team/app:"}}}`:             {{"ghcr.io", "team/app", ""}},
		`{"package": {"package_type": "npm", "package_version": {"package_url": "npm.example/app"}}}`: nil,
		`{"zen": "a ping", "hook": {"events": ["package"]}}`:                                          nil,

		gitea: {{"", "team/app", "dev"}},
		`{"action": "created", "package": {"type": "container", "owner": {"login": "Team"}, "name": "app", "version": "sha256:ab"}}`: nil,
		`{"action": "deleted", "package": {"type": "container", "owner": {"login": "Team"}, "name": "app", "version": "dev"}}`:       nil,

		`{"type": "PUSH_ARTIFACT", "event_data": {"resources": [{"resource_url": "harbor.example/team/app:dev"}]}}`: {
			{"harbor.example", "team/app", "dev"},
		},
		`{"type": "PULL_ARTIFACT", "event_data": {"resources": [{"resource_url": "harbor.example/team/app:dev"}]}}`: nil,

		`{"events": [{"action": "pull", "target": {"repository": "a", "tag": "dev"}}, {"action": "push", "target": {"repository": "b"}},
			{"action": "push", "target": {"repository": "c", "tag": "dev"}}]}`: {{"", "c", "dev"}},

		`{"action": "UPDATED", "component": {"format": "docker", "name": "team/app", "version": "dev"}}`: {{"", "team/app", "dev"}},
		`{"action": "CREATED", "component": {"format": "maven2", "name": "app", "version": "1"}}`:        nil,
		`{"events": 5, "type": {}}`: nil,
	} {
		e := newEndpoint(secret)
		status := e.post(t, "/", "Authorization: "+secret, body)
		if diff := cmp.Diff(want, e.pushes); diff != "" || status != http.StatusOK {
			t.Errorf("%s: status %d (-want +got):\n%s", body, status, diff)
		}
	}
}

func TestOnlyACallThatKnowsTheSecretCounts(t *testing.T) {
	for key, want := range map[string]int{secret: http.StatusOK, secret +
		"x": http.StatusUnauthorized, secret[:4]: http.StatusUnauthorized, "": http.StatusUnauthorized} {
		for _, call := range [][2]string{
			{"/", "Authorization: " + key},
			{"/", "Authorization: Bearer " + key},
			{"/?token=" + url.QueryEscape(key)},
			{"/hooks/any?token=" + key},
			{"/", "X-Hub-Signature-256: sha256=" + sign(sha256.New, key, generic)},
			{"/", "X-Nexus-Webhook-Signature: " + sign(sha1.New, key, generic)},
		} {
			e := newEndpoint("\ufeff" + secret + "\r\n")
			if status := e.post(t, call[0], call[1], generic); status != want || (len(e.pushes) == 1) != (want == http.StatusOK) {
				t.Errorf("%q: status %d and pushes %v, want %d", call, status, e.pushes, want)
			}
			if status := newEndpoint("\n").post(t, call[0], call[1], generic); status != http.StatusUnauthorized {
				t.Errorf("%q with no secret set: status %d", call, status)
			}
		}
	}
	signed := "X-Hub-Signature-256: sha256=" + sign(sha256.New, secret, generic)
	if status := newEndpoint(secret).post(t, "/", signed, generic+" "); status != http.StatusUnauthorized {
		t.Errorf("the signature of another body: status %d", status)
	}
}

func TestBadBodiesAreRefused(t *testing.T) {
	for body, want := range map[string]int{
		"": http.StatusBadRequest, "[]": http.StatusBadRequest, "image=app": http.StatusBadRequest,
		`{"image": "a b"}`: http.StatusBadRequest, `{"image": 5}`: http.StatusBadRequest,
		generic + strings.Repeat(" ", maxBodySize): http.StatusRequestEntityTooLarge,
	} {
		if e := newEndpoint(secret); e.post(t, "/", "Authorization: "+secret, body) != want || len(e.pushes) > 0 {
			t.Errorf("%.20q: want status %d and no push, got %v", body, want, e.pushes)
		}
	}
}

func TestPushesAreLimitedAndNeitherStrangersNorPullsUseTheLimitUp(t *testing.T) {
	e := newEndpoint(secret)
	e.accepted.SetLimit(1e-9) // so that a slow machine refills nothing
	e.refused.SetLimit(1e-9)
	for _, c := range []struct {
		key, body   string
		want, after int
	}{
		{"wrong", generic, http.StatusUnauthorized, http.StatusTooManyRequests},
		{secret, `{"events": [{"action": "pull"}]}`, http.StatusOK, http.StatusOK},
		{secret, generic, http.StatusOK, http.StatusTooManyRequests},
	} {
		for i := range callBurst + 1 {
			if i == callBurst {
				c.want = c.after
			}
			if status := e.post(t, "/", "Authorization: "+c.key, c.body); status != c.want {
				t.Fatalf("call %d of %s with %s: status %d, want %d", i, c.body, c.key, status, c.want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(generic))
	f.Add([]byte(`{"docker_url": "quay.io/a", "updated_tags": ["a"], "package": {"name": "a", "owner": {"login": "b"}}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		pushes, _ := parse(body)
		for _, p := range pushes {
			if p.Path == "" || !p.matters() || strings.ContainsAny(p.Host+p.Path+p.Tag, " \n") || len(pushes) > maxPushes {
				t.Fatalf("%q gave %q", body, pushes)
			}
		}
	})
}
