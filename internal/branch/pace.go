package branch

import (
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
)

const (
	// glance is how often a waiting pass looks at the backlog again.
	glance = 25 * time.Millisecond
	// A few pins wait this long for others that are being looked up.
	gatherTime = 250 * time.Millisecond
	// A stream is committed once it has paused for streamPause, or after maxDelay.
	streamPause = 2 * time.Second
	maxDelay    = 12 * time.Second
	// A look at the backlog and a commit each cost in line with the repository's
	// tracks, so both get rarer for each tracksPerStretch, up to maxStretch times.
	tracksPerStretch = 1000
	maxStretch       = 5
	// So many pins at once are a stream, and so are so many commits without a pause.
	streamSize = 8
	streamRun  = 32
)

// Backlog is the work that waits for one repository.
type Backlog struct {
	// Tracks counts all of the repository's tracks.
	Tracks int
	// Ready counts the pins that could be committed now.
	Ready int
	// Coming counts the tracks whose poll was requested and has not ended.
	Coming int
	// Urgent is true if one of the pins is a rollback.
	Urgent bool
}

// Pace lets a lone change go out at once, and batches a stream of changes.
type Pace struct {
	// waiting is since when pins have been ready, and grown when their number last rose.
	waiting, grown time.Time
	ready          int

	committed time.Time
	run       int
	streaming bool
}

// Wait returns how long to wait before asking again, or zero to go ahead.
func (p *Pace) Wait(backlog Backlog, now time.Time) time.Duration {
	if p.waiting.IsZero() {
		p.waiting, p.ready = now, 0
		if now.Sub(p.committed) > streamPause {
			p.run, p.streaming = 0, false
		}
	}
	if backlog.Ready > p.ready {
		p.ready, p.grown = backlog.Ready, now
	}
	p.streaming = p.streaming || backlog.Ready >= streamSize
	stretch := min(max(backlog.Tracks/tracksPerStretch, 1), maxStretch)
	switch waited := now.Sub(p.waiting); {
	case backlog.Ready == 0 || backlog.Urgent:
	case p.streaming && now.Sub(p.grown) < streamPause && waited < time.Duration(stretch)*maxDelay:
		return time.Duration(10*stretch) * glance
	case !p.streaming && backlog.Coming > 0 && waited < gatherTime:
		return glance
	}
	p.waiting = time.Time{}
	return 0
}

// Committed notes a commit, and whether more pins had arrived by the time it landed.
func (p *Pace) Committed(more bool, now time.Time) {
	p.committed = now
	p.run++
	// A stream that was committed because it paused is over.
	flowing := p.streaming && p.ready > 1 && now.Sub(p.grown) < streamPause
	p.streaming = flowing || more && p.run > 1 || p.run >= streamRun
}

// BacklogOf counts the work that some tracks have for their repository.
func BacklogOf(tracks []*v1alpha1.ImageTrack) Backlog {
	backlog := Backlog{Tracks: len(tracks)}
	for _, track := range tracks {
		if !track.Spec.Suspend && (ledger.Requested(track) || !ledger.Observed(track)) {
			backlog.Coming++
		}
		pin := ledger.Deliverable(track)
		if pin == nil || pin.Digest == ledger.DeliveredDigest(track) {
			continue
		}
		synced, request := ledger.Condition(track, v1alpha1.ConditionGitSynced), ledger.OpenPullRequest(track)
		switch {
		case synced != nil && synced.Reason != v1alpha1.ReasonSucceeded:
		case request != nil && (request.Digest == pin.Digest || request.Frozen):
		case !ledger.Prepared(track, pin.Digest):
		default:
			backlog.Ready++
			backlog.Urgent = backlog.Urgent || ledger.IsReturn(track)
		}
	}
	return backlog
}
