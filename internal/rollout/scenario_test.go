package rollout_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// inWorlds runs a story under both pod management policies and some orderings of the actors.
func inWorlds(t *testing.T, s setup, story func(w *world)) {
	t.Helper()
	for seed := range uint64(6) {
		s.parallel = seed%2 == 1
		w := newWorld(t, seed, s)
		if s.stuck == 0 {
			w.settle(w.tags)
		}
		w.born = nil
		story(w)
	}
}

// inAllKinds runs a story for each kind that has pods.
func inAllKinds(t *testing.T, s setup, story func(w *world)) {
	t.Helper()
	for _, s.kind = range []v1alpha1.WorkloadKind{v1alpha1.KindStatefulSet, v1alpha1.KindDeployment, v1alpha1.KindDaemonSet} {
		s.contain = false
		t.Run(string(s.kind), func(t *testing.T) { inWorlds(t, s, story) })
		if s.contain = s.kind != v1alpha1.KindStatefulSet; s.contain {
			t.Run("contained "+string(s.kind), func(t *testing.T) { inWorlds(t, s, story) })
		}
	}
}

func (w *world) untilMessage(track int, part string) {
	w.t.Helper()
	w.until(part, func() bool { return strings.Contains(w.entry(track).Message, part) })
}

func (w *world) wantBorn(digest image.Digest, want int) {
	w.t.Helper()
	if born := slices.DeleteFunc(slices.Clone(w.born),
		func(t template) bool { return !slices.Contains(t.digests[:], digest) }); len(born) != want {
		w.fail("%d pods were created on %s, want %d", len(born), digest.Short(), want)
	}
}

func (w *world) wantQuiet() {
	w.t.Helper()
	w.run(15 * time.Second)
	before := w.writes
	w.restartOperator()
	if w.run(5 * time.Minute); w.writes != before {
		w.fail("%d writes while nothing moved", w.writes-before)
	}
}

func TestABadBuildCostsOnePodAndIsRolledBack(t *testing.T) {
	t.Parallel()
	for _, b := range badBuilds {
		for _, s := range []setup{{}, {git: true}, {own: rollout.Strategy{OnDelete: true}}} {
			s.replicas, s.rollback = 4, true
			inWorlds(t, s, func(w *world) {
				before := w.tags
				bad := w.push(0, b)
				w.until("a rejection", func() bool { return ledger.IsRejected(w.tracks[0], bad) })
				w.settle(before)
				w.wantBorn(bad, 1)
				w.wantBorn(before[0], 1)
				w.wantQuiet()
			})
		}
	}
}

func TestAPauseOutlivesTheFailedPod(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{replicas: 3}, func(w *world) {
		bad := w.push(0, crashes)
		w.untilMessage(0, "pod web-2: container app keeps crashing (exit code 1). The rollout is paused")
		w.run(5 * time.Second)
		w.delete(2)
		w.edit(func() { w.replicas = 5 })
		w.untilMessage(0, "kubectl rollout restart")
		w.run(time.Minute)
		w.wantQuiet()
		w.wantBorn(bad, 1)

		w.push(0, good)
		w.settle(w.tags)
	})
}

func TestAFaultOutsideTheImagePausesUntilThePodRecovers(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{replicas: 3, rollback: true}, func(w *world) {
		second := w.push(0, good)
		w.until("two new pods", func() bool { return len(w.running(second)) == 2 })
		w.pods[2].outage = w.now.Add(2 * time.Minute)
		w.untilMessage(0, "Nothing is rolled back, as nothing shows that the image is at fault")
		w.wantBorn(second, 2)
		w.settle(w.tags)
	})
}

func TestWaitingForABudgetIsNoFailure(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{replicas: 2, rollback: true}, func(w *world) {
		second := w.push(0, good)
		w.until("a new pod", func() bool { return len(w.running(second)) == 1 })
		w.budget = true
		w.untilMessage(0, "disruption budget")
		if w.wantQuiet(); w.entry(0).Phase != v1alpha1.PhaseRolling {
			w.fail("the phase is %s", w.entry(0).Phase)
		}
		w.budget = false
		w.settle(w.tags)
	})
}

func TestANewerPinSkipsTheOneInBetween(t *testing.T) {
	t.Parallel()
	for _, git := range []bool{false, true} {
		inWorlds(t, setup{replicas: 4, git: git}, func(w *world) {
			between := w.push(0, good)
			w.until("a new pod", func() bool { return len(w.running(between)) == 1 })
			w.push(0, good)
			w.settle(w.tags)
			w.wantBorn(between, 1)
		})
	}
}

func TestAStuckSetHealsWithoutAnotherPodOnTheBadBuild(t *testing.T) {
	t.Parallel()
	for _, b := range []behaviour{crashes, neverReady, unpullable} {
		for _, git := range []bool{false, true} {
			inWorlds(t, setup{replicas: 3, stuck: b, git: git, rollback: true}, func(w *world) {
				bad := w.tags[0]
				w.untilMessage(0, "There is no good earlier pin")
				w.push(0, good)
				w.settle(w.tags)
				w.wantBorn(bad, 0)
				if good := ledger.GoodPins(w.tracks[0], w.tags[0]); len(good) > 0 {
					w.fail("the track would return to %v", good)
				}
			})
		}
	}
}

func TestRepairCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, setup{replicas: 2, stuck: crashes})
	w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Rollout.Repair = new(false) })
	fixed := w.push(0, good)
	w.untilMessage(0, "waited longer than rollout.timeout for pod web-0 to recover: mend or delete it")
	w.wantBorn(fixed, 0)
	w.delete(0)
	w.settle(w.tags)
}

func TestAFailureOfOneTrackHoldsTheOthersPin(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{replicas: 3, tracks: 2, rollback: true}, func(w *world) {
		w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Rollout.OnFailure = v1alpha1.OnFailurePause })
		bad := w.push(0, crashes)
		w.untilMessage(0, "paused")
		helper := w.push(1, good)
		w.untilMessage(1, "the rollout of the track app has failed")
		w.wantQuiet()
		w.wantBorn(helper, 0)

		w.push(0, good)
		w.settle(w.tags)
		w.wantBorn(bad, 1)
	})
}

func TestTheLongestSoakWinsAndOneSuspensionStopsAll(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{replicas: 3, tracks: 2}, func(w *world) {
		w.editSpec(1, func(spec *v1alpha1.ImageTrackSpec) { spec.Rollout.Soak = duration(time.Minute) })
		second := w.push(0, good)
		w.until("two new pods", func() bool { return len(w.running(second)) == 2 })
		if gap := w.pods[1].created.Sub(w.pods[2].changed); gap < time.Minute {
			w.fail("the first pod soaked for %s", gap)
		}
		w.editSpec(1, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = true })
		w.untilMessage(0, "helper is suspended")
		w.wantQuiet()
		w.wantBorn(second, 2)

		w.editSpec(1, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = false })
		w.settle(w.tags)
	})
}

func TestAnUndoInMidRolloutStands(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{replicas: 3}, func(w *world) {
		before := w.template
		second := w.push(0, good)
		w.until("a new pod", func() bool { return len(w.running(second)) == 1 })
		w.changeTemplate(before, "kubectl")
		w.settle(before.digests)
		if diff := cmp.Diff([]image.Digest{second}, rejected(w.tracks[0])); diff != "" {
			w.fail("rejected (-want +got):\n%s", diff)
		}
	})
}

func TestAFinishedPinIsNotRolledBackWhenAPodFailsLater(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{replicas: 3, rollback: true}, func(w *world) {
		w.push(0, good)
		w.settle(w.tags)
		w.pods[1].outage = w.now.Add(time.Hour)
		if w.wantQuiet(); w.entry(0).Phase != v1alpha1.PhaseHealthy || !w.wake.IsZero() {
			w.fail("the operator is at work")
		}
	})
}

func TestScalingToZeroClearsNoFailure(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{replicas: 3}, func(w *world) {
		w.push(0, crashes)
		w.untilMessage(0, "paused")
		w.edit(func() { w.replicas = 0 })
		w.wantQuiet()
		if outcome := w.tracks[0].Status.History[0].Outcome; w.entry(0).Reason != v1alpha1.ReasonRolloutFailed ||
			outcome != v1alpha1.OutcomeFailed {
			w.fail("the outcome is %s", outcome)
		}
		w.push(0, good)
		w.settle(w.tags)
	})
}

func TestAPinDeliveredAtZeroReplicasIsJudgedByItsFirstPods(t *testing.T) {
	t.Parallel()
	for _, git := range []bool{false, true} {
		inWorlds(t, setup{replicas: 2, git: git, rollback: true}, func(w *world) {
			before := w.tags
			w.edit(func() { w.replicas = 0 })
			for range 2 {
				w.push(0, crashes)
				w.settle(w.tags)
			}
			w.wantQuiet()
			w.edit(func() { w.replicas = 2 })
			w.settle(before)
		})
	}
}

func rejected(track *v1alpha1.ImageTrack) (digests []image.Digest) {
	for _, r := range track.Status.Rejected {
		digests = append(digests, r.Digest)
	}
	return digests
}

func TestAClockThatTheFirstReleaseStartedRunsOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, setup{replicas: 2, stuck: crashes})
	w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Rollout.Repair = new(false) })
	w.push(0, good)
	w.untilMessage(0, "waiting for pod web-0 to recover")
	since := *w.entry(0).Since
	w.run(10 * time.Second)
	w.update(0, func(track *v1alpha1.ImageTrack) {
		track.Status.Workloads[0].Wait, track.Status.Workloads[0].WaitingFor = nil, "the same, in other words"
	})
	w.restartOperator()
	w.untilMessage(0, "waited longer than rollout.timeout")
	if entry := w.entry(0); !entry.Since.Equal(&since) || entry.Wait == nil {
		w.fail("the clock had started at %s", since)
	}
}
