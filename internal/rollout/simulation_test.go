package rollout_test

import (
	"cmp"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/rollout"
)

const schedules = 2500

var badBuilds = []behaviour{crashes, diesLater, neverReady, unpullable, flaps}

// TestRandomSchedules lets anything happen for a minute, and then pushes good
// builds. The world checks the invariants on the way. Run one schedule with
// -run 'TestRandomSchedules/SEED$'.
func TestRandomSchedules(t *testing.T) {
	t.Parallel()
	for seed := range uint64(schedules) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			s := randomSetup(rand.New(rand.NewPCG(seed, 0)))
			runSchedule(t, seed, s)
		})
	}
}

func runSchedule(t *testing.T, seed uint64, s setup) {
	w := newWorld(t, seed, s)
	w.note("%+v", s)
	for range 60 {
		if w.random.IntN(6) == 0 {
			w.disturb()
		}
		w.tick()
	}

	w.budget = false
	for i := range w.tracks {
		w.editSpec(i, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend, spec.Hold = false, "" })
		w.push(i, good)
	}
	w.settle(w.tags)
}

func randomSetup(random *rand.Rand) setup {
	s := setup{
		replicas: 1 + random.Int32N(4), parallel: random.IntN(3) == 0, tracks: 1 + random.IntN(4)/3,
		git: random.IntN(3) == 0, rollback: random.IntN(2) == 0, watch: time.Duration(random.IntN(2)) * time.Minute,
	}
	s.fullQuota = random.IntN(6) == 0
	switch random.IntN(8) {
	case 0:
		s.own = rollout.Strategy{OnDelete: true}
	case 1:
		s.own = rollout.Strategy{Partition: 1}
	case 2, 3:
		s.stuck = badBuilds[random.IntN(len(badBuilds))]
	}
	return s
}

func (w *world) disturb() {
	track, index := w.random.IntN(len(w.tracks)), w.random.Int32N(max(w.replicas, 1))
	if live := w.indexes(); w.kind == v1alpha1.KindDeployment && len(live) > 0 {
		index = live[w.random.IntN(len(live))]
	}
	switch w.random.IntN(19) {
	case 0, 1:
		w.push(track, good)
	case 2, 3, 4:
		w.push(track, badBuilds[w.random.IntN(len(badBuilds))])
	case 5:
		// At zero any revision becomes the current one, and below the user's partition no pin could heal it.
		w.edit(func() { w.replicas = max(w.random.Int32N(6), w.own.Partition) })
		w.note("scale to %d", w.replicas)
		w.unsettled = w.now
	case 6:
		w.note("drain pod %d", index)
		w.delete(index)
		if w.kind == v1alpha1.KindDaemonSet {
			w.unsettled = w.now
		}
	case 7:
		if pod := w.pods[index]; pod != nil {
			pod.outage = w.now.Add(time.Duration(1+w.random.IntN(40)) * time.Second)
			w.note("the node of pod %d is down for %s", index, pod.outage.Sub(w.now))
		}
	case 8:
		changed := w.template
		changed.config++
		w.changeTemplate(changed, "kubectl")
	case 9:
		w.budget = !w.budget
		w.note("budget spent: %t", w.budget)
	case 10:
		w.editSpec(track, func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = !spec.Suspend })
		w.note("suspended: %t", w.tracks[track].Spec.Suspend)
	case 11:
		held := w.earlierPin(track)
		w.editSpec(track, func(spec *v1alpha1.ImageTrackSpec) { spec.Hold = held })
		w.note("hold %s", held.Short())
	case 12:
		rejected := w.template.digests[track]
		w.editSpec(track, func(spec *v1alpha1.ImageTrackSpec) { spec.Reject = append(spec.Reject, rejected) })
		w.note("reject %s", rejected.Short())
	case 13:
		if undone := w.template; w.tracks[track].Spec.Git == nil {
			undone.digests[track] = cmp.Or(w.earlierPin(track), undone.digests[track])
			w.changeTemplate(undone, "kubectl")
			w.unsettled = w.now
		}
	case 14:
		w.tags[track], w.dirty[track] = cmp.Or(w.earlierPin(track), w.tags[track]), true
		w.note("the tag of %s moves back to %s", containerNames[track], w.tags[track].Short())
	case 15:
		if w.tracks[track].Spec.Git == nil {
			w.note("%s loses its status", containerNames[track])
			w.update(track, func(t *v1alpha1.ImageTrack) { t.Status = newTrack(track, setup{kind: w.kind}).Status })
			w.dirty[track] = true
			w.restartOperator()
		}
	case 16:
		w.registryBack = w.now.Add(time.Duration(1+w.random.IntN(60)) * time.Second)
		w.note("the registry is down for %s", w.registryBack.Sub(w.now))
	case 17:
		w.apiBack = w.now.Add(time.Duration(1+w.random.IntN(10)) * time.Second)
		w.note("the API server fails writes for %s", w.apiBack.Sub(w.now))
	default:
		w.note("the operator is killed")
		for range w.random.IntN(4) {
			w.runOperator()
		}
		w.restartOperator()
	}
}

// earlierPin draws an entry of a track's history, or nothing.
func (w *world) earlierPin(track int) image.Digest {
	history := w.tracks[track].Status.History
	if i := w.random.IntN(len(history) + 1); i < len(history) {
		return history[i].Digest
	}
	return ""
}
