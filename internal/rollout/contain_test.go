package rollout_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/rollout"
)

var pacedKinds = []v1alpha1.WorkloadKind{v1alpha1.KindDeployment, v1alpha1.KindDaemonSet}

// checkContainment is promise 6 for the paced kinds: no build that fails within its soak is on more than one pod.
func (w *world) checkContainment() {
	if w.kind == v1alpha1.KindStatefulSet || !w.contained() {
		return
	}
	if w.now.Sub(w.unsettled) < 10*time.Second || w.replicas == 0 {
		w.excuse()
	}
	if w.template != w.checked {
		// The pods that were missing when the template changed are made from it.
		if w.checked = w.template; w.vacancies > 0 {
			w.excuse()
		}
	}
	for _, track := range w.tracks {
		if pin := track.Status.Pin; pin != nil && pin.Origin == v1alpha1.OriginRollback {
			w.excused[pin.Digest] = true
		}
	}
	reached := map[image.Digest]int{}
	for _, pod := range w.pods {
		for _, digest := range pod.template.digests {
			if pod.gone.IsZero() && slices.Contains(badBuilds, behaviourOf(digest)) && !w.excused[digest] {
				reached[digest]++
			}
		}
	}
	for digest, pods := range reached {
		if pods > 1 {
			w.fail("the bad build %s is on %d pods", digest.Short(), pods)
		}
	}
}

// checkPacedReplacement knows that a Deployment whose template changes again gives up an
// unavailable old pod before the one that tries the build, which then has company.
func (w *world) checkPacedReplacement(pod *simPod) {
	unavailable := !pod.ready || w.now.Sub(pod.changed) < 10*time.Second
	if w.kind == v1alpha1.KindDeployment && unavailable && (w.template.config > 0 || len(w.tracks) > 1) {
		w.excuse()
	}
}

// countVacancies notes how many pods Kubernetes owes, before its controller has its turn.
func (w *world) countVacancies() {
	w.vacancies = w.replicas
	for _, pod := range w.pods {
		if pod.gone.IsZero() {
			w.vacancies--
		}
	}
}

// excuse lifts the promise for the builds that are about, when Kubernetes itself is going to give them to further pods.
func (w *world) excuse() {
	templates := []template{w.template}
	for _, pod := range w.pods {
		templates = append(templates, pod.template)
	}
	for _, t := range templates {
		w.excused[t.digests[0]], w.excused[t.digests[1]] = true, true
	}
}

func (w *world) serving() (n int32) {
	for _, pod := range w.pods {
		if pod.up() && pod.template.works() {
			n++
		}
	}
	return n
}

// TestRandomSchedulesOfPacedKinds is TestRandomSchedules for contained Deployments and DaemonSets.
func TestRandomSchedulesOfPacedKinds(t *testing.T) {
	t.Parallel()
	for seed := range uint64(1000) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			s := randomSetup(random)
			s.kind, s.contain, s.replicas, s.own = pacedKinds[seed%2], true, 1+random.Int32N(9), rollout.Strategy{}
			if random.IntN(5) == 0 {
				s.rate = &rate{unavailable: 2}
			}
			runSchedule(t, seed, s)
		})
	}
}

func TestAContainedBadBuildReachesOnePodAcrossCrashesOfTheOperator(t *testing.T) {
	t.Parallel()
	for _, kind := range pacedKinds {
		for _, b := range badBuilds {
			for _, git := range []bool{false, true} {
				inWorlds(t, setup{kind: kind, replicas: 8, contain: true, rollback: true, git: git}, func(w *world) {
					before, least := w.tags, map[v1alpha1.WorkloadKind]int32{v1alpha1.KindDeployment: 8, v1alpha1.KindDaemonSet: 7}[kind]
					bad := w.push(0, b)
					w.until("the bad build to come and go", func() bool {
						if w.random.IntN(3) == 0 {
							w.restartOperator()
						}
						if w.serving() < least {
							w.fail("only %d good pods serve", w.serving())
						}
						return ledger.IsRejected(w.tracks[0], bad) && len(w.running(bad)) == 0
					})
					w.settle(before)
					w.wantBorn(bad, 1)
					w.wantQuiet()
				})
			}
		}
	}
}

