package integration

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/workload"
	"imagetrack.dev/imagetrack/test/lab"
)

// The workloads of a wide track share their status writes, which must change nothing but their number.
func TestAWideTrackRollsOutAndBackAcrossACrash(t *testing.T) {
	t.Parallel()
	const width = 10
	s := newRolloutStage(t)
	labels := map[string]string{"part-of": "web"}
	for i := range width {
		deployment := lab.Deployment(fmt.Sprint("web-", i), s.pinned(s.first), 1)
		deployment.Labels = labels
		s.Create(deployment)
	}
	track := s.track(v1alpha1.KindDeployment)
	track.Spec.Workloads[0] = v1alpha1.WorkloadSelector{Kind: v1alpha1.KindDeployment, Selector: &metav1.LabelSelector{MatchLabels: labels}}
	track.Spec.Rollout.OnFailure = v1alpha1.OnFailureRollback
	s.Create(track)
	s.waitHealthy(s.first)
	if !workload.Wide(s.Track("web")) {
		t.Fatalf("%d workloads do not make a wide track", width)
	}

	good := s.push(lab.Good())
	s.WaitForPods("web-0", 1, s.pinned(good))
	s.operator.Restart()
	s.waitHealthy(good)

	bad := s.push(lab.Crash())
	s.waitEvent(v1alpha1.ReasonRejected)
	s.waitHealthy(good)
	for i := range width {
		s.WaitForPods(fmt.Sprint("web-", i), 1, s.pinned(good))
	}
	s.wantRejected(bad)
	s.wantQuiet()
}
