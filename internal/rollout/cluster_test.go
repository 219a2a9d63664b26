package rollout_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// behaviour is what a build does. It is the first hex digit of its digest.
type behaviour byte

const (
	good       behaviour = '0'
	crashes    behaviour = '1'
	diesLater  behaviour = '2'
	neverReady behaviour = '3'
	unpullable behaviour = '4'
	// flaps is Ready and unready by turns, each for its lifetime.
	flaps behaviour = '5'
	// outlastsSoak dies like diesLater, but only after longLifetime.
	outlastsSoak behaviour = '6'
	// answersBadly is Ready for good, and only a check can tell.
	answersBadly behaviour = '7'
)

// A build that dies later is Ready for lifetime, which is less than the tests' soak.
const (
	lifetime     = 4 * time.Second
	longLifetime = 40 * time.Second
)

func build(b behaviour, n int) image.Digest {
	return image.Digest(fmt.Sprintf("sha256:%c%011d%052d", b, n, 0))
}

func behaviourOf(d image.Digest) behaviour { return behaviour(d[len("sha256:")]) }

var containerNames = [2]string{"app", "helper"}

func reference(container int, digest image.Digest) image.Ref {
	name := containerNames[container]
	return image.Ref{Name: "r.example/" + name, Repository: image.Repository{Host: "r.example", Path: name}, Tag: "dev", Digest: digest}
}

// template is a pod template: two images and everything else.
type template struct {
	digests [2]image.Digest
	config  int
}

func (t template) works() bool {
	return behaviourOf(t.digests[0]) == good && behaviourOf(t.digests[1]) == good
}

// soaks reports whether it gets through a soak.
func (t template) soaks() bool {
	return !slices.ContainsFunc(t.digests[:], func(d image.Digest) bool { return slices.Contains(badBuilds, behaviourOf(d)) })
}

type simPod struct {
	uid      int
	template template
	created  time.Time
	startup  time.Duration
	// pulled is when the registry answers its node, and warmUp how long it then takes to turn Ready.
	pulled time.Time
	warmUp time.Duration
	// gone is when a terminating pod disappears.
	gone time.Time
	// outage is when its node comes back.
	outage  time.Time
	ready   bool
	changed time.Time
	version int
}

func (p *simPod) up() bool { return p != nil && p.ready && p.gone.IsZero() }

func (p *simPod) container(i int, now time.Time) rollout.PodContainer {
	ref := reference(i, p.template.digests[i])
	c := rollout.PodContainer{Name: containerNames[i], Repository: ref.Repository, Digest: ref.Digest, PullPolicy: "IfNotPresent"}
	start, b := p.created.Add(p.startup), behaviourOf(ref.Digest)
	if start.Before(p.pulled) {
		start = p.pulled
	}
	switch {
	case now.Before(p.pulled):
		c.Waiting, c.Message = "ImagePullBackOff", "503 Service Unavailable: upstream not found"
	case now.Before(start):
		c.Waiting = "ContainerCreating"
	case b == unpullable:
		c.Waiting, c.Message = "ImagePullBackOff", ref.String()+": not found"
	case b == good || b == neverReady || b == answersBadly:
		c.Started, c.Ready = start, b != neverReady && now.Sub(start) >= p.warmUp
	case b == flaps:
		c.Started, c.Ready = start, now.Sub(start)/lifetime%2 == 0
	default:
		life := map[behaviour]time.Duration{diesLater: lifetime, outlastsSoak: longLifetime}[b]
		for backoff := time.Second; ; backoff = min(2*backoff+time.Second, 5*time.Minute) {
			death := start.Add(life)
			if now.Before(death) {
				c.Started, c.Ready = start, true
				return c
			}
			c.LastExit = rollout.Exit{At: death, Lasted: life, Code: 1}
			if start = death.Add(backoff); now.Before(start) {
				c.Exited = true
				return c
			}
			c.Restarts++
		}
	}
	return c
}

// cluster models one workload with its controller and kubelets, as of Kubernetes 1.34.
type cluster struct {
	kind     v1alpha1.WorkloadKind
	now      time.Time
	ordered  bool
	replicas int32
	template template
	manager  string
	strategy rollout.Strategy
	own      rollout.Strategy
	steerer  string
	// budget is true while a disruption budget forbids taking a pod.
	budget, neverAllowed bool
	// registryBack is when the registry answers nodes again, and warmUp how long a good build takes to turn Ready.
	registryBack time.Time
	warmUp       time.Duration

	// ownRate paces the other kinds. A Deployment has sets, which were last sized for scaledFor replicas.
	ownRate rate
	// pace is in force while the operator steers one of them.
	pace      rollout.Pace
	sets      []*replicaSet
	scaledFor int32

	generation, version int
	status              setStatus
	revisions           map[template]string
	pods                map[int32]*simPod
	created             int

	// delay draws a pod's time to start or to stop.
	delay func() time.Duration
	// onCreate and onReplace see what the controller does.
	onCreate  func(index int32, t template)
	onReplace func(index int32)
}

type setStatus struct {
	observed              int
	current, update       template
	total, updated, ready int32
	available             int32
}

func (c *cluster) revision(t template) string {
	if c.revisions[t] == "" {
		c.revisions[t] = "rev-" + strconv.Itoa(len(c.revisions))
	}
	return c.revisions[t]
}

func (c *cluster) edit(change func()) {
	change()
	c.generation++
	c.version++
}

func (c *cluster) rate() rate {
	if c.steerer == "" {
		return c.ownRate
	}
	return rate{c.pace.Surge.IntVal, c.pace.Unavailable.IntVal, time.Duration(c.pace.MinReady) * time.Second}
}

