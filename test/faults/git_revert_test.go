package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// Each of these has the tag's newest build delivered, and undone while the operator cannot keep up.
var gitReverts = []fault{
	undoneThenRestored, rolledBackThenRestored, undoneWhileDeleted, undoneBeforeTheStatus, undoneBehindAFailingProxy,
}

func TestARevertInGitStandsUnderFaults(t *testing.T) {
	t.Parallel()
	w := startWorld(t, rand.New(rand.NewPCG(chooseSeed(t), 0)), parts{})
	w.converge()
	rounds := uint64(1)
	if soaking() {
		rounds = max(setting(t, "IMAGETRACK_FAULTS", 15)/uint64(len(gitReverts)), 1)
	}
	for range rounds {
		for _, i := range w.random.Perm(len(gitReverts)) {
			gitReverts[i](w)
			w.expectTheUndoToStand()
			w.deliverNext()
		}
	}
}

func (w *world) deliverNext() {
	w.move(web)
	lab.WaitFor(w.ns, web, "the delivery to be on record", func(track *v1alpha1.ImageTrack) error {
		if git := track.Status.Git; git == nil || git.Digest != w.latest(web) {
			return fmt.Errorf("git is %+v", git)
		}
		return nil
	})
}

// undo takes the newest build out of the branch, by git revert or by an edit that does not say so.
func (w *world) undo() {
	delivery := w.repo.Git("log", "-1", "--format=%H", "main", "--", fileOf(web))
	if w.random.IntN(2) == 0 {
		w.repo.Revert(delivery)
		return
	}
	w.repo.Commit("Go back", lab.Files{fileOf(web): lab.Git(w.t, w.repo.Dir, "show", delivery+"~:"+fileOf(web))})
}

func (w *world) expectTheUndoToStand() {
	w.t.Helper()
	w.ns.WaitForCondition(web, v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
	w.ns.WaitForCondition(web, v1alpha1.ConditionReady, metav1.ConditionTrue, "")
	rejected := w.ns.Track(web).Status.Rejected
	if w.pinned(web) || !slices.ContainsFunc(rejected, func(r v1alpha1.Rejection) bool { return r.Digest == w.latest(web) }) {
		w.t.Fatalf("the rejections are %+v, and the file reads:\n%s", rejected, w.repo.Read(fileOf(web)))
	}
	deliveries := w.repo.Git("log", "--format=%H", "--grep=^Imagetrack-Pin: .*"+string(w.latest(web)), "main")
	if len(strings.Fields(deliveries)) != 1 {
		w.t.Fatalf("it was committed by: %s", deliveries)
	}
}

func (w *world) deleteWeb()  { w.ns.Kubectl("delete", "imagetrack", web) }
func (w *world) restoreWeb() { w.ns.Create(w.tracks[0].DeepCopy()) }

func undoneThenRestored(w *world) {
	w.deliverNext()
	w.undo()
	w.expectTheUndoToStand()
	w.deleteWeb()
	w.restoreWeb()
}

func rolledBackThenRestored(w *world) {
	good := w.latest(web)
	w.deliverNext()
	w.ns.Kubectl("annotate", "imagetrack", web, v1alpha1.AnnotationReject+"="+string(w.latest(web)))
	w.repo.WaitFor(fileOf(web), string(good))
	w.deleteWeb()
	w.leader().Restart()
	w.restoreWeb()
}

func undoneWhileDeleted(w *world) {
	w.deliverNext()
	w.deleteWeb()
	w.undo()
	w.restoreWeb()
}

// afterThePush lets the next push land, and then has the Git server misbehave.
func (w *world) afterThePush(answer, later lab.Hook) {
	landed := make(chan struct{})
	var taken atomic.Bool
	w.git.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case taken.Load():
			later(rw, r, next)
		case isPush(r) && !taken.Swap(true):
			next.ServeHTTP(httptest.NewRecorder(), r)
			close(landed)
			answer(rw, r, next)
		default:
			next.ServeHTTP(rw, r)
		}
	})
	w.move(web)
	w.await("the push", landed)
}

func undoneBeforeTheStatus(w *world) {
	w.afterThePush(lab.Hang, lab.Hang)
	w.leader().Kill()
	w.undo()
	w.git.Intercept(nil)
	w.leader().Start()
}

func undoneBehindAFailingProxy(w *world) {
	w.afterThePush(lab.Fail(http.StatusGatewayTimeout), lab.Fail(http.StatusBadGateway))
	synced := w.ns.WaitForCondition(web, v1alpha1.ConditionGitSynced, metav1.ConditionFalse, v1alpha1.ReasonGitUnavailable)
	if !strings.Contains(synced.Message, "50") {
		w.t.Errorf("the outage is explained as %q", synced.Message)
	}
	w.undo()
	w.git.Intercept(nil)
}
