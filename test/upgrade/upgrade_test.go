// Package upgrade stops the released operator with work half done, and checks
// that the checkout's operator carries all of it on.
package upgrade

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestWorkOfTheReleasedOperatorIsCarriedOn(t *testing.T) {
	if lab.HasRelease() || lab.Recording() {
		t.Run("Live", func(t *testing.T) {
			if !lab.Recording() {
				t.Parallel()
			}
			s := newScene(t)
			s.runRelease()
			if lab.Recording() {
				s.record()
			}
			s.cluster.Install(t, lab.Root("config"))
			s.carryOn()
		})
	}
	t.Run("Recorded", func(t *testing.T) {
		t.Parallel()
		s := newScene(t)
		s.cluster.Install(t, lab.Root("config"))
		s.replay()
		s.carryOn()
	})
}

// trackRecord is what an upgrade must neither lose nor alter.
type trackRecord struct {
	Pin      *v1alpha1.Pin
	History  []v1alpha1.HistoryEntry
	Rejected []v1alpha1.Rejection
}

// standing is all that must stay as it is while nothing happens.
type standing struct {
	Tracks    map[string]trackRecord
	Refs      string
	Requests  []string
	Retention map[string]image.Digest
	Pods      map[string]string
}

func (s *scene) standing() standing {
	now := standing{Tracks: map[string]trackRecord{}, Pods: map[string]string{}}
	now.Refs, now.Retention = s.repo.Git("for-each-ref", "refs/heads"), s.retentionTags()
	for _, name := range tracks {
		status := s.ns.Track(name).Status
		now.Tracks[name] = trackRecord{status.Pin, status.History, status.Rejected}
	}
	for _, pull := range s.repo.Pulls() {
		now.Requests = append(now.Requests, fmt.Sprint(pull.Index, pull.State, pull.Title, pull.Body))
	}
	for _, pod := range s.ns.Pods("") {
		now.Pods[pod.Name] = string(pod.UID)
	}
	return now
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// carryOn starts the checkout's operator, which must change nothing until the
// world moves, and then finish what the release began.
func (s *scene) carryOn() {
	before, pods := s.standing(), s.cluster.LogPods(s.t, namespace, "")
	s.gitea.Reset()
	s.registry.Reset()
	operator := s.ns.StartOperator()
	s.waitForPasses()
	s.waitUntilHalfDone()
	s.upgradeTheChart()
	same(s.t, "what the release left", before, s.standing())
	s.expectNoWrites()

	s.nodes.BehaveAs(pinned(rolling, s.second), lab.Good())
	s.expectRollout(pods, rolling, rolling+"-1", rolling+"-0")
	lab.Update(s.ns, committed, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.Containers[0].Image = pinned(committed, s.second)
	})
	s.expectRollout(pods, committed, committed+"-2", committed+"-1", committed+"-0")
	s.expectNoWrites()

	s.mergeTheRequest()
	s.createAgain(undone)
	s.deliverTheNextBuild(before.Retention)
	same(s.t, "requests that today's RBAC forbids", 0, len(operator.Forbidden()))
}

// waitForPasses waits until the operator has been through every track, and has read the branch a few times.
func (s *scene) waitForPasses() {
	const request = "after the upgrade"
	for _, name := range tracks {
		lab.Update(s.ns, name, func(track *v1alpha1.ImageTrack) {
			metav1.SetMetaDataAnnotation(&track.ObjectMeta, v1alpha1.AnnotationRequestedAt, request)
		})
	}
	for _, name := range tracks {
		s.waitForStatus(name, "a poll", func(status *v1alpha1.ImageTrackStatus) bool { return status.LastHandledReconcileAt == request })
	}
	const read = "service=git-upload-pack"
	reads := s.gitea.Count(http.MethodGet, read)
	lab.Eventually(s.t, "more passes over the branch", func() error {
		if n := s.gitea.Count(http.MethodGet, read) - reads; n < 6 {
			return fmt.Errorf("it was read %d times", n)
		}
		return nil
	})
}

