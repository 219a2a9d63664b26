package integration

import (
	"net/http"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// startDeployment is start for a Deployment.
func (s *rolloutStage) startDeployment(d *appsv1.Deployment, track *v1alpha1.ImageTrack) *lab.PodLog {
	s.t.Helper()
	s.Create(d)
	s.WaitForPods("web", int(*d.Spec.Replicas), s.pinned(s.first))
	s.Create(track)
	s.waitHealthy(s.first)
	return cluster.LogPods(s.t, s.Name, "app=web")
}

func (s *rolloutStage) rollingBack(kind v1alpha1.WorkloadKind) *v1alpha1.ImageTrack {
	track := s.track(kind)
	track.Spec.Rollout.OnFailure = v1alpha1.OnFailureRollback
	return track
}

func TestWorkloadWhoseNodesCannotReachTheRegistryRejectsNothing(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	track := s.rollingBack(v1alpha1.KindDeployment)
	track.Spec.Rollout.Timeout = &metav1.Duration{Duration: 3 * time.Second}
	s.startDeployment(lab.Deployment("web", s.pinned(s.first), 2), track)

	second := s.push(lab.PullFailsWith("503 Service Unavailable: upstream not found"))
	s.waitMessage("upstream not found (rollout.timeout is 3s). Nothing is rolled back")
	nodes.Behave(second, lab.Good())
	s.waitHealthy(second)
	s.wantRejected()
}

func TestWorkloadThatFlapsIsRolledBack(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	track := s.rollingBack(v1alpha1.KindStatefulSet)
	track.Spec.Rollout.Soak.Duration, track.Spec.Rollout.Timeout = 5*time.Second, &metav1.Duration{Duration: 5 * time.Second}
	track.Spec.Rollout.RepairAfter.Duration = 4 * time.Second
	s.start(s.statefulSet(1), track)

	bad := s.push(lab.Flap(2 * time.Second))
	s.WaitForCondition("web", v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
	s.waitHealthy(s.first)
	s.wantRejected(bad)
}

func TestWorkloadThatBreaksLaterIsDegradedOrWithinWatchRolledBack(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.startDeployment(lab.Deployment("web", s.pinned(s.first), 1), s.rollingBack(v1alpha1.KindDeployment))
	breakLater := func() image.Digest {
		digest := s.push(lab.Good())
		s.waitHealthy(digest)
		nodes.Behave(digest, lab.Crash())
		return digest
	}
	breakLater()
	s.waitFault(v1alpha1.ReasonDegraded, "keeps crashing", "Nothing is rejected")
	s.wantRejected()

	watch := func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.Watch = &metav1.Duration{Duration: time.Hour} }
	watched := s.push(lab.Good())
	s.waitHealthy(watched)
	lab.Update(s.Namespace, "web", watch)
	nodes.Behave(watched, lab.Crash())
	// The pin before it ended degraded, and is passed over.
	s.waitHealthy(s.first)
	s.wantRejected(watched)
}

func TestPrePullIsSkippedWhereAQuotaHasNoRoomForIt(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	track := s.track(v1alpha1.KindStatefulSet)
	track.Spec.Rollout.PrePull = true
	s.start(s.statefulSet(1), track)
	// The lab runs no quota controller. This quota is for pods with a deadline, as those of a pre-pull are.
	none := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}
	quota := &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "full"},
		Spec:       corev1.ResourceQuotaSpec{Hard: none, Scopes: []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeTerminating}},
	}
	s.Create(quota)
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	if err := cluster.Client.Status().Update(t.Context(), quota); err != nil {
		t.Fatal(err)
	}

	s.waitHealthy(s.push(lab.Good()))
	s.waitEvent("PrePullSkipped")

	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.PullPolicy = corev1.PullNever })
	s.push(lab.Good())
	s.waitFault(v1alpha1.ReasonPatchRefused, "rollout.prePull", "exceeded quota")
}

func TestWorkloadPatchThatTheAPIServerFailsIsNoLackOfRights(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.startDeployment(lab.Deployment("web", s.pinned(s.first), 1), s.track(v1alpha1.KindDeployment))
	s.operator.API.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/deployments/web") {
			http.Error(w, "etcdserver: leader changed", http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
	second := s.push(lab.Good())
	s.waitFault(v1alpha1.ReasonClusterUnavailable, "failure of the API server")
	s.operator.API.Intercept(nil)
	s.waitHealthy(second)
}
