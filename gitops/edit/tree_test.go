package edit_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/gitops/edit"
)

// repository holds files in the notation of a form.
type repository map[string]string

func (r repository) Paths() []string { return slices.Sorted(maps.Keys(r)) }

func (r repository) Read(path string) ([]byte, error) {
	if _, exists := r[path]; !exists {
		return nil, fs.ErrNotExist
	}
	_, in, _ := form{text: r[path]}.file()
	return in, nil
}

func (r repository) with(files repository) repository {
	maps.Copy(r, files)
	return r
}

// check pins every file, and expects one report or mention for each of some texts.
func (r repository) check(t *testing.T, says ...string) {
	t.Helper()
	tree, pinned := edit.NewTree(r), repository{}
	var said []string
	for _, path := range r.Paths() {
		_, in, want := form{text: r[path]}.file()
		result, err := tree.Apply(path, in, devAndLatest(t))
		if diff := cmp.Diff(string(want), string(result.Data)); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", path, err, diff)
		}
		if outdated := slices.ContainsFunc(devAndLatest(t), result.Index.Outdated); outdated != (len(result.Changes) > 0) {
			t.Errorf("%s: Outdated = %t", path, outdated)
		}
		for _, skip := range result.Skipped {
			said = append(said, fmt.Sprintf("%s:%d: %s", path, skip.Line, skip.Message))
		}
		for _, m := range result.Index.Mentions(devAndLatest(t)[0]) {
			said = append(said, fmt.Sprintf("mention %s:%d: %s", m.Path, m.Line, m.Message))
		}
		pinned[path] = string(result.Data)
	}
	if said = slices.Compact(said); !slices.EqualFunc(said, says, strings.Contains) {
		t.Errorf("it says %q, want %q", said, says)
	}
	tree = edit.NewTree(pinned)
	for path, text := range pinned {
		if again, err := tree.Apply(path, []byte(text), devAndLatest(t)); err != nil || len(again.Changes) > 0 {
			t.Errorf("%s: %v; a second run makes\n%s", path, err, again.Data)
		}
	}
}

const (
	tagLeft     = "image: {repository: APP, tag: dev}\n"
	tagPinned   = "image: {repository: APP, tag: dev«@NEW»}\n"
	keyLeft     = "image: {repository: APP, tag: dev, digest: ''}\n"
	keyPinned   = "image: {repository: APP, tag: dev, digest: '«NEW»'}\n"
	plainImage  = "image: {{ .Values.image.repository }}:{{ .Values.image.tag }}\n"
	eitherImage = "{{ with .Values.image }}\nimage: {{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag }}{{ end }}\n" +
		"{{ end }}\n"
)

func chart(values, template string) repository {
	return repository{"c/Chart.yaml": "name: c\nappVersion: 1.10\n", "c/values.yaml": values, "c/templates/a.yaml": template}
}

