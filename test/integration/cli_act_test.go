package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// wantRunningNow checks, without waiting, that a command ended no sooner than its rollout.
func (s *rolloutStage) wantRunningNow(digest image.Digest, replicas int) {
	s.t.Helper()
	pods := s.Pods("web")
	for _, pod := range pods {
		if !lab.PodReady(&pod) || pod.Spec.Containers[0].Image != s.pinned(digest) {
			s.t.Errorf("pod %s runs %s, Ready: %t; want %s", pod.Name, pod.Spec.Containers[0].Image, lab.PodReady(&pod), digest)
		}
	}
	if len(pods) != replicas {
		s.t.Errorf("there are %d pods, want %d", len(pods), replicas)
	}
}

func (w *gitWorld) wantFileNow(digest image.Digest) {
	w.t.Helper()
	if diff := cmp.Diff(w.manifest(digest), w.repo.Read("app.yaml")); diff != "" {
		w.t.Fatalf("app.yaml (-want +got):\n%s", diff)
	}
}

func TestCLIReconcileSucceedsOnlyIfThePolledDigestBecomesTheHealthyPin(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	track := s.track(v1alpha1.KindStatefulSet)
	hourly(&track.Spec)
	s.start(s.statefulSet(2), track)
	reconcile := func(flags ...string) *invocation {
		return imagetrack(t, s.Namespace, append([]string{"reconcile", "web"}, flags...)...)
	}

	good := s.push(lab.Good())
	reconcile().expect(0, string(good)+" is pinned and healthy")
	s.wantRunningNow(good, 2)

	s.push(lab.Crash())
	reconcile().expect(1, "pod web-1", "keeps crashing")
	healing := s.push(lab.Good())
	if got := fromJSON[v1alpha1.ImageTrack](t, reconcile("-o", "json").expect(0)); got.Status.Pin.Digest != healing {
		t.Errorf("printed the pin %+v, want %s", got.Status.Pin, healing)
	}
	s.wantRunningNow(healing, 2)

	slow := s.push(lab.NeverReady())
	overtaken := reconcile()
	overtaken.waitFor("StatefulSet/web")
	next := s.push(lab.Good())
	reconcile().expect(0, string(next))
	overtaken.expect(1, slow.Short()+" was overtaken by "+next.Short())

	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.OnFailure = v1alpha1.OnFailureRollback })
	bad := s.push(lab.Crash())
	reconcile().expect(1, bad.Short()+" is rejected")
	s.waitHealthy(next)
	// The track is Ready again, but not on the polled digest.
	reconcile().expect(1, bad.Short()+" is rejected")

	s.registry.Delete(devTag)
	reconcile().expect(1, "not found")
}

func TestCLIFailsWhenNoOperatorAnswersOrItIsInterrupted(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	ns.Create(lab.Track("app", "registry.example.com/app:dev"))
	imagetrack(t, ns, "reconcile", "app", "--timeout=1ms").expect(1, "the operator has not answered")
	imagetrack(t, ns, "reconcile", "imagetrack/app", "--wait=false").expect(0)
	imagetrack(t, ns, "rollback", "app").expect(1, "no good earlier pin")
	imagetrack(t, ns, "history", "app").expect(0, "No pin has been delivered")
	imagetrack(t, ns, "status").expect(0, "Unknown", "has not seen")
	imagetrack(t, ns, "doctor", "app").expect(1, "OperatorSilent")
	imagetrack(t, ns, "suspend", "other").expect(2, `"other" not found in namespace `+ns.Name)

	waiting := imagetrack(t, ns, "reconcile", "app")
	waiting.waitFor("Asked")
	waiting.interrupt().expect(1, "interrupted")

	waiting = imagetrack(t, ns, "suspend", "app")
	waiting.waitFor("Suspending")
	ns.Delete(ns.Track("app"))
	waiting.expect(1, "not found")
}

func TestCLIApproveDeliversExactlyOneDigest(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start(hourly)
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Gates = &v1alpha1.Gates{Approval: true} })
	imagetrack(t, w.ns, "approve", "app").expect(1, "no digest waits for approval")

	second := w.push()
	imagetrack(t, w.ns, "reconcile", "app").expect(1, second.Short()+" waits for approval")
	third := w.push()
	imagetrack(t, w.ns, "reconcile", "app").expect(1, third.Short()+" waits for approval")
	wantRow(t, imagetrack(t, w.ns, "status", "app").expect(0), "Gate", second.Short(), "approval")
	imagetrack(t, w.ns, "approve", "app").expect(1, "name one of", second.Short(), third.Short())
	w.wantFileNow(w.first)

	imagetrack(t, w.ns, "approve", "app", second.Short()).expect(0, string(second)+" is pinned")
	w.wantFileNow(second)
	imagetrack(t, w.ns, "approve", "app").expect(0, string(third)+" is pinned")
	w.wantFileNow(third)

	// A return needs no approval, and an approval clears its rejection.
	imagetrack(t, w.ns, "rollback", "app").expect(0, "rejecting "+third.Short())
	w.wantFileNow(second)
	detail := imagetrack(t, w.ns, "status", "app").expect(0)
	wantRow(t, detail, "Up to date", third.Short(), "imagetrack rollback")
	wantRow(t, detail, "commit "+w.repo.Head()[:12], second.Short(), "app.yaml")
	imagetrack(t, w.ns, "approve", "app", w.registry.Pinned(devTag, third)).expect(0)
	w.wantFileNow(third)
}

