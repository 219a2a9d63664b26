package rollout

import (
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// checkNodeCache finds out whether pods contact the registry at every start.
// Admission can overrule the template: its pods show that, and failing those a
// dry run does, once for each template.
func (p *planner) checkNodeCache(t *party) {
	if len(p.step.Edits) > 0 {
		return
	}
	status := &t.Status
	hash := sha256.New()
	for _, c := range t.containers {
		_, _ = fmt.Fprintln(hash, c.Name, c.Image, c.PullPolicy) // A hash never fails.
	}
	template := fmt.Sprintf("%x", hash.Sum(nil)[:6])

	if i := slices.IndexFunc(t.containers, func(c *Container) bool { return c.PullPolicy == corev1.PullAlways }); i >= 0 {
		status.NodeCache, status.NodeCacheChecked = t.alwaysPulls(t.containers[i]), template
		return
	}
	var admitted map[string]corev1.PullPolicy
	switch witness := p.witness(); {
	case witness != nil:
		admitted = map[string]corev1.PullPolicy{}
		for _, c := range witness.Containers {
			admitted[c.Name] = c.PullPolicy
		}
	case status.NodeCacheChecked == template:
		return
	case p.Admitted == nil:
		p.step.DryRun = true
		return
	default:
		admitted = p.Admitted.PullPolicies
	}
	status.NodeCache, status.NodeCacheChecked = nil, template
	if i := slices.IndexFunc(t.containers, func(c *Container) bool { return admitted[c.Name] == corev1.PullAlways }); i >= 0 {
		status.NodeCache = &v1alpha1.Finding{Reason: v1alpha1.ReasonOverriddenByAdmission, Message: fmt.Sprintf(
			"admission, such as the AlwaysPullImages plugin, turns imagePullPolicy %s of container %s into Always, "+
				"so every start needs the registry. Only the cluster's administrator can change that: "+
				"set spec.retention to keep pins pullable",
			t.containers[i].PullPolicy, t.containers[i].Name)}
	}
}

func (t *party) alwaysPulls(c *Container) *v1alpha1.Finding {
	remedy := "set rollout.pullPolicy to IfNotPresent"
	if t.viaGit() {
		remedy = "set it to IfNotPresent in the manifest"
	}
	return &v1alpha1.Finding{Reason: v1alpha1.ReasonPullPolicyAlways, Message: fmt.Sprintf(
		"container %s has imagePullPolicy Always, which is also the default for the tag latest, so every start needs the registry. "+
			"A pinned image does not need that: %s", c.Name, remedy)}
}

// witness returns the newest pod that is known to come from the current template.
func (p *planner) witness() (newest *Pod) {
	w := &p.Workload
	for i := range p.Pods {
		pod := &p.Pods[i]
		current := w.Complete || w.StatefulSet != nil && pod.Revision == w.StatefulSet.UpdateRevision
		if w.Observed && current && !pod.terminating() && (newest == nil || pod.Created.After(newest.Created)) {
			newest = pod
		}
	}
	return newest
}
