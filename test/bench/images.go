package main

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

const (
	registryUser = "bench"
	// baseImage lends the builds their layers.
	baseImage = "base:dev"
)

// images is a registry with token authentication. Its builds share their layers,
// so that moving 10,000 tags takes seconds.
type images struct {
	*lab.Registry

	t        lab.T
	password string
	manifest v1.Manifest
}

func startImages(t lab.T) *images {
	r := &images{t: t, password: rand.Text()}
	r.Registry = lab.StartRegistry(t, lab.RegistryOptions{Username: registryUser, Password: r.password, Bearer: true})
	r.Push(baseImage, lab.Image{Labels: map[string]string{"org.opencontainers.image.revision": "0123456789abcdef0123456789abcdef01234567"}})
	base, err := remote.Get(r.Reference(baseImage), r.RemoteOptions()...)
	must(t, err)
	must(t, json.Unmarshal(base.Manifest, &r.manifest))
	return r
}

type rawManifest []byte

func (m rawManifest) RawManifest() ([]byte, error)      { return m, nil }
func (rawManifest) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }

// move points a tag at a new build.
func (r *images) move(name string) image.Digest {
	manifest := r.manifest
	manifest.Annotations = map[string]string{"build": rand.Text()}
	raw, err := json.Marshal(manifest)
	must(r.t, err)
	must(r.t, remote.Put(r.Reference(name), rawManifest(raw), r.RemoteOptions()...))
	return image.Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(raw)))
}

// token signs in, as a client does once.
func (r *images) token() string {
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, "http://"+r.Host+"/token", http.NoBody)
	must(r.t, err)
	request.SetBasicAuth(registryUser, r.password)
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	var grant struct{ Token string }
	must(r.t, json.NewDecoder(response.Body).Decode(&grant))
	return grant.Token
}
