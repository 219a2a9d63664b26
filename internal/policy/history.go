package policy

import (
	"slices"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
)

// Adopt records the digest that a track without history finds in its
// destination: in Git if it has git, else in a pod template. Write it to status
// before replacing that digest, so that there is a pin to return to.
func Adopt(track *v1alpha1.ImageTrack, tag string, digest image.Digest, now time.Time) (adopted bool) {
	status := &track.Status
	if len(status.History) > 0 || digest == "" {
		return false
	}
	entry := v1alpha1.HistoryEntry{Tag: tag, Digest: digest, Since: stamp(now), Outcome: v1alpha1.OutcomeAdopted}
	if status.Pin != nil && status.Pin.Digest == digest {
		entry.Build = status.Pin.Build
	}
	remember(status, entry)
	return true
}

// AdoptEarlier enters a digest that the history lacks behind the pin that once
// replaced it, so that Revert can return to it.
func AdoptEarlier(track *v1alpha1.ImageTrack, tag string, digest, replacedBy image.Digest, now time.Time) {
	status := &track.Status
	if i := historyIndex(status, replacedBy); i >= 0 && historyIndex(status, digest) < 0 {
		entry := v1alpha1.HistoryEntry{Tag: tag, Digest: digest, Since: stamp(now), Outcome: v1alpha1.OutcomeAdopted}
		kept := status.History[:min(len(status.History), v1alpha1.MaxHistory-1)]
		status.History = slices.Insert(kept, min(i+1, len(kept)), entry)
	}
}

// RecordDelivery enters a pin in the history once it has reached the base
// branch or a template. Summarize does so for the current pin; a reconciler
// calls it too, as the pin may have moved on while it delivered.
func RecordDelivery(track *v1alpha1.ImageTrack, pin *v1alpha1.Pin, now time.Time) {
	status := &track.Status
	if len(status.History) > 0 && status.History[0].Digest == pin.Digest {
		status.History[0].Tag = pin.Tag
		return
	}
	remember(status, v1alpha1.HistoryEntry{
		Tag: pin.Tag, Digest: pin.Digest, Since: stamp(now), Outcome: v1alpha1.OutcomeDelivered, Build: pin.Build,
	})
}

// MarkFailed records that a digest's rollout failed. If its workloads all
// become healthy after all, Summarize corrects that.
func MarkFailed(track *v1alpha1.ImageTrack, digest image.Digest) {
	if i := historyIndex(&track.Status, digest); i >= 0 {
		track.Status.History[i].Outcome = v1alpha1.OutcomeFailed
	}
}

// GoodPins lists the pins that the track could return to from a digest, newest
// first: not rejected, not failed, not known to be gone, and healthy or adopted
// where there are pods to watch.
func GoodPins(track *v1alpha1.ImageTrack, from image.Digest) []v1alpha1.HistoryEntry {
	var good []v1alpha1.HistoryEntry
	watched := watches(track)
	passed := append([]image.Digest{from}, track.Status.Missing...)
	for _, entry := range track.Status.History {
		switch {
		case slices.Contains(passed, entry.Digest) || Rejected(track, entry.Digest):
		case entry.Outcome == v1alpha1.OutcomeFailed:
			passed = append(passed, entry.Digest)
		case proven(entry) || !watched:
			passed = append(passed, entry.Digest)
			good = append(good, entry)
		}
	}
	return good
}

// watches is false for a track without workloads, or with dormant ones only.
func watches(track *v1alpha1.ImageTrack) bool {
	for i := range track.Status.Workloads {
		if !dormant(&track.Status.Workloads[i]) {
			return true
		}
	}
	return len(track.Spec.Workloads) > 0 && len(track.Status.Workloads) == 0
}

// Known reports whether a track has seen a digest at its tag or in a destination, or has rejected it.
func Known(track *v1alpha1.ImageTrack, digest image.Digest) bool {
	status := &track.Status
	return status.Pin != nil && status.Pin.Digest == digest || historyIndex(status, digest) >= 0 || Rejected(track, digest) ||
		slices.ContainsFunc(status.Candidates, func(c v1alpha1.Candidate) bool { return c.Digest == digest })
}

func proven(entry v1alpha1.HistoryEntry) bool {
	return entry.Outcome == v1alpha1.OutcomeHealthy || entry.Outcome == v1alpha1.OutcomeAdopted
}

// remember adds an entry. A long run of bad pins never pushes out the last good one.
func remember(status *v1alpha1.ImageTrackStatus, entry v1alpha1.HistoryEntry) {
	status.History = slices.Insert(status.History, 0, entry)
	if drop := len(status.History) - 1; drop >= v1alpha1.MaxHistory {
		if slices.IndexFunc(status.History, proven) == drop {
			drop--
		}
		status.History = slices.Delete(status.History, drop, drop+1)
	}
}

func historyIndex(status *v1alpha1.ImageTrackStatus, digest image.Digest) int {
	return slices.IndexFunc(status.History, func(e v1alpha1.HistoryEntry) bool { return e.Digest == digest })
}

func pinFrom(entry v1alpha1.HistoryEntry, origin v1alpha1.PinOrigin, now time.Time) *v1alpha1.Pin {
	return &v1alpha1.Pin{
		Tag: entry.Tag, Digest: entry.Digest, Short: entry.Digest.Short(), Since: stamp(now), Origin: origin, Build: entry.Build,
	}
}
