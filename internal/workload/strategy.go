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

// steering is the value of AnnotationSteering. A strategy that differs from its
// gate was written by somebody else.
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

func gateOf(strategy appsv1.StatefulSetUpdateStrategy) rollout.Gate {
	gate := rollout.Gate{OnDelete: strategy.Type == appsv1.OnDeleteStatefulSetStrategyType}
	if strategy.RollingUpdate != nil {
		gate.Partition = ptr.Deref(strategy.RollingUpdate.Partition, 0)
	}
	return gate
}

func known(strategy appsv1.StatefulSetUpdateStrategy) bool {
	return strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType || strategy.Type == appsv1.OnDeleteStatefulSetStrategyType
}

// ownStrategy is the strategy that the user wants: the saved one, with whatever they have changed since.
func ownStrategy(set *appsv1.StatefulSet) appsv1.StatefulSetUpdateStrategy {
	live := *set.Spec.UpdateStrategy.DeepCopy()
	gate := gateOf(live)
	var saved appsv1.StatefulSetUpdateStrategy
	if json.Unmarshal([]byte(set.Annotations[v1alpha1.AnnotationSavedStrategy]), &saved) != nil || !known(saved) {
		// Nobody else closes a partition that far: the annotation was lost.
		if gate.Partition == rollout.Closed {
			live.RollingUpdate.Partition = new(int32(0))
		}
		return live
	}
	var ours steering
	if json.Unmarshal([]byte(set.Annotations[v1alpha1.AnnotationSteering]), &ours) != nil {
		ours.OnDelete, ours.Partition = gate.OnDelete, gate.Partition
	}
	switch {
	case !known(live):
		return live
	case live.RollingUpdate == nil && (ours.OnDelete || !gate.OnDelete):
		// Our OnDelete, or an applier's type that has replaced it.
		return saved
	case gate != rollout.Gate{OnDelete: ours.OnDelete, Partition: ours.Partition}:
		return live
	case saved.RollingUpdate == nil && live.RollingUpdate.MaxUnavailable == nil:
		return saved
	default:
		live.RollingUpdate.Partition = new(gateOf(saved).Partition)
		return live
	}
}

func describeSet(set *appsv1.StatefulSet, owners owners) *rollout.StatefulSet {
	if !known(set.Spec.UpdateStrategy) {
		return nil
	}
	s := &rollout.StatefulSet{
		Ordered:         set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		CurrentRevision: set.Status.CurrentRevision, UpdateRevision: set.Status.UpdateRevision,
		Gate: gateOf(set.Spec.UpdateStrategy), Own: gateOf(ownStrategy(set)),
		Steerer: Steerer(set), Declarer: declarer(set, owners),
	}
	if s.Steerer == "" && (Steered(set) || s.Gate != s.Own) {
		s.Steerer = unknownSteerer
	}
	return s
}

// declarer finds a client whose manifest holds a partition. Owning the field does
// not show that by itself: whoever creates a set owns its defaults too, except by
// server-side apply.
func declarer(set *appsv1.StatefulSet, owners owners) string {
	partition := gateOf(set.Spec.UpdateStrategy).Partition
	for _, o := range owners.ofPartition() {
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

// steer sets a gate, and saves the user's strategy next to it.
func steer(set *appsv1.StatefulSet, s rollout.Steering) error {
	own := ownStrategy(set)
	strategy := appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	if !s.Gate.OnDelete {
		update := ptr.Deref(own.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
		update.Partition = &s.Gate.Partition
		strategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: &update}
	}
	return setStrategy(set, strategy, own, s.Track)
}

func setStrategy(set *appsv1.StatefulSet, strategy, own appsv1.StatefulSetUpdateStrategy, track string) error {
	saved, err := json.Marshal(own)
	if err != nil {
		return err
	}
	gate := gateOf(strategy)
	ours, err := json.Marshal(steering{Track: track, OnDelete: gate.OnDelete, Partition: gate.Partition})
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
func release(ctx context.Context, c client.Writer, set *appsv1.StatefulSet) error {
	if own := ownStrategy(set); !equality.Semantic.DeepEqual(own, set.Spec.UpdateStrategy) {
		if err := patch(ctx, c, set, func() error { return setStrategy(set, own, own, Steerer(set)) }); err != nil {
			return err
		}
	}
	return patch(ctx, c, set, func() error {
		delete(set.Annotations, v1alpha1.AnnotationSavedStrategy)
		delete(set.Annotations, v1alpha1.AnnotationSteering)
		return disownStrategy(set)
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
		if !Steered(set) && gateOf(set.Spec.UpdateStrategy).Partition != rollout.Closed {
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
