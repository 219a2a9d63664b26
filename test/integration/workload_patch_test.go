package integration

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

func (s *rolloutStage) deployedImage() string {
	return lab.Get[appsv1.Deployment](s.Namespace, "web").Spec.Template.Spec.Containers[0].Image
}

func (s *rolloutStage) waitDeployed(want string) {
	s.t.Helper()
	lab.Eventually(s.t, "the Deployment to have "+want, func() error {
		if got := s.deployedImage(); got != want {
			return fmt.Errorf("it has %s", got)
		}
		return nil
	})
}

func TestWorkloadsOfAllKindsChangeOnlyInTheirMatchingImages(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	bare := s.registry.Ref(devTag)
	deployment := lab.Deployment("web", bare, 2)
	spec := &deployment.Spec.Template.Spec
	spec.InitContainers = []corev1.Container{{Name: "migrate", Image: bare}}
	spec.Containers = append(spec.Containers, corev1.Container{Name: "other-tag", Image: s.registry.Ref("team/app:stable")})
	s.Create(deployment, lab.StatefulSet("web", bare, 2), lab.DaemonSet("agent", bare))

	track := s.track(v1alpha1.KindDeployment)
	track.Spec.Workloads = append(track.Spec.Workloads,
		v1alpha1.WorkloadSelector{Kind: v1alpha1.KindStatefulSet, Name: "web"},
		v1alpha1.WorkloadSelector{Kind: v1alpha1.KindDaemonSet, Selector: &metav1.LabelSelector{}},
		v1alpha1.WorkloadSelector{Kind: v1alpha1.KindCronJob, Name: "nightly"})
	s.Create(track)
	s.waitFault(v1alpha1.ReasonWorkloadNotFound, "nightly")
	s.Create(lab.CronJob("nightly", bare))
	s.waitHealthy(s.first)

	second := s.push(lab.Good())
	s.waitHealthy(second)
	want := deployment.Spec.DeepCopy()
	want.Template.Spec.InitContainers[0].Image, want.Template.Spec.Containers[0].Image = s.pinned(second), s.pinned(second)
	if diff := cmp.Diff(*want, lab.Get[appsv1.Deployment](s.Namespace, "web").Spec); diff != "" {
		t.Errorf("Deployment (-want +got):\n%s", diff)
	}
	s.WaitForPods("web", 4, s.pinned(second))
	s.wantQuiet()

	s.Kubectl("delete", "imagetrack", "web", "--timeout=2m")
	for kind, got := range map[string]string{
		"DaemonSet": lab.Get[appsv1.DaemonSet](s.Namespace, "agent").Spec.Template.Spec.Containers[0].Image,
		"CronJob":   lab.Get[batchv1.CronJob](s.Namespace, "nightly").Spec.JobTemplate.Spec.Template.Spec.Containers[0].Image,
	} {
		if got != s.pinned(second) {
			t.Errorf("the %s has %s after the track is gone, want the pin", kind, got)
		}
	}
	if refused := s.operator.Forbidden(); len(refused) > 0 {
		t.Errorf("RBAC refused %v", refused)
	}
}

func TestWorkloadPinsThatAreReadyTogetherShareOnePatch(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	helper := s.registry.Push("team/helper:dev", lab.Image{})
	second := s.track(v1alpha1.KindDeployment)
	second.Name, second.Spec.Image = "helper", s.registry.Ref("team/helper:dev")
	deployment := lab.Deployment("web", s.pinned(s.first), 1)
	spec := &deployment.Spec.Template.Spec
	spec.Containers = append(spec.Containers, corev1.Container{Name: "helper", Image: s.registry.Pinned("team/helper:dev", helper)})
	s.Create(deployment, s.track(v1alpha1.KindDeployment), second)
	s.waitHealthy(s.first)
	s.WaitForCondition("helper", v1alpha1.ConditionReady, metav1.ConditionTrue, "")

	// Keep the operator from reading the Deployment until both tracks have their pins.
	resume := s.stall("/deployments/web")
	pins := map[string]image.Digest{"web": s.push(lab.Good()), "helper": s.registry.Push("team/helper:dev", lab.Image{})}
	for name, digest := range pins {
		lab.WaitFor(s.Namespace, name, "its new pin", func(track *v1alpha1.ImageTrack) error {
			if track.Status.Pin.Digest != digest {
				return fmt.Errorf("the pin is %s", track.Status.Pin.Short)
			}
			return nil
		})
	}
	s.operator.Kill()
	resume()
	s.operator.Start()

	s.waitHealthy(pins["web"])
	got := lab.Get[appsv1.Deployment](s.Namespace, "web")
	if want := s.registry.Pinned("team/helper:dev", pins["helper"]); got.Spec.Template.Spec.Containers[1].Image != want ||
		got.Annotations["deployment.kubernetes.io/revision"] != "2" {
		t.Errorf("revision %s has %s, want revision 2 with %s", got.Annotations["deployment.kubernetes.io/revision"],
			got.Spec.Template.Spec.Containers[1].Image, want)
	}
}

func TestWorkloadContainerBelongsToTheOlderTrack(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	older := s.track(v1alpha1.KindDeployment)
	older.Name, older.Spec.Hold = "older", s.first
	s.Create(lab.Deployment("web", s.registry.Ref(devTag), 1), older)
	s.WaitForCondition("older", v1alpha1.ConditionReady, metav1.ConditionTrue, "")
	second := s.push(lab.Good())

	s.Create(s.track(v1alpha1.KindDeployment))
	s.waitFault(v1alpha1.ReasonConflict, "older track older")
	s.waitDeployed(s.pinned(s.first))

	s.Delete(older)
	s.waitHealthy(second)
}

