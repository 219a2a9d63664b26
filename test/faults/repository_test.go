package faults

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// rivalCommit adds a line to a file that the operator also edits.
func (w *world) rivalCommit() {
	line := fmt.Sprintf("# rival %016x\n", w.random.Uint64())
	w.repo.Edit(func(checkout string) { w.commitLine(checkout, line) })
	w.rivals = append(w.rivals, line)
}

func (w *world) commitLine(checkout, line string) {
	content, err := os.ReadFile(filepath.Join(checkout, fileOf(web)))
	w.must(err)
	lab.WriteFile(w.t, checkout, fileOf(web), append(content, line...))
	lab.Git(w.t, checkout, "commit", "--quiet", "--all", "--message", strings.TrimPrefix(line, "# "))
}

// rivalPushesConstantly also beats some pushes at the last moment. Its pauses grow
// slowly, so that on any machine one becomes long enough for a fetch and a push.
func rivalPushesConstantly(w *world) {
	for range 3 {
		arrived, beaten := make(chan struct{}), make(chan struct{})
		var taken atomic.Bool
		w.git.Intercept(func(answer http.ResponseWriter, r *http.Request, next http.Handler) {
			if isPush(r) && !taken.Swap(true) {
				close(arrived)
				<-beaten
			}
			next.ServeHTTP(answer, r)
		})
		release := sync.OnceFunc(func() { close(beaten) })
		w.t.Cleanup(release)
		w.moveTags(web, overSSH)
		deadline := time.Now().Add(lab.Patience)
		for pause := 300 * time.Millisecond; !w.pinned(web) || !w.pinned(overSSH); pause += pause / 10 {
			if time.Now().After(deadline) {
				w.t.Fatal("the pins did not get past the rival")
			}
			select {
			case <-arrived:
				w.rivalCommit()
				release()
			default:
				w.rivalCommit()
			}
			w.linger(pause)
		}
		release()
	}
	w.git.Intercept(nil)
}

func (w *world) pinned(track string) bool {
	return strings.Contains(w.repo.Read(fileOf(track)), string(w.latest(track)))
}

// branchIsForcePushed drops our last commits, which brings earlier pins back and is no revert.
func branchIsForcePushed(w *world) {
	w.moveTags(web)
	w.repo.WaitFor(fileOf(web), string(w.latest(web)))
	w.linger(time.Second)
	log := w.repo.Log()
	base := log[min(1+w.random.IntN(3), len(log)-1)].Hash
	line := fmt.Sprintf("# rewritten %016x\n", w.random.Uint64())
	w.repo.Edit(func(checkout string) {
		lab.Git(w.t, checkout, "reset", "--quiet", "--hard", base)
		w.commitLine(checkout, line)
	})
	kept := lab.Git(w.t, w.repo.Dir, "show", base+":"+fileOf(web))
	w.rivals = append(slices.DeleteFunc(w.rivals, func(line string) bool { return !strings.Contains(kept, line) }), line)
	w.repo.WaitFor(fileOf(web), string(w.latest(web)))
}

func branchIsDeleted(w *world) {
	var head string
	lab.Eventually(w.t, "the branch to be deleted", func() error {
		head = w.repo.Head()
		return exec.CommandContext(w.t.Context(), "git", "-C", w.repo.Dir, "update-ref", "-d", "refs/heads/main", head).Run()
	})
	w.moveTags(web)
	w.ns.WaitForCondition(web, v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonBranchNotFound)
	// This fails if the operator has made the branch anew.
	w.repo.Git("update-ref", "refs/heads/main", head, "")
}

// damageClones overwrites a part of every file in the cache, or cuts it short.
func (w *world) damageClones() {
	var files []string
	lab.Eventually(w.t, "a clone in the cache", func() error {
		if files, _ = filepath.Glob(filepath.Join(w.leader().CacheDir, "*")); len(files) == 0 {
			return errors.New("there is none")
		}
		return nil
	})
	noise := w.newOutage().noise
	for _, name := range files {
		file, err := os.OpenFile(name, os.O_WRONLY, 0)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		w.must(err)
		size, err := file.Seek(0, io.SeekEnd)
		w.must(err)
		// The end has the newest objects, which are sure to be read again.
		from := max(size-int64(len(noise)), 0)
		if len(noise)%2 == 0 {
			err = file.Truncate(from)
		} else {
			_, err = file.WriteAt(noise, from)
		}
		w.must(errors.Join(err, file.Close()))
	}
}

func cacheIsCorrupted(w *world) {
	for range 2 {
		w.damageClones()
		w.rivalCommit()
		w.moveTags(web)
		w.repo.WaitFor(fileOf(web), string(w.latest(web)))
	}
}

// cacheIsUnwritable puts a file in the folder's place, which stops root too.
func cacheIsUnwritable(w *world) {
	o := w.leader()
	o.Kill()
	w.must(os.RemoveAll(o.CacheDir))
	w.must(os.WriteFile(o.CacheDir, nil, 0o400))
	o.Start()
	w.moveTags(web)
	w.repo.WaitFor(fileOf(web), string(w.latest(web)))
	w.must(os.Remove(o.CacheDir))
	o.Restart()
}
