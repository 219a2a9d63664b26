package main

import (
	"bytes"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// scaling is what should grow no faster than the number of tracks.
type scaling struct {
	idle  idleCost
	burst burstCost
}

// firstPins starts the operator, and waits until it has pinned every file.
func (f *fleet) firstPins() {
	f.startOperator()
	defer f.phase("start")()
	f.repository.waitFor(f.digests...)
	f.settle()
}

func (b *bench) thousandTracks(t lab.T) {
	n := b.size(1000)
	f := b.newGitFleet(t, n, n, b.interval(20*time.Second))
	f.firstPins()
	idle, lone, burst := f.idle(1), f.loneChanges(b.trials()), f.burst()
	b.thousand = &scaling{idle: idle, burst: burst}

	with := count(n) + " tracks: "
	b.table.add(with+"registry requests per image per interval, idle", idle.requests, "", 1)
	b.table.add(with+"token renewals per image per interval, idle", idle.tokens, "", noTarget)
	b.table.add(with+"API writes in an interval, idle", idle.writes, "", 0)
	b.table.add(with+"CPU for one poll round", idle.cpu, "s", 1)
	b.addLatency(with, lone)
	b.addBurst(with, burst)
	b.table.add(with+"the same, last request to last pin", burst.lag, "s", 15)
	b.table.add(with+"commits for that", float64(burst.commits), "", 8)
	b.table.add(with+"peak memory over all of this", f.peakMiB(), "MiB", 100)
	b.table.add(with+"of that, pages of the executable", f.executableMiB(), "MiB", noTarget)
}

// idleRound sets the CPU of a round of polls against that of a client that only sends the HEADs.
func (b *bench) idleRound(t lab.T) {
	// The operator's polls fall on this many moments of an interval.
	const rounds, moments = 3, 20
	n := b.size(1000)
	f := b.newGitFleet(t, n, n, b.interval(20*time.Second))
	f.firstPins()
	idle := f.idle(rounds)
	f.operator.Kill()
	atOnce, spread := f.bareHeads(0, 1), f.bareHeads(f.interval, moments)

	with := count(n) + " idle tracks: "
	b.table.add(with+"CPU for a poll round, mean of 3", idle.cpu, "s", noTarget)
	b.table.add(with+"that against "+quantity(spread, "s")+" for as many bare HEADs, spread like the polls", idle.cpu/spread, "×", 2)
	b.table.add(with+"that against "+quantity(atOnce, "s")+" for as many bare HEADs in a row", idle.cpu/atOnce, "×", 2)
}

// trials is an odd number, for a median.
func (b *bench) trials() int { return 2*b.samples - 1 }

func (b *bench) addLatency(with string, lone latency) {
	b.table.add(with+"poll request to commit on the remote, median", lone.alone, "s", 0.3)
	b.table.add(with+"the same, with someone else's commit to fetch first", lone.afterRival, "s", noTarget)
	b.table.add(with+"the floor, a HEAD, `git commit` and `git push`", lone.floor, "s", noTarget)
}

func (b *bench) addBurst(with string, burst burstCost) {
	b.table.add(with+"all tags move and are requested, first move to last pin", burst.pinned, "s", noTarget)
	b.table.add(with+"the same, first move to last API write", burst.recorded, "s", noTarget)
	b.table.add(with+"the same, CPU", burst.cpu, "s", noTarget)
	b.table.add(with+"the same, the API server's CPU", burst.serverCPU, "s", noTarget)
	b.table.add(with+"the same, status writes for each pin", burst.statusWrites, "", noTarget)
	b.table.add(with+"of those, conflicts", burst.conflicts, "", noTarget)
	b.table.add(with+"the same, events for each pin", burst.events, "", noTarget)
}

func (b *bench) sharedImage(t lab.T) {
	n := b.size(100)
	f := b.newFleet(t, 1, 2*time.Second, withoutPods)
	f.create(n, func(i int) *v1alpha1.ImageTrack { return f.track(f.namespace(fmt.Sprint("team-", i)), 0) })
	f.startOperator()
	f.settle()
	b.table.add(count(n)+" namespaces on one image: registry requests per interval, idle", f.idle(5).requests, "", 1)
}

func (b *bench) largeRepository(t lab.T) {
	tracks, files := b.size(100), b.size(10_000)
	f := b.newGitFleet(t, tracks, files, time.Minute)
	f.firstPins()
	lone := f.loneChanges(b.trials())

	with := fmt.Sprintf("%s tracks in %s files: ", count(tracks), count(files))
	b.addLatency(with, lone)
	b.table.add(with+"Git bytes fetched per commit, with someone else's", lone.fetched/1000, "kB", 20)
}

// unrelatedObjects puts the pods and Secrets in the namespace of tracks that
// have Secrets and rollouts of their own.
func (b *bench) unrelatedObjects(t lab.T) {
	const tracks = 10
	pods, secrets := b.size(20_000), b.size(5000)
	f := b.newFleet(t, tracks, 2*time.Second, withoutPods)
	ns := f.namespace("apps")
	f.create(tracks, func(i int) *v1alpha1.ImageTrack {
		track := f.track(ns, i)
		ns.Create(lab.Deployment(track.Name, track.Spec.Image, 1))
		track.Spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: v1alpha1.KindDeployment, Name: track.Name}}
		return track
	})
	rollOut := func() float64 {
		f.moveAll()
		f.settle()
		return f.peakMiB()
	}
	f.startOperator()
	f.settle()
	without := rollOut()

	f.each(pods, func(i int) error {
		template := lab.PodTemplate(fmt.Sprint("other-", i/10), "registry.example.com/other:1")
		template.Name = fmt.Sprint("other-", i)
		return ns.Client.Create(t.Context(), &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
	})
	f.each(secrets, func(i int) error {
		data := map[string][]byte{"value": bytes.Repeat([]byte("x"), 4096)}
		return ns.Client.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("other-", i)}, Data: data})
	})
	with := rollOut()
	// A new process lists what the old one only watched.
	f.operator.Restart()
	with = max(with, rollOut())
	measure := fmt.Sprintf("%s unrelated pods and %s Secrets: growth of peak memory", count(pods), count(secrets))
	b.table.add(measure, with-without, "MiB", 20)
}

