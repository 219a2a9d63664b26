package edit_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/gitops/edit"
)

// outputForms name an image that is built or followed, and not run.
var outputForms = []form{
	{name: "compose build", path: "compose.yaml", text: "services:\n  a: {image: APP:dev, build: {context: .}}\n" +
		"  b: {build: web, image: APP}\n  c: {image: APP:dev«@NEW», build: !reset null}\n  build: {image: APP:dev«@NEW»}\n"},
	{name: "merged build", path: "compose.yaml", text: "x-b: &b {build: .}\nservices:\n  a: {<<: *b, image: APP:dev}\n"},
	{name: "old compose file", text: "web: {build: ./web, image: APP:dev}\nother: {build: 42, image: APP:dev«@NEW»}\n"},
	{name: "Skaffold", path: "skaffold.yaml", text: "apiVersion: skaffold/v4beta11\nkind: Config\n" +
		"build: {artifacts: [{image: APP:dev, requires: [{image: APP:dev}]}]}\ntest: [{image: APP:dev}]\n" +
		"verify: [{container: {image: APP:dev«@NEW»}}]\nprofiles:\n- build: {artifacts: [{image: APP:dev}]}\n" +
		"  patches: [{op: replace, path: /build/artifacts/0/image, value: APP:dev}]\n"},
	{name: "output keys", text: "outputImage: APP:dev\noutput_image: APP:dev\nimages: [APP:dev]\n"},
	{name: "ImageUpdater in a template", path: "templates/a.yaml", text: "{{ if .x }}\nkind: ImageUpdater\nspec:\n  imageName: APP:dev\n"},
	{name: "JSON patch of an ImageUpdater",
		text: "patches:\n- target: {kind: ImageUpdater}\n  patch: |\n    - {op: add, path: /spec/imageName, value: APP:dev}\n"},
}

var overrideForms = []form{
	{name: "Argo CD images", text: "kustomize:\n  images:\n  - old=APP:dev«@NEW»\n  - 'old:1=APP:dev«@OLD→@NEW»'\n  - old=APP\n"},
	{name: "Argo CD parameters", text: "helm:\n  parameters:\n  - {name: image.tag, value: dev«@NEW»}\n" +
		"  - {name: image.repository, value: APP}\n  - {name: 'sidecars[0].image', value: 'APP:dev«@NEW»'}\n" +
		"  - {name: b.image.tag, value: dev}\n  - {name: note, value: APP:dev}\n  - {name: c.image.repository, value: APP}\n" +
		"  - {name: c.image.tag, value: dev}\n  - {name: c.image.digest, value: '«NEW»'}\n"},
	{name: "ignored parameter", text: "helm:\n  parameters:\n  - name: image\n    value: APP:dev # imagetrack: ignore\n"},
	{name: "helmfile set", text: "releases:\n- chart: a/b\n  set:\n  - {name: image, value: APP:dev«@NEW»}\n"},
	{name: "JSON patch", text: "- {op: test, path: /spec/containers/0/image, value: APP:dev«@NEW»}\n- {op: remove, path: /a}\n" +
		"- {op: add, path: /spec/initContainers/-, value: {name: a, image: APP«:latest@NEW»}}\n" +
		"- {op: add, path: /metadata/annotations/a~1image, value: APP:dev}\n" +
		"- {op: replace, path: /spec/values/image/tag, value: dev«@NEW»}\n- {op: add, path: /spec/values/image/repository, value: APP}\n"},
	{name: "JSON patch in JSON", path: "a.json", text: `[{"op": "replace", "path": "/spec/imageName", "value": "APP:dev«@NEW»"}]`},
	{name: "JSON patch in a kustomization",
		text: "patches:\n- patch: |-\n    - op: replace\n      path: /spec/containers/0/image\n      value: APP:dev«@NEW»\n"},
	{name: "tag in newName", text: "images:\n- {name: a, newName: APP:dev«@NEW»}\n- {name: APP:dev}\n- {name: b, newName: APP}\n"},
}

var keyForms = []form{
	{name: "name and tag", text: "a: {image: {registry: registry.example.com, name: team/app, tag: dev«@NEW»}}\n" +
		"initImage: {repository: registry.example.com, name: team/app, tag: dev«@NEW»}\n" +
		"images: {web: {name: APP, tag: dev«@NEW»}}\nimage: {name: web, repository: APP, tag: dev«@NEW»}\n"},
	{name: "other words", text: "a: {repo: APP, tag: dev«@NEW»}\nb: {hub: registry.example.com/team, image: app, tag: dev«@NEW»}\n" +
		"image: {repository: APP, version: dev«@NEW»}\nc: {repository: APP, version: dev}\n"},
	{name: "stems", text: "a: {imageRepository: APP, imageTag: dev, imageDigest: '«NEW»'}\nb: {image_name: APP, image_tag: dev«@NEW»}\n" +
		"c: {workerImage: APP, workerTag: dev«@NEW», initImage: APP, initImageTag: dev«@NEW», image: other, imageTag: dev}\n" +
		"d: {repository: APP, imageTag: dev«@NEW», gitTag: dev}\n"},
	{name: "snake and kebab case", text: "image_ref: APP:dev«@NEW»\nbase-image: APP:dev«@NEW»\npilgrimage: APP:dev\n"},
	{name: "CI jobs",
		text: "jobs:\n  a: {runs-on: x, container: APP:dev«@NEW», services: {db: APP:dev«@NEW»}}\n  b: {container: APP:dev}\n" +
			"default: {services: [APP:dev«@NEW»]}\nc: {services: [APP:dev], port: 80}\nruns: {image: 'docker://APP:dev«@NEW»'}\n"},
	{name: "image volumes", text: "volumes:\n- image: {reference: APP«:latest@NEW»}\n- {name: b, image: {reference: APP:dev«@NEW»}}\n"},
	{name: "image volume in a template", path: "templates/a.yaml", text: "{{ if .x }}\n- image:\n    reference: APP:dev«@NEW»\n"},
	{name: "variable defaults", text: "- image: ${A-APP:dev«@NEW»}\n- image: '${A:=${B:-APP:dev«@OLD→@NEW»}}'\n" +
		"- image: APP:${TAG:-dev«@NEW»}\n- image: APP:${TAG:-dev}-slim\n- image: ${A:?APP:dev}\n- image: APP:${TAG}\n"},
}

