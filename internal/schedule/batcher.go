package schedule

import "time"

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
	// Restless counts those of them whose tag keeps moving.
	Restless int
	// Coming counts the tracks whose poll was requested and has not ended.
	Coming int
	// Urgent is true if one of the pins is a rollback.
	Urgent bool
}

// Batcher lets a lone change go out at once, and batches a stream of changes.
type Batcher struct {
	// waiting is since when pins have been ready, and grown when their number last rose.
	waiting, grown time.Time
	ready          int

	committed time.Time
	run       int
	streaming bool
}

// Wait returns how long to wait before asking again, or zero to go ahead.
func (b *Batcher) Wait(backlog Backlog, now time.Time) time.Duration {
	if b.waiting.IsZero() {
		b.waiting, b.ready = now, 0
		if now.Sub(b.committed) > streamPause {
			b.run, b.streaming = 0, false
		}
	}
	if backlog.Ready > b.ready {
		b.ready, b.grown = backlog.Ready, now
	}
	b.streaming = b.streaming || backlog.Ready >= streamSize
	stretch := min(max(backlog.Tracks/tracksPerStretch, 1), maxStretch)
	switch waited := now.Sub(b.waiting); {
	case backlog.Ready == 0 || backlog.Urgent:
	case backlog.Restless == backlog.Ready && waited < maxDamping:
		return 10 * glance
	case b.streaming && now.Sub(b.grown) < streamPause && waited < time.Duration(stretch)*maxDelay:
		return time.Duration(10*stretch) * glance
	case !b.streaming && backlog.Coming > 0 && waited < gatherTime:
		return glance
	}
	b.waiting = time.Time{}
	return 0
}

// Waiting reports whether the last answer of Wait was to wait.
func (b *Batcher) Waiting() bool { return !b.waiting.IsZero() }

// Committed notes a commit, and whether more pins had arrived by the time it landed.
func (b *Batcher) Committed(more bool, now time.Time) {
	b.committed = now
	b.run++
	// A stream that was committed because it paused is over.
	flowing := b.streaming && b.ready > 1 && now.Sub(b.grown) < streamPause
	b.streaming = flowing || more && b.run > 1 || b.run >= streamRun
}
