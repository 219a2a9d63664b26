package edit_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/gitops/edit"
)

const (
	app    = "registry.example.com/team/app"
	newHex = "9f2c41d79f2c41d79f2c41d79f2c41d79f2c41d79f2c41d79f2c41d79f2c41d7"
	oldHex = "0b7e55aa0b7e55aa0b7e55aa0b7e55aa0b7e55aa0b7e55aa0b7e55aa0b7e55aa"
	pin    = app + ":dev@sha256:" + newHex
)

var (
	shorthand = strings.NewReplacer("APP", app, "NEWHEX", newHex, "OLDHEX", oldHex, "NEW", "sha256:"+newHex, "OLD", "sha256:"+oldHex)
	edits     = regexp.MustCompile(`«([^»→]*?)(?:→([^»]*))?»`)
)

// form is a file before and after: «x» is inserted, and «x→y» replaced.
type form struct {
	name, path, text string
	// skipped is a word of each expected report.
	skipped []string
}

func (f form) file() (path string, in, want []byte) {
	side := func(after bool) []byte {
		return []byte(shorthand.Replace(edits.ReplaceAllStringFunc(f.text, func(e string) string {
			old, replacement, replaces := strings.Cut(strings.Trim(e, "«»"), "→")
			if !replaces {
				old, replacement = "", old
			}
			if after {
				return replacement
			}
			return old
		})))
	}
	if path = f.path; path == "" {
		path = "a.yaml"
	}
	return path, side(false), side(true)
}

func checkForms(t *testing.T, targets []edit.Target, forms []form) {
	for _, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			path, in, want := f.file()
			result := apply(t, path, in, targets)
			if diff := cmp.Diff(string(want), string(result.Data)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if len(result.Skipped) != len(f.skipped) {
				t.Fatalf("reported %v, want %q", result.Skipped, f.skipped)
			}
			for i, word := range f.skipped {
				if !strings.Contains(result.Skipped[i].Message, word) {
					t.Errorf("reported %v, want %q", result.Skipped[i], word)
				}
			}
		})
	}
}

func devAndLatest(tb testing.TB) []edit.Target {
	return targetsOf(tb, pin, app+":latest@sha256:"+newHex)
}

