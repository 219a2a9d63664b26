package integration

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestAMovedTagBecomesACommit(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"https", "ssh"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			w := newGitWorld(t, lab.GitOptions{CA: lab.NewCA(t), SSH: transport == "ssh"})
			if transport == "ssh" {
				w.ns.SetSecret("git-auth", w.server.SSH.Secret())
				w.repo.URL = w.repo.SSHURL
			}
			w.start()
			second := w.registry.Push(devTag, lab.Image{Platforms: []string{"linux/amd64", "linux/arm64"}, Labels: map[string]string{
				"org.opencontainers.image.version": "1.2.0", "org.opencontainers.image.revision": "fixes #1 [skip ci]",
			}})
			w.waitForDelivery(second)
			w.ns.WaitForCondition("app", v1alpha1.ConditionUpToDate, metav1.ConditionTrue, "")

			log := w.repo.Log()
			if len(log) != 3 || w.repo.Read("app.yaml") != w.manifest(second) ||
				w.repo.Git("diff", "--shortstat", "HEAD~", "HEAD") != "1 file changed, 1 insertion(+), 1 deletion(-)" {
				t.Fatalf("want two commits of one line each, got %+v", log)
			}
			if err := lacksWords(log[0].Subject, w.registry.Ref(devTag)); err != nil {
				t.Error(err)
			}
			if err := lacksWords(log[0].Body, string(w.first), string(second), "app.yaml", "1.2.0", "fixes__1__skip_ci_"); err != nil {
				t.Error(err)
			}
			status := w.ns.Track("app").Status
			want := &v1alpha1.GitStatus{Branch: "main", Tag: "dev", Digest: second, Commit: log[0].Hash, Files: []string{"app.yaml"}}
			if diff := cmp.Diff(want, status.Git); diff != "" || len(status.History) != 2 || status.Pin.Version != "1.2.0" {
				t.Errorf("status %+v, git (-want +got):\n%s", status, diff)
			}
			table := w.ns.Kubectl("get", "itrack")
			if err := lacksWords(table, "IMAGE", "PIN", "READY", "MESSAGE", "AGE", second.Short(), "True"); err != nil {
				t.Error(err)
			}
			w.waitForEvent("Pinned", string(second))
			if forbidden := w.operator.Forbidden(); len(forbidden) > 0 {
				t.Errorf("the shipped role lacks rights for %v", forbidden)
			}
		})
	}
}

func TestNothingIsWrittenWhileNothingMoves(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	w.waitForEvent("Pinned")
	w.expectNoCommit()

	w.operator.API.Reset()
	w.registry.Reset()
	began := time.Now()
	w.repo.Commit("Something else", lab.Files{"other.yaml": "kind: ConfigMap\n"})
	w.expectNoCommit()
	requests, intervals := w.registry.Requests(), int(time.Since(began)/time.Second)+2
	if len(requests) > intervals || w.registry.Count("HEAD", "/manifests/dev") < len(requests) {
		t.Errorf("want at most one HEAD in each of %d intervals, got %v", intervals, requests)
	}
	w.operator.Restart()
	w.expectNoCommit()
	if writes := w.operator.Writes(); len(writes) > 0 {
		t.Errorf("the operator wrote: %v", writes)
	}
}

func TestATagThatMovedWhileTheOperatorWasDownIsPinned(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start(hourly)
	w.operator.Kill()
	second := w.push()
	w.operator.Start()
	w.waitForDelivery(second)
}

func TestARequestPollsAtOnce(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start(hourly)
	second := w.push()
	w.annotate(v1alpha1.AnnotationRequestedAt, "now")
	w.waitForDelivery(second)
	if handled := w.ns.Track("app").Status.LastHandledReconcileAt; handled != "now" {
		t.Errorf("lastHandledReconcileAt is %q", handled)
	}
}

func TestARivalCommitInTheMiddleOfAPushSurvives(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	pushing, committed := make(chan struct{}), make(chan struct{})
	var once sync.Once
	w.server.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "git-receive-pack") {
			once.Do(func() { close(pushing); <-committed })
		}
		next.ServeHTTP(out, r)
	})
	w.ns.Create(w.track("app", devTag))
	select {
	case <-pushing:
	case <-time.After(lab.Patience):
		t.Fatal("the operator never pushed")
	}
	rival := w.repo.Commit("A rival", lab.Files{"app.yaml": "# a rival's line\n" + podManifest(w.registry.Ref(devTag))})
	close(committed)

	w.waitForDelivery(w.first)
	if log := w.repo.Log(); len(log) != 3 || log[1].Hash != rival || w.repo.Read("app.yaml") != "# a rival's line\n"+w.manifest(w.first) {
		t.Errorf("log %+v, file %q", log, w.repo.Read("app.yaml"))
	}
}

func TestPinsThatAreReadyTogetherShareACommit(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.operator.Kill()
	files, digests := lab.Files{}, map[string]image.Digest{}
	for i := range 5 {
		name := fmt.Sprintf("svc%d", i)
		digests[name] = w.registry.Push(name+":dev", lab.Image{})
		files[name+".yaml"] = podManifest(w.registry.Ref(name + ":dev"))
		w.ns.Create(w.track(name, name+":dev"))
	}
	w.repo.Commit("Add services", files)
	// With Git out of reach, every pin is ready by the time it returns.
	w.server.Intercept(lab.Fail(http.StatusBadGateway))
	w.operator.Start()
	for name := range digests {
		w.ns.WaitForCondition(name, v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonGitUnavailable)
	}
	w.server.Intercept(nil)
	for name, digest := range digests {
		w.repo.WaitFor(name+".yaml", string(digest))
	}
	if log := w.repo.Log(); len(log) != 3 {
		t.Errorf("want one commit for five pins, got %+v", log)
	}
}

