package faults

import (
	"fmt"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// Each watched namespace has an informer of its own, and all call the same handlers.
func TestAnOperatorForSeveralNamespacesRestartsWithoutARace(t *testing.T) {
	registry := lab.StartRegistry(t, lab.RegistryOptions{})
	var namespaces []*lab.Namespace
	var names []string
	for range 4 {
		ns := cluster.Namespace(t)
		ns.Create(lab.Track(web, registry.Ref(imageOf(web))))
		namespaces, names = append(namespaces, ns), append(names, ns.Name)
	}
	pinEverywhere := func() {
		digest := registry.Push(imageOf(web), lab.Image{})
		for _, ns := range namespaces {
			lab.WaitFor(ns, web, "the pin", func(track *v1alpha1.ImageTrack) error {
				if pin := track.Status.Pin; pin == nil || pin.Digest != digest {
					return fmt.Errorf("it is %+v", pin)
				}
				return nil
			})
		}
	}
	operator := cluster.StartOperator(t, "--watch-namespaces="+strings.Join(names, ","))
	pinEverywhere()
	operator.Restart()
	pinEverywhere()
}
