package e2e_test

import (
	"fmt"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// A build that is Ready for lateCrash gets past Kubernetes, and not past the soak.
// The margin is for a kubelet that is slow to report the crash.
const (
	lateCrash = 7 * time.Second
	lateSoak  = 20 * time.Second
)

func TestLateCrashIsHeldToOnePodOfFourAndRolledBack(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	track := s.track(lateSoak)
	track.Spec.Rollout.OnFailure = v1alpha1.OnFailureRollback
	s.Create(lab.StatefulSet("web", s.pinned(s.first), 4))
	pods := s.adopt(4, track)

	bad := s.push(lab.CrashAfter(lateCrash))
	s.waitFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected, "pod web-3: container app keeps crashing")
	s.WaitForPods("web", 4, s.pinned(s.first))
	s.waitHealthy(s.first)
	s.wantCreated(pods, bad, "web-3")
	s.wantCreated(pods, s.first, "web-3")
}

func TestLateCrashIsHeldToOnePodOfFourAndRolledBackThroughGit(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	manifest, err := yaml.Marshal(lab.StatefulSet("web", s.pinned(s.first), 4))
	if err != nil {
		t.Fatal(err)
	}
	repo := lab.StartGit(t, lab.GitOptions{}).Create("deploy", lab.Files{"web.yaml": string(manifest)})
	apply := func() { s.Apply(repo.Read("web.yaml"), "--server-side") }
	apply()
	track := s.track(lateSoak)
	track.Spec.Rollout.OnFailure, track.Spec.Git = v1alpha1.OnFailureRollback, &v1alpha1.Git{URL: repo.URL}
	pods := s.adopt(4, track)

	bad := s.push(lab.CrashAfter(lateCrash))
	repo.WaitFor("web.yaml", string(bad))
	apply()
	repo.WaitFor("web.yaml", string(s.first))
	apply()
	s.WaitForPods("web", 4, s.pinned(s.first))
	s.waitHealthy(s.first)
	s.wantCreated(pods, bad, "web-3")
	s.wantCreated(pods, s.first, "web-3")
	if commits := repo.Log(); len(commits) != 3 {
		t.Errorf("the branch has %+v, want the manifest, the pin and its rollback", commits)
	}
}

func TestCrashLoopingSetTakesTheFixDespiteItsBudget(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	bad := s.push(lab.Crash())
	set := lab.StatefulSet("web", s.pinned(bad), 3)
	s.Create(set, s.track(time.Second), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: set.Spec.Selector, MaxUnavailable: new(intstr.FromInt32(1))},
	})
	s.waitFalse(v1alpha1.ConditionReady, v1alpha1.ReasonRolloutFailed, "pod web-0: container app keeps crashing")
	pods := cluster.LogPods(t, s.Name, "app=web")

	fixed := s.push(lab.Good())
	s.WaitForPods("web", 3, s.pinned(fixed))
	s.waitHealthy(fixed)
	if again := pods.CreatedOn(s.pinned(bad)); len(again) > 0 {
		t.Errorf("%v came back on the bad image", again)
	}
}

func TestRolloutSurvivesTheOperatorBeingKilledAtEachPod(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.Create(lab.StatefulSet("web", s.pinned(s.first), 3))
	pods := s.adopt(3, s.track(2*time.Second))

	second := s.push(lab.Good())
	for replaced := 1; replaced <= 3; replaced++ {
		lab.Eventually(t, "the next pod", func() error {
			if created := pods.CreatedOn(s.pinned(second)); len(created) < replaced {
				return fmt.Errorf("only %v are new", created)
			}
			return nil
		})
		s.operator.Restart()
	}
	s.waitHealthy(second)
	s.wantCreated(pods, second, "web-2", "web-1", "web-0")
}