func TestATagTakesNoDigestThatWouldBreakItsChart(t *testing.T) {
	const (
		label   = "puts this tag into a label"
		version = "reads this tag as a version"
		second  = "also gives this tag to"
	)
	for template, says := range map[string]string{
		"labels:\n  a: b\n  build: v{{ .Values.image.tag | trunc 63 " +
			"}}": "c/templates/a.yaml:4 " + label,
		"{{ if .Values.off }}\nselector:\n  matchLabels:\n    v: {{ $.Values.image.tag }}\n{{ end }}":                 label,
		"labels: {a: b, v: {{ index .Values \"image\" \"tag\" | quote }} }":                                           label,
		"{{ define \"l\" }}\na: b\nv: {{ .tag }}\n{{ end }}\nlabels: {{- include \"l\" .Values.image | nindent 2 }}":  "a.yaml:4 " + label,
		"{{ define \"l\" }}\n  a: b\n  v: {{ .Values.image.tag }}{{ end }}\nlabels:\n  c: d{{ template \"l\" . }}":    label,
		"{{ define \"v\" }}\n{{ .Values.image.tag }}\n{{ end }}\nlabels:\n  v: {{ include \"v\" . | trim }}":          label,
		"{{ $l := dict \"v\" (.Values.image.tag | default .Chart.AppVersion) }}\nlabels:\n{{ toYaml $l | indent 2 }}": label,
		"{{ $v := \"\" }}{{ if .Values.a }}{{ $v = .Values.image.tag }}{{ end }}\nlabels:\n  v: {{ $v }}":             label,
		"labels:\n  v: {{ regexReplaceAll \"[@:]\" .Values.image.tag \"-\" }}":                                        label,
		"{{ if semverCompare \">=2\" (.Values.image.tag | trimPrefix \"v\") }}{{ end }}":                              version,
		"{{ define \"v\" }}{{ .tag }}{{ end }}{{ (semver (include \"v\" .Values.image)).Major }}":                     version,
		"metadata:\n  name: migrate-{{ .Values.image.tag }}":                                                          "the field name",
		"version: {{ .Values.image.tag }}":                                          "the field version",
		"policy: {{ eq .Values.image.tag \"dev\" | ternary \"Always\" \"Never\" }}": "compares this tag",
		"image: {{ .Values.agent.repository }}:{{ .Values.agent.tag | default .Values.image.tag }}": second +
			" team/agent",
		"image: {{ printf \"%s-worker:%s\" .Values.image.repository .Values.image.tag }}":          second,
		"{{ range .Values.jobs }}\n- image: {{ .repository }}:{{ $.Values.image.tag }}\n{{ end }}": second,
		"args: [--sidecar=team/proxy:{{ .Values.image.tag }}]":                                     second,
		"image: {{ .Values.image.repository }}:{{ .Values.image.tag }}-debug":                      "adds text",
		"{{ if }}": "the chart was not read (c/templates/a.yaml:2",

		"labels:\n  v: {{ .Values.image.tag | splitList \"@\" | first }}\n  w: {{ (split \"@\" .Values.image.tag)._0 }}":        "",
		"labels:\n  v: {{ mustRegexReplaceAllLiteral \"@sha.*\" .Values.image.tag \"\" }}":                                      "",
		"labels:\n  a: b\nannotations:\n  version: {{ .Values.image.tag }}\n# name: {{ .Values.image.tag }}":                    "",
		"labels:\n  v: {{ .Values.other.image.tag }}\n  w: {{ .Values.image.tag | sha256sum | trunc 8 }}":                       "",
		"{{ define \"unused\" }}app.kubernetes.io/version: {{ .Values.image.tag }}{{ end }}":                                    "",
		"env:\n- name: VERSION\n  value: {{ .Values.image.tag }}\n{{ if eq .Values.image.tag \"latest\" }}{{ end }}":            "",
		"image: {{ .Values.own.repository }}:{{ .Values.own.tag | default .Values.image.tag }}":                                 "",
		"image: {{ .Values.same.repository | default .Values.image.repository }}:{{ .Values.image.tag }}":                       "",
		"{{ range list .Values.image .Values.own }}\n- image: {{ .repository }}:{{ .tag }}\n{{ end }}":                          "",
		"{{ $t := .Values.image.tag }}{{ if contains \"@\" $t }}{{ $t = first (splitList \"@\" $t) }}{{ end }}\nname: {{ $t }}": "",
		"{{ define \"r\" }}{{ include \"r\" . }}{{ end }}{{ include \"r\" . }}{{ include \"absent\" . }}":                       "",
	} {
		t.Run(template, func(t *testing.T) {
			const others = "agent: {repository: team/agent, tag: ''}\nown: {repository: team/own, tag: v1}\nsame: {repository: ''}\n"
			if says == "" {
				chart(tagPinned+others, plainImage+template).check(t)
				return
			}
			chart(tagLeft+others, plainImage+template).check(t, says)
			onWindows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
			chart(onWindows(tagLeft+others), onWindows(plainImage+template)).check(t, says)
			chart("image:\n  repository: APP\n  tag: dev«@NEW» # imagetrack: pin\n", plainImage+template).check(t)
		})
	}
}

