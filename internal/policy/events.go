package policy

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// Reasons of events that are not also reasons of conditions.
const (
	EventPinned   = "Pinned"
	EventAdopted  = "Adopted"
	EventHealthy  = "RolloutSucceeded"
	EventIgnored  = "AnnotationIgnored"
	EventRestored = "Restored"
	EventRecovery = "Recovered"
	EventLeftOpen = "PullRequestLeftOpen"
)

// Event is news for a person.
type Event struct {
	Finding
	Warning bool
}

// Events tells what changed between two states of a track. Deriving events from
// status makes a track that does not change silent.
func Events(before, after *v1alpha1.ImageTrack) []Event {
	var events []Event
	for _, r := range after.Status.Rejected {
		if rejection(&before.Status, r.Digest) == nil {
			events = append(events, Event{Finding: finding(v1alpha1.ReasonRejected, "Rejected %s: %s", r.Digest.Short(), rejectionStory(after, r.Digest)), Warning: true})
		}
	}
	if entry, outcome := NewOutcome(before, after); outcome {
		events = append(events, historyEvents(before, entry)...)
	}
	if c, changed := transition(before, after, v1alpha1.ConditionUpToDate); changed &&
		(c.Reason == v1alpha1.ReasonPullRequestOpen || c.Reason == v1alpha1.ReasonWaitingForGate) {
		events = append(events, Event{Finding: Finding{Reason: c.Reason, Message: c.Message}})
	}
	if request := OpenPullRequest(before); request != nil && after.Spec.Git == nil {
		events = append(events, LeftOpen(request.URL, "the track no longer has git"))
	}
	for _, condition := range []string{v1alpha1.ConditionRetained, v1alpha1.ConditionNodeCacheUsed} {
		if c, changed := transition(before, after, condition); changed && c.Status == metav1.ConditionFalse {
			events = append(events, Event{Finding: Finding{Reason: c.Reason, Message: c.Message}, Warning: true})
		}
	}
	old, current := faults(before), faults(after)
	for _, fault := range current {
		if !slices.ContainsFunc(old, func(f Finding) bool { return f.Reason == fault.Reason }) {
			events = append(events, Event{Finding: fault, Warning: true})
		}
	}
	if len(old) > 0 && len(current) == 0 && before.Status.ObservedGeneration == after.Status.ObservedGeneration {
		events = append(events, Event{Finding: finding(EventRecovery, "%s has cleared", old[0].Reason)})
	}
	return events
}

// LeftOpen warns of a pull request that its track no longer needs, and cannot withdraw.
func LeftOpen(page, cause string) Event {
	return Event{Warning: true, Finding: finding(EventLeftOpen, "Cannot withdraw %s (%s): close it, unless other tracks share it", page, cause)}
}

// NewOutcome returns the newest history entry, and whether it or its outcome is new.
func NewOutcome(before, after *v1alpha1.ImageTrack) (v1alpha1.HistoryEntry, bool) {
	if len(after.Status.History) == 0 {
		return v1alpha1.HistoryEntry{}, false
	}
	entry := after.Status.History[0]
	return entry, IsNewDelivery(before, entry) || before.Status.History[0].Outcome != entry.Outcome
}

// IsNewDelivery reports whether an entry was not yet the newest in a track's history.
func IsNewDelivery(before *v1alpha1.ImageTrack, entry v1alpha1.HistoryEntry) bool {
	return historyIndex(&before.Status, entry.Digest) != 0
}

func historyEvents(before *v1alpha1.ImageTrack, entry v1alpha1.HistoryEntry) []Event {
	name := fmt.Sprintf("%s@%s", entry.Tag, entry.Digest)
	if entry.Outcome == v1alpha1.OutcomeAdopted {
		return []Event{{Finding: finding(EventAdopted, "Adopted %s, which the destination holds", name)}}
	}
	var events []Event
	if IsNewDelivery(before, entry) {
		events = append(events, Event{Finding: finding(EventPinned, "Pinned %s", name)})
	}
	if entry.Outcome == v1alpha1.OutcomeHealthy {
		events = append(events, Event{Finding: finding(EventHealthy, "Every workload runs %s", label(entry.Tag, entry.Digest))})
	}
	return events
}

// transition returns a condition, and whether it says something new.
func transition(before, after *v1alpha1.ImageTrack, condition string) (*metav1.Condition, bool) {
	old, current := Condition(before, condition), Condition(after, condition)
	return current, current != nil && (old == nil || old.Reason != current.Reason || gist(old.Message) != gist(current.Message))
}