func (b *bench) tenThousandTracks(t lab.T) {
	n := b.size(10_000)
	f := b.newGitFleet(t, n, n, b.interval(time.Minute))
	f.firstPins()
	idle, burst := f.idle(1), f.burst()
	peak, cache := f.peakMiB(), f.cacheMiB()
	restart := f.restart()

	with := count(n) + " tracks: "
	b.table.add(with+"registry requests per image per interval, idle", idle.requests, "", 1)
	b.table.add(with+"API writes in an interval, idle", idle.writes, "", 0)
	b.table.add(with+"CPU for one poll round", idle.cpu, "s", 10)
	b.addBurst(with, burst)
	if small := b.thousand; small != nil {
		against := " against " + count(b.size(1000)) + " tracks"
		b.table.add(with+"that time"+against, burst.recorded/small.burst.recorded, "×", 10)
		b.table.add(with+"its CPU"+against, burst.cpu/small.burst.cpu, "×", 10)
		b.table.add(with+"a poll round's CPU"+against, idle.cpu/small.idle.cpu, "×", 10)
	}
	b.table.add(with+"API writes and commits after a restart", float64(restart.writes+restart.commits), "", 0)
	b.table.add(with+"polls in the busiest tenth of the interval after a restart", 100*restart.busiest, "%", noTarget)
	b.table.add(with+"peak memory over all of this", max(peak, f.peakMiB()), "MiB", 300)
	b.table.add(with+"the clone on disk, after every file changed twice", cache, "MiB", noTarget)
}
