package secrets

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
)

// maxSecretAge bounds how long a Secret that was deleted or changed stays in use.
const maxSecretAge = 5 * time.Minute

// Since says how fresh the Secrets behind a condition must be: as of now
// while it is false or describes an older spec, else as of the last interval.
func Since(track *v1alpha1.ImageTrack, condition string, now time.Time) time.Time {
	c := ledger.Condition(track, condition)
	if c == nil || c.Status != metav1.ConditionTrue || c.ObservedGeneration != track.Generation {
		return now
	}
	return now.Add(-min(track.Spec.PollInterval(), maxSecretAge))
}
