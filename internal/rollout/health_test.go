package rollout_test

import (
	"testing"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/rollout"
)

func (w *world) untilPhase(phase v1alpha1.Phase) {
	w.t.Helper()
	w.until("the phase "+string(phase), func() bool { return w.entry(0).Phase == phase })
}

// wantPhaseFor lets time pass, in which the phase must not change.
func (w *world) wantPhaseFor(d time.Duration, phase v1alpha1.Phase) {
	w.t.Helper()
	for range d / time.Second {
		if w.tick(); w.entry(0).Phase != phase {
			w.fail("the phase has changed from %s", phase)
		}
	}
}

func (w *world) wantReady(reason string) {
	w.t.Helper()
	if c := ledger.Condition(w.tracks[0], v1alpha1.ConditionReady); c.Reason != reason {
		w.fail("Ready is %+v, want the reason %s", c, reason)
	}
}

// In these stories the world itself fails the test if a good build is rejected.

func TestARegistryThatIsDownRejectsNothingHoweverLong(t *testing.T) {
	t.Parallel()
	for _, outage := range []time.Duration{20 * time.Second, 10 * time.Minute} {
		inAllKinds(t, setup{replicas: 3, rollback: true}, func(w *world) {
			w.registryBack, w.warmUp = w.now.Add(outage), 15*time.Second
			w.push(0, good)
			w.untilMessage(0, "cannot pull its image: 503")
			w.settle(w.tags)
		})
	}
}

func TestTheTimeoutCountsFromTheLastProgress(t *testing.T) {
	t.Parallel()
	inAllKinds(t, setup{replicas: 3, rollback: true}, func(w *world) {
		w.warmUp = 20 * time.Second
		second := w.push(0, good)
		w.until("the end of the rollout", func() bool {
			if w.entry(0).Phase == v1alpha1.PhaseFailed {
				w.fail("it has failed while it advanced")
			}
			return w.entry(0).Digest == second && w.entry(0).Finished
		})
	})
}

func TestAnImageThatFlapsIsRolledBack(t *testing.T) {
	t.Parallel()
	inAllKinds(t, setup{replicas: 3, rollback: true}, func(w *world) {
		before := w.tags
		bad := w.push(0, flaps)
		w.until("a rejection", func() bool { return ledger.IsRejected(w.tracks[0], bad) })
		w.settle(before)
	})
}

func TestAnImageThatDiesAfterItsRolloutIsDegradedAndNoPlaceToReturnTo(t *testing.T) {
	t.Parallel()
	inAllKinds(t, setup{replicas: 2, rollback: true}, func(w *world) {
		before := w.tags
		w.push(0, outlastsSoak)
		w.untilPhase(v1alpha1.PhaseDegraded)
		w.wantPhaseFor(20*time.Minute, v1alpha1.PhaseDegraded)
		if w.wantReady(v1alpha1.ReasonDegraded); len(w.tracks[0].Status.Rejected) > 0 {
			w.fail("it rejects %v", rejected(w.tracks[0]))
		}
		w.push(0, crashes)
		w.settle(before)
	})
}

func TestAnImageThatDiesWithinWatchHasFailed(t *testing.T) {
	t.Parallel()
	inAllKinds(t, setup{replicas: 2, rollback: true, watch: 3 * time.Minute}, func(w *world) {
		before := w.tags
		bad := w.push(0, outlastsSoak)
		w.until("a rejection", func() bool { return ledger.IsRejected(w.tracks[0], bad) })
		w.settle(before)
	})
	inAllKinds(t, setup{replicas: 2, watch: 3 * time.Minute}, func(w *world) {
		w.push(0, outlastsSoak)
		w.untilPhase(v1alpha1.PhaseFailed)
		w.wantPhaseFor(20*time.Minute, v1alpha1.PhaseFailed)
		if outcome := w.tracks[0].Status.History[0].Outcome; outcome != v1alpha1.OutcomeFailed {
			w.fail("the outcome is %s", outcome)
		}
	})
}

func TestAWorkloadWithoutAReadyPodIsDegradedUntilOneHasSoaked(t *testing.T) {
	t.Parallel()
	for _, suspended := range []bool{false, true} {
		inAllKinds(t, setup{replicas: 2, rollback: true}, func(w *world) {
			w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = suspended })
			outage := func(d time.Duration) {
				for _, pod := range w.pods {
					pod.outage = w.now.Add(d)
				}
			}
			outage(3 * time.Second)
			w.wantPhaseFor(time.Minute, v1alpha1.PhaseHealthy)

			outage(time.Hour)
			w.untilPhase(v1alpha1.PhaseDegraded)
			w.wantReady(v1alpha1.ReasonDegraded)
			w.wantQuiet()
			outage(0)
			if w.untilPhase(v1alpha1.PhaseHealthy); w.tracks[0].Status.History[0].Degraded {
				w.fail("the pin is still marked")
			}
		})
	}
}

func TestASuspendedTrackSaysThatItHoldsAnotherChangeBack(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{replicas: 2, git: true}, func(w *world) {
		w.unmerged = true
		w.push(0, good)
		w.until("a closed partition", func() bool { return w.strategy.Partition == rollout.Closed && w.pass == nil })
		w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = true })
		w.changeTemplate(template{digests: w.template.digests, config: 1}, "kubectl")
		w.untilMessage(0, "has reached 0 of 2 pods, and is frozen while the track app is suspended")
		if entry := w.entry(0); entry.Phase != v1alpha1.PhaseRolling || entry.Updated != 0 {
			w.fail("the entry is not true")
		}
		w.wantQuiet()

		w.unmerged = false
		w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = false })
		w.settle(w.tags)
	})
}

func TestPollingDiesDownAfterAFailure(t *testing.T) {
	t.Parallel()
	inAllKinds(t, setup{replicas: 2}, func(w *world) {
		w.push(0, neverReady)
		w.untilPhase(v1alpha1.PhaseFailed)
		w.run(time.Hour)
		before := w.passes
		if w.run(time.Hour); w.passes-before > 7 {
			w.fail("%d passes in its second hour", w.passes-before)
		}
		w.push(0, good)
		w.settle(w.tags)
	})
}

func TestARolloutWhosePodsHaveVanishedIsNotFinished(t *testing.T) {
	b := newBench(2)
	b.pass()
	b.Pods = nil
	if b.pass(); b.entry().Digest != newBuild || b.entry().Finished {
		t.Errorf("the entry is %+v", b.entry())
	}
}
