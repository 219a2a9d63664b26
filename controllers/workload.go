package controllers

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"imagetrack.dev/imagetrack/internal/workload"
)

// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets;daemonsets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=apps,resources=replicasets,verbs=list
// +kubebuilder:rbac:groups=batch,resources=cronjobs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=list;create;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;create;delete
// +kubebuilder:rbac:groups="",resources=pods/eviction,verbs=create
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=list

// staleRetry is the pause before a step that came too late is worked out again.
const staleRetry = 500 * time.Millisecond

// workloadReconciler delivers pins to one workload at a time, for all its tracks together.
type workloadReconciler struct {
	workload.Driver
}

func (r *workloadReconciler) Reconcile(ctx context.Context, key workload.Key) (reconcile.Result, error) {
	observed, err := r.Observe(ctx, key)
	if err != nil {
		return reconcile.Result{}, err
	}
	step := r.Decide(ctx, observed)
	switch err := r.Apply(ctx, observed, &step); {
	case errors.Is(err, workload.ErrStale):
		return reconcile.Result{RequeueAfter: staleRetry}, nil
	case err != nil:
		return reconcile.Result{}, r.RecordRefusal(ctx, &step, err)
	}
	if err := r.Record(ctx, step.Reports); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: step.Wait}, nil
}
