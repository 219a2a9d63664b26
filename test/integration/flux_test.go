package integration

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

const helperTag = "team/helper:dev"

// underFlux commits the objects, with the tracks among them writing to the same repository, and starts Flux.
func (s *rolloutStage) underFlux(objects ...metav1.Object) (*lab.Repo, *lab.Flux) {
	repo := lab.StartGit(s.t, lab.GitOptions{}).Create("deploy", nil)
	var documents []string
	for _, object := range objects {
		if track, ok := object.(*v1alpha1.ImageTrack); ok {
			track.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ImageTrack"))
			track.Spec.Git = &v1alpha1.Git{URL: repo.URL}
		}
		documents = append(documents, s.manifest(object))
	}
	repo.Commit("Add the app", lab.Files{"apps.yaml": strings.Join(documents, "---\n")})
	return repo, s.StartFlux(repo, "apps.yaml")
}

func (s *rolloutStage) helperTrack(kind v1alpha1.WorkloadKind, workload string) *v1alpha1.ImageTrack {
	track := s.track(kind)
	track.Name, track.Spec.Image, track.Spec.Workloads[0].Name = "helper", s.registry.Ref(helperTag), workload
	return track
}

func TestFluxAndTheTracksThatItAppliesNeverWaitForEachOther(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	helper := s.registry.Push(helperTag, lab.Image{})
	repo, flux := s.underFlux(
		lab.StatefulSet("web", s.registry.Ref(devTag), 2), s.track(v1alpha1.KindStatefulSet),
		lab.Deployment("helper", s.registry.Ref(helperTag), 1), s.helperTrack(v1alpha1.KindDeployment, "helper"))
	s.waitHealthy(s.first)
	s.WaitForHealthy("helper", helper)
	flux.WaitUntilApplied()

	// The second image moves while Flux waits for the first.
	end := flux.Prolong()
	second := s.push(lab.NeverReady())
	s.waitMessage("pod web-1 to stay Ready")
	helper = s.registry.Push(helperTag, lab.Image{})
	repo.WaitFor("apps.yaml", string(helper))
	lab.Eventually(t, "the waiting track to say so", func() error {
		ready := s.WaitForCondition("helper", v1alpha1.ConditionReady, metav1.ConditionTrue, "")
		return lacksWords(ready.Message, helper.Short(), "Deployment/helper waits for Flux")
	})
	if out, err := s.Command("reconcile", "helper", "--timeout=2s").CombinedOutput(); err == nil {
		t.Errorf("reconcile ended well before the pin was running:\n%s", out)
	}
	end()
	nodes.Behave(second, lab.Good())
	s.waitHealthy(second)
	s.WaitForHealthy("helper", helper)
	flux.WaitUntilApplied()
}

func TestFluxIsNotAwaitedByARolloutThatItWaitsFor(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	helper := s.registry.Push(helperTag, lab.Image{})
	set := s.statefulSet(2)
	pod := &set.Spec.Template.Spec
	pod.Containers = append(pod.Containers, corev1.Container{Name: "helper", Image: s.registry.Pinned(helperTag, helper)})
	repo, flux := s.underFlux(set, s.track(v1alpha1.KindStatefulSet), s.helperTrack(v1alpha1.KindStatefulSet, "web"))
	s.waitHealthy(s.first)
	s.WaitForHealthy("helper", helper)
	flux.WaitUntilApplied()

	// Both images reach the template together, and one of them moves again on the first pod.
	s.operator.Kill()
	second := s.push(lab.NeverReady())
	helper2 := s.registry.Push(helperTag, lab.Image{})
	s.Kubectl("patch", "statefulset/web", `--patch={"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}`)
	repo.Commit("Pin both", lab.Files{"apps.yaml": strings.NewReplacer(
		string(s.first), string(second), string(helper), string(helper2)).Replace(repo.Read("apps.yaml"))})
	s.operator.Start()
	s.waitMessage("pod web-1 to stay Ready")
	helper3 := s.registry.Push(helperTag, lab.Image{})
	repo.WaitFor("apps.yaml", string(helper3))
	nodes.Behave(second, lab.Good())
	s.WaitForHealthy("helper", helper3)
	s.waitHealthy(second)
}

