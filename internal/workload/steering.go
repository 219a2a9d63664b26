package workload

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// unknownSteerer stands for the track of a workload whose mark of it is lost. No track can be called so.
const unknownSteerer = "(unknown)"

// strategy is how one workload's controller replaces pods. Its methods that change the object do not send it.
type strategy interface {
	describe(*rollout.Workload, owners)
	// steer puts ours in force, and saves the user's own next to it.
	steer(rollout.Steering) error
	// restore puts the user's own in force, and forget removes what is then left of our steering.
	restore() error
	forget() error
}

// Steered reports whether imagetrack has a workload's update strategy in its hands.
func Steered(object metav1.Object) bool {
	_, saved := object.GetAnnotations()[v1alpha1.AnnotationSavedStrategy]
	_, noted := object.GetAnnotations()[v1alpha1.AnnotationSteering]
	return saved || noted || object.GetLabels()[v1alpha1.LabelSavedPace] != ""
}

func steer(object client.Object, s rollout.Steering) error {
	_, found := open(object)
	return found.strategy.steer(s)
}

// release restores the user's strategy. Whoever changes a field owns it, so giving
// it up takes a write of its own; our marks go with that one, and so a crash in
// between leaves the rest to the next pass.
func release(ctx context.Context, c client.Writer, object client.Object) error {
	_, found := open(object)
	w := Describe(object)
	if w.Paced != nil && w.Paced.Live != w.Paced.Own || w.StatefulSet != nil {
		if err := patch(ctx, c, object, found.strategy.restore); err != nil {
			return err
		}
	}
	return patch(ctx, c, object, found.strategy.forget)
}

// Release gives a workload its own update strategy back, and reports whether
// imagetrack had it. The client must not read from a cache. A running operator
// takes it up again unless its tracks are suspended or gone.
func Release(ctx context.Context, c client.Client, key Key) (released bool, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object := New(key.Kind)
		if err := c.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, object); err != nil {
			return err
		}
		if !Steered(object) && Describe(object).Steerer == "" {
			return nil
		}
		released = true
		return release(ctx, c, object)
	})
	if err != nil {
		return false, fmt.Errorf("releasing %s in namespace %s: %w", key, key.Namespace, err)
	}
	return released, nil
}

// steererLabel fits a track's name into a label.
func steererLabel(name string) string {
	if hash := shortHash(name); len(name) >= validation.LabelValueMaxLength {
		return name[:validation.LabelValueMaxLength-len(hash)] + hash
	}
	return name
}

// readSteerer looks up a steering track that is not among ours. It may belong to
// another shard, or have lost its status: either way the workload is not free.
func (o *Observation) readSteerer(ctx context.Context, reader client.Reader) error {
	w := &o.Workload
	if w.Steerer == "" || w.Steerer == unknownSteerer {
		return nil
	}
	steers := func(t *v1alpha1.ImageTrack) bool { return t.Name == w.Steerer || steererLabel(t.Name) == w.Steerer }
	if i := slices.IndexFunc(o.Tracks, steers); i >= 0 {
		w.Steerer = o.Tracks[i].Name
		return nil
	}
	others := v1alpha1.ImageTrackList{Items: make([]v1alpha1.ImageTrack, 1)}
	err := reader.Get(ctx, client.ObjectKey{Namespace: o.Key.Namespace, Name: w.Steerer}, &others.Items[0])
	if apierrors.IsNotFound(err) && len(w.Steerer) == validation.LabelValueMaxLength {
		err = reader.List(ctx, &others, client.InNamespace(o.Key.Namespace))
	}
	for i := range others.Items {
		if track := &others.Items[i]; steers(track) {
			w.Steerer, w.Foreign = track.Name, rollout.Wants(track, w)
		}
	}
	return client.IgnoreNotFound(err)
}
