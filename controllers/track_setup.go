package controllers

import (
	"context"
	"maps"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/registry"
	"imagetrack.dev/imagetrack/internal/trackstore"
	"imagetrack.dev/imagetrack/internal/workload"
)

const (
	// trackWorkers far exceeds the few that a slow registry can hold.
	trackWorkers = 64
	// registryMaxWait is how long a worker queues at a slow registry before it serves other tracks.
	registryMaxWait = 500 * time.Millisecond
	// startupPace spreads the first polls after a restart.
	startupPace = 5 * time.Millisecond
	// maxBackoff bounds the pause after errors from the API server.
	maxBackoff = 15 * time.Second
)

type trackQueue = workqueue.TypedRateLimitingInterface[ctrl.Request]

func setupTracks(mgr ctrl.Manager, s *shared, cloudAuth bool) error {
	r := &trackReconciler{shared: s, registry: registry.New(registry.Options{
		Guard: s.guard, CloudAuth: cloudAuth, Observe: s.metrics.Poll, MaxWait: registryMaxWait,
	})}
	b := ctrl.NewControllerManagedBy(mgr).Named("track").
		WithOptions(controller.Options{MaxConcurrentReconciles: trackWorkers, RateLimiter: backoff[ctrl.Request]()}).
		WatchesRawSource(source.Kind(mgr.GetCache(), &v1alpha1.ImageTrack{}, trackEvents(s.tracks)))
	for _, kind := range workload.Kinds() {
		b = b.Watches(workload.New(kind), handler.EnqueueRequestsFromMapFunc(r.tracksWanting(kind)), builder.WithPredicates(predicate.Funcs{
			CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList },
			UpdateFunc: func(e event.UpdateEvent) bool {
				return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || !maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels())
			},
		}))
	}
	return b.Complete(r)
}

func backoff[Key comparable]() workqueue.TypedRateLimiter[Key] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[Key](50*time.Millisecond, maxBackoff)
}

// trackEvents queues a track at every change, also of its status: a rejection or
// an adoption by another reconciler can move the pin. Such a pass costs no
// request, as look-ups are shared within an interval.
func trackEvents(tracks *trackstore.Store) handler.TypedEventHandler[*v1alpha1.ImageTrack, ctrl.Request] {
	request := func(track *v1alpha1.ImageTrack) ctrl.Request {
		return ctrl.Request{NamespacedName: client.ObjectKeyFromObject(track)}
	}
	var delay time.Duration // An informer calls its handler from one goroutine.
	return handler.TypedFuncs[*v1alpha1.ImageTrack, ctrl.Request]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[*v1alpha1.ImageTrack], queue trackQueue) {
			track := e.Object
			if !e.IsInInitialList || !ledger.Observed(track) || ledger.Requested(track) || ledger.HasCommand(track) || track.DeletionTimestamp != nil {
				queue.Add(request(track))
				return
			}
			delay += startupPace
			queue.AddAfter(request(track), delay%track.Spec.PollInterval())
		},
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[*v1alpha1.ImageTrack], queue trackQueue) {
			tracks.Seen(e.ObjectNew)
			if e.ObjectOld.ResourceVersion != e.ObjectNew.ResourceVersion {
				queue.Add(request(e.ObjectNew))
			}
		},
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[*v1alpha1.ImageTrack], queue trackQueue) {
			queue.Add(request(e.Object))
		},
	}
}

func (r *trackReconciler) tracksWanting(kind v1alpha1.WorkloadKind) handler.MapFunc {
	return func(ctx context.Context, object client.Object) (requests []ctrl.Request) {
		for _, name := range []string{object.GetName(), "*"} {
			// The cache has synced before any handler runs, so listing cannot fail.
			tracks, _ := r.tracks.List(ctx, object.GetNamespace(), trackstore.ByWantedWorkload, trackstore.WorkloadID(kind, name))
			for _, track := range tracks {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(track)})
			}
		}
		return requests
	}
}
