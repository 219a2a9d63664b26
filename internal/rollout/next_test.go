package rollout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/rollout"
)

var oldBuild, newBuild = build(good, 1), build(good, 2)

// bench is a Deployment that has finished rolling out oldBuild, whose track has just pinned newBuild.
type bench struct {
	rollout.Snapshot
	track *v1alpha1.ImageTrack
	now   time.Time
}

func newBench(pods int) *bench {
	b := &bench{track: newTrack(0, setup{rollback: true}), now: epoch.Add(time.Hour)}
	b.track.Spec.Workloads[0].Kind = v1alpha1.KindDeployment
	b.track.Status.Pin = &v1alpha1.Pin{Tag: "dev", Digest: newBuild, Origin: v1alpha1.OriginTag}
	b.track.Status.History = []v1alpha1.HistoryEntry{{Tag: "dev", Digest: oldBuild, Outcome: v1alpha1.OutcomeHealthy}}
	b.track.Status.Workloads = []v1alpha1.WorkloadStatus{
		{Kind: v1alpha1.KindDeployment, Name: "web", UID: "uid", Digest: oldBuild, Phase: v1alpha1.PhaseHealthy, Finished: true},
	}
	b.Workload = rollout.Workload{
		Kind: v1alpha1.KindDeployment, Name: "web", UID: "uid", Observed: true, Complete: true, Replicas: int32(pods),
		Containers: []rollout.Container{{Name: "app", Image: reference(0, oldBuild), PullPolicy: corev1.PullIfNotPresent}},
	}
	for i := range pods {
		b.Pods = append(b.Pods, rollout.Pod{
			Name: fmt.Sprint("web-", i), Node: fmt.Sprintf("node-%02d", i), Ready: true, Created: epoch, Changed: epoch,
			Containers: []rollout.PodContainer{{Name: "app", Digest: oldBuild, Ready: true, Started: epoch}},
		})
	}
	return b
}

// pass takes a step, and carries out its edits and pre-pull pods.
func (b *bench) pass() rollout.Step {
	b.Tracks = []*v1alpha1.ImageTrack{b.track.DeepCopy()}
	step := rollout.Next(&b.Snapshot, b.now)
	for _, e := range step.Edits {
		b.setImage(e.Image.Digest, v1alpha1.FieldManager)
	}
	b.Pulls = slices.DeleteFunc(b.Pulls, func(p rollout.PullPod) bool {
		return slices.ContainsFunc(step.Discards, func(d rollout.Pod) bool { return d.Name == p.Name })
	})
	for _, pull := range step.Pulls {
		b.Pulls = append(b.Pulls, rollout.PullPod{Track: pull.Track, Pod: rollout.Pod{
			Name: "pull-" + pull.Node, Node: pull.Node, Created: b.now, Containers: []rollout.PodContainer{{Digest: pull.Image.Digest}},
		}})
	}
	for _, report := range step.Reports {
		report.Record(b.track, b.now)
	}
	ledger.Settle(b.track, b.now)
	return step
}

func (b *bench) setImage(digest image.Digest, manager string) {
	b.Workload.Containers[0].Image.Digest, b.Workload.Containers[0].Managers = digest, []string{manager}
}

func (b *bench) entry() *v1alpha1.WorkloadStatus { return &b.track.Status.Workloads[0] }

func TestOnlyAPersonsReturnToAnEarlierPinIsARevert(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change            func(*bench)
		rejects, repinned bool
	}{
		"an undo":                  {change: func(b *bench) { b.setImage(oldBuild, "kubectl") }, rejects: true},
		"a stripped digest":        {change: func(b *bench) { b.setImage("", "kubectl") }, repinned: true},
		"a digest that was no pin": {change: func(b *bench) { b.setImage(build(good, 9), "kubectl") }, repinned: true},
		"our own unrecorded write": {change: func(b *bench) { b.setImage(oldBuild, v1alpha1.FieldManager) }, repinned: true},
		"Argo CD":                  {change: func(b *bench) { b.setImage(oldBuild, "argocd-controller") }},
		"a workload made anew":     {change: func(b *bench) { b.setImage(oldBuild, "kubectl"); b.Workload.UID = "other" }, repinned: true},
		"an undo under hold": {
			change: func(b *bench) { b.setImage(oldBuild, "kubectl"); b.track.Spec.Hold = newBuild }, repinned: true,
		},
		"an undo of a track by git": {change: func(b *bench) { b.setImage(oldBuild, "kubectl"); b.track.Spec.Git = &v1alpha1.Git{} }},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(1)
			b.pass()
			test.change(b)
			b.pass()
			b.now = b.now.Add(10 * time.Second)
			b.pass()
			rejects, repinned := ledger.IsRejected(b.track, newBuild), b.Workload.Containers[0].Image.Digest == newBuild
			if rejects != test.rejects || repinned != test.repinned {
				t.Errorf("rejected: %t, pinned again: %t; want %t and %t", rejects, repinned, test.rejects, test.repinned)
			}
		})
	}
}

