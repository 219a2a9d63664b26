package main

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// selectorFleet has tracks with one Deployment each, and a last one whose selector matches many.
// Kubernetes' controllers roll them out, on simulated nodes.
type selectorFleet struct {
	*fleet

	// wide is the index of the last track, and width the number of its Deployments.
	wide, width int
}

func wideName(i int) string { return fmt.Sprint("wide-", i) }

func (b *bench) newSelectorFleet(t lab.T, width int) *selectorFleet {
	f := &selectorFleet{fleet: b.newFleet(t, 2*b.samples+1, time.Minute, lab.ClusterOptions{}), wide: 2 * b.samples, width: width}
	f.cluster.SimulateNodes(t, 2)
	f.apps = f.namespace("apps")
	labels := map[string]string{"part-of": "wide"}
	f.each(width, func(i int) error {
		deployment := lab.Deployment(wideName(i), f.images.Pinned(imageName(f.wide), f.digests[f.wide]), 1)
		deployment.Labels = labels
		return f.apps.Client.Create(t.Context(), deployment)
	})
	f.create(f.wide+1, func(i int) *v1alpha1.ImageTrack {
		track := f.track(f.apps, i)
		track.Spec.Rollout = &v1alpha1.Rollout{Soak: &metav1.Duration{Duration: time.Second}}
		track.Spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: v1alpha1.KindDeployment}}
		if i == f.wide {
			track.Spec.Workloads[0].Selector = &metav1.LabelSelector{MatchLabels: labels}
			return track
		}
		track.Spec.Workloads[0].Name = track.Name
		f.apps.Create(lab.Deployment(track.Name, f.images.Pinned(imageName(i), f.digests[i]), 1))
		return track
	})
	return f
}

func (b *bench) wideSelector(t lab.T) {
	f := b.newSelectorFleet(t, b.size(200))
	f.waitForDeployments()
	barePatched, bareRolledOut := f.barePatches()
	f.startOperator()
	f.waitUntilHealthy()
	alone := b.meanOf(0, f.lonePatch)
	f.waitUntilHealthy()

	end := f.phase("selector")
	f.operator.API.Reset()
	start := f.moveAndRequest(f.wide)
	f.waitFor("the first patch", func() bool { return len(f.accepted("/deployments/wide-")) > 0 })
	beside := b.meanOf(b.samples, f.lonePatch)
	f.waitUntilHealthy()
	end()

	status := "/imagetracks/" + appName(f.wide) + "/status"
	patches, accepted, sent := f.accepted("/deployments/wide-"), f.accepted(status), f.writesTo(status)
	patched := patches[len(patches)-1].At.Sub(start).Seconds()
	healthy := accepted[len(accepted)-1].At.Sub(start).Seconds()
	with := "One selector matches " + count(f.width) + " Deployments: "
	b.table.add(with+"poll request to last patch", patched, "s", noTarget)
	b.table.add(with+"that against "+quantity(barePatched, "s")+" for as many bare patches", patched/barePatched, "×", 3)
	b.table.add(with+"until status has all of them healthy", healthy, "s", noTarget)
	b.table.add(with+"that against "+quantity(bareRolledOut, "s")+" until bare patches have rolled out", healthy/bareRolledOut, "×", 3)
	b.table.add(with+"status writes", float64(len(sent)), "", 20)
	b.table.add(with+"of those, conflicts", float64(len(sent)-len(accepted)), "", noTarget)
	b.table.add(with+"API requests for each Deployment", float64(f.operator.API.Count("", ""))/float64(f.width), "", noTarget)
	b.addComparison(with+"another track's patch meanwhile", alone, beside)
}

// barePatches moves the last track's tag, and pins it without an operator. It times the patches, and their rollouts.
func (f *selectorFleet) barePatches() (patched, rolledOut float64) {
	f.digests[f.wide] = f.images.move(imageName(f.wide))
	patch := client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil,
		`{"spec":{"template":{"spec":{"containers":[{"name":"app","image":%q}]}}}}`, f.images.Pinned(imageName(f.wide), f.digests[f.wide])))
	start := time.Now()
	f.each(f.width, func(i int) error {
		return f.apps.Client.Patch(f.t.Context(), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: wideName(i)}}, patch)
	})
	patched = time.Since(start).Seconds()
	f.waitForDeployments()
	return patched, time.Since(start).Seconds()
}

// lonePatch times a track from its poll request to the patch of its Deployment.
func (f *selectorFleet) lonePatch(i int) (seconds float64) {
	start := f.moveAndRequest(i)
	var patches []lab.Request
	f.waitFor("the patch", func() bool {
		patches = slices.DeleteFunc(f.accepted("/deployments/"+appName(i)), func(r lab.Request) bool {
			return r.Method != http.MethodPatch || r.At.Before(start)
		})
		return len(patches) > 0
	})
	return patches[0].At.Sub(start).Seconds()
}

func (f *selectorFleet) waitForDeployments() {
	f.waitFor("the Deployments to roll out", func() bool {
		time.Sleep(time.Second)
		var list appsv1.DeploymentList
		must(f.t, f.apps.Client.List(f.t.Context(), &list))
		return !slices.ContainsFunc(list.Items, func(d appsv1.Deployment) bool {
			s := d.Status
			return s.ObservedGeneration != d.Generation || s.Replicas != 1 || s.UpdatedReplicas != 1 || s.AvailableReplicas != 1
		})
	})
}

// waitUntilHealthy waits until each track says that all its Deployments run its tag's digest well.
func (f *selectorFleet) waitUntilHealthy() {
	for i, key := range f.tracks {
		want := 1
		if i == f.wide {
			want = f.width
		}
		lab.Within(f.t, longestWait, key.Name+" to be healthy", func() error {
			healthy := slices.DeleteFunc(f.apps.Track(key.Name).Status.Workloads, func(w v1alpha1.WorkloadStatus) bool {
				return w.Phase != v1alpha1.PhaseHealthy || w.Digest != f.digests[i]
			})
			if len(healthy) < want {
				time.Sleep(500 * time.Millisecond)
				return fmt.Errorf("%d of %d workloads are", len(healthy), want)
			}
			return nil
		})
	}
	f.waitForSilence()
}
