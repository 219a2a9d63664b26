package gitplan

import (
	"fmt"
	"slices"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/branch"
	"imagetrack.dev/imagetrack/internal/commitmsg"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
)

// Status can miss a delivery: the operator died after its push, the answer was
// lost, or the track was deleted and restored. The branch's log has them all, and
// without them a person's revert would look like a pin that is yet to be made.

// How many commits back a new track looks for the deliveries of an earlier one.
// It looks further where it would overwrite a digest.
const (
	shortRecall = 512
	longRecall  = 4096
)

// MaxDeliveries is how many deliveries are worth recalling.
const MaxDeliveries = v1alpha1.MaxHistory - 1

// Delivery is a commit of ours that changed the track's references.
type Delivery struct {
	commitmsg.Trailers

	Commit string
	// Replaced is the digest that they held before, if any.
	Replaced image.Digest
}

// Recall says how many commits back the log may hold deliveries that status has missed, or zero if it cannot.
func (in Input) Recall() (depth int) {
	status := &in.Track.Status
	switch {
	case in.Track.DeletionTimestamp != nil || len(in.Survey.Places) == 0:
		return 0
	case in.IsNew():
		if held := in.Survey.Holds("").Digest; held != "" && (status.Latest == nil || status.Latest.Digest != held) {
			return longRecall
		}
		return shortRecall
	case status.Git == nil || status.Pin == nil || status.Pin.Digest == status.Git.Digest || !Pushes(in.Track):
		return 0
	case in.Anchor() == in.Tip.Commit:
		return 0
	default:
		return longRecall
	}
}

// IsNew reports whether the track has yet to see its references.
func (in Input) IsNew() bool {
	status := &in.Track.Status
	return len(status.History) == 0 && (status.Git == nil || len(status.Git.Files) == 0)
}

// recall enters the missed deliveries, so that the next plan compares the branch with the last of them.
func (in Input) recall() Plan {
	if len(in.Deliveries) == 0 {
		return Plan{}
	}
	newest := in.Deliveries[0]
	plan := Plan{RecordFirst: true}
	if in.IsNew() {
		plan.Facts = in.recallRejections()
		if !slices.ContainsFunc(in.Survey.Places, differsFrom(newest.Pin.Digest)) {
			// Nobody has undone anything, and the digest is adopted like any other.
			plan.RecordFirst = len(plan.Facts) > 0
			return plan
		}
	}
	oldest := in.Deliveries[len(in.Deliveries)-1]
	plan.Facts = append(plan.Facts, ledger.Adopted{Tag: oldest.Pin.Tag, Digest: oldest.Replaced})
	for _, d := range slices.Backward(in.Deliveries) {
		plan.Facts = append(plan.Facts, ledger.Delivered{Pin: pinOf(in.Track, d.Pin)})
	}
	plan.Recalled = &newest
	return plan
}

// recallRejections are those that the deliveries record, unless the digest was delivered again.
func (in Input) recallRejections() (facts []ledger.Fact) {
	var pardoned []image.Digest
	for _, d := range in.Deliveries {
		pardoned = append(pardoned, d.Pin.Digest)
		for _, r := range d.Rejects {
			if !slices.Contains(pardoned, r.Digest) {
				why := fmt.Sprintf("commit %.12s of branch %s records its rejection", d.Commit, in.Tip.Branch)
				facts = append(facts, ledger.Rejected{Digest: r.Digest, Reason: reasonOf(r), Why: why})
			}
		}
	}
	slices.Reverse(facts)
	return facts
}

// reasonOf keeps a commit's text out of status.
func reasonOf(r commitmsg.Rejection) v1alpha1.RejectionReason {
	switch reason := v1alpha1.RejectionReason(r.Reason); reason {
	case v1alpha1.RejectedByRollout, v1alpha1.RejectedByPullRequest, v1alpha1.RejectedByAnnotation:
		return reason
	default:
		return v1alpha1.RejectedByRevert
	}
}

func differsFrom(digest image.Digest) func(branch.Place) bool {
	return func(place branch.Place) bool { return place.Image == 0 && place.Ref.Digest != digest }
}