var spellings = []form{
	{name: "flow over lines", text: "containers: [\n  {name: a,\n   image: APP:dev«@NEW»\n  }, {image: 'APP:dev«@NEW»'}]\n"},
	{name: "tag and anchor before the value",
		text: "a:\n  image: !!str &x APP:dev«@NEW»\nb:\n  image: &y !override # why\n    \"APP:dev«@NEW»\"\nc: {image: ! APP:dev«@NEW»}\n"},
	{name: "escapes", text: `image: "registry.example.com\/team\u002f\x61pp:d\U00000065v«@NEW»"` + "\n"},
	{name: "escaped line break", text: "image: \"registry.example.com/team/a\\\n  pp:dev«@NEW»\"\n"},
	{name: "Unicode line breaks", text: "a: \"x\u2028 y\u0085 z\"\n# \u2029\nb: {c: \"😀\", image: APP:dev«@NEW»}\n"},
	{name: "YAML 1.2", text: "%YAML 1.2\n---\nimage: APP:dev«@NEW»\n"},
	{name: "explicit key", text: "? image\n: APP:dev«@NEW»\n? [a, b]\n: c\n"},
	{name: "duplicate keys", text: "image: APP:dev«@NEW»\nimage: APP:dev«@NEW»\nb: {repository: APP, tag: old, tag: dev«@NEW»}\n"},
	{name: "block with a final line break", text: "image: | # note\n\n  APP:dev«@NEW»\nb: 1\n"},
	{name: "null and collection values", text: "a: {image: }\nb: {image: ~}\nc: {image: [APP:dev]}\nd:\n  image:\n" +
		"e: {image: {reference: }}\nenv: [~, {name: IMAGE}]\nimages: [~, 1]\n"},
	{name: "env in any order",
		text: "env:\n- value: APP:dev«@NEW»\n  name: IMAGE\n- {name: OTHER, value: APP:dev}\nparams:\n- {name: IMAGE, value: APP:dev}\n"},
	{name: "env as a mapping or assignments",
		text: "a: {env: {JOB_IMAGE: APP:dev«@NEW», X: APP:dev}}\nenvironment:\n- JOB_IMAGE=APP:dev«@NEW»\n- X=APP:dev\n"},
	{name: "bare names", text: "spec:\n  image: APP\n  initContainers: [{image: APP«:latest@NEW», sidecarImage: APP}]\n  containers:\n" +
		"  - {image: APP, tag: v1}\n  - env: [{name: IMAGE, value: APP}]\n"},
	{name: "bare name in compose", path: "stack.yml",
		text: "x-a: &a {image: APP«:latest@NEW»}\nservices:\n  env: {<<: *a}\n  labels:\n    image: APP«:latest@NEW»\n"},
	{name: "services in Helm values", path: "values.yaml", text: "services:\n  web:\n    image: APP\n"},
	{name: "tracks in a list", text: "items:\n- {spec: {image: APP:dev}, kind: ImageTrack}\n" +
		"- {kind: ImageRepository, apiVersion: image.toolkit.fluxcd.io/v1, spec: {image: APP:dev}}\n- {kind: Pod, image: APP:dev«@NEW»}\n"},
	{name: "patch of a track", text: "patches:\n- target: {kind: ImageTrack}\n  patch: |\n    spec: {image: APP:dev}\n"},
	{name: "JSON", path: "A.JSON", text: "{\n\t\"e\": \"\\ud83d\\ude00\",\t\"image\"\t:\t\"registry.example.com\\/team\\/app:dev«@NEW»\"}"},
	{name: "JSON null digest", path: "a.json", text: `[{"repository":"APP","tag":"dev","digest":«null→"NEW"»}]`},
	{name: "JSON with comments", path: "devcontainer.json",
		text: "// \"image\": \"APP:dev\"\n{/* \" */ \"u\": \"http://x\", \"image\": \"APP:dev«@NEW»\"}\n"},
	{name: "JSON in a YAML file", text: "{\"e\": \"\\ud83d\\ude00\",\n\t\"image\": \"APP:dev«@NEW»\"}\n"},
	{name: "broken JSON", path: "a.json", text: `{"image": "APP:dev"`, skipped: []string{"not valid JSON"}},
	{name: "broken later document", text: "image: APP:dev\n---\na: [\n", skipped: []string{"not valid YAML"}},
	{name: "broken with a split name", text: "repository: team/app\nregistry: registry.example.com\n\ttag: [\n",
		skipped: []string{"not valid YAML"}},
	{name: "broken with the name in two spellings", text: "a: [\nimage: APP:dev\nregistry: registry.example.com\nrepository: team/app\n",
		skipped: []string{"not valid YAML"}},
	{name: "broken about another image", text: "app: [\nimage: APP-worker:dev\n"},
	{name: "SOPS covers every document", text: "image: APP:dev\n---\nsops: {mac: x}\n", skipped: []string{"SOPS"}},
	{name: "settings named sops", text: "image: APP:dev«@NEW»\nsops: {enabled: true}\n"},
}

var splitForms = []form{
	{name: "any key order", text: "image:\n  digest: «OLD→NEW»\n  tag: dev\n  repository: team/app\n  registry: registry.example.com/\n"},
	{name: "absent digest", text: "a:\n  digest:« NEW»\n  repository: APP\n  tag: dev\nb:\n  repository: APP\n  tag: dev\n" +
		"  digest:« NEW» # later\nc: {repository: APP, tag: dev, digest: «NEW»}\nd:\n  image: APP\n  tag: dev\n  digest:« NEW»"},
	{name: "null digest", text: "a: {repository: APP, tag: dev, digest: «~→NEW», registry: null}\n" +
		"b: {repository: APP, tag: dev, digest: '«NEW»', registry: ''}\n"},
	{name: "digest in both places", text: "{repository: APP, tag: dev«@OLD→», digest: «OLD→NEW»}\n"},
	{name: "pinned in the tag already", text: "{repository: APP, tag: dev@NEW, digest: ''}\n"},
	{name: "sha that is no digest",
		text: "a: {repository: APP, tag: dev«@NEW», sha: ''}\nb: {repository: APP, tag: dev«@NEW», sha: 0b7e55a}\n"},
	{name: "digest as a switch", text: "{repository: APP, tag: dev, digest: true}\n", skipped: []string{"other than a digest"}},
	{name: "null tag", text: "repository: APP\ntag:\n", skipped: []string{"tag is empty"}},
	{name: "digest alone", text: "images:\n- {name: APP, digest: OLD}\n- name: APP\n", skipped: []string{"no tag"}},
	{name: "templated tag", text: "{repository: APP, tag: '{{ .Chart.AppVersion }}', digest: ''}\n"},
	{name: "repository and image", text: "a: {repository: registry.example.com/team, image: app, tag: dev«@NEW»}\n" +
		"b: {repository: 'https://x', image: APP, tag: dev«@NEW»}\n"},
	{name: "whole value beside a tag", text: "{image: APP:dev«@NEW», tag: v1}\n"},
	{name: "labels", text: "labels: {image: APP, tag: dev}\n"},
	{name: "kustomize", path: "Kustomization", text: "images:\n- {newTag: dev«@NEW», newName: '', name: APP:old}\n- newTag: dev\n" +
		"  digest:« NEW»\n  name: APP\nother: [{name: APP, newTag: dev}]\n"},
}

