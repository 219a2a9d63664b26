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
func (p *planner) notice(t *party) {
	w, status := &p.Workload, &t.Status
	if t.previous.UID == w.UID {
		t.previous.DeepCopyInto(status)
	} else {
		*status = v1alpha1.WorkloadStatus{Kind: w.Kind, Name: w.Name, UID: w.UID}
	}
	status.Replicas, status.Updated, status.Ready = w.Replicas, w.Updated, w.Ready

	found, recorded := t.telling(), status.Digest
	if found.Image.Digest != recorded || status.Phase == "" {
		t.begin(found.Image.Digest)
	}
	status.Running = p.otherDigests(t)

	if pin := ledger.Deliverable(t.Track); pin != nil && len(t.edits(pin)) > 0 {
		t.pending = pin
	}
	switch {
	case t.viaGit():
		status.Undone, status.Repinned = nil, nil
	case len(t.Track.Status.History) == 0 && status.Digest != "":
		t.Adopt = found.Image
	case recorded != "" && recorded != status.Digest && !slices.Contains(found.Managers, v1alpha1.FieldManager):
		p.drifted(t, recorded, found)
	}
	if t.Adopt.Digest != "" || t.Revert != "" {
		// Either can change the pin, and must be on record before the template changes.
		t.pending = nil
		p.lookAgain(0)
	}
	t.checkUndone(found)
	p.awaitLookUp(t)
	t.unchanged = *status
}

// telling is the container that stands for all of the track's: one that lacks the pin, if there is one.
func (t *party) telling() *Container {
	pin := t.Track.Status.Pin
	i := slices.IndexFunc(t.containers, func(c *Container) bool { return pin != nil && c.Image.Digest != pin.Digest })
	return t.containers[max(i, 0)]
}

// edits lists what the template lacks of a pin.
func (t *party) edits(pin *v1alpha1.Pin) (edits []Edit) {
	images := t.rules.Images(pin)
	for _, c := range t.containers {
		wanted, _ := images.For(c.Image.Repository)
		tagged := c.Image.Tag == wanted.Tag || t.viaGit() && c.Image.Tag == ""
		if !tagged || c.Image.Digest != wanted.Digest || cmp.Or(t.settings.pullPolicy, c.PullPolicy) != c.PullPolicy {
			edits = append(edits, Edit{c.Name, c.Image.With(wanted.Tag, wanted.Digest), t.settings.pullPolicy})
		}
	}
	return edits
}

// begin starts the entry afresh for a digest that has entered the template.
func (t *party) begin(digest image.Digest) {
	status := &t.Status
	status.Digest, status.Finished, status.FinishedAt, status.Failure = digest, false, nil, nil
	t.stopClock()
	status.Phase, status.Reason, status.Message = v1alpha1.PhaseRolling, "", "waiting for its controller"
	if digest == "" {
		status.Phase, status.Message = v1alpha1.PhasePending, "waiting for a pin"
	}
}

func (p *planner) otherDigests(t *party) []image.Digest {
	var digests []image.Digest
	for i := range p.Pods {
		if p.Pods[i].terminating() {
			// It never starts again, and its end may bring no further pass.
			continue
		}
		for _, c := range t.containers {
			running := p.Pods[i].container(c.Name)
			if running != nil && running.Repository == c.Image.Repository && running.Digest != "" &&
				running.Digest != t.Status.Digest && !slices.Contains(digests, running.Digest) {
				digests = append(digests, running.Digest)
			}
		}
	}
	slices.Sort(digests)
	return digests[:min(len(digests), maxRunning)]
}

// drifted handles a digest that somebody else has changed.
func (p *planner) drifted(t *party, recorded image.Digest, found *Container) {
	if pin := t.Track.Status.Pin; pin != nil && pin.Digest == found.Image.Digest {
		return
	}
	remains := slices.ContainsFunc(t.containers, func(c *Container) bool { return c.Image.Digest == recorded })
	if remains && ledger.IsRejected(t.Track, found.Image.Digest) {
		// A person has reverted another container, and this one is yet to follow.
		return
	}
	manager := managerOf(found)
	switch {
	case reconciles(manager):
		t.Status.Undone = &v1alpha1.Undone{Manager: manager, Generation: t.Track.Generation}
	case ledger.IsRevert(t.Track, recorded, found.Image.Digest):
		t.Revert = found.Image.Digest
		t.Why = fmt.Sprintf("%s/%s was set back to %s by %s", p.Workload.Kind, p.Workload.Name, t.Revert.Short(), manager)
	case t.pending != nil:
		times, allowed := ledger.Repin(t.Status.Repinned, p.now)
		t.Status.Repinned = times
		if !allowed {
			t.Status.Undone = &v1alpha1.Undone{Manager: manager, Generation: t.Track.Generation}
		}
	}
}