var generatorForms = []form{
	{name: "helmfile values", path: "values.yaml.gotmpl",
		text: "{{ if .a }}\nimage:\n  repository: APP\n  tag: dev«@NEW»\n{{ end }}\nb: {repository: APP, tag: dev{{ .c }}}\n"},
	{name: "Jinja", path: "pod.yml.j2", text: "{% for a in b %}\n- name: {{ a }}\n  image: APP:dev«@NEW» {# why #}\n{% endfor %}\n"},
	{name: "ERB that does not parse", path: "a.yaml.erb", text: "<% if a %>\n  image: APP:dev«@NEW»\n<% end %>\nb: [\n"},
	{name: "Terraform template", path: "task.json.tftpl", text: `[{"name": "${name}", "image": "APP:dev«@NEW»"}]`},
}

var argumentForms = []form{
	{name: "ARG as the tag", path: "Dockerfile",
		text: "ARG N=APP V=\"dev«@NEW»\" W=dev«@OLD→@NEW»\nARG I=APP:$W\nFROM APP:${V} AS a\nFROM $N:$V\nFROM $I\n"},
	{name: "ARG as the tag of two images", path: "Dockerfile", text: "ARG V=dev\nFROM APP:$V\nFROM other:$V\n",
		skipped: []string{"shared"}},
	{name: "ARG also in a stage", path: "Dockerfile", text: "ARG V=dev\nFROM APP:$V\nARG V\nLABEL version=$V\n",
		skipped: []string{"shared"}},
	{name: "ARG also in a longer tag", path: "Dockerfile", text: "ARG V=dev\nFROM APP:$V\nFROM APP:$V-slim\n", skipped: []string{"shared"}},
	{name: "mounts", path: "Dockerfile", text: "FROM a AS b\nRUN --mount=from=APP«:latest@NEW» --mount=from=b,target=/APP:dev \\\n" +
		"  --mount=target=/a,from=APP:dev«@OLD→@NEW» true\n"},
}

func TestMentionsPointToWhatIsNotEdited(t *testing.T) {
	for path, test := range map[string]struct {
		text  string
		lines []int
	}{
		"main.tf": {"# APP:dev\nimage = \"APP:dev\" // APP:dev\nb = \"APP:dev-2 ${r}/APP:dev APP:dev${s}\"\nc = \"APP:dev@OLD\"\n",
			[]int{2, 4}},
		"a.libsonnet":  {"{\r\n  image: 'APP:dev',\r\n}", []int{2}},
		"Makefile":     {"# imagetrack: ignore\nA = APP:dev\nB = APP:dev # imagetrack: ignore\nC = $${I:-APP:dev}\n", []int{4}},
		"compose.yaml": {"image: ${REGISTRY:-registry.example.com}/team/app:dev\n", []int{1}},
		"README.md":    {"APP:dev", nil},
		"pod.yaml":     {"image: APP:dev\nargs: [--image=APP:dev]\nrun: |\n  echo [\n  pull docker://APP:dev\nb: APP:other\n", []int{2, 5}},
		"quiet.yaml": {"kind: ImageTrack\nspec: {image: APP:dev}\n---\nbuild: .\nimage: APP:dev\n---\n" +
			"images: [{name: APP:dev, newTag: v1}]\n" +
			"---\npatch: |\n  a: 1\n  image: APP:dev\ntarget: {kind: ImageTrack}\n---\nimage: # imagetrack: ignore\n  APP:dev\n" +
			"argocd-image-updater.argoproj.io/image-list: a=APP:dev\n", nil},
		"templates/a.yaml": {"{{ if .x }}\nkind: ImageTrack\nimage: APP:dev\n---\nimage: APP:dev\nargs: [APP:dev]\n", []int{6}},
		"Dockerfile":       {"ARG A=APP V=d\nFROM $A:dev\nFROM APP:${V}ev\nRUN crane pull APP:dev\nFROM APP:dev\n", []int{2, 3, 4}},
	} {
		index := edit.Scan(path, []byte(shorthand.Replace(test.text)))
		var got []int
		for _, m := range index.Mentions(devAndLatest(t)[0]) {
			got = append(got, m.Line)
		}
		if diff := cmp.Diff(test.lines, got); diff != "" || len(index.AllSkipped()) > 0 {
			t.Errorf("%s: reports %v; lines (-want +got):\n%s", path, index.AllSkipped(), diff)
		}
	}
}

func TestAHostAndPortIsNoMention(t *testing.T) {
	redis := targetsOf(t, "redis")[0]
	redis.Follows = func(string) bool { return true }
	if got := fmt.Sprint(edit.Scan("run.sh", []byte("ping redis:6379\nrun redis:7\n")).Mentions(redis)[0].Ref); got != "redis:7" {
		t.Errorf("the first mention is %s", got)
	}
}
