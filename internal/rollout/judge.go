package rollout

import (
	"fmt"
	"slices"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

const wholeRollout = "the rollout to finish"

// judge follows a workload that its own controller rolls.
func (p *planner) judge() {
	for _, m := range p.members {
		pace := p.pace([]*member{m})
		switch w := &p.Workload; {
		case m.Delivered != nil && w.Kind != v1alpha1.KindCronJob:
			p.startClock(m, wholeRollout)
		case m.Status.Finished || m.Status.Digest == "" || w.Kind == v1alpha1.KindCronJob || p.predates(m, pace):
			m.rest("")
		case w.Held != "" && !w.Complete:
			p.startClock(m, "")
			m.rolling(w.Held)
		default:
			p.judgeRollout(m, pace)
		}
	}
}

func (p *planner) judgeRollout(m *member, pace settings) {
	w := &p.Workload
	p.startClock(m, wholeRollout)
	var unsoaked []*Pod
	var f *failure
	for i := range p.Pods {
		if pod := &p.Pods[i]; !pod.terminating() && !m.behind(pod) && !pod.soaked(pace.soak, p.now) {
			unsoaked = append(unsoaked, pod)
			// Prefer a failure that is this track's own.
			if early := p.failsEarly(pod, pace); early != nil && (f == nil || !slices.ContainsFunc(f.Containers, m.owns)) {
				f = early
			}
		}
	}
	if w.Complete && len(unsoaked) == 0 {
		m.finish("")
		return
	}
	if f == nil {
		f = p.overdue(m, unsoaked, pace)
	}
	switch {
	case f != nil:
		p.fail(m, f, pace, "Push a fixed image, or run: imagetrack rollback "+m.Track.Name)
		return
	case !w.Observed:
		m.rolling("waiting for its controller")
	case w.Complete:
		m.rolling("waiting for its pods to stay Ready for " + pace.soak.String())
	default:
		m.rolling(fmt.Sprintf("%d of %d pods are updated", min(w.Updated, w.Replicas), w.Replicas))
	}
	p.poll(pollMoving)
}

// overdue fails a rollout at its timeout. Only a pod that has had much of that
// time is blamed: in a rollout that is merely slow, some pod has always just started.
func (p *planner) overdue(m *member, unsoaked []*Pod, pace settings) *failure {
	waited := p.waited([]*member{m}, wholeRollout)
	if waited < pace.timeout {
		return nil
	}
	for _, pod := range unsoaked {
		if !pod.Ready && p.now.Sub(pod.Changed) >= pace.timeout/2 {
			return p.failsLate(pod, pace)
		}
	}
	if p.Workload.Complete && waited < pace.timeout+pace.soak {
		return nil
	}
	return &failure{Fault: Fault{Kind: FaultOther, Cause: fmt.Sprintf(
		"its pods were not all updated and steadily Ready within rollout.timeout, %s (look at its events)", pace.timeout)}}
}
