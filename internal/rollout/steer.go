package rollout

import (
	"fmt"
	"slices"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
)

// steer drives a StatefulSet.
func (p *planner) steer() {
	spec := p.Workload.Set
	switch {
	case spec.Foreign:
		p.standStill(fmt.Sprintf("waiting for the track %s, which another operator looks after, to finish with this StatefulSet", spec.Steerer))
		if p.lookAgain(time.Minute); len(p.members) > 0 {
			p.poll(pollWaiting)
		}
	case p.frozenBy != nil && p.frozenBy.Spec.Suspend:
		p.standStill(fmt.Sprintf("frozen while the track %s is suspended: resume it", p.frozenBy.Name))
	case p.frozenBy != nil:
		p.standStill(fmt.Sprintf("frozen until the spec of the track %s has been accepted: see its conditions", p.frozenBy.Name))
	case len(p.members) == 0:
		p.release()
	default:
		involved := p.involved()
		s := p.newSet(involved)
		s.checkDeclarer()
		if !s.change() {
			s.drive(involved)
		}
	}
}

// involved lists the tracks that the set's rollout is for: those with an
// unfinished pin, or else all. The others' pins are healthy, whatever happens.
func (p *planner) involved() []*member {
	var unfinished []*member
	for _, m := range p.members {
		if p.Workload.Set.Steerer == "" && p.predates(m, p.pace(p.members)) {
			m.rest("")
		}
		if m.unfinished() {
			unfinished = append(unfinished, m)
		}
	}
	if len(unfinished) == 0 {
		return p.members
	}
	return unfinished
}

func (m *member) unfinished() bool { return m.Status.Digest != "" && !m.Status.Finished }

func (p *planner) standStill(why string) {
	for _, m := range p.members {
		if m.pending != nil && m.previous.Prepared == m.pending.Digest {
			m.Status.Prepared = m.previous.Prepared
		}
		p.startClock(m, "")
		switch {
		case m.Status.Phase == v1alpha1.PhaseFailed:
		case m.unfinished():
			m.rolling(why)
		default:
			m.rest("")
		}
		if m.cleared && m.Status.Prepared == "" {
			m.obstacle = obstacle{phase: v1alpha1.PhasePending, message: why}
		}
	}
}

// release ends the steering, with a warning for each leaving track whose failed image it lets loose.
func (p *planner) release() {
	if p.step.Release = p.Workload.Set.Steerer != ""; !p.step.Release {
		return
	}
	for i := range p.step.Reports {
		r := &p.step.Reports[i]
		digest := r.Status.Digest
		stays := digest != "" && slices.ContainsFunc(p.Workload.Containers, func(c Container) bool { return c.Image.Digest == digest })
		if r.Leave && stays && (r.Status.Failure != nil || !r.Status.Finished && ledger.IsRejected(r.Track, digest)) {
			r.Warning = fmt.Sprintf("StatefulSet/%s has its own update strategy back, which releases the failed image %s to its other pods: set a working image",
				p.Workload.Name, digest.Short())
		}
	}
}

// checkDeclarer stops tracks with git if the applier would reset the partition
// in the very write that brings the image.
func (s *set) checkDeclarer() {
	for _, m := range s.members {
		if m.viaGit() && s.Declarer != "" && !s.Own.OnDelete {
			m.cleared = false
			m.obstacle = obstacle{reason: v1alpha1.ReasonConflict, message: fmt.Sprintf(
				"the manifest that %s applies declares spec.updateStrategy.rollingUpdate.partition, which would release all pods together with a new image: remove partition from it", s.Declarer)}
		}
	}
}

// steerable is false where the gate is not ours to set.
func (s *set) steerable() bool {
	return !s.Own.OnDelete && (s.Declarer == "" || slices.ContainsFunc(s.members, func(m *member) bool { return !m.viaGit() }))
}

func (s *set) setGate(gate Gate) {
	if !s.steerable() {
		s.release()
		return
	}
	steerer := s.Steerer
	if !slices.ContainsFunc(s.members, func(m *member) bool { return m.Track.Name == steerer }) {
		steerer = s.members[0].Track.Name
	}
	if gate != s.Gate || steerer != s.Steerer {
		s.step.Steer = &Steering{Gate: gate, Track: steerer}
		s.poll(pollMoving)
	}
}

