package rollout

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// maxNodeText bounds what a node or the scheduler says about a pod.
const maxNodeText = 300

// Pod is what decisions need to know of a pod.
type Pod struct {
	Name            string
	UID             types.UID
	ResourceVersion string
	Node, IP        string
	// Index is a StatefulSet pod's ordinal less ordinals.start.
	Index int32
	// Revision is a StatefulSet or DaemonSet pod's controller revision.
	Revision string
	Created  time.Time
	// Accepted is when its node took it on, or zero.
	Accepted time.Time
	// Deadline is when a terminating pod's grace period ends, or zero.
	Deadline time.Time
	// Ended is true in the phases Succeeded and Failed.
	Ended bool
	Ready bool
	// Changed is when Ready last changed.
	Changed time.Time
	// Trouble is a fault of the pod as a whole, such as being unschedulable.
	Trouble string
	// Budget names a disruption budget that forbids taking the pod down now.
	Budget string
	// NeverAllowed is true if that budget would do so even with all its pods healthy.
	NeverAllowed bool
	Containers   []PodContainer
}

// PodContainer is a container or init container of a pod.
type PodContainer struct {
	Name string
	// Repository and Digest come from the pod's spec: the runtime's imageID can differ.
	Repository image.Repository
	Digest     image.Digest
	PullPolicy corev1.PullPolicy
	// Pulled is true once the node has the image.
	Pulled bool
	Ready  bool
	// Started is when the container last started, or zero if it is not running.
	Started  time.Time
	Restarts int32
	// Exited is true while it lies terminated although it should run or have succeeded.
	Exited bool
	// LastExit is its most recent termination.
	LastExit Exit
	// Waiting and Message are the kubelet's reason for not running it.
	Waiting, Message string
}

// Exit is the end of a container's run.
type Exit struct {
	At time.Time
	// Lasted is how long it had run.
	Lasted time.Duration
	Code   int32
	Reason string
}

// NewPod condenses a pod. The caller sets Index and Budget.
func NewPod(pod *corev1.Pod) Pod {
	p := Pod{
		Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion, Node: pod.Spec.NodeName, IP: pod.Status.PodIP,
		Revision: pod.Labels[appsv1.StatefulSetRevisionLabel],
		Created:  pod.CreationTimestamp.Time, Changed: pod.CreationTimestamp.Time,
		Ended: pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded,
	}
	if pod.Status.StartTime != nil {
		p.Accepted = pod.Status.StartTime.Time
	}
	if pod.DeletionTimestamp != nil {
		p.Deadline = pod.DeletionTimestamp.Time
	}
	if pod.Status.Reason != "" {
		p.Trouble = plaintext.Line(pod.Status.Reason+": "+pod.Status.Message, maxNodeText)
	}
	for _, c := range pod.Status.Conditions {
		switch {
		case c.Type == corev1.PodReady:
			p.Ready = c.Status == corev1.ConditionTrue && !p.Ended
			p.Changed = later(p.Changed, c.LastTransitionTime.Time)
		case c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse:
			p.Trouble = plaintext.Line("it cannot be scheduled: "+c.Message, maxNodeText)
		}
	}
	for i := range pod.Spec.InitContainers {
		c := &pod.Spec.InitContainers[i]
		sidecar := c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
		p.Containers = append(p.Containers, newPodContainer(c, pod.Status.InitContainerStatuses, !sidecar))
	}
	for i := range pod.Spec.Containers {
		p.Containers = append(p.Containers, newPodContainer(&pod.Spec.Containers[i], pod.Status.ContainerStatuses, false))
	}
	p.addVolumes(&pod.Spec)
	return p
}

