package gitsync

import (
	"context"
	"errors"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/internal/branch"
	"imagetrack.dev/imagetrack/internal/fault"
	"imagetrack.dev/imagetrack/internal/gitplan"
	"imagetrack.dev/imagetrack/internal/pullrequest"
)

// plan works out what a track wants from the branch, after recording what a
// person has done there. It returns the track as it is stored then.
func (s *Syncer) plan(ctx context.Context, base pullrequest.Base, p pullrequest.Party) (*v1alpha1.ImageTrack, gitplan.Plan, error) {
	unjudged := gitplan.Plan{Judgement: gitplan.Unjudged}
	in := gitplan.Input{Track: p.Track, Rules: p.Rules, Tip: base.Tip, Survey: base.View.Survey(p.Claim), Now: time.Now()}
	// An adoption and a revert are each recorded once, so this ends.
	for {
		var err error
		if in.Disturbed() {
			if in.Past, err = readPast(ctx, base, p.Claim, in.Track.Status.Git); err != nil {
				return in.Track, unjudged, err
			}
		}
		plan := gitplan.Next(in)
		if plan.Fault != nil {
			return in.Track, plan, fault.Error(*plan.Fault)
		}
		if !plan.RecordFirst {
			return in.Track, plan, nil
		}
		report := gitplan.Report{Plan: plan, Tip: in.Tip, Survey: in.Survey}
		stored, err := s.Tracks.Amend(ctx, in.Track, func(track *v1alpha1.ImageTrack) { report.Record(track, in.Now) })
		if err != nil {
			return in.Track, unjudged, err
		}
		in.Track = stored
	}
}

// readPast reads what happened to a delivered digest since the commit that status names.
func readPast(ctx context.Context, base pullrequest.Base, claim *branch.Claim, git *v1alpha1.GitStatus) (past gitplan.Past, err error) {
	commits, descends, err := base.Clone.Since(ctx, git.Commit, base.Tip.Commit)
	if !descends {
		return past, err
	}
	for _, info := range commits {
		commit := gitplan.Commit{Message: info.Message}
		if len(info.Parents) > 0 && gitplan.SaysRevert(info.Message) {
			switch replacements, err := base.View.Replacements(claim, info.Parents[0], info.Hash, git.Digest); {
			case errors.Is(err, gitops.ErrUnknownCommit):
				commit.Effect = gitplan.Untold
			case err != nil:
				return past, err
			case len(replacements) > 0:
				commit.Effect = gitplan.TookItOut
			}
		}
		past.Commits = append(past.Commits, commit)
	}
	past.Replacements, err = base.View.Replacements(claim, git.Commit, base.Tip.Commit, git.Digest)
	return past, err
}
