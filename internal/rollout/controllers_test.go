package rollout_test

import (
	"cmp"
	"slices"
	"time"
)

// replicaSet is what a Deployment's controller keeps for one template.
type replicaSet struct {
	template template
	replicas int32
	minReady time.Duration
}

// rate is the part of a Deployment's or DaemonSet's spec that paces it.
type rate struct {
	surge, unavailable int32
	minReady           time.Duration
}

// live lists a template's pods that are not terminating, those first that a ReplicaSet would give up first.
func (c *cluster) live(t template) []int32 {
	indexes := slices.DeleteFunc(c.indexes(), func(i int32) bool { return c.pods[i].template != t || !c.pods[i].gone.IsZero() })
	slices.SortStableFunc(indexes, func(a, b int32) int { return c.pods[b].changed.Compare(c.pods[a].changed) })
	down := slices.DeleteFunc(slices.Clone(indexes), func(i int32) bool { return c.pods[i].ready })
	return append(down, slices.DeleteFunc(indexes, func(i int32) bool { return !c.pods[i].ready })...)
}

func (c *cluster) available(set *replicaSet) (n int32) {
	for _, index := range c.live(set.template) {
		if pod := c.pods[index]; pod.ready && c.now.Sub(pod.changed) >= set.minReady {
			n++
		}
	}
	return n
}

// runDeployment is one sync of a Deployment and then of its ReplicaSets, as of Kubernetes 1.34.
func (c *cluster) runDeployment() {
	at := slices.IndexFunc(c.sets, func(s *replicaSet) bool { return s.template == c.template })
	if at < 0 {
		at, c.sets = len(c.sets), append(c.sets, &replicaSet{template: c.template})
	}
	// Only the newest ReplicaSet follows the Deployment's minReadySeconds.
	newest := c.sets[at]
	newest.minReady = c.rate().minReady
	if c.scaledFor != c.replicas {
		c.scaleProportionally(newest)
	} else {
		c.rollDeployment(newest)
	}
	for _, set := range c.sets {
		live := c.live(set.template)
		for _, index := range live[:max(len(live)-int(set.replicas), 0)] {
			c.onReplace(index)
			c.delete(index)
		}
		for range int(set.replicas) - len(live) {
			index := int32(c.created)
			c.create(index, set.template)
			c.onCreate(index, set.template)
		}
	}
}

func (c *cluster) wanted() (total int32) {
	for _, set := range c.sets {
		total += set.replicas
	}
	return total
}

func (c *cluster) scaleProportionally(newest *replicaSet) {
	c.scaledFor = c.replicas
	active := slices.DeleteFunc(slices.Clone(c.sets), func(s *replicaSet) bool { return s.replicas == 0 })
	if len(active) <= 1 {
		cmp.Or(append(active, newest)...).replicas = c.replicas
		return
	}
	slices.SortStableFunc(active, func(a, b *replicaSet) int { return cmp.Compare(b.replicas, a.replicas) })
	before, allowed := c.wanted(), min(c.replicas, 1)*(c.replicas+c.rate().surge)
	for _, set := range active {
		set.replicas = (2*set.replicas*allowed + before) / (2 * before)
	}
	active[0].replicas = max(active[0].replicas+allowed-c.wanted(), 0)
}

func (c *cluster) rollDeployment(newest *replicaSet) {
	rate := c.rate()
	if grow := min(c.replicas+rate.surge-c.wanted(), c.replicas-newest.replicas); grow > 0 || newest.replicas > c.replicas {
		newest.replicas = min(newest.replicas+max(grow, 0), c.replicas)
		return
	}
	least := c.replicas - min(rate.unavailable, c.replicas)
	spare := c.wanted() - least - (newest.replicas - c.available(newest))
	if spare <= 0 {
		return
	}
	old := slices.DeleteFunc(slices.Clone(c.sets), func(s *replicaSet) bool { return s == newest })
	surplus := c.available(newest) - least
	for _, set := range old {
		unhealthy := max(min(spare, set.replicas-c.available(set)), 0)
		set.replicas, spare, surplus = set.replicas-unhealthy, spare-unhealthy, surplus+min(c.available(set), set.replicas-unhealthy)
	}
	for _, set := range old {
		cut := max(min(surplus, set.replicas), 0)
		set.replicas, surplus = set.replicas-cut, surplus-cut
	}
}

// runDaemonSet is one sync of a DaemonSet that has a pod on each of replicas nodes.
func (c *cluster) runDaemonSet() {
	down := int32(0)
	for node := range c.replicas {
		if c.pods[node] == nil {
			c.create(node, c.template)
			c.onCreate(node, c.template)
		}
		if !c.pods[node].up() {
			down++
		}
	}
	for _, node := range c.indexes() {
		switch pod := c.pods[node]; {
		case node >= c.replicas:
			c.delete(node)
		case c.strategy.OnDelete || pod.template == c.template || !pod.gone.IsZero():
		case !pod.ready:
			c.delete(node)
		case down < c.rate().unavailable:
			down++
			c.onReplace(node)
			c.delete(node)
		}
	}
}
