package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// Observation is a snapshot, and the object that it was made from.
type Observation struct {
	rollout.Snapshot
	Key Key
	// Object is nil if the workload does not exist.
	Object client.Object
}

// Observe reads a workload and what else its tracks need. The reader must not be a cache.
func Observe(ctx context.Context, reader client.Reader, key Key, tracks []*v1alpha1.ImageTrack) (*Observation, error) {
	o := &Observation{Key: key}
	o.Tracks, o.Workload = tracks, rollout.Workload{Kind: key.Kind, Name: key.Name}
	object := New(key.Kind)
	switch err := reader.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, object); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", key, err)
	default:
		o.Object = object
		describe(&o.Workload, object)
	}
	if o.Object != nil && len(tracks) > 0 {
		if err := o.readPods(ctx, reader); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(tracks, o.mayHavePulls) {
		if err := o.readPulls(ctx, reader); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func describe(w *rollout.Workload, object client.Object) {
	w.UID, w.Labels, w.Observed = object.GetUID(), object.GetLabels(), true
	owners, spec := readOwners(object), &Template(object).Spec
	for i, c := range Containers(spec) {
		ref, _ := image.Parse(c.Image) // An image that does not parse belongs to no track.
		w.Containers = append(w.Containers, rollout.Container{
			Name: c.Name, Image: ref, PullPolicy: c.ImagePullPolicy,
			Managers: owners.ofImage(w.Kind, c.Name, i < len(spec.InitContainers)),
		})
	}
	count := func(observed int64, minReady, replicas, total, updated, ready, available int32) {
		w.Observed, w.MinReady = observed >= object.GetGeneration(), time.Duration(minReady)*time.Second
		w.Replicas, w.Updated, w.Ready = replicas, updated, ready
		w.Complete = w.Observed && updated >= replicas && total <= updated && available >= replicas
	}
	switch o := object.(type) {
	case *appsv1.Deployment:
		s := &o.Status
		count(s.ObservedGeneration, o.Spec.MinReadySeconds, ptr.Deref(o.Spec.Replicas, 1), s.Replicas, s.UpdatedReplicas, s.ReadyReplicas, s.AvailableReplicas)
		if o.Spec.Paused {
			w.Held = "it is paused: run kubectl rollout resume deployment/" + o.Name
		}
	case *appsv1.DaemonSet:
		s := &o.Status
		count(s.ObservedGeneration, o.Spec.MinReadySeconds, s.DesiredNumberScheduled, s.CurrentNumberScheduled, s.UpdatedNumberScheduled, s.NumberReady, s.NumberAvailable)
		if o.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
			w.Held = "its update strategy is OnDelete: delete its pods to update them"
		}
	case *appsv1.StatefulSet:
		s := &o.Status
		count(s.ObservedGeneration, o.Spec.MinReadySeconds, ptr.Deref(o.Spec.Replicas, 1), s.Replicas, s.UpdatedReplicas, s.ReadyReplicas, s.AvailableReplicas)
		w.Set = describeSet(o, owners)
	}
}

func (o *Observation) readPods(ctx context.Context, reader client.Reader) error {
	set, _ := o.Object.(*appsv1.StatefulSet)
	var outdated []labels.Set
	err := EachPod(ctx, reader, o.Object, func(pod *corev1.Pod) {
		p := rollout.NewPod(pod)
		if set == nil && p.Ended {
			// An evicted pod lies around after its replacement has come.
			return
		}
		var podLabels labels.Set
		if set != nil {
			if p.Index = index(set, pod.Name); p.Revision != set.Status.UpdateRevision {
				podLabels = pod.Labels
			}
		}
		o.Pods, outdated = append(o.Pods, p), append(outdated, podLabels)
	})
	if err == nil && slices.ContainsFunc(outdated, func(l labels.Set) bool { return l != nil }) {
		err = o.readBudgets(ctx, reader, outdated)
	}
	slices.SortFunc(o.Pods, func(a, b rollout.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return err
}

// index is a pod's position in its StatefulSet, or negative if it has none.
func index(set *appsv1.StatefulSet, pod string) int32 {
	ordinal, err := strconv.ParseInt(strings.TrimPrefix(pod, set.Name+"-"), 10, 32)
	if err != nil {
		return -1
	}
	return int32(ordinal) - ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
}

// readBudgets marks the pods, among those with labels, that a budget protects.
func (o *Observation) readBudgets(ctx context.Context, reader client.Reader, podLabels []labels.Set) error {
	var budgets policyv1.PodDisruptionBudgetList
	if err := reader.List(ctx, &budgets, client.InNamespace(o.Key.Namespace)); err != nil {
		return fmt.Errorf("listing disruption budgets: %w", err)
	}
	for i := range budgets.Items {
		budget := &budgets.Items[i]
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil || budget.Status.DisruptionsAllowed > 0 && budget.Status.ObservedGeneration >= budget.Generation {
			continue
		}
		for j, l := range podLabels {
			if l != nil && selector.Matches(l) {
				o.Pods[j].Budget = budget.Name
			}
		}
	}
	return nil
}
