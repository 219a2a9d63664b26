package gitsync

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/fault"
	"imagetrack.dev/imagetrack/internal/gitplan"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/pullrequest"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

// outcome is a delivery that only names its track. Recording thousands takes so
// long that the cache replaces most of them, and both versions would be in memory.
type outcome struct {
	delivery

	key        client.ObjectKey
	uid        types.UID
	image      string
	generation int64
	// seen is set once status agrees with the tip.
	seen gitplan.Seen
}

func outcomesOf(parties []pullrequest.Party, deliveries []delivery) []outcome {
	outcomes := make([]outcome, len(deliveries))
	for i, d := range deliveries {
		track := parties[d.party].Track
		outcomes[i] = outcome{
			delivery: d, key: client.ObjectKeyFromObject(track), uid: track.UID, image: track.Status.Image, generation: track.Generation,
		}
	}
	return outcomes
}

// recordNow stores reports in the middle of a pass.
func (s *Syncer) recordNow(ctx context.Context, parties []pullrequest.Party, deliveries []delivery) {
	for i := range deliveries {
		d := &deliveries[i]
		p := &parties[d.party]
		stored, err := s.Tracks.Amend(ctx, p.Track, func(track *v1alpha1.ImageTrack) { d.Record(track, time.Now()) })
		if err != nil {
			d.err = err
			continue
		}
		p.Track, d.recorded = stored, true
		if git := stored.Status.Git; git != nil {
			d.named = git.Commit
		}
	}
}

// record writes each track's git section and GitSynced, if they changed. Credentials
// that were refused are reported only if they are fresh.
func (s *Syncer) record(ctx context.Context, outcomes []outcome, fresh bool) (res result) {
	var writers errgroup.Group
	writers.SetLimit(trackstore.MaxWrites)
	for i := range outcomes {
		o := &outcomes[i]
		res.committed = res.committed || o.Pushed
		res.retryAfter = max(res.retryAfter, gitops.RetryAfter(o.err))
		switch {
		case !fresh && mayBeRotated(o.err):
			res.rereadSecrets = true
		case errors.Is(o.err, trackstore.ErrUnrecorded):
			writers.Go(func() error { return trackstore.IgnoreOutdated(o.err) })
		default:
			track, change := s.changeFor(ctx, o)
			if change == nil {
				o.agreesWith(track)
				continue
			}
			writers.Go(func() error {
				stored, err := s.Tracks.Update(ctx, track, change)
				o.agreesWith(stored)
				return trackstore.IgnoreOutdated(err)
			})
		}
	}
	if err := writers.Wait(); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Could not record a pass over the repository")
		res.unrecorded = true
	}
	return res
}

// agreesWith notes that a track's status has the outcome.
func (o *outcome) agreesWith(track *v1alpha1.ImageTrack) {
	if track != nil && track.Status.Git != nil && o.Survey != nil && o.Judgement != gitplan.Unjudged {
		o.seen = gitplan.Seen{Tip: o.Tip.Commit, Named: cmp.Or(o.named, track.Status.Git.Commit)}
	}
}

// changeFor returns an outcome's track, unless it is gone, and the change to its status, if there is one.
func (s *Syncer) changeFor(ctx context.Context, o *outcome) (*v1alpha1.ImageTrack, trackstore.Change) {
	track, _ := s.Tracks.Get(ctx, o.key) // The cache fails only for a track that is gone.
	if track == nil || track.UID != o.uid || track.Status.Image != o.image {
		return nil, nil
	}
	synced, report := o.finding(), o.Report
	if o.recorded {
		report = gitplan.Report{}
	}
	if !report.Changes(track, synced, time.Now()) {
		return track, nil
	}
	return track, func(track *v1alpha1.ImageTrack) {
		report.Record(track, time.Now())
		if track.Generation == o.generation {
			ledger.SetCondition(track, v1alpha1.ConditionGitSynced, synced, time.Now())
		}
	}
}

func (d *delivery) finding() ledger.Finding {
	if d.err != nil {
		return fault.Explain(d.err, v1alpha1.ReasonGitUnavailable)
	}
	return d.Synced(d.remark)
}

func mayBeRotated(err error) bool {
	return errors.Is(err, gitops.ErrAuth) || errors.Is(err, gitops.ErrRepositoryNotFound) || errors.Is(err, gitops.ErrHostKey) ||
		errors.Is(err, forge.ErrAuth)
}
