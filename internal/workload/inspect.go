package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/internal/rollout"
)

// DryRun submits a pod of the workload's template without storing it, and
// returns each container's pull policy as admission leaves it.
func DryRun(ctx context.Context, c client.Writer, object client.Object) (map[string]corev1.PullPolicy, error) {
	template := Template(object).DeepCopy()
	pod := &corev1.Pod{Spec: template.Spec}
	pod.Namespace, pod.GenerateName = object.GetNamespace(), "imagetrack-dry-run-"
	pod.Labels, pod.Annotations = template.Labels, template.Annotations
	if set, ok := object.(*appsv1.StatefulSet); ok {
		// The controller would add a volume for each claim, and the mounts need them.
		for i := range set.Spec.VolumeClaimTemplates {
			name := set.Spec.VolumeClaimTemplates[i].Name
			claim := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
			others := slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
			pod.Spec.Volumes = append(others, corev1.Volume{Name: name, VolumeSource: claim})
		}
	}
	if err := c.Create(ctx, pod, client.DryRunAll); err != nil {
		return nil, fmt.Errorf("dry run of a pod of %s: %w", object.GetName(), err)
	}
	policies := map[string]corev1.PullPolicy{}
	for _, i := range Images(&pod.Spec) {
		policies[i.Name] = *i.PullPolicy
	}
	return policies, nil
}

// Diagnose says why a pod does not work, and returns false if it does. It does no I/O.
func Diagnose(pod *corev1.Pod, now time.Time) (rollout.Fault, bool) {
	return rollout.Diagnose(new(rollout.NewPod(pod)), now.Add(-rollout.RecentCrash))
}
