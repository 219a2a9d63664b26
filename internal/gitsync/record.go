package gitsync

import (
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
}

func outcomesOf(parties []pullrequest.Party, deliveries []delivery) []outcome {
	outcomes := make([]outcome, len(deliveries))
	for i, d := range deliveries {
		track := parties[d.party].Track
		outcomes[i] = outcome{d, client.ObjectKeyFromObject(track), track.UID, track.Status.Image, track.Generation}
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
			if track, change := s.changeFor(ctx, o); track != nil {
				writers.Go(func() error {
					_, err := s.Tracks.Update(ctx, track, change)
					return trackstore.IgnoreOutdated(err)
				})
			}
		}
	}
	if err := writers.Wait(); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Could not record a pass over the repository")
		res.unrecorded = true
	}
	return res
}

// changeFor returns an outcome's track with the change to its status, or nil if there is none.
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
		return nil, nil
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
