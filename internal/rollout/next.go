package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/plaintext"
	"imagetrack.dev/imagetrack/internal/policy"
)

// Pods are not watched, so a rollout looks again: soon while it moves, and less
// often while it waits for something that may take long.
const (
	pollMoving  = 2 * time.Second
	pollWaiting = 5 * time.Second
)

type planner struct {
	*Snapshot
	now  time.Time
	step Step
	// members are the tracks at work on the workload, oldest first.
	members []*member
	// frozenBy is a track that has a say in the workload and stands still.
	frozenBy *v1alpha1.ImageTrack
}

// member is one track's share of a pass.
type member struct {
	Report
	settings   settings
	containers []*Container
	// previous is the entry as the last pass left it.
	previous *v1alpha1.WorkloadStatus
	// pending is a deliverable pin that the template lacks, and cleared says
	// that nothing on the track's side holds it back.
	pending *v1alpha1.Pin
	cleared bool
	// pulling is true while the pin is not yet on the nodes.
	pulling bool
	// obstacle outranks the rollout's own progress in the entry.
	obstacle obstacle
}

// obstacle is what stands between a pin and the template. Only a fault has a reason.
type obstacle struct {
	phase           v1alpha1.Phase
	reason, message string
}

// Next decides the next step. It does not change the snapshot.
func Next(snapshot *Snapshot, now time.Time) Step {
	p := &planner{Snapshot: snapshot, now: now}
	p.enrol()
	for _, m := range p.members {
		p.notice(m)
		p.prepare(m)
	}
	if p.Workload.Set != nil {
		p.steer()
	} else {
		p.deliverAll()
		p.judge()
	}
	for _, m := range p.members {
		p.checkNodeCache(m)
		p.conclude(m)
	}
	p.discardPulls()
	return p.step
}

// enrol sorts the tracks into those that leave, stand still or take part, and
// gives each container to the oldest track that claims it.
func (p *planner) enrol() {
	tracks := slices.SortedFunc(slices.Values(p.Tracks), func(a, b *v1alpha1.ImageTrack) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	w, owners := &p.Workload, map[string]string{}
	for _, track := range tracks {
		previous := Entry(track, w.Kind, w.Name)
		if previous == nil {
			continue
		}
		m := &member{Report: Report{Track: track}, settings: settingsOf(track), previous: previous}
		rules, err := policy.Compile(&track.Spec)
		gone := w.UID == "" || track.DeletionTimestamp != nil
		if err != nil && !gone {
			// A mistake in the spec must neither release a rollout nor stop other tracks for nothing.
			if previous.Digest != "" && !previous.Finished || previous.Prepared != previous.Digest || w.Set != nil && w.Set.Steerer == track.Name {
				p.frozenBy = track
			}
			continue
		}
		if gone || !Picks(&track.Spec, w.Kind, w.Name, w.Labels) || !m.claim(w, rules, owners) {
			p.leave(m)
			continue
		}
		switch still := track.Spec.Suspend || !ledger.Observed(track); {
		case still && len(m.containers) > 0:
			p.frozenBy = track
		case still:
		case len(m.containers) == 0:
			m.Status = v1alpha1.WorkloadStatus{Kind: w.Kind, Name: w.Name, Phase: v1alpha1.PhasePending}
			m.unchanged = m.Status
			p.conclude(m)
		default:
			p.members = append(p.members, m)
		}
	}
}

// claim takes the matching containers that no older track has, and reports whether any matched.
func (m *member) claim(w *Workload, rules policy.Rules, owners map[string]string) (matched bool) {
	for i := range w.Containers {
		c := &w.Containers[i]
		if !Runs(m.Track, rules, c.Image) {
			continue
		}
		matched = true
		if owner, taken := owners[c.Name]; taken {
			m.obstacle = obstacle{reason: v1alpha1.ReasonConflict, message: fmt.Sprintf(
				"container %s belongs to the older track %s: delete one of the two tracks, or narrow its workloads", c.Name, owner)}
			continue
		}
		owners[c.Name] = m.Track.Name
		m.containers = append(m.containers, c)
	}
	return matched
}

func (p *planner) leave(m *member) {
	m.Status, m.unchanged, m.Leave = *m.previous, *m.previous, true
	p.step.Reports = append(p.step.Reports, m.Report)
}

func (p *planner) conclude(m *member) {
	status := &m.Status
	if o := m.obstacle; o.reason != "" || o.message != "" && status.Phase != v1alpha1.PhaseFailed {
		status.Reason, status.Message = o.reason, o.message
		status.Phase = cmp.Or(o.phase, status.Phase)
	}
	status.Message = plaintext.Line(status.Message, v1alpha1.MaxMessage)
	p.step.Reports = append(p.step.Reports, m.Report)
}

// lookAgain asks for another pass within a span of time.
func (p *planner) lookAgain(within time.Duration) {
	if within = max(within, time.Millisecond); p.step.Wait == 0 || within < p.step.Wait {
		p.step.Wait = within
	}
}

// poll is lookAgain, slowed down for workloads whose pods are costly to list.
func (p *planner) poll(interval time.Duration) {
	p.lookAgain(interval * time.Duration(1+len(p.Pods)/200))
}

func (m *member) viaGit() bool { return m.Track.Spec.Git != nil }

func (m *member) owns(container string) bool {
	return slices.ContainsFunc(m.containers, func(c *Container) bool { return c.Name == container })
}

// behind reports whether a pod lacks a digest that the template has for this track.
func (m *member) behind(pod *Pod) bool {
	return slices.ContainsFunc(m.containers, func(c *Container) bool {
		running := pod.container(c.Name)
		return c.Image.Digest != "" && (running == nil || running.Digest != c.Image.Digest)
	})
}

// unwanted says why a digest must not reach more pods, or nothing.
func (m *member) unwanted(digest image.Digest) string {
	switch {
	case m.Track.Spec.Hold != digest && ledger.IsRejected(m.Track, digest):
		return "is rejected"
	case slices.Contains(m.Track.Status.Missing, digest):
		return "is gone from the registry"
	default:
		return ""
	}
}
