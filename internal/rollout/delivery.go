package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

const (
	maxRunning = 4
	// lookUpGrace is how long a digest that is new to a track stays in the template, for the tag to be looked up.
	lookUpGrace = 5 * time.Second
)

// notice brings a track's entry in line with the template, and works out what
// it means if the template is not as the last pass left it.
func (p *planner) notice(m *member) {
	w, status := &p.Workload, &m.Status
	if m.previous.UID == w.UID {
		m.previous.DeepCopyInto(status)
	} else {
		*status = v1alpha1.WorkloadStatus{Kind: w.Kind, Name: w.Name, UID: w.UID}
	}
	status.Replicas, status.Updated, status.Ready = w.Replicas, w.Updated, w.Ready

	found, recorded := m.telling(), status.Digest
	if found.Image.Digest != recorded || status.Phase == "" {
		m.begin(found.Image.Digest)
	}
	status.Running = p.otherDigests(m)

	if pin := ledger.Deliverable(m.Track); pin != nil && slices.ContainsFunc(m.containers, func(c *Container) bool { return !m.holds(c, pin) }) {
		m.pending = pin
	}
	switch {
	case m.viaGit():
		status.Undone, status.Repinned = nil, nil
	case len(m.Track.Status.History) == 0 && status.Digest != "":
		m.Adopt = found.Image
	case recorded != "" && recorded != status.Digest && !slices.Contains(found.Managers, v1alpha1.FieldManager):
		p.drifted(m, recorded, found)
	}
	if m.Adopt.Digest != "" || m.Revert != "" {
		// Either can change the pin, and must be on record before the template changes.
		m.pending = nil
		p.lookAgain(0)
	}
	m.checkUndone(found)
	p.awaitLookUp(m)
	m.unchanged = *status
}

// telling is the container that stands for all of the track's: one that lacks the pin, if there is one.
func (m *member) telling() *Container {
	pin := m.Track.Status.Pin
	i := slices.IndexFunc(m.containers, func(c *Container) bool { return pin != nil && c.Image.Digest != pin.Digest })
	return m.containers[max(i, 0)]
}

func (m *member) holds(c *Container, pin *v1alpha1.Pin) bool {
	if m.viaGit() {
		return c.Image.Digest == pin.Digest && (c.Image.Tag == pin.Tag || c.Image.Tag == "")
	}
	return c.Image.Digest == pin.Digest && c.Image.Tag == pin.Tag && cmp.Or(m.settings.pullPolicy, c.PullPolicy) == c.PullPolicy
}

// begin starts the entry afresh for a digest that has entered the template.
func (m *member) begin(digest image.Digest) {
	status := &m.Status
	status.Digest, status.Finished = digest, false
	status.WaitingFor, status.Since, status.Failure = "", nil, nil
	status.Phase, status.Reason, status.Message = v1alpha1.PhaseRolling, "", "waiting for its controller"
	if digest == "" {
		status.Phase, status.Message = v1alpha1.PhasePending, "waiting for a pin"
	}
}

func (p *planner) otherDigests(m *member) []image.Digest {
	var digests []image.Digest
	for i := range p.Pods {
		if p.Pods[i].terminating() {
			// It never starts again, and its end may bring no further pass.
			continue
		}
		for _, c := range m.containers {
			running := p.Pods[i].container(c.Name)
			if running != nil && running.Repository == c.Image.Repository && running.Digest != "" &&
				running.Digest != m.Status.Digest && !slices.Contains(digests, running.Digest) {
				digests = append(digests, running.Digest)
			}
		}
	}
	slices.Sort(digests)
	return digests[:min(len(digests), maxRunning)]
}

// drifted handles a digest that somebody else has changed.
func (p *planner) drifted(m *member, recorded image.Digest, found *Container) {
	if pin := m.Track.Status.Pin; pin != nil && pin.Digest == found.Image.Digest {
		return
	}
	if ledger.IsRejected(m.Track, found.Image.Digest) && slices.ContainsFunc(m.containers, func(c *Container) bool { return c.Image.Digest == recorded }) {
		// A person has reverted another container, and this one is yet to follow.
		return
	}
	manager := managerOf(found)
	switch {
	case reconciles(manager):
		m.Status.Undone = &v1alpha1.Undone{Manager: manager, Generation: m.Track.Generation}
	case ledger.IsRevert(m.Track, recorded, found.Image.Digest):
		m.Revert = found.Image.Digest
		m.Why = fmt.Sprintf("%s/%s was set back to %s by %s", p.Workload.Kind, p.Workload.Name, m.Revert.Short(), manager)
	case m.pending != nil:
		var allowed bool
		if m.Status.Repinned, allowed = ledger.Repin(m.Status.Repinned, p.now); !allowed {
			m.Status.Undone = &v1alpha1.Undone{Manager: manager, Generation: m.Track.Generation}
		}
	}
}