func TestWorkloadUndoAndSetImageRejectTheNewerPins(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.Create(lab.Deployment("web", s.pinned(s.first), 1), s.track(v1alpha1.KindDeployment))
	s.waitHealthy(s.first)
	second := s.push(lab.Good())
	s.waitHealthy(second)

	s.operator.Kill()
	s.Kubectl("rollout", "undo", "deployment/web")
	s.operator.Start()
	s.WaitForCondition("web", v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
	s.waitHealthy(s.first)
	s.waitEvent(v1alpha1.ReasonRejected)

	third := s.push(lab.Good())
	s.waitHealthy(third)
	fourth := s.push(lab.Good())
	s.waitHealthy(fourth)
	s.Kubectl("set", "image", "deployment/web", "app="+s.pinned(s.first))
	s.waitHealthy(s.first)
	s.wantRejected(third, fourth, second)
	s.wantQuiet()
}

func TestWorkloadStrippedPinReturnsUntilThatBecomesAFight(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	bare := lab.Deployment("web", s.registry.Ref(devTag), 1)
	s.Create(s.track(v1alpha1.KindDeployment))
	for range 4 {
		s.Apply(s.manifest(bare), "--server-side", "--force-conflicts", "--field-manager=pipeline")
		s.waitDeployed(s.pinned(s.first))
	}
	s.Apply(s.manifest(bare), "--server-side", "--force-conflicts", "--field-manager=pipeline")
	s.waitFault(v1alpha1.ReasonConflict, "pipeline", "spec.git")
	s.waitDeployed(s.registry.Ref(devTag))
	s.wantRejected()

	s.Kubectl("annotate", "imagetrack", "web", v1alpha1.AnnotationRequestedAt+"=again")
	s.waitHealthy(s.first)
}

func TestWorkloadThatIsGivenTheTagsNewDigestBeforeThePollKeepsIt(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	track := s.track(v1alpha1.KindDeployment)
	track.Spec.Interval.Duration = 24 * time.Hour
	s.Create(lab.Deployment("web", s.pinned(s.first), 1), track)
	s.waitHealthy(s.first)

	second := s.push(lab.Good())
	s.Kubectl("set", "image", "deployment/web", "app="+s.pinned(second))
	s.waitHealthy(second)
}

func TestWorkloadPatchThatFluxUndoesIsAConflictAndNoRevert(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	flux := func() {
		s.Apply(s.manifest(lab.Deployment("web", s.pinned(s.first), 1)), "--server-side", "--force-conflicts",
			"--field-manager=kustomize-controller")
	}
	s.Create(lab.Deployment("web", s.pinned(s.first), 1), s.track(v1alpha1.KindDeployment))
	s.waitHealthy(s.first)
	s.waitHealthy(s.push(lab.Good()))

	flux()
	s.waitFault(v1alpha1.ReasonConflict, "kustomize-controller", "spec.git")
	s.push(lab.Good())
	lab.Consistently(t, 3*time.Second, "the truce", func() error {
		if got := s.deployedImage(); got != s.pinned(s.first) {
			return fmt.Errorf("the Deployment has %s", got)
		}
		return nil
	})
	s.wantRejected()
}

func TestWorkloadDeploymentRollsBackOnlyWhatNewlyFails(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	track := s.track(v1alpha1.KindDeployment)
	track.Spec.Rollout.OnFailure = v1alpha1.OnFailureRollback
	s.Create(lab.Deployment("web", s.pinned(s.first), 2))
	s.WaitForPods("web", 2, s.pinned(s.first))
	s.Create(track)
	s.waitHealthy(s.first)

	bad := s.push(lab.Crash())
	s.WaitForCondition("web", v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
	s.waitHealthy(s.first)

	good := s.push(lab.Good())
	s.waitHealthy(good)
	nodes.Behave(good, lab.Crash())
	s.waitFault(v1alpha1.ReasonDegraded, "keeps crashing")
	nodes.Behave(good, lab.Good())
	s.waitHealthy(good)
	s.wantRejected(bad)
}

func TestWorkloadRefusedPatchIsExplainedAndClears(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.Create(lab.Deployment("web", s.pinned(s.first), 1))
	s.Apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments]}]
  validations: [{expression: "false", message: change freeze}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, s.Name))
	lab.Eventually(t, "the policy to bite", func() error {
		if cluster.KubectlCommand(t, "-n", s.Name, "label", "deployment/web", "probe=x", "--dry-run=server").Run() == nil {
			return errors.New("the change was admitted")
		}
		return nil
	})
	second := s.push(lab.Good())
	s.Create(s.track(v1alpha1.KindDeployment))
	s.waitFault(v1alpha1.ReasonPatchRefused, "change freeze")

	s.Kubectl("delete", "validatingadmissionpolicybinding", s.Name)
	s.waitHealthy(second)
}

// stall leaves the operator's requests for a path unanswered until the returned function is called.
func (s *rolloutStage) stall(path string) (resume func()) {
	s.operator.API.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, path) {
			lab.Hang(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	})
	return func() { s.operator.API.Intercept(nil) }
}
