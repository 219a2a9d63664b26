package rollout_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/policy"
	"imagetrack.dev/imagetrack/internal/rollout"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func duration(d time.Duration) *metav1.Duration { return &metav1.Duration{Duration: d} }

// setup is how a world starts.
type setup struct {
	// kind is a StatefulSet unless it says otherwise.
	kind    v1alpha1.WorkloadKind
	contain bool
	// fullQuota turns prePull on, with no room for its pods.
	fullQuota bool
	// rate is Kubernetes' default unless it says otherwise.
	rate     *rate
	replicas int32
	parallel bool
	own      rollout.Strategy
	tracks   int
	git      bool
	rollback bool
	watch    time.Duration
	// stuck starts the set on a build that has never worked.
	stuck behaviour
}

// world is a cluster, the operator with the real policy, and a Git applier. It
// fails its test as soon as a promise is broken.
type world struct {
	cluster
	monitor
	t      *testing.T
	random *rand.Rand
	tracks []*v1alpha1.ImageTrack
	tags   [2]image.Digest
	builds int
	log    []string

	// pass is the operator's pass in progress, and wake when the next one is due.
	pass        *pass
	wake        time.Time
	seenVersion int
	dirty       [2]bool
	writes      int

	// taken holds the pods that were replaced while they worked, until they work again.
	taken map[int32]bool
	// decided is the pods as read by the pass that last set the strategy or evicted.
	decided []rollout.Pod
	// surprised is true from a change of the template, by others and behind an
	// open strategy, until the operator has had the chance to close it.
	surprised int
	born      []template
	// passes counts the operator's.
	passes int
	// unmerged keeps pins out of Git, as an open pull request does.
	unmerged bool
	// down keeps the operator from running.
	down bool
	// apiBack is when the API server takes writes of the workload again.
	apiBack time.Time
	// excused are the builds that containment cannot answer for.
	excused map[image.Digest]bool
	// unsettled is when Kubernetes was last given a reason of its own to make pods from the template.
	unsettled time.Time
	// checked is the template that the controller last saw, and vacancies the pods that it then owed.
	checked   template
	vacancies int32
	// waves are how many pods each pass has removed.
	waves []int
}

// pass is split into its reads and writes, so that the world can move between them.
type pass struct {
	stage               int
	snapshot            rollout.Snapshot
	version, generation int
	step                rollout.Step
}

func newWorld(t *testing.T, seed uint64, s setup) *world {
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 1)), taken: map[int32]bool{}, excused: map[image.Digest]bool{}}
	first := template{digests: [2]image.Digest{w.nextBuild(max(s.stuck, good)), w.nextBuild(good)}}
	w.cluster = cluster{
		kind: cmp.Or(s.kind, v1alpha1.KindStatefulSet), ownRate: rate{surge: (s.replicas + 3) / 4, unavailable: s.replicas / 4},
		now: epoch, ordered: !s.parallel, replicas: s.replicas, template: first, manager: "kubectl", strategy: s.own, own: s.own,
		status: setStatus{current: first}, revisions: map[template]string{}, pods: map[int32]*simPod{},
		delay:     func() time.Duration { return time.Duration(1+w.random.IntN(3)) * time.Second },
		onReplace: w.checkReplacement,
		onCreate: func(index int32, t template) {
			w.born = append(w.born, t)
			w.note("pod %d is created on %s", index, w.revision(t))
		},
	}
	if s.kind == v1alpha1.KindDaemonSet {
		w.ownRate = rate{unavailable: max(s.replicas/4, 1)}
	}
	if s.rate != nil {
		w.ownRate = *s.rate
	}
	for range 40 {
		w.now = w.now.Add(time.Second)
		w.runKubelets()
		w.runController()
	}
	w.tags = first.digests
	w.excuse()
	for i := range max(s.tracks, 1) {
		w.tracks = append(w.tracks, newTrack(i, s))
		if s.git {
			w.tracks[i].Status.Git = &v1alpha1.GitStatus{Digest: first.digests[i]}
			ledger.Enter(w.tracks[i], w.now, ledger.Adopted{Tag: "dev", Digest: first.digests[i]})
			ledger.SetCondition(w.tracks[i], v1alpha1.ConditionGitSynced, ledger.Succeeded("read"), w.now)
		}
		w.dirty[i] = true
	}
	w.runTracks()
	return w
}

