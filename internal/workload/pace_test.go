package workload

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"imagetrack.dev/imagetrack/internal/rollout"
)

// A contained workload outlives an upgrade, so these labels must always be understood.
func TestTheUsersPaceIsReadFromTheLabelsAndTheirEditsSince(t *testing.T) {
	const saved, ours = "RollingUpdate_25pct_2_5_600", "RollingUpdate_1_0_32_600"
	live := rollout.Pace{Type: "RollingUpdate", Surge: intstr.FromInt32(1), MinReady: 32, Deadline: 600}
	edited := live
	edited.Unavailable, edited.MinReady = intstr.FromString("10%"), 0
	for name, c := range map[string]struct {
		saved, ours string
		live        rollout.Pace
		want        string
	}{
		"contained":       {saved, ours, live, saved},
		"edited":          {saved, ours, edited, "RollingUpdate_25pct_10pct_0_600"},
		"now Recreate":    {saved, ours, rollout.Pace{Type: "Recreate", MinReady: 32, Deadline: 600}, "Recreate_0_2_5_600"},
		"ours is lost":    {saved, "", edited, saved},
		"both are lost":   {"", "", live, ours},
		"saved is spoilt": {"RollingUpdate_x", ours, live, ours},
	} {
		object := &metav1.ObjectMeta{Labels: map[string]string{"imagetrack.dev/saved-pace": c.saved, "imagetrack.dev/pace": c.ours}}
		if got := encodePace(ownPace(object, c.live)); got != c.want {
			t.Errorf("%s: the user's pace is %s, want %s", name, got, c.want)
		}
	}
}

func TestAnyTracksNameFitsALabelOfItsOwn(t *testing.T) {
	labels := map[string]bool{}
	for _, name := range []string{"web", strings.Repeat("a", 63), strings.Repeat("a", 64), strings.Repeat("a.", 126) + "a"} {
		label := steererLabel(name)
		if faults := validation.IsValidLabelValue(label); len(faults) > 0 || labels[label] {
			t.Errorf("%s gives %s: %v", name, label, faults)
		}
		labels[label] = true
	}
}
