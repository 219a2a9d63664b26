package e2e_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

func (s *rolloutStage) containing(kind v1alpha1.WorkloadKind) *v1alpha1.ImageTrack {
	track := s.track(lateSoak)
	track.Spec.Workloads[0].Kind = kind
	track.Spec.Rollout.Contain, track.Spec.Rollout.OnFailure = true, v1alpha1.OnFailureRollback
	return track
}

// adoptPaced is adopt for a Deployment or DaemonSet.
func (s *rolloutStage) adoptPaced(replicas int, track *v1alpha1.ImageTrack) *lab.PodLog {
	s.t.Helper()
	s.WaitForPods("web", replicas, s.pinned(s.first))
	s.Create(track)
	s.WaitForHealthy("web", s.first)
	return cluster.LogPods(s.t, s.Name, "app=web")
}

func (s *rolloutStage) waitFirstPod(pods *lab.PodLog, digest image.Digest) {
	s.t.Helper()
	lab.Eventually(s.t, "a pod on "+digest.Short(), func() error {
		if len(pods.CreatedOn(s.pinned(digest))) == 0 {
			return errors.New("there is none")
		}
		return nil
	})
}

func (s *rolloutStage) wantContained(pods *lab.PodLog, bad image.Digest, replicas int) {
	s.t.Helper()
	s.WaitForHealthy("web", s.first)
	s.WaitForPods("web", replicas, s.pinned(s.first))
	d := lab.WaitForOwnPace[appsv1.Deployment](s.Namespace, "web")
	if d.Spec.MinReadySeconds != 0 || d.Spec.Strategy.RollingUpdate.MaxSurge.String() != "25%" {
		s.t.Errorf("it is left with %+v", d.Spec)
	}
	if reached, stopped := pods.CreatedOn(s.pinned(bad)), pods.Stopped(s.pinned(s.first)); len(reached) != 1 || stopped > 0 {
		s.t.Errorf("the bad image reached %v, and %d good pods stopped", reached, stopped)
	}
}

func TestLateCrashReachesOnePodOfADeploymentOfEightWhileTheOperatorIsDown(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.Create(lab.Deployment("web", s.pinned(s.first), 8))
	pods := s.adoptPaced(8, s.containing(v1alpha1.KindDeployment))

	bad := s.push(lab.CrashAfter(lateCrash))
	s.waitFirstPod(pods, bad)
	s.operator.Kill()
	lab.WaitFor(s.Namespace, pods.CreatedOn(s.pinned(bad))[0], "a crash", func(pod *corev1.Pod) error {
		if statuses := pod.Status.ContainerStatuses; len(statuses) == 0 || statuses[0].RestartCount == 0 {
			return errors.New("it has not restarted")
		}
		return nil
	})
	s.operator.Start()
	s.waitFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected, "container app keeps crashing")
	s.wantContained(pods, bad, 8)
}

func TestLateCrashReachesOnePodOfADeploymentThroughGit(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	manifest, err := yaml.Marshal(lab.Deployment("web", s.pinned(s.first), 4))
	if err != nil {
		t.Fatal(err)
	}
	repo := lab.StartGit(t, lab.GitOptions{}).Create("deploy", lab.Files{"web.yaml": string(manifest)})
	apply := func() { s.Apply(repo.Read("web.yaml"), "--server-side") }
	apply()
	track := s.containing(v1alpha1.KindDeployment)
	track.Spec.Git = &v1alpha1.Git{URL: repo.URL}
	pods := s.adoptPaced(4, track)

	bad := s.push(lab.CrashAfter(lateCrash))
	repo.WaitFor("web.yaml", string(bad))
	s.operator.Kill()
	apply()
	s.waitFirstPod(pods, bad)
	s.operator.Start()
	repo.WaitFor("web.yaml", string(s.first))
	apply()
	s.wantContained(pods, bad, 4)
}