func TestARevertOfOneContainerTakesTheOthersAlong(t *testing.T) {
	t.Parallel()
	b := newBench(1)
	b.setImage(newBuild, "kubectl-client-side-apply")
	b.Workload.Containers = append(b.Workload.Containers, b.Workload.Containers[0])
	b.Workload.Containers[1].Name = "worker"
	b.pass()

	b.setImage(oldBuild, "kubectl-set")
	b.pass()
	want := []rollout.Edit{{Container: "worker", Image: reference(0, oldBuild)}}
	if diff := cmp.Diff(want, b.pass().Edits); diff != "" || !slices.Equal(rejected(b.track), []image.Digest{newBuild}) {
		t.Errorf("rejected %v; edits (-want +got):\n%s", rejected(b.track), diff)
	}
}

func TestADigestThatMayBeTheTagsNewestIsNotUndoneBeforeALookUp(t *testing.T) {
	t.Parallel()
	for digest, waits := range map[image.Digest]bool{build(good, 3): true, build(good, 4): false, "": false} {
		b := newBench(1)
		b.track.Status.Candidates = []v1alpha1.Candidate{{Sighting: v1alpha1.Sighting{Digest: build(good, 4)}}}
		b.pass()
		b.setImage(digest, "kubectl-client-side-apply")
		if step := b.pass(); step.Writes() == waits || step.Wait == 0 || waits && len(b.pass().Edits) > 0 {
			t.Errorf("with %q, the step is %+v", digest, step)
		}
	}
}

func TestATerminatingPodKeepsNoDigestInUse(t *testing.T) {
	t.Parallel()
	b := newBench(2)
	for i := range b.Pods {
		b.Pods[i].Containers[0].Repository = reference(0, "").Repository
	}
	b.pass()
	if !slices.Contains(ledger.InUse(b.track), oldBuild) {
		t.Errorf("while its pods run, the old build is not in use: %+v", b.entry())
	}
	b.Pods[0].Containers[0].Digest, b.Pods[1].Deadline = newBuild, b.now.Add(time.Hour)
	if b.pass(); !b.entry().Finished || slices.Contains(ledger.InUse(b.track), oldBuild) {
		t.Errorf("after the last pass of the rollout: %+v", b.entry())
	}
}

func TestAPinThatFinishesWhileItsSuccessorIsOnTheWayIsTheOneToReturnTo(t *testing.T) {
	t.Parallel()
	next := build(good, 3)
	for name, succeed := range map[string]func(*v1alpha1.ImageTrack){
		"being pre-pulled": func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.PrePull = true },
		"in Git": func(track *v1alpha1.ImageTrack) {
			track.Spec.Git, track.Status.Git = &v1alpha1.Git{}, &v1alpha1.GitStatus{Digest: next}
		},
	} {
		b := newBench(1)
		b.pass()
		b.track.Status.Pin.Digest, b.Pods[0].Containers[0].Digest = next, newBuild
		succeed(b.track)
		b.pass()
		if good := ledger.GoodPins(b.track, next); good[0].Digest != newBuild {
			t.Errorf("with the successor %s, the history is %+v", name, b.track.Status.History)
		}
	}
}

