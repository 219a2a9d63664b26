package migrate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/migrate"
)

// conversion is an input, the spec of the one track that it becomes, if any, and a part of what is said about it.
type conversion struct{ input, spec, says string }

func check(t *testing.T, conversions map[string]conversion) {
	t.Helper()
	for name, c := range conversions {
		t.Run(name, func(t *testing.T) {
			objects := migrate.Objects{Namespace: "dev"}
			objects.Read("input", []byte(c.input))
			set := objects.Convert()
			var want, got []v1alpha1.ImageTrackSpec
			if c.spec != "" {
				if err := yaml.UnmarshalStrict([]byte("[{"+c.spec+"}]"), &want); err != nil {
					t.Fatal(err)
				}
			}
			said := strings.Join(set.LeftOut, "\n")
			for _, d := range set.Drafts {
				got, said = append(got, d.Track.Spec), said+strings.Join(d.Notes, "\n")
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if !strings.Contains(said, c.says) || c.says == "" && said != "" {
				t.Errorf("it says %q, want %q", said, c.says)
			}
		})
	}
}

func document(apiVersion, kind, metadata, spec string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\nspec: {%s}\n", apiVersion, kind, metadata, spec)
}

func TestFlux(t *testing.T) {
	const group, semver = "image.toolkit.fluxcd.io/v1", "policy: {semver: {range: 1.x}}"
	images := func(repository, policy string) string {
		return document(group, "ImageRepository", "name: app", "image: app, "+repository) +
			document(group, "ImagePolicy", "name: app", "imageRepositoryRef: {name: app}, "+policy)
	}
	automation := func(spec string) string {
		return document(group, "ImageUpdateAutomation", "name: bot", "sourceRef: {name: deploy}, "+spec)
	}
	source := func(spec string) string {
		return document("source.toolkit.fluxcd.io/v1", "GitRepository", "name: deploy", "url: 'https://git/d', "+spec)
	}
	policy := func(spec string) string { return images("", spec) + automation("") + source("ref: {branch: main}") }
	const git, selects = "git: {url: 'https://git/d', branch: main}, ", "image: app, select: {semver: 1.x}, "
	check(t, map[string]conversion{
		"one tag": {policy(`filterTags: {pattern: '^(v1\.2)$'}, policy: {alphabetical: {order: desc}}`), git +
			"image: 'app:v1.2'", ""},
		"a dot is no tag": {policy(`filterTags: {pattern: '^v1.2$'}, policy: {alphabetical: {}}`), git +
			"image: app, select: {pattern: '^v1.2$', order: Alphabetical}", ""},
		"no filter": {policy("policy: {numerical: {}}"), git + "image: app, select: {pattern: '.*', order: Numerical}", ""},
		"numbered group": {policy(`filterTags: {pattern: '(?:a)(?P<order>b)\((\d+)', extract: '${2}'}, policy: {numerical: {}}`), git +
			`image: app, select: {pattern: '(?:a)(b)\((?P<order>\d+)', order: Numerical}`, ""},
		"extracted version": {policy(`filterTags: {pattern: '^rel-(?P<v>.*)$', extract: $v}, ` + semver), git +
			"image: app, select: {pattern: '^rel-(?P<order>.*)$', semver: 1.x}", ""},
		"unknown group":  {policy(`filterTags: {pattern: '(a)', extract: $b}, ` + semver), "", "names no group"},
		"broken pattern": {policy(`filterTags: {pattern: '('}, ` + semver), "", "does not compile"},
		"broken range":   {policy("policy: {semver: {range: soon}}"), "", "soon"},
		"no policy":      {policy("policy: {}"), "", "no semver"},
		"cloud identity": {images("provider: aws, suspend: true, interval: 10ms", semver), selects +
			"registry: {provider: aws}, suspend: true, interval: 1s", "--cloud-auth"},
		"exclusions": {images("exclusionList: [rc]", semver), selects, "exclusionList"},
		"default branch": {images("", semver) + automation("") + source(""), selects + "git: {url: 'https://git/d', branch: master}",
			""},
		"checkout wins": {
			images("", semver) + automation("git: {checkout: {ref: {branch: dev}}, push: {branch: dev}}") + source("ref: {tag: v1}"),
			selects + "git: {url: 'https://git/d', branch: dev}", "",
		},
		"two folders": {
			images("", semver) + automation("update: {path: ./a}") + automation("update: {path: b/}") +
				source("ref: {name: refs/heads/main}"),
			selects + "git: {url: 'https://git/d', branch: main, paths: [a, b]}", "",
		},
		"two branches": {policy(semver) + automation("git: {checkout: {ref: {branch: dev}}}"), git + selects, "writes elsewhere"},
		"no source":    {images("", semver) + automation(""), selects, "GitRepository deploy is not in the input"},
		"malformed":    {document(group, "ImagePolicy", "name: app", "policy: []"), "", "ImagePolicy app is malformed"},
		"a broken document among sound ones": {
			"apiVersion: " + group + "\nspec: [\n" + policy(semver), git + selects, "does not parse",
		},
		"flow style and JSON": {
			"--- {apiVersion: " + group + ", kind: ImageRepository, metadata: {name: app}, spec: {image: app}}\n---\n" +
				`{"kind": "ConfigMap"} {"apiVersion": "` + group + `", "kind": "ImagePolicy", "metadata": {"name": "app"},` + "\n\t" +
				`"spec": {"imageRepositoryRef": {"name": "app"}, "policy": {"semver": {"range": "1.x"}}}}`,
			selects, "No ImageUpdateAutomation",
		},
	})
}

func annotations(prefix string, pairs ...string) string {
	var entries []string
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, " ")
		entries = append(entries, fmt.Sprintf("%s%s: %q", prefix, key, value))
	}
	return "name: app, annotations: {" + strings.Join(entries, ", ") + "}"
}

