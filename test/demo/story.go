package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

const (
	dashboard     = "dashboard:dev"
	dashboardFile = "apps/dashboard.yaml"
	queue         = "queue:dev"
	replicas      = 4
	// The bad build dies well within the tracks' soak.
	badLifetime = 2 * time.Second
)

const dashboardManifest = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: dashboard
spec:
  selector:
    matchLabels: {app: dashboard}
  template:
    metadata:
      labels: {app: dashboard}
    spec:
      containers:
        - name: dashboard
          image: %s # comments stay
          ports: [{containerPort: 8080}]
`

const tracks = `apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata: {name: dashboard}
spec:
  image: %s
  interval: 1s
  registry: {insecure: true}
  git: {url: %q}
---
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata: {name: queue}
spec:
  image: %s
  interval: 1s
  registry: {insecure: true}
  workloads: [{kind: StatefulSet, name: queue}]
  rollout: {soak: 4s, repairAfter: 2s}
`

func (d *demo) applyTracks() {
	heading("Two tracks: one writes to Git, the other to a StatefulSet of four pods")
	first := d.push(dashboard, lab.Good())
	running := d.registry.Pinned(queue, d.push(queue, lab.Good()))
	d.ns.Create(lab.StatefulSet("queue", running, replicas))
	d.ns.WaitForPods("queue", replicas, running)

	manifest := fmt.Sprintf(tracks, d.registry.Ref(dashboard), d.repo.URL, d.registry.Ref(queue))
	show("kubectl apply -f - <<EOF", manifest+"EOF")
	d.ns.Apply(manifest)
	d.repo.WaitFor(dashboardFile, string(first))
	d.ns.WaitForCondition("queue", v1alpha1.ConditionReady, metav1.ConditionTrue, "")
}

func (d *demo) moveTheTags() {
	heading("A new build of the dashboard becomes a commit")
	d.repo.WaitFor(dashboardFile, string(d.push(dashboard, lab.Good())))
	show("git show", d.repo.Git("show", "--unified=1", "--format=Author: %an%n%n%w(0,4,4)%B"))

	heading("A new build of the queue reaches the StatefulSet, one pod at a time")
	d.rollOut(d.push(queue, lab.Good()))
	d.kubectl("get", "statefulset", "queue", "-o", "wide")
	d.kubectl("get", "imagetracks")
}

func (d *demo) pushABadBuild() {
	heading("A bad build turns Ready, and dies two seconds later")
	bad := d.push(queue, lab.CrashAfter(badLifetime))
	d.watchPods("queue", "the rollout to fail", func(track *v1alpha1.ImageTrack) bool {
		return len(track.Status.Workloads) == 1 && track.Status.Workloads[0].Phase == v1alpha1.PhaseFailed
	})
	d.ns.WaitForCondition("queue", v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonRolloutFailed)
	d.kubectl("get", "imagetrack", "queue")

	reached := 0
	for _, pod := range d.ns.Pods("queue") {
		if strings.HasSuffix(pod.Spec.Containers[0].Image, string(bad)) {
			reached++
		}
	}
	if reached != 1 {
		d.t.Fatalf("the bad build reached %d pods, not one", reached)
	}
	fmt.Printf("\nIt reached %d pod of %d, and goes no further.\n", reached, replicas)
}

func (d *demo) pushAFix() {
	heading("The next good build replaces the crashing pod, and then the others")
	d.rollOut(d.push(queue, lab.Good()))
	d.kubectl("get", "imagetracks")
}

// push moves a tag to a new build, once the node knows how that behaves.
func (d *demo) push(name string, behaviour lab.Behaviour) image.Digest {
	digest := d.registry.Push(name+"-next", lab.Image{})
	d.nodes.Behave(digest, behaviour)
	d.registry.Tag(name, digest)
	fmt.Printf("Pushed %s, %s\n", name, digest.Short())
	return digest
}

func (d *demo) rollOut(digest image.Digest) {
	d.watchPods("queue", "the rollout to end", func(track *v1alpha1.ImageTrack) bool {
		history := track.Status.History
		return len(history) > 0 && history[0].Digest == digest && history[0].Outcome == v1alpha1.OutcomeHealthy
	})
	d.ns.WaitForPods("queue", replicas, d.registry.Pinned(queue, digest))
}

// watchPods prints a line whenever one of a workload's pods changes, until its
// track is done.
func (d *demo) watchPods(name, what string, done func(*v1alpha1.ImageTrack) bool) {
	start, shown := time.Now(), d.podStates(name)
	lab.Eventually(d.t, what, func() error {
		finished, states := done(d.ns.Track(name)), d.podStates(name)
		for _, pod := range slices.Backward(slices.Sorted(maps.Keys(states))) {
			if states[pod] != shown[pod] {
				fmt.Printf("%5.0fs  %s  %s\n", time.Since(start).Seconds(), pod, states[pod])
			}
		}
		maps.Copy(shown, states)
		if !finished {
			return fmt.Errorf("the pods are %v", states)
		}
		return nil
	})
}

// podStates maps the pods that have started to their digests and states.
func (d *demo) podStates(name string) map[string]string {
	states := map[string]string{}
	for _, pod := range d.ns.Pods(name) {
		if pod.DeletionTimestamp != nil || len(pod.Status.ContainerStatuses) == 0 {
			continue
		}
		_, digest, _ := strings.Cut(pod.Spec.Containers[0].Image, "@")
		state := "Ready"
		if !lab.PodReady(&pod) {
			state = "crashed"
		}
		states[pod.Name] = image.Digest(digest).Short() + "  " + state
	}
	return states
}