func newTrack(container int, s setup) *v1alpha1.ImageTrack {
	kind := cmp.Or(s.kind, v1alpha1.KindStatefulSet)
	track := &v1alpha1.ImageTrack{
		ObjectMeta: metav1.ObjectMeta{Name: containerNames[container], Generation: 1},
		Spec: v1alpha1.ImageTrackSpec{
			Image:     reference(container, "").String(),
			Workloads: []v1alpha1.WorkloadSelector{{Kind: kind, Name: "web"}},
			Rollout: &v1alpha1.Rollout{
				Soak: duration(6 * time.Second), Timeout: duration(25 * time.Second), RepairAfter: duration(5 * time.Second),
			},
		},
		Status: v1alpha1.ImageTrackStatus{
			ObservedGeneration: 1,
			Workloads:          []v1alpha1.WorkloadStatus{{Kind: kind, Name: "web", Phase: v1alpha1.PhasePending}},
		},
	}
	track.Spec.Rollout.Watch, track.Spec.Rollout.Contain = duration(s.watch), s.contain
	track.Spec.Rollout.PrePull = s.fullQuota
	if s.rollback {
		track.Spec.Rollout.OnFailure = v1alpha1.OnFailureRollback
	}
	if s.git {
		track.Spec.Git = &v1alpha1.Git{URL: "https://git.example/deploy"}
	}
	return track
}

func (w *world) note(format string, values ...any) {
	w.log = append(w.log, strconv.Itoa(int(w.now.Sub(epoch).Seconds()))+"s "+fmt.Sprintf(format, values...))
}

func (w *world) fail(format string, values ...any) {
	w.t.Helper()
	w.t.Fatalf("%s\nstatus: %+v\n%s", fmt.Sprintf(format, values...), w.tracks[0].Status.Workloads,
		strings.Join(w.log[max(len(w.log)-60, 0):], "\n"))
}

func (w *world) nextBuild(b behaviour) image.Digest {
	w.builds++
	return build(b, w.builds)
}

// push moves a container's tag to a new build.
func (w *world) push(container int, b behaviour) image.Digest {
	w.tags[container], w.dirty[container] = w.nextBuild(b), true
	w.note("push %s to %s", w.tags[container].Short(), containerNames[container])
	return w.tags[container]
}

// update changes a track as the status writer does.
func (w *world) update(i int, change func(*v1alpha1.ImageTrack)) {
	before := w.tracks[i]
	after := before.DeepCopy()
	if change(after); reflect.DeepEqual(before, after) {
		return
	}
	after.Status.ObservedGeneration = after.Generation
	ledger.Settle(after, w.now)
	w.tracks[i] = after
	w.writes++
	inputs := func(t *v1alpha1.ImageTrack) v1alpha1.ImageTrackStatus {
		return v1alpha1.ImageTrackStatus{
			ObservedGeneration: t.Generation, Pin: t.Status.Pin, History: t.Status.History, Rejected: t.Status.Rejected, Git: t.Status.Git,
		}
	}
	if !reflect.DeepEqual(inputs(before), inputs(after)) {
		w.wake, w.dirty[i] = w.now, true
	}
	for _, r := range after.Status.Rejected {
		if r.Reason == v1alpha1.RejectedByRollout && behaviourOf(r.Digest) == good {
			w.fail("the good build %s is rejected: %s", r.Digest.Short(), r.Message)
		}
	}
}

func (w *world) editSpec(i int, change func(*v1alpha1.ImageTrackSpec)) {
	w.update(i, func(track *v1alpha1.ImageTrack) {
		change(&track.Spec)
		if track.Generation++; track.Spec.Git != nil {
			ledger.SetCondition(track, v1alpha1.ConditionGitSynced, ledger.Succeeded("read"), w.now)
		}
	})
}

// runTracks stands for the Track reconciler.
func (w *world) runTracks() {
	for i, track := range w.tracks {
		if !w.dirty[i] || track.Spec.Suspend {
			continue
		}
		w.dirty[i] = false
		rules, err := policy.Compile(&track.Spec)
		if err != nil {
			w.fail("%v", err)
		}
		in := policy.Input{
			Track: track, Rules: rules, Tag: "dev", Digest: w.tags[i], Answers: map[policy.Question]policy.Answer{}, Now: w.now,
		}
		decision, question := policy.Decide(in)
		for ; question != nil; decision, question = policy.Decide(in) {
			in.Answers[*question] = policy.Answer{Verdict: policy.Yes}
		}
		w.update(i, func(t *v1alpha1.ImageTrack) { t.Status = decision.Track.Status })
	}
}

