package scaffold

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// Workload is a Deployment, StatefulSet, DaemonSet or CronJob.
type Workload struct {
	metav1.ObjectMeta
	Kind v1alpha1.WorkloadKind
	Pod  corev1.PodSpec
}

func (w *Workload) String() string {
	if w.Namespace == "" {
		return string(w.Kind) + " " + w.Name
	}
	return string(w.Kind) + " " + w.Namespace + "/" + w.Name
}

// containers has one for each image volume too.
func (w *Workload) containers() []corev1.Container {
	all := slices.Concat(w.Pod.InitContainers, w.Pod.Containers)
	for _, v := range w.Pod.Volumes {
		if v.Image != nil {
			all = append(all,
				corev1.Container{Name: rollout.VolumeName(v.Name), Image: v.Image.Reference, ImagePullPolicy: v.Image.PullPolicy})
		}
	}
	return all
}

// applier names the tool that applies the workload again, and so would undo a patch.
func (w *Workload) applier() string {
	switch {
	case w.Labels["kustomize.toolkit.fluxcd.io/name"] != "", w.Labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case w.Annotations["argocd.argoproj.io/tracking-id"] != "", w.Labels["argocd.argoproj.io/instance"] != "":
		return "Argo CD"
	default:
		return ""
	}
}

// Patch makes the draft's track patch a workload.
func (d *Draft) Patch(w *Workload) {
	if !d.patches(w) {
		d.Track.Spec.Workloads = append(d.Track.Spec.Workloads, v1alpha1.WorkloadSelector{Kind: w.Kind, Name: w.Name})
	}
	if applier := w.applier(); applier != "" {
		d.Notef("%s applies %s/%s and would undo a patch: add spec.git, so that pins go to its repository.", applier, w.Kind, w.Name)
	}
}

func (d *Draft) patches(w *Workload) bool {
	return slices.Contains(d.Track.Spec.Workloads, v1alpha1.WorkloadSelector{Kind: w.Kind, Name: w.Name})
}
