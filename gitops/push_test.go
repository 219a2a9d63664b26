package gitops

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/test/lab"
)

func TestRivalCommitIsNeverLost(t *testing.T) {
	t.Parallel()
	for _, moment := range []string{"before the push", "between its requests", "while the server checks it"} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, lab.Files{"a": "1"})
			update := f.prepare("a", "2")
			rival := f.origin.On("rival").Commit("Rival", lab.Files{"b": "rival"})
			overtake := func() { f.origin.Git("update-ref", "refs/heads/main", rival) }
			switch moment {
			case "before the push":
				overtake()
			case "between its requests":
				f.onPost(receivePack, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					overtake()
					next.ServeHTTP(w, r)
				})
			default:
				f.origin.SetHook("update", "git update-ref refs/heads/main "+rival)
			}
			wantError(t, f.Push(t.Context(), update), ErrMoved)

			f.server.Intercept(nil)
			f.origin.SetHook("update", "")
			check(t, f.Push(t.Context(), f.prepare("a", "2")))
			if got := f.origin.Git("rev-parse", "main^"); got != rival || f.origin.Read("a") != "2" {
				t.Errorf("the pin is on %s, want it on %s", got, rival)
			}
		})
	}
}

func TestPushWhoseAnswerIsLostIsJudgedByTheRemote(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lands, rival bool
		want         error
	}{
		"landed":                  {lands: true},
		"landed under a rival":    {lands: true, rival: true},
		"never arrived":           {want: errConnection},
		"a rival came by instead": {rival: true, want: ErrMoved},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, lab.Files{"a": "1"})
			f.onPost(receivePack, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if c.lands {
					next.ServeHTTP(httptest.NewRecorder(), r)
				}
				if c.rival {
					addHistory(t, f.origin, 3)
				}
				lab.Drop(w, r, next)
			})
			err := f.Push(t.Context(), f.prepare("a", "2"))
			if c.want == nil {
				check(t, err)
				return
			}
			wantError(t, err, c.want)
		})
	}
}

func TestProtectedBranchRefusesInTheServersWords(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"})
	f.origin.SetHook("pre-receive", "echo 'main is protected' >&2; exit 1")
	update := f.prepare("a", "2")
	wantError(t, f.Push(t.Context(), update), ErrRefused, "pre-receive hook declined: main is protected", "git.pullRequest")

	f.origin.SetHook("pre-receive", "")
	check(t, f.Push(t.Context(), update))
	check(t, f.Push(t.Context(), update))
	if got := len(f.origin.Log()); got != 2 {
		t.Errorf("the branch has %d commits, want 2", got)
	}
}

func TestBranchIsCreatedReplacedAndDeletedOnlyFromWhereItIs(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"})
	one, two := f.prepare("a", "2").New, f.prepare("a", "3").New
	const branch = "imagetrack/web"
	main := f.origin.Head()
	for _, step := range []struct {
		update Update
		err    error
		at     string
	}{
		{Update{New: one}, nil, one},
		{Update{New: two}, ErrMoved, one},
		{Update{Old: one, New: two}, ErrRefused, one},
		{Update{Old: one, New: main}, ErrRefused, one},
		{Update{Old: main, New: two, Replace: true}, ErrMoved, one},
		{Update{Old: one, New: two, Replace: true}, nil, two},
		{Update{Old: one}, ErrMoved, two},
		{Update{Old: two}, nil, ""},
		{Update{Old: two}, nil, ""},
		{Update{Old: two, New: one, Replace: true}, ErrMoved, ""},
		{Update{New: main}, nil, main},
	} {
		step.update.Branch = branch
		if err := f.Push(t.Context(), step.update); step.err == nil {
			check(t, err)
		} else {
			wantError(t, err, step.err)
		}
		if got := f.origin.On(branch).Head(); got != step.at || f.Branches()[branch] != step.at {
			t.Fatalf("after %+v the branch is at %q, and we think %q", step.update, got, f.Branches()[branch])
		}
	}
	f.origin.Git("tag", "v1", main)
	f.fetch("")
	if diff := cmp.Diff(map[string]string{"main": main, branch: main}, f.Branches()); diff != "" {
		t.Error(diff)
	}
}

func TestPushCostsWhatChanged(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	files := manifests(1000)
	var large strings.Builder
	for range 2000 {
		large.WriteString(rand.Text() + "\n")
	}
	one, two := large.String(), "changed\n"+large.String()
	files["one"], files["two"] = one, two
	importCommits(t, f.origin, files)
	// The server indexes the pack, as the forges do, rather than unpacking it.
	f.origin.Git("config", "receive.unpackLimit", "1")
	push := func(files map[string][]byte) int64 {
		parent := f.fetch("")
		commit, err := f.Commit(NewCommit{Parent: parent, Files: files})
		check(t, err)
		f.server.Reset()
		check(t, f.Push(t.Context(), Update{Branch: "main", Old: parent, New: commit}))
		for path, want := range files {
			if f.origin.Read(path) != string(want) {
				t.Errorf("%s is damaged", path)
			}
		}
		received, _ := f.server.Bytes()
		return received
	}
	push(map[string][]byte{"one": []byte(two), "two": []byte(one)})
	if got := push(map[string][]byte{"apps/app-500.yaml": nil, "two": []byte(one + "more")}); got > 2000 {
		t.Errorf("the push took %d bytes", got)
	}
	f.origin.Git("fsck", "--strict")
}
