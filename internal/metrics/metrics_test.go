package metrics

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

func TestHostLabelsAreBounded(t *testing.T) {
	m := New(nil)
	for i := range 3 * maxHosts {
		m.Poll(fmt.Sprintf("host-%d", i), errors.New("down"))
	}
	series, other := testutil.CollectAndCount(m.polls), testutil.ToFloat64(m.pollErrors.WithLabelValues("other"))
	if series != maxHosts+1 || other != 2*maxHosts {
		t.Errorf("%d series, %v errors of other hosts", series, other)
	}
}

func TestTracksAndTheirChangesAreCounted(t *testing.T) {
	var before, after v1alpha1.ImageTrack
	after.Status = v1alpha1.ImageTrackStatus{
		History: []v1alpha1.HistoryEntry{{Digest: "sha256:a", Outcome: v1alpha1.OutcomeFailed}},
		Missing: []v1alpha1.Digest{"sha256:a"},
		Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonRolloutFailed},
		},
	}
	m := New(func() []v1alpha1.ImageTrack { return []v1alpha1.ImageTrack{before, after} })
	m.Transition(&before, &after, time.Now())
	m.Transition(&after, &after, time.Now())
	err := testutil.CollectAndCompare(m, strings.NewReader(`
# HELP imagetrack_missing_pins Digests in use that their registry no longer has.
# TYPE imagetrack_missing_pins gauge
imagetrack_missing_pins 1
# HELP imagetrack_rollouts_total Rollouts that ended.
# TYPE imagetrack_rollouts_total counter
imagetrack_rollouts_total{outcome="Failed"} 1
imagetrack_rollouts_total{outcome="Healthy"} 0
# HELP imagetrack_tracks_not_ready Tracks whose Ready condition is not true.
# TYPE imagetrack_tracks_not_ready gauge
imagetrack_tracks_not_ready{reason="Progressing"} 1
imagetrack_tracks_not_ready{reason="RolloutFailed"} 1
`), "imagetrack_missing_pins", "imagetrack_rollouts_total", "imagetrack_tracks_not_ready")
	if err != nil {
		t.Error(err)
	}
}
