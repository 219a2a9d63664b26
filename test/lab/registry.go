package lab

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/internal/image"
)

// RegistryOptions are the settings of a Registry. The zero value is an open one
// on plain HTTP.
type RegistryOptions struct {
	// Username and Password turn basic authentication on.
	Username, Password string
	// Bearer makes an embedded registry ask for tokens, which it serves at /token.
	Bearer bool
	// CA turns TLS on.
	CA *CA
	// ClientCertificates demands a certificate from CA of each client.
	ClientCertificates bool
}

// Registry is an image registry. Its methods take names without the host, such
// as team/app:dev or team/app@sha256:….
type Registry struct {
	*Tap

	// Host is its HOST:PORT.
	Host string

	t       T
	backend string

	mu      sync.Mutex
	options RegistryOptions
	app     []byte
}

// StartRegistry starts go-containerregistry's in-memory registry. For garbage
// collection, notifications and the real rules of deletion, see StartDistribution.
func StartRegistry(t T, o RegistryOptions) *Registry {
	t.Helper()
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(true))
	backend := httptest.NewServer(store)
	t.Cleanup(backend.Close)
	r := &Registry{t: t, options: o, backend: backend.Listener.Addr().String()}
	r.Tap, r.Host = StartTap(t, r.authenticate(store), o.tlsConfig(t))
	return r
}

func (o RegistryOptions) tlsConfig(t T) *tls.Config {
	t.Helper()
	if o.CA == nil {
		return nil
	}
	config := o.CA.ServerConfig(t)
	if o.ClientCertificates {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, o.CA.Pool()
	}
	return config
}

func (r *Registry) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		o := r.currentOptions()
		username, password, _ := request.BasicAuth()
		admitted := o.Username == "" || username == o.Username && password == o.Password
		challenge := `Basic realm="lab"`
		if o.Bearer {
			token := fmt.Sprintf("%x", sha256.Sum256([]byte(o.Password)))
			if request.URL.Path == "/token" && admitted {
				fmt.Fprintf(w, `{"token": %q, "expires_in": 300}`, token)
				return
			}
			admitted = request.Header.Get("Authorization") == "Bearer "+token
			challenge = fmt.Sprintf(`Bearer realm="%s://%s/token",service="lab"`, schemeOf(o.CA), request.Host)
		}
		if !admitted {
			w.Header().Set("WWW-Authenticate", challenge)
			http.Error(w, `{"errors": [{"code": "UNAUTHORIZED", "message": "authentication required"}]}`, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, request)
	})
}

func schemeOf(ca *CA) string {
	if ca == nil {
		return "http"
	}
	return "https"
}

func (r *Registry) currentOptions() RegistryOptions {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.options
}

// SetPassword changes an embedded registry's password, and revokes its tokens.
func (r *Registry) SetPassword(password string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.options.Password = password
}

// PullSecret returns the data of a pull Secret with the current password.
func (r *Registry) PullSecret() map[string][]byte {
	o := r.currentOptions()
	return PullSecret(r.Host, o.Username, o.Password)
}

// PullSecret returns the data of a pull Secret.
func PullSecret(host, username, password string) map[string][]byte {
	auth := base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
	return map[string][]byte{corev1.DockerConfigJsonKey: fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, auth)}
}

// Ref puts the registry's host before a name.
func (r *Registry) Ref(name string) string { return r.Host + "/" + name }

// Pinned returns HOST/REPOSITORY:TAG@DIGEST.
func (r *Registry) Pinned(name string, digest image.Digest) string {
	return r.Ref(name) + "@" + string(digest)
}

// Push builds a new image, pushes it to REPOSITORY:TAG and returns its digest.
func (r *Registry) Push(name string, i Image) image.Digest {
	r.t.Helper()
	var app []byte
	if i.Runnable {
		app = r.appLayer()
	}
	must(r.t, remote.Push(r.Reference(name), i.assemble(r.t, app), r.RemoteOptions()...))
	return r.Digest(name)
}

func (r *Registry) appLayer() []byte {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.app == nil {
		r.app = appProgram(r.t)
	}
	return r.app
}

// Tag points REPOSITORY:TAG at a digest that the repository already has.
func (r *Registry) Tag(name string, digest image.Digest) {
	r.t.Helper()
	tag := r.Reference(name)
	manifest, err := remote.Get(tag.Context().Digest(string(digest)), r.RemoteOptions()...)
	must(r.t, err)
	must(r.t, remote.Put(tag, manifest, r.RemoteOptions()...))
}

// Digest returns the digest that a name resolves to.
func (r *Registry) Digest(name string) image.Digest {
	r.t.Helper()
	descriptor, err := remote.Head(r.Reference(name), r.RemoteOptions()...)
	must(r.t, err)
	return image.Digest(descriptor.Digest.String())
}

// Has reports whether a name resolves.
func (r *Registry) Has(name string) bool {
	r.t.Helper()
	_, err := remote.Head(r.Reference(name), r.RemoteOptions()...)
	if answer, ok := errors.AsType[*transport.Error](err); ok && answer.StatusCode == http.StatusNotFound {
		return false
	}
	must(r.t, err)
	return true
}

// Tags lists a repository's tags.
func (r *Registry) Tags(repository string) []string {
	r.t.Helper()
	tags, err := remote.List(r.Reference(repository).Context(), r.RemoteOptions()...)
	must(r.t, err)
	return tags
}

// Delete deletes a manifest. An embedded registry forgets only the given name,
// be it a tag or a digest; distribution takes a digest, and drops its tags too.
func (r *Registry) Delete(name string) {
	r.t.Helper()
	must(r.t, remote.Delete(r.Reference(name), r.RemoteOptions()...))
}

// Reference parses a name for go-containerregistry.
func (r *Registry) Reference(ref string) name.Reference {
	r.t.Helper()
	reference, err := name.ParseReference(r.Ref(ref))
	must(r.t, err)
	return reference
}

// RemoteOptions let go-containerregistry reach the registry around its tap.
func (r *Registry) RemoteOptions() []remote.Option {
	o := r.currentOptions()
	options := []remote.Option{remote.WithTransport(backDoor(r.backend))}
	if o.Username != "" {
		options = append(options, remote.WithAuth(&authn.Basic{Username: o.Username, Password: o.Password}))
	}
	return options
}

// backDoor sends every request to its address, under the request's own host name.
type backDoor string

func (address backDoor) RoundTrip(request *http.Request) (*http.Response, error) {
	direct := request.Clone(request.Context())
	direct.Host, direct.URL.Scheme, direct.URL.Host = request.URL.Host, "http", string(address)
	response, err := http.DefaultTransport.RoundTrip(direct)
	if err == nil {
		response.Request = request
	}
	return response, err
}
