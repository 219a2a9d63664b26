package check

import (
	"slices"
	"strings"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// generated is the alphabet of the hashes and suffixes in the names that Kubernetes makes.
const generated = "[bcdfghjklmnpqrstvwxz2456789]"

// dots keeps a name's dots literal, in a way that needs no escape in any of PromQL's quotes.
var dots = strings.NewReplacer(".", "[.]")

func (s Subject) expand(query, pods string) string {
	return strings.NewReplacer("$pods", pods, "$namespace", s.Track.Namespace, "$workload", s.Workload).Replace(query)
}

// newPods is a pattern of the pods that run the pin.
func (s Subject) newPods() string {
	names := make([]string, len(s.Pods))
	for i, pod := range s.Pods {
		names[i] = dots.Replace(pod.Name)
	}
	if len(names) == 1 {
		return names[0]
	}
	return "(" + strings.Join(names, "|") + ")"
}

// anyPod is a pattern of all the pods that the workload has ever had, most of which are gone.
func (s Subject) anyPod() string {
	// The API server cuts a generated name's prefix to 58 characters, of which a ReplicaSet's hash takes up to 12.
	const longestPrefix, longestWhole = 58, 46
	switch name := s.Workload; {
	case s.Kind == v1alpha1.KindStatefulSet:
		return dots.Replace(name) + "-[0-9]+"
	case len(name) > longestWhole:
		return dots.Replace(name[:min(len(name), longestPrefix)]) + ".+"
	case s.Kind == v1alpha1.KindDeployment:
		return dots.Replace(name) + "-" + generated + "+-" + generated + "{5}"
	default:
		return dots.Replace(name) + "-" + generated + "{5}"
	}
}

// arrival is when the first pod got the pin.
func (s Subject) arrival() time.Time {
	return slices.MinFunc(s.Pods, func(a, b Pod) int { return a.Created.Compare(b.Created) }).Created
}

// soakEnd is when the last of the Ready pods has soaked.
func (s Subject) soakEnd() time.Time {
	var end time.Time
	for _, pod := range s.Pods {
		if pod.Ready && pod.Soaked.After(end) {
			end = pod.Soaked
		}
	}
	return end
}
