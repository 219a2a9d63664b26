package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"imagetrack.dev/imagetrack/internal/failure"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/registry/signature"
)

// ErrUnsigned means that no accepted signer has signed a digest, so far.
var ErrUnsigned = errors.New("not signed")

const (
	maxSignatures = 100
	maxReasons    = 3
	// rejudgeAfter is how long unchanged signatures are not downloaded again.
	rejudgeAfter = time.Hour
)

// verdict is the result of judging the signatures that evidence stands for.
type verdict struct {
	signed   bool
	why      string
	evidence key
	judged   time.Time
}

// Verify returns nil if one of the signers has signed d, which it remembers, and
// ErrUnsigned if none has. With any other error, that is unknown.
func (c *Client) Verify(ctx context.Context, a Access, d image.Digest, signers []signature.Signer, notBefore time.Time) error {
	s, err := c.session(a, d)
	if err != nil {
		return err
	}
	parts := []string{string(d)}
	for _, signer := range signers {
		parts = append(parts, signer.ID())
	}
	subject := strings.Join(parts, "")
	last, _ := c.verdicts.peek(s, subject)
	if last.signed {
		return nil
	}
	j := judge{session: s, digest: d, signers: signers}
	ask := func(ctx context.Context) (verdict, error) { return j.decide(ctx, last) }
	v, err := c.verdicts.get(ctx, s, query[verdict]{subject: subject, notBefore: notBefore, ask: ask})
	if err != nil || v.signed {
		return err
	}
	return failure.New(ErrUnsigned, "%s %s", d.Short(), v.why)
}

// judge looks for one good signature. It carries on after a failure, since a
// later signature may settle the matter.
type judge struct {
	*session
	digest  image.Digest
	signers []signature.Signer

	seen    []image.Digest
	layers  int
	reasons []string
	unknown error
}

func (j *judge) decide(ctx context.Context, last verdict) (verdict, error) {
	holders := j.holders(ctx)
	v := verdict{evidence: keyOf(fmt.Sprint(holders)), judged: j.client.now()}
	if j.unknown == nil && v.evidence == last.evidence && v.judged.Sub(last.judged) < rejudgeAfter {
		return last, nil
	}
	if slices.ContainsFunc(holders, func(holder image.Digest) bool { return j.signedIn(ctx, holder) }) {
		return verdict{signed: true}, nil
	}
	if j.unknown != nil {
		return verdict{}, j.unknown
	}
	v.why = "has no signature: sign it with cosign"
	if len(j.reasons) > 0 {
		slices.Sort(j.reasons)
		reasons := slices.Compact(j.reasons)
		v.why = "has no signature by an accepted signer (one " + strings.Join(reasons[:min(len(reasons), maxReasons)], "; one ") +
			"): sign it as one of them"
	}
	return v, nil
}

// holders lists the manifests that may hold signatures: cosign's tag, the tag
// that stands in for the referrers API, and the referrers.
func (j *judge) holders(ctx context.Context) []image.Digest {
	var holders []image.Digest
	tag := strings.Replace(string(j.digest), ":", "-", 1)
	for _, tag := range []string{tag + ".sig", tag[:min(len(tag), len("sha256-")+64)]} {
		if !image.ValidTag(tag) {
			continue
		}
		found, err := j.head(ctx, pull, tag)
		j.unknown = cmp.Or(j.unknown, err)
		if found.digest != "" {
			holders = append(holders, found.digest)
		}
	}
	what := "the referrers of " + j.name(string(j.digest))
	err := j.pages(ctx, call{
		method: http.MethodGet, url: j.url("referrers/" + string(j.digest)), what: what, accept: acceptManifests,
		also: []int{http.StatusNotImplemented},
	}, func(body []byte) error {
		var index manifest
		if json.Unmarshal(body, &index) == nil { // a registry without the API may answer with its web page
			holders = append(holders, signatureReferrers(index.Manifests)...)
		}
		if len(holders) > maxSignatures {
			return j.tooMany()
		}
		return nil
	})
	if !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrRefused) {
		j.unknown = cmp.Or(j.unknown, err)
	}
	return holders
}

// signatureReferrers leaves out those that say they are something else. Some
// clients record the type of the empty configuration instead of the artifact's.
func signatureReferrers(referrers []v1.Descriptor) []image.Digest {
	var digests []image.Digest
	for _, referrer := range referrers {
		kind, predicate := referrer.ArtifactType, referrer.Annotations["dev.sigstore.bundle.predicateType"]
		possible := kind == "" || kind == "application/vnd.oci.empty.v1+json" ||
			kind == "application/vnd.dev.cosign.artifact.sig.v1+json" || strings.HasPrefix(kind, signature.BundleType)
		if possible && referrer.MediaType.IsImage() && (predicate == "" || predicate == signature.SignPredicate) {
			digests = append(digests, image.Digest(referrer.Digest.String()))
		}
	}
	return digests
}

func (j *judge) tooMany() error {
	return failure.New(ErrTooLarge, "%s has more than %d signatures: delete the surplus", j.name(string(j.digest)), maxSignatures)
}

func (j *judge) signedIn(ctx context.Context, holder image.Digest) bool {
	if slices.Contains(j.seen, holder) {
		return false
	}
	j.seen = append(j.seen, holder)
	if len(j.seen) > maxSignatures {
		j.unknown = cmp.Or(j.unknown, j.tooMany())
		return false
	}
	m, err := j.findManifest(ctx, pull, string(holder))
	if m == nil {
		j.unknown = cmp.Or(j.unknown, err)
		return false
	}
	// The newest signature comes last, and is the likeliest to count.
	for _, layer := range slices.Backward(m.Layers) {
		if j.signedBy(ctx, layer) {
			return true
		}
	}
	return slices.ContainsFunc(signatureReferrers(m.Manifests), func(referrer image.Digest) bool { return j.signedIn(ctx, referrer) })
}

func (j *judge) signedBy(ctx context.Context, descriptor v1.Descriptor) bool {
	layer := signature.Layer{MediaType: string(descriptor.MediaType), Annotations: descriptor.Annotations}
	if layer.MediaType != signature.PayloadType && !strings.HasPrefix(layer.MediaType, signature.BundleType) ||
		descriptor.Size > maxBlobSize {
		return false
	}
	j.layers++
	if j.layers > maxSignatures {
		j.unknown = cmp.Or(j.unknown, j.tooMany())
		return false
	}
	var err error
	layer.Content, err = j.blob(ctx, descriptor.Digest)
	if errors.Is(err, ErrNotFound) { // which must not pass for the image's absence
		j.reasons = append(j.reasons, "has lost its content")
		return false
	}
	if err != nil {
		j.unknown = cmp.Or(j.unknown, err)
		return false
	}
	for _, signer := range j.signers {
		err := signer.Check(ctx, layer, j.digest, j.client.publicRoot)
		if err == nil {
			return true
		}
		if mismatch, definite := errors.AsType[signature.MismatchError](err); definite {
			j.reasons = append(j.reasons, string(mismatch))
		} else {
			j.unknown = cmp.Or(j.unknown, err)
		}
	}
	return false
}
