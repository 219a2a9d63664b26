package ledger

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

const (
	maxRepins   = 3
	repinWindow = time.Hour
)

// Repin counts that a delivered pin is put back after something removed it.
// It refuses once that has happened three times within an hour, and keeps
// refusing until a new pin or a reconcile request ends the count.
func Repin(earlier []metav1.Time, now time.Time) (times []metav1.Time, allowed bool) {
	if len(earlier) >= maxRepins {
		return earlier, false
	}
	times = slices.DeleteFunc(slices.Clone(earlier), func(t metav1.Time) bool { return now.Sub(t.Time) > repinWindow })
	return append(times, Stamp(now)), true
}

func forgetRepins(status *v1alpha1.ImageTrackStatus) {
	if status.Git != nil {
		status.Git.Repinned = nil
	}
	for i := range status.Workloads {
		status.Workloads[i].Repinned = nil
	}
}
