package integration

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/workload"
	"imagetrack.dev/imagetrack/test/lab"
)

func (s *rolloutStage) waitNoPulls() {
	s.t.Helper()
	lab.Eventually(s.t, "the pre-pull pods to go", func() error {
		for _, pod := range s.Pods("") {
			if pod.Labels[workload.PrePullKey] != "" {
				return fmt.Errorf("%s is left", pod.Name)
			}
		}
		return nil
	})
}

func TestPrePullLosesNoPodToAnUnpullableImageInARestrictedNamespace(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.Kubectl("label", "namespace", s.Name, "pod-security.kubernetes.io/enforce=restricted")
	set, track := s.statefulSet(2), s.track(v1alpha1.KindStatefulSet)
	spec := &set.Spec.Template.Spec
	spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "pull"}}
	spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
	spec.Containers[0].SecurityContext = &corev1.SecurityContext{
		RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	track.Spec.Rollout.PrePull = true
	pods := s.start(set, track)
	pulls := cluster.LogPods(t, s.Name, workload.PrePullKey)

	bad := s.push(lab.Unpullable())
	s.waitFault(v1alpha1.ReasonRolloutFailed, "pre-pull of "+bad.Short(), "No pod was stopped")
	s.waitNoPulls()
	if pods.MostDown() != 0 || lab.Get[appsv1.StatefulSet](s.Namespace, "web").Generation != 1 {
		t.Errorf("the StatefulSet was changed, and %d pods went down", pods.MostDown())
	}

	s.waitHealthy(s.push(lab.Good()))
	s.waitNoPulls()
	pull := pulls.Created()[0]
	if diff := cmp.Diff(spec.ImagePullSecrets, pull.Spec.ImagePullSecrets); diff != "" ||
		pull.Spec.Tolerations[0].Key != "dedicated" || len(pull.Labels) != 1 {
		t.Errorf("the pre-pull pod has the labels %v, the tolerations %v, and pull secrets (-want +got):\n%s",
			pull.Labels, pull.Spec.Tolerations, diff)
	}
}

func TestPullPolicyIsExplainedSetAndNeverLeftWithoutAnImage(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	deployment := lab.Deployment("web", s.pinned(s.first), 1)
	deployment.Spec.Template.Spec.Containers[0].ImagePullPolicy = corev1.PullAlways
	s.Create(deployment, s.track(v1alpha1.KindDeployment))
	s.WaitForCondition("web", v1alpha1.ConditionNodeCacheUsed, metav1.ConditionFalse, v1alpha1.ReasonPullPolicyAlways)

	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.PullPolicy = corev1.PullNever })
	s.WaitForCondition("web", v1alpha1.ConditionNodeCacheUsed, metav1.ConditionTrue, "")
	s.waitHealthy(s.first)

	second := s.push(lab.Good())
	s.waitFault(v1alpha1.ReasonPullPolicyNever, "rollout.prePull")
	s.waitDeployed(s.pinned(s.first))

	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.PrePull = true })
	s.waitHealthy(second)
	s.waitNoPulls()
}
