package action_test

import (
	"strings"
	"testing"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/action"
	"imagetrack.dev/imagetrack/internal/ledger"
)

func TestApproveFindsThePinThatACheckStopsAndOutwaitsTheOldVerdict(t *testing.T) {
	track := settled(workload(v1alpha1.WorkloadStatus{
		Digest: c, Prepared: c, Phase: v1alpha1.PhaseFailed, Reason: v1alpha1.ReasonRolloutFailed,
		Checks: []v1alpha1.CheckStatus{{Name: "errors", Verdict: v1alpha1.CheckFailed}, {Name: "smoke", Verdict: v1alpha1.CheckPassed}},
	}))
	goal, err := action.Approve("")(track)
	if err != nil || track.Annotations[v1alpha1.AnnotationApprove] != string(c) || !strings.HasSuffix(goal.Summary, "check errors") {
		t.Fatalf("%+v, %v", goal, err)
	}
	answered(track)
	ledger.Enter(track, time.Now(), ledger.Overruled{Digest: c})
	if got := goal.Judge(track); got.State != action.Waiting || ledger.IsOverruled(track, c, "smoke") {
		t.Errorf("%+v, with %+v overruled", got, track.Status.Overruled)
	}
}
