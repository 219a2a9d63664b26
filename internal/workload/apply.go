package workload

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// ErrStale means that the cluster has moved on since it was observed, so that the step no longer applies.
var ErrStale = errors.New("the workload changed meanwhile")

// Apply carries out a step. Each write is conditional on what was observed.
// The reader must not be a cache.
func Apply(ctx context.Context, c client.Client, reader client.Reader, o *Observation, step *rollout.Step) error {
	err := o.write(ctx, c, step)
	if err == nil {
		err = o.replace(ctx, c, reader, step)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsTooManyRequests(err) {
		return fmt.Errorf("%w: %w", ErrStale, err)
	}
	return errors.Join(err, o.movePulls(ctx, c, step))
}

func (o *Observation) write(ctx context.Context, c client.Writer, step *rollout.Step) error {
	set, _ := o.Object.(*appsv1.StatefulSet)
	if len(step.Edits) > 0 || step.Steer != nil {
		err := patch(ctx, c, o.Object, func() error {
			edit(&Template(o.Object).Spec, step.Edits)
			if step.Steer == nil {
				return nil
			}
			return steer(set, *step.Steer)
		})
		if err != nil {
			return fmt.Errorf("patching it: %w", err)
		}
	}
	if step.Release {
		if err := release(ctx, c, set); err != nil {
			return fmt.Errorf("restoring its update strategy: %w", err)
		}
	}
	return nil
}

func edit(spec *corev1.PodSpec, edits []rollout.Edit) {
	for _, c := range Containers(spec) {
		for _, e := range edits {
			if e.Container != c.Name {
				continue
			}
			if c.Image = e.Image.String(); e.PullPolicy != "" {
				c.ImagePullPolicy = e.PullPolicy
			}
		}
	}
}

// patch sends just what change changes, so that fields newer than our types survive.
func patch(ctx context.Context, c client.Writer, object client.Object, change func() error) error {
	before, ok := object.DeepCopyObject().(client.Object)
	if !ok {
		return fmt.Errorf("%T cannot be patched", object)
	}
	if err := change(); err != nil {
		return err
	}
	return c.Patch(ctx, object, client.StrategicMergeFrom(before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(v1alpha1.FieldManager))
}

// replace deletes or evicts the step's pod, if neither it nor the set's spec has changed.
func (o *Observation) replace(ctx context.Context, c client.Client, reader client.Reader, step *rollout.Step) error {
	target := step.Repair
	if target == nil {
		target = step.Evict
	}
	if target == nil {
		return nil
	}
	current := &appsv1.StatefulSet{}
	if err := reader.Get(ctx, client.ObjectKeyFromObject(o.Object), current); err != nil {
		return err
	}
	if current.UID != o.Object.GetUID() || current.Generation != o.Object.GetGeneration() {
		return ErrStale
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: o.Key.Namespace, Name: target.Name}}
	unchanged := metav1.Preconditions{UID: &target.UID, ResourceVersion: &target.ResourceVersion}
	if step.Repair != nil {
		if err := c.Delete(ctx, pod, client.Preconditions(unchanged)); err != nil {
			return fmt.Errorf("deleting pod %s: %w", pod.Name, err)
		}
		return nil
	}
	// An eviction first adds a condition to the pod, which changes its version.
	unchanged.ResourceVersion = nil
	if err := c.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{Preconditions: &unchanged}}); err != nil {
		return fmt.Errorf("evicting pod %s: %w", pod.Name, err)
	}
	return nil
}