// upgradeTheChart shows that the workloads which the release has patched are put right for Helm.
func (s *scene) upgradeTheChart() {
	s.ns.WaitForHelmNotes(pinned(charted, s.first))
	s.ns.KeepPins("web")
	s.ns.Helm("helm").Upgrade("--server-side=true")
	s.ns.WaitForHealthy(charted, s.second)
	set := lab.Get[appsv1.StatefulSet](s.ns, "db")
	same(s.t, "the chart's image", pinned(charted, s.second), set.Spec.Template.Spec.Containers[0].Image)
}

// expectNoWrites fails if the operator has pushed, or written to the forge or the registry.
func (s *scene) expectNoWrites() {
	s.t.Helper()
	for _, request := range append(s.gitea.Requests(), s.registry.Requests()...) {
		if request.Method != http.MethodGet && request.Method != http.MethodHead && !strings.HasSuffix(request.URI, "git-upload-pack") {
			s.t.Fatalf("the operator sent %s", request)
		}
	}
}

// expectRollout waits until a StatefulSet has replaced just these pods, in this order, and has its own strategy back.
func (s *scene) expectRollout(pods *lab.PodLog, name string, replaced ...string) {
	s.t.Helper()
	s.ns.WaitForHealthy(name, s.second)
	s.ns.WaitForPods(name, 3, pinned(name, s.second))
	pods.WantCreatedOn(s.t, pinned(name, s.second), replaced...)
	pods.WantCreatedOn(s.t, pinned(name, s.first))
	s.ns.WaitForRelease(name, lab.Partition(0))
}

func (s *scene) mergeTheRequest() {
	s.repo.Digested(1)
	s.repo.Merge(1, gitea.MergeStyleMerge)
	s.waitForRequest(v1alpha1.PullRequestMerged)
	s.ns.WaitForCondition(proposed, v1alpha1.ConditionUpToDate, metav1.ConditionTrue, "")
	same(s.t, "the merged file", manifest(proposed, s.second), s.repo.Read(proposed+".yaml"))
	same(s.t, "the number of pull requests", 1, len(s.repo.Pulls()))
}

// createAgain shows that a rejection from the release's time now outlives its track.
func (s *scene) createAgain(name string) {
	track := s.ns.Track(name)
	s.ns.Kubectl("delete", "imagetrack", name, "--timeout=2m")
	s.ns.Create(&v1alpha1.ImageTrack{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: track.Spec})
	s.ns.WaitForCondition(name, v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
	s.ns.WaitForHealthy(name, s.first)
}

// deliverTheNextBuild shows that a rejection stops one digest only, that a hold
// lasts until it is lifted, and that retention goes on under the same tags.
func (s *scene) deliverTheNextBuild(retention map[string]image.Digest) {
	commits := len(s.repo.Log())
	third := s.registry.Push(repository+":third", lab.Image{})
	for _, name := range []string{reverted, undone, held, retained} {
		s.moveTag(name, third)
	}
	s.repo.WaitFor(reverted+".yaml", manifest(reverted, third))
	same(s.t, "the number of commits", commits+1, len(s.repo.Log()))
	s.ns.WaitForHealthy(undone, third)
	for _, name := range []string{reverted, undone} {
		same(s.t, "the rejected digest of "+name, s.second, s.ns.Track(name).Status.Rejected[0].Digest)
	}

	s.waitForStatus(held, "the next build", func(status *v1alpha1.ImageTrackStatus) bool { return status.Latest.Digest == third })
	s.ns.WaitForHealthy(held, s.first)
	lab.Update(s.ns, held, func(track *v1alpha1.ImageTrack) { track.Spec.Hold = "" })
	s.ns.WaitForHealthy(held, third)

	s.ns.WaitForHealthy(retained, third)
	s.waitForRetention(s.first, s.second, third)
	for tag, digest := range retention {
		same(s.t, "the tag "+tag, digest, s.retentionTags()[tag])
	}
}
