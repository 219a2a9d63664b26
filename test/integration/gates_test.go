package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

func (w *gitWorld) setGates(gates v1alpha1.Gates) {
	w.t.Helper()
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Gates = &gates })
	w.ns.WaitForCondition("app", v1alpha1.ConditionReady, metav1.ConditionTrue, "")
}

func TestAnApprovalCoversExactlyItsDigest(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	w.setGates(v1alpha1.Gates{Approval: true})
	second := w.push()
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonWaitingForGate, v1alpha1.AnnotationApprove+"="+string(second))
	w.waitForDelivery(w.first)

	third := w.push()
	w.annotate(v1alpha1.AnnotationApprove, string(second))
	w.waitForDelivery(second)
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonWaitingForGate, string(third))
	w.expectNoCommit()

	w.annotate(v1alpha1.AnnotationApprove, "latest")
	w.waitForEvent("AnnotationIgnored", "not a digest")
}

func TestMinAgeSurvivesARestart(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	w.setGates(v1alpha1.Gates{MinAge: &metav1.Duration{Duration: time.Hour}})
	second := w.push()
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonWaitingForGate, "minAge", second.Short())
	seen := w.ns.Track("app").Status.Candidates[0].FirstSeen
	w.operator.Restart()
	w.expectNoCommit()

	// The gate now opens by itself, long before the next poll.
	minAge := time.Since(seen.Time).Round(time.Second) + 2*time.Second
	w.change(func(spec *v1alpha1.ImageTrackSpec) { hourly(spec); spec.Gates.MinAge.Duration = minAge })
	w.waitForDelivery(second)
	if pin := w.ns.Track("app").Status.Pin; !pin.FirstSeen.Equal(&seen) || pin.Since.Sub(seen.Time) < minAge {
		t.Errorf("first seen at %v, and pinned as %+v", seen, pin)
	}
}

func TestPlatformsHoldEvenAHeldDigestBack(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	w.setGates(v1alpha1.Gates{Platforms: []string{"linux/s390x"}})
	lacking := w.registry.Push(devTag, lab.Image{Platforms: []string{"linux/amd64"}})
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonWaitingForGate, "lacks linux/s390x")
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Hold = lacking })
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonWaitingForGate, "spec.hold", "lacks linux/s390x")
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Hold = "" })
	w.waitForDelivery(w.registry.Push(devTag, lab.Image{Platforms: []string{"linux/amd64", "linux/s390x"}}))
}

func TestAClosedWindowHoldsNewPinsButNoRollback(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	second := w.advance()
	window := v1alpha1.Window{
		Schedule: fmt.Sprintf("0 %d * * *", (time.Now().UTC().Hour()+12)%24), Duration: metav1.Duration{Duration: time.Hour},
	}
	w.setGates(v1alpha1.Gates{Windows: []v1alpha1.Window{window}})
	third := w.push()
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonWaitingForGate, "next window opens at")

	w.annotate(v1alpha1.AnnotationReject, string(second))
	w.waitForDelivery(w.first)
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Gates.Windows[0].Duration.Duration = 20 * time.Hour })
	w.waitForDelivery(third)
}

func TestSelectMovesTheTagAndNeverDownOnAShortListing(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	values := "image:\n  repository: " + w.registry.Ref("team/app") + "\n  tag: %s\n  digest: \"%s\"\n"
	w.repo.Commit("Add values", lab.Files{"values.yaml": fmt.Sprintf(values, "1.4.0", "")})
	for _, tag := range []string{"1.4.0", "1.9.3", "1.11.0-rc.1", "2.0.0"} {
		w.registry.Push("team/app:"+tag, lab.Image{})
	}
	chosen := w.registry.Push("team/app:1.10", lab.Image{})
	track := w.track("app", "team/app")
	track.Spec.Select = &v1alpha1.Select{Semver: ">=1.4 <2"}
	w.ns.Create(track)
	w.repo.WaitFor("values.yaml", string(chosen))
	if got := strings.ReplaceAll(w.repo.Read("values.yaml"), "'", `"`); got != fmt.Sprintf(values, `"1.10"`, chosen) {
		t.Errorf("values.yaml is\n%s", got)
	}

	w.registry.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/tags/list") {
			_, _ = out.Write([]byte(`{"name":"team/app","tags":["1.4.0"]}`))
			return
		}
		next.ServeHTTP(out, r)
	})
	w.expectNoCommit()
	w.repo.WaitFor("values.yaml", string(w.registry.Push("team/app:1.10", lab.Image{})))
}

func TestWhatAdmissionCannotCheckStallsClearly(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	window := func(schedule, zone string) *v1alpha1.Gates {
		return &v1alpha1.Gates{
			Windows: []v1alpha1.Window{{Schedule: schedule, TimeZone: zone, Duration: metav1.Duration{Duration: time.Hour}}},
		}
	}
	for field, spec := range map[string]v1alpha1.ImageTrackSpec{
		"semver":   {Select: &v1alpha1.Select{Semver: "newest"}},
		"pattern":  {Select: &v1alpha1.Select{Pattern: "("}},
		"schedule": {Gates: window("at nine", "")},
		"timeZone": {Gates: window("0 9 * * *", "Europe/Atlantis")},
	} {
		track := lab.Track(strings.ToLower(field), w.registry.Ref("team/app"))
		track.Spec.Select, track.Spec.Gates = spec.Select, spec.Gates
		w.ns.Create(track)
		stalled := w.ns.WaitForCondition(track.Name, v1alpha1.ConditionStalled, metav1.ConditionTrue, v1alpha1.ReasonInvalidSpec)
		if err := lacksWords(stalled.Message, field, "write"); err != nil {
			t.Error(err)
		}
	}
}
