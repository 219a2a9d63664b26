package integration

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// Each case gets a folder of one repository, and a track for each of its pins. No
// image has the digest that the cases spell, so a real one takes its place.
func TestThePinCasesPassThroughTheOperatorsCommits(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	build, err := remote.Image(w.registry.Reference(devTag), w.registry.RemoteOptions()...)
	if err != nil {
		t.Fatal(err)
	}
	spelled, wide := strings.Repeat("9f2c41d7", 8), func(s string) string { return strings.Join(strings.Split(s, ""), "\x00") }
	respell := strings.NewReplacer(spelled, w.first.Hex(), wide(spelled), wide(w.first.Hex()))

	cases := os.DirFS(lab.Root("gitops/edit/testdata/pin-cases"))
	in, want, warns := lab.Files{}, lab.Files{}, []string{}
	var tracks []*v1alpha1.ImageTrack
	err = fs.WalkDir(cases, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(cases, file)
		name, rest, _ := strings.Cut(file, "/")
		switch part, rest, _ := strings.Cut(rest, "/"); part {
		case "in":
			in[path.Join(name, rest)] = respell.Replace(string(data))
		case "want":
			want[path.Join(name, rest)] = respell.Replace(string(data))
		case "warns":
			for warned := range strings.FieldsSeq(string(data)) {
				warned, _, _ = strings.Cut(warned, ":")
				warns = append(warns, path.Join(name, warned))
			}
		case "set":
			for i, pin := range strings.Fields(string(data)) {
				ref, err := image.Parse(pin)
				if err == nil {
					err = remote.Write(w.registry.Reference(ref.Repository.Path+":"+ref.Tag), build, w.registry.RemoteOptions()...)
				}
				if err != nil {
					return err
				}
				track := w.track(fmt.Sprintf("%s-%d", name, i), devTag)
				hourly(&track.Spec)
				track.Spec.Image = ref.With(ref.Tag, "").String()
				track.Spec.Registry.Endpoint, track.Spec.Git.Paths = w.registry.Host, []string{name}
				tracks = append(tracks, track)
			}
		}
		return err
	})
	if err != nil || len(tracks) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	w.repo.Commit("Add the cases", in)
	for _, track := range tracks {
		w.ns.Create(track)
	}

	var reported []string
	for _, track := range tracks {
		track := lab.WaitFor(w.ns, track.Name, "its pass over the branch", func(track *v1alpha1.ImageTrack) error {
			git := track.Status.Git
			if track.Status.Pin == nil || git == nil || git.Branch == "" || git.Digest != w.first && len(git.Files) > 0 {
				return fmt.Errorf("status is %+v", track.Status)
			}
			return nil
		})
		for _, place := range track.Status.Git.Skipped {
			reported = append(reported, place.File)
			if lines := strings.Split(in[place.File], "\n"); place.Line < 1 || int(place.Line) > len(lines) ||
				!strings.Contains(lines[place.Line-1], "app") && !strings.Contains(lines[place.Line-1], "tag") {
				t.Errorf("%+v is no line of a reference", place)
			}
			imagetrack(t, w.ns, "status", track.Name).expect(0, fmt.Sprintf("%s:%d: %s", place.File, place.Line, place.Message))
		}
	}
	if diff := cmp.Diff(warns, slices.Compact(reported)); diff != "" {
		t.Errorf("files left alone (-want +got):\n%s", diff)
	}
	lab.Eventually(t, "every file to be as its case wants", func() error {
		clone := t.TempDir()
		lab.Git(t, clone, "clone", "--quiet", w.repo.Dir, ".")
		for file, text := range want {
			got, err := os.ReadFile(filepath.Join(clone, file))
			if err != nil {
				return err
			}
			if diff := cmp.Diff(text, string(got)); diff != "" {
				return fmt.Errorf("%s (-want +got):\n%s", file, diff)
			}
		}
		return nil
	})
}
