package pullrequest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/proposal"
)

// applyExtras gives a request at rest its labels, reviewers and automatic merge,
// and returns those that it now has. The merge comes last: a label may hold it back.
func (v *visit) applyExtras(ctx context.Context, applied proposal.Extras) (proposal.Extras, error) {
	f, wanted := &v.facts, v.facts.WantedExtras()
	labels, reviewers := without(wanted.Labels, applied.Labels), without(wanted.Reviewers, applied.Reviewers)
	if !f.Open() || f.Head == nil || v.inOthersHands() || len(labels)+len(reviewers) == 0 && wanted.AutoMerge == applied.AutoMerge {
		return applied, nil
	}
	number := f.Request.Number
	err := v.withBackoff(fmt.Sprint("extras ", number, f.Head.Commit), func() error {
		if applied.AutoMerge && !wanted.AutoMerge {
			if err := v.session.CancelAutoMerge(ctx, number); err != nil {
				return err
			}
			applied.AutoMerge = false
		}
		if len(labels) > 0 {
			if err := v.session.AddLabels(ctx, number, labels); err != nil {
				return err
			}
			applied.Labels = wanted.Labels
		}
		if len(reviewers) > 0 {
			if err := v.session.AddReviewers(ctx, number, reviewers); err != nil {
				return err
			}
			applied.Reviewers = wanted.Reviewers
		}
		if wanted.AutoMerge && !applied.AutoMerge {
			if err := v.autoMerge(ctx); err != nil {
				return err
			}
			applied.AutoMerge = true
			v.result.retrySoon() // It may be merged already.
		}
		return nil
	})
	if errors.Is(err, forge.ErrNotReady) {
		// Waiting for checks is no fault.
		for _, p := range v.parties {
			v.result.Remarks[p.Track.UID] = "waiting to " + err.Error()
		}
		return applied, nil
	}
	return applied, err
}

func (v *visit) autoMerge(ctx context.Context) error {
	if err := v.confirm(ctx); err != nil {
		return err
	}
	return v.session.AutoMerge(ctx, v.facts.Request.Number, v.facts.Head.Commit)
}

func without(all, done []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(done, item) })
}
