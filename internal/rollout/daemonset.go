package rollout

import (
	"fmt"
	"math"
	"slices"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// A DaemonSet is contained under OnDelete, by evictions. A longer minReadySeconds
// would make its controller take young old pods for unavailable, and replace them all.
func (c *containment) driveDaemonSet() {
	if c.applied() && c.Declared.Type != "" && c.Own.Type != OnDelete {
		c.restore()
		c.remark(fmt.Sprintf("the manifest that %s applies declares updateStrategy.type, so Kubernetes rolls an image out with no soak: "+
			"remove that, or declare OnDelete, for rollout.contain", c.Declared.Type), c.parties)
		return
	}
	if scaled(c.Own.Surge, math.MaxInt32, true) > 0 {
		defer c.remark("under rollout.contain a node's pod stops before the next one starts, whatever maxSurge says", c.parties)
	}
	outdated := c.outdated()
	// Pods on nodes that are down or full are left to the controller.
	left := slices.ContainsFunc(outdated, c.lacksPin) || !c.proven() && c.spared()
	switch {
	case c.Own.Type == OnDelete:
		c.release()
	case c.expecting || len(c.trying) > 0 && (left || len(c.step.Edits) > 0):
		pace := c.Own
		pace.Type = OnDelete
		c.setPace(pace)
	default:
		c.restore()
		return
	}
	if len(outdated) > 0 && !c.step.Writes() && c.Workload.Observed {
		c.nextWave(outdated)
	}
}

func (p *planner) lacksPin(pod *Pod) bool {
	return slices.ContainsFunc(p.parties, func(t *party) bool { return t.behind(pod) })
}

// stale reports whether a pod is to be replaced. Under the user's own OnDelete, changes other than pins remain theirs to roll out.
func (c *containment) stale(pod *Pod) bool {
	w := &c.Workload
	changed := pod.Revision != c.UpdateRevision && (c.UpdateRevision != "" || w.Updated == 0)
	return c.lacksPin(pod) || c.Own.Type != OnDelete && w.Updated < w.Replicas && changed
}

// stranded reports whether a pod's node is down or has no room for it, so that it could prove nothing.
func (p *Pod) stranded() bool {
	return !p.Ready && (p.Trouble != "" || !slices.ContainsFunc(p.Containers, func(c PodContainer) bool { return !c.Ready }))
}

// outdated returns the pods to replace. First come those that try a digest already, then those that
// are down, and then the youngest, so that an image goes to the node that the last one was tried on.
func (c *containment) outdated() []*Pod {
	var trying, down, up []*Pod
	for i := range c.Pods {
		pod := &c.Pods[i]
		tries := slices.ContainsFunc(c.trying, func(t *party) bool { return !t.behind(pod) })
		switch {
		case pod.terminating() || !c.stale(pod) || pod.stranded() && !tries:
		case tries:
			trying = append(trying, pod)
		case pod.Ready:
			up = append(up, pod)
		default:
			down = append(down, pod)
		}
	}
	youngest := func(a, b *Pod) int { return b.Created.Compare(a.Created) }
	slices.SortStableFunc(down, youngest)
	slices.SortStableFunc(up, youngest)
	return slices.Concat(trying, down, up)
}

// nextWave replaces one pod more than have soaked, up to the user's own limit, once the last wave has passed.
func (c *containment) nextWave(outdated []*Pod) {
	if why := c.stopped(); why != "" {
		c.pause(why)
		c.stall(c.limits)
		return
	}
	c.poll(pollMoving)
	soaked, awaited := c.lastWave()
	if awaited != "" {
		c.awaitSoaks(c.limits)
		c.tell("waiting for " + awaited)
		return
	}
	if why := c.unchecked(c.trying...); why != "" {
		c.pause(why)
		return
	}
	widest := max(scaled(c.Own.Unavailable, c.Workload.Replicas, true), scaled(c.Own.Surge, c.Workload.Replicas, true), 1)
	for _, pod := range outdated[:min(len(outdated), soaked+1, int(widest))] {
		if why := pod.budgetForbids(c.limits); why != "" {
			if len(c.step.Removals) == 0 {
				c.pause(why)
			}
			return
		}
		c.remove(Removal{Pod: pod, Evict: pod.Ready && pod.Budget == ""})
	}
	c.tell("replacing pod " + outdated[0].Name)
}

// lastWave counts the new pods that have soaked, and names what is still awaited of the others.
func (c *containment) lastWave() (soaked int, awaited string) {
	if len(c.Pods) < int(c.Workload.Replicas) {
		awaited = "a pod to be created"
	}
	for i := range c.Pods {
		switch pod := &c.Pods[i]; {
		case pod.terminating() && (!pod.stranded() || c.now.Before(pod.Deadline.Add(silentNode))):
			awaited = "pod " + pod.Name + " to terminate"
		case pod.terminating() || c.stale(pod):
		case pod.soaked(c.limits.soak, c.now):
			soaked++
		default:
			awaited = fmt.Sprintf("pod %s to stay Ready for %s", pod.Name, c.limits.soak)
		}
	}
	return soaked, awaited
}

// tell says what the rollout does. If it is of another change to the template, every track tells of it.
func (c *containment) tell(message string) {
	c.remark(message, c.trying)
	for _, t := range c.parties {
		if len(c.trying) == 0 && t.Status.Phase == v1alpha1.PhaseHealthy {
			t.rolling(message)
		}
	}
}