var sharedValues = []form{
	{name: "merged tag", text: "x: &x {tag: dev«@NEW»}\na: {<<: *x, repository: APP}\nb: {repository: APP, <<: [*x]}\n"},
	{name: "merged repository", text: "x: &x {repository: APP, tag: v1}\na: {<<: *x, tag: dev«@NEW»}\n"},
	{name: "first merge wins", text: "x: &x {tag: dev«@NEW»}\ny: &y {tag: v1}\na: {<<: [*x, *y], repository: APP}\n"},
	{name: "aliased name and tag", text: "r: &r APP\nt: &t dev«@NEW»\na: {repository: *r, tag: *t}\nb: {image: *r, tag: *t}\n"},
	{name: "aliased mapping", text: "a: &a {repository: APP, tag: dev«@NEW»}\nb: {image: *a}\n"},
	{name: "whole value copied elsewhere", text: "image: &i APP:dev«@NEW»\nargs: [*i]\n"},
	{name: "shared tag with own digests", text: "a: {repository: APP, tag: &t dev, digest: '«NEW»'}\nb: {repository: other, tag: *t}\n"},
	{name: "merged into another image", text: "a: &a {repository: APP, tag: dev}\nb: {<<: *a, repository: other}\n",
		skipped: []string{"shared"}},
	{name: "merged into an unknown image", text: "a: &a {repository: APP, tag: dev}\nb: {<<: *a, repository: '{{ .x }}'}\n",
		skipped: []string{"shared"}},
	{name: "digest merged under another tag", text: "a: &a {repository: APP, tag: dev, digest: ''}\nb: {<<: *a, tag: v1}\n",
		skipped: []string{"shared"}},
	{name: "tag copied to a label", text: "a: {repository: APP, tag: &t dev}\nlabels: {version: *t}\n", skipped: []string{"shared"}},
	{name: "tag taken from a label", text: "labels: {version: &t dev}\na: {repository: APP, tag: *t}\n", skipped: []string{"shared"}},
	{name: "bare name that is also a repository", text: "containers: [{image: &r APP}]\na: {repository: *r, tag: v1}\n",
		skipped: []string{"shared"}},
	{name: "shared with a track", text: "- {kind: ImageTrack, spec: {image: &i APP:dev}}\n- {image: *i}\n", skipped: []string{"shared"}},
	{name: "shared with an ignored line", text: "a: {image: &i APP:dev}\nimage: *i # imagetrack: ignore\n", skipped: []string{"shared"}},
}

var markedForms = []form{
	{name: "ignore on any line of a reference", text: "a:\n  repository: APP # imagetrack: ignore\n  tag: dev\nb: # imagetrack: ignore\n" +
		"  repository: APP\n  tag: dev\nimage: # imagetrack: ignore\n  APP:dev\nc:\n  image: >- #imagetrack:ignore\n    APP:dev\n" +
		"d: [{image: APP:dev}, {image: APP}] # old # imagetrack: ignore, see above\n"},
	{name: "ignore reaches no other line", text: "# imagetrack: ignore\nimage: APP:dev«@NEW»\nb: 1 # imagetrack: ignore\n"},
	{name: "marker in a string", text: "{image: APP:dev«@NEW», note: \"a # imagetrack: ignore\"}\n"},
	{name: "ignored block", text: "values: | # imagetrack: ignore\n  image: APP:dev\n"},
	{name: "ignored digest", text: "image: APP@OLD # imagetrack: ignore\n"},
	{name: "pin in a list",
		text: "args:\n- APP:dev«@NEW» # imagetrack: pin\n- --image=APP:dev«@NEW» # imagetrack: pin\n- APP:dev # imagetrack: pinned\n"},
	{name: "pin on a repository", text: "repository: APP # imagetrack: pin\ntag: dev«@NEW»\n"},
	{name: "pin with a digest key", text: "tag: dev # imagetrack: pin APP\ndigest: '«NEW»'\n"},
	{name: "pin on other tags",
		text: "version: dev«@NEW» # imagetrack: pin APP\nimage: {policy: dev, tag: dev«@NEW»} # imagetrack: pin APP\n"},
}

