package integration

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// viaGit commits and applies a StatefulSet, and returns its repository and track.
func (s *rolloutStage) viaGit(set *appsv1.StatefulSet, applyFlags ...string) (*lab.Repo, *v1alpha1.ImageTrack) {
	repo := lab.StartGit(s.t, lab.GitOptions{}).Create("deploy", lab.Files{"web.yaml": s.manifest(set)})
	s.Apply(repo.Read("web.yaml"), applyFlags...)
	s.WaitForPods("web", int(*set.Spec.Replicas), s.pinned(s.first))
	track := s.track(v1alpha1.KindStatefulSet)
	track.Spec.Git = &v1alpha1.Git{URL: repo.URL}
	return repo, track
}

func TestStatefulSetWaitsForItsApplierAndStepsOtherChangesMeanwhile(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	repo, track := s.viaGit(s.statefulSet(3), "--server-side")
	s.Create(track)
	s.waitHealthy(s.first)
	pods := cluster.LogPods(t, s.Name, "app=web")

	second := s.push(lab.Good())
	repo.WaitFor("web.yaml", string(second))
	if set := lab.Get[appsv1.StatefulSet](s.Namespace, "web"); *set.Spec.UpdateStrategy.RollingUpdate.Partition < 3 ||
		set.Spec.Template.Spec.Containers[0].Image != s.pinned(s.first) {
		t.Fatalf("the pin is in Git, and the set has %+v and %s", set.Spec.UpdateStrategy, set.Spec.Template.Spec.Containers[0].Image)
	}
	s.waitMessage("whoever applies")

	s.Kubectl("rollout", "restart", "statefulset/web")
	s.wantCreated(pods, s.first, "web-2", "web-1", "web-0")
	lab.WaitFor(s.Namespace, "web", "the partition to be raised again", func(set *appsv1.StatefulSet) error {
		if *set.Spec.UpdateStrategy.RollingUpdate.Partition < 3 || set.Status.ReadyReplicas < 3 ||
			set.Status.ObservedGeneration < set.Generation {
			return fmt.Errorf("it has %+v and %+v", set.Spec.UpdateStrategy, set.Status)
		}
		return nil
	})
	s.WaitForWorkloads("web", "rest", func(w *v1alpha1.WorkloadStatus) bool {
		return w.Phase == v1alpha1.PhasePending && w.Ready == 3 && w.Updated == 3
	})
	s.wantQuiet()

	s.Apply(repo.Read("web.yaml"), "--server-side")
	s.waitHealthy(second)
	s.WaitForRelease("web", lab.Partition(0))
	s.wantCreated(pods, second, "web-2", "web-1", "web-0")
	if pods.MostDown() != 1 {
		t.Errorf("%d pods were down at once", pods.MostDown())
	}

	// With git, a change to the workload is no revert. And the partition is free to be declared.
	set := s.statefulSet(3)
	set.Spec.UpdateStrategy = lab.Partition(2)
	s.Apply(s.manifest(set), "--server-side")
	s.waitFault(v1alpha1.ReasonConflict)
	s.wantRejected()
}

func TestStatefulSetWhoseManifestDeclaresAPartitionGetsNoPinThroughGit(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--server-side=true", "--server-side=false"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			s := newRolloutStage(t)
			set := s.statefulSet(1)
			set.Spec.UpdateStrategy = lab.Partition(0)
			repo, track := s.viaGit(set, flag)
			head := repo.Head()
			second := s.push(lab.Good())
			s.Create(track)
			s.waitFault(v1alpha1.ReasonConflict, "remove partition")
			s.WaitForRelease("web", lab.Partition(0))
			if repo.Head() != head {
				t.Errorf("the pin was delivered:\n%s", repo.Read("web.yaml"))
			}

			s.Apply(s.manifest(s.statefulSet(1)), flag)
			repo.WaitFor("web.yaml", string(second))
		})
	}
}
