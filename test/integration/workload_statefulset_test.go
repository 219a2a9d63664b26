package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/workload"
	"imagetrack.dev/imagetrack/test/lab"
)

func (s *rolloutStage) spendBudget(set *appsv1.StatefulSet) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "keep-all"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: set.Spec.Selector, MaxUnavailable: new(intstr.FromInt32(0))},
	}
	s.Create(budget)
	return budget
}

func TestStatefulSetStepsDownToTheUsersPartitionWhenItsBudgetAllows(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	set, track := s.statefulSet(3), s.track(v1alpha1.KindStatefulSet)
	set.Spec.PodManagementPolicy, set.Spec.UpdateStrategy = appsv1.ParallelPodManagement, lab.Partition(1)
	set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 5}
	track.Spec.Rollout.Soak.Duration = time.Second
	pods := s.start(set, track)
	budget := s.spendBudget(set)

	second := s.push(lab.Good())
	s.waitMessage("disruption budget keep-all")
	s.wantCreated(pods, second)
	s.Delete(budget)

	s.waitHealthy(second)
	s.WaitForRelease("web", lab.Partition(1))
	s.wantCreated(pods, second, "web-7", "web-6")
	if created := pods.Created(); created[1].CreationTimestamp.Sub(created[0].CreationTimestamp.Time) < time.Second ||
		pods.MostDown() != 1 {
		t.Errorf("the pods were replaced at %s and %s, with %d down at once; want a soak between them",
			created[0].CreationTimestamp, created[1].CreationTimestamp, pods.MostDown())
	}
}

func TestStatefulSetWithOnDeleteIsEvictedOnePodAtATime(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	set := s.statefulSet(3)
	set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	pods := s.start(set, s.track(v1alpha1.KindStatefulSet))

	second := s.push(lab.Good())
	s.waitHealthy(second)
	s.WaitForRelease("web", appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType})
	s.wantCreated(pods, second, "web-2", "web-1", "web-0")
	if evictions := s.operator.API.Count("POST", "/eviction"); evictions < 3 || pods.MostDown() != 1 {
		t.Errorf("%d evictions with %d pods down at once, want 3 with 1", evictions, pods.MostDown())
	}
}

func TestStatefulSetPausesAtOnePodAndTheNextPinHealsIt(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	pods := s.start(s.statefulSet(3), s.track(v1alpha1.KindStatefulSet))

	bad := s.push(lab.Crash())
	s.waitFault(v1alpha1.ReasonRolloutFailed, "pod web-2", "keeps crashing", "paused")
	s.wantQuiet()

	good := s.push(lab.Good())
	s.waitHealthy(good)
	s.WaitForRelease("web", lab.Partition(0))
	s.wantCreated(pods, bad, "web-2")
	s.wantCreated(pods, good, "web-2", "web-1", "web-0")
	s.wantRejected()
	s.waitEvent("PodRepaired")
	if pods.MostDown() != 1 {
		t.Errorf("%d pods were down at once", pods.MostDown())
	}
}

func TestStatefulSetIsReleasedWithAWarningWhenItsTrackIsDeleted(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	set := s.statefulSet(2)
	set.Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
	s.start(set, s.track(v1alpha1.KindStatefulSet))
	s.push(lab.Crash())
	s.waitFault(v1alpha1.ReasonRolloutFailed)

	s.Kubectl("delete", "imagetrack", "web", "--timeout=2m")
	s.WaitForRelease("web", appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType})
	s.waitEvent("FailedImageReleased")
}

func TestStatefulSetStaysFrozenWhileSuspendedAndIsReleasedWhenItStopsMatching(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	set, track := s.statefulSet(2), s.track(v1alpha1.KindStatefulSet)
	track.Spec.Workloads[0] = v1alpha1.WorkloadSelector{Kind: v1alpha1.KindStatefulSet, Selector: set.Spec.Selector}
	pods := s.start(set, track)
	budget := s.spendBudget(set)
	second := s.push(lab.Good())
	s.waitMessage("disruption budget")

	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) { track.Spec.Suspend = true })
	s.waitFault(v1alpha1.ReasonSuspended)
	s.Delete(budget)
	s.wantQuiet()
	s.wantCreated(pods, second)

	s.Kubectl("label", "statefulset/web", "app-")
	s.WaitForRelease("web", lab.Partition(0))
}

func TestStatefulSetRepairReachesALowPodWithoutReleasingHealthyOnes(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	set := s.statefulSet(3)
	pods := s.start(set, s.track(v1alpha1.KindStatefulSet))
	budget := s.spendBudget(set)
	nodes.BehaveAs(s.Name+"/web-0", lab.NeverReady())
	s.WaitForWorkloads("web", "a pod to fail", func(w *v1alpha1.WorkloadStatus) bool { return w.Ready == 2 })

	second := s.push(lab.Good())
	s.wantCreated(pods, second, "web-0")
	nodes.BehaveAs(s.Name+"/web-0", lab.Good())
	s.waitMessage("disruption budget")
	s.wantCreated(pods, second, "web-0")

	s.Delete(budget)
	s.waitHealthy(second)
	s.WaitForRelease("web", lab.Partition(0))
	s.wantCreated(pods, second, "web-0", "web-2", "web-1")
	s.wantCreated(pods, s.first)
}

