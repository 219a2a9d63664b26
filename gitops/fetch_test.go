package gitops

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/test/lab"
)

// importCommits adds commits to a branch, much faster than a checkout would.
func importCommits(t testing.TB, origin *lab.Repo, commits ...lab.Files) {
	t.Helper()
	var stream strings.Builder
	head := origin.Head()
	for i, files := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Developer <developer@example.com> now\ndata 7\nChange\n", origin.Branch)
		if i == 0 && head != "" {
			fmt.Fprintf(&stream, "from %s\n", head)
		}
		for path, content := range files {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
		}
	}
	command := exec.Command("git", "-C", origin.Dir, "fast-import", "--quiet", "--date-format=now")
	command.Stdin = strings.NewReader(stream.String())
	lab.Output(t, command)
}

func addHistory(t testing.TB, origin *lab.Repo, n int) {
	t.Helper()
	commits, head := make([]lab.Files, n), origin.Head()
	for i := range commits {
		commits[i] = lab.Files{"log/" + origin.Branch: fmt.Sprint(head, i)}
	}
	importCommits(t, origin, commits...)
}

// manifests returns n similar files in one folder, whose listing is therefore large.
func manifests(n int) lab.Files {
	files := lab.Files{}
	for i := range n {
		files[fmt.Sprintf("apps/app-%d.yaml", i)] = fmt.Sprintf("name: app-%d\n%s", i, strings.Repeat("a: line that they share\n", 20))
	}
	return files
}

func TestFetchCostsWhatChanged(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	want := manifests(1000)
	importCommits(t, f.origin, want)
	f.origin.Git("branch", "side")
	addHistory(t, f.origin, 100)
	wantCost := func(what string, requests int) {
		t.Helper()
		f.server.Reset()
		f.fetch("")
		if _, sent := f.server.Bytes(); len(f.server.Requests()) != requests || sent > 3000 {
			t.Errorf("%s takes %d bytes in %v", what, sent, f.server.Requests())
		}
	}
	first := f.fetch("")
	_, err := f.ReadCommit(f.origin.Git("rev-parse", first+"^"))
	wantError(t, err, ErrUnknownCommit)
	wantCost("a branch that did not move", 1)

	want["apps/app-1.yaml"] = "ours"
	check(t, f.Push(t.Context(), f.prepare("apps/app-1.yaml", "ours")))
	wantCost("our own commit", 1)

	for i := range maxDeltaChain + 2 {
		want["apps/app-2.yaml"] = fmt.Sprint(i)
		importCommits(t, f.origin, lab.Files{"apps/app-2.yaml": "passing"}, lab.Files{"apps/app-2.yaml": fmt.Sprint(i)})
		wantCost("someone else's commit", 2)
	}

	addHistory(t, f.origin.On("side"), 1)
	f.origin.Git("update-ref", "refs/heads/main", f.origin.Git("commit-tree", "-p", "main", "-p", "side", "-m", "Merge", "main^{tree}"))
	wantCost("a merge of a branch that is older than the clone", 2)

	want["log/main"] = f.origin.Read("log/main")
	got, err := f.files(f.origin.Head())
	check(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFetchFollowsTheDefaultBranchAndRewrites(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"})
	f.fetch("")
	f.origin.Git("branch", "trunk")
	f.origin.Git("symbolic-ref", "HEAD", "refs/heads/trunk")
	// The old commit is gone from the server, which the clone cannot know.
	rewritten := f.origin.Git("commit-tree", "-m", "Rewritten", "main^{tree}")
	f.origin.Git("update-ref", "refs/heads/trunk", rewritten)
	f.origin.Git("branch", "-D", "main")
	f.origin.Git("gc", "--prune=now")

	tip, err := f.Fetch(t.Context(), "")
	if want := (Tip{Branch: "trunk", Commit: rewritten}); tip != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", tip, err, want)
	}
	_, err = f.Fetch(t.Context(), "main")
	wantError(t, err, ErrBranchNotFound)
}

// withoutCapabilities hides capabilities, keeping the packets' lengths.
func withoutCapabilities(names ...string) lab.Hook {
	return mangle(func(w http.ResponseWriter, r *http.Request, body []byte) {
		for _, name := range names {
			if r.Method == http.MethodGet {
				body = bytes.ReplaceAll(body, []byte(name), bytes.Repeat([]byte("x"), len(name)))
			}
		}
		_, _ = w.Write(body)
	})
}

// inspectFetches refuses the fetch requests that a predicate does not accept.
func inspectFetches(accept func(request string) bool) lab.Hook {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if strings.HasSuffix(r.URL.Path, uploadPack) && !accept(string(body)) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	}
}

