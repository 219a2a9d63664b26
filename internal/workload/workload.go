// Package workload reads a workload and its pods from the API server, and
// carries out the steps that package rollout decides on.
package workload

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// podsPerPage bounds the memory that listing a large workload's pods takes.
const podsPerPage = 250

// Key names a workload.
type Key struct {
	Namespace string
	Kind      v1alpha1.WorkloadKind
	Name      string
}

func (k Key) String() string { return string(k.Kind) + "/" + k.Name }

// Kinds lists the kinds of workload.
func Kinds() []v1alpha1.WorkloadKind {
	return []v1alpha1.WorkloadKind{v1alpha1.KindDeployment, v1alpha1.KindStatefulSet, v1alpha1.KindDaemonSet, v1alpha1.KindCronJob}
}

// New returns an empty object of a kind, or nil if that is no kind of workload.
func New(kind v1alpha1.WorkloadKind) client.Object {
	switch kind {
	case v1alpha1.KindDeployment:
		return &appsv1.Deployment{}
	case v1alpha1.KindStatefulSet:
		return &appsv1.StatefulSet{}
	case v1alpha1.KindDaemonSet:
		return &appsv1.DaemonSet{}
	case v1alpha1.KindCronJob:
		return &batchv1.CronJob{}
	default:
		return nil
	}
}

// Template returns a workload's pod template, or nil for any other object.
func Template(object client.Object) *corev1.PodTemplateSpec {
	switch w := object.(type) {
	case *appsv1.Deployment:
		return &w.Spec.Template
	case *appsv1.StatefulSet:
		return &w.Spec.Template
	case *appsv1.DaemonSet:
		return &w.Spec.Template
	case *batchv1.CronJob:
		return &w.Spec.JobTemplate.Spec.Template
	default:
		return nil
	}
}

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
	var labels *metav1.LabelSelector
	owns := func(pod *corev1.Pod) bool { return metav1.IsControlledBy(pod, object) }
	switch w := object.(type) {
	case *appsv1.Deployment:
		labels, owns = w.Spec.Selector, func(pod *corev1.Pod) bool { return deployedBy(pod, w.Name) }
	case *appsv1.StatefulSet:
		labels = w.Spec.Selector
	case *appsv1.DaemonSet:
		labels = w.Spec.Selector
	default:
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(labels)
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
			if pod := &page.Items[i]; owns(pod) {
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
func deployedBy(pod *corev1.Pod, deployment string) bool {
	const longestName = 253
	owner := metav1.GetControllerOf(pod)
	if owner == nil || owner.Kind != "ReplicaSet" {
		return false
	}
	name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	return ok && (name == deployment || len(owner.Name) == longestName && strings.HasPrefix(deployment, name))
}
