package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// judge follows a workload that its own controller rolls.
func (p *planner) judge() {
	for _, t := range p.parties {
		limits := p.strictest([]*party{t})
		switch w := &p.Workload; {
		case t.Delivered != nil && !w.Podless:
			p.startClock(t, p.progress(t, limits))
		case t.Status.Finished || t.Status.Digest == "" || w.Podless || p.predates(t, limits):
			t.rest("")
		case w.Held != "" && !w.Complete && (w.Kind != v1alpha1.KindDaemonSet || !p.contains()):
			t.stopClock()
			t.rolling(w.Held)
		default:
			p.judgeRollout(t, limits)
		}
	}
}

func (p *planner) judgeRollout(t *party, limits settings) {
	w, pods := &p.Workload, p.podsOn(t)
	unsoaked := slices.DeleteFunc(slices.Clone(pods), func(pod *Pod) bool { return pod.soaked(limits.soak, p.now) })
	unchecked := ""
	if len(unsoaked) == 0 {
		unchecked = p.unchecked(t)
	}
	clock := p.progress(t, limits)
	if unchecked != "" {
		clock = wait{}
	}
	p.startClock(t, clock)
	if f := cmp.Or(p.podFailure(t, unsoaked, limits), p.checkFailure(t), p.overdue(t, clock, unsoaked, limits)); f != nil {
		if t.Status.Failure = nil; f.pod != "" {
			t.Status.Failure = f.record("")
		}
		p.fail(t, f, limits, t.mendAdvice())
		return
	}
	switch {
	case unchecked != "":
		t.rolling(unchecked)
	// The pods are read after the workload, and those that it counts may be gone by then.
	case w.Complete && len(unsoaked) == 0 && (len(pods) > 0 || w.Replicas == 0):
		p.finish(t, "")
		return
	case !w.Observed:
		t.rolling("waiting for its controller")
	case w.Complete:
		t.rolling("waiting for its pods to stay Ready for " + limits.soak.String())
	default:
		t.rolling(fmt.Sprintf("%d of %d pods are updated", min(w.Updated, w.Replicas), w.Replicas) + p.pullTrouble(unsoaked...))
	}
	p.poll(pollMoving)
}

// progress is a wait that changes whenever the rollout gets further than it has been.
// A pod that flaps, or that is made again and again, gets it no further.
func (p *planner) progress(t *party, limits settings) wait {
	var steps, soaked int32
	pods := p.podsOn(t)
	for _, pod := range pods {
		for _, taken := range []bool{true, pod.started(), pod.Ready} {
			if taken {
				steps++
			}
		}
		if pod.soaked(limits.soak, p.now) {
			soaked++
		}
	}
	next := waitFor(v1alpha1.WaitSoak, fmt.Sprint(p.Workload.Replicas), "the rollout to advance")
	if soaked > 0 && int(soaked) == len(pods) {
		next.Event = v1alpha1.WaitProgress
	}
	next.Steps = steps + soaked
	if last := t.Status.Wait; last != nil && last.Event == next.Event && last.Subject == next.Subject {
		next.Steps = max(next.Steps, last.Steps)
	}
	return next
}

// podFailure returns the failure of a pod, and prefers one that is this track's own.
func (p *planner) podFailure(t *party, unsoaked []*Pod, limits settings) (found *failure) {
	for _, pod := range unsoaked {
		f := p.failsEarly(pod, limits)
		if f == nil && pod.unreadyFor(p.now) > limits.timeout {
			f = p.failsLate(pod, limits)
		}
		if f != nil && (found == nil || !slices.ContainsFunc(found.Containers, t.owns)) {
			found = f
		}
	}
	return found
}

// overdue fails a rollout that has stopped advancing. Only a pod that has had its time is blamed.
func (p *planner) overdue(t *party, clock wait, unsoaked []*Pod, limits settings) *failure {
	waited, limit := p.waited([]*party{t}, clock), limits.timeout
	if len(unsoaked) > 0 {
		limit += limits.soak
	}
	for _, pod := range unsoaked {
		if f := p.flaps(pod, waited, limits); f != nil {
			return f
		}
	}
	// A failure stands until its pod has soaked, and not just until it is next Ready.
	if f := t.Status.Failure; f != nil && slices.ContainsFunc(unsoaked, func(pod *Pod) bool { return pod.Name == f.Pod }) {
		return recorded(f)
	}
	// A pod that was Ready in time gets to finish its soak, or to show which container is at fault.
	soaking := slices.ContainsFunc(unsoaked, func(pod *Pod) bool { return pod.Ready && p.now.Sub(pod.Changed) > waited-limit })
	if waited <= limit || soaking || p.Workload.Complete && len(unsoaked) == 0 {
		return nil
	}
	return &failure{Fault: Fault{Kind: FaultOther, Cause: fmt.Sprintf(
		"its rollout has not advanced within rollout.timeout, %s (look at its events)", limits.timeout)}}
}