func TestTheChartSaysWhereAndHowTheDigestGoes(t *testing.T) {
	const (
		label = "labels:\n  v: {{ .Values.image.tag }}\n"
		sha   = "{{ with .Values.image }}\nimage: {{ .repository }}:{{ .tag }}{{ with .sha }}@sha256:{{ . }}{{ end }}\n{{ end }}\n"
		hex   = `{{ with .Values.image }}image: {{ printf "%s:%s@sha256:%s" .repository .tag .digest }}{{ end }}`
		// This is how a library chart commonly puts a reference together.
		library = `{{- define "lib.image" -}}{{- $sep := ":" -}}{{- $end := .root.tag | toString -}}` +
			`{{- if .root.digest }}{{- $sep = "@" -}}{{- $end = .root.digest -}}{{- end -}}` +
			`{{- printf "%s/%s%s%s" (.global.registry | default .root.registry) .root.repository $sep $end -}}{{- end -}}`
		fromLibrary = `image: {{ include "lib.image" (dict "root" .Values.image "global" .Values.global) }}` + "\n"
		variant     = `{{ with .Values.image }}image: {{ .repository }}:{{ .tag }}{{ ternary "-slim" "" .slim }}@{{ .digest }}{{ end }}`
	)
	for name, test := range map[string]struct {
		files repository
		says  []string
	}{
		"a digest key spares the label":   {chart(keyPinned, eitherImage+label), nil},
		"an empty sha that is read":       {chart("image: {repository: APP, tag: dev, sha: '«NEWHEX»'}\n", sha+label), nil},
		"an empty sha that is not":        {chart("image: {repository: APP, tag: dev«@NEW», sha: ''}\n", plainImage), nil},
		"a pin in the tag stays there":    {chart("image: {repository: APP, tag: dev«@OLD→@NEW», sha: ''}\n", sha), nil},
		"bare hex":                        {chart("image: {repository: APP, tag: dev, digest: «OLD→NEWHEX»}\n", hex), nil},
		"the same digest, misspelt":       {chart("image: {repository: APP, tag: dev, digest: «NEW→NEWHEX»}\n", hex), nil},
		"a digest key that is not read":   {chart(keyLeft, plainImage), []string{"does not read image.digest"}},
		"a digest key in a packed helper": {chart(keyPinned, plainImage+fromLibrary), nil},
		"a digest key that is absent":     {chart(tagLeft, eitherImage+label), []string{"add `digest: \"\"` beside the tag"}},
		"a digest for two images": {chart(keyLeft, eitherImage+"image: team/agent@{{ .Values.image.digest }}"),
			[]string{"also gives this digest to team/agent"}},
		"a variant that is off": {chart("image: {repository: APP, tag: dev, slim: false, digest: '«NEW»'}\n", variant), nil},
		"a prefix":              {chart(keyLeft, strings.Replace(eitherImage, ":{{ .tag", ":v{{ .tag", 1)), []string{"adds text"}},
		"a library beside the chart": {chart("image: {registry: registry.example.com, repository: team/app, tag: dev, digest: '«NEW»'}\n",
			fromLibrary+label).with(repository{
			"c/Chart.yaml":   "dependencies: [{name: lib, repository: 'oci://example.com/charts'}]",
			"lib/Chart.yaml": "name: lib", "lib/templates/_image.tpl": library,
		}), nil},
		"a tag that passes for a digest": {chart(tagLeft, `{{ with .Values.image }}image: {{ .repository }}`+
			`{{ contains "sha256:" .tag | ternary "@" ":" }}{{ .tag }}{{ end }}`), []string{"for a digest alone"}},
		"a label in the values": {chart(tagLeft+"podLabels: {v: '{{ .Values.image.tag }}'}\n", plainImage), []string{"c/values.yaml puts"}},
		"a whole reference in a label": {chart("image: APP:dev\n", "labels:\n  v: {{ splitList \":\" .Values.image | last }}"),
			[]string{"into a label"}},
		"each of a mapping": {chart("apps: {web: {repository: APP, tag: dev}}\n", "{{ range .Values.apps }}\nname: {{ .tag }}\n{{ end }}"),
			[]string{"the field name"}},
		"a subchart under an alias": {chart("web:\n  "+tagLeft, "").with(repository{
			"c/Chart.yaml": "dependencies: [{name: sub, alias: web}]", "c/charts/sub/Chart.yaml": "name: sub",
			"c/charts/sub/templates/a.yaml": label,
		}), []string{"c/charts/sub/templates/a.yaml:2"}},
		"values that are kept elsewhere": {chart("image: {repository: APP, tag: v1}\n", label).with(repository{
			"envs/dev.yaml": tagLeft, "app.yaml": "source: {path: c, helm: {valuesObject: {image: {repository: APP, tag: dev}}}}",
			"remote.yaml": "spec: {chart: {spec: {chart: other}}, values: {image: {repository: APP, tag: dev«@NEW»}}}",
		}), []string{"app.yaml:1", "envs/dev.yaml:1"}},
		"a layer under a filled digest": {chart("image: {repository: APP, tag: v1, digest: OLD}\n", eitherImage).with(repository{
			"c/values-dev.yaml": tagLeft,
		}), []string{"the chart's own values set image.digest"}},
		"an empty tag": {chart("image:\n  repository: APP\n  tag:\n  digest: ''\n", plainImage), []string{"c/values.yaml:3: " +
			"the tag is empty, so the chart's appVersion makes it 1.10: write `tag: \"1.10\"`"}},
		"an empty tag with a prefix": {chart("image: APP\nimageTag: ''\n",
			`image: {{ .Values.image }}:{{ .Values.imageTag | default (printf "v%s" .Chart.AppVersion) }}`),
			[]string{"`imageTag: \"v1.10\"`"}},
		"no tag at all": {chart("image: {repository: APP}\n", plainImage).with(repository{"c/Chart.yaml": "appVersion: dev"}),
			[]string{"mention :1: only the chart's appVersion gives the tag: add `tag: \"dev\"`"}},
	} {
		t.Run(name, func(t *testing.T) { test.files.check(t, test.says...) })
	}
}

