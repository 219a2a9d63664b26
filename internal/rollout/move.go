package rollout

import (
	"fmt"
	"slices"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
)

// move is what a StatefulSet's rollout does next, and what it says about that.
type move struct {
	done          bool
	gate          Gate
	repair, evict *Pod
	message       string
	// clock names the wait, if the timeout bounds it.
	clock   string
	failure *failure
	// lasting marks a failure of the update revision itself, which stays on record.
	lasting bool
}

func (s *set) nextMove(involved []*member, ours bool) move {
	_, vacant := s.vacancy(s.floor)
	settled := s.next() == nil && !vacant && s.unproven() == nil
	var failed *failure
	if !settled {
		failed = s.failure(involved)
	}
	halted := s.halted()
	if halted == "" {
		if pod := s.repairable(failed != nil); pod != nil {
			return move{repair: pod, message: fmt.Sprintf("replacing pod %s, which is outdated and not Ready", pod.Name)}
		}
	}
	switch {
	case settled || !ours:
		return move{done: true}
	case failed != nil:
		return move{gate: s.contain(), failure: failed, lasting: true, clock: involved[0].Status.WaitingFor}
	case halted != "":
		s.poll(pollWaiting)
		return move{gate: s.contain(), message: halted}
	}
	s.poll(pollMoving)
	if wait, waiting := s.awaitPods(involved); waiting {
		return wait
	}
	return s.replaceNext(involved)
}

// failure returns the failure of a pod on the update revision. One that is on
// record stands until that pod has soaked, so that deleting or scaling away the
// pod does not cost another.
func (s *set) failure(involved []*member) *failure {
	for _, pod := range s.ranked {
		if !s.arrived(pod) || !s.updated(pod) && s.pace.repair || pod.terminating() {
			continue
		}
		if f := s.failsEarly(pod, s.pace); f != nil {
			return f
		}
		limit := s.pace.timeout + s.pace.soak + time.Second
		flapping := !s.soaked(pod) && s.now.Sub(pod.Created) > limit && s.waited(involved, s.soakOf(pod)) > limit
		if flapping || !pod.Ready && s.now.Sub(pod.Changed) > s.pace.timeout {
			return s.failsLate(pod, s.pace)
		}
	}
	for _, m := range s.members {
		f := m.Status.Failure
		if f != nil && f.Revision == s.update && s.find(func(pod *Pod) bool { return pod.Name == f.Pod && s.updated(pod) && s.soaked(pod) }) == nil {
			return &failure{f.Pod, Fault{Containers: f.Containers, Cause: f.Cause}}
		}
	}
	return nil
}

// halted says why the template's images must reach no more pods, or nothing.
func (s *set) halted() string {
	for _, m := range s.members {
		if why := m.unwanted(m.Status.Digest); why != "" && !m.sideLoaded() && s.find(func(pod *Pod) bool { return s.outdated(pod) && m.behind(pod) }) != nil {
			return fmt.Sprintf("the rollout has stopped, as %s %s: it resumes with the next pin", m.Status.Digest.Short(), why)
		}
	}
	return ""
}

// sideLoaded reports whether the template's digest is one that a person put there
// and that the track never delivered. The nodes may have it although the registry does not.
func (m *member) sideLoaded() bool {
	digest := m.Status.Digest
	outcome := m.outcome(digest)
	return !ledger.IsRejected(m.Track, digest) && (outcome == "" || outcome == v1alpha1.OutcomeAdopted && len(m.Track.Status.History) == 1)
}

func (s *set) soakOf(pod *Pod) string {
	return fmt.Sprintf("pod %s to stay Ready for %s", pod.Name, s.pace.soak)
}

// await holds every pod back for something that fails the rollout at the timeout.
func (s *set) await(involved []*member, what, remedy string) move {
	wait := move{gate: s.hold(s.Gate, s.changeExpected()), message: "waiting for " + what, clock: what}
	if remedy != "" && s.waited(involved, what) > s.pace.timeout {
		wait.failure = &failure{Fault: Fault{Kind: FaultOther, Cause: fmt.Sprintf("waited longer than rollout.timeout for %s: %s", what, remedy)}}
	}
	return wait
}

// awaitPods waits for pods that are on their way out, in or up.
func (s *set) awaitPods(involved []*member) (wait move, waiting bool) {
	if pod := s.terminating(); pod != nil {
		remedy := ""
		if s.now.After(pod.Deadline) {
			remedy = "look at its node and its finalizers"
		}
		return s.await(involved, "pod "+pod.Name+" to terminate", remedy), true
	}
	if pod := s.unproven(); pod != nil {
		if pod.Ready {
			s.lookAgain(pod.soakedAt(s.pace.soak).Sub(s.now))
		}
		return s.await(involved, s.soakOf(pod), ""), true
	}
	if index, missing := s.missing(); missing {
		what := fmt.Sprintf("the pod at position %d to be created", index)
		wait = s.await(involved, what, "look at the StatefulSet's events")
		switch covered := s.Gate.covers(index); {
		case index < s.floor || s.update == s.CurrentRevision:
		case !covered && s.waited(involved, what) > s.pace.repairAfter:
			// Admission may be refusing the old revision, which the new one is to mend.
			wait.gate, wait.failure, wait.clock = s.cover(index), nil, ""
		case covered && wait.failure != nil && s.currentWorks():
			wait.gate, wait.lasting = s.contain(), true
		}
		return wait, true
	}
	return move{}, false
}

