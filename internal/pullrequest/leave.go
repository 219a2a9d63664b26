package pullrequest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/proposal"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

// A track that loses git.pullRequest, or moves to another repository, no longer
// says where its open request is. The request's page tells the provider and the
// repository, but the token goes only to the forge that the spec names now.

// leavingRetry is how soon a forge that failed is asked again to withdraw such a request.
const leavingRetry = 10 * time.Second

var (
	errOutOfReach = errors.New("the track's forge does not have it")
	errEdited     = errors.New("a person has changed it")
)

// forgeSpec says how to reach the branch's forge, from the request's page if no spec does.
func (v *visit) forgeSpec(first *Party) *v1alpha1.PullRequest {
	for _, m := range slices.Concat([]*Party{first}, v.parties) {
		if spec := m.Track.Spec.Git.PullRequest; spec != nil && m.InGroup {
			return spec
		}
	}
	return &v1alpha1.PullRequest{Provider: v1alpha1.ForgeProvider(forge.ProviderOf(ledger.OpenPullRequest(first.Track).URL))}
}

// keepTrying handles a failure for a track without git.pullRequest, which is no
// fault of that track: it sits out a short outage, and otherwise gives the request up.
func (v *visit) keepTrying(ctx context.Context, p *Party, cause error) error {
	if ledger.OpenPullRequest(p.Track) == nil {
		return nil
	}
	if now := time.Now(); v.memo != nil && mayPass(cause) {
		if v.memo.leavingSince.IsZero() {
			v.memo.leavingSince = now
		}
		if now.Sub(v.memo.leavingSince) < proposal.WithdrawalGrace {
			v.result.Remarks[p.Track.UID] = "waiting to " + cause.Error()
			v.result.retryBy(now.Add(leavingRetry))
			return nil
		}
	}
	return v.forgetRequest(ctx, p, cause)
}

// mayPass reports whether trying again can get past an error.
func mayPass(err error) bool {
	return errors.Is(err, forge.ErrUnavailable) || errors.Is(err, forge.ErrRateLimited) || errors.Is(err, forge.ErrNotReady) ||
		errors.Is(err, trackstore.ErrUnrecorded) || errors.Is(err, context.Canceled)
}

// forgetRequest takes a track's open request out of its status. A cause says why the request stays open.
func (v *visit) forgetRequest(ctx context.Context, p *Party, cause error) error {
	page := ledger.OpenPullRequest(p.Track).URL
	err := v.write(ctx, p, func(track *v1alpha1.ImageTrack) {
		if open := ledger.OpenPullRequest(track); open != nil && open.URL == page {
			track.Status.Git.PullRequest = nil
		}
	})
	if err == nil && cause != nil {
		v.store.Tell(ctx, p.Track, ledger.LeftOpen(page, cause.Error()))
	}
	return err
}

// leaveOtherRepositories withdraws the requests that the group's tracks opened before they moved here.
func (v *visit) leaveOtherRepositories(ctx context.Context) error {
	moved := false
	for _, p := range v.parties {
		open := ledger.OpenPullRequest(p.Track)
		if !p.InGroup || open == nil || open.Branch != v.facts.Branch {
			continue
		}
		here, err := v.numbered(ctx, open.Number)
		if err != nil {
			return err
		}
		if here != nil && here.URL == open.URL {
			continue
		}
		switch err = v.withdrawElsewhere(ctx, open); {
		case mayPass(err):
			return err
		case here != nil && err != nil && !errors.Is(err, errEdited):
			continue // The repository was renamed, and the request came along.
		}
		if err := v.forgetRequest(ctx, p, err); err != nil {
			return err
		}
		moved = true
	}
	if moved {
		return errAgain
	}
	return nil
}

// withdrawElsewhere marks and closes a request in another repository of the same forge.
func (v *visit) withdrawElsewhere(ctx context.Context, open *v1alpha1.PullRequestStatus) error {
	location := v.session.location.Holding(open.URL)
	if strings.EqualFold(location.Path, v.session.location.Path) {
		return errOutOfReach
	}
	other, err := newSession(v.base, location)
	if err != nil {
		return err
	}
	request, err := other.Get(ctx, open.Number)
	switch {
	case errors.Is(err, forge.ErrNotFound), err == nil && (request.URL != open.URL || request.Branch != open.Branch):
		return errOutOfReach
	case err != nil || request.State != forge.Open:
		return err
	}
	var moved []string
	for _, p := range v.all {
		if p.Track.Namespace == v.parties[0].Track.Namespace {
			moved = append(moved, p.Track.Name)
		}
	}
	body, verdict := proposal.Abandon(request, moved)
	switch verdict {
	case proposal.PersonsNow:
		return errEdited
	case proposal.StillShared:
		return nil
	case proposal.Unneeded:
	}
	if err := other.Edit(ctx, request.Number, request.Title, body); err != nil {
		return err
	}
	return other.Close(ctx, request.Number)
}

// warnOfOrphans tells of a request that was opened just as its track lost git. No
// later pass will see that track, and its status never had the request.
func (v *visit) warnOfOrphans(ctx context.Context) {
	for i, p := range v.parties {
		if !v.facts.Open() || !v.facts.Holds(v.facts.Members[i]) || ledger.OpenPullRequest(p.Track) != nil {
			continue
		}
		if current, _ := v.store.Get(ctx, client.ObjectKeyFromObject(p.Track)); current != nil && current.Spec.Git == nil {
			v.store.Tell(ctx, current, ledger.LeftOpen(v.facts.Request.URL, "the track no longer has git"))
		}
	}
}
