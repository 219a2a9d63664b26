package gitops

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/test/lab"
)

// withOddEntries adds a script, a symbolic link and a submodule.
func withOddEntries(t *testing.T, origin *lab.Repo) {
	t.Helper()
	origin.Edit(func(checkout string) {
		lab.WriteFile(t, checkout, "apps/run.sh", []byte("old"))
		check(t, os.Symlink("run.sh", filepath.Join(checkout, "apps", "link")))
		lab.Git(t, checkout, "add", ".")
		lab.Git(t, checkout, "update-index", "--chmod=+x", "apps/run.sh")
		lab.Git(t, checkout, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",apps/vendor")
		lab.Git(t, checkout, "commit", "-m", "Add odd entries")
	})
}

func TestCommitChangesOnlyTheContentOfItsFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"apps/web.yaml": "web", "other/é x.yaml": "other", "empty": ""})
	withOddEntries(t, f.origin)
	parent := f.fetch("")
	files, err := f.files(parent)
	check(t, err)
	regular := lab.Files{"apps/run.sh": "old", "apps/web.yaml": "web", "other/é x.yaml": "other", "empty": ""}
	if diff := cmp.Diff(regular, files); diff != "" {
		t.Errorf("the regular files: %s", diff)
	}

	commit, err := f.Commit(NewCommit{
		Parent: parent, Files: map[string][]byte{"apps/run.sh": []byte("new"), "apps/web.yaml": []byte("web")},
		Message: "Subject\n\nBody\x00",
		Author:  Author{Name: "Bot>\ncommitter x", Email: "<bot@example.com>"}, When: time.Unix(1_800_000_000, 0),
	})
	check(t, err)
	check(t, f.Push(t.Context(), Update{Branch: "main", Old: parent, New: commit}))
	if got := f.origin.Git("diff-tree", "-r", "--abbrev=4", parent, "main"); got != ":100755 100755 489c 3e51 M\tapps/run.sh" {
		t.Errorf("the commit changes %q", got)
	}
	f.origin.Git("fsck", "--strict")

	got, err := f.ReadCommit(commit)
	check(t, err)
	who := Author{Name: "Bot committer x", Email: "bot@example.com"}
	described := CommitInfo{Hash: commit, Message: "Subject\n\nBody\n", Parents: []string{parent}, Author: who, Committer: who}
	if diff := cmp.Diff(described, got); diff != "" {
		t.Error(diff)
	}
}

func TestCommitRefusesToBeEmptyOrToReplaceWhatIsNotAFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"apps/web.yaml": "web"})
	withOddEntries(t, f.origin)
	parent := f.fetch("")
	for _, files := range []map[string][]byte{nil, {"apps/web.yaml": []byte("web")}} {
		_, err := f.Commit(NewCommit{Parent: parent, Files: files})
		wantError(t, err, ErrNoChange)
	}
	for _, path := range []string{
		"apps", "apps/link", "apps/vendor", "apps/vendor/x", "apps/link/x", "apps/web.yaml/x", "../x",
		"/x", "a//b", "x/", ".GIT/config", "a\x00b",
	} {
		if _, err := f.Commit(NewCommit{Parent: parent, Files: map[string][]byte{path: []byte("x")}}); err == nil {
			t.Errorf("%q was written", path)
		}
	}
	_, err := f.Commit(NewCommit{Parent: strings.Repeat("2", 40)})
	wantError(t, err, ErrUnknownCommit)
}

// The names sort differently as files and as folders.
func randomPath(random *rand.Rand) string {
	folders := []string{"", "a/", "a.b/", "a-/", "a/a0/", "a0/a/"}
	return folders[random.IntN(len(folders))] + []string{"a.", "a.c", "a1", "a+", "b"}[random.IntN(5)]
}

func TestRandomCommitsAreWhatGitMakesOfThem(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	want := lab.Files{"b": "first"}
	f := newFixture(t, want)
	base := f.fetch("")
	tip := base
	for round := range 20 {
		files := map[string][]byte{}
		for range 1 + random.IntN(4) {
			path := randomPath(random)
			want[path] = fmt.Sprint(round)
			files[path] = []byte(want[path])
		}
		var err error
		tip, err = f.Commit(NewCommit{Parent: tip, Files: files, Message: "Round"})
		check(t, err)
	}
	check(t, f.Push(t.Context(), Update{Branch: "main", Old: base, New: tip}))
	f.origin.Git("fsck", "--strict")
	got := f.origin.Git("rev-parse", "main^{tree}")
	if byGit := f.server.Create("again", want).Git("rev-parse", "main^{tree}"); got != byGit {
		t.Errorf("our tree is %s, and Git's is %s", got, byGit)
	}
}

func TestDiffAgreesWithGit(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	f := newFixture(t, lab.Files{"b": "first", "a": "a file that becomes a folder"})
	from := f.fetch("")
	for range 4 {
		files := lab.Files{}
		for range 15 {
			files[randomPath(random)] = fmt.Sprint(random.IntN(2))
		}
		f.origin.Edit(func(checkout string) {
			lab.Git(t, checkout, "rm", "-rq", ".")
			for path, content := range files {
				lab.WriteFile(t, checkout, path, []byte(content))
			}
			lab.Git(t, checkout, "add", ".")
			lab.Git(t, checkout, "commit", "-m", "Shuffle")
		})
		to := f.fetch("")
		var want []FileChange
		for entry := range strings.Lines(strings.ReplaceAll(f.origin.Git("diff-tree", "-r", from, to), strings.Repeat("0", 40), "")) {
			header, path, _ := strings.Cut(strings.TrimSpace(entry), "\t")
			fields := strings.Split(header, " ")
			want = append(want, FileChange{Path: path, Old: fields[2], New: fields[3]})
		}
		got, err := f.Diff(from, to)
		check(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
		from = to
	}
	_, err := f.Diff(strings.Repeat("2", 40), from)
	wantError(t, err, ErrUnknownCommit)
}
