// Package schedule says when things are due: polls, retries and commits.
package schedule

import (
	"context"
	"hash/fnv"
	"time"
)

// slotsPerPeriod is how many times a period has at which polls start. Waking up
// costs more than a poll does, so many start together.
const slotsPerPeriod = 20

// Slot returns the bounds of the period that holds now. Periods are offset by a
// hash of the key, so that all tracks of one image poll together and share a
// request, while different images spread out.
func Slot(key string, period time.Duration, now time.Time) (start, end time.Time) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key))
	// FNV mixes the last bytes poorly, and names differ in just those.
	offset := int64(hash.Sum64()*0x9e3779b97f4a7c15>>32%slotsPerPeriod) * int64(period/slotsPerPeriod)
	start = now.Add(-time.Duration((now.UnixNano() + offset) % int64(period)))
	return start, start.Add(period)
}

const maxRetry = time.Minute

// Retry is how long to wait before trying again what has been failing since
// then. It doubles, and needs no memory besides the condition's transition time.
func Retry(since time.Time, interval time.Duration, now time.Time) time.Duration {
	return min(max(now.Sub(since), time.Second), interval, maxRetry)
}

// Sleep waits for a duration, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// Earlier returns the earlier of two times, of which a zero one means never.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
