package registry

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

func match(t *testing.T, secretKey, config, name string) ([]Credential, error) {
	t.Helper()
	repo, err := image.ParseRepository(name)
	must(t, err)
	secret, err := ParsePullSecret(map[string][]byte{secretKey: []byte(config)})
	if err != nil {
		return nil, err
	}
	return secret.Match(repo)
}

func TestPullSecretKeysMatchAsTheKubeletMatchesThem(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		key, name string
		want      bool
	}{
		{"reg.example", "reg.example/app", true},
		{"https://REG.example/v1/", "reg.example/app", true},
		{"http://reg.example:5000/v2/", "reg.example:5000/app", true},
		{"https://reg.example/v2/team", "reg.example/team/app", true},
		{"*.example", "reg.example/app", true},
		{"reg*.*", "reg1.example/app", true},
		{"[::1]:5000", "[::1]:5000/app", true},
		{"https://index.docker.io/v1/", "nginx", true},
		{"docker.io", "index.docker.io/team/app", true},
		{"registry-1.docker.io/library", "nginx", true},
		{"*.example", "a.reg.example/app", false},
		{"reg.example", "reg.example:5000/app", false},
		{"reg.example:5000", "reg.example/app", false},
		{"reg.example/team", "reg.example/other/app", false},
		{"reg.example", "reg.example.org/app", false},
		{"https://index.docker.io/v1/", "reg.example/app", false},
	} {
		got, err := match(t, dockerConfigKey, fmt.Sprintf(`{"auths": {%q: {"username": "u", "password": "p"}}}`, c.key), c.name)
		if err != nil || (len(got) == 1) != c.want {
			t.Errorf("%s for %s: %d credentials, %v; want a match: %v", c.key, c.name, len(got), err, c.want)
		}
	}
}

func TestTheMostSpecificEntryComesFirstAndABrokenOneHidesNone(t *testing.T) {
	t.Parallel()
	entries := `{"*.example": {"username": "wild"}, "reg.example": {"auth": "aG9zdDpwOnE="}, "reg.example/team": {"identitytoken": "t"},
		"reg.example/team/app": {"auth": "!"}, "other.org": 5, "https://reg.example": {}}`
	want := []Credential{{IdentityToken: "t"}, {Username: "host", Password: "p:q"}, {Username: "wild"}}
	for secretKey, config := range map[string]string{dockerConfigKey: "\ufeff{\"auths\":\r\n" + entries + "}", legacyConfigKey: entries} {
		got, err := match(t, secretKey, config, "reg.example/team/app")
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", secretKey, err, diff)
		}
	}
}

func TestAMalformedPullSecretIsExplainedWithoutItsContent(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ key, config, want string }{
		{"password", "hunter2", "has no .dockerconfigjson"},
		{dockerConfigKey, "hunter2", "JSON"},
		{dockerConfigKey, `{"auths": {"reg.example": {"auth": "hunter2"}}}`, "entry for reg.example"},
	} {
		_, err := match(t, c.key, c.config, "reg.example/app")
		if wantError(t, err, ErrBadSecret, c.want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q holds the secret", err)
		}
	}
}

func TestDockerCredentialsComeFromTheUsersConfiguration(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("DOCKER_CONFIG", home)
	lab.WriteFile(t, home, "config.json", []byte(`{"auths": {"https://index.docker.io/v1/": {"auth": "dTpw"}}}`))
	for host, want := range map[string][]Credential{image.DockerHub: {{Username: "u", Password: "p"}}, "reg.example": nil} {
		got, err := DockerCredentials(t.Context(), image.Repository{Host: host, Path: "team/app"})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", host, err, diff)
		}
	}
}
