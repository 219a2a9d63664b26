package edit_test

// everydayForms combine what real repositories hold.
var everydayForms = []form{
	{name: "tabs between tokens", text: "image:\tAPP:dev«@NEW»\t# why\nb: {\trepository:\tAPP,\ttag:\tdev«@NEW»\t}\n"},
	{name: "tab before a marker", text: "a:\n  image: APP:dev\t#\timagetrack: ignore\nb: APP:dev«@NEW»\t# imagetrack:\tpin\n"},
	{name: "indented with tabs", text: "spec:\n\timage: APP:dev\n", skipped: []string{"not valid YAML"}},
	{name: "quoted keys", text: "\"containers\":\n- 'image' : APP«:latest@NEW»\n\"b\": {\"repository\":\"APP\",\"tag\":\"dev«@NEW»\"}\n"},
	{name: "trailing commas", text: "containers: [{image: APP:dev«@NEW»,}, {name: b, image: APP«:latest@NEW»},]\n"},
	{name: "keys without values", text: "a: {pullPolicy, repository: APP, tag: dev«@NEW»}\nb: {image}\n"},
	{name: "document markers", text: "--- # first\nimage: APP:dev«@NEW»\n...\n---\n---\n# empty\n--- {image: APP:dev«@NEW»}\n--- !!map\n" +
		"image: APP:dev«@NEW»\n...\n"},
	{name: "joined files with a BOM each", text: "a: 1\n---\n\ufeffimage: APP:dev«@NEW»\n"},
	{name: "joined files with a BOM before the marker", text: "a: 1\n\ufeff---\nimage: APP:dev«@NEW»\n"},
	{name: "joined files with a BOM before a comment", text: "a: 1\n---\n\ufeff# why\nspec:\n  image: APP:dev«@NEW»\n"},
	{name: "anchor names used again",
		text: "a: &x {image: APP:dev«@NEW»}\nb: &x {image: other:1}\nc: *x\n---\nd: &x {repository: APP, tag: dev«@NEW»}\n"},
	{name: "merged container", text: "x: &c {image: APP«:latest@NEW», name: a}\ncontainers:\n- <<: *c\n  name: b\n"},
	{name: "merged variable", text: "x: &v {name: RELATED_IMAGE_APP}\nenv:\n- <<: *v\n  value: APP:dev«@NEW»\n"},
	{name: "merge written in place", text: "image:\n  <<: {repository: APP}\n  tag: dev«@NEW»\n"},
	{name: "merged image overridden", text: "a: &a {image: APP:dev«@NEW»}\nb: {<<: *a, image: other:1}\n"},
	{name: "merged tag overridden", text: "a: &a {repository: APP, tag: dev«@NEW»}\nb: {<<: *a, repository: other, tag: v1}\n"},
	{name: "merged kustomize image", path: "KUSTOMIZATION.YML",
		text: "images:\n- &i {newTag: dev«@NEW», name: a, newName: APP}\n- {<<: *i, name: b}\n"},
	{name: "null lists", text: "containers:\ninitContainers: ~\nimages: null\nenv: []\nservices: {a: }\nimage: APP:dev«@NEW»\n"},
	{name: "nulls in any case", text: "a: {registry: NULL, repository: APP, tag: dev, digest: «Null→NEW»}\n" +
		"b: {sha: ~, repository: APP, tag: dev«@NEW»}\nimages: [{name: APP, newName: null, newTag: dev«@NEW»}]\n"},
	{name: "kind comes last", text: "spec: {image: APP:dev}\nkind: ImageTrack\n---\nspec:\n  image: APP:dev«@NEW»\nkind: Prometheus\n"},
	{name: "SOPS comes first", path: "A.ENC.JSON", text: `{"sops": {"mac": "x"}, "image": "APP:dev"}`, skipped: []string{"SOPS"}},
	{name: "custom tags", path: "compose.override.yaml", text: "services:\n  a:\n    ports: !reset []\n    image: APP«:latest@NEW»\n" +
		"  b: !override\n    image: APP:dev«@NEW»\n  c: {image: '${IMAGE:-APP:dev«@NEW»}'}\n"},
	{name: "GitLab job", path: ".gitlab-ci.yml", text: "a:\n  image: APP:dev«@NEW»\n  script: !reference [.b, script]\n"},
	{name: "workflow with expressions", path: ".github/workflows/CI.YAML", text: "on: [push]\njobs:\n  a:\n    if: ${{ x }}\n" +
		"    container: {image: APP:dev«@NEW»}\n    steps:\n    - {uses: 'docker://APP:dev«@NEW»'}\n    - uses: docker://APP\n"},
	{name: "ephemeral and nested containers",
		text: "jobTemplate: {spec: {template: {spec: {ephemeralContainers: [{image: APP«:latest@NEW»}]}}}}\n"},
	{name: "list at the top", text: "- - image: APP:dev«@NEW»\n-\n  image:\n    # why\n    APP:dev«@NEW»\n"},
	{name: "indented document", text: "    a: 1\n    image: APP:dev«@NEW»\n"},
	{name: "spaces before the end", text: "image: APP:dev«@NEW»   \nb:\n  repository: APP\n  tag: dev\n  digest:« NEW»   \n"},
	{name: "JSON lines", path: "a.json", text: "{\"image\": \"APP:dev«@NEW»\"}\n{\"image\": \"APP:dev«@NEW»\"}\n"},
	{name: "JSON with a trailing comma", path: "a.json", text: `{"a": [1, /* , */ ], "b": ",}", "image": "APP:dev«@NEW»",}`},
	{name: "JSON in any order", path: "Pod.Json", text: `{"env":[{"value":"APP:dev«@NEW»","name":"IMAGE"},{"name":"IMAGE","value":null}],` +
		`"containers":[null,{"image":"APP«:latest@NEW»"}]}`},
	{name: "control characters", text: "# \x1b[1m\nimage: APP:dev\n", skipped: []string{"control characters"}},
	{name: "template in capitals", path: "Chart/Templates/Job.YML",
		text: "{{- if .a }}\ncontainers:\n- image: 'APP:dev«@NEW»'\t# why\n- {name: a, image: \"APP:dev«@NEW»\"}\n{{- end }}\n"},
	{name: "template with a value on the next line", path: "templates/a.yaml",
		text: "{{- if .a }}\nimage: &i APP:dev«@NEW»\nb:\n  image:\n    APP:dev«@NEW»\n{{- end }}\n"},
	{name: "template with markers and blocks", path: "templates/a.yaml", text: "{{- if .a }}\n- image: >-\n    # why\n" +
		"    APP:dev«@NEW»\n- image: # imagetrack: ignore\n    APP:dev\n- image: !!str APP:dev«@NEW»\n- image:\n  - APP:dev\n- image:\n" +
		"APP:dev\n- {image: APP:dev} # imagetrack: ignore\n"},
	{name: "template in flow style", path: "templates/a.yaml", text: "{{- if .a }}\n" +
		"containers: [{image: APP«:latest@NEW», name: {{ .a }}}, {\"image\":\"APP:dev«@NEW»\"}, {image: APP:dev{{ .b }}}]\nb: {\n" +
		"  image: 'APP:dev«@NEW»',\n  initImage: APP:dev«@NEW», image: APP }\n"},
	{name: "template with text like flow style", path: "templates/a.yaml", text: "{{- if .a }}\na: '{\"image\": \"APP:dev\"}'\n" +
		"b: {c: \"x, image: APP:dev}\"} # {image: APP:dev}\n# {image: APP:dev}\nrun: echo {image: APP:dev}\n---\n" +
		"{kind: ImageTrack, spec: {image: APP:dev}}\n---\nspec: {image: APP:dev}\nkind: ImageTrack\n"},
	{name: "template with an action that prints nothing", path: "templates/a.yaml", text: "{{- if .a }}\n" +
		"- image: APP:dev«@NEW» {{/* why */}}\n{{ if .b }}- image: APP:dev«@NEW»{{- end }}\n- image: APP:dev{{ if .c }}-debug{{ end }}\n" +
		"- image: APP:dev {{- .end }}\n{{ end }}\n"},
	{name: "template with marked arguments", path: "templates/a.yaml", text: "{{- if .a }}\nargs:\n- APP:dev«@NEW» # imagetrack: pin\n" +
		"- \"--a=APP:dev«@NEW»\" # imagetrack: pin\n- APP:dev\nflag: --b=APP:dev«@NEW» # imagetrack: pin\n{{- end }}\n"},
	{name: "template with an unclosed action", path: "templates/a.yaml", text: "name: {{ .Release.Name }\nimage: APP:dev\n",
		skipped: []string{"is not closed"}},
	{name: "Dockerfile in lower case with tabs", path: "CONTAINERFILE", text: "\targ\tB=APP:dev«@NEW»\n" +
		"from\t--platform=$BUILDPLATFORM\tAPP:dev«@NEW»\tas\ta\nfrom ${B}\ncopy --chown=1 --from=APP:dev«@NEW» a b\n"},
}
