package rollout

import (
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
)

// wait is what a rollout's timeout runs for. The zero value stops the clock.
type wait struct {
	v1alpha1.RolloutWait
	// what is for people, and reads on from "waiting for".
	what string
}

func waitFor(event v1alpha1.WaitEvent, subject, what string) wait {
	return wait{v1alpha1.RolloutWait{Event: event, Subject: subject}, what}
}

// waitsFor reports whether the clock runs for a wait. One that does not say what it runs for is carried on.
func (t *party) waitsFor(w wait) bool {
	return t.Status.Since != nil && (t.Status.Wait == nil || *t.Status.Wait == w.RolloutWait)
}

// waited is how long the tracks have been waiting for something, without a break.
func (p *planner) waited(involved []*party, w wait) time.Duration {
	var since time.Time
	for _, t := range involved {
		if !t.waitsFor(w) {
			return 0
		}
		since = later(since, t.Status.Since.Time)
	}
	// Since is rounded down to seconds.
	return max(p.now.Sub(since)-time.Second, 0)
}

func (p *planner) startClock(t *party, w wait) {
	if w.Event == "" {
		t.stopClock()
		return
	}
	if !t.waitsFor(w) {
		t.Status.Since = new(ledger.Stamp(p.now))
	}
	t.Status.Wait, t.Status.WaitingFor = &w.RolloutWait, w.what
}

func (t *party) stopClock() { t.Status.Wait, t.Status.WaitingFor, t.Status.Since = nil, "", nil }
