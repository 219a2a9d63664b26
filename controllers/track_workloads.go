package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/policy"
	"imagetrack.dev/imagetrack/internal/rollout"
	"imagetrack.dev/imagetrack/internal/trackstore"
	"imagetrack.dev/imagetrack/internal/workload"
)

func newList(kind v1alpha1.WorkloadKind) client.ObjectList {
	switch kind {
	case v1alpha1.KindDeployment:
		return &appsv1.DeploymentList{}
	case v1alpha1.KindStatefulSet:
		return &appsv1.StatefulSetList{}
	case v1alpha1.KindDaemonSet:
		return &appsv1.DaemonSetList{}
	default:
		return &batchv1.CronJobList{}
	}
}

// foundWorkloads are the workloads that a track picks and that run its image.
type foundWorkloads struct {
	entries []v1alpha1.WorkloadStatus
	pods    []*corev1.PodSpec
	// fault is about the first entry of the spec that picks none.
	fault *ledger.Finding
}

func (r *trackReconciler) findWorkloads(ctx context.Context, track *v1alpha1.ImageTrack, rules policy.Rules) (foundWorkloads, error) {
	var found foundWorkloads
	for _, wanted := range track.Spec.Workloads {
		picked, err := r.pick(ctx, track.Namespace, wanted)
		if err != nil {
			return found, err
		}
		matched := false
		for _, object := range picked {
			if pod := &workload.Template(object).Spec; runsImage(track, rules, pod) {
				matched = true
				found.pods = append(found.pods, pod)
				found.entries = append(found.entries, v1alpha1.WorkloadStatus{Kind: wanted.Kind, Name: object.GetName(), Phase: v1alpha1.PhasePending})
			}
		}
		if !matched && found.fault == nil {
			found.fault = unmatched(track, wanted, len(picked) > 0)
		}
	}
	return found, nil
}

// pick returns the cached workloads that an entry of the spec names, in the order of their names.
func (r *trackReconciler) pick(ctx context.Context, namespace string, wanted v1alpha1.WorkloadSelector) (picked []client.Object, err error) {
	if wanted.Selector == nil {
		object := workload.New(wanted.Kind)
		if err := r.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: wanted.Name}, object, client.UnsafeDisableDeepCopy); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		picked = append(picked, object)
	} else {
		selector, err := metav1.LabelSelectorAsSelector(wanted.Selector)
		if err != nil {
			return nil, err
		}
		list := newList(wanted.Kind)
		if err := r.client.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		err = apimeta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(client.Object); ok {
				picked = append(picked, object)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(picked, func(a, b client.Object) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return slices.DeleteFunc(picked, func(o client.Object) bool { return o.GetDeletionTimestamp() != nil }), nil
}

func runsImage(track *v1alpha1.ImageTrack, rules policy.Rules, pod *corev1.PodSpec) bool {
	return slices.ContainsFunc(workload.Containers(pod), func(c *corev1.Container) bool {
		ref, err := image.Parse(c.Image)
		return err == nil && rollout.Runs(track, rules, ref)
	})
}

func unmatched(track *v1alpha1.ImageTrack, wanted v1alpha1.WorkloadSelector, exists bool) *ledger.Finding {
	what := trackstore.WorkloadID(wanted.Kind, wanted.Name)
	if wanted.Selector != nil {
		what = fmt.Sprintf("%s with the labels %s", wanted.Kind, metav1.FormatLabelSelector(wanted.Selector))
	}
	if !exists {
		return &ledger.Finding{Reason: v1alpha1.ReasonWorkloadNotFound,
			Message: fmt.Sprintf("There is no %s in namespace %s: create it, or correct spec.workloads", what, track.Namespace)}
	}
	return &ledger.Finding{Reason: v1alpha1.ReasonNoMatch,
		Message: fmt.Sprintf("No container of %s runs %s: give one that repository and a tag that the track follows, or correct spec.image", what, track.Spec.Image)}
}

// record enters the workloads that status lacks. The Workload reconciler fills
// the entries, and removes each once it has released its workload.
func (f foundWorkloads) record(track *v1alpha1.ImageTrack, now time.Time) {
	finding := cmp.Or(f.fault, new(ledger.Succeeded("Each entry of spec.workloads picks a workload that runs the image")))
	for _, entry := range f.entries {
		switch entries := track.Status.Workloads; {
		case rollout.Entry(track, entry.Kind, entry.Name) != nil:
		case len(entries) < v1alpha1.MaxWorkloads:
			track.Status.Workloads = append(entries, entry)
		default:
			finding = &ledger.Finding{Reason: v1alpha1.ReasonLimitExceeded,
				Message: fmt.Sprintf("More than %d workloads match, and the rest are left alone: split them over several tracks", v1alpha1.MaxWorkloads)}
		}
	}
	ledger.SetCondition(track, v1alpha1.ConditionWorkloadsFound, *finding, now)
}
