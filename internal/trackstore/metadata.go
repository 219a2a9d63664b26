package trackstore

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/policy"
	"imagetrack.dev/imagetrack/internal/proposal"
)

// HoldDeletion sets the finalizer on a track that can leave something to clean up.
func (s *Store) HoldDeletion(ctx context.Context, track *v1alpha1.ImageTrack) (*v1alpha1.ImageTrack, error) {
	spec := &track.Spec
	needed := spec.Git != nil && spec.Git.PullRequest != nil || spec.Rollout != nil && (spec.Rollout.PrePull || spec.Rollout.Contain) ||
		slices.ContainsFunc(spec.Workloads, func(w v1alpha1.WorkloadSelector) bool { return w.Kind == v1alpha1.KindStatefulSet })
	if !needed || controllerutil.ContainsFinalizer(track, v1alpha1.Finalizer) {
		return track, nil
	}
	return s.patchFinalizer(ctx, track, controllerutil.AddFinalizer)
}

// Finalize lets a deleted track go once the other reconcilers have cleaned up.
func (s *Store) Finalize(ctx context.Context, track *v1alpha1.ImageTrack) (wait time.Duration, err error) {
	if !controllerutil.ContainsFinalizer(track, v1alpha1.Finalizer) || len(track.Status.Workloads) > 0 {
		return 0, nil
	}
	if request := ledger.OpenPullRequest(track); request != nil {
		if wait := withdrawalWait(track, time.Now()); wait > 0 {
			return wait, nil
		}
		s.Tell(ctx, track, ledger.LeftOpen(request.URL, "the track is deleted, and its forge was not reached in time"))
	}
	_, err = s.patchFinalizer(ctx, track, controllerutil.RemoveFinalizer)
	return 0, err
}

// withdrawalWait is how much longer a deleted track waits for its pull request. The
// grace may have passed while no operator ran, so one attempt is awaited in any case.
func withdrawalWait(track *v1alpha1.ImageTrack, now time.Time) time.Duration {
	_, invalid := policy.Compile(&track.Spec)
	attempt := ledger.Condition(track, v1alpha1.ConditionGitSynced)
	if invalid == nil && track.Spec.Git != nil && (attempt == nil || attempt.ObservedGeneration < track.Generation) {
		return proposal.WithdrawalGrace
	}
	return max(track.DeletionTimestamp.Add(proposal.WithdrawalGrace).Sub(now), 0)
}

// ClearCommands removes the approve and reject annotations, which status now records.
func (s *Store) ClearCommands(ctx context.Context, track *v1alpha1.ImageTrack, warnings []string) error {
	if !ledger.HasCommand(track) {
		return nil
	}
	// The patch is spelled out: one computed from a cached track, which lacks
	// other people's annotations, could remove them all.
	patch := fmt.Sprintf(`{"metadata":{"resourceVersion":%q,"annotations":{%q:null,%q:null}}}`,
		track.ResourceVersion, v1alpha1.AnnotationApprove, v1alpha1.AnnotationReject)
	if err := s.client.Patch(ctx, track.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch))); err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, warning := range warnings {
		s.Tell(ctx, track, ledger.Warning(ledger.EventIgnored, "%s", warning))
	}
	return nil
}

func (s *Store) patchFinalizer(
	ctx context.Context, track *v1alpha1.ImageTrack, change func(client.Object, string) bool,
) (*v1alpha1.ImageTrack, error) {
	changed := track.DeepCopy()
	change(changed, v1alpha1.Finalizer)
	err := s.client.Patch(ctx, changed, client.MergeFromWithOptions(track, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsNotFound(err) {
		return nil, ErrOutdated
	}
	return changed, err
}