func TestArgoCDImageUpdater(t *testing.T) {
	const prefix = "argocd-image-updater.argoproj.io/"
	application := func(source string, settings ...string) string {
		return document("argoproj.io/v1alpha1", "Application", annotations(prefix, settings...),
			"source: {repoURL: 'https://git/d', "+source+"}")
	}
	const git = "git: {url: 'https://git/d', secretRef: {name: git-auth}"
	check(t, map[string]conversion{
		"defaults": {application("", "image-list app"), git + "}, image: app, select: {semver: '*'}", "Remove the image overrides"},
		"for all": {application("", "image-list a=host:5000/app:dev", "update-strategy digest"), git +
			"}, image: 'host:5000/app:dev'", "git-auth"},
		"digest of what": {application("", "image-list a=app", "a.update-strategy digest"), "", "needs a tag"},
		"one tag": {application("", "image-list a=app", "a.update-strategy newest-build", "a.allow-tags regexp:^dev$"), git +
			"}, image: 'app:dev'", "git-auth"},
		"newest build": {application("", "image-list a=app", "a.update-strategy latest"), "", "no equivalent"},
		"bad filter":   {application("", "image-list a=app", "a.allow-tags v1"), "", "neither any nor regexp"},
		"tag revision": {application("targetRevision: v1.2.0", "image-list app:~1"), git + "}, image: app, select: {semver: '~1'}",
			"is no branch"},
		"second branch": {application("path: a", "image-list app:~1", "git-branch main:up", "write-back-target kustomization:/b"), git +
			", branch: main, paths: [b], pullRequest: {}}, image: app, select: {semver: '~1'}", "pull requests"},
		"chart only": {application("chart: app", "image-list app:~1"), "image: app, select: {semver: '~1'}", "no Git source"},
		"script secret": {application("chart: app", "image-list a=app:~1", "a.pull-secret ext:/login"),
			"image: app, select: {semver: '~1'}", "Not carried over: the pull-secret"},
		"no images": {application("", "write-back-method git"), "", ""},
		"a template": {document("argoproj.io/v1alpha1", "ApplicationSet", annotations(prefix, "image-list app"), ""), "",
			"Applications that it generates"},
	})
}

