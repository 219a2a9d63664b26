package cli_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/test/lab"
)

var renderedImage = regexp.MustCompile(`(?m)^[ -]*image: "?([^"\s]+)`)

// expectRendered pins a folder, and checks that a real tool renders the tag before and the pin after.
func expectRendered(t *testing.T, files lab.Files, tool string, args ...string) {
	t.Helper()
	dir := folder(t, files)
	render := func(want string) {
		cmd := exec.CommandContext(t.Context(), lab.Tool(t, tool), args...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + filepath.Join(dir, "none")}
		var got []string
		for _, match := range renderedImage.FindAllStringSubmatch(lab.Output(t, cmd), -1) {
			got = append(got, match[1])
		}
		if diff := cmp.Diff([]string{want}, got); diff != "" {
			t.Errorf("images (-want +got):\n%s", diff)
		}
	}
	render(app)
	for _, pin := range []string{pinned, strings.ReplaceAll(pinned, "9f2c", "0b7e")} {
		run(t, "pin", "--set", pin, dir).expect(t, 0)
		render(pin)
	}
}

func TestKustomizeRendersThePin(t *testing.T) {
	const repository = "registry.example.com/team/app"
	for name, test := range map[string]struct{ base, overlay string }{
		"base alone":        {app, ""},
		"newTag":            {repository, "images:\n- name: " + repository + "\n  newTag: dev\n"},
		"over a pinned tag": {app, "images:\r\n- {newTag: 'dev', name: " + repository + "}\r\n"},
		"digest key":        {repository + ":old", "images:\n- digest:\n  name: " + repository + "\n  newTag: dev\n"},
		"newName":           {"placeholder", "images:\n- name: placeholder\n  newName: " + repository + "\n  newTag: dev\n"},
		"patch": {"placeholder", "patches:\n- patch: |-\n    {apiVersion: v1, kind: " +
			"Pod, metadata: {name: app}, spec: {containers: [{name: app, image: '" + app + "'}]}}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectRendered(t, lab.Files{
				"base/kustomization.yaml": "resources: [pod.yaml]\n",
				"base/pod.yaml": "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " +
					"app\nspec:\n  containers:\n  - name: app\n    image: " + test.base + "\n",
				"dev/kustomization.yaml": "resources: [../base]\n" + test.overlay,
			}, "kubectl", "kustomize", "dev")
		})
	}
}

func TestHelmRendersThePin(t *testing.T) {
	const (
		joined    = `"{{ .Values.image.repository }}:{{ .Values.image.tag }}"`
		digestKey = `{{ with .Values.image }}{{ .registry }}/{{ .repository }}:{{ .tag }}{{ with .digest }}@{{ . }}{{ end }}{{ end }}`
	)
	for name, test := range map[string]struct{ template, values, layer string }{
		"tag":        {joined, "image:\n  repository: registry.example.com/team/app\n  tag: dev\n", ""},
		"digest key": {digestKey, "image: {registry: registry.example.com, repository: team/app, tag: dev, digest: ''}\r\n", ""},
		"merge key": {digestKey, "x: &x\n  registry: registry.example.com\n  tag: dev\nimage:\n  <<: " +
			"*x\n  digest:\n  repository: team/app\n", ""},
		"whole value": {"{{ .Values.image }}", "\ufeffimage: " + app, ""},
		"literal":     {app + "\n    {{- if .Values.x }}\n    tty: true\n    {{- end }}", "", ""},
		"layered": {joined, "image: {repository: registry.example.com/team/app, tag: v1}\n", "image:\n  tag: " +
			"dev # imagetrack: pin registry.example.com/team/app\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectRendered(t, lab.Files{
				"chart/Chart.yaml":  "apiVersion: v2\nname: app\nversion: 1.0.0\n",
				"chart/values.yaml": test.values,
				"chart/templates/pod.yaml": "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " +
					"{{ .Release.Name }}\nspec:\n  containers:\n  - name: app\n    image: " + test.template + "\n",
				"dev.yaml": test.layer,
			}, "helm", "template", "chart", "--values", "dev.yaml")
		})
	}
}
