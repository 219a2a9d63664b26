package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

func (s *rolloutStage) containing(kind v1alpha1.WorkloadKind, soak time.Duration) *v1alpha1.ImageTrack {
	track := s.track(kind)
	track.Spec.Rollout.Contain, track.Spec.Rollout.Soak.Duration = true, soak
	return track
}

// wantOwnPace waits for a Deployment's spec to be as it was, but for its template and replicas.
func (s *rolloutStage) wantOwnPace(want *appsv1.Deployment) {
	s.t.Helper()
	got := lab.WaitForOwnPace[appsv1.Deployment](s.Namespace, "web").Spec
	got.Template, got.Replicas = want.Spec.Template, want.Spec.Replicas
	if diff := cmp.Diff(want.Spec, got); diff != "" {
		s.t.Errorf("its spec (-want +got):\n%s", diff)
	}
}

func (s *rolloutStage) waitBorn(log *lab.PodLog, digest image.Digest, want int) {
	s.t.Helper()
	lab.Eventually(s.t, "the pods on "+digest.Short(), func() error {
		if created := log.CreatedOn(s.pinned(digest)); len(created) != want {
			return fmt.Errorf("they are %v, want %d", created, want)
		}
		return nil
	})
}

func (s *rolloutStage) wantNoneStopped(log *lab.PodLog) {
	s.t.Helper()
	if stopped := log.Stopped(s.pinned(s.first)); stopped > 0 {
		s.t.Errorf("%d good pods stopped", stopped)
	}
}

func TestContainedDeploymentPausesOnOnePodAndKeepsTheUsersEdits(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	deployment, track := lab.Deployment("web", s.pinned(s.first), 4), s.containing(v1alpha1.KindDeployment, 2*time.Second)
	pods := s.startDeployment(deployment, track)

	bad := s.push(lab.Crash())
	s.waitFault(v1alpha1.ReasonRolloutFailed, "keeps crashing")
	lab.WaitFor(s.Namespace, "web", "the hold", func(d *appsv1.Deployment) error {
		if d.Spec.MinReadySeconds != 599 {
			return fmt.Errorf("its minReadySeconds is %d", d.Spec.MinReadySeconds)
		}
		return nil
	})
	s.wantQuiet()
	s.waitBorn(pods, bad, 1)
	s.wantNoneStopped(pods)

	three := intstr.FromInt32(3)
	deployment.Spec.Strategy.RollingUpdate.MaxSurge = &three
	s.Kubectl("rollout", "pause", "deployment/web")
	lab.Update(s.Namespace, "web", func(d *appsv1.Deployment) { d.Spec.Strategy.RollingUpdate.MaxSurge = &three })
	good := s.push(lab.Good())
	s.waitMessage("it is paused")
	s.Kubectl("rollout", "resume", "deployment/web")
	s.waitHealthy(good)
	s.wantOwnPace(deployment)
	s.waitBorn(pods, bad, 1)
	s.wantQuiet()
}

func TestContainedDeploymentGetsOnWithScalingAndAnUndo(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	deployment, track := lab.Deployment("web", s.pinned(s.first), 4), s.containing(v1alpha1.KindDeployment, 0)
	pods := s.startDeployment(deployment, track)
	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.Soak.Duration = time.Hour })

	second := s.push(lab.Good())
	s.waitBorn(pods, second, 1)
	// An autoscaler writes the same subresource.
	s.Kubectl("scale", "deployment/web", "--replicas=5")
	s.waitBorn(pods, s.first, 1)
	s.waitBorn(pods, second, 1)

	// The undo replaces the Deployment's annotations, and nobody is there to see it.
	s.operator.Kill()
	s.Kubectl("rollout", "undo", "deployment/web")
	s.operator.Start()
	s.wantOwnPace(deployment)
	s.WaitForPods("web", 5, s.pinned(s.first))
	s.wantRejected(second)
	s.wantNoneStopped(pods)
}

func TestContainedDeploymentIsFreedByReleaseAndWhenItsTrackGoes(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	deployment, track := lab.Deployment("web", s.pinned(s.first), 2), s.track(v1alpha1.KindDeployment)
	pods := s.startDeployment(deployment, track)
	imagetrack(t, s.Namespace, "doctor", "deployment/web").expect(0, "NotContained", "every pod (2 of 2)", "rollout.contain")
	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) {
		track.Spec.Rollout.Contain, track.Spec.Rollout.Soak.Duration = true, time.Hour
	})
	second := s.push(lab.Good())
	s.waitBorn(pods, second, 1)

	s.operator.Kill()
	imagetrack(t, s.Namespace, "release", "deploy/web").expect(0, "Deployment/web has its own update strategy back")
	s.wantOwnPace(deployment)
	s.WaitForPods("web", 2, s.pinned(second))
	imagetrack(t, s.Namespace, "release", "deploy/web").expect(0, "already has its own")

	s.operator.Start()
	third := s.push(lab.Good())
	s.waitBorn(pods, third, 1)
	s.Kubectl("delete", "imagetrack", "web", "--timeout=2m")
	s.wantOwnPace(deployment)
	s.WaitForPods("web", 2, s.pinned(third))
}

