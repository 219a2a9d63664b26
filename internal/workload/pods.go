package workload

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// podsPerPage bounds the memory that listing a large workload's pods takes.
const podsPerPage = 250

// Containers returns a pod's init containers and containers.
func Containers(spec *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// EachPod calls visit for each pod that a workload controls. A CronJob has none of its own.
func EachPod(ctx context.Context, reader client.Reader, object client.Object, visit func(*corev1.Pod)) error {
	k, found := open(object)
	if found.selector == nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(found.selector)
	if err != nil {
		return fmt.Errorf("the selector of %s: %w", object.GetName(), err)
	}
	for next := ""; ; {
		var page corev1.PodList
		if err := reader.List(ctx, &page, client.InNamespace(object.GetNamespace()), client.MatchingLabelsSelector{Selector: selector},
			client.Limit(podsPerPage), client.Continue(next)); err != nil {
			return fmt.Errorf("listing the pods of %s: %w", object.GetName(), err)
		}
		for i := range page.Items {
			if pod := &page.Items[i]; metav1.IsControlledBy(pod, object) || k.name == v1alpha1.KindDeployment && deployedBy(pod, object) {
				visit(pod)
			}
		}
		if next = page.Continue; next == "" {
			return nil
		}
	}
}

// deployedBy tells a Deployment's pod by the name of its ReplicaSet, which is the
// Deployment's, cut short if need be, followed by the template's hash.
func deployedBy(pod *corev1.Pod, deployment client.Object) bool {
	const longestName = 253
	owner := metav1.GetControllerOf(pod)
	if owner == nil || owner.Kind != "ReplicaSet" {
		return false
	}
	name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	return ok && (name == deployment.GetName() || len(owner.Name) == longestName && strings.HasPrefix(deployment.GetName(), name))
}

// remove deletes or evicts pods, if neither they nor the workload's spec have changed.
func (d *Driver) remove(ctx context.Context, o *Observation, removals []rollout.Removal) error {
	if len(removals) == 0 {
		return nil
	}
	current := New(o.Key.Kind)
	if err := d.Live.Get(ctx, client.ObjectKeyFromObject(o.Object), current); err != nil {
		return err
	}
	if current.GetUID() != o.Object.GetUID() || current.GetGeneration() != o.Object.GetGeneration() {
		return ErrStale
	}
	for _, r := range removals {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: o.Key.Namespace, Name: r.Name}}
		if r.Evict {
			// An eviction first adds a condition to the pod, which changes its version.
			eviction := &policyv1.Eviction{DeleteOptions: metav1.NewPreconditionDeleteOptions(string(r.UID))}
			if err := d.Client.SubResource("eviction").Create(ctx, pod, eviction); err != nil {
				return fmt.Errorf("evicting pod %s: %w", pod.Name, err)
			}
		} else if err := d.Client.Delete(ctx, pod, client.Preconditions{UID: &r.UID, ResourceVersion: &r.ResourceVersion}); err != nil {
			return fmt.Errorf("deleting pod %s: %w", pod.Name, err)
		}
	}
	return nil
}