func TestKeel(t *testing.T) {
	workload := func(image string, settings ...string) string {
		return document("apps/v1", "DaemonSet", annotations("keel.sh/", settings...),
			fmt.Sprintf("template: {spec: {containers: [{image: %q}]}}", image))
	}
	const patches = "workloads: [{kind: DaemonSet, name: app}], "
	check(t, map[string]conversion{
		"never": {workload("app:1.2.3", "policy never"), "", ""},
		"force": {workload("app", "policy force"), patches + "image: 'app:latest'", "Without matchTag"},
		"patch": {workload("app:1.2.3", "policy patch", "pollSchedule @hourly"), patches +
			"image: app, select: {semver: '>=1.2.3 <1.3.0'}, interval: 1h", ""},
		"major": {workload("app:v1.2.3", "policy major", "approvals 1"), patches +
			"image: app, select: {semver: '>=1.2.3'}, gates: {approval: true}", ""},
		"all": {workload("app:1.2.3", "policy all", "imagePullSecret pull"), patches +
			"image: app, select: {semver: '>=1.2.3-0'}, registry: {secretRef: {name: pull}}", ""},
		"other tag": {workload("app:dev", "policy regexp:^b-(?P<compare>.*)"), patches +
			"image: app, select: {pattern: '^b-(?P<order>.*)', order: Alphabetical}", "set one by hand"},
		"unknown":     {workload("app:1", "policy newest"), "", "unknown"},
		"only digest": {workload("app@sha256:"+strings.Repeat("a", 64), "policy force"), "", "no tag to follow"},
		"another kind": {document("argoproj.io/v1alpha1", "Rollout", annotations("keel.sh/", "policy all"), ""), "",
			"Rollout dev/app: only"},
		"a template with no policy": {"{{ include \"keel.labels\" . }}\nlabels:\n  keel.sh/trigger: poll\n{{ end }}", "", ""},
		"some containers": {document("apps/v1", "DaemonSet",
			annotations("keel.sh/", "policy force", "matchTag true", "monitorContainers ^w"),
			"template: {spec: {containers: [{name: proxy, image: 'proxy:1'}, {name: web, image: 'app:dev'}]}}"), patches +
			"image: 'app:dev'", ""},
		"no container":   {workload("app:dev", "policy force", "monitorContainers web"), "", "matches none"},
		"bad containers": {workload("app:dev", "policy force", "monitorContainers ("), "", "no regular expression"},
		"Helm values":    {"keel: {policy: all}\n", "", "Helm values"},
		"a bare patch":   {document("apps/v1", "Deployment", annotations("keel.sh/", "policy all"), ""), "", "kubectl kustomize"},
	})
}

func TestImageUpdaterObjects(t *testing.T) {
	updater := func(spec string) string {
		return document("argocd-image-updater.argoproj.io/v1alpha1", "ImageUpdater", "name: bot, namespace: argocd", spec)
	}
	application := func(metadata string) string {
		return document("argoproj.io/v1alpha1", "Application", metadata,
			"source: {repoURL: 'https://git/d', path: web, targetRevision: main}")
	}
	web := application("name: web, namespace: argocd, labels: {team: a}")
	const (
		git    = "git: {url: 'https://git/d', branch: main, paths: [web], secretRef: {name: git-auth}}, "
		semver = "images: [{alias: a, imageName: 'app:~1'}]"
		ranged = "image: app, select: {semver: '~1'}"
	)
	check(t, map[string]conversion{
		"with its Application": {updater("applicationRefs: [{namePattern: 'w*', "+semver+"}]") + web, git + ranged, "git-auth"},
		"alone":                {updater("applicationRefs: [{namePattern: 'w*', " + semver + "}]"), ranged, "No Application in the input"},
		"another namespace": {updater("namespace: x, applicationRefs: [{namePattern: web, "+semver+"}]") + web, ranged,
			"No Application"},
		"other labels": {updater("applicationRefs: [{namePattern: '*', labelSelectors: {matchLabels: {team: b}}, "+semver+"}]") + web,
			ranged, "No Application"},
		"the most specific": {updater("applicationRefs: [{namePattern: '*', images: [{imageName: other}]}, {namePattern: "+
			"web, "+semver+"}]") + web,
			git + ranged, "git-auth"},
		"the nearest setting": {updater("commonUpdateSettings: {updateStrategy: newest-build, platforms: [linux/arm64], ignoreTags: [x]}, "+
			"applicationRefs: [{namePattern: web, commonUpdateSettings: {updateStrategy: semver, pullSecret: 'pullsecret:argocd/pull'}, "+
			"images: [{alias: a, imageName: 'app:dev', commonUpdateSettings: {updateStrategy: digest}}]}]") + web,
			git + "image: 'app:dev', gates: {platforms: [linux/arm64]}, registry: {secretRef: {name: pull}}",
			"Not carried over: ignoreTags"},
		"its own repository": {updater("writeBackConfig: {method: 'git:secret:argocd/creds', gitConfig: {repository: 'https://git/e', " +
			"pullRequest: {gitlab: {}}}}, applicationRefs: [{namePattern: web, " + semver + ", " +
			"writeBackConfig: {gitConfig: {branch: dev, writeBackTarget: 'helmvalues:/v.yaml'}}}]"),
			"git: {url: 'https://git/e', branch: dev, paths: [v.yaml], secretRef: {name: creds}, pullRequest: {provider: gitlab}}, " +
				ranged,
			"needs a token"},
		"an unknown folder": {updater("writeBackConfig: {gitConfig: {repository: 'https://git/e'}}, applicationRefs: [{" + semver + "}]"),
			"git: {url: 'https://git/e', secretRef: {name: git-auth}}, " + ranged, "set git.paths"},
		"signed": {updater("imagesVerification: {cosignKey: {secretName: key}}, applicationRefs: [{" + semver + "}]"),
			ranged + ", gates: {signers: [{keySecretRef: {name: key}}]}", "end in .pub"},
		"not signed": {updater("imagesVerification: {cosignKey: {secretName: key}}, " +
			"applicationRefs: [{imagesVerification: {enabled: false}, " + semver + "}]"), ranged, "No Application"},
		"by annotations": {updater("applicationRefs: [{namePattern: '*', useAnnotations: true}]") +
			application(annotations("argocd-image-updater.argoproj.io/", "image-list app:~1")), git + ranged, "git-auth"},
		"over annotations": {updater("applicationRefs: [{namePattern: app, "+semver+"}]") +
			application(annotations("argocd-image-updater.argoproj.io/", "image-list other")), git + ranged, "git-auth"},
		"no annotations": {updater("applicationRefs: [{namePattern: '*', useAnnotations: true}]"), "", "none in the input matches"},
	})
}

