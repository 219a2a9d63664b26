package lab

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podRun derives a simulated pod's status from the time since its start. The
// states are the kubelet's, but the back-off starts at one second, not ten.
type podRun struct {
	pod        *corev1.Pod
	behaviour  func(image string) Behaviour
	start, now time.Time

	// nextChange is when the status will differ, or zero for never.
	nextChange time.Time
}

func (r *podRun) status() corev1.PodStatus {
	status := *r.pod.Status.DeepCopy()
	status.StartTime = new(seconds(r.start))
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil

	initialized, ready := true, true
	for _, c := range r.pod.Spec.InitContainers {
		sidecar := c.RestartPolicy != nil
		s := r.container(c, initialized, !sidecar)
		initialized = initialized && s.Ready
		status.InitContainerStatuses = append(status.InitContainerStatuses, s)
	}
	for _, c := range r.pod.Spec.Containers {
		s := r.container(c, initialized, r.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
		s.Ready = s.Ready && s.State.Running != nil
		ready = ready && s.Ready
		status.ContainerStatuses = append(status.ContainerStatuses, s)
	}
	status.Phase = r.phase(status)
	r.setCondition(&status, corev1.PodInitialized, initialized)
	r.setCondition(&status, corev1.ContainersReady, ready)
	r.setCondition(&status, corev1.PodReady, ready)
	return status
}

func (r *podRun) container(c corev1.Container, mayStart, completes bool) corev1.ContainerStatus {
	s := corev1.ContainerStatus{Name: c.Name, Image: c.Image}
	b := r.behaviour(c.Image)
	once := r.pod.Spec.RestartPolicy == corev1.RestartPolicyNever
	switch {
	case !mayStart:
		s.State.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
		return s
	case b.unpullable:
		s.State.Waiting = r.pullFailure(c, b)
		return s
	case once && len(c.Command) > 0 && c.Command[0] != "/app": // The lab's images hold no other program.
		s.State.Terminated = terminated(128, "StartError", r.start, r.start)
	case once && b.crashes:
		s.State.Terminated = terminated(1, "Error", r.start, r.start)
	case b.crashes:
		r.crashLoop(&s, b.lifetime)
		s.Ready = s.Ready && !completes
	case b.flaps > 0:
		turn := r.now.Sub(r.start) / b.flaps
		r.before(r.start.Add(time.Duration(int64(turn+1) * int64(b.flaps))))
		s.State.Running, s.Ready = &corev1.ContainerStateRunning{StartedAt: seconds(r.start)}, turn%2 == 0
	case completes && !b.neverReady:
		s.State.Terminated, s.Ready = terminated(0, "Completed", r.start, r.start), true
	default:
		s.State.Running, s.Ready = &corev1.ContainerStateRunning{StartedAt: seconds(r.start)}, !b.neverReady
	}
	s.ImageID, s.Started = c.Image, new(s.State.Running != nil)
	return s
}

func (r *podRun) pullFailure(c corev1.Container, b Behaviour) *corev1.ContainerStateWaiting {
	cause := fmt.Sprintf("rpc error: code = NotFound desc = failed to pull and unpack image %q: not found", c.Image)
	if b.pullError != "" {
		cause = fmt.Sprintf("failed to pull and unpack image %q: %s", c.Image, b.pullError)
	}
	switch {
	case c.ImagePullPolicy == corev1.PullNever:
		return &corev1.ContainerStateWaiting{
			Reason: "ErrImageNeverPull", Message: fmt.Sprintf("Container image %q is not present with pull policy of Never", c.Image),
		}
	case r.before(r.start.Add(time.Second)):
		return &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: cause}
	}
	return &corev1.ContainerStateWaiting{
		Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", c.Image, cause),
	}
}

func (r *podRun) crashLoop(s *corev1.ContainerStatus, lifetime time.Duration) {
	start := r.start
	for backoff := time.Second; ; backoff = min(2*backoff, 5*time.Minute) {
		death := start.Add(lifetime)
		if r.before(death) {
			s.State.Running, s.Ready = &corev1.ContainerStateRunning{StartedAt: seconds(start)}, true
			return
		}
		crash := terminated(1, "Error", start, death)
		start = death.Add(backoff)
		if s.RestartCount == 0 && r.before(start) {
			s.State.Terminated = crash
			return
		}
		s.LastTerminationState.Terminated = crash
		if r.before(start) {
			s.State.Waiting = &corev1.ContainerStateWaiting{
				Reason: "CrashLoopBackOff", Message: fmt.Sprintf("back-off %s restarting failed container=%s", backoff, s.Name),
			}
			return
		}
		s.RestartCount++
	}
}

// before reports whether the moment is still to come, and notes it if so.
func (r *podRun) before(moment time.Time) bool {
	if !r.now.Before(moment) {
		return false
	}
	if r.nextChange.IsZero() || moment.Before(r.nextChange) {
		r.nextChange = moment
	}
	return true
}

func (r *podRun) phase(status corev1.PodStatus) corev1.PodPhase {
	failed := func(s corev1.ContainerStatus) bool {
		return s.State.Terminated != nil && s.State.Terminated.ExitCode != 0
	}
	some := func(f func(corev1.ContainerStatus) bool) bool {
		return slices.ContainsFunc(status.ContainerStatuses, f)
	}
	once := r.pod.Spec.RestartPolicy == corev1.RestartPolicyNever
	switch {
	case once && slices.ContainsFunc(status.InitContainerStatuses, failed):
		return corev1.PodFailed
	case some(func(s corev1.ContainerStatus) bool { return s.ImageID == "" }):
		return corev1.PodPending
	case some(func(s corev1.ContainerStatus) bool { return s.State.Terminated == nil }):
		return corev1.PodRunning
	case !some(failed):
		return corev1.PodSucceeded
	case once:
		return corev1.PodFailed
	}
	return corev1.PodRunning
}

func (r *podRun) setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: seconds(r.now)}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if status.Conditions[i].Status != condition.Status {
		status.Conditions[i] = condition
	}
}

func terminated(code int32, reason string, start, end time.Time) *corev1.ContainerStateTerminated {
	return &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: seconds(start), FinishedAt: seconds(end)}
}

// seconds rounds as the API server does, so that an unchanged status compares equal.
func seconds(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