func TestContainedDeploymentTakesANewerPinAndScalesInMidRollout(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.Create(lab.Deployment("web", s.pinned(s.first), 3))
	track := s.containing(v1alpha1.KindDeployment)
	track.Spec.Rollout.Soak.Duration = 3 * time.Second
	pods := s.adoptPaced(3, track)

	never := s.push(lab.NeverReady())
	s.waitFirstPod(pods, never)
	s.Kubectl("scale", "deployment/web", "--replicas=4")
	good := s.push(lab.Good())
	s.WaitForHealthy("web", good)
	s.WaitForPods("web", 4, s.pinned(good))
	lab.WaitForOwnPace[appsv1.Deployment](s.Namespace, "web")
	if reached := pods.CreatedOn(s.pinned(never)); len(reached) != 1 {
		t.Errorf("the bad image reached %v", reached)
	}
}

func TestContainedDaemonSetIsRolledBackFromALateCrash(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.Create(lab.DaemonSet("web", s.pinned(s.first)))
	s.adoptPaced(1, s.containing(v1alpha1.KindDaemonSet))

	s.push(lab.CrashAfter(lateCrash))
	s.waitFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected, "container app keeps crashing")
	s.WaitForPods("web", 1, s.pinned(s.first))
	if kind := lab.WaitForOwnPace[appsv1.DaemonSet](s.Namespace, "web").Spec.UpdateStrategy.Type; kind != "RollingUpdate" {
		t.Errorf("its strategy is %s", kind)
	}
	if s.operator.API.Count("POST", "/eviction") != 1 {
		t.Error("its pod was not replaced by one eviction")
	}
}

func TestContainedDeploymentWithTwoTracksTakesAPauseARestartAndAnUndo(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	deployment := lab.Deployment("web", s.pinned(s.first), 2)
	// Both containers share the pod's port, so the second one does not listen.
	idle := lab.Image{Runnable: true, Behaviour: lab.NeverReady()}
	helper := corev1.Container{Name: "helper", Image: s.registry.Pinned("team/helper:dev", s.registry.Push("team/helper:dev", idle))}
	deployment.Spec.Template.Spec.Containers = append(deployment.Spec.Template.Spec.Containers, helper)
	second := s.track(0)
	second.Name, second.Spec.Image, second.Spec.Workloads[0].Kind = "helper", s.registry.Ref("team/helper:dev"), v1alpha1.KindDeployment
	track := s.containing(v1alpha1.KindDeployment)
	track.Spec.Rollout.Soak.Duration = 0
	s.Create(deployment, second)
	pods := s.adoptPaced(2, track)
	s.WaitForCondition("helper", v1alpha1.ConditionReady, metav1.ConditionTrue, "")
	// The longer soak of the other track keeps the rollout on its first pod.
	lab.Update(s.Namespace, "helper", func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.Soak.Duration = time.Hour })

	next := s.push(lab.Good())
	s.waitFirstPod(pods, next)
	s.Kubectl("rollout", "pause", "deployment/web")
	s.WaitForWorkloads("web", "the pause", func(w *v1alpha1.WorkloadStatus) bool { return strings.Contains(w.Message, "it is paused") })
	s.Kubectl("rollout", "resume", "deployment/web")
	s.Kubectl("rollout", "restart", "deployment/web")
	lab.Eventually(t, "the first pod to be replaced", func() error {
		if created := pods.CreatedOn(s.pinned(next)); len(created) != 2 {
			return fmt.Errorf("%v were created", created)
		}
		return nil
	})

	s.Kubectl("rollout", "undo", "deployment/web", "--to-revision=1")
	s.waitFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected, "was set back")
	s.WaitForPods("web", 2, s.pinned(s.first))
	if d := lab.WaitForOwnPace[appsv1.Deployment](s.Namespace, "web"); d.Spec.MinReadySeconds != 0 || pods.Stopped(s.pinned(s.first)) > 0 {
		t.Errorf("%d good pods stopped, and it is left with %+v", pods.Stopped(s.pinned(s.first)), d.Spec)
	}
}