func TestARefusalKeepsWhatHasBeenPrePulled(t *testing.T) {
	t.Parallel()
	b := newBench(1)
	b.track.Spec.Rollout.PrePull = true
	b.pass()
	b.Pulls[0].Containers[0].Pulled = true
	b.Tracks = []*v1alpha1.ImageTrack{b.track.DeepCopy()}
	step := rollout.Next(&b.Snapshot, b.now)
	step.Refused(v1alpha1.Finding{Reason: v1alpha1.ReasonPatchRefused})[0].Record(b.track, b.now)
	b.Pulls = nil
	if step := b.pass(); len(step.Pulls) > 0 || len(step.Edits) != 1 {
		t.Errorf("the step after a refused patch is %+v", step)
	}
}

func TestTheDigestFoundIsOnRecordBeforeItIsReplaced(t *testing.T) {
	t.Parallel()
	b := newBench(1)
	b.track.Status.History, b.entry().UID = nil, ""
	if step := b.pass(); step.Writes() || step.Wait == 0 || b.track.Status.History[0].Outcome != v1alpha1.OutcomeAdopted {
		t.Fatalf("the first step is %+v, and the history %+v", step, b.track.Status.History)
	}
	if step := b.pass(); len(step.Edits) != 1 {
		t.Errorf("the second step is %+v", step)
	}
}

func TestADeploymentFailsAtItsTimeoutAndBlamesWithCare(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		then    func(b *bench, pod *rollout.Pod)
		phase   v1alpha1.Phase
		rejects bool
	}{
		"never Ready": {func(*bench, *rollout.Pod) {}, v1alpha1.PhaseFailed, true},
		"unschedulable": {
			func(_ *bench, p *rollout.Pod) { p.Trouble, p.Containers[0].Started = "no room", time.Time{} }, v1alpha1.PhaseFailed, false,
		},
		"merely slow": {func(b *bench, p *rollout.Pod) { p.Created, p.Changed = b.now, b.now }, v1alpha1.PhaseRolling, false},
		"paused":      {func(b *bench, _ *rollout.Pod) { b.Workload.Held = "it is paused" }, v1alpha1.PhaseRolling, false},
		"held":        {func(b *bench, _ *rollout.Pod) { b.track.Spec.Hold = newBuild }, v1alpha1.PhaseFailed, false},
		"healthy elsewhere": {func(b *bench, _ *rollout.Pod) {
			b.track.Status.History[0].Outcome = v1alpha1.OutcomeHealthy
		}, v1alpha1.PhaseFailed, false},
		"itself a rollback": {
			func(b *bench, _ *rollout.Pod) { b.track.Status.Pin.Origin = v1alpha1.OriginRollback }, v1alpha1.PhaseFailed, false,
		},
		"still soaking": {func(b *bench, p *rollout.Pod) {
			b.Workload.Complete, p.Ready, p.Containers[0].Ready, p.Changed = true, true, true, b.now
		}, v1alpha1.PhaseRolling, false},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(1)
			b.pass()
			b.Workload.Complete = false
			b.Pods[0] = rollout.Pod{
				Name: "new", Created: b.now, Changed: b.now,
				Containers: []rollout.PodContainer{{Name: "app", Digest: newBuild, Started: b.now}},
			}
			b.pass()
			b.now = b.now.Add(24 * time.Second)
			if b.pass(); b.entry().Phase != v1alpha1.PhaseRolling {
				t.Fatalf("before the timeout: %+v", b.entry())
			}
			b.now = b.now.Add(3 * time.Second)
			test.then(b, &b.Pods[0])
			b.pass()
			b.pass()
			if rejects := ledger.IsRejected(b.track, newBuild); b.entry().Phase != test.phase || rejects != test.rejects {
				t.Errorf("rejected: %t, status: %+v; want %t and %s", rejects, b.entry(), test.rejects, test.phase)
			}
		})
	}
}

func TestPrePullVisitsEveryNodeAFewAtATimeAndPassesOverOneThatIsDown(t *testing.T) {
	t.Parallel()
	const nodes, down = 23, "node-07"
	b := newBench(nodes)
	b.track.Spec.Rollout.PrePull = true
	pulled := map[string]bool{}
	for deadline := b.now.Add(time.Minute); len(b.pass().Edits) == 0; b.now = b.now.Add(time.Second) {
		if len(b.Pulls) > rollout.MaxPulls || b.entry().Phase != v1alpha1.PhasePrePulling || b.now.After(deadline) {
			t.Fatalf("%d pre-pull pods, status %+v", len(b.Pulls), b.entry())
		}
		for i := range b.Pulls {
			if pod := &b.Pulls[i]; pod.Node != down {
				pod.Accepted, pod.Containers[0].Pulled, pulled[pod.Node] = b.now, true, true
			}
		}
	}
	if len(pulled) != nodes-1 || len(b.Pulls) > 0 {
		t.Errorf("the pin was delivered after %d nodes, with %d pre-pull pods left", len(pulled), len(b.Pulls))
	}
}

func TestAFailedPrePullRejectsNothingAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	b := newBench(1)
	b.track.Spec.Rollout.PrePull = true
	b.pass()
	b.Pulls[0].Accepted, b.Pulls[0].Containers[0].Waiting, b.Pulls[0].Containers[0].Message = b.now, "ErrImagePull", "503"
	if b.pass(); b.entry().Phase != v1alpha1.PhasePrePulling {
		t.Errorf("one hiccup gives %+v", b.entry())
	}
	b.now = b.now.Add(20 * time.Second)
	step := b.pass()
	if !strings.Contains(b.entry().Message, "on node node-00: it cannot pull its image: 503") || len(b.Pulls) > 0 ||
		b.entry().Prepared != "" {
		t.Fatalf("%d pre-pull pods, status %+v", len(b.Pulls), b.entry())
	}
	if len(b.track.Status.Rejected) > 0 {
		t.Fatalf("a registry that is down rejects %+v", b.track.Status.Rejected)
	}
	b.now = b.now.Add(step.Wait)
	if b.pass(); len(b.Pulls) != 1 || b.entry().Phase != v1alpha1.PhaseFailed {
		t.Fatalf("%d pre-pull pods, status %+v", len(b.Pulls), b.entry())
	}
	b.Pulls[0].Containers[0].Pulled = true
	if step := b.pass(); len(step.Edits) != 1 || b.entry().Reason != "" {
		t.Errorf("step %+v, status %+v", step, b.entry())
	}
}

func TestADryRunIsAskedForOncePerTemplateAndOnlyWithoutPods(t *testing.T) {
	t.Parallel()
	b := newBench(1)
	b.track.Status.Pin.Digest = oldBuild
	b.Pods[0].Containers[0].PullPolicy = corev1.PullAlways
	if b.pass().DryRun || b.entry().NodeCache.Reason != v1alpha1.ReasonOverriddenByAdmission {
		t.Errorf("with a pod: %+v", b.entry())
	}
	b.Pods = nil
	if b.pass().DryRun || b.entry().NodeCache == nil {
		t.Errorf("scaled to zero: %+v", b.entry())
	}
	b.Workload.Containers[0].PullPolicy = corev1.PullNever
	if !b.pass().DryRun {
		t.Error("no dry run for a new template")
	}
	b.Admitted = &rollout.Admitted{PullPolicies: map[string]corev1.PullPolicy{"app": corev1.PullNever}}
	b.pass()
	if b.Admitted = nil; b.pass().DryRun || b.entry().NodeCache != nil {
		t.Errorf("after the dry run: %+v", b.entry())
	}
}

func TestAChartThatDropsTheTagStaysWithItsTrack(t *testing.T) {
	t.Parallel()
	for digest, stays := range map[image.Digest]bool{oldBuild: true, newBuild: true, build(good, 9): false} {
		b := newBench(1)
		b.track.Spec.Git = &v1alpha1.Git{}
		b.Workload.Containers[0].Image = reference(0, digest).With("", digest)
		if b.pass(); len(b.track.Status.Workloads) == 1 != stays {
			t.Errorf("with %s, the workloads are %+v", digest.Short(), b.track.Status.Workloads)
		}
	}
}

func TestARolloutThatEndsAfterItsTimeoutHasNotFailedForGood(t *testing.T) {
	t.Parallel()
	b := newBench(1)
	b.pass()
	b.Workload.Complete, b.Pods[0].Containers[0].Digest = false, newBuild
	b.pass()
	b.now = b.now.Add(time.Minute)
	if b.pass(); b.entry().Phase != v1alpha1.PhaseFailed {
		t.Fatalf("while its controller is silent: %+v", b.entry())
	}
	b.Workload.Complete = true
	if b.pass(); b.entry().Phase != v1alpha1.PhaseHealthy {
		t.Errorf("once it is complete: %+v", b.entry())
	}
}
