package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/metrics"
	"imagetrack.dev/imagetrack/internal/rollout"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

var batchPin = &v1alpha1.Pin{Tag: "dev", Digest: image.Digest("sha256:" + strings.Repeat("b", 64))}

// oneTrack stands in for the API server and the cache, and counts the status writes that it takes.
type oneTrack struct {
	client.Client

	mutex  sync.Mutex
	track  *v1alpha1.ImageTrack
	writes int
	down   bool
}

type oneTrackStatus struct {
	client.SubResourceWriter
	server *oneTrack
}

func (s *oneTrack) Status() client.SubResourceWriter { return oneTrackStatus{server: s} }

func (s *oneTrack) state() (*v1alpha1.ImageTrack, int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.track.DeepCopy(), s.writes
}

func (s *oneTrack) setDown(down bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.down = down
}

func (s *oneTrack) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if into, ok := object.(*v1alpha1.ImageTrack); ok {
		track, _ := s.state()
		*into = *track
	}
	return nil
}

func (s *oneTrack) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if into, ok := list.(*v1alpha1.ImageTrackList); ok {
		track, _ := s.state()
		into.Items = []v1alpha1.ImageTrack{*track}
	}
	return nil
}

func (w oneTrackStatus) Update(_ context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	s := w.server
	s.mutex.Lock()
	defer s.mutex.Unlock()
	track, ok := object.(*v1alpha1.ImageTrack)
	if !ok || s.down {
		return errors.New("the API server is down")
	}
	s.writes++
	track.ResourceVersion = strconv.Itoa(1 + s.writes)
	s.track = track.DeepCopy()
	return nil
}

type batchWorld struct {
	*oneTrack

	t      *testing.T
	driver *Driver
}

func withWorkloads(t *testing.T, n int, test func(w *batchWorld)) {
	synctest.Test(t, func(t *testing.T) {
		track := &v1alpha1.ImageTrack{ObjectMeta: metav1.ObjectMeta{Namespace: "dev", Name: "app", UID: "app", ResourceVersion: "1"}}
		track.Spec.Git, track.Status.Pin = &v1alpha1.Git{}, batchPin
		for i := range n {
			entry := v1alpha1.WorkloadStatus{Kind: v1alpha1.KindDeployment, Name: fmt.Sprint(i), Prepared: batchPin.Digest}
			track.Status.Workloads = append(track.Status.Workloads, entry)
		}
		ledger.Settle(track, time.Now())
		server := &oneTrack{track: track}
		tracks := trackstore.New(server, server, metrics.New(nil), logr.Discard())
		test(&batchWorld{oneTrack: server, t: t, driver: &Driver{Tracks: tracks, Clock: clock.RealClock{}}})
	})
}

// seen is the entry that a pass over a workload starts from.
func (w *batchWorld) seen(i int) (*v1alpha1.ImageTrack, *v1alpha1.WorkloadStatus) {
	key := Key{Namespace: "dev", Kind: v1alpha1.KindDeployment, Name: fmt.Sprint(i)}
	tracks, err := w.driver.TracksOf(w.t.Context(), key)
	if err != nil || len(tracks) != 1 {
		w.t.Fatalf("%s has the tracks %v: %v", key, tracks, err)
	}
	return tracks[0], rollout.Entry(tracks[0], key.Kind, key.Name)
}

// pass reports that one more pod of a workload is Ready, and whatever else change adds.
func (w *batchWorld) pass(i int, change func(*rollout.Report)) error {
	track, entry := w.seen(i)
	report := rollout.Report{Track: track, Status: *entry}
	report.Status.Ready++
	change(&report)
	return w.driver.Record(w.t.Context(), []rollout.Report{report})
}

func (w *batchWorld) passAll(change func(*rollout.Report)) {
	track, _ := w.state()
	for i := range track.Status.Workloads {
		if err := w.pass(i, change); err != nil {
			w.t.Fatal(err)
		}
	}
}

