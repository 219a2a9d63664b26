package workload

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// steering is the value of AnnotationSteering. A strategy that differs from it
// was written by somebody else.
type steering struct {
	Track     string `json:"track"`
	OnDelete  bool   `json:"onDelete,omitempty"`
	Partition int32  `json:"partition,omitempty"`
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
	live, declared := rollout.StrategyOf(set.Spec.UpdateStrategy), lastApplied[appsv1.StatefulSet](set).Spec.UpdateStrategy.RollingUpdate
	w.StatefulSet = &rollout.StatefulSet{
		Ordered:         set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		CurrentRevision: s.CurrentRevision, UpdateRevision: s.UpdateRevision,
		Live: live, Own: rollout.StrategyOf(ownStrategy(set.StatefulSet)),
		Declarer: owners.declarerOf("spec.updateStrategy.rollingUpdate.partition", live.Partition == 0, declared != nil &&
			declared.Partition != nil),
	}
	w.Steerer = Steerer(set)
	if w.Steerer == "" && (Steered(set) || w.StatefulSet.Live != w.StatefulSet.Own) {
		w.Steerer = unknownSteerer
	}
}

// steer sets a strategy, and saves the user's own next to it.
func (set statefulSet) steer(s rollout.Steering) error {
	own := ownStrategy(set.StatefulSet)
	strategy := appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	if !s.Strategy.OnDelete {
		update := ptr.Deref(own.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
		update.Partition = &s.Strategy.Partition
		strategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: &update}
	}
	return setStrategy(set.StatefulSet, strategy, own, s.Track)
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

func (set statefulSet) restore() error {
	own := ownStrategy(set.StatefulSet)
	return setStrategy(set.StatefulSet, own, own, Steerer(set))
}

func (set statefulSet) forget() error {
	delete(set.Annotations, v1alpha1.AnnotationSavedStrategy)
	delete(set.Annotations, v1alpha1.AnnotationSteering)
	return disown(set, dotted("spec.updateStrategy"))
}
