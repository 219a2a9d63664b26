package rollout_test

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/check"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/rollout"
)

var (
	errorRate = v1alpha1.Check{Name: "errors", Prometheus: &v1alpha1.PrometheusCheck{
		Query: "^$pods$", Max: "0", Interval: duration(2 * time.Second),
	}}
	smokeTest = v1alpha1.Check{Name: "smoke", Job: &v1alpha1.JobCheck{CronJob: "smoke"}}
)

// monitor stands for Prometheus, the Job controller and package probe. It judges the first container.
type monitor struct {
	// prometheusBack is when an outage ends. From databaseDown on, if that is set, every pod errs.
	prometheusBack, databaseDown time.Time
	// erred has the seconds in which some pod did.
	erred map[time.Time]bool
	// readings are in the operator's memory.
	readings map[string]check.Readings
	jobs     map[string]simJob
	// judged has the Jobs that a pass has seen end with a verdict.
	judged map[string]bool
}

type simJob struct {
	check.Run
	ends    time.Time
	outcome check.Outcome
}

func (w *world) addChecks(checks ...v1alpha1.Check) {
	w.monitor = monitor{
		erred: map[time.Time]bool{}, readings: map[string]check.Readings{}, jobs: map[string]simJob{}, judged: map[string]bool{},
	}
	w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Rollout.Checks = &checks })
}

func (w *world) errs(pod *simPod) bool {
	return pod.up() && (behaviourOf(pod.template.digests[0]) == answersBadly || !w.databaseDown.IsZero())
}

func (w *world) scrape() {
	if w.erred != nil && slices.ContainsFunc(slices.Collect(maps.Values(w.pods)), w.errs) {
		w.erred[w.now] = true
	}
}

func (w *world) evidence() check.Evidence {
	evidence := check.Evidence{Readings: maps.Clone(w.readings)}
	for _, name := range slices.Sorted(maps.Keys(w.jobs)) {
		job := w.jobs[name]
		if !w.now.Before(job.ends) {
			job.Outcome = job.outcome
		}
		evidence.Runs = append(evidence.Runs, job.Run)
	}
	return evidence
}

func (w *world) probe(work check.Work) {
	maps.DeleteFunc(w.readings, func(id string, _ check.Readings) bool {
		return !slices.ContainsFunc(work.Queries, func(q check.Query) bool { return q.ID == id })
	})
	for _, query := range work.Queries {
		readings := w.readings[query.ID]
		switch {
		case query.Text == "":
		case query.Before.IsZero():
			readings.Samples = append(slices.Clip(readings.Samples[max(len(readings.Samples)-2, 0):]), w.sample(query))
		default:
			readings.Baseline = new(w.sample(query))
		}
		w.readings[query.ID] = readings
	}
	maps.DeleteFunc(w.jobs, func(name string, _ simJob) bool { return !slices.Contains(work.Keep, name) })
	for _, start := range work.Starts {
		w.startJob(start)
	}
	for _, status := range w.entry(0).Checks {
		if status.Job != "" && (status.Verdict == v1alpha1.CheckPassed || status.Verdict == v1alpha1.CheckFailed) {
			w.judged[status.Job] = true
		}
	}
}

func (w *world) sample(query check.Query) check.Sample {
	sample := check.Sample{Query: query.Text, Asked: w.now}
	switch {
	case w.now.Before(w.prometheusBack):
		sample.Problem = v1alpha1.Finding{Reason: v1alpha1.ReasonCheckUnknown, Message: "Prometheus is down"}
	case !query.Before.IsZero():
		sample.Series = 1
		if w.erred[query.Before] {
			sample.High = 1
		}
	default:
		pods := regexp.MustCompile(query.Text)
		for index, pod := range w.pods {
			// A pod has a series once it has been scraped twice.
			if pod.up() && w.now.Sub(pod.changed) >= 2*time.Second && pods.MatchString("web-"+strconv.Itoa(int(index))) {
				sample.Series++
				if w.errs(pod) {
					sample.High = 1
				}
			}
		}
	}
	return sample
}