func TestADeploymentContainsAnImageAndRollsAGoodOneWithoutAnOperator(t *testing.T) {
	t.Parallel()
	for b, want := range map[behaviour]int{diesLater: 1, good: 8} {
		inWorlds(t, setup{kind: v1alpha1.KindDeployment, replicas: 8, contain: true}, func(w *world) {
			digest := w.push(0, b)
			w.until("the patch", func() bool { return w.template.digests[0] == digest })
			w.down = true
			w.run(10 * time.Minute)
			if w.wantBorn(digest, want); w.serving() != 8 {
				w.fail("%d good pods serve", w.serving())
			}
		})
	}
}

func TestAGoodBuildReachesAHundredPodsWithinEightSoaks(t *testing.T) {
	t.Parallel()
	const soak = 5 * time.Minute
	for _, own := range []rate{{surge: 25, unavailable: 25}, {surge: 10}, {surge: 2}, {unavailable: 5}} {
		w := newWorld(t, 1, setup{kind: v1alpha1.KindDeployment, replicas: 100, contain: true, rate: &own})
		w.settle(w.tags)
		w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) {
			spec.Rollout.Soak, spec.Rollout.Timeout = duration(soak), duration(2*soak)
		})
		second := w.push(0, good)
		w.until("a second pod", func() bool { return len(w.running(second)) > 1 })
		w.run(8 * soak)
		if entry := w.entry(0); !entry.Finished || entry.Digest != second || w.steerer != "" {
			w.fail("under %+v it is not over", own)
		}
	}
}

func TestADaemonSetGoesInGrowingWaves(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{kind: v1alpha1.KindDaemonSet, replicas: 14, contain: true, rate: &rate{unavailable: 4}}, func(w *world) {
		w.waves = nil
		w.push(0, good)
		w.settle(w.tags)
		if diff := cmp.Diff([]int{1, 2, 4, 4, 3}, w.waves); diff != "" {
			w.fail("waves (-want +got):\n%s", diff)
		}
	})
}

func TestAContainedRolloutPausesOnItsFirstPodAndTheNextPinHealsIt(t *testing.T) {
	t.Parallel()
	for _, kind := range pacedKinds {
		inWorlds(t, setup{kind: kind, replicas: 6, tracks: 2, contain: true}, func(w *world) {
			bad := w.push(0, diesLater)
			w.untilPhase(v1alpha1.PhaseFailed)
			w.push(1, good)
			w.untilMessage(1, "the rollout of the track app has failed")
			changed := w.template
			changed.config++
			w.changeTemplate(changed, "kubectl")
			if w.run(10 * time.Minute); w.serving() < 5 || len(w.running(bad)) != 1 {
				w.fail("%d good pods serve", w.serving())
			}
			w.push(0, good)
			w.settle(w.tags)
		})
	}
}

func TestAnUndoOfAContainedRolloutStandsEvenWhileTheTrackIsSuspended(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{kind: v1alpha1.KindDeployment, replicas: 4, contain: true}, func(w *world) {
		before := w.template
		second := w.push(0, good)
		w.until("a new pod", func() bool { return len(w.running(second)) == 1 })
		w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = true })
		w.wantQuiet()
		w.wantBorn(second, 1)

		w.changeTemplate(before, "kubectl")
		w.until("the new pod to go", func() bool { return len(w.running(second)) == 0 })
		w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = false })
		w.settle(before.digests)
	})
}

func TestADaemonSetThatWaitsForAPullRequestStillRollsOtherChanges(t *testing.T) {
	t.Parallel()
	inWorlds(t, setup{kind: v1alpha1.KindDaemonSet, replicas: 5, contain: true, git: true}, func(w *world) {
		w.unmerged = true
		w.push(0, good)
		w.until("OnDelete", func() bool { return w.strategy.OnDelete })
		w.changeTemplate(template{digests: w.template.digests, config: 1}, "kubectl")
		w.until("the change on every pod", func() bool { return w.status.observed == w.generation && w.status.updated == 5 })
		w.wantQuiet()
	})
}

