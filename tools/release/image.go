package main

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// pushImage pushes an index of the platforms, and prints its pinned name.
func (r *release) pushImage(ctx context.Context) error {
	target, err := name.NewTag(r.image, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("IMAGE=%s: %w: name a registry to push to, as in IMAGE=registry.example.com/imagetrack:%s",
			r.image, err, r.version)
	}
	options := []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
	var index v1.ImageIndex = empty.Index
	for _, platform := range r.platforms {
		base, err := r.pullBase(platform, options)
		if err != nil {
			return fmt.Errorf("BASE_IMAGE=%s: %w", r.base, err)
		}
		binary, err := r.compile(ctx, platform)
		if err != nil {
			return err
		}
		img, err := r.addBinary(base, binary)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: img, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	if err := remote.WriteIndex(target, index, options...); err != nil {
		return fmt.Errorf("pushing %s: %w", r.image, err)
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	fmt.Printf("%s@%s\n", r.image, digest)
	return nil
}

func (r *release) pullBase(platform v1.Platform, options []remote.Option) (v1.Image, error) {
	ref, err := name.ParseReference(r.base)
	if err != nil {
		return nil, err
	}
	base, err := remote.Image(ref, append(options, remote.WithPlatform(platform))...)
	if err != nil {
		return nil, err
	}
	// A name that is no index is returned whatever its platform.
	config, err := base.ConfigFile()
	if err != nil {
		return nil, err
	}
	if config.OS != platform.OS || config.Architecture != platform.Architecture {
		return nil, fmt.Errorf("it is for %s/%s, not %s: choose another, or set IMAGE_PLATFORMS", config.OS, config.Architecture, platform)
	}
	return base, nil
}

// addBinary does what the Dockerfile's last stage does.
func (r *release) addBinary(base v1.Image, binary []byte) (v1.Image, error) {
	data, err := archive(entry{tar.Header{Name: "imagetrack", Mode: 0o755}, binary})
	if err != nil {
		return nil, err
	}
	layerType := types.DockerLayer
	if baseType, err := base.MediaType(); err == nil && baseType == types.OCIManifestSchema1 {
		layerType = types.OCILayer
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(layerType))
	if err != nil {
		return nil, err
	}
	img, err := mutate.AppendLayers(base, layer)
	if err != nil {
		return nil, err
	}
	file, err := img.ConfigFile()
	if err != nil {
		return nil, err
	}
	return mutate.Config(img, v1.Config{
		Entrypoint: []string{"/imagetrack"},
		User:       "65532:65532",
		Env:        file.Config.Env,
		Labels: map[string]string{
			"org.opencontainers.image.title":    "imagetrack",
			"org.opencontainers.image.licenses": "Apache-2.0",
			"org.opencontainers.image.version":  r.version,
		},
	})
}
