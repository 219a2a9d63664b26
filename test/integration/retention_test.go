package integration

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

var multiPlatformBuild = lab.Image{Platforms: []string{"linux/amd64", "linux/arm64"}}

// pullIndex downloads all platforms of a digest, and checks them.
func pullIndex(registry *lab.Registry, repository string, digest image.Digest) error {
	index, err := remote.Index(registry.Reference(repository+"@"+string(digest)), registry.RemoteOptions()...)
	if err != nil {
		return err
	}
	return validate.Index(index)
}

// awaitCandidate waits until the digest is the newest one at a gate.
func awaitCandidate(ns *lab.Namespace, name string, digest image.Digest, gate string) v1alpha1.Candidate {
	return lab.WaitFor(ns, name, digest.Short()+" to wait for "+gate, func(track *v1alpha1.ImageTrack) error {
		if c := track.Status.Candidates; len(c) == 0 || c[0].Digest != digest || c[0].WaitingFor != gate {
			return fmt.Errorf("the candidates are %+v", c)
		}
		return nil
	}).Status.Candidates[0]
}

func awaitWarning(t *testing.T, ns *lab.Namespace, name, reason, text string) {
	t.Helper()
	lab.Eventually(t, "an event "+reason, func() error {
		if !slices.ContainsFunc(ns.Events(name), func(e corev1.Event) bool {
			return e.Reason == reason && strings.Contains(e.Message, text)
		}) {
			return errors.New("none says " + text)
		}
		return nil
	})
}

func TestWithoutRetentionACollectedPinIsReportedAndItsSuccessorSkipsMinAge(t *testing.T) {
	t.Parallel()
	ns, registry := cluster.Namespace(t), lab.StartDistribution(t, lab.DistributionOptions{})
	ns.StartOperator()
	first, track := registry.Push("app:dev", lab.Image{}), lab.Track("app", registry.Ref("app:dev"))
	track.Spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: "Deployment", Name: "web"}}
	ns.Create(lab.Deployment("web", registry.Ref("app:dev"), 1), track)
	ns.WaitForPods("web", 1, registry.Pinned("app:dev", first))
	lab.Update(ns, "app", func(track *v1alpha1.ImageTrack) {
		track.Spec.Gates = &v1alpha1.Gates{MinAge: &metav1.Duration{Duration: time.Hour}, Approval: true}
	})
	ns.WaitForCondition("app", v1alpha1.ConditionPinAvailable, metav1.ConditionTrue, "")
	second := registry.Push("app:dev", lab.Image{})
	awaitCandidate(ns, "app", second, "minAge")

	registry.GarbageCollect()
	awaitExplained(t, ns, "app", v1alpha1.ConditionPinAvailable, v1alpha1.ReasonDigestMissing, first.Short())
	awaitWarning(t, ns, "app", v1alpha1.ReasonDigestMissing, "Deployment/web")
	awaitCandidate(ns, "app", second, "approval")
	ns.Kubectl("annotate", "imagetrack", "app", v1alpha1.AnnotationApprove+"="+string(second))
	ns.WaitForPods("web", 1, registry.Pinned("app:dev", second))
	ns.WaitForCondition("app", v1alpha1.ConditionPinAvailable, metav1.ConditionTrue, "")
}

func TestWithoutRetentionAnIndexThatLostItsPlatformsIsReported(t *testing.T) {
	t.Parallel()
	ns, registry := cluster.Namespace(t), lab.StartDistribution(t, lab.DistributionOptions{})
	ns.StartOperator()
	ns.Create(lab.Track("app", registry.Ref("app:dev")))
	digest := registry.Push("app:dev", multiPlatformBuild)
	awaitPinned(ns, "app", digest)
	registry.GarbageCollect()
	// A request spares the wait for the next check of the platforms.
	ns.Kubectl("annotate", "imagetrack", "app", v1alpha1.AnnotationRequestedAt+"=now")
	awaitExplained(t, ns, "app", v1alpha1.ConditionPinAvailable, v1alpha1.ReasonDigestMissing, digest.Short())
}

func TestRetentionCarriesPinsAndCandidatesThroughGarbageCollection(t *testing.T) {
	t.Parallel()
	ns, registry := cluster.Namespace(t), lab.StartDistribution(t, lab.DistributionOptions{})
	operator := ns.StartOperator()
	track := lab.Track("app", registry.Ref("app:dev"))
	track.Spec.Retention = &v1alpha1.Retention{Keep: new(int32(1))}
	ns.Create(track)
	var digests []image.Digest
	for i := range 4 {
		digests = append(digests, registry.Push("app:dev", multiPlatformBuild))
		awaitPinned(ns, "app", digests[i])
	}
	lab.Update(ns, "app", func(track *v1alpha1.ImageTrack) { track.Spec.Gates = &v1alpha1.Gates{Approval: true} })
	ns.WaitForCondition("app", v1alpha1.ConditionRetained, metav1.ConditionTrue, "")
	for i := 4; i < 6; i++ {
		digests = append(digests, registry.Push("app:dev", multiPlatformBuild))
		awaitCandidate(ns, "app", digests[i], "approval")
	}

	registry.GarbageCollect()
	for i, digest := range digests {
		// The two oldest are beyond keep; then come the kept pin, the pin and two candidates.
		if err := pullIndex(registry.Registry, "app", digest); (err == nil) != (i >= 2) {
			t.Errorf("pulling build %d: %v", i, err)
		}
	}
	if tags := registry.Tags("app"); len(tags) != 1+4*3 {
		t.Errorf("the tags are %v, want dev and three for each of four digests", tags)
	}
	registry.Reset()
	operator.Restart()
	awaitHeads(t, registry.Tap, 3)
	if writes := registry.Count(http.MethodPut, "") + registry.Count(http.MethodDelete, ""); writes > 0 {
		t.Errorf("%d writes after a restart", writes)
	}
}

