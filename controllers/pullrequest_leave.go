package controllers

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/proposal"
)

// A track that loses git.pullRequest, or moves to another repository, no longer
// says where its open request is. The request's page tells the provider and the
// repository, but the token goes only to the forge that the spec names now.

// leavingPace is how soon a forge that failed is asked again to withdraw such a request.
const leavingPace = 10 * time.Second

var (
	errOutOfReach = errors.New("the track's forge does not have it")
	errEdited     = errors.New("a person has changed it")
)

// forgeSpec says how to reach the branch's forge, from the request's page if no spec does.
func (r *proposalPass) forgeSpec(first *member) *v1alpha1.PullRequest {
	for _, m := range slices.Concat([]*member{first}, r.tracks) {
		if spec := m.track.Spec.Git.PullRequest; spec != nil && r.inGroup[m] {
			return spec
		}
	}
	return &v1alpha1.PullRequest{Provider: v1alpha1.ForgeProvider(forge.ProviderOf(ledger.OpenPullRequest(first.track).URL))}
}

// keepTrying handles a failure for a track without git.pullRequest, which is no
// fault of that track: it sits out a short outage, and otherwise gives the request up.
func (r *proposalPass) keepTrying(ctx context.Context, m *member, cause error) error {
	if ledger.OpenPullRequest(m.track) == nil {
		return nil
	}
	if now := r.clock.Now(); r.memo != nil && mayPass(cause) {
		if r.memo.leavingSince.IsZero() {
			r.memo.leavingSince = now
		}
		if now.Sub(r.memo.leavingSince) < withdrawalGrace {
			m.remark = "waiting to " + cause.Error()
			r.retryBy(now.Add(leavingPace))
			return nil
		}
	}
	return r.forgetRequest(ctx, m, cause)
}

// mayPass reports whether trying again can get past an error.
func mayPass(err error) bool {
	return errors.Is(err, forge.ErrUnavailable) || errors.Is(err, forge.ErrRateLimited) || errors.Is(err, forge.ErrNotReady) ||
		errors.Is(err, errUnrecorded) || errors.Is(err, context.Canceled)
}

// forgetRequest takes a track's open request out of its status. A cause says why the request stays open.
func (r *proposalPass) forgetRequest(ctx context.Context, m *member, cause error) error {
	page := ledger.OpenPullRequest(m.track).URL
	err := r.store(ctx, m, func(track *v1alpha1.ImageTrack) {
		if open := ledger.OpenPullRequest(track); open != nil && open.URL == page {
			track.Status.Git.PullRequest = nil
		}
	})
	if err == nil && cause != nil {
		r.branchPass.tracks.Tell(ctx, m.track, ledger.LeftOpen(page, cause.Error()))
	}
	return err
}

// leaveOtherRepositories withdraws the requests that the group's tracks opened before they moved here.
func (r *proposalPass) leaveOtherRepositories(ctx context.Context) error {
	moved := false
	for _, m := range r.tracks {
		open := ledger.OpenPullRequest(m.track)
		if !r.inGroup[m] || open == nil || open.Branch != r.facts.Branch {
			continue
		}
		here, err := r.numbered(ctx, open.Number)
		if err != nil {
			return err
		}
		if here != nil && here.URL == open.URL {
			continue
		}
		switch err = r.withdrawElsewhere(ctx, open); {
		case mayPass(err):
			return err
		case here != nil && err != nil && !errors.Is(err, errEdited):
			continue // The repository was renamed, and the request came along.
		}
		if err := r.forgetRequest(ctx, m, err); err != nil {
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
func (r *proposalPass) withdrawElsewhere(ctx context.Context, open *v1alpha1.PullRequestStatus) error {
	location := r.session.location.Holding(open.URL)
	if strings.EqualFold(location.Path, r.session.location.Path) {
		return errOutOfReach
	}
	other, err := r.newSession(location)
	if err != nil {
		return err
	}
	other.clone = r.clone
	request, err := other.Get(ctx, open.Number)
	switch {
	case errors.Is(err, forge.ErrNotFound), err == nil && (request.URL != open.URL || request.Branch != open.Branch):
		return errOutOfReach
	case err != nil || request.State != forge.Open:
		return err
	}
	var moved []string
	for _, m := range r.all {
		if m.track.Namespace == r.tracks[0].track.Namespace {
			moved = append(moved, m.track.Name)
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
