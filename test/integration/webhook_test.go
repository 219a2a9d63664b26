package integration

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

const webhookSecret = "a-long-random-string"

// startReceiver starts an operator with a receiver, and returns the receiver's URL.
func startReceiver(t *testing.T, ns *lab.Namespace, flags ...string) (*lab.Operator, string) {
	t.Helper()
	address, file := lab.FreeAddress(t), lab.WriteFile(t, t.TempDir(), "token", []byte(webhookSecret+"\n"))
	operator := ns.StartOperator(append(flags, "--receiver-bind-address="+address, "--receiver-secret-file="+file)...)
	operator.WaitForPort(address)
	return operator, "http://" + address
}

// rarelyPolled returns a track that only a webhook can move within a test.
func rarelyPolled(name, ref string) *v1alpha1.ImageTrack {
	track := lab.Track(name, ref)
	track.Spec.Interval.Duration = 10_000 * time.Hour
	return track
}

func TestWebhookFromTheRealRegistryPollsOnlyMatchingTracks(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	_, url := startReceiver(t, ns)
	registry := lab.StartDistribution(t, lab.DistributionOptions{NotifyURL: url, NotifyAuthorization: "Bearer " + webhookSecret})
	track := rarelyPolled("app", registry.Ref("app:dev"))
	track.Spec.Retention = &v1alpha1.Retention{}
	ns.Create(track, rarelyPolled("other-tag", registry.Ref("app:stable")), rarelyPolled("other-image", registry.Ref("db:dev")))
	ns.WaitForCondition("app", v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonTagNotFound)
	var requested string
	for range 2 {
		awaitPinned(ns, "app", registry.Push("app:dev", multiPlatformBuild))
		requested = lab.WaitFor(ns, "app", "the push to be announced", func(track *v1alpha1.ImageTrack) error {
			if track.Annotations[v1alpha1.AnnotationRequestedAt] == requested {
				return errors.New("no poll was requested")
			}
			return nil
		}).Annotations[v1alpha1.AnnotationRequestedAt]
	}

	// Notifications arrive in order, so once this push is known, so are the
	// operator's own look-ups and retention tags, which must have caused no poll.
	awaitPinned(ns, "other-image", registry.Push("db:dev", lab.Image{}))
	for name, want := range map[string]string{"app": requested, "other-tag": ""} {
		if got := ns.Track(name).Annotations[v1alpha1.AnnotationRequestedAt]; got != want {
			t.Errorf("a poll of %s was requested at %q, want %q", name, got, want)
		}
	}
}

func TestWebhookFromRealGitea(t *testing.T) {
	t.Parallel()
	ns, forge := cluster.Namespace(t), lab.StartGitea(t)
	_, url := startReceiver(t, ns)
	_, _, hookErr := forge.Admin.CreateOrgHook(lab.GiteaOrg, gitea.CreateHookOption{
		Type: gitea.HookTypeGitea, Active: true, Events: []string{"package"},
		Config: map[string]string{"url": url, "content_type": "json", "secret": webhookSecret},
	})
	tag, err := name.NewTag(forge.Host + "/" + lab.GiteaOrg + "/app:dev")
	if err := errors.Join(hookErr, err); err != nil {
		t.Fatal(err)
	}
	ns.SetSecret("pull", lab.PullSecret(forge.Host, lab.GiteaAdmin, forge.AdminToken))
	track := rarelyPolled("app", tag.String())
	track.Spec.Registry.SecretRef, track.Spec.Retention = &v1alpha1.SecretRef{Name: "pull"}, &v1alpha1.Retention{}
	ns.Create(track)
	ns.WaitForCondition("app", v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonTagNotFound)
	for range 2 {
		build, err := random.Image(64, 1)
		if err != nil {
			t.Fatal(err)
		}
		digest, err := build.Digest()
		admin := remote.WithAuth(&authn.Basic{Username: lab.GiteaAdmin, Password: forge.AdminToken})
		if err := errors.Join(err, remote.Write(tag, build, admin)); err != nil {
			t.Fatal(err)
		}
		awaitPinned(ns, "app", image.Digest(digest.String()))
		ns.WaitForCondition("app", v1alpha1.ConditionRetained, metav1.ConditionTrue, "")
	}
}

func TestWebhookWorksAtAReplicaThatIsNotTheLeader(t *testing.T) {
	t.Parallel()
	ns, registry := cluster.Namespace(t), lab.StartRegistry(t, lab.RegistryOptions{})
	ns.StartOperator("--leader-elect")
	first := registry.Push("app:dev", lab.Image{})
	ns.Create(rarelyPolled("app", registry.Ref("app:dev")))
	awaitPinned(ns, "app", first)
	standby, url := startReceiver(t, ns, "--leader-elect")

	second := registry.Push("app:dev", lab.Image{})
	announce := func(secret string, want int) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"?token="+secret,
			strings.NewReader(fmt.Sprintf(`{"image": %q}`, registry.Ref("app:dev"))))
		if err != nil {
			t.Fatal(err)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Fatalf("the receiver answered %s, want %d", response.Status, want)
		}
	}
	announce("guess", http.StatusUnauthorized)
	announce(webhookSecret, http.StatusOK)
	awaitPinned(ns, "app", second)
	if writes := standby.Writes(); len(writes) != 1 || strings.Contains(standby.Log(), webhookSecret) {
		t.Errorf("the standby replica wrote %v, want one request for a poll; it logged:\n%s", writes, standby.Log())
	}
}