func TestADigestKeyIsNotFilledUnderAnotherTag(t *testing.T) {
	const (
		prod    = "image: {tag: 1.4.2}\n"
		release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: %s}\nspec:\n%s  values:\n    %s"
		remote  = "  chart: {spec: {chart: remote}}\n"
		setsTag = "- {op: replace, path: /spec/values/image/tag, value: v2}\n"
	)
	inChart := func(values string) repository { return chart(values, eitherImage) }
	inRelease := func(values string) repository {
		return repository{"base/r.yaml": fmt.Sprintf(release, "web", remote, values)}
	}
	inFile := func(path string) func(string) repository {
		return func(values string) repository { return repository{path: values} }
	}
	for name, test := range map[string]struct {
		base   func(values string) repository
		others repository
		masked bool
	}{
		"a file in the chart":       {inChart, repository{"c/envs/prod.yaml": prod}, true},
		"a file with the name too":  {inChart, repository{"prod.yaml": "image: {repository: APP, tag: v2}"}, true},
		"a file that nothing links": {inChart, repository{"envs/prod/values.yaml": prod}, true},
		"one cluster's file for two charts": {inChart, repository{
			"d/Chart.yaml": "name: d", "d/values.yaml": "image: {repository: other}", "clusters/eu/values.yaml": prod,
		}, true},
		"another repository": {inChart, repository{"c/prod.yaml": "image: {repository: team/fork}"}, true},
		"a parent chart": {inChart, repository{"p/Chart.yaml": "dependencies: [{name: c}]", "p/values.yaml": "c:\n  " + prod},
			true},
		"an Application's values": {inChart, repository{"a.yaml": "source:\n  path: ./c\n  helm:\n    values: |\n      " + prod}, true},
		"an Application's parameter": {inChart, repository{"a.yaml": "{path: c, helm: {parameters: [{name: image.tag, value: v2}]}}"},
			true},
		"a HelmRelease of the chart": {inChart, repository{"r.yaml": fmt.Sprintf(release, "a", "  chart: {spec: {chart: ./c}}\n", prod)},
			true},
		"a patch":      {inRelease, repository{"prod/r.yaml": fmt.Sprintf(release, "web", "", prod)}, true},
		"a JSON patch": {inRelease, repository{"prod/p.yaml": setsTag}, true},
		"a patch in a kustomization": {inRelease,
			repository{"kustomization.yaml": "patches:\n- target: {name: web}\n  patch: |\n    " + setsTag}, true},
		"a patch of the chart's release": {inChart, repository{
			"r.yaml": "{kind: HelmRelease, metadata: {name: web}, spec: {chart: {spec: {chart: c}}}}", "prod/p.yaml": setsTag,
		}, true},
		"a patch of the chart's Application": {inChart, repository{
			"a.yaml": "{kind: Application, metadata: {name: a}, spec: {source: {repoURL: x, path: c}}}",
			"p.yaml": "{kind: Application, metadata: {name: a}, spec: {source: {helm: {parameters: [{name: image.tag, value: v2}]}}}}",
		}, true},
		"a file beside common values": {inFile("web/values.yaml"), repository{"web/values-prod.yaml": prod}, true},
		"a folder beside a base":      {inFile("web/base/web.yaml"), repository{"web/prod/web.yaml": prod}, true},
		"a folder of the same name":   {inFile("apps/web/values.yaml"), repository{"envs/prod/web/values.yaml": prod}, true},
		"a later file of a release": {inFile("x/one.yaml"),
			repository{"y/two.yaml": prod, "helmfile.yaml": "releases: [{chart: a/b, values: [x/one.yaml, y/two.yaml]}]"}, true},

		"a file that sets the digest": {inChart, repository{"c/prod.yaml": "image: {tag: v2, digest: null}"}, false},
		"another image's tag":         {inChart, repository{"c/prod.yaml": "sidecar:\n  " + prod}, false},
		"a mirror":                    {inChart, repository{"c/prod.yaml": "image: {registry: mirror.example.com}"}, false},
		"another chart's file": {inChart,
			repository{"d/Chart.yaml": "name: d", "d/prod.yaml": prod, "envs/prod/d-values.yaml": prod}, false},
		"a remote chart's files": {inChart, repository{
			"redis/values.yaml": "image: {repository: redis}", "redis/prod.yaml": prod,
			"x/a.yaml": prod, "app.yaml": "{chart: nginx, helm: {valueFiles: [$values/x/a.yaml]}}",
		}, false},
		"another release's patch": {inRelease, repository{
			"prod/r.yaml": fmt.Sprintf(release, "api", "", prod), "prod/p.yaml": setsTag,
			"prod/kustomization.yaml": "patches: [{path: p.yaml, target: {kind: HelmRelease, name: api}}]",
		}, false},
		"another cluster's release": {inRelease, repository{"prod/r.yaml": fmt.Sprintf(release, "web", remote, prod)}, false},
		"another environment":       {inFile("envs/dev/values.yaml"), repository{"envs/prod/values.yaml": prod}, false},
		"the layer below": {inFile("web/values-dev.yaml"), repository{"web/values.yaml": prod, "web/values-prod.yaml": prod},
			false},
	} {
		t.Run(name, func(t *testing.T) {
			if test.masked {
				test.base(keyLeft).with(test.others).check(t, "and no digest, so")
			} else {
				test.base(keyPinned).with(test.others).check(t)
			}
		})
	}
}

