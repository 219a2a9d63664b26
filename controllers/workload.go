package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/rollout"
	"imagetrack.dev/imagetrack/internal/trackstore"
	"imagetrack.dev/imagetrack/internal/workload"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets;daemonsets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=batch,resources=cronjobs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;create;delete
// +kubebuilder:rbac:groups="",resources=pods/eviction,verbs=create
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=list

// Reasons of the events for what is done to pods.
const (
	eventPodRepaired = "PodRepaired"
	eventPodEvicted  = "PodEvicted"
	eventReleased    = "FailedImageReleased"
)

// staleRetry is the pause before a step that came too late is worked out again.
const staleRetry = 500 * time.Millisecond

// workloadReconciler delivers pins to one workload at a time, for all its tracks together.
type workloadReconciler struct {
	*shared
}

func (r *workloadReconciler) Reconcile(ctx context.Context, key workload.Key) (reconcile.Result, error) {
	tracks, err := r.tracksOf(ctx, key)
	if err != nil {
		return reconcile.Result{}, err
	}
	observed, err := r.observe(ctx, key, tracks)
	if err != nil {
		return reconcile.Result{}, errors.Join(err, r.recordForbidden(ctx, key, tracks, err))
	}
	step := r.decide(ctx, observed)

	var refusal apierrors.APIStatus
	switch err := workload.Apply(ctx, r.client, r.live, observed, &step); {
	case errors.Is(err, workload.ErrStale):
		return reconcile.Result{RequeueAfter: staleRetry}, nil
	case errors.As(err, &refusal):
		message := fmt.Sprintf("%v. Allow that for the operator's ServiceAccount, in RBAC, admission or quota: it is tried again", err)
		return reconcile.Result{}, errors.Join(err, r.record(ctx, step.Refused(message)))
	case err != nil:
		return reconcile.Result{}, err
	}
	r.announce(ctx, key, &step)
	if err := r.record(ctx, step.Reports); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: step.Wait}, nil
}

func (r *workloadReconciler) tracksOf(ctx context.Context, key workload.Key) ([]*v1alpha1.ImageTrack, error) {
	tracks, err := r.tracks.List(ctx, key.Namespace, trackstore.ByWorkload, trackstore.WorkloadID(key.Kind, key.Name))
	// The index can lag behind our own removal of an entry.
	return slices.DeleteFunc(tracks, func(t *v1alpha1.ImageTrack) bool { return rollout.Entry(t, key.Kind, key.Name) == nil }), err
}

// observe also looks up a steering track that is not among ours. It may belong to
// another shard, or have lost its status: either way the set is not free.
func (r *workloadReconciler) observe(ctx context.Context, key workload.Key, tracks []*v1alpha1.ImageTrack) (*workload.Observation, error) {
	observed, err := workload.Observe(ctx, r.live, key, tracks)
	if err != nil || observed.Workload.Set == nil {
		return observed, err
	}
	name := workload.Steerer(observed.Object)
	if name == "" || slices.ContainsFunc(tracks, func(t *v1alpha1.ImageTrack) bool { return t.Name == name }) {
		return observed, nil
	}
	steerer := &v1alpha1.ImageTrack{}
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: name}, steerer); err != nil {
		return observed, client.IgnoreNotFound(err)
	}
	observed.Workload.Set.Foreign = rollout.Wants(steerer, &observed.Workload)
	return observed, nil
}

func (r *workloadReconciler) decide(ctx context.Context, observed *workload.Observation) rollout.Step {
	step := rollout.Next(&observed.Snapshot, r.clock.Now())
	if !step.DryRun {
		return step
	}
	policies, err := workload.DryRun(ctx, r.client, observed.Object)
	if err != nil {
		log.FromContext(ctx).V(1).Info("Cannot tell whether admission changes the pull policy", "error", err)
		// A pod that admission refuses is an answer too, and not worth asking for again.
		if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
			return step
		}
	}
	observed.Admitted = &rollout.Admitted{PullPolicies: policies}
	return rollout.Next(&observed.Snapshot, r.clock.Now())
}

func (r *workloadReconciler) record(ctx context.Context, reports []rollout.Report) error {
	var errs []error
	for i := range reports {
		report := &reports[i]
		_, err := r.tracks.Update(ctx, report.Track, func(track *v1alpha1.ImageTrack) { report.Record(track, r.clock.Now()) })
		errs = append(errs, trackstore.IgnoreOutdated(err))
	}
	return errors.Join(errs...)
}

// recordForbidden shows a lack of rights in status, where it would else be a silent stall.
func (r *workloadReconciler) recordForbidden(ctx context.Context, key workload.Key, tracks []*v1alpha1.ImageTrack, cause error) error {
	if !apierrors.IsForbidden(cause) {
		return nil
	}
	var reports []rollout.Report
	for _, track := range tracks {
		status := *rollout.Entry(track, key.Kind, key.Name)
		status.Reason, status.Message = v1alpha1.ReasonPatchRefused, fmt.Sprintf("%v. Give the operator the role that it ships with", cause)
		reports = append(reports, rollout.Report{Track: track, Status: status})
	}
	return r.record(ctx, reports)
}

// announce tells of the actions that leave no trace in status.
func (r *workloadReconciler) announce(ctx context.Context, key workload.Key, step *rollout.Step) {
	for i := range step.Reports {
		report := &step.Reports[i]
		tell := func(reason, message string, warning bool) {
			r.tracks.Tell(ctx, report.Track, ledger.Event{Finding: ledger.Finding{Reason: reason, Message: message}, Warning: warning})
		}
		switch {
		case report.Warning != "":
			tell(eventReleased, report.Warning, true)
		case report.Leave:
		case step.Repair != nil:
			tell(eventPodRepaired, fmt.Sprintf("Deleted pod %s of %s, which was outdated and not Ready", step.Repair.Name, key), false)
		case step.Evict != nil:
			tell(eventPodEvicted, fmt.Sprintf("Evicted pod %s of %s to update it", step.Evict.Name, key), false)
		}
	}
}