func TestRetentionRestoresAVanishedPinFromTheMirror(t *testing.T) {
	t.Parallel()
	ns, source := cluster.Namespace(t), lab.StartDistribution(t, lab.DistributionOptions{})
	backup := lab.StartDistribution(t, lab.DistributionOptions{Username: "robot", Password: "right"})
	ns.StartOperator()
	digest, track := source.Push("app:dev", multiPlatformBuild), lab.Track("app", source.Ref("app:dev"))
	track.Spec.Retention = &v1alpha1.Retention{Mirror: &v1alpha1.Mirror{
		Repository:     backup.Ref("copy"),
		RegistryAccess: v1alpha1.RegistryAccess{Insecure: true, SecretRef: &v1alpha1.SecretRef{Name: "backup"}},
	}}
	ns.SetSecret("backup", lab.PullSecret(backup.Host, "robot", "wrong"))
	ns.Create(track)
	awaitExplained(t, ns, "app", v1alpha1.ConditionRetained, v1alpha1.ReasonRetentionFailed, "may not push to "+backup.Ref("copy"))
	awaitPinned(ns, "app", digest)
	ns.SetSecret("backup", backup.PullSecret())
	lab.Update(ns, "app", func(track *v1alpha1.ImageTrack) { track.Spec.Gates = &v1alpha1.Gates{Approval: true} })
	ns.WaitForCondition("app", v1alpha1.ConditionRetained, metav1.ConditionTrue, "")
	awaitCandidate(ns, "app", source.Push("app:dev", lab.Image{}), "approval")

	// The operator is kept away until the blobs are gone too.
	source.Intercept(lab.Fail(http.StatusServiceUnavailable))
	awaitExplained(t, ns, "app", v1alpha1.ConditionReady, v1alpha1.ReasonRegistryUnavailable, "503")
	source.Delete("app@" + string(digest))
	source.GarbageCollect()
	if pullIndex(source.Registry, "app", digest) == nil {
		t.Fatal("the pin was not deleted")
	}
	source.Intercept(nil)
	awaitWarning(t, ns, "app", "Restored", digest.Short())
	source.GarbageCollect()
	if err := pullIndex(source.Registry, "app", digest); err != nil {
		t.Error(err)
	}
	ns.WaitForCondition("app", v1alpha1.ConditionPinAvailable, metav1.ConditionTrue, "")
}

func TestRetentionRestoresAnEarlierPinThatARequestFindsGone(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	source, backup := lab.StartDistribution(t, lab.DistributionOptions{}), lab.StartRegistry(t, lab.RegistryOptions{})
	ns.StartOperator()
	earlier, track := source.Push("app:dev", multiPlatformBuild), lab.Track("app", source.Ref("app:dev"))
	track.Spec.Retention = &v1alpha1.Retention{
		Mirror: &v1alpha1.Mirror{Repository: backup.Ref("copy"), RegistryAccess: v1alpha1.RegistryAccess{Insecure: true}},
	}
	ns.Create(track)
	awaitPinned(ns, "app", earlier)
	awaitPinned(ns, "app", source.Push("app:dev", lab.Image{}))

	source.Delete("app@" + string(earlier))
	ns.Kubectl("annotate", "imagetrack", "app", v1alpha1.AnnotationRequestedAt+"=now")
	awaitWarning(t, ns, "app", "Restored", earlier.Short())
	if err := pullIndex(source.Registry, "app", earlier); err != nil {
		t.Error(err)
	}
}

func TestRetentionWithoutPushRightsSaysSoAndStopsNoPin(t *testing.T) {
	t.Parallel()
	ns, registry := cluster.Namespace(t), lab.StartRegistry(t, lab.RegistryOptions{Username: "robot", Password: "right", Bearer: true})
	ns.StartOperator()
	registry.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPut {
			http.Error(w, `{"errors": [{"code": "DENIED"}]}`, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
	track := lab.Track("app", registry.Ref("app:dev"))
	track.Spec.Retention, track.Spec.Registry.SecretRef = &v1alpha1.Retention{}, &v1alpha1.SecretRef{Name: "pull"}
	ns.SetSecret("pull", registry.PullSecret())
	ns.Create(track)
	for range 2 {
		awaitPinned(ns, "app", registry.Push("app:dev", lab.Image{}))
		awaitExplained(t, ns, "app", v1alpha1.ConditionRetained, v1alpha1.ReasonRetentionFailed, "use an account with push rights")
		ns.WaitForCondition("app", v1alpha1.ConditionReady, metav1.ConditionTrue, "")
	}
	registry.Intercept(nil)
	ns.WaitForCondition("app", v1alpha1.ConditionRetained, metav1.ConditionTrue, "")
	if tags := registry.Tags("app"); len(tags) != 3 {
		t.Errorf("the tags are %v, want dev and one for each pin", tags)
	}
}