func newPodContainer(spec *corev1.Container, statuses []corev1.ContainerStatus, runsOnce bool) PodContainer {
	c := PodContainer{Name: spec.Name, PullPolicy: spec.ImagePullPolicy}
	if ref, err := image.Parse(spec.Image); err == nil {
		c.Repository, c.Digest = ref.Repository, ref.Digest
	}
	i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == spec.Name })
	if i < 0 {
		return c
	}
	status := &statuses[i]
	c.Ready, c.Restarts, c.Pulled = status.Ready, status.RestartCount, status.ImageID != ""
	exit := status.LastTerminationState.Terminated
	switch state := status.State; {
	case state.Running != nil:
		c.Started = state.Running.StartedAt.Time
	case state.Waiting != nil:
		c.Waiting, c.Message = state.Waiting.Reason, state.Waiting.Message
	case state.Terminated != nil && runsOnce && state.Terminated.ExitCode == 0:
		// An init container that got there in the end is no longer at fault.
		c.Restarts, exit = 0, nil
	case state.Terminated != nil:
		c.Exited, exit = true, state.Terminated
	}
	if exit != nil {
		c.LastExit = Exit{At: exit.FinishedAt.Time, Code: exit.ExitCode, Reason: plaintext.Line(exit.Reason, 64)}
		// One that never started has the start time of 1970.
		if exit.StartedAt.Unix() > 0 {
			c.LastExit.Lasted = exit.FinishedAt.Sub(exit.StartedAt.Time)
		}
	}
	return c
}

func (p *Pod) terminating() bool { return !p.Deadline.IsZero() }

// budgetForbids says why a pod must not be taken down now, or nothing.
func (p *Pod) budgetForbids(limits settings) string {
	if !p.Ready || p.Budget == "" || p.NeverAllowed && limits.ignoreBudget {
		return ""
	}
	remedy := "if that lasts, scale up or relax the budget"
	if p.NeverAllowed {
		remedy = "as it is, it never will, so scale up, relax it, or set rollout.budget to Ignore"
	}
	return fmt.Sprintf("waiting for the disruption budget %s to allow replacing pod %s: %s", p.Budget, p.Name, remedy)
}

func (p *Pod) container(name string) *PodContainer {
	for i := range p.Containers {
		if p.Containers[i].Name == name {
			return &p.Containers[i]
		}
	}
	return nil
}

// soakedAt is when a Ready pod will have stayed so for soak, without a restart.
func (p *Pod) soakedAt(soak time.Duration) (at time.Time) {
	if soak > 0 {
		// Timestamps are rounded down to seconds.
		at = p.Changed.Add(soak + time.Second)
	}
	for i := range p.Containers {
		at = later(at, p.Containers[i].provenAt(soak))
	}
	return at
}

// provenAt is when a running container will have soaked. One that has crashed again and again must also outlast its last run.
func (c *PodContainer) provenAt(soak time.Duration) time.Time {
	if lasted := c.LastExit.Lasted; c.Restarts >= 2 && lasted < RecentCrash {
		soak = max(soak, lasted+min(lasted, time.Minute))
	}
	if soak == 0 {
		return time.Time{}
	}
	return c.Started.Add(soak + time.Second)
}

func (c *PodContainer) down() bool { return c.Exited || c.Waiting != "" }

// crashing reports whether a container has exited at least twice, the last time soon after its start, and has not recovered.
func (c *PodContainer) crashing(soak time.Duration, now time.Time) bool {
	recent := !c.LastExit.At.IsZero() && c.LastExit.Lasted < RecentCrash
	return recent && (c.Restarts >= 1 && c.down() || c.Restarts >= 2 && now.Before(c.provenAt(soak)))
}

func (p *Pod) started() bool {
	return slices.ContainsFunc(p.Containers, func(c PodContainer) bool { return !c.Started.IsZero() })
}

// began is when the pod got its chance: time spent waiting for a node or an image is not held against it.
func (p *Pod) began() time.Time {
	began := p.Created
	for i := range p.Containers {
		if c := &p.Containers[i]; c.Restarts == 0 {
			began = later(began, c.Started)
		}
	}
	return began
}

func (p *Pod) unreadyFor(now time.Time) time.Duration {
	if p.Ready {
		return 0
	}
	return now.Sub(later(p.Changed, p.began()))
}

func (p *Pod) soaked(soak time.Duration, now time.Time) bool {
	return p.Ready && !p.terminating() && !now.Before(p.soakedAt(soak))
}

// steady tells a working pod from one that is only Ready between two crashes.
func (p *Pod) steady(soak time.Duration, now time.Time) bool {
	restarted := slices.ContainsFunc(p.Containers, func(c PodContainer) bool { return c.Restarts > 0 })
	return p.soaked(soak, now) || p.Ready && !p.terminating() && !restarted
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