func (w *world) startJob(start check.Start) {
	if w.judged[start.Name] {
		w.fail("the Job for %s runs again after its verdict", start.Image.Digest.Short())
	}
	job := simJob{Run: check.Run{Name: start.Name, Track: start.Track.Name, Target: start.Pod.UID}, outcome: check.Succeeded}
	job.ends = w.now.Add(time.Duration(1+w.random.IntN(20)) * time.Second)
	if behaviourOf(start.Image.Digest) == answersBadly {
		job.outcome, job.Problem.Message = check.Failed, "it exited with 1"
	}
	w.note("a Job starts for %s", start.Image.Digest.Short())
	w.jobs[start.Name] = job
}

func (w *world) approve(digest image.Digest) {
	w.update(0, func(track *v1alpha1.ImageTrack) {
		ledger.Enter(track, w.now, ledger.Overruled{Digest: digest}, ledger.Pardoned{Digest: digest})
	})
	w.wake = w.now
}

func TestAnUnknownCheckHoldsAndAFailedOneRollsBack(t *testing.T) {
	t.Parallel()
	inAllKinds(t, setup{replicas: 3, rollback: true}, func(w *world) {
		before := w.tags
		w.addChecks(errorRate)
		w.prometheusBack = w.now.Add(time.Hour)
		bad := w.push(0, answersBadly)
		w.untilMessage(0, "Prometheus is down")
		w.wantPhaseFor(5*time.Minute, v1alpha1.PhaseRolling)
		w.wantReady(v1alpha1.ReasonCheckUnknown)
		w.prometheusBack = w.now
		w.settle(before)
		if !ledger.IsRejected(w.tracks[0], bad) {
			w.fail("the build is not rejected")
		}
		if w.contained() {
			w.wantBorn(bad, 1)
		}
	})
}

func TestACheckThatFailedBeforeThePinHoldsItAndRejectsNothing(t *testing.T) {
	t.Parallel()
	inAllKinds(t, setup{replicas: 3, rollback: true}, func(w *world) {
		w.addChecks(errorRate)
		w.databaseDown = w.now
		w.run(5 * time.Second)
		w.push(0, good)
		w.untilMessage(0, "was so before the pin arrived")
		w.wantPhaseFor(5*time.Minute, v1alpha1.PhaseRolling)
		w.databaseDown = time.Time{}
		w.settle(w.tags)
	})
}

func TestAFailedCheckPausesUntilItIsOverruled(t *testing.T) {
	t.Parallel()
	for _, spec := range []v1alpha1.Check{errorRate, smokeTest} {
		inAllKinds(t, setup{replicas: 3}, func(w *world) {
			w.addChecks(spec)
			bad := w.push(0, answersBadly)
			w.untilMessage(0, "imagetrack approve app "+bad.Short())
			w.untilPhase(v1alpha1.PhaseFailed)
			w.restartOperator()
			w.wantPhaseFor(5*time.Minute, v1alpha1.PhaseFailed)
			w.approve(bad)
			w.settle(w.tags)
		})
	}
}

func TestAnUncheckedImageStaysOnOnePodWhileNoOperatorRuns(t *testing.T) {
	t.Parallel()
	inAllKinds(t, setup{replicas: 3, rollback: true}, func(w *world) {
		before := w.tags
		w.addChecks(errorRate)
		bad := w.push(0, answersBadly)
		w.until("the pin in the template", func() bool { return w.template.digests[0] == bad })
		w.down = true
		w.restartOperator()
		w.run(10 * time.Minute)
		w.wantBadAnswersConfined()
		w.down = false
		if w.settle(before); w.contained() {
			w.wantBorn(bad, 1)
		}
	})
}

func TestAJobOutlastsASuspension(t *testing.T) {
	t.Parallel()
	inAllKinds(t, setup{replicas: 2}, func(w *world) {
		w.addChecks(smokeTest)
		w.push(0, good)
		w.until("a Job", func() bool { return len(w.jobs) > 0 && w.pass == nil })
		w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = true })
		if w.run(time.Minute); len(w.jobs) != 1 {
			w.fail("the Job is gone")
		}
		w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = false })
		w.settle(w.tags)
	})
}

