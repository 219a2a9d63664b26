package rollout

import (
	"cmp"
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

// Pods are not watched, so a rollout looks again: soon while it moves, and less
// often while it waits for something that may take long.
const (
	pollMoving  = 2 * time.Second
	pollWaiting = 5 * time.Second
	pollStalled = 10 * time.Minute
)

// lookAgain asks for another pass within a span of time.
func (p *planner) lookAgain(within time.Duration) {
	if within = max(within, time.Millisecond); p.step.Wait == 0 || within < p.step.Wait {
		p.step.Wait = within
	}
}

// poll asks for another look at the pods.
func (p *planner) poll(interval time.Duration) {
	p.polling = min(cmp.Or(p.polling, interval), interval)
}

// stall says that the rollout has stopped. A pod that recovers changes the workload's status, so polling may die down.
func (p *planner) stall(limits settings) {
	p.stalled = true
	p.poll(pollWaiting)
	p.awaitSoaks(limits)
}

// schedulePoll slows polling down for workloads whose pods are costly to list, and the longer a rollout has stood still.
func (p *planner) schedulePoll() {
	if p.polling == 0 {
		return
	}
	interval := p.polling * time.Duration(1+len(p.Pods)/200)
	if p.stalled && p.polling > pollPulls && !p.step.Writes() {
		var moved time.Time
		for i := range p.Pods {
			moved = later(moved, later(p.Pods[i].Created, p.Pods[i].Deadline))
		}
		interval = max(interval, min(p.now.Sub(moved)/4, pollStalled))
	}
	p.lookAgain(interval)
}