func TestABudgetThatCouldNeverAllowAStepCanBeIgnored(t *testing.T) {
	t.Parallel()
	for _, s := range []setup{{}, {own: rollout.Strategy{OnDelete: true}}, {kind: v1alpha1.KindDaemonSet, contain: true}} {
		s.replicas = 1
		inWorlds(t, s, func(w *world) {
			w.budget, w.neverAllowed = true, true
			second := w.push(0, good)
			w.untilMessage(0, "set rollout.budget to Ignore")
			w.wantQuiet()

			// A budget that is only spent for now is respected all the same.
			w.neverAllowed = false
			w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Rollout.Budget = v1alpha1.BudgetIgnore })
			w.wantQuiet()
			w.wantBorn(second, 0)
			w.neverAllowed = true
			w.settle(w.tags)
		})
	}
}

func TestADeploymentSaysWhatHoldsWhereThePromiseCannotBeKept(t *testing.T) {
	t.Parallel()
	quarter, one, none := intstr.FromString("25%"), intstr.FromInt32(1), intstr.FromInt32(0)
	usual := rollout.Pace{Type: "RollingUpdate", Surge: quarter, Unavailable: quarter, MinReady: 0, Deadline: 600}
	pace := func(surge, unavailable intstr.IntOrString, minReady int32) *rollout.Pace {
		return &rollout.Pace{Type: "RollingUpdate", Surge: surge, Unavailable: unavailable, MinReady: minReady, Deadline: 600}
	}
	for name, test := range map[string]struct {
		change func(*rollout.Paced, *bench)
		want   *rollout.Pace
		says   string
	}{
		"as usual": {func(*rollout.Paced, *bench) {}, pace(one, none, 8), "one pod at a time"},
		"Recreate": {func(p *rollout.Paced, _ *bench) { p.Own.Type, p.Live.Type = "Recreate", "Recreate" }, nil, "stops all pods at once"},
		"no surge": {func(p *rollout.Paced, _ *bench) { p.Own.Surge, p.Live.Surge = none, none }, pace(none, one, 8), "one good pod stops"},
		"a quota":  {func(p *rollout.Paced, _ *bench) { p.NoRoom = true }, pace(none, one, 8), "one good pod stops"},
		"a quota, and none may stop": {
			func(p *rollout.Paced, _ *bench) { p.NoRoom, p.Own.Unavailable, p.Live.Unavailable = true, none, none },
			pace(one, none, 8), "make room",
		},
		"a declared strategy": {
			func(p *rollout.Paced, _ *bench) { p.Declared.Surge, p.Declared.Unavailable = "flux", "flux" },
			pace(quarter, quarter, 8), "reaches up to 4 pods and stops up to 2 good ones",
		},
		"a declared minReadySeconds": {
			func(p *rollout.Paced, _ *bench) { p.Declared.MinReady = "flux" }, pace(one, none, 0), "is trusted after 0s",
		},
		"a declared deadline": {
			func(p *rollout.Paced, b *bench) {
				p.Declared.Deadline, b.track.Spec.Rollout.Soak = "flux", duration(time.Hour)
			},
			pace(one, none, 599), "declares progressDeadlineSeconds, so a new pod is trusted after 599s",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(8)
			b.track.Spec.Rollout.Contain, b.track.Spec.Git, b.track.Status.Git = true, &v1alpha1.Git{},
				&v1alpha1.GitStatus{Digest: newBuild}
			b.Workload.Paced, b.Workload.Complete = &rollout.Paced{Live: usual, Own: usual}, false
			b.setImage(newBuild, "flux")
			test.change(b.Workload.Paced, b)
			var got *rollout.Pace
			if step := b.pass(); step.Steer != nil {
				got = &step.Steer.Pace
			}
			if diff := cmp.Diff(test.want, got); diff != "" || !strings.Contains(b.entry().Message, test.says) {
				t.Errorf("it says %q; pace (-want +got):\n%s", b.entry().Message, diff)
			}
		})
	}
}
