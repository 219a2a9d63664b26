package cli_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/internal/cli"
	"imagetrack.dev/imagetrack/internal/pinning"
	"imagetrack.dev/imagetrack/test/lab"
)

const (
	app    = "registry.example.com/team/app:dev"
	digest = "sha256:9f2c41d79f2c41d79f2c41d79f2c41d79f2c41d79f2c41d79f2c41d79f2c41d7"
	pinned = app + "@" + digest
)

type result struct {
	status   int
	out, err string
}

func run(tb testing.TB, args ...string) result {
	tb.Helper()
	return runAs(tb, "imagetrack", "", args...)
}

func runAs(tb testing.TB, program, input string, args ...string) result {
	tb.Helper()
	var out, err strings.Builder
	status := cli.Main(tb.Context(), "test", append([]string{program}, args...),
		cli.Streams{In: strings.NewReader(input), Out: &out, Err: &err})
	return result{status, out.String(), err.String()}
}

// expect checks the exit status, and that the output has all the words.
func (r result) expect(tb testing.TB, status int, words ...string) result {
	tb.Helper()
	for _, word := range words {
		if !strings.Contains(r.out+r.err, word) {
			tb.Errorf("the output lacks %q:\n%s%s", word, r.out, r.err)
		}
	}
	if r.status != status {
		tb.Fatalf("exit status %d, want %d:\n%s%s", r.status, status, r.out, r.err)
	}
	return r
}

func folder(tb testing.TB, files lab.Files) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range files {
		lab.WriteFile(tb, dir, name, []byte(text))
	}
	return dir
}

func filesIn(tb testing.TB, dir string) lab.Files {
	tb.Helper()
	files := lab.Files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return files
}

