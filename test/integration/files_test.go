package integration

import (
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/doctor"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestTheOperatorSparesWhatAPinWouldHarmAndPointsToWhatItCannotEdit(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	values := func(hex string) string {
		return "image:\n  repository: " + w.registry.Ref("team/app") + "\n  tag: dev\n  digest: '" + hex + "'\n"
	}
	w.repo.Commit("Add a chart", lab.Files{
		"chart/Chart.yaml": "name: app\n", "chart/values.yaml": values(""), "prod/values.yaml": "image: {tag: 1.4.2}\n",
		"chart/templates/pod.yaml": "image: {{ with .Values.image }}{{ .repository }}:{{ .tag }}@sha256:{{ .digest }}{{ end }}\n",
		"main.tf":                  "\nimage = \"" + w.registry.Ref(devTag) + "\"\n",
	})
	w.start(func(spec *v1alpha1.ImageTrackSpec) { spec.Git.Paths = []string{"*.*", "chart/values.yaml"} })
	w.repo.WaitFor("chart/values.yaml", values(""))
	said := diagnosis(t, w.ns, "app", 0, doctor.ProblemLeftAlone)
	if err := lacksWords(said, "chart/values.yaml:3: prod/values.yaml:1 sets the tag and no digest", "main.tf:2"); err != nil {
		t.Error(err)
	}

	w.repo.Commit("Do as advised", lab.Files{"prod/values.yaml": "image: {tag: 1.4.2, digest: ''}\n"})
	w.repo.WaitFor("chart/values.yaml", values(w.first.Hex()))
	w.waitForTrack("only the mention to remain", func(s *v1alpha1.ImageTrackStatus) bool {
		return len(s.Git.Skipped) == 0 && len(s.Git.Mentions) == 1
	})
	w.expectNoCommit()
}

func TestATrackOnAnOverlayNamesItsBaseAndTheEntryToAdd(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, lab.GitOptions{})
	const overlay = "resources: [../base]\n"
	base := podManifest(w.registry.Ref("team/app:stable"))
	w.repo.Commit("Add an overlay", lab.Files{
		"base/kustomization.yaml": "resources: [pod.yaml]\n", "base/pod.yaml": base, "dev/kustomization.yaml": overlay,
	})
	track := w.track("app", devTag)
	track.Spec.Git.Paths = []string{"dev"}
	w.ns.Create(track)
	entry := "images: [{name: " + w.registry.Ref("team/app") + `, newTag: "dev"}]`
	w.waitForFalse(v1alpha1.ConditionReady, v1alpha1.ReasonNoMatch, "dev/kustomization.yaml", "base/pod.yaml:5", entry)

	w.repo.Commit("Do as advised", lab.Files{"dev/kustomization.yaml": overlay + entry})
	w.repo.WaitFor("dev/kustomization.yaml", overlay+strings.Replace(entry, `"dev`, `"dev@`+string(w.first), 1))
	w.repo.WaitFor("base/pod.yaml", base)
}
