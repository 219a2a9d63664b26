package rollout

import (
	"fmt"
	"slices"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

var wholeRollout = waitFor(v1alpha1.WaitProgress, "", "the rollout to finish")

// judge follows a workload that its own controller rolls.
func (p *planner) judge() {
	for _, t := range p.parties {
		limits := p.strictest([]*party{t})
		switch w := &p.Workload; {
		case t.Delivered != nil && !w.Podless:
			p.startClock(t, wholeRollout)
		case t.Status.Finished || t.Status.Digest == "" || w.Podless || p.predates(t, limits):
			t.rest("")
		case w.Held != "" && !w.Complete:
			t.stopClock()
			t.rolling(w.Held)
		default:
			p.judgeRollout(t, limits)
		}
	}
}

func (p *planner) judgeRollout(t *party, limits settings) {
	w := &p.Workload
	p.startClock(t, wholeRollout)
	var unsoaked []*Pod
	var f *failure
	for i := range p.Pods {
		if pod := &p.Pods[i]; !pod.terminating() && !t.behind(pod) && !pod.soaked(limits.soak, p.now) {
			unsoaked = append(unsoaked, pod)
			// Prefer a failure that is this track's own.
			if early := p.failsEarly(pod, limits); early != nil && (f == nil || !slices.ContainsFunc(f.Containers, t.owns)) {
				f = early
			}
		}
	}
	if w.Complete && len(unsoaked) == 0 {
		t.finish("")
		return
	}
	if f == nil {
		f = p.overdue(t, unsoaked, limits)
	}
	switch {
	case f != nil:
		p.fail(t, f, limits, "Push a fixed image, or run: imagetrack rollback "+t.Track.Name)
		return
	case !w.Observed:
		t.rolling("waiting for its controller")
	case w.Complete:
		t.rolling("waiting for its pods to stay Ready for " + limits.soak.String())
	default:
		t.rolling(fmt.Sprintf("%d of %d pods are updated", min(w.Updated, w.Replicas), w.Replicas))
	}
	p.poll(pollMoving)
}

// overdue fails a rollout at its timeout. Only a pod that has had much of that
// time is blamed: in a rollout that is merely slow, some pod has always just started.
func (p *planner) overdue(t *party, unsoaked []*Pod, limits settings) *failure {
	waited := p.waited([]*party{t}, wholeRollout)
	if waited < limits.timeout {
		return nil
	}
	for _, pod := range unsoaked {
		if !pod.Ready && p.now.Sub(pod.Changed) >= limits.timeout/2 {
			return p.failsLate(pod, limits)
		}
	}
	if p.Workload.Complete && waited < limits.timeout+limits.soak {
		return nil
	}
	return &failure{Fault: Fault{Kind: FaultOther, Cause: fmt.Sprintf(
		"its pods were not all updated and steadily Ready within rollout.timeout, %s (look at its events)", limits.timeout)}}
}