func TestFluxObjectsThatKustomizeCompletes(t *testing.T) {
	const group = "image.toolkit.fluxcd.io/v1"
	repository := document(group, "ImageRepository", "name: app", "image: app, secretRef: {name: pull}")
	policy := func(spec string) string { return repository + document(group, "ImagePolicy", "name: app", spec) }
	whole := policy("imageRepositoryRef: {name: app}, policy: {semver: {range: 1.x}}")
	const marker = `image: app:1.0 # {"$imagepolicy": "images:app"}`
	for name, test := range map[string]struct {
		files           map[string]string
		namespace, says string
	}{
		"a marker's namespace": {map[string]string{"p.yaml": whole, "pod.yaml": marker}, "images", ""},
		"a kustomization's namespace": {map[string]string{"p.yaml": whole, "kustomization.yaml": "{namespace: k, resources: [p.yaml]}"},
			"k", ""},
		"markers in two namespaces": {map[string]string{"p.yaml": whole, "a.yaml": marker,
			"b.yaml": strings.Replace(marker, "images", "b", 1)},
			"dev", "Markers name this policy in"},
		"a patched policy": {map[string]string{
			"p.yaml": whole, "kustomization.yaml": "{resources: [p.yaml], patches: [{target: {kind: ImagePolicy}}]}",
		}, "dev", "Kustomize may change this policy"},
		"a policy that an overlay completes": {map[string]string{
			"base/p.yaml": policy("imageRepositoryRef: {name: app}"), "base/kustomization.yaml": "resources: [p.yaml]", "pod.yaml": marker,
			"dev/kustomization.yaml": "resources: [../base]",
		}, "", "render it first: kubectl kustomize dev | imagetrack migrate - -n images"},
		"a patch": {map[string]string{"p.yaml": policy("policy: {semver: {range: 1.x}}")}, "", "kubectl kustomize FOLDER"},
	} {
		objects := migrate.Objects{Namespace: "dev"}
		for path, text := range test.files {
			objects.Read(path, []byte(text))
		}
		set := objects.Convert()
		namespace, said := "", strings.Join(set.LeftOut, "\n")
		for _, d := range set.Drafts {
			namespace, said = d.Track.Namespace, said+strings.Join(d.Notes, "\n")
		}
		if namespace != test.namespace || !strings.Contains(said, test.says) || strings.Contains(said, "Copy the Secret") {
			t.Errorf("%s: the namespace is %q, and it says %q", name, namespace, said)
		}
	}
}
