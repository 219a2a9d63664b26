package workload

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/rollout"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

const (
	// fewWorkloads is how many a track can have, and still get a status write for each report.
	fewWorkloads = 8
	// delayPerWorkload is how long progress waits, for each workload of the track: 3 s for 200.
	delayPerWorkload = 15 * time.Millisecond
	// writeRetry is the pause after a write of progress that failed.
	writeRetry = 5 * time.Second
)

// Wide reports whether a track has so many workloads that they share status writes, and let other tracks go first.
func Wide(track *v1alpha1.ImageTrack) bool { return len(track.Status.Workloads) > fewWorkloads }

// batches hold the progress of wide tracks' workloads back, for one shared status
// write. A crash loses only what the next passes derive again.
type batches struct {
	mutex   sync.Mutex
	byTrack map[types.UID]*batch
}

type batch struct {
	writing sync.Mutex
	// progress belongs to the mutex of batches.
	progress map[Key]*rollout.Report
}

// record writes a report now, unless it is only the progress of one workload among many.
func (d *Driver) record(ctx context.Context, report *rollout.Report) error {
	enter := func(track *v1alpha1.ImageTrack) { report.Record(track, d.Clock.Now()) }
	if !Wide(report.Track) && !d.batches.has(report.Track.UID) {
		_, err := d.Tracks.Update(ctx, report.Track, enter)
		return err
	}
	if report.Urgent(d.newest(ctx, report.Track), d.Clock.Now()) {
		b := d.batchOf(ctx, report.Track, nil)
		b.writing.Lock()
		defer b.writing.Unlock()
		// Another workload may have brought the same news meanwhile.
		if track := d.newest(ctx, report.Track); report.Urgent(track, d.Clock.Now()) {
			return d.write(ctx, b, track, enter)
		}
	}
	d.batchOf(ctx, report.Track, report.Progress())
	return nil
}

// newest returns a track as it is stored now. If it is gone, a write to the old version says so.
func (d *Driver) newest(ctx context.Context, old *v1alpha1.ImageTrack) *v1alpha1.ImageTrack {
	if track, _ := d.Tracks.Get(ctx, client.ObjectKeyFromObject(old)); track != nil && track.UID == old.UID {
		return track
	}
	return old
}

// batchOf returns a track's batch, with the progress added if there is any.
func (d *Driver) batchOf(ctx context.Context, track *v1alpha1.ImageTrack, progress *rollout.Report) *batch {
	d.batches.mutex.Lock()
	defer d.batches.mutex.Unlock()
	if d.batches.byTrack == nil {
		d.batches.byTrack = map[types.UID]*batch{}
	}
	b := d.batches.byTrack[track.UID]
	if b == nil {
		b = &batch{progress: map[Key]*rollout.Report{}}
		d.batches.byTrack[track.UID] = b
		go d.drain(ctx, b, track)
	}
	if progress != nil {
		b.progress[Key{Namespace: track.Namespace, Kind: progress.Status.Kind, Name: progress.Status.Name}] = progress
	}
	return b
}

// drain writes a batch after each delay, until it is empty.
func (d *Driver) drain(ctx context.Context, b *batch, track *v1alpha1.ImageTrack) {
	delay := time.Duration(len(track.Status.Workloads)) * delayPerWorkload
	for pause := delay; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		b.writing.Lock()
		err := d.write(ctx, b, d.newest(ctx, track), func(*v1alpha1.ImageTrack) {})
		b.writing.Unlock()
		pause = delay
		if trackstore.IgnoreOutdated(err) != nil {
			log.FromContext(ctx).Error(err, "Could not record the progress of workloads", "track", track.Name)
			pause = writeRetry
		}
		if d.batches.dropIfEmpty(track.UID) {
			return
		}
	}
}

// write stores a batch and then one more change, in one write, and lets go of what it has stored.
func (d *Driver) write(ctx context.Context, b *batch, track *v1alpha1.ImageTrack, more trackstore.Change) error {
	d.batches.mutex.Lock()
	written := maps.Clone(b.progress)
	d.batches.mutex.Unlock()
	_, err := d.Tracks.Update(ctx, track, func(track *v1alpha1.ImageTrack) {
		for _, progress := range written {
			progress.Record(track, d.Clock.Now())
		}
		more(track)
	})
	if trackstore.IgnoreOutdated(err) == nil {
		d.batches.mutex.Lock()
		defer d.batches.mutex.Unlock()
		maps.DeleteFunc(b.progress, func(key Key, progress *rollout.Report) bool { return written[key] == progress })
	}
	return err
}

func (b *batches) has(track types.UID) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.byTrack[track] != nil
}

func (b *batches) dropIfEmpty(track types.UID) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.byTrack[track].progress) > 0 {
		return false
	}
	delete(b.byTrack, track)
	return true
}

// of returns a workload's progress that is not yet written, by track.
func (b *batches) of(key Key) map[types.UID]*rollout.Report {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	held := map[types.UID]*rollout.Report{}
	for uid, batch := range b.byTrack {
		if progress := batch.progress[key]; progress != nil {
			held[uid] = progress
		}
	}
	return held
}
