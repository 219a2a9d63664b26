package probe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/check"
)

const (
	// workloadLabel finds a workload's Jobs.
	workloadLabel = "imagetrack.dev/checks"
	// targetAnnotation is the UID of the pod whose address a Job was given.
	targetAnnotation = "imagetrack.dev/target"
	trackKind        = "ImageTrack"
)

func (w Workload) label() string {
	sum := sha256.Sum256([]byte(string(w.Kind) + "/" + w.Name))
	return fmt.Sprintf("%x", sum[:8])
}

func (w Workload) mayHaveJobs(track *v1alpha1.ImageTrack) bool {
	named := func(c v1alpha1.CheckStatus) bool { return c.Job != "" }
	return slices.ContainsFunc(check.Of(track), func(c v1alpha1.Check) bool { return c.Job != nil }) ||
		slices.ContainsFunc(track.Status.Workloads, func(entry v1alpha1.WorkloadStatus) bool {
			return entry.Kind == w.Kind && entry.Name == w.Name && slices.ContainsFunc(entry.Checks, named)
		})
}

// startJob returns why a Job could not be made, or nil. Its name makes sure that there is only one.
func (p *Prober) startJob(ctx context.Context, w Workload, start check.Start) *v1alpha1.Finding {
	problem := func(format string, args ...any) *v1alpha1.Finding {
		return &v1alpha1.Finding{Reason: v1alpha1.ReasonInvalidCheck, Message: fmt.Sprintf(format, args...)}
	}
	var cronJob batchv1.CronJob
	switch err := p.live.Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: start.CronJob}, &cronJob); {
	case apierrors.IsNotFound(err):
		return problem("there is no CronJob %s: create it in the track's namespace, or correct its name", start.CronJob)
	case err != nil:
		return problem("%s", explainRefusal("its CronJob cannot be read", err))
	case cronJob.Annotations[v1alpha1.AnnotationCheck] != "true":
		return problem("the CronJob %s is not marked as a check: run kubectl -n %s annotate cronjob %[1]s %[3]s=true",
			start.CronJob, w.Namespace, v1alpha1.AnnotationCheck)
	}
	if err := p.client.Create(ctx, newJob(&cronJob, w, start)); client.IgnoreAlreadyExists(err) != nil {
		return problem("%s", explainRefusal("its Job cannot be made", err))
	}
	return nil
}

func explainRefusal(what string, err error) string {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return fmt.Sprintf("%s (%v): allow it, in RBAC, admission or quota", what, err)
	}
	return what + ", as the API server has not answered: it is tried again"
}

func newJob(cronJob *batchv1.CronJob, w Workload, start check.Start) *batchv1.Job {
	template := &cronJob.Spec.JobTemplate
	job := &batchv1.Job{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: w.Namespace, Name: start.Name, Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{
			{APIVersion: v1alpha1.GroupVersion.String(), Kind: trackKind, Name: start.Track.Name, UID: start.Track.UID},
		},
	}}
	metav1.SetMetaDataLabel(&job.ObjectMeta, workloadLabel, w.label())
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, targetAnnotation, string(start.Pod.UID))

	// The Job and its pods must stay until their outcome is read. Kubernetes deletes the
	// pods of a Job that restarts containers or has a deadline, so the deadline goes to the pod.
	spec, pod := &job.Spec, &job.Spec.Template.Spec
	pod.ActiveDeadlineSeconds = cmp.Or(pod.ActiveDeadlineSeconds, spec.ActiveDeadlineSeconds, new(int64(start.Timeout.Seconds())))
	pod.RestartPolicy = corev1.RestartPolicyNever
	spec.ActiveDeadlineSeconds, spec.TTLSecondsAfterFinished = nil, nil
	if spec.BackoffLimit == nil && spec.BackoffLimitPerIndex == nil {
		spec.BackoffLimit = new(int32(0))
	}
	// These come first, so that the template's own variables can refer to them.
	env := []corev1.EnvVar{
		{Name: "IMAGETRACK_IMAGE", Value: start.Image.String()},
		{Name: "IMAGETRACK_DIGEST", Value: string(start.Image.Digest)},
		{Name: "IMAGETRACK_WORKLOAD", Value: w.Name},
		{Name: "IMAGETRACK_POD", Value: start.Pod.Name},
		{Name: "IMAGETRACK_POD_IP", Value: start.Pod.IP},
	}
	ours := func(v corev1.EnvVar) bool {
		return slices.ContainsFunc(env, func(given corev1.EnvVar) bool { return given.Name == v.Name })
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].Env = slices.Concat(env, slices.DeleteFunc(containers[i].Env, ours))
			// The kubelet then copies the end of the log into the pod's status, and we need no right to read logs.
			containers[i].TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
		}
	}
	return job
}

func (p *Prober) deleteJob(ctx context.Context, w Workload, run check.Run) error {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: run.Name}}
	err := p.client.Delete(ctx, job, client.Preconditions{UID: &run.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting the Job %s: %w", run.Name, err)
	}
	return nil
}
