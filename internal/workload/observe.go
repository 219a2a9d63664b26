package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/probe"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// Observation is a snapshot, and the object that it was made from.
type Observation struct {
	rollout.Snapshot
	Key Key
	// Object is nil if the workload does not exist.
	Object client.Object
}

// Observe reads a workload and what else its tracks need.
func (d *Driver) Observe(ctx context.Context, key Key) (*Observation, error) {
	tracks, err := d.TracksOf(ctx, key)
	if err != nil {
		return nil, err
	}
	o := &Observation{Key: key}
	o.Tracks, o.Workload = tracks, rollout.Workload{Kind: key.Kind, Name: key.Name}
	for _, read := range []func(context.Context, client.Reader) error{
		o.readWorkload, o.readDisplacedMemory, o.readPods, o.readPulls, o.readSteerer,
	} {
		if err := read(ctx, d.Live); err != nil {
			return nil, d.recordForbidden(ctx, o, err)
		}
	}
	o.Evidence = d.Prober.Observe(ctx, probe.Workload(key), tracks)
	return o, nil
}

func (o *Observation) readWorkload(ctx context.Context, reader client.Reader) error {
	object := New(o.Key.Kind)
	if err := reader.Get(ctx, client.ObjectKey{Namespace: o.Key.Namespace, Name: o.Key.Name}, object); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("reading %s: %w", o.Key, err))
	}
	o.Object = object
	o.Workload = Describe(object)
	return nil
}

// Describe condenses a workload.
func Describe(object client.Object) rollout.Workload {
	k, found := open(object)
	w := rollout.Workload{Kind: k.name, Name: object.GetName(), UID: object.GetUID(), Labels: object.GetLabels(), Observed: true}
	owners, spec := readOwners(object), &found.template.Spec
	for _, i := range Images(spec) {
		ref, _ := image.Parse(*i.Reference) // An image that does not parse belongs to no track.
		w.Containers = append(w.Containers, rollout.Container{
			Name: i.Name, Image: ref, PullPolicy: *i.PullPolicy, Managers: owners.managersOf(i.path(found.templatePath)),
		})
	}
	w.Podless = found.strategy == nil
	if !w.Podless {
		found.strategy.describe(&w, owners)
	}
	describeAppliers(&w, object, owners)
	w.Complete = w.Complete && w.Observed
	return w
}

// count fills in what a controller reports: of total pods, so many are updated, ready and available.
func count(w *rollout.Workload, replicas, total, updated, ready, available int32) {
	w.Replicas, w.Updated, w.Ready = replicas, updated, ready
	w.Complete = updated >= replicas && total <= updated && available >= replicas
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func (o *Observation) readPods(ctx context.Context, reader client.Reader) error {
	if o.Object == nil || len(o.Tracks) == 0 {
		return nil
	}
	w := &o.Workload
	set, _ := o.Object.(*appsv1.StatefulSet)
	// Budgets matter for the pods that we may replace.
	evicts := w.Kind == v1alpha1.KindDaemonSet && w.Updated < w.Replicas && w.Paced.Live.Type == rollout.OnDelete
	var outdated []labels.Set
	err := EachPod(ctx, reader, o.Object, func(pod *corev1.Pod) {
		p := rollout.NewPod(pod)
		if set == nil && p.Ended {
			// An evicted pod lies around after its replacement has come.
			return
		}
		if set != nil {
			p.Index = rollout.Index(set.Name, &set.Spec, pod.Name)
		}
		if w.Kind == v1alpha1.KindDaemonSet && onTemplate(pod, o.Object) {
			w.Paced.UpdateRevision = p.Revision
		}
		var podLabels labels.Set
		if evicts || set != nil && p.Revision != set.Status.UpdateRevision {
			podLabels = pod.Labels
		}
		o.Pods, outdated = append(o.Pods, p), append(outdated, podLabels)
	})
	if err == nil && slices.ContainsFunc(outdated, func(l labels.Set) bool { return l != nil }) {
		err = o.readBudgets(ctx, reader, outdated)
	}
	slices.SortFunc(o.Pods, func(a, b rollout.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return err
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
		never := budget.Status.ObservedGeneration >= budget.Generation && budget.Status.DesiredHealthy >= budget.Status.ExpectedPods
		for j, l := range podLabels {
			// A budget that may yet allow the step comes first.
			if pod := &o.Pods[j]; l != nil && selector.Matches(l) && (pod.Budget == "" || !never) {
				pod.Budget, pod.NeverAllowed = budget.Name, never
			}
		}
	}
	return nil
}
