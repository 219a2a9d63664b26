package controllers

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/metrics"
)

// laggingCache holds one track, and never sees the writes that it counts.
type laggingCache struct {
	client.Client
	track  *v1alpha1.ImageTrack
	writes statusWrites
}

func (c *laggingCache) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	track, ok := object.(*v1alpha1.ImageTrack)
	if !ok {
		return errors.New("not a track")
	}
	c.track.DeepCopyInto(track)
	return nil
}

func (c *laggingCache) Status() client.SubResourceWriter { return &c.writes }

type statusWrites struct {
	client.SubResourceWriter
	versions []string
	err      error
}

func (w *statusWrites) Update(_ context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	w.versions = append(w.versions, object.GetResourceVersion())
	object.SetResourceVersion(object.GetResourceVersion() + "0")
	return w.err
}

func storeWith(cached *v1alpha1.ImageTrack) (*trackStore, *laggingCache) {
	cache := &laggingCache{track: cached}
	s := &shared{client: cache, clock: clock.RealClock{}, metrics: metrics.New(func() []v1alpha1.ImageTrack { return nil })}
	return newTrackStore(s, newEventWriter(nil, logr.Discard())), cache
}

func trackAt(version string) *v1alpha1.ImageTrack {
	return &v1alpha1.ImageTrack{ObjectMeta: metav1.ObjectMeta{Namespace: "dev", Name: "app", UID: "first", ResourceVersion: version}}
}

func observe(track *v1alpha1.ImageTrack) { track.Status.ObservedGeneration = 7 }

func TestAWriteThatWouldConflictIsNotSent(t *testing.T) {
	newer := trackAt("2")
	newer.Status.LastHandledReconcileAt = "someone else's"
	store, cache := storeWith(newer)
	stored, err := store.update(t.Context(), trackAt("1"), observe)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(cache.writes.versions, []string{"2"}) || stored.Status.LastHandledReconcileAt == "" || stored.Status.ObservedGeneration != 7 {
		t.Errorf("wrote on versions %v, and stored %+v", cache.writes.versions, stored.Status)
	}
}

func TestAChangeIsNotCarriedOverToANewTrackOfTheSameName(t *testing.T) {
	recreated := trackAt("2")
	recreated.UID = "second"
	store, cache := storeWith(recreated)
	if _, err := store.update(t.Context(), trackAt("1"), observe); !errors.Is(err, errOutdated) || len(cache.writes.versions) > 0 {
		t.Errorf("got %v after writes on %v", err, cache.writes.versions)
	}
}

func TestAWriteIsHeldUntilTheCacheHasSeenIt(t *testing.T) {
	store, _ := storeWith(trackAt("1"))
	stored, err := store.update(t.Context(), trackAt("1"), observe)
	if err != nil {
		t.Fatal(err)
	}
	if store.seen(trackAt("1")); len(store.written) != 1 {
		t.Error("an older version displaced the write")
	}
	if store.seen(stored); len(store.written) != 0 {
		t.Error("the write is still held")
	}
}

func TestAfterAConflictATrackWaitsForTheCacheInsteadOfTryingAgain(t *testing.T) {
	track := trackAt("1")
	track.Generation, track.Spec = 1, v1alpha1.ImageTrackSpec{Image: "example.com/app:dev", Suspend: true}
	store, cache := storeWith(track)
	cache.writes.err = apierrors.NewConflict(schema.GroupResource{}, track.Name, errors.New("it was modified"))
	store.tracks = store
	result, err := (&trackReconciler{shared: store.shared}).Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(track)})
	if err != nil || len(cache.writes.versions) != 1 || result.RequeueAfter < maxBackoff {
		t.Errorf("got %+v and %v after writes on %v", result, err, cache.writes.versions)
	}
}
