package release_test

import (
	"slices"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/test/lab"
)

// frozen fails unless each line of a list, which was recorded from the release,
// is still among the facts. Facts may be added.
func frozen(t *testing.T, list string, facts []string) {
	t.Helper()
	if lab.Recording() {
		lines := slices.Compact(slices.Sorted(slices.Values(facts)))
		lab.WriteFile(t, "testdata", list, []byte(strings.Join(lines, "\n")+"\n"))
	}
	released := strings.FieldsFunc(read(t, "testdata/"+list), func(c rune) bool { return c == '\n' || c == '\r' })
	if len(released) == 0 {
		t.Fatalf("testdata/%s is empty", list)
	}
	for _, fact := range released {
		if !slices.Contains(facts, fact) {
			t.Errorf("users rely on this, and it no longer holds: %s", fact)
		}
	}
}

// subjectSource is the source that facts are taken from: the checkout, or the release while recording.
func subjectSource(t *testing.T) string {
	t.Helper()
	if lab.Recording() {
		return lab.ReleasedSource(t)
	}
	return lab.Root()
}

// subjectBinary is the command built from subjectSource.
func subjectBinary(t *testing.T) string {
	t.Helper()
	if lab.Recording() {
		return lab.ReleasedBinary(t, lab.ReleasedSource(t))
	}
	return lab.Binary(t)
}
