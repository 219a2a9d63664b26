package controllers

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/go-logr/logr"
	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

const (
	gitWorkers = 32
	maxSigners = 64
)

func setupGit(mgr ctrl.Manager, s *shared, cacheDir string) error {
	signers, err := lru.New[[sha256.Size]byte, *signingKey](maxSigners)
	if err != nil {
		return err
	}
	r := &gitReconciler{shared: s, clones: gitops.NewCache(cacheDir, s.guard), signers: signers, repositories: map[string]*repositoryMemory{}}
	logger := mgr.GetLogger().WithValues("controller", "git")
	return builder.TypedControllerManagedBy[string](mgr).Named("git").
		WithOptions(controller.TypedOptions[string]{MaxConcurrentReconciles: gitWorkers, RateLimiter: backoff[string]()}).
		WithLogConstructor(func(repository *string) logr.Logger {
			if repository == nil {
				return logger
			}
			return logger.WithValues("repository", *repository)
		}).
		WatchesRawSource(source.TypedKind(mgr.GetCache(), &v1alpha1.ImageTrack{},
			handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, track *v1alpha1.ImageTrack) []string { return trackstore.GitRepositoryOf(track) }),
			predicate.TypedFuncs[*v1alpha1.ImageTrack]{UpdateFunc: func(e event.TypedUpdateEvent[*v1alpha1.ImageTrack]) bool {
				return concernsGit(e.ObjectOld, e.ObjectNew)
			}})).
		Complete(r)
}

// concernsGit passes over the changes that cannot alter what Git should hold, such as a rollout's progress.
func concernsGit(old, current *v1alpha1.ImageTrack) bool {
	before, after := &old.Status, &current.Status
	return old.Generation != current.Generation ||
		before.ObservedGeneration != after.ObservedGeneration ||
		before.LastHandledReconcileAt != after.LastHandledReconcileAt ||
		!equality.Semantic.DeepEqual(before.Pin, after.Pin) ||
		(ledger.Deliverable(old) == nil) != (ledger.Deliverable(current) == nil) ||
		len(before.Rejected) != len(after.Rejected) ||
		!slices.EqualFunc(before.Workloads, after.Workloads, func(a, b v1alpha1.WorkloadStatus) bool { return a.Prepared == b.Prepared })
}