var embeddedForms = []form{
	{name: "nested blocks", text: "a: |\n  b: |2-\n      # é\n\n      c: {repository: APP, tag: dev«@NEW»}\n  ---\n" +
		"  image: APP:dev # imagetrack: ignore\n  d:\n    repository: APP\n    tag: dev\n    digest:« NEW»\nimage: APP:dev«@NEW»\n"},
	{name: "folded block", text: "values: >\n  image:\n    repository: APP\n    tag: dev«@NEW»\n"},
	{name: "JSON in a block", text: "a: |\n  {\"image\":\"registry.example.com\\/team\\/app:dev«@NEW»\"}\nb: |\n  {\"image\": \"APP\",\n" +
		"   \"tag\": \"dev\", \"digest\": «null→\"NEW\"»}\n"},
	{name: "block that is only text", text: "run: |\n  echo [\n  image: APP:dev\n  a: b: c\n"},
	{name: "track in a block", text: "a: |\n  kind: ImageTrack\n  spec: {image: APP:dev}\n"},
}

var templateForms = []form{
	{name: "template that parses", path: "c/templates/a.yaml", text: "name: {{ .Release.Name }}\ncontainers: [{image: APP:dev«@NEW»}]\n"},
	{name: "action folded into the value", path: "templates/a.yaml", text: "- image: APP:dev«@NEW»\n  {{- include \"x\" . }}\n"},
	{name: "helper", path: "_helpers.TPL", text: "{{/*\nimage: APP:dev\n}} */}}\n{{- define \"x\" -}}\n- image: 'APP:dev«@NEW»' # a\n" +
		"  image: \"APP:dev«@OLD→@NEW»\"{{ end }}\n# image: APP:dev\nimage: APP:dev{{ .suffix }}\nimage: APP:dev # imagetrack: ignore\n" +
		"image: APP@OLD\n", skipped: []string{"no tag"}},
	{name: "bare name in a template", path: "templates/a.yaml",
		text: "{{ if .x }}\nimage: APP\ncontainers:\n- name: a\n  {{- if .y }}\n  image: APP«:latest@NEW»\n  {{- end }}\n"},
	{name: "track in a template", path: "templates/a.yaml", text: "{{ if .x }}\nspec:\n  image: APP:dev\nkind: ImageTrack\n---\n" +
		"kind: Pod\nimage: APP:dev«@NEW»\nitems:\n- kind: ImageTrack\n  spec:\n    image: APP:dev\n- image: APP:dev«@NEW»\n{{ end }}\n"},
	{name: "template outside a chart", text: "{{- range .x }}\nimage: APP:dev«@NEW»\n{{- end }}\n"},
	{name: "broken workflow is no template", text: "a: ${{ x }}\nb: \"{{ y }}\"\nimage: APP:dev\n  c: [\n",
		skipped: []string{"not valid YAML"}},
}

var dockerfileForms = []form{
	{name: "continuations and case", path: "containerfile", text: "from \\\n  # APP:dev\n  --platform=x \\\n  APP:dev«@NEW» \\\n  as a\n" +
		"\tcopy --chown=1 \\\n --from=\"APP:dev«@NEW»\" a b\nONBUILD COPY --from=APP«:latest@NEW» a b\n"},
	{name: "heredoc", path: "Dockerfile.dev", text: "FROM a\nRUN <<EOF\nFROM APP:dev\nEOF\nRUN echo \\\nFROM APP:dev\nFROM APP:dev«@NEW»"},
	{name: "escape directive", path: "Dockerfile-win", text: "# escape=`\nFROM a\nWORKDIR C:\\\nFROM `\n APP:dev«@NEW»\n"},
	{name: "ARG forms", path: "Dockerfile", text: "ARG UNUSED=APP:dev A=\"APP:dev«@NEW»\" B='APP:dev«@NEW»'\nARG C=$B\nARG D=APP\n" +
		"FROM \"${A:-x}\"\nARG E=APP:dev\nFROM $C\nFROM $D:dev\nFROM $E\n"},
	{name: "ARG that is also a prefix", path: "Dockerfile", text: "ARG A=APP:dev\nFROM $A\nFROM ${A}-slim\n", skipped: []string{"shared"}},
	{name: "reference split over lines", path: "Dockerfile", text: "FROM APP:d\\\nev\n", skipped: []string{"one line"}},
	{name: "ignored instruction", path: "Dockerfile", text: "# imagetrack: ignore\nFROM APP:dev\nFROM APP:dev«@NEW»\n"},
	{name: "only comments", path: "Dockerfile", text: "# FROM APP:dev\n"},
	{name: "unterminated heredoc", path: "Dockerfile", text: "FROM APP:dev\nRUN <<EOF\n", skipped: []string{"not a valid Dockerfile"}},
}