func TestContainedDeploymentLeavesAloneWhatItsApplierDeclares(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--server-side=true", "--server-side=false"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			s := newRolloutStage(t)
			deployment, track := lab.Deployment("web", s.pinned(s.first), 4), s.containing(v1alpha1.KindDeployment, 2*time.Second)
			deployment.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(2))}
			deployment.Spec.ProgressDeadlineSeconds = new(int32(300))
			repo := lab.StartGit(t, lab.GitOptions{}).Create("deploy", lab.Files{"web.yaml": s.manifest(deployment)})
			s.Apply(repo.Read("web.yaml"), flag)
			s.WaitForPods("web", 4, s.pinned(s.first))
			own := lab.Get[appsv1.Deployment](s.Namespace, "web")
			track.Spec.Git, track.Spec.Rollout.OnFailure = &v1alpha1.Git{URL: repo.URL}, v1alpha1.OnFailureRollback
			s.Create(track)
			s.waitHealthy(s.first)
			s.waitMessage("a bad image reaches up to 2 pods and stops up to 0 good ones")
			pods := cluster.LogPods(t, s.Name, "app=web")

			bad := s.push(lab.Crash())
			for _, digest := range []image.Digest{bad, s.first} {
				repo.WaitFor("web.yaml", string(digest))
				s.Apply(repo.Read("web.yaml"), flag)
			}
			s.waitHealthy(s.first)
			s.wantOwnPace(own)
			s.waitBorn(pods, bad, 2)
			s.wantNoneStopped(pods)
		})
	}
}

func TestContainedDaemonSetLosesOneNodeOfSevenAndGoesInWaves(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	set, track := lab.DaemonSet("web", s.pinned(s.first)), s.containing(v1alpha1.KindDaemonSet, 2*time.Second)
	set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromInt32(4))}
	set.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: lab.SpareNodes, Operator: corev1.TolerationOpExists}}
	track.Spec.Rollout.OnFailure = v1alpha1.OnFailureRollback
	s.Create(set)
	s.WaitForPods("web", 7, s.pinned(s.first))
	s.Create(track)
	s.waitHealthy(s.first)
	pods := cluster.LogPods(t, s.Name, "app=web")

	bad := s.push(lab.CrashAfter(time.Second))
	s.WaitForCondition("web", v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
	s.waitHealthy(s.first)
	s.waitBorn(pods, bad, 1)
	if stopped := pods.Stopped(s.pinned(s.first)); stopped != 1 {
		t.Errorf("%d good pods stopped", stopped)
	}

	pods = cluster.LogPods(t, s.Name, "app=web")
	good := s.push(lab.Good())
	s.waitHealthy(good)
	s.waitBorn(pods, good, 7)
	created := pods.Created()
	for _, first := range []int{1, 3} {
		if gap := created[first].CreationTimestamp.Sub(created[first-1].CreationTimestamp.Time); gap < 2*time.Second {
			t.Errorf("pod %d came %s after the wave before it", first, gap)
		}
	}
	if diff := cmp.Diff(set.Spec.UpdateStrategy, lab.WaitForOwnPace[appsv1.DaemonSet](s.Namespace, "web").Spec.UpdateStrategy); diff != "" {
		t.Errorf("its strategy (-want +got):\n%s", diff)
	}
	s.wantQuiet()
}

func TestSingleReplicaGetsPastItsBudgetWhenThatIsIgnored(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	set := s.statefulSet(1)
	set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	s.start(set, s.track(v1alpha1.KindStatefulSet))
	s.spendBudget(set)
	second := s.push(lab.Good())
	s.waitMessage("set rollout.budget to Ignore")
	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.Budget = v1alpha1.BudgetIgnore })
	s.waitHealthy(second)
}

func TestContainedDeploymentUnderAFullQuotaStopsOnePodAndSaysSo(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	pods := s.startDeployment(lab.Deployment("web", s.pinned(s.first), 4), s.containing(v1alpha1.KindDeployment, time.Second))
	// The lab runs no quota controller, so the test keeps the count.
	four := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("4")}
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "full"}, Spec: corev1.ResourceQuotaSpec{Hard: four}}
	s.Create(quota)
	count := func(used string) {
		quota.Status = corev1.ResourceQuotaStatus{Hard: four, Used: corev1.ResourceList{corev1.ResourcePods: resource.MustParse(used)}}
		if err := cluster.Client.Status().Update(t.Context(), quota); err != nil {
			t.Fatal(err)
		}
	}
	count("4")

	bad := s.push(lab.Crash())
	s.waitMessage("one good pod stops")
	s.WaitForPods("web", 3, s.pinned(s.first))
	count("3")
	s.waitFault(v1alpha1.ReasonRolloutFailed, "keeps crashing")
	s.waitBorn(pods, bad, 1)
	if stopped := pods.Stopped(s.pinned(s.first)); stopped != 1 {
		t.Errorf("%d good pods stopped", stopped)
	}
}