func TestWorksWithServersOfOtherAbilities(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]lab.Hook{
		"no side band":            withoutCapabilities("side-band"),
		"no thin packs or depths": withoutCapabilities("thin-pack", "ofs-delta", "shallow", "multi_ack"),
		"plain multi_ack":         withoutCapabilities("multi_ack_detailed"),
		"no name for HEAD":        withoutCapabilities("symref"),
		"insists on multi_ack":    inspectFetches(func(request string) bool { return strings.Contains(request, "multi_ack") }),
		"only fresh clones":       inspectFetches(func(request string) bool { return !strings.Contains(request, "have ") }),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := manifests(20)
			f := newFixture(t, nil)
			importCommits(t, f.origin, want)
			f.server.Intercept(server)
			first := f.prepare("a", "1")
			check(t, f.Push(t.Context(), first))
			importCommits(t, f.origin, lab.Files{"a": "2"}, lab.Files{"a": "3"})
			want["a"] = "3"
			got, err := f.files(f.fetch(""))
			check(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
			if commits, _, err := f.Since(t.Context(), first.New, f.origin.Head()); len(commits) != 2 {
				t.Errorf("Since gives %v, %v", commits, err)
			}
		})
	}
}

func TestSHA256RepositoryIsRefusedClearly(t *testing.T) {
	t.Parallel()
	server := lab.StartGit(t, lab.GitOptions{})
	origin := server.Create("deploy", nil)
	origin.Git("init", "--bare", "--object-format=sha256", "../other.git")
	origin.Dir = strings.Replace(origin.Dir, "deploy.git", "other.git", 1)
	addHistory(t, origin, 1)
	wantError(t, tryFetch(t, "http://"+server.Host+"/other.git", nil), errProtocol, "SHA-256")
}

// FuzzServerAnswer checks that no answer panics, and that a refused pack leaves nothing behind.
func FuzzServerAnswer(f *testing.F) {
	origin := lab.StartGit(f, lab.GitOptions{}).Create("deploy", nil)
	importCommits(f, origin, manifests(3), lab.Files{"a": "1"})
	f.Add([]byte(lab.Git(f, origin.Dir, "pack-objects", "-q", "--all", "--stdout")))
	f.Add(appendPacket([]byte("0008NAK\n"),
		"\x01"+lab.Git(f, origin.Dir, "pack-objects", "-q", "--all", "--stdout", "--delta-base-offset")))
	f.Add([]byte(lab.Git(f, origin.Dir, "upload-pack", "--advertise-refs", ".")))
	f.Fuzz(func(t *testing.T, answer []byte) {
		_, _ = readAdvertisement(bytes.NewReader(answer))
		pack, err := skipToPack(bufio.NewReader(bytes.NewReader(answer)))
		if err != nil {
			return
		}
		s := newMemoryStore(nil, defaultLimits())
		if err := s.unpack(pack); err != nil && s.size > 0 {
			t.Errorf("%v left %d bytes", err, s.size)
		}
		for hash := range s.index {
			_, _ = s.tree(hash)
			_, _ = s.commit(hash)
		}
	})
}
