package doctor

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"imagetrack.dev/imagetrack/internal/rollout"
)

// statefulSet returns the pods that fail on an earlier template, whose own faults no longer matter.
func (e *examination) statefulSet() (stuck map[string]bool) {
	set := e.Set
	if set == nil || set.Status.ObservedGeneration < set.Generation {
		return nil
	}
	strategy := set.Spec.UpdateStrategy
	partition, onDelete := rollout.StrategyOf(strategy).Partition, rollout.StrategyOf(strategy).OnDelete
	e.leftSteered(fmt.Sprintf("the strategy is %s with partition %d", strategy.Type, partition))
	outdated := slices.DeleteFunc(slices.Clone(e.Pods), func(p Pod) bool {
		return p.Labels[appsv1.StatefulSetRevisionLabel] == set.Status.UpdateRevision || p.DeletionTimestamp != nil
	})
	stuck = map[string]bool{}
	for _, pod := range outdated {
		held := rollout.Index(e.Name, &set.Spec, pod.Name) < partition
		switch ready := rollout.NewPod(pod.Pod).Ready; {
		case !ready && (set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement || held || onDelete):
			e.stuck(pod, held, partition)
			stuck[pod.Name] = true
		case e.Steered:
		case held:
			e.add(Finding{
				Severity: Warning, Problem: ProblemUpdateHeld,
				Summary: fmt.Sprintf("The partition %d keeps pods on an earlier template.", partition),
				Remedy:  "Lower spec.updateStrategy.rollingUpdate.partition to update them.",
			}, "pod %s runs %s", pod.Name, pod.images())
		case onDelete:
			e.add(Finding{
				Severity: Warning, Problem: ProblemUpdateHeld, Summary: "The update strategy OnDelete keeps pods on an earlier template.",
				Remedy: "Delete them, one at a time, to update them.",
			}, "pod %s runs %s", pod.Name, pod.images())
		}
	}
	return stuck
}

func (e *examination) stuck(pod Pod, held bool, partition int32) {
	f := Finding{
		Severity: Error, Problem: ProblemStatefulSetStuck,
		Summary: "The template has changed and nothing happens: " +
			"the StatefulSet's controller does not replace a failing pod that is on an earlier revision.",
		Remedy: fmt.Sprintf("Run kubectl delete pod %s -n %s.", pod.Name, e.Namespace),
	}
	if e.Set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement {
		f.Summary += " Under OrderedReady it waits for that pod to become Ready."
	}
	if held {
		f.Remedy = fmt.Sprintf("The pod is below the partition %d, so if it is deleted it returns on the earlier revision: "+
			"lower the partition first, which also releases the pods above it. Then run kubectl delete pod %s -n %s.",
			partition, pod.Name, e.Namespace)
	}
	for _, budget := range e.Budgets {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err == nil && selector.Matches(labels.Set(pod.Labels)) && budget.Status.DisruptionsAllowed == 0 {
			f.Remedy += " Delete rather than evict: the PodDisruptionBudget " + budget.Name + " refuses an eviction."
		}
	}
	f.Remedy += " A track with rollout.repair does this by itself."
	cause := "it is not Ready"
	if fault, faulty := pod.fault(e.now); faulty {
		cause = fault.Cause
	}
	e.add(f, "pod %s is on revision %s with %s, the template is revision %s; %s",
		pod.Name, pod.Labels[appsv1.StatefulSetRevisionLabel], pod.images(), e.Set.Status.UpdateRevision, cause)
}

func (p Pod) images() string {
	var images []string
	for _, c := range p.containers() {
		images = append(images, c.Image)
	}
	return strings.Join(slices.Compact(images), ", ")
}
