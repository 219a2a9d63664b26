package gitops

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/internal/netguard"
	"imagetrack.dev/imagetrack/test/lab"
)

func storeFiles(t *testing.T, cache *Cache) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(cache.dir, "*"))
	check(t, err)
	return files
}

func TestOtherCredentialsGainNothingFromAClone(t *testing.T) {
	t.Parallel()
	server := lab.StartGit(t, lab.GitOptions{Username: "bot", Password: "hunter2"})
	origin, cache := server.Create("deploy", lab.Files{"a": "1"}), newTestCache(t)
	tip, err := open(t, cache, origin.URL, server.Secret()).Fetch(t.Context(), "")
	check(t, err)

	stranger := open(t, cache, origin.URL, nil)
	_, err = stranger.Fetch(t.Context(), "")
	wantError(t, err, ErrAuth)
	_, err = stranger.Diff("", tip.Commit)
	wantError(t, err, ErrUnknownCommit)
}

func TestCloneHasOneUserAtATime(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := f.cache.Open(cancelled, f.origin.URL, Credentials{})
	wantError(t, err, context.Canceled)
	f.Close()

	var writers sync.WaitGroup
	for i := range 4 {
		writers.Go(func() {
			r := open(t, f.cache, f.origin.URL, nil)
			defer r.Close()
			if err := r.Push(t.Context(), prepare(t, r, fmt.Sprint(i), "x")); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if commits, clones := len(f.origin.Log()), f.server.Count("POST", uploadPack); commits != 5 || clones != 1 {
		t.Errorf("got %d commits from %d clones, want 5 from 1", commits, clones)
	}
}

func TestLeastRecentlyUsedClonesAreDropped(t *testing.T) {
	t.Parallel()
	for name, bound := range map[string]func(*limits){
		"count":   func(l *limits) { l.clones = 2 },
		"bytes":   func(l *limits) { l.cacheBytes = 25_000 },
		"objects": func(l *limits) { l.cacheObjects = 6 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, lab.Files{"a": strings.Repeat("x", 10_000)}, bound)
			f.Close()
			f.cache.Close()
			var cloned []string
			for user := range strings.FieldsSeq("a b a c a b") {
				f.server.Reset()
				f.Repository = open(t, f.cache, f.origin.URL, secret{"password": []byte(user)})
				f.fetch("")
				f.Close()
				if f.server.Count("POST", uploadPack) > 0 {
					cloned = append(cloned, user)
				}
			}
			if got, files := strings.Join(cloned, " "), storeFiles(t, f.cache); got != "a b c b" || len(files) != 2 {
				t.Errorf("cloned for %s, and kept %v", got, files)
			}
		})
	}
}

func TestCloneDoesNotGrowWithItsHistory(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil, func(l *limits) { l.slackBytes = 20_000 })
	want := manifests(50)
	importCommits(t, f.origin, want)
	withOddEntries(t, f.origin)
	want["apps/run.sh"] = "old"
	side := f.origin.On("side").Commit("Side", lab.Files{"side": "1"})
	f.fetch("side")
	var largest int64
	for range 10 {
		update := Update{Branch: "main", Old: f.fetch("")}
		update.New = update.Old
		for range 20 {
			var err error
			want["apps/app-1.yaml"] = rand.Text()
			update.New, err = f.Commit(NewCommit{
				Parent: update.New, Files: map[string][]byte{"apps/app-1.yaml": []byte(want["apps/app-1.yaml"])},
			})
			check(t, err)
		}
		check(t, f.Push(t.Context(), update))
		f.reopen()
		largest = max(largest, f.clone.store.size)
	}
	if files := storeFiles(t, f.cache); len(files) != 1 || largest > 100_000 {
		t.Errorf("after 200 commits the cache has %v, of up to %d bytes", files, largest)
	}
	got, err := f.files(f.origin.Head())
	check(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	_, err = f.files(side)
	check(t, err)
	if got := f.server.Count("POST", uploadPack); got != 2 {
		t.Errorf("got %d downloads, want one for each branch", got)
	}
}

func TestDamagedCloneIsMadeAgain(t *testing.T) {
	t.Parallel()
	want := lab.Files{"a": "the first file", "b/c": "the second file"}
	for name, c := range map[string]struct {
		damage   func([]byte) []byte
		failures int
	}{
		"emptied":     {func([]byte) []byte { return nil }, 0},
		"overwritten": {func(data []byte) []byte { return bytes.Repeat([]byte{7}, len(data)) }, 0},
		"one byte":    {func(data []byte) []byte { return bytes.Replace(data, []byte("second"), []byte("sec0nd"), 1) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, want)
			f.fetch("")
			file := storeFiles(t, f.cache)[0]
			data, err := os.ReadFile(file)
			check(t, err)
			check(t, os.WriteFile(file, c.damage(data), 0o600))
			for range c.failures {
				_, err := f.files(f.fetch(""))
				wantError(t, err, errCache, "is made again")
			}
			got, err := f.files(f.fetch(""))
			check(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestUnwritableCacheWorksInMemoryOrSaysWhy(t *testing.T) {
	t.Parallel()
	server := lab.StartGit(t, lab.GitOptions{})
	// A file in the way stops root too, which permissions would not.
	obstacle := lab.WriteFile(t, t.TempDir(), "file", nil)
	cache := NewCache(filepath.Join(obstacle, "cache"), netguard.Guard{})
	t.Cleanup(cache.Close)
	cache.limits.memoryBytes = 5000

	small := open(t, cache, server.Create("small", lab.Files{"a": "1"}).URL, nil)
	check(t, small.Push(t.Context(), prepare(t, small, "a", "2")))

	large := open(t, cache, server.Create("large", manifests(20)).URL, nil)
	_, err := large.Fetch(t.Context(), "")
	wantError(t, err, ErrTooLarge, "cannot be written (not a directory)", "--cache-dir")
	check(t, os.Remove(obstacle))
	_, err = large.Fetch(t.Context(), "")
	check(t, err)
}

func TestCloneMovesToMemoryWhenWritesFail(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"})
	f.fetch("")
	readOnly, err := os.Open(f.clone.store.file.Name())
	check(t, err)
	check(t, f.clone.store.file.Close())
	f.clone.store.file = readOnly
	addHistory(t, f.origin, 1)
	check(t, f.Push(t.Context(), f.prepare("a", "2")))
	if files := storeFiles(t, f.cache); len(files) > 0 || f.origin.Read("a") != "2" {
		t.Errorf("the cache has %v, and the remote %q", files, f.origin.Read("a"))
	}
}

func TestOnlyClonesAreRemovedFromTheFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lab.WriteFile(t, dir, "clone-1.objects", []byte("left by a crash"))
	other := lab.WriteFile(t, dir, "notes.txt", nil)
	if diff := cmp.Diff([]string{other}, storeFiles(t, NewCache(dir, netguard.Guard{}))); diff != "" {
		t.Error(diff)
	}
}

func TestRepositoryPastALimitIsRefusedAndNotDownloadedAgain(t *testing.T) {
	t.Parallel()
	for want, bound := range map[string]func(*limits){
		"limit of 5000 bytes":                 func(l *limits) { l.cloneBytes = 5000 },
		"limit of 10 files":                   func(l *limits) { l.cloneObjects = 10 },
		"limit of 900 bytes for a download":   func(l *limits) { l.packBytes = 900 },
		"the listing of a folder":             func(l *limits) { l.objectBytes = 600 },
		"references is larger than the limit": func(l *limits) { l.refsBytes = 100 },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil, bound)
			importCommits(t, f.origin, manifests(30))
			for range 3 {
				_, err := f.Fetch(t.Context(), "")
				wantError(t, err, ErrTooLarge, want)
			}
			if got := f.server.Count("POST", uploadPack); got > 1 || f.clone.store.size > 0 {
				t.Errorf("got %d downloads, and kept %d bytes", got, f.clone.store.size)
			}
		})
	}
}

func TestHugeFileIsLeftOutAndSurvivesACommit(t *testing.T) {
	t.Parallel()
	huge := strings.Repeat("0123456789", 1000)
	f := newFixture(t, lab.Files{"a": "small", "huge": huge, "similar": huge + "!"}, func(l *limits) { l.objectBytes = 5000 })
	changes, err := f.Diff("", f.fetch(""))
	check(t, err)
	for i, limit := range []int64{4, mib, mib} {
		_, err = f.Read(changes[i].New, limit)
		wantError(t, err, ErrTooLarge)
	}
	check(t, f.Push(t.Context(), f.prepare("a", "2")))
	if f.origin.Read("huge") != huge || f.clone.store.size > 5000 {
		t.Errorf("the file is damaged, or the clone has %d bytes", f.clone.store.size)
	}
}

func TestTreesThatMultiplyAreRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"}, func(l *limits) { l.cloneObjects = 1000 })
	tree := f.origin.Git("rev-parse", "main^{tree}")
	for range 10 {
		var listing strings.Builder
		for i := range 10 {
			fmt.Fprintf(&listing, "040000 tree %s\t%d\n", tree, i)
		}
		command := exec.Command("git", "-C", f.origin.Dir, "mktree")
		command.Stdin = strings.NewReader(listing.String())
		tree = strings.TrimSpace(lab.Output(t, command))
	}
	f.origin.Git("update-ref", "refs/heads/main", f.origin.Git("commit-tree", "-m", "Ten billion files", tree))
	_, err := f.Diff("", f.fetch(""))
	wantError(t, err, ErrTooLarge)
}
