package lab

import "time"

// Patience is how long Eventually waits. It is sized for a heavily loaded
// machine, and only a failing test spends it.
const Patience = 2 * time.Minute

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 250 * time.Millisecond
)

// Eventually waits until check returns nil, and fails with its last error.
func Eventually(t T, what string, check func() error) {
	t.Helper()
	Within(t, Patience, what, check)
}

// Within is Eventually for what needs longer than Patience.
func Within(t T, limit time.Duration, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(limit)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) || t.Context().Err() != nil {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(pause)
	}
}

// Consistently fails if check returns an error at any time during the period.
func Consistently(t T, period time.Duration, what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(period); ; time.Sleep(longestPause) {
		if err := check(); err != nil {
			t.Fatalf("%s did not hold: %v", what, err)
		}
		if time.Now().After(deadline) {
			return
		}
	}
}