func (w *batchWorld) expect(writes int, ready int32) {
	w.t.Helper()
	track, got := w.state()
	if got != writes || slices.ContainsFunc(track.Status.Workloads, func(e v1alpha1.WorkloadStatus) bool { return e.Ready != ready }) {
		w.t.Errorf("got %d writes, want %d that leave %d Ready in each of %+v", got, writes, ready, track.Status.Workloads)
	}
}

func nothingElse(*rollout.Report) {}

func TestEachReportOfANarrowTrackIsWrittenAtOnce(t *testing.T) {
	withWorkloads(t, fewWorkloads, func(w *batchWorld) {
		w.passAll(nothingElse)
		w.expect(fewWorkloads, 1)
	})
}

func TestAWideTracksProgressSharesOneWriteAndPassesSeeTheirOwn(t *testing.T) {
	withWorkloads(t, 200, func(w *batchWorld) {
		w.passAll(nothingElse)
		w.passAll(nothingElse)
		w.expect(0, 0)
		time.Sleep(time.Minute)
		w.expect(1, 2)
		if w.driver.batches.has("app") {
			t.Error("the empty batch is kept")
		}
	})
}

func TestWorkloadsLeaveAWideTrackInOneWrite(t *testing.T) {
	withWorkloads(t, 20, func(w *batchWorld) {
		w.passAll(func(r *rollout.Report) { r.Leave = true })
		time.Sleep(time.Minute)
		if track, writes := w.state(); writes != 1 || len(track.Status.Workloads) > 0 {
			t.Errorf("%d writes left %v", writes, track.Status.Workloads)
		}
	})
}

func TestNewsThatAllWorkloadsBringIsWrittenAtOnceAndOnce(t *testing.T) {
	for name, news := range map[string]func(*rollout.Report){
		"a delivery":  func(r *rollout.Report) { r.Delivered = batchPin },
		"a rejection": func(r *rollout.Report) { r.Reject = batchPin.Digest },
		"a fault":     func(r *rollout.Report) { r.Status.Reason = v1alpha1.ReasonRolloutFailed },
	} {
		t.Run(name, func(t *testing.T) {
			withWorkloads(t, 20, func(w *batchWorld) {
				w.passAll(news)
				if _, writes := w.state(); writes != 1 {
					t.Errorf("got %d writes at once, want 1", writes)
				}
				time.Sleep(time.Minute)
				w.expect(2, 1)
			})
		})
	}
}

func TestWhatACrashMustNotLoseIsNeverHeld(t *testing.T) {
	for name, change := range map[string]func(*rollout.Report){
		"a failure":          func(r *rollout.Report) { r.Status.Failure = &v1alpha1.RolloutFailure{Pod: "pod"} },
		"a pin put back":     func(r *rollout.Report) { r.Status.Repinned = []metav1.Time{metav1.Now()} },
		"no longer prepared": func(r *rollout.Report) { r.Status.Prepared = "" },
	} {
		t.Run(name, func(t *testing.T) {
			withWorkloads(t, 20, func(w *batchWorld) {
				w.passAll(change)
				w.expect(20, 1)
			})
		})
	}
}

func TestHeldProgressOutlastsAnOutage(t *testing.T) {
	withWorkloads(t, 20, func(w *batchWorld) {
		w.setDown(true)
		w.passAll(nothingElse)
		time.Sleep(time.Minute)
		w.setDown(false)
		time.Sleep(time.Minute)
		w.expect(1, 1)
	})
}

// A pass finds a revert by comparing the template with the entry. An entry without its fact would hide it.
func TestAnEntryIsNeverKeptWithoutItsFact(t *testing.T) {
	withWorkloads(t, 20, func(w *batchWorld) {
		w.setDown(true)
		if err := w.pass(0, func(r *rollout.Report) { r.Reject = batchPin.Digest }); err == nil {
			t.Error("the failed write was not reported")
		}
		w.setDown(false)
		if _, entry := w.seen(0); entry.Ready != 0 {
			t.Errorf("the next pass starts from %+v", entry)
		}
		time.Sleep(time.Minute)
		w.expect(0, 0)
	})
}
