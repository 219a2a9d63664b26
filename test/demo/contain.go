package main

import (
	"fmt"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

const (
	shop     = "shop:dev"
	shopPods = 8
)

const shopTrack = `apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata: {name: shop}
spec:
  image: %s
  interval: 1s
  registry: {insecure: true}
  workloads: [{kind: Deployment, name: shop}]
  rollout: {contain: true, soak: 4s, onFailure: Rollback}
`

func (d *demo) containADeployment() {
	heading("A Deployment of eight is contained too, and rolled back")
	first := d.push(shop, lab.Good())
	good := d.registry.Pinned(shop, first)
	d.ns.Create(lab.Deployment("shop", good, shopPods))
	d.ns.WaitForPods("shop", shopPods, good)
	manifest := fmt.Sprintf(shopTrack, d.registry.Ref(shop))
	show("kubectl apply -f - <<EOF", manifest+"EOF")
	d.ns.Apply(manifest)
	d.ns.WaitForHealthy("shop", first)

	pods := d.cluster.LogPods(d.t, d.ns.Name, "app=shop")
	bad := d.push(shop, lab.CrashAfter(badLifetime))
	d.watchPods("shop", "the rollback", func(track *v1alpha1.ImageTrack) bool { return len(track.Status.Rejected) > 0 })
	d.ns.WaitForHealthy("shop", first)
	d.kubectl("get", "imagetrack", "shop")

	reached, stopped := len(pods.CreatedOn(d.registry.Pinned(shop, bad))), pods.Stopped(good)
	if reached != 1 || stopped > 0 {
		d.t.Fatalf("the bad build reached %d pods, and %d good ones stopped", reached, stopped)
	}
	fmt.Printf("\nIt reached %d extra pod, and all %d good ones served throughout.\n", reached, shopPods)
}
