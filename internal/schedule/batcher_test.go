package schedule

import (
	"strconv"
	"testing"
	"time"
)

// commitsFor plays pins that become ready at a steady rate against a server that
// takes 50 ms for a push, and returns the commits and the last pin's delay.
func commitsFor(pins int, every time.Duration) (commits int, delay time.Duration) {
	var batcher Batcher
	start := time.Unix(1_900_000_000, 0)
	now := start
	arrived := func() int { return min(pins, int(now.Sub(start)/every)+1) }
	for done := 0; done < pins; {
		if arrived() == done {
			now = start.Add(time.Duration(done) * every)
		}
		if wait := batcher.Wait(Backlog{Tracks: pins, Ready: arrived() - done}, now); wait > 0 {
			now = now.Add(wait)
			continue
		}
		done, now = arrived(), now.Add(50*time.Millisecond)
		batcher.Committed(arrived() > done, now)
		commits++
	}
	return commits, now.Sub(start.Add(time.Duration(pins-1) * every))
}

func TestLoneChangesGoAtOnceAndStreamsAreBatched(t *testing.T) {
	for _, c := range []struct {
		pins, mostCommits int
		every, mostDelay  time.Duration
	}{
		{30, 30, 200 * time.Millisecond, 50 * time.Millisecond},
		{100, 100, 3 * time.Second, 50 * time.Millisecond},
		{1000, 3, 2 * time.Millisecond, 3 * time.Second},
		{1000, 7, 45 * time.Millisecond, 3 * time.Second},
		{1000, 52, 200 * time.Millisecond, 3 * time.Second},
		{10_000, 8, 25 * time.Millisecond, 4 * time.Second},
	} {
		if commits, delay := commitsFor(c.pins, c.every); commits > c.mostCommits || delay > c.mostDelay {
			t.Errorf("%d pins, one every %v: %d commits, the last after %v", c.pins, c.every, commits, delay)
		}
	}
}

func TestARollbackDoesNotWaitForAStream(t *testing.T) {
	var batcher Batcher
	if now := time.Now(); batcher.Wait(Backlog{Ready: 100}, now) == 0 || batcher.Wait(Backlog{Ready: 101, Urgent: true}, now) != 0 {
		t.Error("want a wait for the stream, and none once it holds a rollback")
	}
}

// commitsOfOneTag moves a tag at a steady rate, and returns the commits and the last digest's delay.
func commitsOfOneTag(moves int, every time.Duration) (commits int, delay time.Duration) {
	var batcher Batcher
	var streak Streak
	start := time.Unix(1_900_000_000, 0)
	now := start
	for committed := 0; committed < moves; now = now.Add(glance) {
		current := min(moves, int(now.Sub(start)/every)+1)
		if current == committed {
			continue
		}
		backlog := Backlog{Tracks: 1, Ready: 1}
		if streak = streak.With(strconv.Itoa(current), now); streak.Restless(now) {
			backlog.Restless++
		}
		if batcher.Wait(backlog, now) == 0 {
			batcher.Committed(false, now)
			committed, commits, delay = current, commits+1, now.Sub(start.Add(time.Duration(current-1)*every))
		}
	}
	return commits, delay
}

func TestARestlessTagIsDamped(t *testing.T) {
	for _, c := range []struct {
		moves, mostCommits int
		every, mostDelay   time.Duration
	}{
		{4, 4, time.Second, 0},
		{20, 20, 5 * time.Second, 0},
		{90, 14, time.Second, 5 * time.Second},
	} {
		if commits, delay := commitsOfOneTag(c.moves, c.every); commits > c.mostCommits || delay > c.mostDelay {
			t.Errorf("%d moves, one every %v: %d commits, the last after %v", c.moves, c.every, commits, delay)
		}
	}
}

func TestABatcherSaysThatItWaitsHoweverLongItsGlances(t *testing.T) {
	for _, tracks := range []int{10, 10_000} {
		var b Batcher
		now, stream := time.Unix(1_900_000_000, 0), Backlog{Tracks: tracks, Ready: streamSize}
		if wait := b.Wait(stream, now); wait == 0 || !b.Waiting() {
			t.Errorf("a stream among %d tracks waits for %s, and Waiting is %t", tracks, wait, b.Waiting())
		}
		if wait := b.Wait(stream, now.Add(streamPause)); wait != 0 || b.Waiting() {
			t.Errorf("after its pause it waits for %s, and Waiting is %t", wait, b.Waiting())
		}
	}
}
