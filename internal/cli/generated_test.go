package cli_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/test/lab"
)

var generated = flag.Int("generated", 24, "how many charts and kustomizations to generate")

const (
	appName = "registry.example.com/team/app"
	// rendersImage matches the lines of a rendering that name what a pod runs.
	rendersImage = `^[ -]*(image|reference): `
)

// dice makes the choices for one generated repository.
type dice struct{ *rand.Rand }

func (d dice) one(choices ...string) string { return choices[d.IntN(len(choices))] }

// maybe returns one of some choices a third of the time.
func (d dice) maybe(choices ...string) string {
	if d.IntN(3) > 0 {
		return ""
	}
	return d.one(choices...)
}

func render(t *testing.T, dir string, command []string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), lab.Tool(t, command[0]), command[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + filepath.Join(dir, "none")}
	return strings.Split(strings.ReplaceAll(lab.Output(t, cmd), `"`, ""), "\n")
}

// expectOnlyDigests pins some files twice over, and compares what real tools render. A line may change only
// if it names the followed image, and then only to the pin. One that names it and stays must have been reported.
func expectOnlyDigests(t *testing.T, files lab.Files, commands ...[]string) (pins int) {
	t.Helper()
	dir := folder(t, files)
	var before [][]string
	for _, command := range commands {
		before = append(before, render(t, dir, command))
	}
	run(t, "pin", "--set", strings.ReplaceAll(pinned, "9f2c", "0b7e"), dir)
	r := run(t, "pin", "--set", pinned, dir)
	reported := strings.Contains(r.err, "warning: ") || strings.Contains(r.err, "# imagetrack: pin")
	isImage := regexp.MustCompile(rendersImage + regexp.QuoteMeta(app) + "$")
	for i, command := range commands {
		after := render(t, dir, command)
		for j, was := range before[i] {
			switch now := after[min(j, len(after)-1)]; {
			case isImage.MatchString(was) && (now == was+"@"+digest || now == strings.TrimSuffix(was, ":dev")+"@"+digest):
				pins++
			case now != was, isImage.MatchString(was) && !reported:
				t.Fatalf("%q renders\n%s\nin place of\n%s\nafter\n%s%s\nfrom %#v", command, now, was, r.out, r.err, files)
			}
		}
	}
	return pins
}

// expectGenerated also makes sure that the property does not hold by pinning nothing.
func expectGenerated(t *testing.T, generate func(dice) lab.Files, commands ...[]string) {
	t.Helper()
	t.Parallel()
	withPins := 0
	for seed := range uint64(*generated) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if expectOnlyDigests(t, generate(dice{rand.New(rand.NewPCG(seed, 14))}), commands...) > 0 {
				withPins++
			}
		})
	}
	if withPins < *generated/3 {
		t.Errorf("only %d of %d got a pin", withPins, *generated)
	}
}

func TestGeneratedChartsRenderTheSameButForDigests(t *testing.T) {
	expectGenerated(t, generateChart,
		[]string{"helm", "template", "chart"}, []string{"helm", "template", "chart", "--values", "chart/values-prod.yaml"})
}

