package rollout_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/internal/rollout"
)

func TestAnImageVolumeIsBlamedOnlyForWhatItCanCause(t *testing.T) {
	for name, test := range map[string]struct {
		container string
		waiting   corev1.ContainerStateWaiting
		blamed    bool
	}{
		"its reader crashes":    {"reader", corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}, true},
		"another crashes":       {"other", corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}, false},
		"it cannot be pulled":   {"reader", corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: `"model:dev": not found`}, true},
		"its reader's own pull": {"reader", corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: `"server:1": not found`}, false},
	} {
		pod := rollout.NewPod(&corev1.Pod{
			Spec: corev1.PodSpec{
				Containers: []corev1.Container{{Name: "other"}, {Name: "reader", VolumeMounts: []corev1.VolumeMount{{Name: "model"}}}},
				Volumes: []corev1.Volume{
					{Name: "model", VolumeSource: corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: "model:dev"}}},
				},
			},
			Status: corev1.PodStatus{
				ContainerStatuses: []corev1.ContainerStatus{{Name: test.container, State: corev1.ContainerState{Waiting: &test.waiting}}},
			},
		})
		if fault, _ := rollout.Diagnose(&pod, time.Time{}); slices.Contains(fault.Containers, "volume/model") != test.blamed {
			t.Errorf("%s: the fault is %+v", name, fault)
		}
	}
}