// awaitLookUp holds the pin back briefly after somebody has replaced it with a
// digest that the track has never seen: the tag may have moved there since the
// last poll. The entry in Repinned makes the Track reconciler look.
func (p *planner) awaitLookUp(m *member) {
	status := &m.Status
	if m.pending == nil || status.Undone != nil || len(status.Repinned) == 0 || status.Digest == "" || ledger.Known(m.Track, status.Digest) {
		return
	}
	if left := status.Repinned[len(status.Repinned)-1].Add(lookUpGrace).Sub(p.now); left > 0 {
		m.pending = nil
		m.obstacle = obstacle{phase: v1alpha1.PhasePending, message: fmt.Sprintf(
			"somebody has set %s, which stays only if the tag has moved there", status.Digest.Short())}
		p.lookAgain(left)
	}
}

// checkUndone keeps a track from fighting over the template, for as long as the cause lasts.
func (m *member) checkUndone(found *Container) {
	undone := m.Status.Undone
	if undone == nil {
		return
	}
	remedy := "Put the pin into what it applies, by setting spec.git. To try again, run: imagetrack reconcile " + m.Track.Name
	lasts := len(m.Status.Repinned) > 0
	if reconciles(undone.Manager) {
		remedy = "Set spec.git, so that pins go to the repository that it applies. To try again, suspend and resume the track"
		lasts = managerOf(found) == undone.Manager
	}
	switch {
	case !lasts || undone.Generation != m.Track.Generation:
		m.Status.Undone, m.Status.Repinned = nil, nil
	case m.pending != nil:
		m.obstacle = obstacle{v1alpha1.PhasePending, v1alpha1.ReasonConflict,
			fmt.Sprintf("the field manager %s undoes the pin, so it is not patched again. %s", undone.Manager, remedy)}
	}
}

func managerOf(c *Container) string {
	if len(c.Managers) == 0 {
		return "an unknown client"
	}
	return plaintext.Line(c.Managers[max(slices.IndexFunc(c.Managers, reconciles), 0)], 128)
}

// reconciles reports whether a field manager is Flux's or Argo CD's.
func reconciles(manager string) bool {
	return manager == "kustomize-controller" || manager == "helm-controller" || manager == "flux-operator" ||
		manager == "argocd-controller" || strings.HasPrefix(manager, "argocd-application-controller")
}

// prepare does what must happen before a pin may enter the template.
func (p *planner) prepare(m *member) {
	pin := ledger.Deliverable(m.Track)
	if m.Status.Prepared = ""; pin != nil && m.pending == nil && m.Status.Digest == pin.Digest {
		m.Status.Prepared = pin.Digest
	}
	if m.pending != nil && m.Status.Undone != nil {
		m.Status.PrePull = nil
		return
	}
	if m.pending != nil && m.Status.Digest != pin.Digest && m.neverPulls() {
		if why := p.cannotPrePull(m); why != "" {
			m.Status.PrePull = nil
			m.obstacle = obstacle{v1alpha1.PhasePending, v1alpha1.ReasonPullPolicyNever,
				fmt.Sprintf("%s is not delivered, as no pod could pull it under imagePullPolicy Never: %s", pin.Digest.Short(), why)}
			return
		}
	}
	p.prePull(m, pin)
	m.cleared = m.pending != nil && !m.pulling
}

func (m *member) neverPulls() bool {
	return slices.ContainsFunc(m.containers, func(c *Container) bool { return cmp.Or(m.settings.pullPolicy, c.PullPolicy) == corev1.PullNever })
}

func (p *planner) cannotPrePull(m *member) string {
	switch {
	case !m.settings.prePull:
		return "set rollout.prePull, or use IfNotPresent"
	case !slices.ContainsFunc(p.Pods, func(pod Pod) bool { return pod.Node != "" }):
		return "it has no pod on a node that pre-pull could go by, so use IfNotPresent"
	default:
		return ""
	}
}

func (p *planner) deliverAll() {
	for _, m := range p.members {
		if m.cleared {
			p.deliver(m)
		}
	}
}

// deliver writes a cleared pin into the template, or lets Git have it.
func (p *planner) deliver(m *member) {
	pin := m.pending
	m.Status.Prepared = pin.Digest
	if m.viaGit() {
		if ledger.DeliveredDigest(m.Track) == pin.Digest {
			m.awaitApplier()
		}
		return
	}
	for _, c := range m.containers {
		if !m.holds(c, pin) {
			p.step.Edits = append(p.step.Edits, Edit{Container: c.Name, Image: c.Image.With(pin.Tag, pin.Digest), PullPolicy: m.settings.pullPolicy})
		}
	}
	m.begin(pin.Digest)
	m.Delivered, m.Status.Running, m.Status.Updated = pin, p.otherDigests(m), 0
	p.poll(pollMoving)
}

func (m *member) awaitApplier() {
	if m.obstacle.reason == "" {
		m.obstacle = obstacle{message: fmt.Sprintf(
			"%s is in Git, and waits for whoever applies the repository. If nobody does, check that this workload's manifest is among status.git.files", m.pending.Digest.Short())}
		if m.Status.Finished || m.Status.Digest == "" || m.Status.Replicas == 0 {
			m.obstacle.phase = v1alpha1.PhasePending
		}
	}
}
