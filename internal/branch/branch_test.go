package branch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/image"
)

var (
	older = image.Digest("sha256:" + strings.Repeat("0b7e", 16))
	newer = image.Digest("sha256:" + strings.Repeat("9f2c", 16))
)

// countingClone holds commits by name. A blob's name is its content.
type countingClone struct {
	commits map[string]map[string]string
	reads   int
}

func (c *countingClone) Diff(from, to string) (changes []gitops.FileChange, err error) {
	before, known := c.commits[from]
	if !known && from != "" {
		return nil, gitops.ErrUnknownCommit
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(c.commits[to]))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if before[path] != c.commits[to][path] {
			changes = append(changes, gitops.FileChange{Path: path, Old: before[path], New: c.commits[to][path]})
		}
	}
	return changes, nil
}

func (c *countingClone) Read(blob string, _ int64) ([]byte, error) {
	if c.reads++; blob == "huge" {
		return nil, gitops.ErrTooLarge
	}
	return []byte(blob), nil
}

func claimOn(name string, paths ...string) *Claim {
	repository, _ := image.ParseRepository(name)
	return &Claim{Track: name, Paths: paths, Target: edit.Target{Repository: repository, Follows: func(tag string) bool { return tag == "dev" }}}
}

func view(t *testing.T, ix *Index, clone Clone, commit string, claims ...*Claim) *View {
	t.Helper()
	v, err := ix.View(clone, commit, claims)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestTheIndexReadsOnlyWhatIsNew(t *testing.T) {
	clone := &countingClone{commits: map[string]map[string]string{
		"1": {"a.yaml": "image: web:dev", "b.yaml": "image: worker:dev", "README.md": "image: web:dev"},
		"2": {"moved.yaml": "image: web:dev", "b.yaml": "image: worker:dev", "c.yaml": "image: web:dev # c"},
		"3": {"moved.yaml": "image: web:dev", "b.yaml": "image: worker:dev"},
	}}
	ix, web, worker := NewIndex(), claimOn("web"), claimOn("worker")
	step := func(commit string, reads int, files string, claims ...*Claim) {
		t.Helper()
		clone.reads = 0
		got := view(t, ix, clone, commit, claims...).Survey(claims[0]).Files()
		if clone.reads != reads || strings.Join(got, " ") != files {
			t.Errorf("at %s: %d reads and %q, want %d and %q", commit, clone.reads, got, reads, files)
		}
	}
	step("1", 2, "a.yaml", web)
	step("1", 0, "a.yaml", web)
	step("2", 1, "c.yaml moved.yaml", web)
	step("2", 1, "b.yaml", worker, web)
	delete(clone.commits, "2")
	step("3", 0, "moved.yaml", web, worker)
}

func TestPathsAreFoldersFilesOrGlobs(t *testing.T) {
	for pattern, want := range map[string]bool{
		".": true, "/apps/": true, "./apps/[id]/a.yaml": true, "apps/*": true, "**/*.yaml": true, "{apps,infra}": true,
		"app": false, "*.yaml": false, "[id]": false, "apps/[": false,
	} {
		if got := matches(pattern, "apps/[id]/a.yaml"); got != want {
			t.Errorf("%q: got %v", pattern, got)
		}
	}
}

func TestAnOlderClaimKeepsItsReferencesEvenWithoutAPin(t *testing.T) {
	clone := &countingClone{commits: map[string]map[string]string{"1": {"a/x.yaml": "image: web:dev", "b/x.yaml": "image: web:dev", "b/y.json": "huge"}}}
	first, second := claimOn("web", "a"), claimOn("web")
	v := view(t, NewIndex(), clone, "1", first, second)
	edited, err := v.Edit(map[*Claim]*v1alpha1.Pin{second: {Tag: "dev", Digest: newer}})
	if diff := cmp.Diff(map[string][]byte{"b/x.yaml": []byte("image: web:dev@" + newer)}, edited.Files); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if s := v.Survey(second); s.Lost.Path != "a/x.yaml" || len(s.Skipped) != 1 || len(v.Survey(first).Skipped) != 0 {
		t.Errorf("the younger finds %+v", s)
	}
}

func TestOnlyAChangedReferenceIsAReplacement(t *testing.T) {
	list := func(digests ...image.Digest) (text string) {
		for _, digest := range digests {
			text += strings.TrimSuffix(fmt.Sprintf("- image: web:dev@%s", digest), "@") + "\n"
		}
		return text
	}
	for name, c := range map[string]struct {
		after map[string]string
		want  []image.Digest
	}{
		"changed":  {map[string]string{"a.yaml": list(newer, older)}, []image.Digest{older}},
		"stripped": {map[string]string{"a.yaml": list("", "")}, []image.Digest{""}},
		"added":    {map[string]string{"a.yaml": list(older, newer, newer), "b.yaml": list(older)}, nil},
		"removed":  {map[string]string{"a.yaml": list(newer)}, nil},
	} {
		clone, web := &countingClone{commits: map[string]map[string]string{"1": {"a.yaml": list(newer, newer)}, "2": c.after}}, claimOn("web")
		got, err := view(t, NewIndex(), clone, "2", web).Replacements(web, "1", "2", newer)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

// commitsFor plays pins that become ready at a steady rate against a server that
// takes 50 ms for a push, and returns the commits and the last pin's delay.
func commitsFor(pins int, every time.Duration) (commits int, delay time.Duration) {
	var pace Pace
	start := time.Unix(1_900_000_000, 0)
	now := start
	arrived := func() int { return min(pins, int(now.Sub(start)/every)+1) }
	for done := 0; done < pins; {
		if arrived() == done {
			now = start.Add(time.Duration(done) * every)
		}
		if wait := pace.Wait(Backlog{Tracks: pins, Ready: arrived() - done}, now); wait > 0 {
			now = now.Add(wait)
			continue
		}
		done, now = arrived(), now.Add(50*time.Millisecond)
		pace.Committed(arrived() > done, now)
		commits++
	}
	return commits, now.Sub(start.Add(time.Duration(pins-1) * every))
}

func TestLoneChangesGoAtOnceAndStreamsAreBatched(t *testing.T) {
	for _, c := range []struct {
		pins, mostCommits int
		every, mostDelay  time.Duration
	}{
		{30, 30, 200 * time.Millisecond, 50 * time.Millisecond},
		{100, 100, 3 * time.Second, 50 * time.Millisecond},
		{1000, 3, 2 * time.Millisecond, 3 * time.Second},
		{1000, 7, 45 * time.Millisecond, 3 * time.Second},
		{1000, 52, 200 * time.Millisecond, 3 * time.Second},
		{10_000, 8, 25 * time.Millisecond, 4 * time.Second},
	} {
		if commits, delay := commitsFor(c.pins, c.every); commits > c.mostCommits || delay > c.mostDelay {
			t.Errorf("%d pins, one every %v: %d commits, the last after %v", c.pins, c.every, commits, delay)
		}
	}
}

func TestARollbackDoesNotWaitForAStream(t *testing.T) {
	var pace Pace
	if now := time.Now(); pace.Wait(Backlog{Ready: 100}, now) == 0 || pace.Wait(Backlog{Ready: 101, Urgent: true}, now) != 0 {
		t.Error("want a wait for the stream, and none once it holds a rollback")
	}
}