func TestStatefulSetStuckBeforeItsTrackIsRepairedWithoutAPin(t *testing.T) {
	t.Parallel()
	for name, digest := range map[string]string{"by tag": "", "by digest": "@sha256:" + strings.Repeat("51de", 16)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newRolloutStage(t)
			broken, tag := s.registry.Ref("team/local:broken"), s.registry.Ref("team/local:fixed")
			nodes.BehaveAs(broken, lab.Crash())
			s.Create(lab.StatefulSet("web", broken, 3))
			lab.WaitFor(s.Namespace, "web", "a first pod", func(set *appsv1.StatefulSet) error {
				if set.Status.Replicas != 1 {
					return fmt.Errorf("it has %d", set.Status.Replicas)
				}
				return nil
			})
			s.Kubectl("set", "image", "statefulset/web", "app="+tag+digest)
			pods := cluster.LogPods(t, s.Name, "app=web")

			track := s.track(v1alpha1.KindStatefulSet)
			// Long enough for the track to learn that the registry has no such image.
			track.Spec.Image, track.Spec.Rollout.RepairAfter.Duration = tag, 4*time.Second
			s.Create(track)
			s.WaitForPods("web", 3, tag+digest)
			s.WaitForRelease("web", lab.Partition(0))
			if again := pods.CreatedOn(broken); len(again) > 0 {
				t.Errorf("%v were created on the broken image", again)
			}
		})
	}
}

func TestStatefulSetStopsRollingADigestThatTheRegistryLoses(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	pods := s.start(s.statefulSet(3), s.track(v1alpha1.KindStatefulSet))
	soak := func(d time.Duration) {
		lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.Soak.Duration = d })
		s.WaitForCondition("web", v1alpha1.ConditionWorkloadsFound, metav1.ConditionTrue, "")
	}
	soak(time.Hour)
	lost := s.push(lab.Good())
	s.waitMessage("pod web-2 to stay Ready")
	s.registry.Delete(devTag)
	s.registry.Delete("team/app:next")
	s.registry.Delete("team/app@" + string(lost))
	s.waitMessage("is gone from the registry")
	soak(0)
	lab.Consistently(t, 3*time.Second, "the pods on the lost digest", func() error {
		if created := pods.CreatedOn(s.pinned(lost)); len(created) != 1 {
			return fmt.Errorf("they are %v", created)
		}
		return nil
	})
	s.waitHealthy(s.push(lab.Good()))
}

func TestStatefulSetOutlivesALostStatusAndAnotherShard(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t, "--watch-label-selector=shard=a")
	track := s.track(v1alpha1.KindStatefulSet)
	track.Labels = map[string]string{"shard": "a"}
	pods := s.start(s.statefulSet(3), track)
	bad := s.push(lab.Crash())
	s.waitFault(v1alpha1.ReasonRolloutFailed)

	s.operator.Kill()
	s.Kubectl("patch", "imagetrack", "web", "--subresource=status", "--type=json", `--patch=[{"op":"remove","path":"/status"}]`)
	other := s.StartOperator("--watch-label-selector=shard=b")
	s.operator.Start()
	s.waitFault(v1alpha1.ReasonRolloutFailed, "pod web-2")
	lab.Eventually(t, "the other shard to look up the track", func() error {
		if other.API.Count("GET", "/imagetracks/web") == 0 {
			return fmt.Errorf("%d other requests", len(other.API.Requests()))
		}
		return nil
	})

	s.waitHealthy(s.push(lab.Good()))
	s.wantCreated(pods, bad, "web-2")
	if writes := other.Writes(); len(writes) > 0 {
		t.Errorf("the other shard wrote %v", writes)
	}
}

func TestStatefulSetReleaseNeedsNoOperatorAndKeepsTheUsersEdits(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	set := s.statefulSet(3)
	set.Spec.UpdateStrategy = lab.Partition(1)
	s.start(set, s.track(v1alpha1.KindStatefulSet))
	s.spendBudget(set)
	s.push(lab.Good())
	s.waitMessage("disruption budget")

	lab.Update(s.Namespace, "web", func(set *appsv1.StatefulSet) { set.Spec.UpdateStrategy = lab.Partition(3) })
	s.WaitForRelease("web", lab.Partition(3))
	lab.Update(s.Namespace, "web", func(set *appsv1.StatefulSet) { set.Spec.UpdateStrategy = lab.Partition(2) })
	s.push(lab.Good())
	lab.WaitFor(s.Namespace, "web", "steering", func(set *appsv1.StatefulSet) error {
		if !workload.Steered(set) {
			return fmt.Errorf("its annotations are %v", set.Annotations)
		}
		return nil
	})

	s.operator.Kill()
	key := workload.Key{Namespace: s.Name, Kind: v1alpha1.KindStatefulSet, Name: "web"}
	for _, want := range []bool{true, false} {
		if got, err := workload.Release(t.Context(), cluster.Client, key); err != nil ||
			got != want {
			t.Errorf("Release = %t, %v; want %t", got, err, want)
		}
	}
	s.WaitForRelease("web", lab.Partition(2))
}