var allForms = [][]form{spellings, splitForms, sharedValues, markedForms, embeddedForms, templateForms, dockerfileForms, everydayForms,
	outputForms, overrideForms, keyForms, generatorForms, argumentForms}

func TestEachFormIsPinnedOrReported(t *testing.T) {
	for _, forms := range allForms {
		checkForms(t, devAndLatest(t), forms)
	}
}

func TestStagesAreNoImages(t *testing.T) {
	checkForms(t, targetsOf(t, "node:latest@sha256:"+newHex, "scratch:latest@sha256:"+newHex, "0:latest@sha256:"+newHex), []form{
		{name: "later stage", path: "Dockerfile", text: "FROM scratch\nCOPY --from=node a b\nCOPY --from=0 a b\nFROM x AS Node\n"},
	})
}

func TestSelectChangesTheTag(t *testing.T) {
	for tag, spelled := range map[string]string{
		"1.10": `"1.10"`, "20240101": `"20240101"`, "1e3": `"1e3"`, "0x1F": `"0x1F"`, "1_000": `"1_000"`, "no": `"no"`,
		"Null": `"Null"`, "2024-01-01": `"2024-01-01"`, "0o7": `"0o7"`, "1.2.3": "1.2.3", "v2": "v2", "1e": "1e",
	} {
		targets := targetsOf(t, app+":"+tag+"@sha256:"+newHex)
		targets[0].Follows = func(tag string) bool { return tag != "dev" }
		checkForms(t, targets, []form{
			{name: tag, text: "a: {image: APP:«1.0@OLD→" + tag + "@NEW»}\nb: {repository: APP, tag: «1.0→" + spelled +
				"», digest: «OLD→NEW»}\n" +
				"c: {repository: APP, tag: '«1.0→" + tag + "»', sha: «OLDHEX→NEWHEX»}\nd: {image: APP:dev}\n"},
			{name: tag + " in JSON", path: "a.json", text: `{"image": "APP", "tag": «1.0→"` + tag + `@NEW"»}`},
			{name: tag + " shared", text: "a: {repository: APP, tag: &t 1.0, digest: ''}\nb: {repository: other, tag: *t}\n",
				skipped: []string{"shared"}},
		})
	}
}

func TestBareHexThatLooksLikeANumberIsQuoted(t *testing.T) {
	digits := strings.Repeat("1", 60) + "e123"
	checkForms(t, targetsOf(t, app+":dev@sha256:"+digits), []form{
		{name: "sha", text: "{repository: APP, tag: dev, sha: «OLDHEX→\"" + digits + "\"»}\n"},
	})
}

func TestFluxMarkersNameATrack(t *testing.T) {
	targets := targetsOf(t, app+":2.0@sha256:"+newHex)
	targets[0].Policy = "dev:app"
	mark := func(suffix string) string { return ` # {"$imagepolicy": "dev:app` + suffix + `"}` + "\n" }
	checkForms(t, targets, []form{
		{name: "whole", text: "anything: APP:«1.0→2.0@NEW»" + mark("") + "image: «other:1→APP:2.0@NEW»" + mark("")},
		{name: "tag", text: "image:\n  tag: «1.0→2.0@NEW»" + mark(":tag")},
		{name: "name and tag", text: "images:\n- name: x\n  newName: «old/name→APP»" + mark(":name") + "  newTag: «v1→2.0@NEW»" +
			mark(":tag")},
		{name: "three parts", text: "image: APP" + mark(":name") + "tag: «v1→\"2.0\"»" + mark(":tag") + "digest: «OLD→NEW»" +
			mark(":digest")},
		{name: "digest alone", text: "checksum: «OLD→NEW»" + mark(":digest")},
		{name: "parts in variables", text: "env:\n- name: TAG\n  value: «v1→\"2.0\"»" + mark(":tag") + "- name: SUM\n  value: «OLD→NEW»" +
			mark(":digest")},
		{name: "label takes no digest", text: "labels:\n  tag: «v1→\"2.0\"»" + mark(":tag") + "version: '«1→2.0»'" + mark(":tag")},
		{name: "another policy", text: "image: APP:1.0" + mark("2") + "tag: v1" + mark("2:tag") + "b: APP@OLD" + mark("2")},
		{name: "broken file", text: "a: [\ntag: v1" + mark(":tag"), skipped: []string{"not valid YAML"}},
	})
}