func TestOtherFilesSayWhatAPlaceIs(t *testing.T) {
	const patch = "- {op: replace, path: /spec/image, value: APP:dev%s}\n"
	for name, test := range map[string]struct {
		files repository
		says  []string
	}{
		"a parameter takes the chart's name": {chart(tagPinned, plainImage).with(repository{
			"c/fork.yaml": "image: {repository: team/fork, tag: v1}",
			"a.yaml":      "{path: c, helm: {parameters: [{name: image.tag, value: dev«@NEW»}, {name: b.tag, value: dev}]}}",
			"b.yaml":      "{path: c, helm: {valueFiles: [fork.yaml], parameters: [{name: image.tag, value: dev}]}}",
			"c.yaml": "{chart: d, helm: {valuesObject: {image: {repository: APP}}, parameters: [{name: image.tag, value: " +
				"dev«@NEW»}]}}",
		}), nil},
		"a layer's bare tag is pointed to": {chart(tagPinned, plainImage).with(repository{"c/dev.yaml": "a: 1\nimage: {tag: dev}"}),
			[]string{"mention c/dev.yaml:2: only c/values.yaml names this tag's image: mark the line with # imagetrack: pin " + app}},
		"a patch of a track": {repository{
			"a.yaml": fmt.Sprintf(patch, ""), "b.yaml": fmt.Sprintf(patch, "«@NEW»"),
			"kustomization.yaml": "patches: [{path: a.yaml, target: {kind: ImageTrack}}, {path: b.yaml, target: {kind: Prometheus}}]",
		}, nil},
		"a service that an override builds": {repository{
			"compose.yaml":         "services: {a: {image: APP:dev}, b: {image: APP:dev«@NEW»}}",
			"compose.override.yml": "services: {a: {build: .}}",
		}, nil},
	} {
		t.Run(name, func(t *testing.T) { test.files.check(t, test.says...) })
	}
}

