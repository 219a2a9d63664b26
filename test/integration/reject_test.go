package integration

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestAGitRevertRejectsTheDigestEverywhereAndAcrossRestarts(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	second := w.advance()
	ours := w.repo.Head()
	w.repo.Commit("Add a copy", lab.Files{"copy.yaml": w.manifest(second)})
	w.waitForTrack("the copy to be known", func(s *v1alpha1.ImageTrackStatus) bool { return len(s.Git.Files) == 2 })

	// The new clone lacks the commit on record, and has to fetch history.
	w.operator.Kill()
	w.repo.Revert(ours)
	w.operator.Start()
	w.repo.WaitFor("copy.yaml", w.manifest(w.first))
	w.waitForDelivery(w.first)
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected, "reverted")
	w.waitForEvent(v1alpha1.ReasonRejected, v1alpha1.AnnotationApprove+"="+string(second))

	w.operator.Restart()
	w.expectNoCommit()
	w.advance()
}

func TestReturningToAnOldPinRejectsEveryNewerOne(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	second, third := w.advance(), w.advance()
	w.repo.Commit("Go back", lab.Files{"app.yaml": w.manifest(w.first)})
	w.waitForDelivery(w.first)
	if diff := cmp.Diff([]image.Digest{second, third}, w.rejected()); diff != "" {
		t.Errorf("rejected (-want +got):\n%s", diff)
	}

	w.annotate(v1alpha1.AnnotationApprove, string(third))
	w.waitForDelivery(third)
}

func TestRevertingTheFirstPinLeavesTheReferenceBare(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()

	// The revert of something else does not make one of a stripped digest.
	w.repo.Revert(w.repo.Commit("Add a note", lab.Files{"NOTES.md": "A note\n"}))
	w.repo.Commit("Regenerate", lab.Files{"app.yaml": podManifest(w.registry.Ref(devTag))})
	w.waitForTrack("the pin to be put back", func(s *v1alpha1.ImageTrackStatus) bool { return len(s.Git.Repinned) == 1 })

	w.repo.Revert(w.repo.Head())
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected)
	w.expectNoCommit()
	if got := w.repo.Read("app.yaml"); strings.Contains(got, "@") {
		t.Errorf("the reference was pinned again: %s", got)
	}
	w.advance()
}

func TestARevertStandsWhateverItPutsBack(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	expectReturn := func(chosen image.Digest, rejected ...image.Digest) {
		t.Helper()
		w.waitForDelivery(chosen)
		w.repo.WaitFor("other.yaml", w.manifest(chosen))
		expectSame(t, "the rejected digests", rejected, w.rejected())
	}

	// An earlier pin in one file, and the bare reference in another.
	adopted := w.first
	w.repo.Commit("Pin by hand", lab.Files{"app.yaml": w.manifest(adopted), "other.yaml": podManifest(w.registry.Ref(devTag))})
	w.first = w.push()
	w.start()
	w.repo.Revert(w.repo.Head())
	expectReturn(adopted, w.first)

	// A digest that the history lacks, since the track was made anew. The branch remembers the first revert.
	reverted := w.first
	w.first = w.advance()
	w.ns.Delete(w.ns.Track("app"))
	w.start()
	w.repo.Revert(w.repo.Head())
	expectReturn(adopted, w.first, reverted)
	w.advance()
}

func TestTheseAreNoReverts(t *testing.T) {
	t.Parallel()
	// Each acts on a track that has pinned first and then second, and waits until it is dealt with.
	for name, act := range map[string]func(w *gitWorld, second image.Digest){
		"a new file with a stale digest": func(w *gitWorld, second image.Digest) {
			w.repo.Commit("Add", lab.Files{"new.yaml": w.manifest(w.first)})
			w.repo.WaitFor("new.yaml", w.manifest(second))
		},
		"a new container with a stale digest": func(w *gitWorld, second image.Digest) {
			w.repo.Commit("Add", lab.Files{"app.yaml": w.manifest(second) + "---\n" + w.manifest(w.first)})
			w.repo.WaitFor("app.yaml", w.manifest(second)+"---\n"+w.manifest(second))
		},
		"a force-pushed branch": func(w *gitWorld, second image.Digest) {
			w.repo.Edit(func(checkout string) { lab.Git(w.t, checkout, "reset", "--hard", "HEAD~") })
			w.waitForDelivery(second)
		},
		"a stripped digest": func(w *gitWorld, second image.Digest) {
			w.repo.Commit("Regenerate", lab.Files{"app.yaml": podManifest(w.registry.Ref(devTag))})
			w.waitForDelivery(second)
		},
		"a hold": func(w *gitWorld, second image.Digest) {
			w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Hold = w.first })
			w.waitForDelivery(w.first)
			w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Hold = "" })
			w.waitForDelivery(second)
		},
		"the tag moving back": func(w *gitWorld, second image.Digest) {
			w.registry.Tag(devTag, w.first)
			w.waitForDelivery(w.first)
			w.registry.Tag(devTag, second)
			w.waitForDelivery(second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newGitWorld(t, lab.GitOptions{})
			w.start()
			act(w, w.advance())
			if rejected := w.rejected(); len(rejected) > 0 {
				t.Errorf("rejected %v", rejected)
			}
		})
	}
}

func TestAWriterThatKeepsStrippingThePinEndsInConflict(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	strip := func() { w.repo.Commit("Regenerate", lab.Files{"app.yaml": podManifest(w.registry.Ref(devTag))}) }
	for round := range 3 {
		strip()
		w.waitForTrack("the pin to be put back", func(s *v1alpha1.ImageTrackStatus) bool { return len(s.Git.Repinned) == round+1 })
	}
	strip()
	w.waitForFalse(v1alpha1.ConditionReady, v1alpha1.ReasonConflict, "keeps removing")
	w.expectNoCommit()
	w.annotate(v1alpha1.AnnotationRequestedAt, "again")
	w.waitForDelivery(w.first)
}

func TestRejectingThePinReturnsToTheLastOneThatCanBePulled(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.repo.Commit("Pin by hand", lab.Files{"app.yaml": w.manifest(w.first)})
	adopted := w.first
	w.first = w.push()
	w.start()
	third := w.advance()
	w.registry.Delete("team/app@" + string(w.first))

	lab.Update(w.ns, "app", func(track *v1alpha1.ImageTrack) {
		track.Annotations = map[string]string{
			v1alpha1.AnnotationReject: string(third), v1alpha1.AnnotationApprove: string(third), "team": "web",
		}
	})
	w.waitForDelivery(adopted)
	if subject := w.repo.Log()[0].Subject; !strings.HasPrefix(subject, "Roll back") {
		t.Errorf("the subject is %q", subject)
	}
	lab.WaitFor(w.ns, "app", "just the two commands to be removed", func(track *v1alpha1.ImageTrack) error {
		return lacksWords("|"+cmp.Diff(map[string]string{"team": "web"}, track.Annotations)+"|", "||")
	})
}

func TestSpecRejectHoldsForAsLongAsItIsThere(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Reject = []image.Digest{w.first} })
	w.waitForFalse(v1alpha1.ConditionReady, v1alpha1.ReasonRejected, "no good earlier pin")
	w.ns.WaitForCondition("app", v1alpha1.ConditionStalled, metav1.ConditionTrue, v1alpha1.ReasonRejected)

	second := w.advance()
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Reject = []image.Digest{second} })
	w.waitForDelivery(w.first)
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Reject = nil })
	w.waitForDelivery(second)
}