func TestCLIRollbackReachesThePodsAndShowsInHistory(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.start(s.statefulSet(2), s.track(v1alpha1.KindStatefulSet))
	var pins []image.Digest
	for range 2 {
		pins = append(pins, s.push(lab.Good()))
		s.waitHealthy(pins[len(pins)-1])
	}
	bad := s.push(lab.Crash())
	s.waitFault(v1alpha1.ReasonRolloutFailed)

	imagetrack(t, s.Namespace, "rollback", "web").expect(0, "Returning to "+pins[1].Short(), "healthy")
	s.wantRunningNow(pins[1], 2)
	imagetrack(t, s.Namespace, "rollback", "web", "--to", bad.Short()).expect(1, "pass --hold")
	imagetrack(t, s.Namespace, "rollback", "web", "--to", s.first.Hex()[:8]).expect(0)
	s.wantRunningNow(s.first, 2)

	table := imagetrack(t, s.Namespace, "history", "web").expect(0)
	wantRow(t, strings.Split(table, "\n")[1], s.first.Short(), "Healthy", "current")
	wantRow(t, table, bad.Short(), "Failed", "rejected")
	wantRow(t, table, pins[0].Short(), "Healthy", "rejected")
	got := fromJSON[v1alpha1.ImageTrackStatus](t, imagetrack(t, s.Namespace, "history", "web", "-o", "json").expect(0))
	status := s.Track("web").Status
	if diff := cmp.Diff(v1alpha1.ImageTrackStatus{History: status.History, Rejected: status.Rejected}, got); diff != "" ||
		len(got.Rejected) != 3 {
		t.Errorf("%d rejections, want 3; history (-want +got):\n%s", len(got.Rejected), diff)
	}

	// The next digest proceeds.
	s.waitHealthy(s.push(lab.Good()))
}

func TestCLIChangesSurviveTheTracksApplier(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"server-side": {"--server-side", "--force-conflicts", "--field-manager=kustomize-controller"},
		"client-side": {"--field-manager=argocd-controller"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newGitWorld(t, lab.GitOptions{})
			revision := 0
			apply := func(more string) {
				revision++
				w.ns.Apply(fmt.Sprintf(appliedTrack, revision, w.registry.Ref(devTag), w.repo.URL)+more, flags...)
			}
			plugin := func(args ...string) *invocation {
				return kubectlPlugin(t, w.ns, append([]string{"imagetrack"}, args...)...)
			}
			apply("")
			w.waitForDelivery(w.first)
			second := w.push()
			plugin("reconcile", "app").expect(0)

			plugin("rollback", "app").expect(0)
			apply("")
			plugin("reconcile", "app").expect(1, second.Short()+" is rejected")
			w.wantFileNow(w.first)
			plugin("approve", "app", second.Short()).expect(0)
			apply("")
			plugin("reconcile", "app").expect(0, string(second))

			plugin("rollback", "app", "--hold").expect(0, "holding")
			third := w.push()
			apply("")
			plugin("reconcile", "app").expect(1, third.Short()+" is not pinned while the track is held")
			w.wantFileNow(w.first)

			if run := plugin("suspend", "app"); strings.Contains(run.expect(0, "Suspended")+run.err.String(), "warning") {
				t.Error("it warns although the manifest does not declare spec.suspend")
			}
			apply("")
			plugin("reconcile", "app").expect(1, "suspended")
			// Flux takes the fields of kubectl's managers over, and then drops them.
			managers := w.ns.Track("app").ManagedFields
			if slices.ContainsFunc(managers, func(e metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(e.Manager, "kubectl") }) {
				t.Errorf("the field managers are %v", managers)
			}

			plugin("resume", "app").expect(0, "ending the hold", string(third))
			w.wantFileNow(third)
			apply("  suspend: false\n")
			plugin("suspend", "app").expect(0, "warning:", "declares spec.suspend")
		})
	}
}

const appliedTrack = `apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: app
  annotations: {revision: "%[1]d"}
spec:
  image: %[2]s
  interval: %[1]dh
  registry: {insecure: true}
  git: {url: %[3]q, secretRef: {name: git-auth}}
`

func TestCLIReleaseGivesAStatefulSetItsStrategyBackWithNoOperator(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.start(s.statefulSet(2), s.track(v1alpha1.KindStatefulSet))
	own := lab.Get[appsv1.StatefulSet](s.Namespace, "web").Spec.UpdateStrategy
	imagetrack(t, s.Namespace, "release", "statefulset/web").expect(0, "already has its own")

	slow := s.push(lab.NeverReady())
	s.WaitForWorkloads("web", "a pod on the new pin", func(w *v1alpha1.WorkloadStatus) bool { return w.Digest == slow && w.Updated == 1 })
	imagetrack(t, s.Namespace, "suspend", "web").expect(0)
	s.operator.Kill()
	nodes.Behave(slow, lab.Good())
	wantRow(t, diagnosis(t, s.Namespace, "sts/web", 0, "UpdateHeld", v1alpha1.ReasonSuspended), "Remedy",
		"imagetrack release statefulset/web")

	imagetrack(t, s.Namespace, "release", "sts", "web").expect(0, "has its own update strategy back")
	s.WaitForRelease("web", own)
	s.WaitForPods("web", 2, s.pinned(slow))
	imagetrack(t, s.Namespace, "release", "sts/other").expect(2, "not found")
}
