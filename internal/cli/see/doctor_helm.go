package see

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/internal/cli/cluster"
	"imagetrack.dev/imagetrack/internal/doctor"
	"imagetrack.dev/imagetrack/internal/helm"
	"imagetrack.dev/imagetrack/internal/workload"
)

// policyName is that of the admission policy and its binding, in config/admission and in the chart.
const policyName = "imagetrack-keep-pins"

// release gathers what is known about a workload's Helm release, if it has one.
func (v *visit) release(ctx context.Context, w cluster.Workload, tracked bool) *doctor.Release {
	name := workload.HelmRelease(w.Object)
	if name == "" {
		return nil
	}
	release := &doctor.Release{Name: name, Live: w.Object}
	if !tracked {
		return release
	}
	if v.policy == nil {
		v.policy = new(v.findPolicy(ctx))
	}
	release.Policy = *v.policy
	stored, err := v.stored(ctx, w, name)
	if err != nil {
		v.notes.Printf("note: some evidence is missing: the release %s: %v\n", name, err)
	} else if stored != nil {
		release.Stored = stored
	}
	return release
}

func (v *visit) findPolicy(ctx context.Context) doctor.Policy {
	kind := schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingAdmissionPolicyBinding"}
	mapping, err := v.cluster.RESTMapper().RESTMapping(kind)
	if err == nil {
		binding := &metav1.PartialObjectMetadata{}
		binding.SetGroupVersionKind(mapping.GroupVersionKind)
		err = v.cluster.Get(ctx, client.ObjectKey{Name: policyName}, binding)
	}
	switch {
	case err == nil:
		return doctor.PolicyInstalled
	case apimeta.IsNoMatchError(err):
		return doctor.PolicyUnserved
	case client.IgnoreNotFound(err) == nil:
		return doctor.PolicyMissing
	default:
		v.notes.Printf("note: some evidence is missing: %v\n", err)
		return doctor.PolicyUnknown
	}
}

// stored returns the workload as the release's deployed revision has it, or nil.
func (v *visit) stored(ctx context.Context, w cluster.Workload, release string) (client.Object, error) {
	var secrets corev1.SecretList
	err := v.cluster.List(ctx, &secrets, client.InNamespace(w.Object.GetAnnotations()["meta.helm.sh/release-namespace"]),
		client.MatchingLabels{"owner": "helm", "name": release, "status": "deployed"})
	if err != nil || len(secrets.Items) == 0 {
		return nil, err
	}
	newest := slices.MaxFunc(secrets.Items, func(a, b corev1.Secret) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return helm.Stored(newest.Data["release"], workload.Key{Namespace: w.Object.GetNamespace(), Kind: w.Kind, Name: w.Object.GetName()})
}
