package integration

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestGroupsThatHangHoldUpNoOther(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	w.start()
	var hanging atomic.Int32
	hang := func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, password, _ := r.BasicAuth(); password == "git-password" {
			next.ServeHTTP(rw, r)
			return
		}
		hanging.Add(1)
		defer hanging.Add(-1)
		// A packet that trickles keeps the operator's own deadline from letting the healthy track through.
		rw.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		_, _ = rw.Write([]byte("001e# service=git-upload-pack\n00008000"))
		for ticks := time.Tick(time.Second); r.Context().Err() == nil; <-ticks {
			_, _ = rw.Write([]byte("0"))
			_ = http.NewResponseController(rw).Flush()
		}
	}
	dead := lab.StartGit(t, lab.GitOptions{})
	w.server.Intercept(hang)
	dead.Intercept(hang)
	w.ns.SetSecret("other", map[string][]byte{"username": []byte("bot"), "password": []byte("another")})
	const repositories = 32
	for i := range repositories + 1 {
		track := w.track(fmt.Sprint("stuck-", i), devTag)
		track.Spec.Git.SecretRef.Name = "other"
		if hourly(&track.Spec); i < repositories {
			track.Spec.Git.URL = fmt.Sprintf("http://%s/%d.git", dead.Host, i)
		}
		w.ns.Create(track)
	}
	allHang := func() error {
		if now := hanging.Load(); now <= repositories {
			return fmt.Errorf("%d do", now)
		}
		return nil
	}
	lab.Eventually(t, "all their requests to hang", allHang)
	w.advance()
	if err := allHang(); err != nil {
		t.Errorf("the pin came only once requests had stopped hanging: %v", err)
	}
}

func TestARollbackDoesNotWaitForAMirrorThatANewPinWaitsFor(t *testing.T) {
	t.Parallel()
	w, backup := newGitWorld(t, lab.GitOptions{}), lab.StartRegistry(t, lab.RegistryOptions{})
	w.start(func(spec *v1alpha1.ImageTrackSpec) {
		mirror := &v1alpha1.Mirror{Repository: backup.Ref("copy"), RegistryAccess: v1alpha1.RegistryAccess{Insecure: true}}
		spec.Retention = &v1alpha1.Retention{Mirror: mirror}
	})
	second := w.advance()
	var third image.Digest
	release := pauseAt(t, backup.Tap, func(*http.Request) bool { return true }, func() { third = w.push() })
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonProgressing, third.Short(), "being copied to "+backup.Ref("copy"))
	w.annotate(v1alpha1.AnnotationReject, string(second))
	w.repo.WaitFor("app.yaml", w.manifest(w.first))
	release()
	w.waitForDelivery(third)
	w.ns.WaitForCondition("app", v1alpha1.ConditionRetained, metav1.ConditionTrue, "")
}
