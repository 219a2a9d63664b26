package workload

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/memory"
	"imagetrack.dev/imagetrack/internal/rollout"
)

const annotationRevision = "deployment.kubernetes.io/revision"

// HelmRelease names the release of the helm command that a workload belongs to, if any. Flux's releases do not count.
func HelmRelease(object metav1.Object) string {
	if !managedBy(object, rollout.HelmManager) {
		return ""
	}
	return object.GetAnnotations()["meta.helm.sh/release-name"]
}

func managedBy(object metav1.Object, manager string) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == manager })
}

// describeAppliers fills in what a workload remembers, and who else writes it.
func describeAppliers(w *rollout.Workload, object client.Object, owners owners) {
	w.Memory, w.Helm = memory.Read(object.GetAnnotations()), HelmRelease(object) != ""
	marked := func(key string, values ...string) bool {
		return slices.Contains(values, object.GetAnnotations()[key]) || slices.Contains(values, object.GetLabels()[key])
	}
	w.FluxExempt = marked("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent", "Ignore") ||
		marked("kustomize.toolkit.fluxcd.io/reconcile", "disabled") || marked("helm.toolkit.fluxcd.io/driftDetection", "disabled")
	if set := w.StatefulSet; set != nil {
		w.PartitionReset = partitionReset(object, owners)
		if set.Declarer == "" && (w.PartitionReset || w.Memory.PartitionDeclared) {
			set.Declarer = "Helm"
		}
	}
}

// partitionReset reports whether Helm has written over a partition that we had raised,
// which it does only if the chart declares one. Owning the field proves nothing by
// itself: whoever creates a StatefulSet client-side owns its defaults too.
func partitionReset(object client.Object, owners owners) bool {
	var ours steering
	if json.Unmarshal([]byte(object.GetAnnotations()[v1alpha1.AnnotationSteering]), &ours) != nil || ours.Partition == 0 {
		return false
	}
	var saved appsv1.StatefulSetUpdateStrategy
	_ = json.Unmarshal([]byte(object.GetAnnotations()[v1alpha1.AnnotationSavedStrategy]), &saved) // Without it, the partition was 0.
	byHelm := slices.ContainsFunc(owners.of(dotted("spec.updateStrategy.rollingUpdate.partition")), func(o owner) bool {
		return o.Manager == rollout.HelmManager || o.Manager == "helm-controller" && o.Operation == metav1.ManagedFieldsOperationUpdate
	})
	return byHelm && rollout.StrategyOf(saved).Partition == 0
}

func revisionOf(object metav1.Object) int64 {
	revision, _ := strconv.ParseInt(object.GetAnnotations()[annotationRevision], 10, 64) // Other kinds have none.
	return revision
}

// readDisplacedMemory looks for a newer memory than a Deployment's own. kubectl
// rollout undo gives it the annotations of the ReplicaSet that it returns to, and
// the newest are then only on the one that it has left.
func (o *Observation) readDisplacedMemory(ctx context.Context, reader client.Reader) error {
	deployment, ok := o.Object.(*appsv1.Deployment)
	w := &o.Workload
	patched := slices.ContainsFunc(o.Tracks, func(t *v1alpha1.ImageTrack) bool { return t.Spec.Git == nil })
	if !ok || !patched || revisionOf(deployment) <= max(w.Memory.Revision, 1) {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(deployment.Spec.Selector)
	if err != nil {
		return fmt.Errorf("the selector of %s: %w", o.Key, err)
	}
	var sets metav1.PartialObjectMetadataList
	sets.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("ReplicaSetList"))
	err = reader.List(ctx, &sets, client.InNamespace(o.Key.Namespace), client.MatchingLabelsSelector{Selector: selector})
	if apierrors.IsForbidden(err) {
		// The role of the first release lacks this right, and must keep working.
		return nil
	} else if err != nil {
		return fmt.Errorf("listing the ReplicaSets of %s: %w", o.Key, err)
	}
	for i := range sets.Items {
		set := &sets.Items[i]
		if copied := memory.Read(set.Annotations); metav1.IsControlledBy(set, deployment) && copied.Serial > w.Memory.Serial {
			w.Memory, w.MemoryDisplaced = copied, true
		}
	}
	return nil
}

// remember puts a memory on a workload, whose template is about to change or not.
func remember(object client.Object, m memory.Memory, newTemplate bool) {
	m.Serial++
	if m.Revision = revisionOf(object); newTemplate && m.Revision > 0 {
		m.Revision++
	}
	object.SetAnnotations(m.Write(object.GetAnnotations()))
}

// disownAll leaves every field that we have written to nobody, so that Helm's
// server-side apply meets no conflict. That takes a write of its own, and the
// workload's controller is answering the one before just then.
func (d *Driver) disownAll(ctx context.Context, object client.Object) error {
	stale := false
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if stale {
			if err := d.Live.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
				return err
			}
		}
		stale = true
		if !managedBy(object, v1alpha1.FieldManager) {
			return nil
		}
		return patch(ctx, d.Client, object, func() error {
			ours := func(e metav1.ManagedFieldsEntry) bool { return e.Manager == v1alpha1.FieldManager }
			object.SetManagedFields(slices.DeleteFunc(object.GetManagedFields(), ours))
			return nil
		})
	})
}
