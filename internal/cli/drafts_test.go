package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// Each tool has its settings in testdata/migrate, and what they become in testdata/migrated.
func TestMigrateConvertsAndListsWhatItCannot(t *testing.T) {
	want := filesIn(t, "testdata/migrated")
	for name, text := range filesIn(t, "testdata/migrate") {
		r := run(t, "migrate", filepath.Join("testdata/migrate", name)).expect(t, 0)
		if diff := cmp.Diff(want[name], r.out); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		saved := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		if diff := cmp.Diff(r, runAs(t, "imagetrack", saved, "migrate", "-f", "-"), cmp.AllowUnexported(r)); diff != "" {
			t.Errorf("%s as Windows saves it, on standard input (-want +got):\n%s", name, diff)
		}
	}
	run(t, "migrate", "testdata/migrate").expect(t, 0,
		"no track: ImagePolicy dev/lowest: order desc",
		"no track: ImagePolicy dev/composite: extract",
		"no track: ImagePolicy dev/orphan: its ImageRepository absent",
		"no track: Application argocd/shop, image team/built: the strategy newest-build",
		"no track: Deployment dev/api, container shell: the policy minor needs a version",
		"note: dashboard: Not carried over: keel.sh/notify",
	)
}

func TestMigrateReportsOnlyTheUnreadableFilesThatConcernIt(t *testing.T) {
	dir := folder(t, lab.Files{"other.yaml": "a: [", "template.yaml": "{{ if .x }}\nlabels:\n  keel.sh/policy: all\n"})
	if r := run(t, "migrate", dir).expect(t, 0, "template.yaml", "render it first"); strings.Contains(r.err, "other.yaml") || r.out != "" {
		t.Errorf("got %+v", r)
	}
}

func TestMigrateReadsANamedFileWhateverItsNameOrKind(t *testing.T) {
	t.Chdir(folder(t, lab.Files{"dump.txt": filesIn(t, "testdata/migrate")["keel.yaml"]}))
	if err := os.Symlink("dump.txt", "link.yaml"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"dump.txt", "link.yaml"} {
		if r := run(t, "migrate", name, name).expect(t, 0, "kind: ImageTrack"); strings.Contains(r.out, "dashboard-2") {
			t.Errorf("%s was read twice:\n%s", name, r.out)
		}
	}
}

func TestInitDraftsATrackForEachImageOfACheckout(t *testing.T) {
	t.Chdir(folder(t, lab.Files{
		"apps/a.yaml": "- image: " + pinned + "\n- image: " + app + "\n- image: nginx:1.27.1\n- image: nginx:stable\n- image: redis@" +
			digest + "\n",
		"other.yaml": "image: other:1\n",
	}))
	lab.Git(t, ".", "init", "--initial-branch", "trunk")
	run(t, "init").expect(t, 0, "pass --git-url")

	lab.Git(t, ".", "remote", "add", "origin", "https://bot:hunter2@git.example.com/team/deploy.git")
	r := run(t, "init", "apps", "-n", "dev", "-o", "json").expect(t, 0,
		"note: app: The tag dev looks like one that moves", "note: nginx-stable: The tag", "no track: apps/a.yaml:5")
	if strings.Contains(r.out+r.err, "hunter2") || strings.Contains(r.err, "The tag 1.27.1") {
		t.Errorf("shows the password, or doubts a version:\n%s%s", r.out, r.err)
	}
	var list v1alpha1.ImageTrackList
	if err := json.Unmarshal([]byte(r.out), &list); err != nil {
		t.Fatal(err)
	}
	got := map[string]v1alpha1.ImageTrackSpec{}
	for _, track := range list.Items {
		got[track.Namespace+"/"+track.Name] = track.Spec
	}
	git := &v1alpha1.Git{
		URL: "https://git.example.com/team/deploy.git", Branch: "trunk", Paths: []string{"apps"},
		SecretRef: &v1alpha1.SecretRef{Name: "git-auth"},
	}
	want := map[string]v1alpha1.ImageTrackSpec{
		"dev/app": {Image: app, Git: git}, "dev/nginx-1-27-1": {Image: "nginx:1.27.1", Git: git},
		"dev/nginx-stable": {Image: "nginx:stable", Git: git},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