// change lets cleared pins in, behind a gate that holds every pod back. It
// reports whether that is the whole step.
func (s *set) change() bool {
	culprit, announced := s.culprit(), false
	for _, m := range s.members {
		prepared := m.viaGit() && m.cleared && m.previous.Prepared == m.pending.Digest && (s.Steerer != "" || s.Own.OnDelete)
		switch {
		case !m.cleared:
		case culprit != nil && !prepared:
			m.cleared = false
			m.obstacle = obstacle{phase: v1alpha1.PhasePending, message: fmt.Sprintf(
				"%s waits, as the rollout of the track %s has failed: push a fixed image for that track, or roll it back", m.pending.Digest.Short(), culprit.Track.Name)}
		default:
			s.deliver(m)
			announced = announced || m.viaGit() && !prepared
		}
	}
	if len(s.step.Edits) == 0 && !announced {
		return false
	}
	gate := s.holdForChange()
	if gate.OnDelete && s.changeExpected() {
		// An applier that declares the type would undo OnDelete along with the image.
		gate = Gate{Partition: Closed}
	}
	s.setGate(gate)
	s.poll(pollMoving)
	return true
}

// culprit is a track whose failed image is going to stay in the template.
func (s *set) culprit() *member {
	var culprit *member
	for _, m := range s.members {
		if f := m.Status.Failure; f != nil && f.Revision == s.update && m.unfinished() && slices.ContainsFunc(f.Containers, m.owns) {
			if m.cleared {
				return nil
			}
			culprit = m
		}
	}
	return culprit
}

// changeExpected reports whether an applier may bring another image at any moment.
func (s *set) changeExpected() bool {
	return slices.ContainsFunc(s.members, func(m *member) bool {
		inGit := ledger.DeliveredDigest(m.Track)
		return m.viaGit() && (m.cleared || inGit != "" && inGit != m.Status.Digest)
	})
}

// drive takes the rollout of the template as it is one step further.
func (s *set) drive(involved []*member) {
	for _, m := range s.members {
		if !slices.Contains(involved, m) {
			m.rest("")
		}
	}
	if !s.Workload.Observed {
		// Its revisions are those of an earlier spec.
		s.poll(pollMoving)
		return
	}
	// A change of the user's own, to a set that we were not steering, is theirs to roll out.
	_, vacant := s.vacancy(s.floor)
	ours := involved[0].unfinished() || s.Steerer != "" && (s.next() != nil || vacant && s.update != s.CurrentRevision) ||
		s.find(func(pod *Pod) bool { return s.outdated(pod) && s.lacksPin(pod) }) != nil

	move := s.nextMove(involved, ours)
	switch {
	case move.repair != nil:
		s.repair(move.repair)
	case !ours || move.done:
		if s.changeExpected() {
			s.setGate(s.hold(s.Gate, true))
		} else {
			s.release()
		}
	case move.evict != nil:
		s.step.Evict = move.evict
	case s.Steerer != "" || s.next() != nil || s.changeExpected():
		s.setGate(move.gate)
	}
	if s.Own.OnDelete && s.step.Repair == nil && s.step.Evict == nil {
		s.release()
	}
	for _, m := range involved {
		s.report(m, move, ours || move.repair != nil)
	}
}

func (s *set) report(m *member, move move, ours bool) {
	if !ours || move.done {
		note := ""
		if s.find(func(pod *Pod) bool { return pod.Index < s.floor && m.behind(pod) }) != nil {
			note = fmt.Sprintf("its own partition, %d, keeps the lowest pods on an earlier revision", s.floor)
		}
		m.finish(note)
		return
	}
	s.startClock(m, move.clock)
	if move.failure == nil {
		m.rolling(move.message)
		return
	}
	m.Status.Failure = nil
	advice := "The rollout goes on once that is mended"
	if f := move.failure; move.lasting {
		m.Status.Failure = &v1alpha1.RolloutFailure{Revision: s.update, Pod: f.pod, Cause: f.Cause, Containers: f.Containers[:min(len(f.Containers), maxBlamed)]}
		advice = "The rollout is paused, and resumes with the next pin or when the pod recovers"
		if s.find(func(pod *Pod) bool { return pod.Name == f.pod && s.updated(pod) }) == nil {
			advice = "The rollout is paused, and resumes with the next pin. To try this one again, run: kubectl rollout restart statefulset/" + s.Workload.Name
		}
	}
	s.fail(m, move.failure, s.pace, advice)
}
