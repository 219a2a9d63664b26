package trackstore

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
}

func (w *statusWrites) Update(_ context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	w.versions = append(w.versions, object.GetResourceVersion())
	object.SetResourceVersion(object.GetResourceVersion() + "0")
	return nil
}

func storeWith(cached *v1alpha1.ImageTrack) (*Store, *laggingCache) {
	cache := &laggingCache{track: cached}
	return New(cache, nil, metrics.New(nil), logr.Discard()), cache
}

func trackAt(version string) *v1alpha1.ImageTrack {
	return &v1alpha1.ImageTrack{ObjectMeta: metav1.ObjectMeta{Namespace: "dev", Name: "app", UID: "first", ResourceVersion: version}}
}

func observe(track *v1alpha1.ImageTrack) { track.Status.ObservedGeneration = 7 }

func TestAWriteThatWouldConflictIsNotSent(t *testing.T) {
	newer := trackAt("2")
	newer.Status.LastHandledReconcileAt = "someone else's"
	store, cache := storeWith(newer)
	stored, err := store.Update(t.Context(), trackAt("1"), observe)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(cache.writes.versions, []string{"2"}) || stored.Status.LastHandledReconcileAt == "" ||
		stored.Status.ObservedGeneration != 7 {
		t.Errorf("wrote on versions %v, and stored %+v", cache.writes.versions, stored.Status)
	}
}

func TestAChangeIsNotCarriedOverToANewTrackOfTheSameName(t *testing.T) {
	recreated := trackAt("2")
	recreated.UID = "second"
	store, cache := storeWith(recreated)
	if _, err := store.Update(t.Context(), trackAt("1"), observe); !errors.Is(err, ErrOutdated) || len(cache.writes.versions) > 0 {
		t.Errorf("got %v after writes on %v", err, cache.writes.versions)
	}
}

func TestAWriteIsHeldUntilTheCacheHasSeenIt(t *testing.T) {
	store, _ := storeWith(trackAt("1"))
	stored, err := store.Update(t.Context(), trackAt("1"), observe)
	if err != nil {
		t.Fatal(err)
	}
	if store.Seen(trackAt("1")); len(store.written) != 1 {
		t.Error("an older version displaced the write")
	}
	if store.Seen(stored); len(store.written) != 0 {
		t.Error("the write is still held")
	}
}
