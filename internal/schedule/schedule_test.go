package schedule

import (
	"fmt"
	"testing"
	"time"
)

func TestSlotsSpreadImagesOverTheInterval(t *testing.T) {
	now, tenths := time.Unix(1_900_000_000, 0), map[time.Duration]int{}
	for i := range 1000 {
		key := fmt.Sprintf("registry.example.com/app-%d:dev", i)
		start, end := Slot(key, time.Minute, now)
		if next, _ := Slot(key, time.Minute, end); start.After(now) || !end.After(now) || !next.Equal(end) {
			t.Fatalf("%s: %v to %v, then %v", key, start, end, next)
		}
		tenths[now.Sub(start)/(6*time.Second)]++
	}
	for tenth := range time.Duration(10) {
		if n := tenths[tenth]; n < 50 || n > 150 {
			t.Errorf("%d of 1000 images poll in tenth %d", n, tenth)
		}
	}
}

func TestPollsStartAtAFewTimesInEachPeriod(t *testing.T) {
	now, starts := time.Unix(1_700_000_000, 0), map[time.Time]bool{}
	for i := range 10_000 {
		start, _ := Slot(fmt.Sprint("example.com/app-", i), time.Minute, now)
		starts[start] = true
	}
	if len(starts) != slotsPerPeriod {
		t.Errorf("10,000 images poll at %d times, want %d", len(starts), slotsPerPeriod)
	}
}