func TestASharedTagDoesNotMoveWithItsDigest(t *testing.T) {
	files := chart(keyLeft, eitherImage+"image: team/agent:{{ .Values.image.tag }}")
	data, _ := files.Read("c/values.yaml")
	targets := targetsOf(t, app+":v2@sha256:"+newHex)
	targets[0].Follows = func(string) bool { return true }
	result, err := edit.NewTree(files).Apply("c/values.yaml", data, targets)
	if err != nil || len(result.Changes) > 0 || !strings.Contains(fmt.Sprint(result.Skipped), "team/agent") {
		t.Errorf("got %v, %v, %v", result.Changes, result.Skipped, err)
	}
}

func TestChartsBeyondALimitAreRefused(t *testing.T) {
	doubling, calls, aliases := `{{ $a := "xx" }}`, `{{ define "d0" }}{{ end }}`, "a0: &a0 [x]\n"
	for i := range 60 {
		doubling += "{{ $a = print $a $a }}"
		calls += fmt.Sprintf(`{{ define "d%d" }}{{ include "d%d" (list . 1) }}{{ include "d%[2]d" (dict "a" .) }}{{ end }}`, i+1, i)
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, files := range map[string]repository{
		"text that doubles":  chart(tagLeft, doubling),
		"calls that double":  chart(tagLeft, calls+`{{ include "d60" . }}`),
		"dicts that double":  chart(tagLeft, `{{ $a := dict }}`+strings.Repeat(`{{ $a = dict "a" $a "b" $a }}`, 60)+"{{ toYaml $a }}"),
		"deep branches":      chart(tagLeft, strings.Repeat("{{ if .a }}", 5000)+strings.Repeat("{{ end }}", 5000)),
		"deep parentheses":   chart(tagLeft, "{{ "+strings.Repeat("(", 200_000)+"1"+strings.Repeat(")", 200_000)+" }}"),
		"many actions":       chart(tagLeft, strings.Repeat("{{if 1}}", 100_000)),
		"a large template":   chart(tagLeft, plainImage+strings.Repeat("# padding\n", 200_000)),
		"a subchart's alias": chart(tagLeft, "").with(repository{"c/charts/s/Chart.yaml": "name: s", "c/charts/s/values.yaml": aliases}),
	} {
		t.Run(name, func(t *testing.T) { files.check(t, "c/values.yaml:1: the chart was not read") })
	}
	// What only a rendering would make large costs nothing.
	chart(tagPinned, `{{ range until 1000000000 }}{{ repeat 1000000000 "x" | indent 1000000000 }}{{ end }}`).with(repository{
		"c/Chart.yaml": "dependencies: [{name: d}]", "d/Chart.yaml": "dependencies: [{name: c}]",
		"c/templates/crd.yaml": "{{ if .Values.crds }}\n" + strings.Repeat("# padding\n", 200_000) + "{{ end }}",
	}).check(t)
}

func TestAChartOfManyDashboardsAndRulesIsWithinTheLimits(t *testing.T) {
	files := chart(keyPinned, eitherImage)
	panel := strings.Repeat(`{"expr":"sum(rate(x))"},`, 200) + "{{ if .Values.wide }}0{{ else }}2{{ end }}{{ .Values.zone }}"
	rule := "{{- if .Values.rules.on }}\n- alert: a\n  labels:\n    severity: {{ dig \"a\" \"b\" \"high\" .Values.rules }}\n" +
		"  {{- with .Values.rules.labels }}{{ toYaml . | nindent 4 }}{{ end }}\n{{- end }}\n"
	for i := range 40 {
		files[fmt.Sprint("c/templates/dashboard", i, ".yaml")] = "data:\n  a.json: |\n    " + strings.Repeat(panel, 20)
		files[fmt.Sprint("c/templates/rules", i, ".yaml")] = strings.Repeat(rule, 200)
	}
	data, _ := files.Read("c/values.yaml")
	if result, err := edit.NewTree(files).Apply("c/values.yaml", data, devAndLatest(t)); len(result.Changes) != 1 {
		t.Error(result.Skipped, err)
	}
}

// failing cannot read one file.
type failing struct {
	repository
	path string
}

var errDisk = errors.New("the disk failed")

func (f *failing) Read(path string) ([]byte, error) {
	if path == f.path {
		return nil, errDisk
	}
	return f.repository.Read(path)
}

func TestAFileThatCannotBeReadIsNotTakenForHarmless(t *testing.T) {
	files := &failing{chart(tagLeft, "name: {{ .Values.image.tag }}"), "c/templates/a.yaml"}
	tree := edit.NewTree(files)
	data, _ := files.Read("c/values.yaml")
	if _, err := tree.Apply("c/values.yaml", data, devAndLatest(t)); !errors.Is(err, errDisk) {
		t.Errorf("got %v", err)
	}
	files.path = ""
	if result, err := tree.Apply("c/values.yaml", data, devAndLatest(t)); err != nil || len(result.Skipped) != 1 {
		t.Errorf("once it can be read: %v, %v", result.Skipped, err)
	}
}

func TestAnyTemplateGetsAVerdict(t *testing.T) {
	functions := strings.Fields("default or ternary tpl merge list append first last index dig set dict include print printf join " +
		"nindent " +
		"toYaml split regexSplit regexFind mustRegexReplaceAll fail semver eq contains hasPrefix not must other")
	operands := strings.Fields(`. $ $a .Values .Values.image .Values.image.tag .Values.image.digest .Chart.Version 0 -1 "h" "@" ":" ` +
		`"%s:%s" nil`)
	random := rand.New(rand.NewPCG(5, 6))
	var expression func(depth int) string
	expression = func(depth int) string {
		if depth == 0 || random.IntN(3) == 0 {
			return operands[random.IntN(len(operands))]
		}
		call := []string{functions[random.IntN(len(functions))]}
		for range random.IntN(4) {
			call = append(call, expression(depth-1))
		}
		return "(" + strings.Join(call, " ") + ")"
	}
	shapes := []string{"{{ %s }}", "\nlabels:\n  v: {{ %s }}", "{{ $a = %s }}", "{{ with %s }}:{{ . }}{{ else }}\n@{{ end }}",
		"{{ range $k, $a = %s }}{{ $a }}{{ end }}", "{{ range $k, $v := %s }}\n{{ $v }}{{ end }}", `{{ template "h" %s }}`}
	for range 3000 {
		actions := []string{"{{ $a := dict }}"}
		for range 1 + random.IntN(5) {
			actions = append(actions, fmt.Sprintf(shapes[random.IntN(len(shapes))], expression(3)))
		}
		body := strings.Join(actions, "")
		files := chart(keyLeft, `{{ define "h" }}`+body+"{{ end }}"+body)
		data, _ := files.Read("c/values.yaml")
		result, err := edit.NewTree(files).Apply("c/values.yaml", data, devAndLatest(t))
		if err != nil || len(result.Changes)+len(result.Skipped) != 1 || strings.Contains(fmt.Sprint(result.Skipped), "not read (") {
			t.Fatalf("%s: %v, %v, %v", body, result.Changes, result.Skipped, err)
		}
	}
}

// BenchmarkTree pins the values of 100 charts, each with 20 templates and a second values file.
func BenchmarkTree(b *testing.B) {
	files := repository{}
	for i := range 100 {
		folder := fmt.Sprint("charts/c", i)
		files[folder+"/Chart.yaml"], files[folder+"/values.yaml"], files[folder+"/prod.yaml"] = "name: c", keyLeft, keyLeft
		files[folder+"/templates/_helpers.tpl"] = "{{ define \"labels\" }}\na: b\nv: {{ .Values.image.tag }}\n{{ end }}"
		for j := range 20 {
			files[fmt.Sprint(folder, "/templates/", j, ".yaml")] = "labels: {{ include \"labels\" . | nindent 2 }}\n" + eitherImage +
				strings.Repeat("{{- if .Values.option }}\nkey: {{ .Values.option | default \"x\" | quote }}\n{{- end }}\n", 40)
		}
	}
	data, _ := files.Read("charts/c0/values.yaml")
	b.ReportAllocs()
	for b.Loop() {
		tree := edit.NewTree(files)
		for i := range 100 {
			if result, err := tree.Apply(fmt.Sprint("charts/c", i, "/values.yaml"), data, devAndLatest(b)); len(result.Changes) != 1 {
				b.Fatal(result.Skipped, err)
			}
		}
	}
}