func TestAPinThatTheServerRefusesFailsAlone(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.registry.Push("locked:dev", lab.Image{})
	w.repo.Commit("Add a locked file", lab.Files{"locked.yaml": podManifest(w.registry.Ref("locked:dev"))})
	w.repo.SetHook("pre-receive", "read old new ref\nif git diff --name-only $old $new | grep locked; then exit 1; fi\n")
	w.ns.Create(w.track("locked", "locked:dev"))
	w.ns.WaitForCondition("locked", v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonPushRefused)
	w.start()
}

func TestPathsLimitEditsAndNewFilesArePinned(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	bare := podManifest(w.registry.Ref(devTag))
	w.repo.Commit("Add environments", lab.Files{"envs/dev/a.yaml": bare, "envs/prod/a.yaml": bare})
	w.start(func(spec *v1alpha1.ImageTrackSpec) { spec.Git.Paths = []string{"./app.yaml", "*/dev/"} })

	w.repo.Commit("Add more", lab.Files{
		"envs/dev/deep/b.yaml": bare,
		"envs/dev/frozen.yaml": podManifest(w.registry.Ref("team/app@" + string(w.first))),
	})
	w.repo.WaitFor("envs/dev/deep/b.yaml", w.manifest(w.first))
	w.waitForTrack("the skipped place", func(s *v1alpha1.ImageTrackStatus) bool {
		return len(s.Git.Files) == 3 && len(s.Git.Skipped) == 1 && s.Git.Skipped[0].File == "envs/dev/frozen.yaml" &&
			s.Git.Skipped[0].Line == 5
	})
	if w.repo.Read("envs/prod/a.yaml") != bare {
		t.Error("a file outside git.paths was edited")
	}
}

func TestAuthorAndTemplateShapeTheCommit(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start(func(spec *v1alpha1.ImageTrackSpec) {
		spec.Git.Commit = &v1alpha1.Commit{
			Author:          &v1alpha1.Author{Name: "Deploy Bot", Email: "deploy@example.com"},
			MessageTemplate: "chore: {{ range .Pins }}{{ .Tag }} in {{ index .Files 0 }}{{ end }}",
		}
	})
	if c := w.repo.Log()[0]; c.Author != "Deploy Bot <deploy@example.com>" || c.Subject != "chore: dev in app.yaml" {
		t.Errorf("commit %+v", c)
	}
}

func TestTheOlderOfTwoTracksWinsAReference(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	second := w.advance()
	younger := w.track("younger", devTag)
	younger.Spec.Hold, younger.Spec.Git.Branch = w.first, "main"
	w.ns.Create(younger)

	c := w.ns.WaitForCondition("younger", v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonConflict)
	if err := lacksWords(c.Message, "app.yaml:5", w.ns.Name+"/app"); err != nil || w.repo.Read("app.yaml") != w.manifest(second) {
		t.Fatalf("%v; the file is %q", err, w.repo.Read("app.yaml"))
	}
	w.ns.Delete(w.ns.Track("app"))
	w.repo.WaitFor("app.yaml", w.manifest(w.first))
}

func TestSuspendAndHoldKeepThePin(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend = true })
	w.ns.WaitForCondition("app", v1alpha1.ConditionReady, metav1.ConditionTrue, "")
	second := w.push()
	w.registry.Reset()
	lab.Consistently(t, 2*time.Second, "a suspended track to be still", func() error {
		if requests := w.registry.Requests(); len(requests) > 0 {
			return fmt.Errorf("it asked the registry: %v", requests)
		}
		return nil
	})

	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Suspend, spec.Hold = false, w.first })
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonHeld, second.Short(), "spec.hold")
	w.waitForDelivery(w.first)
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Hold = "" })
	w.waitForDelivery(second)
}

func TestAFluxMarkerThatNamesTheTrackIsHonoured(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	values := func(digest image.Digest) string {
		return fmt.Sprintf("web:\n  version: dev # {\"$imagepolicy\": \"%[1]s:app:tag\"}\n"+
			"  checksum: %[2]s # {\"$imagepolicy\": \"%[1]s:app:digest\"}\n", w.ns.Name, digest)
	}
	w.repo.Commit("Add marked values", lab.Files{"values.yaml": values(w.first)})
	w.start()
	w.repo.WaitFor("values.yaml", values(w.advance()))
}

func TestATrackWithoutDestinationReportsItsPin(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.ns.Create(lab.Track("app", w.registry.Ref(devTag)))
	w.ns.WaitForCondition("app", v1alpha1.ConditionReady, metav1.ConditionTrue, "")
	other := w.registry.Push("team/other:dev", lab.Image{})
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Image = w.registry.Ref("team/other:dev") })
	w.waitForTrack("a fresh start with the other image", func(s *v1alpha1.ImageTrackStatus) bool {
		return s.Pin.Digest == other && len(s.History) == 1 && s.History[0].Digest == other
	})
}

func TestTwoServersOnOneHostAreTwoRepositories(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	twinServer := lab.StartGit(t, lab.GitOptions{})
	twin := twinServer.Create("team/deploy", lab.Files{"app.yaml": podManifest(w.registry.Ref(devTag))})
	track := w.track("twin", devTag)
	track.Spec.Git = &v1alpha1.Git{URL: twin.URL}
	w.ns.Create(track)
	twin.WaitFor("app.yaml", w.manifest(w.first))

	twinServer.Intercept(lab.Hang)
	w.advance()
}
