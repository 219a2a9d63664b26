package controllers

import (
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/commitmsg"
	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/internal/policy"
	"imagetrack.dev/imagetrack/internal/registry"
	"imagetrack.dev/imagetrack/internal/secrets"
)

// fault is an error that names its own reason.
type fault policy.Finding

func (f fault) Error() string { return f.Message }

// reasons maps kinds of error to the reasons of conditions. The first match counts.
var reasons = []struct {
	kind   error
	reason string
}{
	{policy.ErrInvalidSpec, v1alpha1.ReasonInvalidSpec},
	{commitmsg.ErrTemplate, v1alpha1.ReasonInvalidSpec},
	{secrets.ErrNotFound, v1alpha1.ReasonSecretNotFound},
	{secrets.ErrUnreadable, v1alpha1.ReasonSecretNotFound},
	{netguard.ErrHostNotAllowed, v1alpha1.ReasonHostNotAllowed},
	{netguard.ErrBadCertificate, v1alpha1.ReasonInvalidSecret},
	{registry.ErrBadKey, v1alpha1.ReasonInvalidKey},
	{registry.ErrBadSecret, v1alpha1.ReasonInvalidSecret},
	{registry.ErrCloudAuth, v1alpha1.ReasonInvalidSpec},
	{registry.ErrUnauthorized, v1alpha1.ReasonAuthenticationFailed},
	{registry.ErrNotFound, v1alpha1.ReasonTagNotFound},
	{registry.ErrRateLimited, v1alpha1.ReasonRateLimited},
	{registry.ErrTooLarge, v1alpha1.ReasonLimitExceeded},
	{gitops.ErrBadCredentials, v1alpha1.ReasonInvalidSecret},
	{gitops.ErrAuth, v1alpha1.ReasonAuthenticationFailed},
	{gitops.ErrRepositoryNotFound, v1alpha1.ReasonRepositoryNotFound},
	{gitops.ErrBranchNotFound, v1alpha1.ReasonBranchNotFound},
	{gitops.ErrHostKey, v1alpha1.ReasonHostKeyUnknown},
	{gitops.ErrRefused, v1alpha1.ReasonPushRefused},
	{gitops.ErrTooLarge, v1alpha1.ReasonLimitExceeded},
	{forge.ErrLocation, v1alpha1.ReasonInvalidSpec},
	{forge.ErrAuth, v1alpha1.ReasonAuthenticationFailed},
	{forge.ErrNotFound, v1alpha1.ReasonRepositoryNotFound},
	{forge.ErrRateLimited, v1alpha1.ReasonRateLimited},
	{forge.ErrRefused, v1alpha1.ReasonPullRequestRefused},
	{forge.ErrExists, v1alpha1.ReasonPullRequestRefused},
	{forge.ErrNotReady, v1alpha1.ReasonForgeUnavailable},
	{forge.ErrUnavailable, v1alpha1.ReasonForgeUnavailable},
}

// findingFor explains an error, under the fallback reason if it is of no known kind.
func findingFor(err error, fallback string) policy.Finding {
	if f, ok := errors.AsType[fault](err); ok {
		return policy.Finding{Reason: f.Reason, Message: err.Error()}
	}
	for _, known := range reasons {
		if errors.Is(err, known.kind) {
			return policy.Finding{Reason: known.reason, Message: err.Error()}
		}
	}
	return policy.Finding{Reason: fallback, Message: err.Error()}
}

// failing returns one of a track's conditions if it is false.
func failing(track *v1alpha1.ImageTrack, condition string) *metav1.Condition {
	if c := policy.Condition(track, condition); c != nil && c.Status == metav1.ConditionFalse {
		return c
	}
	return nil
}

// maxSecretAge bounds how long a Secret that was deleted or changed stays in use.
const maxSecretAge = 5 * time.Minute

// secretsSince says how fresh the Secrets behind a condition must be: as of now
// while it is false or describes an older spec, else as of the last interval.
func secretsSince(track *v1alpha1.ImageTrack, condition string, now time.Time) time.Time {
	if c := policy.Condition(track, condition); c == nil || c.Status != metav1.ConditionTrue || c.ObservedGeneration != track.Generation {
		return now
	}
	return now.Add(-min(track.Spec.PollInterval(), maxSecretAge))
}
