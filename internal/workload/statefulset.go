package workload

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/plaintext"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// unknownSteerer stands for the track of a set whose steering annotation is lost. No track can be called so.
const unknownSteerer = "(unknown)"

// steering is the value of AnnotationSteering. A strategy that differs from it
// was written by somebody else.
type steering struct {
	Track     string `json:"track"`
	OnDelete  bool   `json:"onDelete,omitempty"`
	Partition int32  `json:"partition,omitempty"`
}

// Steered reports whether imagetrack has a StatefulSet's update strategy in its hands.
func Steered(object metav1.Object) bool {
	_, saved := object.GetAnnotations()[v1alpha1.AnnotationSavedStrategy]
	_, noted := object.GetAnnotations()[v1alpha1.AnnotationSteering]
	return saved || noted
}

// Steerer is the track in whose name a StatefulSet is steered, if that is known.
func Steerer(object metav1.Object) string {
	var s steering
	_ = json.Unmarshal([]byte(object.GetAnnotations()[v1alpha1.AnnotationSteering]), &s) // Without it, the name stays empty.
	return s.Track
}

func known(strategy appsv1.StatefulSetUpdateStrategy) bool {
	return strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType || strategy.Type == appsv1.OnDeleteStatefulSetStrategyType
}

// ownStrategy is the strategy that the user wants: the saved one, with whatever they have changed since.
func ownStrategy(set *appsv1.StatefulSet) appsv1.StatefulSetUpdateStrategy {
	live := *set.Spec.UpdateStrategy.DeepCopy()
	inForce := rollout.StrategyOf(live)
	var saved appsv1.StatefulSetUpdateStrategy
	if json.Unmarshal([]byte(set.Annotations[v1alpha1.AnnotationSavedStrategy]), &saved) != nil || !known(saved) {
		// Nobody else closes a partition that far: the annotation was lost.
		if inForce.Partition == rollout.Closed {
			live.RollingUpdate.Partition = new(int32(0))
		}
		return live
	}
	var ours steering
	if json.Unmarshal([]byte(set.Annotations[v1alpha1.AnnotationSteering]), &ours) != nil {
		ours.OnDelete, ours.Partition = inForce.OnDelete, inForce.Partition
	}
	switch {
	case !known(live):
		return live
	case live.RollingUpdate == nil && (ours.OnDelete || !inForce.OnDelete):
		// Our OnDelete, or an applier's type that has replaced it.
		return saved
	case inForce != rollout.Strategy{OnDelete: ours.OnDelete, Partition: ours.Partition}:
		return live
	case saved.RollingUpdate == nil && live.RollingUpdate.MaxUnavailable == nil:
		return saved
	default:
		live.RollingUpdate.Partition = new(rollout.StrategyOf(saved).Partition)
		return live
	}
}

type statefulSet struct{ *appsv1.StatefulSet }

func (set statefulSet) describe(w *rollout.Workload, owners owners) {
	s := &set.Status
	w.Observed, w.MinReady = s.ObservedGeneration >= set.Generation, seconds(set.Spec.MinReadySeconds)
	count(w, ptr.Deref(set.Spec.Replicas, 1), s.Replicas, s.UpdatedReplicas, s.ReadyReplicas, s.AvailableReplicas)
	if !known(set.Spec.UpdateStrategy) {
		return
	}
	w.StatefulSet = &rollout.StatefulSet{
		Ordered:         set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		CurrentRevision: s.CurrentRevision, UpdateRevision: s.UpdateRevision,
		Live: rollout.StrategyOf(set.Spec.UpdateStrategy), Own: rollout.StrategyOf(ownStrategy(set.StatefulSet)),
		Declarer: declarer(set.StatefulSet, owners),
	}
	w.Steerer = Steerer(set)
	if w.Steerer == "" && (Steered(set) || w.StatefulSet.Live != w.StatefulSet.Own) {
		w.Steerer = unknownSteerer
	}
}

// declarer finds a client whose manifest holds a partition. Owning the field does
// not show that by itself: whoever creates a set owns its defaults too, except by
// server-side apply.
func declarer(set *appsv1.StatefulSet, owners owners) string {
	partition := rollout.StrategyOf(set.Spec.UpdateStrategy).Partition
	for _, o := range owners.of(dotted("spec.updateStrategy.rollingUpdate.partition")) {
		helm := o.Manager == "helm" || o.Manager == "helm-controller"
		if o.Operation == metav1.ManagedFieldsOperationApply || helm && partition != 0 {
			return plaintext.Line(o.Manager, 128)
		}
	}
	var applied appsv1.StatefulSet
	if json.Unmarshal([]byte(set.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) == nil {
		if update := applied.Spec.UpdateStrategy.RollingUpdate; update != nil && update.Partition != nil {
			return "kubectl apply or Argo CD"
		}
	}
	return ""
}

// steer sets a strategy, and saves the user's own next to it.
func steer(object client.Object, s rollout.Steering) error {
	set, _ := object.(*appsv1.StatefulSet)
	own := ownStrategy(set)
	strategy := appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	if !s.Strategy.OnDelete {
		update := ptr.Deref(own.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
		update.Partition = &s.Strategy.Partition
		strategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: &update}
	}
	return setStrategy(set, strategy, own, s.Track)
}

func setStrategy(set *appsv1.StatefulSet, strategy, own appsv1.StatefulSetUpdateStrategy, track string) error {
	saved, err := json.Marshal(own)
	if err != nil {
		return err
	}
	inForce := rollout.StrategyOf(strategy)
	ours, err := json.Marshal(steering{Track: track, OnDelete: inForce.OnDelete, Partition: inForce.Partition})
	if err != nil {
		return err
	}
	set.Spec.UpdateStrategy = strategy
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, v1alpha1.AnnotationSavedStrategy, string(saved))
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, v1alpha1.AnnotationSteering, string(ours))
	return nil
}

// release restores the user's strategy. Whoever changes a field owns it, so giving
// it up takes a write of its own; the annotations go with that one, and so a
// crash in between leaves the rest to the next pass.
func release(ctx context.Context, c client.Writer, object client.Object) error {
	set, _ := object.(*appsv1.StatefulSet)
	if own := ownStrategy(set); !equality.Semantic.DeepEqual(own, set.Spec.UpdateStrategy) {
		if err := patch(ctx, c, set, func() error { return setStrategy(set, own, own, Steerer(set)) }); err != nil {
			return err
		}
	}
	return patch(ctx, c, set, func() error {
		delete(set.Annotations, v1alpha1.AnnotationSavedStrategy)
		delete(set.Annotations, v1alpha1.AnnotationSteering)
		return disown(set, dotted("spec.updateStrategy"))
	})
}

// Release gives a StatefulSet its own update strategy back, and reports whether
// imagetrack had it. The client must not read from a cache. A running operator
// takes the set up again unless its tracks are suspended or gone.
func Release(ctx context.Context, c client.Client, key client.ObjectKey) (released bool, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		set := &appsv1.StatefulSet{}
		if err := c.Get(ctx, key, set); err != nil {
			return err
		}
		if !Steered(set) && rollout.StrategyOf(set.Spec.UpdateStrategy).Partition != rollout.Closed {
			return nil
		}
		released = true
		return release(ctx, c, set)
	})
	if err != nil {
		return false, fmt.Errorf("releasing StatefulSet %s: %w", key, err)
	}
	return released, nil
}