func (c *cluster) indexes() []int32 { return slices.Sorted(maps.Keys(c.pods)) }

func (c *cluster) create(index int32, t template) {
	c.created++
	c.pods[index] = &simPod{
		uid: c.created, template: t, created: c.now, changed: c.now, startup: c.delay(), pulled: c.registryBack, warmUp: c.warmUp,
	}
}

func (c *cluster) delete(index int32) {
	if pod := c.pods[index]; pod != nil && pod.gone.IsZero() {
		pod.gone = c.now.Add(c.delay())
		pod.version++
	}
}

func (c *cluster) runKubelets() {
	for index, pod := range c.pods {
		ready := pod.container(0, c.now).Ready && pod.container(1, c.now).Ready && !c.now.Before(pod.outage)
		switch {
		case !pod.gone.IsZero() && !c.now.Before(pod.gone):
			delete(c.pods, index)
		case ready != pod.ready:
			pod.ready, pod.changed = ready, c.now
			pod.version++
		}
	}
}

func (c *cluster) runController() {
	switch c.kind {
	case v1alpha1.KindDeployment:
		c.runDeployment()
	case v1alpha1.KindDaemonSet:
		c.runDaemonSet()
	default:
		c.runStatefulSet()
	}
	status := setStatus{observed: c.generation, current: c.status.current, update: c.template}
	for _, pod := range c.pods {
		if !pod.gone.IsZero() && c.kind == v1alpha1.KindDeployment {
			continue
		}
		status.total++
		if pod.up() && c.now.Sub(pod.changed) >= c.rate().minReady {
			status.available++
		}
		if pod.ready {
			status.ready++
		}
		if pod.gone.IsZero() && pod.template == c.template {
			status.updated++
		}
	}
	if !c.strategy.OnDelete && status.updated >= c.replicas && status.ready >= c.replicas {
		status.current = c.template
	}
	if status != c.status {
		c.status = status
		c.version++
	}
}

func (c *cluster) runStatefulSet() {
	for index := range c.replicas {
		if c.pods[index] == nil {
			t := c.template
			if !c.strategy.OnDelete && index < c.strategy.Partition {
				t = c.status.current
			}
			c.create(index, t)
			c.onCreate(index, t)
		}
		if c.ordered && !c.pods[index].up() {
			return
		}
	}
	if !c.scaleDown() || c.strategy.OnDelete {
		return
	}
	for index := c.replicas - 1; index >= c.strategy.Partition; index-- {
		pod := c.pods[index]
		if pod.template != c.template && pod.gone.IsZero() {
			c.onReplace(index)
			c.delete(index)
		}
		if !pod.up() {
			return
		}
	}
}

// scaleDown reports whether the controller goes on to update pods.
func (c *cluster) scaleDown() bool {
	if len(c.pods) == int(c.replicas) {
		return true
	}
	indexes := c.indexes()
	firstDown := slices.IndexFunc(indexes, func(i int32) bool { return !c.pods[i].up() })
	for at := len(indexes) - 1; at >= int(c.replicas); at-- {
		if !c.ordered || c.pods[indexes[at]].up() || at == firstDown {
			c.delete(indexes[at])
		}
		if c.ordered {
			return false
		}
	}
	return true
}

func (c *cluster) readWorkload() rollout.Workload {
	w := rollout.Workload{
		Kind: c.kind, Name: "web", UID: "uid", Observed: c.status.observed == c.generation,
		Replicas: c.replicas, Updated: c.status.updated, Ready: c.status.ready, Steerer: c.steerer,
		StatefulSet: &rollout.StatefulSet{
			Ordered: c.ordered, CurrentRevision: c.revision(c.status.current), UpdateRevision: c.revision(c.status.update),
			Live: c.strategy, Own: c.own,
		},
	}
	w.Complete = w.Observed && c.status.updated >= c.replicas && c.status.total <= c.status.updated && c.status.available >= c.replicas
	if c.kind != v1alpha1.KindStatefulSet {
		own := rollout.Pace{
			Type: rollout.RollingUpdate, Surge: intstr.FromInt32(c.ownRate.surge), Unavailable: intstr.FromInt32(c.ownRate.unavailable),
			Deadline: 600,
		}
		w.StatefulSet, w.Paced = nil, &rollout.Paced{Live: own, Own: own, UpdateRevision: c.revision(c.status.update)}
		if c.steerer != "" {
			w.Paced.Live = c.pace
		}
	}
	for i, digest := range c.template.digests {
		w.Containers = append(w.Containers, rollout.Container{
			Name: containerNames[i], Image: reference(i, digest), PullPolicy: "IfNotPresent", Managers: []string{c.manager},
		})
	}
	return w
}

func (c *cluster) readPods() []rollout.Pod {
	pods := make([]rollout.Pod, 0, len(c.pods))
	for _, index := range c.indexes() {
		p := c.pods[index]
		pod := rollout.Pod{
			Name: "web-" + strconv.Itoa(int(index)), UID: types.UID(strconv.Itoa(p.uid)), ResourceVersion: strconv.Itoa(p.version),
			Node: "node", Index: index, Revision: c.revision(p.template), Created: p.created, Deadline: p.gone, Ready: p.ready,
			Changed:    p.changed,
			Containers: []rollout.PodContainer{p.container(0, c.now), p.container(1, c.now)},
		}
		if c.budget {
			pod.Budget, pod.NeverAllowed = "budget", c.neverAllowed
		}
		pods = append(pods, pod)
	}
	return pods
}