// awaitLookUp holds the pin back briefly after somebody has replaced it with a
// digest that the track has never seen: the tag may have moved there since the last poll.
func (p *planner) awaitLookUp(t *party) {
	status := &t.Status
	unknown := status.Digest != "" && !ledger.Known(t.Track, status.Digest)
	if !unknown || t.pending == nil || status.Undone != nil || len(status.Repinned) == 0 {
		return
	}
	if left := status.Repinned[len(status.Repinned)-1].Add(lookUpGrace).Sub(p.now); left > 0 {
		t.pending = nil
		t.obstacle = obstacle{phase: v1alpha1.PhasePending, message: fmt.Sprintf(
			"somebody has set %s, which stays only if the tag has moved there", status.Digest.Short())}
		p.lookAgain(left)
	}
}

// checkUndone keeps a track from fighting over the template, for as long as the cause lasts.
func (t *party) checkUndone(found *Container) {
	undone := t.Status.Undone
	if undone == nil {
		return
	}
	remedy := "Put the pin into what it applies, by setting spec.git. To try again, run: imagetrack reconcile " + t.Track.Name
	lasts := len(t.Status.Repinned) > 0
	if reconciles(undone.Manager) {
		remedy = "Set spec.git, so that pins go to the repository that it applies. To try again, suspend and resume the track"
		lasts = managerOf(found) == undone.Manager
	}
	switch {
	case !lasts || undone.Generation != t.Track.Generation:
		t.Status.Undone, t.Status.Repinned = nil, nil
	case t.pending != nil:
		t.obstacle = obstacle{v1alpha1.PhasePending, v1alpha1.ReasonConflict,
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
func (p *planner) prepare(t *party) {
	pin := ledger.Deliverable(t.Track)
	if t.Status.Prepared = ""; pin != nil && t.pending == nil && t.Status.Digest == pin.Digest {
		t.Status.Prepared = pin.Digest
	}
	if t.pending != nil && t.Status.Undone != nil {
		t.Status.PrePull = nil
		return
	}
	if t.pending != nil && t.Status.Digest != pin.Digest && t.neverPulls() {
		if why := p.cannotPrePull(t); why != "" {
			t.Status.PrePull = nil
			t.obstacle = obstacle{v1alpha1.PhasePending, v1alpha1.ReasonPullPolicyNever,
				fmt.Sprintf("%s is not delivered, as no pod could pull it under imagePullPolicy Never: %s", pin.Digest.Short(), why)}
			return
		}
	}
	p.prePull(t, pin)
	t.cleared = t.pending != nil && !t.pulling
}

func (t *party) neverPulls() bool {
	never := func(c *Container) bool { return cmp.Or(t.settings.pullPolicy, c.PullPolicy) == corev1.PullNever }
	return slices.ContainsFunc(t.containers, never)
}

func (p *planner) cannotPrePull(t *party) string {
	switch {
	case !t.settings.prePull:
		return "set rollout.prePull, or use IfNotPresent"
	case !slices.ContainsFunc(p.Pods, func(pod Pod) bool { return pod.Node != "" }):
		return "it has no pod on a node that pre-pull could go by, so use IfNotPresent"
	default:
		return ""
	}
}

func (p *planner) deliverAll() {
	for _, t := range p.parties {
		if t.cleared {
			p.deliver(t)
		}
	}
}

// deliver writes a cleared pin into the template, or lets Git have it.
func (p *planner) deliver(t *party) {
	pin := t.pending
	t.Status.Prepared = pin.Digest
	if t.viaGit() {
		if ledger.DeliveredDigest(t.Track) == pin.Digest {
			t.awaitApplier()
		}
		return
	}
	p.step.Edits = append(p.step.Edits, t.edits(pin)...)
	t.begin(pin.Digest)
	t.Delivered, t.Status.Running, t.Status.Updated = pin, p.otherDigests(t), 0
	p.poll(pollMoving)
}

func (t *party) awaitApplier() {
	if t.obstacle.reason == "" {
		t.obstacle = obstacle{message: t.pending.Digest.Short() + " is in Git, and waits for whoever applies the repository. " +
			"If nobody does, check that this workload's manifest is among status.git.files"}
		if t.Status.Finished || t.Status.Digest == "" || t.Status.Replicas == 0 {
			t.obstacle.phase = v1alpha1.PhasePending
		}
	}
}
