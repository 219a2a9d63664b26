package faults

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// side returns a server's tap, and a track that depends on that server.
type side func(*world) (*lab.Tap, string)

func registrySide(w *world) (*lab.Tap, string) { return w.registry.Tap, web }
func gitSide(w *world) (*lab.Tap, string)      { return w.git.Tap, web }
func forgeSide(w *world) (*lab.Tap, string)    { return w.forgeTap, proposed }

// outage is one spell of a server's misbehaviour.
type outage struct {
	noise []byte
	over  chan struct{}
}

func (w *world) newOutage() outage {
	var seed [32]byte
	seed[0] = byte(w.random.Uint32())
	o := outage{noise: make([]byte, 1+w.random.IntN(4096)), over: make(chan struct{})}
	_, _ = rand.NewChaCha8(seed).Read(o.noise)
	return o
}

// release is when a hung connection is cut. In a soak it never is, so that the
// operator's own deadlines must end it.
func (o outage) release() <-chan struct{} {
	if soaking() {
		return nil
	}
	return o.over
}

type misbehaviour func(o outage, w http.ResponseWriter, r *http.Request, next http.Handler)

func hangs(o outage, w http.ResponseWriter, r *http.Request, next http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	select {
	case <-r.Context().Done():
	case <-o.release():
	}
	lab.Drop(w, r, next)
}

func resets(_ outage, w http.ResponseWriter, r *http.Request, next http.Handler) {
	lab.Drop(w, r, next)
}

func limitsRate(_ outage, w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(http.StatusTooManyRequests)
}

// fails repeats the credentials, as a debug page might.
func fails(o outage, w http.ResponseWriter, r *http.Request, _ http.Handler) {
	text := "failed for " + r.Header.Get("Authorization")
	http.Error(w, fmt.Sprintf(`{"message": %[1]q, "errors": [{"code": "UNKNOWN", "message": %[1]q}]}`, text),
		http.StatusInternalServerError+len(o.noise)%5)
}

func sendsGarbage(o outage, w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	_, _ = w.Write(o.noise)
}

// cutsOff does what was asked, and breaks off in the middle of the answer.
func cutsOff(_ outage, w http.ResponseWriter, r *http.Request, next http.Handler) {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes()[:answer.Body.Len()/2])
	_ = http.NewResponseController(w).Flush()
	lab.Drop(w, r, next)
}

func serverFaults(of side) (faults []fault) {
	for _, misbehave := range []misbehaviour{hangs, resets, limitsRate, fails, sendsGarbage, cutsOff} {
		faults = append(faults, func(w *world) {
			tap, track := of(w)
			o, struck := w.newOutage(), make(chan struct{})
			strike := sync.OnceFunc(func() { close(struck) })
			// Some requests pass first, so that each step of a pass has its turn to fail.
			var spared atomic.Int64
			spared.Store(w.random.Int64N(5))
			tap.Intercept(func(answer http.ResponseWriter, r *http.Request, next http.Handler) {
				if spared.Add(-1) >= 0 {
					next.ServeHTTP(answer, r)
					return
				}
				strike()
				misbehave(o, answer, r, next)
			})
			w.moveTags(track)
			w.await("a request to the broken server", struck)
			w.linger(time.Second)
			tap.Intercept(nil)
			close(o.over)
		})
	}
	return faults
}

// loseAnswer lets the first request that matches take effect, and cuts its connection.
func (w *world) loseAnswer(tap *lab.Tap, matches func(*http.Request) bool, track string) {
	lost := make(chan struct{})
	var taken atomic.Bool
	tap.Intercept(func(answer http.ResponseWriter, r *http.Request, next http.Handler) {
		if !matches(r) || taken.Swap(true) {
			next.ServeHTTP(answer, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		close(lost)
		lab.Drop(answer, r, next)
	})
	w.moveTags(track)
	w.await("an answer to lose", lost)
	tap.Intercept(nil)
}

func pushAnswerIsLost(w *world) { w.loseAnswer(w.git.Tap, isPush, web) }

func openingAnswerIsLost(w *world) {
	w.mergeProposal()
	w.loseAnswer(w.forgeTap, isOpening, proposed)
}

// passwordsRotate changes the servers' passwords some time before the Secrets'.
func passwordsRotate(w *world) {
	w.registry.SetPassword(w.newPassword())
	w.git.SetPassword(w.newPassword())
	w.moveTags(web)
	w.ns.WaitForCondition(web, v1alpha1.ConditionResolved, metav1.ConditionFalse, v1alpha1.ReasonAuthenticationFailed)
	w.ns.WaitForCondition(web, v1alpha1.ConditionGitSynced, metav1.ConditionFalse, v1alpha1.ReasonAuthenticationFailed)
	w.checkNoSecretShown()
	w.storeCredentials()
	w.repo.WaitFor(fileOf(web), string(w.latest(web)))
}

func sshKeyRotates(w *world) {
	w.git.SSH.RotateKey(w.t)
	w.moveTags(overSSH)
	w.ns.WaitForCondition(overSSH, v1alpha1.ConditionGitSynced, metav1.ConditionFalse, v1alpha1.ReasonAuthenticationFailed)
	w.checkNoSecretShown()
	w.storeSSHKey()
	w.repo.WaitFor(fileOf(overSSH), string(w.latest(overSSH)))
}

// forgeTokenRotates revokes the token of an open request, which the next token must take up.
func forgeTokenRotates(w *world) {
	w.move(proposed)
	w.waitForProposal()
	w.revokeForgeToken()
	w.moveTags(proposed)
	w.ns.WaitForCondition(proposed, v1alpha1.ConditionGitSynced, metav1.ConditionFalse, v1alpha1.ReasonAuthenticationFailed)
	w.checkNoSecretShown()
	w.storeForgeToken()
	w.waitForProposal()
}
