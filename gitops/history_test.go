package gitops

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"imagetrack.dev/imagetrack/test/lab"
)

func (f *fixture) since(ancestor, tip string) (hashes []string, descends bool) {
	f.t.Helper()
	commits, descends, err := f.Since(f.t.Context(), ancestor, tip)
	check(f.t, err)
	for _, commit := range commits {
		hashes = append(hashes, commit.Hash)
	}
	return hashes, descends
}

func TestSinceDeepensToAnAncestorAndThenAsksNoMore(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"})
	addHistory(t, f.origin, 200)
	tip, ancestor := f.fetch(""), f.origin.Git("rev-parse", "main~30")
	for pass := range 2 {
		f.server.Reset()
		got, descends := f.since(ancestor, tip)
		if diff := cmp.Diff(strings.Fields(f.origin.Git("rev-list", ancestor+".."+tip)), got); diff != "" || !descends {
			t.Errorf("descends is %t: %s", descends, diff)
		}
		if requests := f.server.Requests(); pass > 0 && len(requests) > 0 {
			t.Errorf("the second call made %v", requests)
		}
	}
	if changes, err := f.Diff(ancestor, tip); err != nil || len(changes) != 1 {
		t.Errorf("Diff gives %v, %v", changes, err)
	}
	_, err := f.ReadCommit(f.origin.Git("rev-parse", "main~100"))
	wantError(t, err, ErrUnknownCommit)
	if got, descends := f.since(tip, tip); len(got) > 0 || !descends {
		t.Errorf("from a commit to itself: %v, %t", got, descends)
	}
}

func TestSinceStopsAtItsDepth(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"}, func(l *limits) { l.depth = 20 })
	addHistory(t, f.origin, 50)
	tip := f.fetch("")
	for _, ancestor := range []string{f.origin.Git("rev-parse", "main~20"), strings.Repeat("3", 40), ""} {
		if _, descends := f.since(ancestor, tip); descends {
			t.Errorf("%q counts as an ancestor", ancestor)
		}
	}
	if got := f.server.Count("POST", uploadPack); got != 3 {
		t.Errorf("got %d downloads, want the clone and two deepenings", got)
	}
}

func TestSinceReportsAnOutageRatherThanARewrite(t *testing.T) {
	t.Parallel()
	f := newFixture(t, lab.Files{"a": "1"})
	ancestor := f.fetch("")
	addHistory(t, f.origin, 3)
	tip := f.fetch("")
	f.server.Intercept(lab.Drop)
	_, _, err := f.Since(t.Context(), ancestor, tip)
	wantError(t, err, errConnection)
}

func TestSinceAgreesWithGitOnRandomHistories(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	f := newFixture(t, lab.Files{"a": "1"})
	commits := []string{f.origin.Head()}
	recent := func() string { return commits[max(0, len(commits)-1-random.IntN(3))] }
	for i := range 40 {
		args := []string{"commit-tree", "-m", fmt.Sprint(i), "-p", recent()}
		if other := recent(); random.IntN(3) == 0 && !slices.Contains(args, other) {
			args = append(args, "-p", other)
		}
		commits = append(commits, f.origin.Git(append(args, "main^{tree}")...))
	}
	for range 15 {
		ancestor, tip := commits[random.IntN(len(commits))], commits[25+random.IntN(15)]
		f.origin.Git("update-ref", "refs/heads/main", tip)
		if random.IntN(2) == 0 {
			f.clone.discard()
		}
		got, descends := f.since(ancestor, f.fetch(""))
		var want []string
		wantDescends := f.origin.Git("merge-base", ancestor, tip) == ancestor
		if wantDescends {
			want = strings.Fields(f.origin.Git("rev-list", ancestor+".."+tip))
		}
		if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" || descends != wantDescends {
			t.Errorf("from %s to %s descends is %t: %s", ancestor, tip, descends, diff)
		}
	}
}
