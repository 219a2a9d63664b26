package proposal_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/proposal"
)

// describe words a request for track app, from one build to another.
func describe(t *testing.T, from, to v1alpha1.Build, change func(*v1alpha1.ImageTrack)) (title, body string) {
	t.Helper()
	w := newWorld(t, "app")
	w.tag["app"] = digest(2)
	w.crashAfter(proposal.Push)
	track := w.tracks["app"]
	track.Status.History[0].Build, track.Status.Pin.Build = from, to
	change(track)
	return w.facts().Describe()
}

func builds() (from, to v1alpha1.Build) {
	from = v1alpha1.Build{
		Version: "1.4.0", Revision: strings.Repeat("a", 40), Source: "https://github.com/team/app.git",
		Created: &metav1.Time{Time: now}, Platforms: []string{"linux/amd64", "linux/arm64"}, Size: 48_200_000,
	}
	to = from
	to.Version, to.Revision, to.Platforms, to.Size = "1.5.0", strings.Repeat("b", 40), from.Platforms[:1], 49_500_000
	to.Created = &metav1.Time{Time: now.Add(time.Hour)}
	return from, to
}

func TestTheBodyTellsWhatIsBeingApproved(t *testing.T) {
	t.Parallel()
	from, to := builds()
	title, body := describe(t, from, to, func(track *v1alpha1.ImageTrack) {
		track.Spec.Gates = &v1alpha1.Gates{MinAge: &metav1.Duration{Duration: 90 * time.Minute}, Signers: []v1alpha1.Signer{{}}}
		track.Status.Workloads = []v1alpha1.WorkloadStatus{{Kind: v1alpha1.KindStatefulSet, Name: "web"}}
	})
	same(t, "Pin app:dev to 000000000002 (1.5.0) in dev", title)
	for _, want := range []string{
		"'registry.example.com/team/app:dev'",
		"| Digest | '000000000001' | '000000000002' |",
		"| Version | '1.4.0' | '1.5.0' |",
		"| Revision | 'aaaaaaaaaaaa' | 'bbbbbbbbbbbb' |",
		"| Built | 2030-05-06 07:08 UTC | 2030-05-06 08:08 UTC |",
		"| 'linux/amd64' (**no longer** 'linux/arm64') |",
		"| Size | 48.2 MB | 49.5 MB (+1.3 MB) |",
		"(https://github.com/team/app/compare/" + from.Revision + "..." + to.Revision + ")",
		"signed by an accepted signer; at least 1h30m old",
		"'app.yaml'", "'StatefulSet/web'", "'" + string(digest(2)) + "'",
		"**Close** to reject '000000000002'",
	} {
		if want = strings.ReplaceAll(want, "'", "`"); !strings.Contains(body, want) {
			t.Errorf("the body lacks %s:\n%s", want, body)
		}
	}
}

func TestOnlyARepositoryGetsACompareLink(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"git@github.com:team/app.git":           "https://github.com/team/app/compare",
		"https://gitlab.com/a/b/app/":           "https://gitlab.com/a/b/app/-/compare",
		"http://gitea.example.com:3000/a/app":   "http://gitea.example.com:3000/a/app/compare",
		"https://github.com/team/app/issues/12": "",
		"https://github.com/team/../../login":   "",
		"https://user:secret@github.com/a/b":    "",
		"https://example.com/a/b)[x](y":         "",
		"javascript://example.com/a/b":          "",
	} {
		from, to := builds()
		from.Source, to.Source = source, source
		_, body := describe(t, from, to, func(*v1alpha1.ImageTrack) {})
		_, link, _ := strings.Cut(body, "](")
		link, _, _ = strings.Cut(link, "/aaaaaaa")
		same(t, want, link)
	}
}

func FuzzLabelsStayText(f *testing.F) {
	for _, label := range []string{
		"@everyone", "fixes #1", "closes team/app#1", "[skip ci]", "***NO_CI***", "` <img src=x> `", "a | b", "\n/merge\n",
		"x\n\nSigned-off-by: Boss",
		"\n<!-- imagetrack\nImagetrack-Notice: withdrawn\n-->", "https://github.com/team/app/issues/1",
		"\u202e\x1b[2J", strings.Repeat("é", 70000),
	} {
		f.Add(label)
	}
	span, word := regexp.MustCompile("`[\\w./+-]*`"), regexp.MustCompile(`\([\w.+-]*\)`)
	// Without what stands in code spans, the words must not depend on the label.
	outline := func(t *testing.T, label string) string {
		t.Helper()
		build := v1alpha1.Build{Version: label, Revision: label, Source: label, Platforms: []string{label}, Size: 1}
		title, body := describe(t, build, build, func(*v1alpha1.ImageTrack) {})
		return word.ReplaceAllString(title, "") + span.ReplaceAllString(body, "")
	}
	f.Fuzz(func(t *testing.T, label string) {
		if label != "" && label != "dev" {
			same(t, outline(t, "plain"), outline(t, label))
		}
	})
}