func TestAVerdictThatCannotBeDerivedAgainIsWrittenAtOnce(t *testing.T) {
	t.Parallel()
	for status, want := range map[v1alpha1.CheckStatus]bool{
		{Verdict: v1alpha1.CheckPassed, Job: "smoke"}:  true,
		{Verdict: v1alpha1.CheckFailed}:                true,
		{Verdict: v1alpha1.CheckPassed}:                false,
		{Verdict: v1alpha1.CheckPending, Job: "smoke"}: false,
	} {
		track := newTrack(0, setup{})
		report := rollout.Report{Track: track, Status: track.Status.Workloads[0]}
		report.Status.Checks = []v1alpha1.CheckStatus{status}
		if got := report.Urgent(track, epoch); got != want {
			t.Errorf("%+v is urgent: %t", status, got)
		}
	}
}

func TestACheckGoesOnThroughWatch(t *testing.T) {
	t.Parallel()
	inAllKinds(t, setup{replicas: 2, watch: time.Minute}, func(w *world) {
		w.addChecks(errorRate)
		second := w.push(0, good)
		w.until("the end of the rollout", func() bool { return w.entry(0).Digest == second && w.entry(0).Finished })
		w.databaseDown = w.now
		w.untilPhase(v1alpha1.PhaseFailed)
		w.wantPhaseFor(5*time.Minute, v1alpha1.PhaseFailed)
		w.approve(second)
		w.settle(w.tags)
	})
}

// TestRandomSchedulesWithChecks holds promise 6 for images that only a check can tell from good ones.
func TestRandomSchedulesWithChecks(t *testing.T) {
	t.Parallel()
	kinds := []v1alpha1.WorkloadKind{v1alpha1.KindStatefulSet, v1alpha1.KindDeployment, v1alpha1.KindDaemonSet}
	for seed := range uint64(300) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			s := setup{kind: kinds[seed%3], replicas: 1 + random.Int32N(4), git: random.IntN(3) == 0, rollback: random.IntN(2) == 0}
			s.contain = s.kind != v1alpha1.KindStatefulSet && seed%4 != 0
			w := newWorld(t, seed, s)
			w.note("%+v", s)
			w.settle(w.tags)
			w.addChecks([][]v1alpha1.Check{{errorRate}, {smokeTest}, {errorRate, smokeTest}}[random.IntN(3)]...)
			for range 120 {
				if random.IntN(8) == 0 {
					w.disturbChecks()
				}
				w.tick()
				w.wantBadAnswersConfined()
			}
			w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = false })
			w.push(0, good)
			w.settle(w.tags)
			if len(w.jobs)+len(w.readings) > 0 {
				w.fail("%v and %v are left", w.jobs, w.readings)
			}
		})
	}
}

func (w *world) disturbChecks() {
	switch w.random.IntN(8) {
	case 0:
		w.push(0, good)
	case 1, 2:
		w.push(0, answersBadly)
	case 3:
		w.prometheusBack = w.now.Add(time.Duration(1+w.random.IntN(60)) * time.Second)
		w.note("Prometheus is down for %s", w.prometheusBack.Sub(w.now))
	case 4:
		w.editSpec(0, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = !spec.Suspend })
		w.note("suspended: %t", w.tracks[0].Spec.Suspend)
	default:
		w.note("the operator is killed")
		for range w.random.IntN(4) {
			w.runOperator()
		}
		w.restartOperator()
		clear(w.readings)
	}
}

func (w *world) wantBadAnswersConfined() {
	for _, entry := range w.tracks[0].Status.History {
		if behaviourOf(entry.Digest) != answersBadly {
			continue
		}
		if entry.Outcome == v1alpha1.OutcomeHealthy {
			w.fail("%s is called healthy", entry.Digest.Short())
		}
		if pods := w.running(entry.Digest); w.contained() && len(pods) > 1 {
			w.fail("%s has reached the pods %v", entry.Digest.Short(), pods)
		}
	}
}
