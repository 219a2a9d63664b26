package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"imagetrack.dev/imagetrack/internal/rollout"
)

type daemonSet struct{ *appsv1.DaemonSet }

func (d daemonSet) pace() rollout.Pace {
	pace := rollout.Pace{Type: string(d.Spec.UpdateStrategy.Type), MinReady: d.Spec.MinReadySeconds}
	if update := d.Spec.UpdateStrategy.RollingUpdate; update != nil {
		pace.Surge, pace.Unavailable = ptr.Deref(update.MaxSurge, pace.Surge), ptr.Deref(update.MaxUnavailable, pace.Unavailable)
	}
	return pace
}

func (d daemonSet) describe(w *rollout.Workload, owners owners) {
	s := &d.Status
	w.Observed = s.ObservedGeneration >= d.Generation
	count(w, s.DesiredNumberScheduled, s.CurrentNumberScheduled, s.UpdatedNumberScheduled, s.NumberReady, s.NumberAvailable)
	describePace(w, d, d.pace())
	if w.Paced.Own.Type == rollout.OnDelete {
		w.Held = "its update strategy is OnDelete: delete its pods to update them, or set rollout.contain"
	}
	applied := lastApplied[appsv1.DaemonSet](d).Spec.UpdateStrategy.Type
	w.Paced.Declared.Type = owners.declarerOf("spec.updateStrategy.type", w.Paced.Live.Type == rollout.RollingUpdate, applied != "")
}

// steer changes only the type: a DaemonSet may keep its rollingUpdate under OnDelete.
func (d daemonSet) steer(s rollout.Steering) error {
	savePace(&d.ObjectMeta, ownPace(d, d.pace()), s)
	d.Spec.UpdateStrategy.Type = appsv1.DaemonSetUpdateStrategyType(s.Pace.Type)
	return nil
}

func (d daemonSet) restore() error { return d.steer(rollout.Steering{Pace: ownPace(d, d.pace())}) }

func (d daemonSet) forget() error { return forgetPace(&d.ObjectMeta, "spec.updateStrategy") }

// onTemplate reports whether a DaemonSet made a pod since its template last changed. Its status names no revision.
func onTemplate(pod *corev1.Pod, set metav1.Object) bool {
	generation := set.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
	return generation != "" && pod.Labels["pod-template-generation"] == generation
}
