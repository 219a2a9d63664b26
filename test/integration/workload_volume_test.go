package integration

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestAnImageVolumeIsPinnedAndItsUndoIsRespected(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.registry.Tag("team/app:stable", s.first)
	deployment := lab.Deployment("web", s.registry.Ref("team/app:stable"), 1)
	spec := &deployment.Spec.Template.Spec
	source := &corev1.ImageVolumeSource{Reference: s.registry.Ref(devTag), PullPolicy: corev1.PullIfNotPresent}
	spec.Volumes = []corev1.Volume{{Name: "app", VolumeSource: corev1.VolumeSource{Image: source}}}
	spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "app", MountPath: "/data"}}
	s.Create(deployment, s.track(v1alpha1.KindDeployment))
	s.waitHealthy(s.first)

	second := s.push(lab.Good())
	s.waitHealthy(second)
	want := deployment.Spec.Template.Spec.DeepCopy()
	want.Volumes[0].Image.Reference = s.pinned(second)
	if diff := cmp.Diff(*want, lab.Get[appsv1.Deployment](s.Namespace, "web").Spec.Template.Spec); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	s.Kubectl("rollout", "undo", "deployment/web")
	s.waitHealthy(s.first)
	if rejected := s.Track("web").Status.Rejected; len(rejected) != 1 || rejected[0].Digest != second {
		t.Errorf("rejected are %v", rejected)
	}
}
