package schedule

import "time"

// A tag is restless once it has moved restlessRun times with less than restlessGap between. Its
// pin then waits until it has been still that long, or for maxDamping.
const (
	restlessRun = 4
	restlessGap = 4 * time.Second
	maxDamping  = 10 * time.Second
)

// Streak counts how often in a row a pin has changed without a pause.
type Streak struct {
	pin   string
	moved time.Time
	run   int
}

// With returns the streak after a look at the pin.
func (s Streak) With(pin string, now time.Time) Streak {
	switch {
	case pin == s.pin:
		return s
	case !s.Over(now):
		return Streak{pin, now, s.run + 1}
	default:
		return Streak{pin, now, 1}
	}
}

// Restless reports whether the pin is likely to be replaced in a moment.
func (s Streak) Restless(now time.Time) bool { return s.run > restlessRun && !s.Over(now) }

// Over reports whether the streak is no longer worth remembering.
func (s Streak) Over(now time.Time) bool { return now.Sub(s.moved) >= restlessGap }
