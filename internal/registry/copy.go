package registry

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"imagetrack.dev/imagetrack/internal/failure"
)

// copyBlobs streams those of a manifest's blobs that the repository lacks from source.
func (s *session) copyBlobs(ctx context.Context, source *session, m *manifest) error {
	blobs := slices.Concat(m.Layers, m.Manifests)
	if m.Config != nil {
		blobs = append(blobs, *m.Config)
	}
	for _, blob := range blobs {
		if blob.MediaType.IsImage() || blob.MediaType.IsIndex() || !blob.MediaType.IsDistributable() {
			continue
		}
		if err := s.upload(ctx, sourceBlob{blob, func() (io.ReadCloser, error) { return source.openBlob(ctx, blob) }}); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) openBlob(ctx context.Context, blob v1.Descriptor) (io.ReadCloser, error) {
	//nolint:bodyclose // the caller closes the reader
	response, err := s.open(ctx,
		call{method: http.MethodGet, url: s.url("blobs/" + blob.Digest.String()), what: "blob " + s.name(blob.Digest.String())})
	if err != nil {
		return nil, err
	}
	return blobReader{io.LimitReader(response.Body, blob.Size), response.Body, s.host.address}, nil
}

// blobReader names the source in its errors, which surface from the upload.
type blobReader struct {
	body io.Reader
	io.Closer
	address string
}

func (r blobReader) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, networkFault(r.address, err)
	}
	return n, err
}

func (s *session) upload(ctx context.Context, blob sourceBlob) error {
	server, err := name.NewRegistry(s.host.address)
	if err != nil {
		return failure.New(ErrRefused, "%s is not a registry's address: correct the name", s.host.address)
	}
	// A transport of this type tells the library not to ping, sign in or retry.
	signedIn, err := transport.FromToken(server, authn.Anonymous, authorised{s, push}, new(transport.Challenge), nil)
	if err != nil {
		return err
	}
	layer, err := partial.CompressedToLayer(blob)
	if err != nil {
		return err
	}
	err = remote.WriteLayer(server.Repo(s.repository.Path), layer,
		remote.WithContext(ctx), remote.WithTransport(signedIn), remote.WithRetryBackoff(remote.Backoff{Steps: 1}))
	if err == nil {
		return nil
	}
	refusal, ok := errors.AsType[*transport.Error](err)
	if !ok {
		return networkFault(s.host.address, err)
	}
	cause := s.statusFault("an upload to "+s.repository.String(), push, refusal)
	if errors.Is(cause, ErrRefused) {
		return failure.New(ErrRefused, "%s: check that the repository exists and accepts pushes", cause)
	}
	return cause
}

// sourceBlob is a blob that is downloaded only if it is needed. The receiving
// registry checks it against its digest.
type sourceBlob struct {
	descriptor v1.Descriptor
	open       func() (io.ReadCloser, error)
}

func (b sourceBlob) Digest() (v1.Hash, error)            { return b.descriptor.Digest, nil }
func (b sourceBlob) Size() (int64, error)                { return b.descriptor.Size, nil }
func (b sourceBlob) MediaType() (types.MediaType, error) { return b.descriptor.MediaType, nil }
func (b sourceBlob) Compressed() (io.ReadCloser, error)  { return b.open() }
