package doctor

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/memory"
)

// The problems of a workload that Helm has installed.
const (
	ProblemHelmConflict      = "HelmConflict"
	ProblemHelmUndoesPin     = "HelmUndoesPin"
	ProblemPartitionDeclared = "PartitionDeclared"
)

// Policy says whether the admission policy keeps a cluster's pins.
type Policy int

// What can be known of the admission policy.
const (
	PolicyUnknown Policy = iota
	// PolicyUnserved means that the API server has no MutatingAdmissionPolicies.
	PolicyUnserved
	PolicyMissing
	PolicyInstalled
)

// Release is what is known about the Helm release that a workload belongs to.
type Release struct {
	Name   string
	Policy Policy
	// Live is the workload in the cluster. Stored is what the deployed revision has for it, or nil if that could not be read.
	Live, Stored metav1.Object
}

func (e *examination) helm() {
	release := e.Release
	if release == nil {
		return
	}
	patched := slices.ContainsFunc(e.Tracks, func(t *v1alpha1.ImageTrack) bool { return t.Spec.Git == nil })
	e.helmConflict(patched)
	if patched {
		e.helmUndoesPin()
	}
	if len(e.Tracks) > 0 {
		e.helmPartition()
	}
}

func (e *examination) helmConflict(patched bool) {
	ours := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == v1alpha1.FieldManager }
	// A track with git owns the partition while it steers, and nothing else.
	if len(e.Tracks) > 0 && !patched || !slices.ContainsFunc(e.Release.Live.GetManagedFields(), ours) {
		return
	}
	remedy := "Upgrade or start the operator, which gives them up without restarting a pod"
	if !patched {
		remedy = "No track patches it any more: pass --force-conflicts to helm once"
	}
	e.add(Finding{
		Severity: Warning, Problem: ProblemHelmConflict, Remedy: remedy,
		Summary: "imagetrack owns fields of the release " + e.Release.Name + ", so helm upgrade and helm rollback can fail on a conflict",
	}, "metadata.managedFields lists the manager %s", v1alpha1.FieldManager)
}

func (e *examination) helmUndoesPin() {
	release := e.Release
	rendered := release.Stored != nil && len(memory.Read(release.Stored.GetAnnotations()).Kept) > 0
	if rendered || release.Policy == PolicyInstalled {
		return
	}
	const postRenderer = "pass imagetrack's post-renderer (config/helm) to each helm upgrade"
	finding := Finding{
		Severity: Warning, Problem: ProblemHelmUndoesPin,
		Summary: "The release " + release.Name + " has neither the admission policy nor the post-renderer, " +
			"so each upgrade takes the pin out for a moment and restarts a pod",
		Remedy: "Install the admission policy (config/admission, or the chart's value admissionPolicy.enabled), or " + postRenderer,
	}
	if release.Policy == PolicyUnknown || release.Stored == nil {
		finding.Summary = "Unless the release " + release.Name + " has the admission policy or the post-renderer, " +
			"each upgrade takes the pin out for a moment and restarts a pod"
	}
	if release.Policy == PolicyUnserved {
		finding.Remedy = "This cluster cannot run the admission policy: " + postRenderer
	}
	e.add(finding, "the admission policy: %s", map[Policy]string{
		PolicyUnknown:  "it could not be looked for",
		PolicyUnserved: "the API server serves no MutatingAdmissionPolicy",
		PolicyMissing:  "no binding imagetrack-keep-pins is installed",
	}[release.Policy])
	if release.Stored == nil {
		e.add(finding, "the post-renderer: the release's Secret could not be read")
	} else {
		e.add(finding, "the post-renderer: the deployed revision did not go through it")
	}
}

func (e *examination) helmPartition() {
	release := e.Release
	remedy, evidence := "Remove partition from the chart", "Helm was seen to reset it"
	seen := memory.Read(release.Live.GetAnnotations()).PartitionDeclared
	if seen {
		remedy += fmt.Sprintf(", and then run: kubectl -n %s annotate statefulset/%s %s-",
			e.Namespace, e.Name, v1alpha1.AnnotationPartitionDeclared)
	}
	if set, ok := release.Stored.(*appsv1.StatefulSet); ok {
		update := set.Spec.UpdateStrategy.RollingUpdate
		if update == nil || update.Partition == nil {
			return
		}
		evidence = fmt.Sprintf("the deployed revision has spec.updateStrategy.rollingUpdate.partition: %d", *update.Partition)
	} else if !seen {
		return
	}
	e.add(Finding{
		Severity: Warning, Problem: ProblemPartitionDeclared, Remedy: remedy,
		Summary: "The chart of the release " + release.Name + " declares the partition, " +
			"so an upgrade can release the pods that a rollout holds back",
	}, "%s", evidence)
}
