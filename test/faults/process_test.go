package faults

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/test/lab"
)

type operator struct {
	*lab.Operator
	metrics, pprof string
}

func (w *world) startOperator() *operator {
	o := &operator{metrics: lab.FreeAddress(w.t), pprof: lab.FreeAddress(w.t)}
	flags := []string{"--log-level=debug", "--metrics-bind-address=" + o.metrics, "--pprof-bind-address=" + o.pprof}
	if w.replicas {
		flags = append(flags, "--leader-elect")
	}
	o.Operator = w.ns.StartOperator(flags...)
	return o
}

func (w *world) get(url string) (string, error) {
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, url, http.NoBody)
	w.must(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// leader returns the operator that does the work.
func (w *world) leader() (leader *operator) {
	if !w.replicas {
		return w.operators[0]
	}
	lab.Eventually(w.t, "a leader", func() error {
		for _, leader = range w.operators {
			// A replica ends if a stalled machine costs it the lease, and its pod restarts it.
			if !leader.Running() {
				leader.Start()
			}
			metrics, _ := w.get("http://" + leader.metrics + "/metrics")
			for line := range strings.Lines(metrics) {
				if strings.HasPrefix(line, "leader_election_master_status") && strings.HasSuffix(line, " 1\n") {
					return nil
				}
			}
		}
		return errors.New("no replica holds the lease")
	})
	return leader
}

func leaderStops(w *world)    { w.handOver((*lab.Process).Stop) }
func leaderIsKilled(w *world) { w.handOver((*lab.Process).Kill) }

func (w *world) handOver(end func(*lab.Process)) {
	old := w.leader()
	w.moveTags(database, proposed)
	w.linger(2 * time.Second)
	end(old.Process)
	w.moveTags(web)
	w.repo.WaitFor(fileOf(web), string(w.latest(web)))
	old.Start()
}

func killAtRandom(w *world) {
	w.moveTags(database, applied)
	w.linger(3 * time.Second)
	w.leader().Restart()
}

// killAt moves tags, and kills the operator at the first request that matches:
// before its server sees it, or else after it took effect but before the answer.
func (w *world) killAt(tap *lab.Tap, takesEffect bool, matches func(*http.Request) bool, tracks ...string) {
	reached := make(chan struct{})
	var taken atomic.Bool
	tap.Intercept(func(answer http.ResponseWriter, r *http.Request, next http.Handler) {
		if !matches(r) || taken.Swap(true) {
			next.ServeHTTP(answer, r)
			return
		}
		if takesEffect {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		close(reached)
		lab.Hang(answer, r, next)
	})
	w.moveTags(tracks...)
	w.await("the request to kill the operator at", reached)
	w.leader().Kill()
	tap.Intercept(nil)
	w.leader().Start()
}

func isPush(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/git-receive-pack") }

func isOpening(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls")
}

func killAtWrite(w *world) {
	var left atomic.Int64
	left.Store(w.random.Int64N(12))
	w.killAt(w.leader().API, w.random.IntN(2) == 0, func(r *http.Request) bool {
		return r.Method != http.MethodGet && left.Add(-1) < 0
	}, web, database, frontend, applied)
}

func killAfterPush(w *world) { w.killAt(w.git.Tap, true, isPush, web) }

// killBeforeStatus strikes when the operator knows that it pushed, and has not recorded it.
func killBeforeStatus(w *world) {
	w.repo.WaitFor(fileOf(web), string(w.latest(web)))
	w.git.Reset()
	w.killAt(w.leader().API, false, func(r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/"+web+"/status") && w.git.Count(http.MethodPost, "/git-receive-pack") > 0
	}, web)
}

func killAfterOpening(w *world) {
	w.mergeProposal()
	w.killAt(w.forgeTap, true, isOpening, proposed)
}

func apiServerRestarts(w *world) {
	w.moveTags(database, applied, proposed)
	w.linger(2 * time.Second)
	cluster.KillAPIServer()
	w.moveTags(web)
	w.linger(2 * time.Second)
	cluster.StartAPIServer(w.t)
	// An operator that was just starting ends without an API server, and its pod restarts it.
	if o := w.leader(); !o.Running() {
		o.Start()
	}
}

// restoreWithoutStatus does what restoring a backup does, in the middle of rollouts.
func restoreWithoutStatus(w *world) {
	w.moveTags(database, applied, proposed)
	lab.Eventually(w.t, "a rollout to begin", func() error {
		if w.checkReleased(database) == nil && w.converged(database) != nil {
			return errors.New("the partition is not raised")
		}
		return nil
	})
	w.linger(time.Second)
	w.leader().Kill()
	w.checkNothingRejected()
	for _, track := range w.tracks {
		w.must(w.ns.Client.Patch(w.t.Context(), track.DeepCopy(),
			client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
		w.ns.Delete(track.DeepCopy())
	}
	w.moveTags()
	w.createTracks()
	w.leader().Start()
}
