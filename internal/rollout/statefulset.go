package rollout

import (
	"cmp"
	"slices"
)

// statefulSet is a StatefulSet's pods, seen against the revision that they should be on.
type statefulSet struct {
	*planner
	*StatefulSet
	limits settings
	// update is UpdateRevision, or one that no pod has if the template is about to change.
	update string
	// floor is the user's own partition: pods below it are not ours to move.
	floor int32
	// slots holds the pods that the set should have, surplus those that it is scaling away.
	slots   map[int32]*Pod
	surplus []*Pod
	// ranked is the pods of slots, highest ordinal first.
	ranked []*Pod
}

func (p *planner) newStatefulSet(involved []*party) *statefulSet {
	s := &statefulSet{planner: p, StatefulSet: p.Workload.StatefulSet, limits: p.strictest(involved), slots: map[int32]*Pod{}}
	s.update, s.floor = s.UpdateRevision, s.Own.Partition
	for i := range p.Pods {
		if pod := &p.Pods[i]; pod.Index < 0 || pod.Index >= p.Workload.Replicas {
			s.surplus = append(s.surplus, pod)
		} else {
			s.slots[pod.Index] = pod
			s.ranked = append(s.ranked, pod)
		}
	}
	slices.SortFunc(s.ranked, func(a, b *Pod) int { return cmp.Compare(b.Index, a.Index) })
	return s
}

// find returns the highest pod that is not terminating and passes a test.
func (s *statefulSet) find(test func(*Pod) bool) *Pod {
	for _, pod := range s.ranked {
		if !pod.terminating() && test(pod) {
			return pod
		}
	}
	return nil
}

func (s *statefulSet) updated(pod *Pod) bool { return pod.Revision == s.update }
func (s *statefulSet) soaked(pod *Pod) bool  { return pod.soaked(s.limits.soak, s.now) }
func (s *statefulSet) steady(pod *Pod) bool  { return pod.steady(s.limits.soak, s.now) }

// outdated reports whether a pod is ours to replace. Under the user's own
// OnDelete, changes other than pins remain the user's to roll out.
func (s *statefulSet) outdated(pod *Pod) bool {
	return pod.Index >= s.floor && !s.updated(pod) && (!s.Own.OnDelete || s.lacksPin(pod))
}

// next is the pod whose turn it is, or nil.
func (s *statefulSet) next() *Pod { return s.find(s.outdated) }

// highestOutdated is the index that the partition must stay above, or one less
// than the floor. Surplus pods count, as the set may be scaled up again.
func (s *statefulSet) highestOutdated() int32 {
	highest := s.floor - 1
	for i := range s.Pods {
		if pod := &s.Pods[i]; !pod.terminating() && s.outdated(pod) {
			highest = max(highest, pod.Index)
		}
	}
	return highest
}

// arrived reports whether the rollout is through with a pod, but for its soak.
func (s *statefulSet) arrived(pod *Pod) bool {
	return s.updated(pod) || s.Own.OnDelete && !s.lacksPin(pod)
}

// unproven returns a pod that has arrived but not soaked, or nil.
func (s *statefulSet) unproven() *Pod {
	return s.find(func(pod *Pod) bool { return s.arrived(pod) && !s.soaked(pod) })
}

func (s *statefulSet) terminating() *Pod {
	if i := slices.IndexFunc(s.Pods, func(pod Pod) bool { return pod.terminating() }); i >= 0 {
		return &s.Pods[i]
	}
	return nil
}

// vacancy returns the lowest index, from one on, at which a pod is going to be created.
func (s *statefulSet) vacancy(from int32) (index int32, exists bool) {
	for index = from; index < s.Workload.Replicas; index++ {
		if pod := s.slots[index]; pod == nil || pod.terminating() {
			return index, true
		}
	}
	return 0, false
}

// missing returns the lowest index that lacks a pod although nothing keeps the controller from creating it.
func (s *statefulSet) missing() (index int32, exists bool) {
	index, exists = s.vacancy(0)
	blocked := s.Ordered && s.find(func(pod *Pod) bool { return pod.Index < index && !pod.Ready }) != nil
	return index, exists && !blocked && s.slots[index] == nil
}

// currentWorks reports whether some pod shows that the current revision works.
func (s *statefulSet) currentWorks() bool {
	return s.find(func(pod *Pod) bool { return pod.Revision == s.CurrentRevision && s.steady(pod) }) != nil
}

// currentSuspect reports whether a pod that is created below the partition is likely to be a bad one.
func (s *statefulSet) currentSuspect() bool {
	unwanted := s.find(func(pod *Pod) bool {
		return pod.Revision == s.CurrentRevision && slices.ContainsFunc(s.parties, func(t *party) bool { return t.unwantedIn(pod) })
	})
	return unwanted != nil || !s.currentWorks() && s.find(func(pod *Pod) bool { return !s.updated(pod) && !s.steady(pod) }) != nil
}

// cover is the strategy under which a pod that is created at an index gets the
// update revision, and no other pod is released. A partition cannot reach below
// an outdated pod without releasing it, so that takes OnDelete.
func (s *statefulSet) cover(index int32) Strategy {
	if s.highestOutdated() > index {
		return Strategy{OnDelete: true}
	}
	return Strategy{Partition: index}
}

// hold is the strategy that releases no pod, given the one in force. It keeps the
// updated pods above the partition, so that they never return on the old revision,
// unless a change of the template may come at any moment.
func (s *statefulSet) hold(strategy Strategy, changeExpected bool) Strategy {
	vacancy, vacant := s.vacancy(s.floor)
	if vacant && s.update != s.CurrentRevision {
		// A pod that is on its way to the update revision goes back only to one that is seen to work.
		underWay := s.Workload.Steerer != "" && s.Live.covers(vacancy) && !s.currentWorks()
		if strategy.OnDelete || underWay || s.currentSuspect() {
			return s.cover(vacancy)
		}
	}
	partition := s.highestOutdated() + 1
	_, replacing := s.vacancy(max(strategy.Partition, s.floor))
	switch {
	case changeExpected && !replacing:
		return Strategy{Partition: Closed}
	case !strategy.OnDelete && (partition > s.floor || vacant):
		partition = max(partition, strategy.Partition)
	}
	if partition >= s.Workload.Replicas {
		return Strategy{Partition: Closed}
	}
	return Strategy{Partition: partition}
}

// holdForChange is the strategy to have in force when the template changes.
func (s *statefulSet) holdForChange() Strategy {
	changed := *s
	changed.update = "next"
	return changed.hold(Strategy{Partition: Closed}, true)
}

// confine is the strategy that keeps a bad update revision from any further pod. If
// pods are missing and the current revision is no better, there is nothing to gain.
func (s *statefulSet) confine() Strategy {
	if _, vacant := s.vacancy(s.floor); vacant && !s.currentWorks() && s.next() == nil && s.find(s.updated) != nil {
		return s.Live
	}
	return Strategy{Partition: Closed}
}
