package e2e_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

const stageImage = "team/app:dev"

// rolloutStage is a namespace with an operator and one pushed build, for a track and a StatefulSet called web.
type rolloutStage struct {
	*lab.Namespace
	t        *testing.T
	operator *lab.Operator
	registry *lab.Registry
	first    image.Digest
}

func newRolloutStage(t *testing.T) *rolloutStage {
	t.Helper()
	s := &rolloutStage{Namespace: cluster.Namespace(t), t: t, registry: lab.StartRegistry(t, lab.RegistryOptions{})}
	s.operator = s.StartOperator()
	s.first = s.push(lab.Good())
	return s
}

func (s *rolloutStage) push(b lab.Behaviour) image.Digest {
	return s.registry.Push(stageImage, lab.Image{Runnable: true, Behaviour: b})
}

func (s *rolloutStage) pinned(digest image.Digest) string {
	return s.registry.Pinned(stageImage, digest)
}

func (s *rolloutStage) track(soak time.Duration) *v1alpha1.ImageTrack {
	track := lab.Track("web", s.registry.Ref(stageImage))
	track.Spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: v1alpha1.KindStatefulSet, Name: "web"}}
	track.Spec.Rollout = &v1alpha1.Rollout{Soak: &metav1.Duration{Duration: soak}, RepairAfter: &metav1.Duration{Duration: time.Second}}
	return track
}

// adopt waits for the set's pods, lets the track adopt the first build, and logs the pods from then on.
func (s *rolloutStage) adopt(replicas int, track *v1alpha1.ImageTrack) *lab.PodLog {
	s.t.Helper()
	s.WaitForPods("web", replicas, s.pinned(s.first))
	s.Create(track)
	s.waitHealthy(s.first)
	return cluster.LogPods(s.t, s.Name, "app=web")
}

// waitHealthy also checks that the set has its own strategy back.
func (s *rolloutStage) waitHealthy(digest image.Digest) {
	s.t.Helper()
	s.WaitForHealthy("web", digest)
	s.WaitForRelease("web", lab.Partition(0))
}

func (s *rolloutStage) waitFalse(condition, reason, part string) {
	s.t.Helper()
	if c := s.WaitForCondition("web", condition, metav1.ConditionFalse, reason); !strings.Contains(c.Message, part) {
		s.t.Errorf("%s says %q, want it to mention %q", condition, c.Message, part)
	}
}

func (s *rolloutStage) wantCreated(log *lab.PodLog, digest image.Digest, want ...string) {
	s.t.Helper()
	log.WantCreatedOn(s.t, s.pinned(digest), want...)
	if down := log.MostDown(); down > 1 {
		s.t.Errorf("%d pods were down at once", down)
	}
}
