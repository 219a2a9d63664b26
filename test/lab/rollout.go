package lab

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/memory"
)

// WaitForWorkloads waits until a track's status has workloads, and all pass the check.
func (ns *Namespace) WaitForWorkloads(track, what string, check func(*v1alpha1.WorkloadStatus) bool) {
	ns.t.Helper()
	WaitFor(ns, track, what, func(track *v1alpha1.ImageTrack) error {
		entries := track.Status.Workloads
		if len(entries) == 0 || slices.ContainsFunc(entries, func(w v1alpha1.WorkloadStatus) bool { return !check(&w) }) {
			return fmt.Errorf("the workloads are %+v", entries)
		}
		return nil
	})
}

// WaitForHealthy waits until a track's workloads are healthy on the digest, and it is Ready.
func (ns *Namespace) WaitForHealthy(track string, digest image.Digest) {
	ns.t.Helper()
	ns.WaitForWorkloads(track, "healthy workloads on "+digest.Short(), func(w *v1alpha1.WorkloadStatus) bool {
		return w.Digest == digest && w.Phase == v1alpha1.PhaseHealthy
	})
	ns.WaitForCondition(track, v1alpha1.ConditionReady, metav1.ConditionTrue, "")
}

// WaitForRelease waits until nothing is left of the operator's steering of a
// StatefulSet, which must then have the strategy.
func (ns *Namespace) WaitForRelease(name string, want appsv1.StatefulSetUpdateStrategy) {
	ns.t.Helper()
	set := WaitFor(ns, name, "its own strategy", func(set *appsv1.StatefulSet) error {
		for key := range set.Annotations {
			if strings.HasPrefix(key, "imagetrack.dev/") && !memory.Holds(key) {
				return fmt.Errorf("it has %s", key)
			}
		}
		return nil
	})
	if diff := cmp.Diff(want, set.Spec.UpdateStrategy); diff != "" {
		ns.t.Fatalf("strategy (-want +got):\n%s", diff)
	}
	for _, entry := range set.ManagedFields {
		if entry.Manager == v1alpha1.FieldManager && strings.Contains(entry.FieldsV1.String(), "updateStrategy") {
			ns.t.Fatalf("imagetrack still owns %s", entry.FieldsV1)
		}
	}
}

// Partition returns a rolling update strategy. That of 0 is a StatefulSet's default.
func Partition(partition int32) appsv1.StatefulSetUpdateStrategy {
	return appsv1.StatefulSetUpdateStrategy{
		Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition},
	}
}

// WantCreatedOn waits for as many pods on an image as are named, which must be just those, in that order.
func (l *PodLog) WantCreatedOn(t T, image string, want ...string) {
	t.Helper()
	Eventually(t, "the pod log", func() error {
		if got := l.CreatedOn(image); len(got) < len(want) {
			return fmt.Errorf("only %v were created on %s", got, image)
		}
		return nil
	})
	if diff := cmp.Diff(want, l.CreatedOn(image)); diff != "" {
		t.Fatalf("pods created on %s (-want +got):\n%s", image, diff)
	}
}

// WaitForOwnPace waits until nothing is left of the operator's containing of a Deployment or DaemonSet, and returns it.
func WaitForOwnPace[O any, P interface {
	*O
	client.Object
}](ns *Namespace, name string) P {
	ns.t.Helper()
	return WaitFor(ns, name, "its own pace", func(object P) error {
		for key := range object.GetLabels() {
			if strings.HasPrefix(key, "imagetrack.dev/") {
				return fmt.Errorf("it has %s", key)
			}
		}
		for _, entry := range object.GetManagedFields() {
			if fields := entry.FieldsV1.String(); entry.Manager == v1alpha1.FieldManager && paceField.MatchString(fields) {
				return fmt.Errorf("imagetrack still owns %s", fields)
			}
		}
		return nil
	})
}

var paceField = regexp.MustCompile(`f:(strategy|updateStrategy|minReadySeconds|progressDeadlineSeconds)`)
