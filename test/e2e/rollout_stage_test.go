package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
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

func (s *rolloutStage) waitEntry(what string, check func(v1alpha1.WorkloadStatus) bool) {
	s.t.Helper()
	lab.WaitFor(s.Namespace, "web", what, func(track *v1alpha1.ImageTrack) error {
		if !slices.ContainsFunc(track.Status.Workloads, check) {
			return fmt.Errorf("the workloads are %+v", track.Status.Workloads)
		}
		return nil
	})
}

// waitHealthy also checks that the set has its own strategy back.
func (s *rolloutStage) waitHealthy(digest image.Digest) {
	s.t.Helper()
	s.waitEntry("a healthy set on "+digest.Short(), func(w v1alpha1.WorkloadStatus) bool {
		return w.Digest == digest && w.Phase == v1alpha1.PhaseHealthy
	})
	s.WaitForCondition("web", v1alpha1.ConditionReady, metav1.ConditionTrue, "")
	lab.WaitFor(s.Namespace, "web", "its own strategy", func(set *appsv1.StatefulSet) error {
		if update := set.Spec.UpdateStrategy.RollingUpdate; update == nil || *update.Partition != 0 || set.Annotations[v1alpha1.AnnotationSavedStrategy] != "" {
			return fmt.Errorf("it has %+v and %v", set.Spec.UpdateStrategy, set.Annotations)
		}
		return nil
	})
}

func (s *rolloutStage) waitFalse(condition, reason, part string) {
	s.t.Helper()
	if c := s.WaitForCondition("web", condition, metav1.ConditionFalse, reason); !strings.Contains(c.Message, part) {
		s.t.Errorf("%s says %q, want it to mention %q", condition, c.Message, part)
	}
}

func (s *rolloutStage) wantCreated(log *lab.PodLog, digest image.Digest, want ...string) {
	s.t.Helper()
	if diff := cmp.Diff(want, log.CreatedOn(s.pinned(digest))); diff != "" {
		s.t.Errorf("pods created on %s (-want +got):\n%s", digest.Short(), diff)
	}
	if down := log.MostDown(); down > 1 {
		s.t.Errorf("%d pods were down at once", down)
	}
}
