package registry

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"imagetrack.dev/imagetrack/internal/failure"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// The keys of the two types of pull secret.
const (
	dockerConfigKey = ".dockerconfigjson"
	legacyConfigKey = ".dockercfg"
)

// Credential is one way to sign in to a registry. Its fields are named as in a Docker configuration.
type Credential struct {
	Username, Password string
	// IdentityToken is a refresh token for the registry's token server.
	IdentityToken string
	// RegistryToken is sent to the registry as it is.
	RegistryToken string
}

// String keeps the secrets out of logs.
func (Credential) String() string { return "(credential)" }

func distinct(credentials []Credential) []Credential {
	var result []Credential
	for _, credential := range credentials {
		if !slices.Contains(result, credential) {
			result = append(result, credential)
		}
	}
	return result
}

// PullSecret is a pull secret's entries, by their keys as written. A malformed one is nil.
type PullSecret map[string]*Credential

// ParsePullSecret reads a pull secret's data.
func ParsePullSecret(data map[string][]byte) (PullSecret, error) {
	entries, err := configEntries(data)
	secret := PullSecret{}
	for spelling, raw := range entries {
		secret[spelling] = nil
		if credential, ok := parseEntry(raw); ok {
			secret[spelling] = &credential
		}
	}
	return secret, err
}

// Match returns the credentials that apply to repo, the most specific first, as the
// kubelet would try them. A malformed entry is an error only if it applies and no other does.
func (entries PullSecret) Match(repo image.Repository) (credentials []Credential, err error) {
	matching := map[string]string{}
	for spelling := range entries {
		if host, prefix := splitConfigKey(spelling); hostMatches(host, repo.Host) && strings.HasPrefix(repo.Path, prefix) {
			matching[host+"/"+prefix+"\x00"+spelling] = spelling
		}
	}
	for _, rank := range slices.Backward(slices.Sorted(maps.Keys(matching))) {
		switch credential := entries[matching[rank]]; {
		case credential == nil:
			err = failure.New(ErrBadSecret, "the pull secret's entry for %s is malformed: "+
				"give it username and password, or auth as the base64 of USER:PASSWORD", plaintext.Line(matching[rank], maxRemoteText))
		case *credential != Credential{}:
			credentials = append(credentials, *credential)
		}
	}
	if len(credentials) == 0 {
		return nil, err
	}
	return distinct(credentials), nil
}

func configEntries(data map[string][]byte) (map[string]json.RawMessage, error) {
	const remedy = "create it with kubectl create secret docker-registry"
	var config struct {
		Auths map[string]json.RawMessage `json:"auths"`
	}
	var err error
	if text, ok := data[dockerConfigKey]; ok {
		err = json.Unmarshal(plaintext.Decode(text), &config)
	} else if text, ok := data[legacyConfigKey]; ok {
		err = json.Unmarshal(plaintext.Decode(text), &config.Auths)
	} else {
		return nil, failure.New(ErrBadSecret, "the pull secret has no %s key: %s", dockerConfigKey, remedy)
	}
	if err != nil { // its text may quote the secret
		return nil, failure.New(ErrBadSecret, "the pull secret does not hold a Docker configuration in JSON: %s", remedy)
	}
	return config.Auths, nil
}

func parseEntry(raw json.RawMessage) (Credential, bool) {
	var entry struct {
		Credential
		Auth string
	}
	if err := json.Unmarshal(raw, &entry); err != nil {
		return Credential{}, false
	}
	if entry.Auth == "" {
		return entry.Credential, true
	}
	pair, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(entry.Auth, "= \r\n"))
	var ok bool
	entry.Username, entry.Password, ok = strings.Cut(string(pair), ":")
	return entry.Credential, ok && err == nil
}

// splitConfigKey reduces a key such as https://index.docker.io/v1/ to a host
// pattern and a prefix of repository paths.
func splitConfigKey(spelling string) (host, prefix string) {
	spelling = strings.TrimPrefix(strings.TrimPrefix(spelling, "https://"), "http://")
	host, prefix, _ = strings.Cut(spelling, "/")
	if strings.HasPrefix(prefix, "v1/") || strings.HasPrefix(prefix, "v2/") {
		prefix = prefix[len("v1/"):]
	} else if prefix == "v1" || prefix == "v2" {
		prefix = ""
	}
	return image.NormaliseHost(host), prefix
}

// hostMatches compares label by label, so that a * never spans a dot. Ports must be equal.
func hostMatches(pattern, host string) bool {
	if pattern == host {
		return true
	}
	wantLabels, wantPort := splitHost(pattern)
	labels, port := splitHost(host)
	return port == wantPort && slices.EqualFunc(wantLabels, labels, func(want, label string) bool {
		ok, _ := path.Match(want, label)
		return ok
	})
}

func splitHost(address string) (labels []string, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	return strings.Split(host, "."), port
}

// DockerCredentials returns what the user's Docker or Podman configuration and
// its credential helpers hold for repo.
func DockerCredentials(ctx context.Context, repo image.Repository) ([]Credential, error) {
	unusable := func(err error) error {
		return failure.New(ErrBadSecret, "the Docker configuration gave no credentials for %s (%s): mend it, or run docker login",
			repo.Host, plaintext.Line(err.Error(), maxRemoteText))
	}
	server, err := name.NewRegistry(repo.Host)
	if err != nil {
		return nil, unusable(err)
	}
	authenticator, err := authn.Resolve(ctx, authn.DefaultKeychain, server.Repo(repo.Path))
	if err != nil {
		return nil, unusable(err)
	}
	config, err := authn.Authorization(ctx, authenticator)
	if err != nil {
		return nil, unusable(err)
	}
	credential := Credential{config.Username, config.Password, config.IdentityToken, config.RegistryToken}
	if credential != (Credential{}) {
		return []Credential{credential}, nil
	}
	return nil, nil
}
