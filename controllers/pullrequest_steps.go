package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/proposal"
)

// maxReplicationLag is how long Git may lag behind a merge that the forge's API reports.
const maxReplicationLag = 30 * time.Second

// perform takes one step, and brings the facts up to date.
func (r *proposalPass) perform(ctx context.Context, step proposal.Step) (err error) {
	f := &r.facts
	switch step.Action {
	case proposal.Rest:
		return nil
	case proposal.Settle:
		return r.settle(ctx)
	case proposal.Push:
		return r.pushProposal(ctx, step.Record)
	case proposal.Delete:
		if err = r.pushRef(ctx, gitops.Update{Branch: f.Branch, Old: f.Head.Commit}); err == nil {
			f.Head = nil
		}
		return err
	case proposal.Create:
		title, body := f.Describe()
		request, err := r.session.Create(ctx, forge.NewRequest{Branch: f.Branch, Base: f.Base, Title: title, Body: body})
		if err == nil {
			f.Request, f.Approvals, f.Closing, r.fresh = &request, nil, nil, true
		}
		return err
	case proposal.Describe:
		title, body := f.Describe()
		err = r.session.Edit(ctx, f.Request.Number, title, body)
	case proposal.Announce:
		err = r.announce(ctx, step)
	case proposal.Close:
		err = r.session.Close(ctx, f.Request.Number)
	}
	if err != nil {
		return err
	}
	return r.reread(ctx)
}

func (r *proposalPass) announce(ctx context.Context, step proposal.Step) error {
	f := &r.facts
	// Not every forge ties an automatic merge to the commit that it was asked for.
	if f.Open() && slices.ContainsFunc(f.Members, func(m proposal.Member) bool { return m.AutoMerges(f.Branch) }) {
		if err := r.session.CancelAutoMerge(ctx, f.Request.Number); err != nil {
			return err
		}
	}
	return r.session.Edit(ctx, f.Request.Number, f.Request.Title, f.Announcement(step))
}

func (r *proposalPass) pushProposal(ctx context.Context, record *proposal.Record) error {
	f := &r.facts
	head, err := r.build(record)
	switch {
	case errors.Is(err, errDropped):
		return nil
	case errors.Is(err, gitops.ErrNoChange) && f.Open():
		// What was left belongs to tracks for which the base branch had not been read.
		if err := r.perform(ctx, proposal.Withdrawal()); err != nil || !f.Open() {
			return err
		}
		return r.perform(ctx, proposal.Step{Action: proposal.Close})
	case err != nil:
		return err
	}
	// An approval or a person's request to merge must not carry other digests into the base.
	if f.Open() && len(record.Rebuilds) == 0 {
		if err := r.session.CancelAutoMerge(ctx, f.Request.Number); err != nil {
			return err
		}
		if err := r.report(ctx, r.withoutAutoMerge(), false); err != nil {
			return err
		}
	}
	update := gitops.Update{Branch: f.Branch, New: head.Commit, Replace: true}
	if f.Head != nil {
		update.Old = f.Head.Commit
	}
	if err := r.pushRef(ctx, update); err != nil {
		return err
	}
	r.memo.head, f.Head = head, new(head.Head)
	if f.Open() {
		return r.reread(ctx)
	}
	return nil
}

func (r *proposalPass) withoutAutoMerge() proposal.Extras {
	extras := r.facts.AppliedExtras()
	extras.AutoMerge = false
	return extras
}

// settle records how the request ended. What that means depends on the base
// branch, which was read before the request, so it must not have moved since.
func (r *proposalPass) settle(ctx context.Context) error {
	tip, err := r.clone.Fetch(ctx, r.key.branch)
	if err != nil && !errors.Is(err, gitops.ErrBranchNotFound) {
		return err
	}
	if tip.Commit != r.tip.Commit {
		return errAgain
	}
	for i, m := range r.tracks {
		described := r.facts.Members[i]
		undone, err := r.undoneMerge(ctx, described)
		if err != nil {
			return err
		}
		err = r.store(ctx, m, func(track *v1alpha1.ImageTrack) {
			// Once status no longer has the request open, nothing else would tell its merge from a revert.
			if !described.Unknown && !described.Left && !m.unjudged && ledger.OpenPullRequest(track) != nil {
				r.describe(m, track)
			}
			r.facts.Settled(described, track, r.clock.Now())
			if undone != nil && track.Status.Git != nil {
				git := track.Status.Git
				git.Tag, git.Digest, git.Commit = undone.Tag, undone.Digest, r.facts.Request.Merge
				ledger.Enter(track, r.clock.Now(), ledger.Delivered{Pin: undone})
			}
		})
		if err != nil {
			return err
		}
		if undone != nil {
			// The next pass compares the branch with the merge, as if this one had seen it.
			m.unjudged, r.again = true, true
		}
	}
	r.settled = true
	r.describeMembers()
	if slices.ContainsFunc(r.session.open, func(other forge.Request) bool {
		return other.Branch == r.facts.Branch && other.Number != r.facts.Request.Number
	}) {
		return errAgain // A later request uses the branch.
	}
	return nil
}

// undoneMerge returns a pin that was merged and taken out again between two passes.
func (r *proposalPass) undoneMerge(ctx context.Context, m proposal.Member) (*v1alpha1.Pin, error) {
	pin, vanished := r.facts.Vanished(m)
	if !vanished {
		return nil, nil
	}
	_, merged, err := r.clone.Since(ctx, r.facts.Request.Merge, r.tip.Commit)
	switch {
	case merged:
		return &v1alpha1.Pin{Tag: pin.Tag, Digest: pin.Digest}, nil
	case err == nil && r.clock.Since(r.facts.Request.Updated).Abs() < maxReplicationLag:
		return nil, errAgain
	default:
		return nil, err
	}
}

// applyExtras gives a request at rest its labels, reviewers and automatic merge,
// and returns those that it now has. The merge comes last: a label may hold it back.
func (r *proposalPass) applyExtras(ctx context.Context, applied proposal.Extras) (proposal.Extras, error) {
	f, wanted := &r.facts, r.facts.WantedExtras()
	labels, reviewers := without(wanted.Labels, applied.Labels), without(wanted.Reviewers, applied.Reviewers)
	if !f.Open() || f.Head == nil || r.inOthersHands() || len(labels)+len(reviewers) == 0 && wanted.AutoMerge == applied.AutoMerge {
		return applied, nil
	}
	number := f.Request.Number
	err := r.paced(fmt.Sprint("extras ", number, f.Head.Commit), func() error {
		if applied.AutoMerge && !wanted.AutoMerge {
			if err := r.session.CancelAutoMerge(ctx, number); err != nil {
				return err
			}
			applied.AutoMerge = false
		}
		if len(labels) > 0 {
			if err := r.session.AddLabels(ctx, number, labels); err != nil {
				return err
			}
			applied.Labels = wanted.Labels
		}
		if len(reviewers) > 0 {
			if err := r.session.AddReviewers(ctx, number, reviewers); err != nil {
				return err
			}
			applied.Reviewers = wanted.Reviewers
		}
		if wanted.AutoMerge && !applied.AutoMerge {
			if err := r.session.AutoMerge(ctx, number, f.Head.Commit); err != nil {
				return err
			}
			applied.AutoMerge, r.again = true, true // It may be merged already.
		}
		return nil
	})
	if errors.Is(err, forge.ErrNotReady) {
		// Waiting for checks is no fault.
		for _, m := range r.tracks {
			m.remark = "waiting to " + err.Error()
		}
		return applied, nil
	}
	return applied, err
}

func without(all, done []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(done, item) })
}
