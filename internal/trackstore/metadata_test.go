package trackstore

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

func TestADeletedTrackAwaitsOneAttemptAtItsPullRequest(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		image   string
		age     time.Duration
		tried   int64
		awaited bool
	}{
		"tried, within the grace":          {"app:dev", time.Second, 2, true},
		"tried, after the grace":           {"app:dev", time.Hour, 2, false},
		"deleted while no operator ran":    {"app:dev", time.Hour, 1, true},
		"with a spec that gets no attempt": {"not an image", time.Hour, 1, false},
	} {
		track := &v1alpha1.ImageTrack{
			// A deletion raises the generation.
			ObjectMeta: metav1.ObjectMeta{Generation: 2, DeletionTimestamp: &metav1.Time{Time: now.Add(-c.age)}},
			Spec:       v1alpha1.ImageTrackSpec{Image: c.image, Git: &v1alpha1.Git{}},
			Status: v1alpha1.ImageTrackStatus{
				Conditions: []metav1.Condition{{Type: v1alpha1.ConditionGitSynced, ObservedGeneration: c.tried}},
			},
		}
		if wait := withdrawalWait(track, now); wait > 0 != c.awaited {
			t.Errorf("%s: it waits %s", name, wait)
		}
	}
}
