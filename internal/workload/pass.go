package workload

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/probe"
	"imagetrack.dev/imagetrack/internal/rollout"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

// Driver has the stages of a pass over a workload: Observe, Decide, Apply and Record.
type Driver struct {
	Client client.Client
	// Live reads from the API server.
	Live   client.Reader
	Tracks *trackstore.Store
	Clock  clock.PassiveClock
	Prober *probe.Prober

	batches batches
}

// TracksOf returns the tracks whose status lists a workload, with the entry that its last pass has left.
func (d *Driver) TracksOf(ctx context.Context, key Key) ([]*v1alpha1.ImageTrack, error) {
	// In this order, progress that is written meanwhile is seen in one place or the other.
	held := d.batches.of(key)
	tracks, err := d.Tracks.List(ctx, key.Namespace, trackstore.ByWorkload, trackstore.WorkloadID(key.Kind, key.Name))
	for i, track := range tracks {
		if progress := held[track.UID]; progress != nil {
			tracks[i] = track.DeepCopy()
			progress.Record(tracks[i], d.Clock.Now())
		}
	}
	// The index can lag behind our own removal of an entry.
	return slices.DeleteFunc(tracks, func(t *v1alpha1.ImageTrack) bool { return rollout.Entry(t, key.Kind, key.Name) == nil }), err
}

// Decide works out the next step, after a dry run if that asks for one.
func (d *Driver) Decide(ctx context.Context, o *Observation) rollout.Step {
	step := rollout.Next(&o.Snapshot, d.Clock.Now())
	if !step.DryRun {
		return step
	}
	policies, err := DryRun(ctx, d.Client, o.Object)
	if err != nil {
		log.FromContext(ctx).V(1).Info("Cannot tell whether admission changes the pull policy", "error", err)
		// A pod that admission refuses is an answer too, and not worth asking for again.
		if !refused(err) {
			return step
		}
	}
	o.Admitted = &rollout.Admitted{PullPolicies: policies}
	return rollout.Next(&o.Snapshot, d.Clock.Now())
}

func refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// RecordRefusal shows in status why a step was not applied. It returns the cause.
func (d *Driver) RecordRefusal(ctx context.Context, step *rollout.Step, cause error) error {
	var answer apierrors.APIStatus
	if !errors.As(cause, &answer) {
		return cause
	}
	why := v1alpha1.Finding{Reason: v1alpha1.ReasonPatchRefused, Message: fmt.Sprintf(
		"%v. Allow that for the operator's ServiceAccount, in RBAC, admission or quota: it is tried again", cause)}
	if answer.Status().Code >= http.StatusInternalServerError {
		why = v1alpha1.Finding{Reason: v1alpha1.ReasonClusterUnavailable, Message: fmt.Sprintf(
			"%v. That is a failure of the API server, or of an admission webhook that it calls: it is tried again", cause)}
	}
	return errors.Join(cause, d.Record(ctx, step.Refused(why)))
}

// recordForbidden shows a lack of rights in status, where it would else be a silent stall. It returns the cause.
func (d *Driver) recordForbidden(ctx context.Context, o *Observation, cause error) error {
	if !apierrors.IsForbidden(cause) {
		return cause
	}
	var reports []rollout.Report
	for _, track := range o.Tracks {
		status := *rollout.Entry(track, o.Key.Kind, o.Key.Name)
		status.Reason, status.Message = v1alpha1.ReasonPatchRefused, fmt.Sprintf("%v. Give the operator the role that it ships with", cause)
		reports = append(reports, rollout.Report{Track: track, Status: status})
	}
	return errors.Join(cause, d.Record(ctx, reports))
}

// Record writes reports into their tracks.
func (d *Driver) Record(ctx context.Context, reports []rollout.Report) error {
	var errs []error
	for i := range reports {
		report := &reports[i]
		for _, event := range report.Events {
			d.Tracks.Tell(ctx, report.Track, event)
		}
		errs = append(errs, trackstore.IgnoreOutdated(d.record(ctx, report)))
	}
	return errors.Join(errs...)
}