// replaceNext releases the next pod, if no other is down and nothing forbids it.
func (s *set) replaceNext(involved []*member) move {
	next := s.next()
	if wait, waiting := s.awaitOthers(involved, next); waiting {
		return wait
	}
	wait := move{gate: s.hold(s.Gate, s.changeExpected())}
	if wait.message = s.superseded(next); wait.message != "" {
		return wait
	}
	if next.Ready && next.Budget != "" {
		wait.message = fmt.Sprintf("waiting for the disruption budget %s to allow replacing pod %s: if that lasts, scale up or relax the budget", next.Budget, next.Name)
		return wait
	}
	replace := move{gate: Gate{Partition: next.Index}, message: "replacing pod " + next.Name}
	if s.Own.OnDelete {
		replace.evict = next
	}
	return replace
}

// awaitOthers waits for the outdated pods that are down. It lets next go only if
// that takes nothing away, or if all others work.
func (s *set) awaitOthers(involved []*member, next *Pod) (wait move, waiting bool) {
	_, vacant := s.vacancy(0)
	if next != nil && !next.Ready && !s.Ordered && !s.Own.OnDelete && !vacant && len(s.surplus) == 0 {
		return move{}, false
	}
	var down *Pod
	for _, pod := range s.ranked {
		if !pod.Ready || next != nil && pod != next && s.steady(next) && !s.reliable(pod) {
			down = pod
		}
	}
	switch {
	case down != nil:
		return s.awaitRecovery(involved, down), true
	case len(s.surplus) > 0 || next == nil:
		return s.await(involved, "the StatefulSet to finish scaling", "look at its pods and events"), true
	default:
		return move{}, false
	}
}

func (s *set) awaitRecovery(involved []*member, pod *Pod) move {
	what, remedy := "pod "+pod.Name+" to recover", "mend or delete it"
	if s.pace.repair && s.stale(pod) {
		what, remedy = what+" or be repaired", ""
	}
	wait := s.await(involved, what, remedy)
	if !pod.Ready && s.outdated(pod) && s.update != s.CurrentRevision && s.currentSuspect() && !s.changeExpected() {
		// Should a person delete it, our partition must not bring it back as it was.
		wait.gate = s.cover(pod.Index)
	}
	return wait
}

// reliable reports whether a pod can be counted on while another is replaced. One
// that an unfinished rollout has left behind may yet fail, however well it began.
func (s *set) reliable(pod *Pod) bool {
	return s.soaked(pod) || s.steady(pod) && pod.Revision == s.CurrentRevision
}

// superseded says why the template's pin is not worth another pod just now, or nothing.
func (s *set) superseded(next *Pod) string {
	for _, m := range s.members {
		if !m.behind(next) {
			continue
		}
		// A pull request may stay open for days, so it supersedes nothing.
		imminent := m.cleared && m.viaGit() && (m.Track.Spec.Git.PullRequest == nil || ledger.DeliveredDigest(m.Track) == m.pending.Digest)
		switch {
		case m.pulling && m.pending == nil:
			return "waiting for the pre-pull"
		case imminent || m.pulling && m.Status.PrePull.Error == "":
			return fmt.Sprintf("waiting for %s, which supersedes this rollout", m.pending.Digest.Short())
		}
	}
	return ""
}

// stale reports whether deleting a pod would bring it back on another revision.
func (s *set) stale(pod *Pod) bool {
	return !s.updated(pod) && (pod.Index < 0 || pod.Index >= s.floor || pod.Revision != s.CurrentRevision)
}

// repairable returns the pod to repair now, or nil.
func (s *set) repairable(updateFailed bool) *Pod {
	broken := func(pod *Pod) bool { return s.stale(pod) && !pod.Ready && !pod.terminating() }
	if !s.pace.repair || !slices.ContainsFunc(s.Pods, func(pod Pod) bool { return broken(&pod) }) {
		return nil
	}
	s.poll(pollWaiting)
	if _, missing := s.missing(); missing || s.terminating() != nil {
		return nil
	}
	// One at a time: the last replacement must have proved the revision. But going
	// back to a revision that works need not wait for a pod that is down for reasons of its own.
	if updateFailed || s.find(func(pod *Pod) bool { return s.updated(pod) && !s.soaked(pod) }) != nil {
		recent := s.find(func(pod *Pod) bool {
			return s.updated(pod) && !s.soaked(pod) && s.now.Sub(pod.Created) < s.pace.repairAfter+s.pace.soak
		})
		proven := s.find(func(pod *Pod) bool { return s.updated(pod) && s.soaked(pod) })
		if s.update != s.CurrentRevision || proven == nil || recent != nil {
			return nil
		}
	}
	candidates := slices.Concat(s.ranked, s.surplus)
	if s.Ordered {
		// The controller creates no pod above the lowest one that is down.
		for _, pod := range s.ranked {
			if !pod.Ready {
				candidates = []*Pod{pod}
			}
		}
	}
	for _, pod := range candidates {
		if !broken(pod) {
			continue
		}
		left := pod.Changed.Add(s.pace.repairAfter + time.Second).Sub(s.now)
		if left <= 0 {
			return pod
		}
		s.lookAgain(left)
	}
	return nil
}

// repair deletes a pod once the controller has seen a gate that brings it back
// on the revision that it should be on.
func (s *set) repair(pod *Pod) {
	s.poll(pollMoving)
	ours := s.slots[pod.Index] == pod && pod.Index >= s.floor
	switch {
	case !s.steerable():
		s.release()
	case ours && s.update != s.CurrentRevision:
		s.setGate(s.cover(pod.Index))
	case s.Steerer != "" || s.next() != nil:
		s.setGate(s.hold(s.Gate, s.changeExpected()))
	}
	if !s.step.Writes() {
		s.step.Repair = pod
	}
}