// runGit stands for the Git reconciler.
func (w *world) runGit() {
	if w.unmerged {
		return
	}
	for i, track := range w.tracks {
		if pin := ledger.Deliverable(track); track.Spec.Git != nil && pin != nil && track.Status.Git.Digest != pin.Digest &&
			ledger.Prepared(track, pin.Digest) {
			w.note("commit %s", pin.Digest.Short())
			w.update(i, func(t *v1alpha1.ImageTrack) { t.Status.Git.Digest = pin.Digest })
		}
	}
}

func (w *world) runApplier() {
	applied := w.template
	for i, track := range w.tracks {
		if track.Spec.Git != nil {
			applied.digests[i] = track.Status.Git.Digest
		}
	}
	if applied != w.template {
		w.changeTemplate(applied, "kustomize-controller")
	}
}

// changeTemplate is a change by somebody other than the operator.
func (w *world) changeTemplate(t template, manager string) {
	w.note("%s changes the template to %s", manager, w.revision(t))
	w.edit(func() {
		if t.digests != w.template.digests {
			w.manager = manager
		}
		w.template = t
	})
	if w.strategy.Partition != rollout.Closed || w.pass != nil {
		w.surprised = w.generation
	}
}

// runOperator takes the operator one stage further. Like the real one, it starts
// a pass only when the set or a track has changed, or the last pass asked for it.
func (w *world) runOperator() {
	if w.down {
		return
	}
	if w.pass == nil {
		if w.seenVersion == w.version && (w.wake.IsZero() || w.now.Before(w.wake)) {
			return
		}
		w.pass, w.seenVersion, w.wake = &pass{}, w.version, time.Time{}
	}
	p := w.pass
	switch p.stage++; p.stage {
	case 1:
		p.snapshot = rollout.Snapshot{
			Tracks: slices.Clone(w.tracks), Workload: w.readWorkload(), Admitted: &rollout.Admitted{}, Evidence: w.evidence(),
		}
		w.passes++
		p.version, p.generation = w.version, w.generation
	case 2:
		p.snapshot.Pods = w.readPods()
		p.step = rollout.Next(&p.snapshot, w.now)
	case 3:
		if !w.apply(p) {
			w.restartOperator()
			return
		}
		w.probe(p.step.Checks)
	default:
		w.pass = nil
		if due := w.now.Add(p.step.Wait); p.step.Wait > 0 && (w.wake.IsZero() || due.Before(w.wake)) {
			w.wake = due
		}
		for _, report := range p.step.Reports {
			w.update(slices.Index(containerNames[:], report.Track.Name), func(t *v1alpha1.ImageTrack) { report.Record(t, w.now) })
		}
	}
}

func (w *world) restartOperator() { w.pass, w.wake = nil, w.now }

func (w *world) apply(p *pass) bool {
	step := &p.step
	if step.Writes() && p.version != w.version {
		return false
	}
	if step.Writes() && w.now.Before(w.apiBack) {
		step.Reports, step.Wait = step.Refused(v1alpha1.Finding{Reason: v1alpha1.ReasonClusterUnavailable}), time.Second
		return true
	}
	for _, pull := range step.Pulls {
		step.SkipPulls(pull.Track, "exceeded quota")
	}
	if step.Writes() {
		w.writes++
		w.decided = p.snapshot.Pods
		w.edit(func() {
			for _, e := range step.Edits {
				w.template.digests[slices.Index(containerNames[:], e.Container)], w.manager = e.Image.Digest, v1alpha1.FieldManager
			}
			if step.Steer != nil {
				w.strategy, w.pace, w.steerer = step.Steer.Strategy, step.Steer.Pace, step.Steer.Track
				w.strategy.OnDelete = w.strategy.OnDelete || w.pace.Type == rollout.OnDelete
			}
			if step.Release {
				w.strategy, w.steerer = w.own, ""
			}
		})
		w.note("operator writes %s with %+v and %+v, steered by %q", w.revision(w.template), w.strategy, w.rate(), w.steerer)
	}
	suspended := slices.ContainsFunc(p.snapshot.Tracks, func(t *v1alpha1.ImageTrack) bool { return t.Spec.Suspend })
	if p.snapshot.Workload.Observed && p.generation >= w.surprised && !suspended {
		w.surprised = 0
	}
	if len(step.Removals) > 0 {
		w.waves = append(w.waves, len(step.Removals))
	}
	return !slices.ContainsFunc(step.Removals, func(r rollout.Removal) bool { return !w.remove(p, r) })
}

func (w *world) remove(p *pass, target rollout.Removal) bool {
	pod, repair := w.pods[target.Index], !target.Evict
	if p.generation != w.generation || pod == nil || strconv.Itoa(pod.uid) != string(target.UID) ||
		repair && strconv.Itoa(pod.version) != target.ResourceVersion || !repair && w.budget {
		return false
	}
	w.writes++
	if repair && (!target.Ready || !target.NeverAllowed) {
		w.note("operator repairs pod %d", target.Index)
		w.checkRepair(target.Index)
	} else {
		w.decided = p.snapshot.Pods
		w.checkReplacement(target.Index)
	}
	w.delete(target.Index)
	return true
}

