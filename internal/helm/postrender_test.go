package helm

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/workload"
)

var digests = strings.NewReplacer("@A", "@sha256:"+strings.Repeat("a", 64), "@B", "@sha256:"+strings.Repeat("b", 64),
	"@C", "@sha256:"+strings.Repeat("c", 64))

func ref(text string) image.Ref {
	parsed, _ := image.Parse(digests.Replace(text))
	return parsed
}

func TestWhatRunsIsKeptUnlessTheChartHasSomethingNew(t *testing.T) {
	t.Parallel()
	track := &v1alpha1.ImageTrack{Spec: v1alpha1.ImageTrackSpec{Image: "app:dev"}}
	track.Status.Pin = &v1alpha1.Pin{Tag: "dev", Digest: ref("app@C").Digest}
	for name, c := range map[string]struct{ chart, declared, running, want string }{
		"the tag again":             {"app:dev", "app:dev", "app:dev@B", "app:dev@B"},
		"the digest again":          {"app:dev@A", "app:dev@A", "app:dev@B", "app:dev@B"},
		"nothing noted":             {"app:dev@A", "", "app:dev@B", "app:dev@B"},
		"a new digest":              {"app:dev@A", "app:dev", "app:dev@B", "app:dev@A"},
		"newly the tag alone":       {"app:dev", "app:dev@A", "app:dev@B", "app:dev@B"},
		"a first install":           {"app:dev", "", "", "app:dev@C"},
		"a first install by digest": {"app:dev@A", "", "", "app:dev@A"},
		"back from another tag":     {"app:dev", "app:dev", "app:stable@B", "app:dev@C"},
	} {
		if got := choose(track, ref(c.chart), digests.Replace(c.declared), ref(c.running)); got != ref(c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAPinnedDocumentKeepsWhatOurTypesLackAndGainsNoDefault(t *testing.T) {
	t.Parallel()
	const chart = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  fromTheFuture: 9007199254740993
  template:
    spec:
      containers:
      - image: other:1
        name: zebra
      - image: app:dev
        name: app
`
	documents, err := parse([]byte(chart + "---\napiVersion: example.com/v1\nkind: Deployment\nspec: {template: 1}\n"))
	if err != nil || len(documents) != 2 || documents[1].object != nil {
		t.Fatalf("parsing gives %+v, %v", documents, err)
	}
	track := v1alpha1.ImageTrack{Spec: v1alpha1.ImageTrackSpec{Image: "app:dev"}}
	track.Status.Pin = &v1alpha1.Pin{Tag: "dev", Digest: ref("app@C").Digest}
	d := &documents[0]
	if n, err := d.pin(workload.New(d.kind), []v1alpha1.ImageTrack{track}); n != 1 || err != nil {
		t.Fatalf("%d containers are tracked: %v", n, err)
	}
	want := digests.Replace(strings.NewReplacer(
		"image: app:dev", "image: app:dev@C",
		"metadata:\n", "metadata:\n  annotations:\n    kept.imagetrack.dev/app: app:dev@C\n      for app:dev\n").Replace(chart))
	if diff := cmp.Diff(want, string(d.text)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
