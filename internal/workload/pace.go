package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/plaintext"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// A pace is saved in labels. Annotations would not do: a Deployment's are copied
// to its ReplicaSets, and kubectl rollout undo replaces them with such a copy.

func encodePace(p rollout.Pace) string {
	text := fmt.Sprintf("%s_%s_%s_%d_%d", p.Type, &p.Surge, &p.Unavailable, p.MinReady, p.Deadline)
	return strings.ReplaceAll(text, "%", "pct")
}

func decodePace(label string) (p rollout.Pace, ok bool) {
	var surge, unavailable string
	_, err := fmt.Sscan(strings.NewReplacer("pct", "%", "_", " ").Replace(label), &p.Type, &surge, &unavailable, &p.MinReady, &p.Deadline)
	p.Surge, p.Unavailable = intstr.Parse(surge), intstr.Parse(unavailable)
	return p, err == nil
}

// ownPace is the pace that the user wants: the saved one, with each field that they have changed since.
func ownPace(object metav1.Object, live rollout.Pace) rollout.Pace {
	own, saved := decodePace(object.GetLabels()[v1alpha1.LabelSavedPace])
	if !saved {
		return live
	}
	ours, noted := decodePace(object.GetLabels()[v1alpha1.LabelPace])
	if !noted {
		return own
	}
	keepEdit(&own.Type, ours.Type, live.Type)
	keepEdit(&own.Surge, ours.Surge, live.Surge)
	keepEdit(&own.Unavailable, ours.Unavailable, live.Unavailable)
	keepEdit(&own.MinReady, ours.MinReady, live.MinReady)
	keepEdit(&own.Deadline, ours.Deadline, live.Deadline)
	return own
}

func keepEdit[T comparable](own *T, ours, live T) {
	if live != ours {
		*own = live
	}
}

func describePace(w *rollout.Workload, object metav1.Object, live rollout.Pace) {
	w.Paced = &rollout.Paced{Live: live, Own: ownPace(object, live)}
	w.MinReady = seconds(w.Paced.Own.MinReady)
	if Steered(object) {
		w.Steerer = cmp.Or(object.GetLabels()[v1alpha1.LabelSteerer], unknownSteerer)
	}
}

func savePace(meta *metav1.ObjectMeta, own rollout.Pace, s rollout.Steering) {
	metav1.SetMetaDataLabel(meta, v1alpha1.LabelSavedPace, encodePace(own))
	metav1.SetMetaDataLabel(meta, v1alpha1.LabelPace, encodePace(s.Pace))
	if s.Track != "" {
		metav1.SetMetaDataLabel(meta, v1alpha1.LabelSteerer, steererLabel(s.Track))
	}
}

func forgetPace(meta *metav1.ObjectMeta, fields ...string) error {
	for _, label := range []string{v1alpha1.LabelSavedPace, v1alpha1.LabelPace, v1alpha1.LabelSteerer} {
		delete(meta.Labels, label)
	}
	var paths []fieldpath.Path
	for _, field := range fields {
		paths = append(paths, dotted(field))
	}
	return disown(meta, paths...)
}

// declarerOf finds a client whose manifest holds a field. Owning it does not show that by itself: whoever
// creates a workload owns its defaults too, except by server-side apply. Helm is believed for other values.
func (all owners) declarerOf(field string, isDefault, lastApplied bool) string {
	for _, o := range all.of(dotted(field)) {
		helm := o.Manager == "helm" || o.Manager == "helm-controller"
		if o.Operation == metav1.ManagedFieldsOperationApply || helm && !isDefault {
			return plaintext.Line(o.Manager, 128)
		}
	}
	if lastApplied {
		return "kubectl apply or Argo CD"
	}
	return ""
}

// lastApplied is the manifest that a client-side apply has left on an object, or an empty one.
func lastApplied[T any](object metav1.Object) (manifest T) {
	_ = json.Unmarshal([]byte(object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &manifest) // Without it, nothing is declared.
	return manifest
}
