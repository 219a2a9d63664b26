package policy

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// Rejected reports whether a digest is rejected: in status, in the spec, or by
// an annotation that status does not record yet.
func Rejected(track *v1alpha1.ImageTrack, digest image.Digest) bool {
	return digest != "" && (rejection(&track.Status, digest) != nil ||
		slices.Contains(track.Spec.Reject, digest) ||
		strings.Contains(track.Annotations[v1alpha1.AnnotationReject], string(digest)))
}

func rejection(status *v1alpha1.ImageTrackStatus, digest image.Digest) *v1alpha1.Rejection {
	if i := slices.IndexFunc(status.Rejected, func(r v1alpha1.Rejection) bool { return r.Digest == digest }); i >= 0 {
		return &status.Rejected[i]
	}
	return nil
}

// Reject records a rejection. If it hits the pin, the Track reconciler then
// returns to an earlier one. The message says what happened, such as
// "pod web-3 crash-loops".
func Reject(track *v1alpha1.ImageTrack, digest image.Digest, reason v1alpha1.RejectionReason, message string, now time.Time) {
	status := &track.Status
	if digest == "" || rejection(status, digest) != nil {
		return
	}
	status.Rejected = slices.Insert(status.Rejected, 0, v1alpha1.Rejection{
		Digest: digest, Reason: reason, Message: plaintext.Line(message, 256), At: stamp(now),
	})
	// Forget the oldest that could not come back by itself.
	for i := len(status.Rejected) - 1; len(status.Rejected) > v1alpha1.MaxRejected; i-- {
		old := status.Rejected[i].Digest
		if historyIndex(status, old) < 0 && (status.Latest == nil || status.Latest.Digest != old) {
			status.Rejected = slices.Delete(status.Rejected, i, i+1)
		}
	}
}

func clearRejection(status *v1alpha1.ImageTrackStatus, digest image.Digest) {
	status.Rejected = slices.DeleteFunc(status.Rejected, func(r v1alpha1.Rejection) bool { return r.Digest == digest })
}

// IsRevert reports whether a destination that went from the digest recorded as
// delivered there to the one now found was reverted: found is an earlier pin,
// and not one that the track asks for. Under hold nothing is a revert.
func IsRevert(track *v1alpha1.ImageTrack, recorded, found image.Digest) bool {
	status := &track.Status
	if track.Spec.Hold != "" || recorded == found || status.Pin != nil && status.Pin.Digest == found {
		return false
	}
	from := historyIndex(status, recorded)
	return from >= 0 && historyIndex(status, found) > from
}

// NewerThan lists the delivered pins that are newer than an earlier one. For a
// digest that is not in the history, it lists them all.
func NewerThan(status *v1alpha1.ImageTrackStatus, chosen image.Digest) []image.Digest {
	var newer []image.Digest
	for _, entry := range status.History {
		if entry.Digest == chosen {
			break
		}
		if !slices.Contains(newer, entry.Digest) {
			newer = append(newer, entry.Digest)
		}
	}
	return newer
}

// Revert lets a person's return to an earlier pin stand: it rejects every newer
// delivered pin and makes the chosen one the pin, however it once fared. An
// empty digest is a return to the bare reference. A pin that has not been
// delivered yet is a new digest, and proceeds.
func Revert(track *v1alpha1.ImageTrack, chosen image.Digest, message string, now time.Time) {
	status := &track.Status
	for _, digest := range NewerThan(status, chosen) {
		Reject(track, digest, v1alpha1.RejectedByRevert, message, now)
	}
	clearRejection(status, chosen)
	undone := status.Pin == nil || Rejected(track, status.Pin.Digest) || status.Pin.Origin == v1alpha1.OriginRollback
	i := historyIndex(status, chosen)
	if i < 0 {
		if undone {
			status.Pin = nil
		}
		return
	}
	entry := status.History[i]
	entry.Since, entry.Outcome = stamp(now), v1alpha1.OutcomeAdopted
	remember(status, entry)
	if undone {
		status.Pin = pinFrom(entry, v1alpha1.OriginRollback, now)
	}
}

const (
	maxRepins   = 3
	repinWindow = time.Hour
)

// Repin records that a delivered pin is put back after something removed it.
// It refuses once that has happened three times within an hour, and keeps
// refusing until a new pin or a reconcile request clears the record.
func Repin(earlier []metav1.Time, now time.Time) (times []metav1.Time, allowed bool) {
	if len(earlier) >= maxRepins {
		return earlier, false
	}
	times = slices.DeleteFunc(slices.Clone(earlier), func(t metav1.Time) bool { return now.Sub(t.Time) > repinWindow })
	return append(times, stamp(now)), true
}

// stamp is now as the API server will store it.
func stamp(now time.Time) metav1.Time { return metav1.NewTime(now.Truncate(time.Second)) }