func TestFluxAndContainedRolloutsNeverWaitForEachOther(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	helper := s.registry.Push(helperTag, lab.Image{})
	tracks := []*v1alpha1.ImageTrack{s.track(v1alpha1.KindDeployment), s.helperTrack(v1alpha1.KindDaemonSet, "helper")}
	for _, track := range tracks {
		track.Spec.Rollout.Contain, track.Spec.Rollout.Soak.Duration = true, time.Second
	}
	repo, flux := s.underFlux(lab.Deployment("web", s.pinned(s.first), 2), tracks[0],
		lab.DaemonSet("helper", s.registry.Pinned(helperTag, helper)), tracks[1])
	s.waitHealthy(s.first)
	s.WaitForHealthy("helper", helper)

	// Both images move again while Flux waits for their first pods.
	for _, moved := range []struct{ tag, workload string }{{devTag, "web"}, {helperTag, "helper"}} {
		flux.WaitUntilApplied()
		repository, _, _ := strings.Cut(moved.tag, ":")
		stuck := s.registry.Push(repository+":next", lab.Image{})
		nodes.Behave(stuck, lab.NeverReady())
		s.registry.Tag(moved.tag, stuck)
		s.WaitForWorkloads(moved.workload, "its first pod", func(w *v1alpha1.WorkloadStatus) bool {
			return w.Digest == stuck && w.Updated == 1
		})
		next, nextHelper := s.push(lab.Good()), s.registry.Push(helperTag, lab.Image{})
		repo.WaitFor("apps.yaml", string(next))
		repo.WaitFor("apps.yaml", string(nextHelper))
		nodes.Behave(stuck, lab.Good())
		s.waitHealthy(next)
		s.WaitForHealthy("helper", nextHelper)
	}
}

func TestFluxIsNotHeldByATrackWhoseOldPinIsGone(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	helper := s.registry.Push(helperTag, lab.Image{})
	repo, flux := s.underFlux(
		lab.Deployment("web", s.pinned(s.first), 1), s.track(v1alpha1.KindDeployment),
		lab.Deployment("helper", s.registry.Pinned(helperTag, helper), 1), s.helperTrack(v1alpha1.KindDeployment, "helper"))
	s.waitHealthy(s.first)
	flux.WaitUntilApplied()

	// Flux waits for a pod that never gets Ready, and only a Stalled track ends that.
	stuck := s.push(lab.NeverReady())
	s.waitDeployed(s.pinned(stuck))
	next := s.registry.Push(helperTag, lab.Image{})
	repo.WaitFor("apps.yaml", string(next))
	s.registry.Delete("team/helper@" + string(helper))
	s.WaitForHealthy("helper", next)
}

func TestFluxHoldingUpARollbackIsNamedWithTheRemedy(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	repo, flux := s.underFlux(lab.Deployment("web", s.pinned(s.first), 1))
	flux.WaitUntilApplied()
	track := s.track(v1alpha1.KindDeployment)
	track.Spec.Git, track.Spec.Rollout.OnFailure = &v1alpha1.Git{URL: repo.URL}, v1alpha1.OnFailureRollback
	s.Create(track)
	s.waitHealthy(s.first)

	bad := s.push(lab.Crash())
	lab.Eventually(t, "the wait for Flux to be explained", func() error {
		return lacksWords(s.WaitForCondition("web", v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonRolloutFailed).Message,
			"is rejected", "The rollback to "+s.first.Short()+" is in Git", "Kustomization flux-system/apps", "spec.timeout")
	})
	s.waitDeployed(s.pinned(bad))

	// Once Kubernetes gives up on the Deployment, so does Flux.
	s.Kubectl("patch", "deployment/web", `--patch={"spec":{"progressDeadlineSeconds":1}}`)
	s.waitHealthy(s.first)
}

func TestFluxOwningTheImageIsAConflictBeforeAnyPatch(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	_, flux := s.underFlux(s.statefulSet(2))
	flux.WaitUntilApplied()
	pods, generation := cluster.LogPods(t, s.Name, "app=web"), lab.Get[appsv1.StatefulSet](s.Namespace, "web").Generation
	second := s.push(lab.Good())
	s.Create(s.track(v1alpha1.KindStatefulSet))
	s.waitFault(v1alpha1.ReasonConflict, "kustomize-controller", "spec.git")
	lab.Consistently(t, time.Second, "the truce", func() error {
		expectSame(t, "the generation", generation, lab.Get[appsv1.StatefulSet](s.Namespace, "web").Generation)
		expectSame(t, "the number of new pods", 0, len(pods.Created()))
		return nil
	})

	s.Kubectl("annotate", "statefulset/web", "kustomize.toolkit.fluxcd.io/ssa=IfNotPresent")
	s.waitHealthy(second)
}