func (w *world) checkRepair(index int32) {
	returns := w.template
	if !w.strategy.OnDelete && index < w.strategy.Partition {
		returns = w.status.current
	}
	switch pod := w.pods[index]; {
	case pod.ready:
		w.fail("repair deletes pod %d, which is Ready", index)
	case pod.template == w.template:
		w.fail("repair deletes pod %d, which is current", index)
	case index >= w.own.Partition && index < w.replicas && returns != w.template:
		w.fail("the repaired pod %d would return on %s", index, w.revision(returns))
	}
}

// checkReplacement holds the operator to its promise whenever a working pod is replaced.
func (w *world) checkReplacement(index int32) {
	w.note("pod %d is replaced", index)
	pod := w.pods[index]
	if w.kind != v1alpha1.KindStatefulSet {
		w.checkPacedReplacement(pod)
		return
	}
	if w.steerer == "" && !w.own.OnDelete || w.surprised != 0 || !pod.ready || !pod.template.works() {
		return
	}
	if index < w.own.Partition {
		w.fail("pod %d is replaced below the user's partition", index)
	}
	seen := slices.IndexFunc(w.decided, func(p rollout.Pod) bool { return p.Index == index })
	if seen < 0 || !w.decided[seen].Ready {
		// It was down when the operator let it go.
		return
	}
	if w.decided[seen].Budget != "" && !w.decided[seen].NeverAllowed {
		w.fail("pod %d is replaced against the disruption budget", index)
	}
	for other := range w.taken {
		if other != index {
			w.fail("pod %d is replaced while pod %d has not recovered from its replacement", index, other)
		}
	}
	for _, other := range w.decided {
		if !other.Ready || !other.Deadline.IsZero() {
			w.fail("pod %d is replaced although pod %d was seen to be down", index, other.Index)
		}
	}
	w.taken[index] = true
}

// tick lets a second pass, in which each actor has some turns, in any order.
func (w *world) tick() {
	w.now = w.now.Add(time.Second)
	w.runKubelets()
	w.scrape()
	for index := range w.taken {
		if pod := w.pods[index]; index >= w.replicas || pod.up() && pod.template.soaks() {
			delete(w.taken, index)
		}
	}
	for range 8 {
		switch turn := w.random.IntN(16); {
		case turn < 9:
			w.runOperator()
		case turn < 13:
			w.countVacancies()
			w.runController()
			w.checkContainment()
		case turn == 13:
			w.runTracks()
		case turn == 14:
			w.runGit()
		default:
			w.runApplier()
		}
	}
}

func (w *world) run(d time.Duration) {
	for range d / time.Second {
		w.tick()
	}
}

func (w *world) until(what string, reached func() bool) {
	w.t.Helper()
	for deadline := w.now.Add(20 * time.Minute); !reached(); w.tick() {
		if w.now.After(deadline) {
			w.fail("never reached: %s", what)
		}
	}
}

func (w *world) entry(i int) *v1alpha1.WorkloadStatus { return &w.tracks[i].Status.Workloads[0] }

// settle waits until every pod that is ours runs the pins, the strategy is the user's, and the operator sleeps.
func (w *world) settle(pins [2]image.Digest) {
	w.t.Helper()
	w.until("a finished rollout", func() bool {
		ours := slices.DeleteFunc(w.indexes(), func(index int32) bool {
			return index < w.own.Partition || !w.pods[index].up() || w.pods[index].template.digests != pins
		})
		if len(ours) != int(max(w.replicas-w.own.Partition, 0)) {
			return false
		}
		for i, track := range w.tracks {
			if w.entry(i).Digest != pins[i] || ledger.Condition(track, v1alpha1.ConditionReady).Status != metav1.ConditionTrue {
				return false
			}
		}
		return w.strategy == w.own && w.steerer == "" && w.pass == nil && w.wake.IsZero() && w.seenVersion == w.version
	})
}

func (w *world) contained() bool {
	return w.kind == v1alpha1.KindStatefulSet || w.tracks[0].Spec.Rollout.Contain
}

// running lists the pods that run a digest.
func (w *world) running(digest image.Digest) []int32 {
	return slices.DeleteFunc(w.indexes(), func(i int32) bool { return !slices.Contains(w.pods[i].template.digests[:], digest) })
}
