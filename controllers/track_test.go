package controllers

import (
	"context"
	"errors"
	"testing"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/metrics"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

// conflictingAPI holds one track, and answers every write of its status with a conflict.
type conflictingAPI struct {
	client.Client
	track  v1alpha1.ImageTrack
	status conflictingStatus
}

type conflictingStatus struct {
	client.SubResourceWriter
	writes int
}

func (c *conflictingAPI) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	track, ok := object.(*v1alpha1.ImageTrack)
	if !ok {
		return errors.New("not a track")
	}
	c.track.DeepCopyInto(track)
	return nil
}

func (c *conflictingAPI) Status() client.SubResourceWriter { return &c.status }

func (s *conflictingStatus) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	s.writes++
	return apierrors.NewConflict(schema.GroupResource{}, "app", errors.New("it was modified"))
}

func TestAfterAConflictATrackWaitsForTheCacheInsteadOfTryingAgain(t *testing.T) {
	api := &conflictingAPI{}
	api.track.Generation, api.track.Spec = 1, v1alpha1.ImageTrackSpec{Image: "example.com/app:dev", Suspend: true}
	store := trackstore.New(api, nil, metrics.New(nil), logr.Discard())
	result, err := (&trackReconciler{shared: &shared{tracks: store, clock: clock.RealClock{}}}).Reconcile(t.Context(), ctrl.Request{})
	if err != nil || api.status.writes != 1 || result.RequeueAfter < maxBackoff {
		t.Errorf("got %+v and %v after %d writes", result, err, api.status.writes)
	}
}
