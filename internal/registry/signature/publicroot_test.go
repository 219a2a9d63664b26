package signature

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"

	"imagetrack.dev/imagetrack/internal/netguard"
)

func TestPublicRootIsKeptThroughAShortOutageOnly(t *testing.T) {
	t.Parallel()
	now, fetches := time.Now(), 0
	var failure error
	public := &PublicRoot{now: func() time.Time { return now }, fetch: func(context.Context) (*root.TrustedRoot, error) {
		fetches++
		return new(root.TrustedRoot), failure
	}}
	down := errors.New("down")
	for i, step := range []struct {
		after   time.Duration
		failure error
		fetches int
		usable  bool
	}{
		{0, down, 1, false},
		{time.Second, nil, 1, false},
		{2 * time.Minute, nil, 2, true},
		{time.Hour, nil, 2, true},
		{refreshRootAfter, down, 3, true},
		{dropRootAfter, down, 4, false},
		{2 * time.Minute, nil, 5, true},
	} {
		now, failure = now.Add(step.after), step.failure
		trust, err := public.get(t.Context())
		if fetches != step.fetches || (trust != nil) != step.usable || errors.Is(err, ErrNoTrustRoot) == step.usable {
			t.Errorf("step %d: %d fetches and error %v, want %+v", i, fetches, err, step)
		}
	}
}

func TestPublicRootIsFetchedThroughTheGuardAndNeverTakenOnTrust(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte("{}"))
	}))
	defer server.Close()
	closed, err := netguard.New([]string{"registry.example.com"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := fetchRoot(t.Context(), closed, tuf.DefaultOptions().WithRepositoryBaseURL(server.URL)); !errors.Is(err,
		netguard.ErrHostNotAllowed) || requests.Load() > 0 {
		t.Errorf("a host outside the list gave %v after %d requests", err, requests.Load())
	}
	if _, err := fetchRoot(t.Context(), netguard.Guard{}, tuf.DefaultOptions().WithRepositoryBaseURL(server.URL)); err == nil ||
		requests.Load() == 0 {
		t.Errorf("unsigned metadata gave %v after %d requests", err, requests.Load())
	}
}
