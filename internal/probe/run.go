package probe

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/check"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// podPatience is how long a Job may be without a pod before that is worth a word.
const podPatience = 30 * time.Second

func (p *Prober) listRuns(ctx context.Context, w Workload) ([]check.Run, error) {
	var jobs batchv1.JobList
	in := client.InNamespace(w.Namespace)
	if err := p.live.List(ctx, &jobs, in, client.MatchingLabels{workloadLabel: w.label()}); err != nil {
		return nil, err
	}
	var runs []check.Run
	for i := range jobs.Items {
		job := &jobs.Items[i]
		if len(job.OwnerReferences) == 0 || job.OwnerReferences[0].Kind != trackKind {
			continue
		}
		var pods corev1.PodList
		if err := p.live.List(ctx, &pods, in, client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}); err != nil {
			return nil, err
		}
		runs = append(runs, runOf(job, pods.Items, p.clock.Now()))
	}
	return runs, nil
}

// runOf condenses a Job and its pods.
func runOf(job *batchv1.Job, pods []corev1.Pod, now time.Time) check.Run {
	run := check.Run{Name: job.Name, UID: job.UID, Track: job.OwnerReferences[0].Name, Target: types.UID(job.Annotations[targetAnnotation])}
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	obstacle := ""
	if len(pods) > 0 {
		obstacle = obstacleOf(&pods[0])
	}
	cannotRun := func(why string) v1alpha1.Finding {
		message := fmt.Sprintf("its Job %s cannot run, as %s: mend that, and it is run again", job.Name, why)
		return v1alpha1.Finding{Reason: v1alpha1.ReasonInvalidCheck, Message: message}
	}
	switch failed := condition(job, batchv1.JobFailed); {
	case condition(job, batchv1.JobComplete) != nil:
		run.Outcome = check.Succeeded
	case failed != nil:
		for i := range pods {
			if cause, output := testFailure(&pods[i]); cause != "" {
				run.Outcome, run.Problem.Message, run.Output = check.Failed, cause, output
				return run
			}
		}
		if obstacle == "" {
			obstacle = "its pod was stopped from outside"
		}
		run.Outcome, run.Ended, run.Problem = check.Void, failed.LastTransitionTime.Time, cannotRun(obstacle)
	case len(pods) == 0 && now.Sub(job.CreationTimestamp.Time) > podPatience:
		run.Problem = cannotRun("it has no pod (look at its events)")
	case obstacle != "":
		run.Problem = cannotRun(obstacle)
		run.Problem.Message += "; after changing the CronJob, delete the Job"
	}
	return run
}

func condition(job *batchv1.Job, kind batchv1.JobConditionType) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if c.Type == kind && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

// ran reports whether a container's own program got to run, and has ended.
func ran(status corev1.ContainerStatus) bool {
	end := status.State.Terminated
	return end != nil && !slices.Contains([]string{"StartError", "ContainerCannotRun", "ContainerStatusUnknown"}, end.Reason)
}

// testFailure says how a pod's test failed, or nothing if it never ran or was disturbed.
func testFailure(pod *corev1.Pod) (cause, output string) {
	disrupted := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	})
	late := pod.Status.Reason == "DeadlineExceeded"
	if disrupted || pod.DeletionTimestamp != nil || pod.Status.Reason != "" && !late {
		return "", ""
	}
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if !ran(status) || isSidecar(pod, status.Name) {
			continue
		}
		switch end := status.State.Terminated; {
		case end.ExitCode == 0 && (!late || !isMain(pod, status.Name)):
		case late:
			return fmt.Sprintf("its test did not end within %s", time.Duration(*pod.Spec.ActiveDeadlineSeconds)*time.Second), end.Message
		default:
			return fmt.Sprintf("its container %s exited with %d", status.Name, end.ExitCode), end.Message
		}
	}
	return "", ""
}

func isMain(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name })
}

// isSidecar marks a container that is killed when the test ends, so that its exit says nothing.
func isSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == name && c.RestartPolicy != nil })
}

// obstacleOf says what keeps a pod's test from running, or nothing.
func obstacleOf(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable {
			return "its pod cannot be scheduled (" + plaintext.Line(c.Message, maxRemoteText) + ")"
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch state := status.State; {
		case state.Terminated != nil && !ran(status):
			return fmt.Sprintf("container %s does not start (%s)", status.Name, plaintext.Line(state.Terminated.Message, maxRemoteText))
		case state.Waiting == nil, slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, state.Waiting.Reason):
		case state.Waiting.Reason == "ErrImagePull", state.Waiting.Reason == "ImagePullBackOff":
			return fmt.Sprintf("the image %s cannot be pulled", plaintext.Line(status.Image, maxRemoteText))
		default:
			return fmt.Sprintf("container %s does not start (%s)", status.Name, plaintext.Line(state.Waiting.Message, maxRemoteText))
		}
	}
	return ""
}
