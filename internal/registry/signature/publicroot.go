package signature

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/theupdateframework/go-tuf/v2/metadata/fetcher"

	"imagetrack.dev/imagetrack/internal/netguard"
)

// ErrNoTrustRoot means that a keyless signature could not be judged.
var ErrNoTrustRoot = errors.New("the public Sigstore trust root could not be fetched from " + tuf.DefaultMirror)

const (
	refreshRootAfter = 24 * time.Hour
	// A root outlasts an outage of its repository, but not for ever, since keys can be revoked.
	dropRootAfter  = 7 * 24 * time.Hour
	retryRootAfter = time.Minute
	fetchRootLimit = 20 * time.Second
)

// PublicRoot is the trust root of the public Sigstore instance. It is fetched
// through TUF when a signature first needs it, and kept in memory.
type PublicRoot struct {
	fetch func(context.Context) (*root.TrustedRoot, error)
	now   func() time.Time

	mu             sync.Mutex
	trust          *root.TrustedRoot
	fetched, tried time.Time
	failure        error
}

// NewPublicRoot makes no connection.
func NewPublicRoot(guard netguard.Guard) *PublicRoot {
	return &PublicRoot{now: time.Now, fetch: func(ctx context.Context) (*root.TrustedRoot, error) {
		return fetchRoot(ctx, guard, tuf.DefaultOptions())
	}}
}

func (p *PublicRoot) get(ctx context.Context) (*root.TrustedRoot, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now := p.now(); now.Sub(p.fetched) > refreshRootAfter && now.Sub(p.tried) > retryRootAfter {
		trust, err := p.fetch(ctx)
		p.tried = p.now()
		switch {
		case err == nil:
			p.trust, p.fetched = trust, now
		case errors.Is(err, netguard.ErrHostNotAllowed):
			p.failure = fmt.Errorf("%w: %w: add it to the operator's --allowed-hosts, or set trustedRootSecretRef",
				ErrNoTrustRoot, netguard.ErrHostNotAllowed)
		default:
			p.failure = fmt.Errorf("%w: let the operator reach it, or set trustedRootSecretRef", ErrNoTrustRoot)
		}
	}
	if p.now().Sub(p.fetched) > dropRootAfter {
		return nil, p.failure
	}
	return p.trust, nil
}

func fetchRoot(ctx context.Context, guard netguard.Guard, options *tuf.Options) (*root.TrustedRoot, error) {
	pool, err := guard.Transport(netguard.TLS{})
	if err != nil {
		return nil, err
	}
	defer pool.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, fetchRootLimit)
	defer cancel()
	downloads := fetcher.NewDefaultFetcher()
	downloads.SetHTTPClient(&http.Client{Transport: boundTransport(func(request *http.Request) (*http.Response, error) {
		return pool.RoundTrip(request.WithContext(ctx))
	})})
	return root.FetchTrustedRootWithOptions(options.WithDisableLocalCache().WithFetcher(downloads))
}

// boundTransport gives a context to the TUF client's requests, which have none.
type boundTransport func(*http.Request) (*http.Response, error)

func (t boundTransport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }
