package ledger

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// healthy returns a track whose build 1 is in Git and runs in one StatefulSet.
func healthy() *v1alpha1.ImageTrack {
	track := watching(v1alpha1.OutcomeDelivered)
	track.Spec.Git = &v1alpha1.Git{}
	track.Status.Latest = &v1alpha1.Sighting{Tag: "dev", Digest: build(1)}
	track.Status.Git = &v1alpha1.GitStatus{Digest: build(1)}
	track.Status.Workloads = []v1alpha1.WorkloadStatus{
		{Kind: v1alpha1.KindStatefulSet, Name: "db", Digest: build(1), Phase: v1alpha1.PhaseHealthy, Finished: true},
	}
	SetCondition(track, v1alpha1.ConditionGitSynced, Succeeded(""), time.Time{})
	Settle(track, time.Time{})
	return track
}

func TestConditionsFollowKstatus(t *testing.T) {
	next := func(track *v1alpha1.ImageTrack) {
		track.Status.Latest.Digest, track.Status.Pin.Digest = build(2), build(2)
	}
	for name, c := range map[string]struct {
		change                 func(*v1alpha1.ImageTrack)
		ready, upToDate, extra string
		events                 []string
	}{
		"nothing":          {func(*v1alpha1.ImageTrack) {}, "Succeeded", "Succeeded", "", nil},
		"a pin on its way": {next, "Progressing", "Progressing", "Reconciling", nil},
		"an open pull request": {func(track *v1alpha1.ImageTrack) {
			next(track)
			track.Spec.Git.PullRequest = &v1alpha1.PullRequest{}
			track.Status.Git.PullRequest = &v1alpha1.PullRequestStatus{State: v1alpha1.PullRequestOpen, Digest: build(2)}
		}, "Succeeded", "PullRequestOpen", "", []string{"PullRequestOpen"}},
		"a commit that nobody applied": {func(track *v1alpha1.ImageTrack) {
			next(track)
			track.Status.Git.Digest = build(2)
		}, "Progressing", "Succeeded", "Reconciling", []string{"Pinned"}},
		"a failed rollout": {func(track *v1alpha1.ImageTrack) {
			track.Status.Workloads[0].Phase = v1alpha1.PhaseFailed
		}, "RolloutFailed", "Succeeded", "Stalled", []string{"RolloutFailed"}},
		"a registry outage": {func(track *v1alpha1.ImageTrack) {
			SetCondition(track, v1alpha1.ConditionResolved, Finding{Reason: v1alpha1.ReasonRegistryUnavailable}, time.Time{})
		}, "RegistryUnavailable", "Succeeded", "Reconciling", []string{"RegistryUnavailable"}},
		"failing retention": {func(track *v1alpha1.ImageTrack) {
			track.Spec.Retention = &v1alpha1.Retention{}
			SetCondition(track, v1alpha1.ConditionRetained, Finding{Reason: v1alpha1.ReasonRetentionFailed}, time.Time{})
		}, "Succeeded", "Succeeded", "", []string{"RetentionFailed"}},
		"a spec that Git has not seen": {func(track *v1alpha1.ImageTrack) {
			track.Generation, track.Status.ObservedGeneration = 2, 2
		}, "Progressing", "Succeeded", "Reconciling", nil},
		"suspension with a pin on its way": {func(track *v1alpha1.ImageTrack) {
			next(track)
			track.Spec.Suspend = true
		}, "Suspended", "Suspended", "", nil},
	} {
		before := healthy()
		track := before.DeepCopy()
		c.change(track)
		Settle(track, time.Time{})

		var extra []string
		for _, kind := range []string{v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
			if condition := Condition(track, kind); condition != nil && condition.Status == metav1.ConditionTrue {
				extra = append(extra, kind)
			}
		}
		got := []string{
			Condition(track, v1alpha1.ConditionReady).Reason, Condition(track, v1alpha1.ConditionUpToDate).Reason, strings.Join(extra, ""),
		}
		for _, event := range Events(before, track) {
			got = append(got, event.Reason)
		}
		if diff := cmp.Diff(append([]string{c.ready, c.upToDate, c.extra}, c.events...), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAPinIsHealthyOnceEveryWorkloadIs(t *testing.T) {
	if outcome := healthy().Status.History[0].Outcome; outcome != v1alpha1.OutcomeHealthy {
		t.Errorf("the outcome is %s", outcome)
	}
}

func TestReadyTellsOfEveryFault(t *testing.T) {
	track := healthy()
	track.Status.Missing = append(track.Status.Missing, build(1))
	SetCondition(track, v1alpha1.ConditionGitSynced,
		Finding{Reason: v1alpha1.ReasonPushRefused, Message: "it is\x1b protected"}, time.Time{})
	Settle(track, time.Time{})
	if c := Condition(track, v1alpha1.ConditionReady); !strings.HasPrefix(c.Message, "it is protected; ") ||
		!strings.Contains(c.Message, "pods of StatefulSet/db will fail") {
		t.Errorf("the message is %q", c.Message)
	}
}
