package integration

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestWorkloadRevertToAnUnsignedDigestStandsAndIsNotSpread(t *testing.T) {
	t.Parallel()
	s, cosign := newRolloutStage(t), lab.NewCosign(t)
	s.SetSecret("cosign", cosign.Secret)
	track := s.track(v1alpha1.KindDeployment)
	track.Spec.Gates = &v1alpha1.Gates{Signers: []v1alpha1.Signer{{KeySecretRef: &v1alpha1.SecretRef{Name: "cosign"}}}}
	track.Spec.Workloads[0] = v1alpha1.WorkloadSelector{Kind: v1alpha1.KindDeployment, Selector: &metav1.LabelSelector{}}
	signed := s.push(lab.Good())
	cosign.SignWithTag(s.registry.Ref("team/app@" + string(signed)))
	s.Create(lab.Deployment("web", s.pinned(s.first), 1), track)
	s.waitHealthy(signed)
	s.Create(lab.Deployment("other", s.pinned(signed), 1))
	lab.Eventually(t, "the other Deployment to be tracked", func() error {
		return lacksWords(fmt.Sprint(s.Track("web").Status.Workloads), "other")
	})
	s.waitHealthy(signed)

	s.Kubectl("rollout", "undo", "deployment/web")
	for range 2 {
		s.WaitForCondition("web", v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
		s.WaitForWorkloads("web", "rest", func(w *v1alpha1.WorkloadStatus) bool {
			return w.Phase == v1alpha1.PhaseHealthy && len(w.Running) == 0 && w.Ready == 1 && (w.Digest == s.first) == (w.Name == "web")
		})
		lab.WaitFor(s.Namespace, "web", "a poll to find nothing fit to be the pin", func(track *v1alpha1.ImageTrack) error {
			pin, workloads := track.Status.Pin, track.Status.Workloads
			if pin != nil && !pin.Stranded || workloads[0].Prepared+workloads[1].Prepared != "" {
				return fmt.Errorf("its status is %+v", track.Status)
			}
			return nil
		})
		s.wantQuiet()
		s.waitDeployed(s.pinned(s.first))
		other := lab.Get[appsv1.Deployment](s.Namespace, "other")
		expectSame(t, "the other Deployment's image", s.pinned(signed), other.Spec.Template.Spec.Containers[0].Image)

		// Nor does a new track take the workloads' memory for a signature.
		s.Kubectl("delete", "imagetrack", "web", "--timeout=2m")
		s.Create(&v1alpha1.ImageTrack{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: track.Spec})
	}
}

func TestWorkloadRejectionThatWasApprovedIsForgotten(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.Create(lab.Deployment("web", s.pinned(s.first), 1), s.track(v1alpha1.KindDeployment))
	s.waitHealthy(s.first)
	second := s.push(lab.Good())
	s.waitHealthy(second)
	s.Kubectl("rollout", "undo", "deployment/web")
	s.waitHealthy(s.first)
	s.Kubectl("annotate", "imagetrack", "web", v1alpha1.AnnotationApprove+"="+string(second))
	s.waitHealthy(second)

	s.Kubectl("delete", "imagetrack", "web", "--timeout=2m")
	s.Create(s.track(v1alpha1.KindDeployment))
	s.waitHealthy(second)
	s.wantRejected()
	s.wantQuiet()

	// The new track can still return to what the old one replaced.
	lab.Output(t, s.Command("rollback", "web"))
	s.waitDeployed(s.pinned(s.first))
}

func TestWorkloadFightIsNeverGivenUpToARejectedDigest(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	bare := s.manifest(lab.Deployment("web", s.registry.Ref(devTag), 1))
	strip := func() { s.Apply(bare, "--server-side", "--force-conflicts", "--field-manager=pipeline") }
	s.Create(s.track(v1alpha1.KindDeployment))
	strip()
	s.waitHealthy(s.first)
	rejected := s.push(lab.Good())
	s.waitHealthy(rejected)
	lab.Output(t, s.Command("rollback", "web"))
	for range 6 {
		strip()
		s.waitDeployed(s.pinned(s.first))
		s.waitHealthy(s.first)
	}
	s.wantRejected(rejected)
}