func generateChart(d dice) lab.Files {
	root := d.one("image", "web.image")
	nest := func(keys string) string {
		if root == "image" {
			return "image: {" + keys + "}\n"
		}
		return "web:\n  image: {" + keys + "}\n"
	}
	key := d.one("digest", "digest", "sha", "")
	reference := "{{ $i.repository }}:{{ $i.tag }}"
	keys := "repository: " + appName + ", tag: " + d.one("dev", "dev", "dev", "dev", "'dev'", "''")
	if key != "" {
		keys += ", " + key + ": " + d.one(`""`, "null")
		reference = strings.ReplaceAll(d.one(
			reference,
			reference+"{{ with $i.KEY }}@{{ . }}{{ end }}",
			reference+"{{ if $i.KEY }}@sha256:{{ $i.KEY }}{{ end }}",
			`{{ $i.repository }}{{ if $i.KEY }}@{{ $i.KEY }}{{ else }}:{{ $i.tag }}{{ end }}`,
			`{{ $end := printf ":%s" $i.tag }}{{ if $i.KEY }}{{ $end = print $end "@sha256:" $i.KEY }}{{ end }}{{ $i.repository }}{{ `+
				`$end }}`,
		), "KEY", key)
	}
	reference = strings.ReplaceAll(reference, "$i.tag", "($i.tag | default $.Chart.AppVersion)")
	tag := d.one("{{ $i.tag }}", "{{ .Values."+root+".tag | toString }}", `{{ include "tag" $i }}`, "{{ with $i }}{{ .tag }}{{ end }}")
	pod := "{{- $i := .Values." + root + " }}\napiVersion: v1\nkind: Pod\nmetadata:\n  name: app" + d.maybe("", "", "-"+tag) + "\n" +
		"  labels:\n    app: web" + d.maybe(
		"\n    build: v"+tag,
		`{{ include "labels" $i | nindent 4 }}`,
		"\n    build: v{{ $i.tag | splitList \"@\" | first }}",
		"{{ if .Values.prod }}\n    build: v"+tag+"{{ end }}",
	) + "\nspec:" + d.maybe("", `{{ if semverCompare ">=1" (printf "1.0.0-%s" ($i.tag | default "a")) }}{{ end }}`) +
		"\n  containers:\n    - name: app\n      image: " + d.one(`"`+reference+`"`, `{{ include "image" . | quote }}`) + d.maybe(
		"\n    - name: agent\n      image: \"team/agent:"+tag+`"`,
		"{{ if .Values.prod }}\n    - name: agent\n      image: \"{{ .Values.agent }}:"+tag+`"{{ end }}`,
		"\n    - name: proxy\n      image: {{ .Values.proxyImage }}",
		"\n    - name: job\n      image: "+app,
	) + "\n"
	return lab.Files{
		"chart/Chart.yaml":         "apiVersion: v2\nname: app\nversion: 1.0.0\nappVersion: dev\n",
		"chart/values.yaml":        nest(keys) + "agent: team/agent\nproxyImage: " + d.one(app, "team/proxy:dev") + "\n",
		"chart/templates/pod.yaml": pod,
		"chart/values-prod.yaml": "prod: true\n" + d.maybe(nest("tag: v1"), nest("tag: dev"), nest("repository: team/fork"),
			nest("tag: v1, digest: '', sha: ''"), nest("repository: "+appName+", tag: dev")),
		"chart/templates/_helpers.tpl": `{{ define "tag" }}{{ .tag }}{{ end }}` +
			"{{- define \"labels\" -}}\ntier: a\nbuild: v{{ .tag }}\n{{- end }}" +
			`{{ define "image" }}{{ $i := .Values.` + root + " }}" + reference + "{{ end }}",
	}
}

func TestGeneratedKustomizationsRenderTheSameButForDigests(t *testing.T) {
	expectGenerated(t, generateKustomization, []string{"kubectl", "kustomize", "."})
}

func generateKustomization(d dice) lab.Files {
	inBase := d.one(app, app, appName+":v1", "placeholder")
	name, _, _ := strings.Cut(inBase, ":")
	files := lab.Files{
		"kustomization.yaml":      "resources: [dev, prod]\n",
		"base/kustomization.yaml": "resources: [pod.yaml]\n",
		"base/pod.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec:\n  containers:\n  - {name: app, image: '" + inBase +
			"'}\n" +
			d.maybe("  volumes: [{name: data, image: {reference: '"+app+"'}}]\n"),
	}
	for _, environment := range []string{"dev", "prod"} {
		tag := d.one("dev", "dev", "v2")
		ref := appName + ":" + tag
		operations := d.maybe("- {op: test, path: /spec/containers/0/image, value: '"+inBase+"'}\n") + d.one(
			"- {op: replace, path: /spec/containers/0/image, value: '"+ref+"'}\n",
			"- {op: add, path: /spec/containers/-, value: {name: more, image: '"+ref+"'}}\n")
		files[environment+"/operations.yaml"] = operations
		files[environment+"/merge.yaml"] = "apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec: {containers: [{name: app, image: '" +
			ref + "'}]}\n"
		images := []string{"", "images: [{name: " + name + ", newName: " + appName + ", newTag: " + tag + d.maybe(", digest: ''") + "}]\n"}
		if name == "placeholder" {
			images = append(images, "images: [{name: placeholder, newName: '"+ref+"'}]\n")
		}
		files[environment+"/kustomization.yaml"] = "resources: [../base]\nnamespace: " + environment + "\n" + d.one(images...) + d.one(
			"",
			"patches: [{path: merge.yaml}]\n",
			"patches: [{path: operations.yaml, target: {kind: Pod}}]\n",
			"patches:\n- target: {kind: Pod}\n  patch: |\n    "+strings.ReplaceAll(operations, "\n", "\n    ")+"\n",
		)
	}
	return files
}
