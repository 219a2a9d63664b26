package rollout

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
)

const (
	// MaxPulls is how many pre-pull pods a track has at a time for one workload.
	MaxPulls = 5
	// silentNode is how long a node may ignore a pre-pull pod before it counts as down.
	silentNode = 30 * time.Second
	// pullRetry is the pause after a failed pre-pull.
	pullRetry = time.Minute
	pollPulls = time.Second
)

// prePull moves a window of pods over the nodes, in the order of their names.
// Status holds the last node that is done, so that no pod needs to linger as a record.
func (p *planner) prePull(m *member, pin *v1alpha1.Pin) {
	status := &m.Status
	if pin == nil || !m.settings.prePull || status.PrePull != nil && status.PrePull.Digest != pin.Digest {
		status.PrePull = nil
	}
	if pin == nil || !m.settings.prePull || status.PrePull != nil && status.PrePull.Done {
		return
	}
	// Once the template has the pin, only a StatefulSet's pods still wait for us.
	nodes := p.nodesLacking(m, pin.Digest)
	if len(nodes) == 0 || m.pending == nil && (p.Workload.Set == nil || status.Digest != pin.Digest) {
		status.PrePull = nil
		return
	}
	if status.PrePull == nil {
		status.PrePull = &v1alpha1.PrePullStatus{Digest: pin.Digest}
	}
	progress := status.PrePull
	if progress.FailedAt != nil {
		if left := progress.FailedAt.Add(pullRetry).Sub(p.now); left > 0 {
			p.lookAgain(left)
		} else {
			progress.FailedAt = nil
		}
	}
	if progress.FailedAt == nil {
		p.advance(m, pin, nodes)
	}
	if m.pulling = !progress.Done; !m.pulling {
		return
	}
	if progress.Error != "" {
		m.obstacle = obstacle{v1alpha1.PhaseFailed, v1alpha1.ReasonRolloutFailed, fmt.Sprintf(
			"pre-pull of %s failed %s. No pod was stopped. Mend the image, its pull secrets or the node: it is tried again every minute",
			pin.Digest.Short(), progress.Error)}
		return
	}
	done, _ := slices.BinarySearch(nodes, progress.Node+"\x00")
	m.obstacle = obstacle{phase: v1alpha1.PhasePrePulling, message: fmt.Sprintf("pulling %s: %d of %d nodes are done", pin.Digest.Short(), done, len(nodes))}
}

func (p *planner) nodesLacking(m *member, digest image.Digest) []string {
	var nodes []string
	for i := range p.Pods {
		pod := &p.Pods[i]
		if pod.Node != "" && slices.ContainsFunc(m.containers, func(c *Container) bool {
			running := pod.container(c.Name)
			return running == nil || running.Digest != digest
		}) {
			nodes = append(nodes, pod.Node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func (p *planner) advance(m *member, pin *v1alpha1.Pin, nodes []string) {
	progress := m.Status.PrePull
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return node <= progress.Node })
	var wanted []Pull
	unbroken := true
	for _, node := range nodes[:min(len(nodes), MaxPulls)] {
		pod := p.pullPod(m, node)
		if pod == nil {
			c := m.containers[0]
			wanted = append(wanted, Pull{Track: m.Track.Name, Node: node, Container: c.Name, Image: c.Image.With(pin.Tag, pin.Digest), Timeout: m.settings.timeout})
			unbroken = false
			continue
		}
		over, fault := p.pullOutcome(m, pod)
		if fault.Kind != "" {
			p.failPull(m, pin, node, fault)
			return
		}
		if unbroken = unbroken && over; unbroken {
			progress.Node = node
		}
	}
	p.step.Pulls = append(p.step.Pulls, wanted...)
	if len(nodes) == 0 || progress.Node == nodes[len(nodes)-1] {
		*progress = v1alpha1.PrePullStatus{Digest: pin.Digest, Done: true}
		return
	}
	p.poll(pollPulls)
}

func (p *planner) pullPod(m *member, node string) *Pod {
	for i := range p.Pulls {
		if pull := &p.Pulls[i]; pull.Track == m.Track.Name && pull.Node == node && pull.Containers[0].Digest == m.Status.PrePull.Digest {
			return &pull.Pod
		}
	}
	return nil
}

// pullOutcome reports whether a node needs no more waiting for, or why the pull failed.
func (p *planner) pullOutcome(m *member, pod *Pod) (over bool, fault Fault) {
	c, age := &pod.Containers[0], p.now.Sub(pod.Created)
	// The command does not exist, so failing to start it is how a pull succeeds.
	if c.Pulled || c.Exited && !pod.Accepted.IsZero() && pod.Trouble == "" || c.Waiting == "CreateContainerError" || c.Waiting == "RunContainerError" {
		return true, Fault{}
	}
	if kind, cause := diagnoseContainer(c, p.now); kind != "" {
		if fault = (Fault{Kind: kind, Cause: "it " + cause}); fault.hopeless(pod, p.now) {
			return false, fault
		}
	}
	alive := slices.ContainsFunc(p.Pods, func(own Pod) bool { return own.Node == pod.Node && own.Ready })
	switch {
	case age >= m.settings.timeout && !pod.Accepted.IsZero() && alive:
		return false, Fault{Kind: FaultOther, Cause: "the pull did not end within rollout.timeout"}
	case pod.Ended && m.neverPulls():
		return false, Fault{Kind: FaultOther, Cause: "the node turned the pod away: " + pod.Trouble}
	default:
		// A node that is full or down is passed over: its pod pulls when it starts.
		return pod.Ended || age >= m.settings.timeout || pod.Accepted.IsZero() && age >= silentNode, Fault{}
	}
}

func (p *planner) failPull(m *member, pin *v1alpha1.Pin, node string, fault Fault) {
	progress := m.Status.PrePull
	progress.Error, progress.FailedAt = fmt.Sprintf("on node %s: %s", node, fault.Cause), new(metav1.NewTime(p.now.Truncate(time.Second)))
	p.lookAgain(pullRetry)
	if m.settings.rollback && fault.Kind != FaultOther && pin.Origin == v1alpha1.OriginTag && m.outcome(pin.Digest) != v1alpha1.OutcomeHealthy &&
		len(ledger.GoodPins(m.Track, pin.Digest)) > 0 {
		m.Reject, m.Why = pin.Digest, fmt.Sprintf("its pre-pull for %s/%s failed %s", p.Workload.Kind, p.Workload.Name, progress.Error)
	}
}

// discardPulls removes each pre-pull pod of our tracks that no window holds any more.
func (p *planner) discardPulls() {
	for i := range p.Pulls {
		pull := &p.Pulls[i]
		ours := slices.ContainsFunc(p.Tracks, func(t *v1alpha1.ImageTrack) bool { return t.Name == pull.Track })
		needed := slices.ContainsFunc(p.members, func(m *member) bool {
			progress := m.Status.PrePull
			return m.Track.Name == pull.Track && m.pulling && progress.FailedAt == nil &&
				progress.Digest == pull.Containers[0].Digest && pull.Node > progress.Node
		})
		if ours && !needed {
			p.step.Discards = append(p.step.Discards, pull.Pod)
		}
	}
}
