package edit_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/image"
)

// everySample returns the cases and the forms that are UTF-8 with LF line ends.
func everySample(tb testing.TB) []sample {
	all := slices.DeleteFunc(samples(tb), func(s sample) bool { return bytes.ContainsAny(s.in, "\r\x00") })
	for _, f := range slices.Concat(allForms...) {
		path, in, want := f.file()
		all = append(all, sample{f.name, path, in, want, devAndLatest(tb), len(f.skipped) > 0})
	}
	return all
}

func inUTF16(order binary.AppendByteOrder, text string) []byte {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func TestLineEndsAndEncodingsChangeNothingElse(t *testing.T) {
	encodings := map[string]func(string) []byte{
		"UTF-8":     func(s string) []byte { return []byte(s) },
		"UTF-8 BOM": func(s string) []byte { return []byte("\ufeff" + s) },
		"UTF-16LE":  func(s string) []byte { return inUTF16(binary.LittleEndian, "\ufeff"+s) },
		"UTF-16BE":  func(s string) []byte { return inUTF16(binary.BigEndian, "\ufeff"+s) },
	}
	for _, s := range everySample(t) {
		plain := edit.Apply(s.path, s.in, s.targets)
		for name, encode := range encodings {
			for _, end := range []string{"\n", "\r\n", "\r"} {
				save := func(data []byte) []byte { return encode(strings.ReplaceAll(string(data), "\n", end)) }
				result := apply(t, s.path, save(s.in), s.targets)
				if !bytes.Equal(result.Data, save(s.want)) || len(result.Skipped) > 0 != s.warns {
					t.Errorf("%s in %s with %q: got %.400q, reports %v", s.name, name, end, result.Data, result.Skipped)
				}
				if !slices.EqualFunc(result.Changes, plain.Changes, func(a, b edit.Change) bool { return a.Line == b.Line }) {
					t.Errorf("%s in %s with %q: the lines of %v differ from %v", s.name, name, end, result.Changes, plain.Changes)
				}
			}
		}
	}
}

func TestBytesThatAreNotUTF8Survive(t *testing.T) {
	checkForms(t, devAndLatest(t), []form{{name: "Latin-1", text: "# Gr\xf6\xdfe\n{a: \xe9, image: APP:dev«@NEW»}\n"}})
}

func TestDocumentsPinAlikeWhenJoinedAndEmbedded(t *testing.T) {
	var parts []form
	for _, f := range slices.Concat(spellings, splitForms, sharedValues, markedForms, embeddedForms) {
		if f.path == "" && len(f.skipped) == 0 && !strings.ContainsAny(f.text, "%\t\u0085") && !strings.HasPrefix(f.name, "broken") {
			parts = append(parts, f)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		text := ""
		for range 1 + random.IntN(4) {
			text += "---\n" + parts[random.IntN(len(parts))].text + "\n"
			if random.IntN(3) == 0 {
				indent := strings.Repeat(" ", 1+random.IntN(5))
				text = "inner: |" + []string{"", "-", "+"}[random.IntN(3)] + "\n" + indent + strings.ReplaceAll(text, "\n", "\n"+indent) +
					"\n"
			}
		}
		text = strings.ReplaceAll(text, "\n", []string{"\n", "\r\n"}[random.IntN(2)])
		checkForms(t, devAndLatest(t), []form{{name: fmt.Sprint(i), text: text}})
	}
}

func TestDamagedFilesKeepTheInvariants(t *testing.T) {
	noise := []string{"\n", "\r", " ", "  ", "\t", "#", ": ", "- ", "\"", "'", "\\", "{", "}", "[", "]", ",", "&a ", "*a", "<<: ",
		"!!str ", "|", ">", "---\n", "{{", "é", "\u2028", "\ufeff", "$"}
	random := rand.New(rand.NewPCG(3, 4))
	for _, s := range everySample(t) {
		for range 40 {
			data := bytes.Clone(s.in[:min(len(s.in), 2000)])
			for range 1 + random.IntN(3) {
				at := random.IntN(len(data) + 1)
				data = slices.Replace(data, at, min(at+random.IntN(3), len(data)), []byte(noise[random.IntN(len(noise))])...)
			}
			apply(t, s.path, data, s.targets)
		}
	}
}

func FuzzApply(f *testing.F) {
	paths := []string{"a.yaml", "a.json", "templates/a.yaml", "a.tpl", "Dockerfile", "values.yaml", "a.yaml.j2", "a.tf"}
	for _, s := range everySample(f) {
		if i := slices.IndexFunc(paths, func(p string) bool { return edit.Format(p) == edit.Format(s.path) }); i >= 0 && len(s.in) < 2000 {
			f.Add(uint8(i), s.in)
		}
	}
	targets := devAndLatest(f)
	targets[0].Policy = "dev:app"
	targets[0].Follows = func(tag string) bool { return strings.HasPrefix(tag, "v") }
	f.Fuzz(func(t *testing.T, format uint8, data []byte) {
		apply(t, paths[int(format)%len(paths)], data, targets)
	})
}

func TestTheFirstTargetWinsAPlace(t *testing.T) {
	targets := targetsOf(t, app+":dev", pin, "nginx:1@sha256:"+newHex)
	result := apply(t, "a.yaml", []byte("- image: "+app+":dev\n- image: nginx:1\n"), targets)
	nginx := image.Ref{Name: "nginx", Repository: targets[2].Repository, Tag: "1"}
	want := []edit.Change{{Line: 2, Target: 2, Old: nginx, New: nginx.With("1", targets[2].Digest),
		Spans: []edit.Span{{Start: 59, End: 59, Length: 72}}}}
	if diff := cmp.Diff(want, result.Changes); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnEditThatChangesTheStructureIsDropped(t *testing.T) {
	// A key of a flow mapping may span at most 1024 characters, which the digest exceeds.
	text := "{image: " + app + ":dev, pad: " + strings.Repeat("x", 950) + "}: value\n"
	checkForms(t, devAndLatest(t),
		[]form{{name: "long key", text: "&k " + text + "b: *k\n", skipped: []string{"more than its references"}}})
}

func TestFileNames(t *testing.T) {
	for path, want := range map[string]string{
		"a/B.YML": "yaml", "Kustomization": "yaml", "dev-values.yaml": "values", "c/templates/x/a.yaml": "chart", "a.Json": "json",
		"_x.tpl": "template", "DOCKERFILE": "dockerfile", "a.containerfile": "dockerfile", "Dockerfile.go": "dockerfile",
		"Dockerfile.yaml": "yaml",
		"dockerfile.go":   "", "Dockerfile.md": "", "Dockerfile.dockerignore": "", "Dockerfile/x": "", "README": "", "": "",
	} {
		if got := edit.Format(path); got != want || edit.Handles(path) != (want != "") {
			t.Errorf("Format(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestScreenRefusesWhatCannotMatch(t *testing.T) {
	screen := edit.NewScreen([]image.Repository{devAndLatest(t)[0].Repository}, "dev:web")
	for _, text := range []string{"", "image: apps/happ:app-1", "app\x00", `# {"$imagepolicy": "dev:api"}`} {
		if screen.Admits([]byte(text)) {
			t.Errorf("admits %q", text)
		}
	}
}