func expectFiles(t *testing.T, dir string, want lab.Files) {
	t.Helper()
	if diff := cmp.Diff(want, filesIn(t, dir)); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func TestPinPassesTheCases(t *testing.T) {
	cases, _ := filepath.Glob(lab.Root("gitops/edit/testdata/pin-cases/*"))
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, source := range cases {
		t.Run(filepath.Base(source), func(t *testing.T) {
			dir, about := folder(t, filesIn(t, source+"/in")), filesIn(t, source)
			args := []string{"pin", dir}
			for pin := range strings.FieldsSeq(about["set"]) {
				args = append(args, "--set", pin)
			}
			warns := strings.Fields(about["warns"])
			for range 2 {
				run(t, args...).expect(t, min(len(warns), 1)*2, warns...)
				expectFiles(t, dir, filesIn(t, source+"/want"))
			}
		})
	}
}

// Charts and values files that have nothing to do with each other share a repository here.
func TestTheCasesDoNotBearOnEachOther(t *testing.T) {
	cases, _ := filepath.Glob(lab.Root("gitops/edit/testdata/pin-cases/*"))
	in, want := lab.Files{}, lab.Files{}
	for _, source := range cases {
		for side, files := range map[string]lab.Files{"in": in, "want": want} {
			for name, text := range filesIn(t, filepath.Join(source, side)) {
				files[filepath.Base(source)+"/"+name] = text
			}
		}
	}
	dir := folder(t, in)
	lab.Git(t, dir, "init")
	for _, source := range cases {
		about := filesIn(t, source)
		args := []string{"pin", filepath.Join(dir, filepath.Base(source))}
		for pin := range strings.FieldsSeq(about["set"]) {
			args = append(args, "--set", pin)
		}
		run(t, args...).expect(t, min(len(about["warns"]), 1)*2)
	}
	if err := os.RemoveAll(filepath.Join(dir, ".git")); err != nil {
		t.Fatal(err)
	}
	expectFiles(t, dir, want)
}

func TestCheckAndDiffWriteNothing(t *testing.T) {
	before := lab.Files{"a b.yaml": "a: 1\r\nimage: " + app + "\r\n", "sub/Dockerfile": "FROM " + app}
	t.Chdir(folder(t, before))
	run(t, "pin", "--set", pinned, "--check").expect(t, 1, "a b.yaml:2", app, "unpinned", digest, "Would pin 2 references in 2 files")
	patch := run(t, "pin", "--set", pinned, "--diff").expect(t, 0).out
	expectFiles(t, ".", before)

	lab.Git(t, ".", "apply", lab.WriteFile(t, t.TempDir(), "patch", []byte(patch)))
	expectFiles(t, ".", lab.Files{"a b.yaml": "a: 1\r\nimage: " + pinned + "\r\n", "sub/Dockerfile": "FROM " + pinned})
	run(t, "pin", "--set", pinned, "--check").expect(t, 0, "No file changed")
}

func TestAMentionIsANoteAndChangesNoExitStatus(t *testing.T) {
	t.Chdir(folder(t,
		lab.Files{"a.yaml": "image: " + pinned + "\nargs: [--image=" + app + "]\n", "infra/main.tf": `image = "` + app + `"`}))
	run(t, "pin", "--set", pinned, "--check").expect(t, 0, "note: a.yaml:2: "+app, "note: infra/main.tf:1: "+app, "No file changed")
	if r := run(t, "pin", "--set", pinned, "--check", "-o", "json", "infra").expect(t, 0, `"mentions"`); strings.Contains(r.out,
		"unmatched") {
		t.Errorf("an image that is mentioned is unmatched: %s", r.out)
	}
}

func TestPinLooksBeyondTheFilesThatItIsGiven(t *testing.T) {
	files := lab.Files{
		"chart/Chart.yaml": "name: app", "chart/envs/prod.yaml": "image: {tag: v1}",
		"chart/values.yaml": "image: {repository: registry.example.com/team/app, tag: dev, digest: ''}",
	}
	dir := folder(t, files)
	t.Chdir(filepath.Join(dir, "chart"))
	run(t, "pin", "--set", pinned, "values.yaml").expect(t, 2, "values.yaml:1: envs/prod.yaml:1 sets the tag")

	lab.Git(t, dir, "init")
	lab.WriteFile(t, dir, "chart/envs/prod.yaml", nil)
	lab.WriteFile(t, dir, "staging/values.yaml", []byte("image: {tag: v1}"))
	run(t, "pin", "--set", pinned, "values.yaml").expect(t, 2, "values.yaml:1: staging/values.yaml:1 sets the tag")
}

func TestPinSkipsWhatIsNotTheCheckoutsOwn(t *testing.T) {
	const text = "image: " + app + "\n"
	files := lab.Files{
		".git/a.yaml": text, ".git/info/exclude": "private.yaml\n", ".gitignore": "build/\r\n*.gen.yaml\r\n!keep.gen.yaml\r\n",
		"apps/a.yaml": text, "apps/keep.gen.yaml": text, "apps/.gitignore": "/local.yaml", "apps/deep/local.yaml": text,
		"apps/local.yaml": text, "apps/private.yaml": text, "apps/a.gen.yaml": text, "apps/build/a.yaml": text,
		"apps/module/.git": "gitdir: elsewhere", "apps/module/a.yaml": text, "outside/a.yaml": text,
	}
	t.Chdir(folder(t, files))
	for link, target := range map[string]string{"apps/link.yaml": "../outside/a.yaml", "apps/linked": "../outside"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Chmod("apps/a.yaml", 0o554); err != nil {
		t.Fatal(err)
	}
	run(t, "pin", "--set", pinned, "apps", "./apps/a.yaml").expect(t, 0, "Pinned 3 references")
	run(t, "pin", "--set", pinned, "apps/link.yaml").expect(t, 2, "symbolic link")
	for _, name := range []string{"apps/a.yaml", "apps/keep.gen.yaml", "apps/deep/local.yaml"} {
		files[name] = "image: " + pinned + "\n"
	}
	expectFiles(t, ".", files)
	if info, err := os.Stat("apps/a.yaml"); err != nil || info.Mode() != 0o554 {
		t.Errorf("the mode is now %v, %v", info, err)
	}
	run(t, "pin", "--set", pinned, "apps/build", "apps/local.yaml").expect(t, 0, "Pinned 2 references")
}

func TestAnOversizeFileMattersOnlyIfItNamesTheImage(t *testing.T) {
	padding := strings.Repeat("# padding\n", 1_800_000)
	dir := folder(t, lab.Files{"data.yaml": padding, "big.yaml": padding + "image: " + app + "\n", "a.yaml": "image: " + app})
	r := run(t, "pin", "--set", pinned, dir).expect(t, 2, "big.yaml:1", "16 MiB", "Pinned 1 reference")
	if strings.Contains(r.err, "data.yaml") {
		t.Errorf("reports a file without the image: %s", r.err)
	}
}

func TestPinLooksEachImageUpOnceAndOutlivesAFailure(t *testing.T) {
	registry := lab.StartRegistry(t, lab.RegistryOptions{Username: "ci", Password: "secret"})
	web, api := registry.Push("web:dev", lab.Image{}), registry.Push("api:1", lab.Image{Platforms: []string{"linux/amd64", "linux/arm64"}})
	list := func(refs ...string) string { return "- image: " + strings.Join(refs, "\n- image: ") + "\n" }
	t.Chdir(folder(t,
		lab.Files{"a.yaml": list(registry.Ref("web:dev"), registry.Ref("gone:1"), registry.Pinned("api:1", web), registry.Ref("web:dev"))}))

	t.Setenv("DOCKER_CONFIG", folder(t, lab.Files{"config.json": "{}"}))
	run(t, "pin").expect(t, 2, "--insecure")
	run(t, "pin", "--insecure").expect(t, 2, "docker login "+registry.Host)

	t.Setenv("DOCKER_CONFIG", folder(t, lab.Files{"config.json": string(registry.PullSecret()[".dockerconfigjson"])}))
	run(t, "pin", "--insecure", "--check", "--image", registry.Ref("api"), "--image", registry.Ref("web:other")).
		expect(t, 1, "Would pin 1 reference", "no file refers to "+registry.Ref("web:other"))

	registry.Reset()
	var report pinning.Report
	if err := json.Unmarshal([]byte(run(t, "pin", "--insecure", "-o", "json").expect(t, 2, "not found").out), &report); err != nil {
		t.Fatal(err)
	}
	want := []pinning.Change{
		{File: "a.yaml", Line: 1, Image: registry.Ref("web:dev"), NewDigest: web},
		{File: "a.yaml", Line: 3, Image: registry.Ref("api:1"), OldDigest: web, NewDigest: api},
		{File: "a.yaml", Line: 4, Image: registry.Ref("web:dev"), NewDigest: web},
	}
	if diff := cmp.Diff(want, report.Changes); diff != "" || len(report.Errors) != 1 || report.Errors[0].Line != 2 {
		t.Errorf("errors %v, changes (-want +got):\n%s", report.Errors, diff)
	}
	expectFiles(t, ".", lab.Files{"a.yaml": list(registry.Pinned("web:dev", web), registry.Ref("gone:1"),
		registry.Pinned("api:1", api), registry.Pinned("web:dev", web))})
	answered := 0
	for _, request := range registry.Requests() {
		if strings.Contains(request.URI, "/web/manifests/") && request.Status == http.StatusOK {
			answered++
		}
	}
	if answered != 1 {
		t.Errorf("web:dev was looked up %d times: %v", answered, registry.Requests())
	}
}

func TestAMarkedDigestTakesATagOnlyIfItIsClearWhich(t *testing.T) {
	registry := lab.StartRegistry(t, lab.RegistryOptions{})
	t.Setenv("DOCKER_CONFIG", folder(t, lab.Files{"config.json": "{}"}))
	registry.Push("web:1", lab.Image{})
	two := registry.Push("web:2", lab.Image{})
	dir := folder(t, lab.Files{
		"a.yaml": "- image: " + registry.Ref("web:1") + "\n- image: " + registry.Ref("web:2"),
		"b.yaml": "fallback: " + registry.Ref("web@"+digest) + " # imagetrack: pin",
	})
	run(t, "pin", "--insecure", dir).expect(t, 2, "b.yaml:1", "name it with --image", "Pinned 2 references")
	run(t, "pin", "--insecure", "--image", registry.Ref("web:2"), dir).expect(t, 0, "b.yaml:1", string(two), "Pinned 1 reference")
}

func TestBadArgumentsNameTheRemedy(t *testing.T) {
	t.Chdir(folder(t, lab.Files{"README.md": app}))
	for remedy, args := range map[string][]string{
		"write REPO:TAG@DIGEST":  {"pin", "--set", app},
		"64 lower-case hex":      {"pin", "--set", app + "@sha256:12"},
		"keep one":               {"pin", "--set", pinned, "--set", strings.Replace(pinned, "9f2c", "0000", 1)},
		"use --set":              {"pin", "--image", pinned},
		"use json or yaml":       {"pin", "-o", "wide"},
		"does not exist":         {"pin", "absent"},
		"history NAME":           {"history"},
		"statefulset/NAME":       {"release", "cronjob/web"},
		"before /NAME":           {"doctor", "service/web"},
		"reading the kubeconfig": {"status", "--kubeconfig", "absent"},
	} {
		run(t, args...).expect(t, 2, remedy)
	}
	run(t, "pin", "README.md").expect(t, 0, "README.md is not read")
}

func TestHelpKnowsItsNameUnderKubectl(t *testing.T) {
	runAs(t, "/bin/kubectl-imagetrack", "", "rollback", "--help").expect(t, 0, "kubectl imagetrack rollback NAME")
}

// BenchmarkPin sets 100 images over 10,000 manifests. Each file names one of them.
func BenchmarkPin(b *testing.B) {
	files := lab.Files{}
	for i := range 10_000 {
		files[fmt.Sprintf("apps/%d/deployment-%d.yaml", i/100, i)] = fmt.Sprintf(benchmarkManifest, i, i%100)
	}
	dir := folder(b, files)
	pin := func(images, round int, flags ...string) result {
		args := append([]string{"pin", dir}, flags...)
		for i := range 100 {
			name := "app"
			if i >= images {
				name = "unused"
			}
			args = append(args, fmt.Sprintf("--set=registry.example.com/team/%s-%d:dev@sha256:%064x", name, i, round))
		}
		return run(b, args...)
	}
	round := 0
	for _, images := range []int{1, 10, 100} {
		b.Run(fmt.Sprintf("write-%d-files", images*100), func(b *testing.B) {
			for b.Loop() {
				round++
				pin(images, round).expect(b, 0, fmt.Sprintf("Pinned %d references", images*100))
			}
		})
	}
	b.Run("check-10000-files", func(b *testing.B) {
		for b.Loop() {
			pin(100, 0, "--check").expect(b, 1, "Would pin 10000 references")
		}
	})
}

const benchmarkManifest = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-%d
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: registry.example.com/team/app-%d:dev
          ports:
            - containerPort: 8080
`
