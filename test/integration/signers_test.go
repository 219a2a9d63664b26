package integration

import (
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
	"imagetrack.dev/imagetrack/test/signaturetest"
)

func TestSignersAdmitADigestOnceItsSignatureArrives(t *testing.T) {
	t.Parallel()
	ns, registry, cosign := cluster.Namespace(t), lab.StartDistribution(t, lab.DistributionOptions{}), lab.NewCosign(t)
	ns.StartOperator()
	track := lab.Track("app", registry.Ref("app:dev"))
	track.Spec.Gates = &v1alpha1.Gates{Signers: []v1alpha1.Signer{{KeySecretRef: &v1alpha1.SecretRef{Name: "cosign"}}}}
	ns.SetSecret("cosign", map[string][]byte{"cosign.pub": []byte("not a key")})
	first := registry.Push("app:dev", lab.Image{})
	cosign.SignWithTag(registry.Ref("app@" + string(first)))
	ns.Create(track)
	stalled := ns.WaitForCondition("app", v1alpha1.ConditionStalled, metav1.ConditionTrue, v1alpha1.ReasonInvalidKey)
	if pin := ns.Track("app").Status.Pin; pin != nil || !strings.Contains(stalled.Message, "cosign.pub holds no PEM public key") {
		t.Errorf("with a bad key, the pin is %+v and the message %q", pin, stalled.Message)
	}
	ns.SetSecret("cosign", cosign.Secret)
	awaitPinned(ns, "app", first)

	second := registry.Push("app:dev", multiPlatformBuild)
	awaitCandidate(ns, "app", second, "signers")
	awaitExplained(t, ns, "app", v1alpha1.ConditionUpToDate, v1alpha1.ReasonWaitingForGate, "has no signature")

	// While the signature cannot be read, the gate stays shut.
	registry.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/blobs/") && !strings.HasPrefix(r.UserAgent(), "cosign") {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		next.ServeHTTP(w, r)
	})
	cosign.SignWithBundle(registry.Ref("app@" + string(second)))
	awaitExplained(t, ns, "app", v1alpha1.ConditionUpToDate, "", "502")
	awaitPinned(ns, "app", first)
	registry.Intercept(nil)
	awaitPinned(ns, "app", second)
}

func TestSignersAcceptAKeylessIdentityUnderALocalTrustRoot(t *testing.T) {
	t.Parallel()
	ns, registry, sigstore := cluster.Namespace(t), lab.StartRegistry(t, lab.RegistryOptions{}), signaturetest.New(t)
	ns.StartOperator()
	ns.SetSecret("root", map[string][]byte{"trusted_root.json": sigstore.TrustedRoot(signaturetest.Services{Log: true})})
	track := lab.Track("app", registry.Ref("app:dev"))
	track.Spec.Gates = &v1alpha1.Gates{Signers: []v1alpha1.Signer{{Keyless: &v1alpha1.Keyless{
		Issuer: signaturetest.Issuer, SubjectPattern: "release-(", TrustedRootSecretRef: &v1alpha1.SecretRef{Name: "root"},
	}}}}
	digest := registry.Push("app:dev", lab.Image{})
	ref := registry.Reference("app@" + string(digest))
	ns.Create(track)
	stalled := ns.WaitForCondition("app", v1alpha1.ConditionStalled, metav1.ConditionTrue, "")
	if !strings.Contains(stalled.Message, "subjectPattern") {
		t.Errorf("a bad pattern is explained as %q", stalled.Message)
	}
	lab.Update(ns, "app", func(track *v1alpha1.ImageTrack) {
		track.Spec.Gates.Signers[0].Keyless.SubjectPattern = `release-.+@example\.com`
	})

	sigstore.Attach(ref, sigstore.Bundle("pre-release-1@example.com", digest), registry.RemoteOptions()...)
	awaitExplained(t, ns, "app", v1alpha1.ConditionUpToDate, v1alpha1.ReasonWaitingForGate, "is by pre-release-1@example.com")
	sigstore.Attach(ref, sigstore.Payload("release-1@example.com", digest), registry.RemoteOptions()...)
	awaitPinned(ns, "app", digest)
}
