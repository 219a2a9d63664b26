package edit_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/image"
)

// sample is one file of a case in testdata/pin-cases. A case has its pins in set,
// its files in in/ and want/, and in warns the paths that must be reported.
type sample struct {
	name, path string
	in, want   []byte
	targets    []edit.Target
	warns      bool
}

func samples(tb testing.TB) []sample {
	tb.Helper()
	dirs, err := filepath.Glob("testdata/pin-cases/*")
	if err != nil || len(dirs) == 0 {
		tb.Fatalf("no cases: %v", err)
	}
	var all []sample
	for _, dir := range dirs {
		targets := targetsOf(tb, strings.Fields(string(readFile(tb, dir, "set")))...)
		warns, _ := os.ReadFile(filepath.Join(dir, "warns"))
		err := fs.WalkDir(os.DirFS(filepath.Join(dir, "in")), ".", func(path string, d fs.DirEntry, err error) error {
			// The cases with a chart need its other files, and are run by the command's tests.
			if err == nil && !d.IsDir() && !strings.HasPrefix(path, "chart/") && filepath.Base(dir) != "helm-digest-is-bare-hex" {
				all = append(all, sample{
					name: filepath.Base(dir) + "/" + path, path: path, targets: targets,
					in: readFile(tb, dir, "in", path), want: readFile(tb, dir, "want", path),
					warns: slices.ContainsFunc(strings.Fields(string(warns)),
						func(warn string) bool { return strings.Split(warn, ":")[0] == path }),
				})
			}
			return err
		})
		if err != nil {
			tb.Fatal(err)
		}
	}
	return all
}

func readFile(tb testing.TB, path ...string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func targetsOf(tb testing.TB, pins ...string) []edit.Target {
	tb.Helper()
	var targets []edit.Target
	for _, pin := range pins {
		ref, err := image.Parse(pin)
		if err != nil {
			tb.Fatal(err)
		}
		targets = append(targets, edit.Target{Repository: ref.Repository, Tag: ref.Tag, Digest: ref.Digest})
	}
	return targets
}

// apply calls Apply, and checks what must hold for any input.
func apply(t *testing.T, path string, in []byte, targets []edit.Target) edit.Result {
	t.Helper()
	original := bytes.Clone(in)
	result := edit.Apply(path, in, targets)
	if !bytes.Equal(in, original) {
		t.Fatal("Apply modified its input")
	}
	checkSpans(t, in, result)
	if again := edit.Apply(path, result.Data, targets); len(again.Changes) > 0 {
		t.Fatalf("a second run changed\n%s\ninto\n%s", result.Data, again.Data)
	}
	for _, change := range result.Changes {
		target := targets[change.Target]
		if !edit.NewScreen([]image.Repository{target.Repository}, target.Policy).Admits(in) {
			t.Fatalf("the screen refuses a file that is edited:\n%s", in)
		}
	}
	return result
}

func checkSpans(t *testing.T, in []byte, result edit.Result) {
	t.Helper()
	var spans []edit.Span
	for _, change := range result.Changes {
		spans = append(spans, change.Spans...)
	}
	slices.SortFunc(spans, func(a, b edit.Span) int { return a.Start - b.Start })
	rest, done := result.Data, 0
	for _, span := range spans {
		var same bool
		if rest, same = bytes.CutPrefix(rest, in[done:span.Start]); !same {
			t.Fatalf("bytes before span %v differ:\n%s", span, result.Data)
		}
		rest, done = rest[span.Length:], span.End
	}
	if !bytes.Equal(rest, in[done:]) {
		t.Fatalf("bytes after the last span differ:\n%s", result.Data)
	}
}

func TestCasesMatchByteForByte(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			result := apply(t, s.path, s.in, s.targets)
			if diff := cmp.Diff(string(s.want), string(result.Data)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if reported := len(result.Skipped) > 0; reported != s.warns {
				t.Errorf("reported %v, want a report: %t", result.Skipped, s.warns)
			}
			if outdated := slices.ContainsFunc(s.targets, edit.Scan(s.path, s.in).Outdated); outdated == bytes.Equal(s.in, s.want) {
				t.Errorf("Outdated = %t", outdated)
			}
		})
	}
}
