package e2e_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// Two tracks stay on their first pin while the tag moves on and the registry
// collects garbage. Only one of them has retention.
func TestANewPodOfARetainedPinStartsAfterGarbageCollection(t *testing.T) {
	t.Parallel()
	ns, registry := cluster.Namespace(t), lab.StartDistribution(t, lab.DistributionOptions{})
	ns.StartOperator()
	pins := map[string]image.Digest{}
	for name, retention := range map[string]*v1alpha1.Retention{"retained": {}, "exposed": nil} {
		ref := registry.Ref(name + ":dev")
		pins[name] = registry.Push(name+":dev", lab.Image{Runnable: true, Platforms: []string{"linux/amd64", "linux/arm64"}})
		deployment, track := lab.Deployment(name, ref, 0), lab.Track(name, ref)
		deployment.Spec.Template.Spec.Containers[0].ImagePullPolicy = corev1.PullAlways
		track.Spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: "Deployment", Name: name}}
		track.Spec.Retention, track.Spec.Hold = retention, pins[name]
		ns.Create(deployment, track)
	}
	scale := func(name string, replicas int32) {
		lab.Update(ns, name, func(d *appsv1.Deployment) { d.Spec.Replicas = &replicas })
	}
	for name := range pins {
		ns.WaitForCondition(name, v1alpha1.ConditionReady, metav1.ConditionTrue, "")
		scale(name, 1)
	}
	for name, pin := range pins {
		ns.WaitForPods(name, 1, registry.Pinned(name+":dev", pin))
		registry.Push(name+":dev", lab.Image{})
	}
	ns.WaitForCondition("retained", v1alpha1.ConditionRetained, metav1.ConditionTrue, "")

	registry.GarbageCollect()
	scale("retained", 2)
	scale("exposed", 2)
	ns.WaitForPods("retained", 2, registry.Pinned("retained:dev", pins["retained"]))
	ns.WaitForCondition("retained", v1alpha1.ConditionPinAvailable, metav1.ConditionTrue, "")

	ns.WaitForCondition("exposed", v1alpha1.ConditionPinAvailable, metav1.ConditionFalse, v1alpha1.ReasonDigestMissing)
	lab.Eventually(t, "the new pod of the other track to fail, although the node has its image", func() error {
		pods := ns.Pods("exposed")
		for _, pod := range pods {
			for _, container := range pod.Status.ContainerStatuses {
				if waiting := container.State.Waiting; waiting != nil &&
					(waiting.Reason == "ErrImagePull" || waiting.Reason == "ImagePullBackOff") {
					return nil
				}
			}
		}
		return fmt.Errorf("none of %d pods fails to pull", len(pods))
	})
	scale("exposed", 0)
	scale("retained", 0)
}
