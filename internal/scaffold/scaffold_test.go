package scaffold_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

func deployment(namespace, name string, images ...string) scaffold.Workload {
	w := scaffold.Workload{Kind: v1alpha1.KindDeployment, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	for _, ref := range images {
		w.Pod.Containers = append(w.Pod.Containers, corev1.Container{Name: "c", Image: ref})
	}
	return w
}

func TestEachImageOfANamespaceGetsOneTrack(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	owned := deployment("dev", "owned", "db:1")
	owned.OwnerReferences = []metav1.OwnerReference{{Kind: "Cluster", Name: "db", Controller: new(true)}}
	mounting := deployment("dev", "a")
	mounting.Pod.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: "model:1"}}}}
	for name, test := range map[string]struct {
		workloads []scaffold.Workload
		want      []string
		leftOut   string
	}{
		"spellings of one image": {
			[]scaffold.Workload{deployment("dev", "a", "nginx", "nginx:latest"+digest),
				deployment("dev", "b", "docker.io/library/nginx:latest")},
			[]string{"dev/nginx nginx:latest a b"}, "",
		},
		"two tags": {[]scaffold.Workload{deployment("dev", "a", "app:v2", "app:V_1")},
			[]string{"dev/app-v-1 app:V_1 a", "dev/app-v2 app:v2 a"}, ""},
		"two repositories": {[]scaffold.Workload{deployment("dev", "a", "x/app:1", "y/app:1")},
			[]string{"dev/app-1 x/app:1 a", "dev/app-1-2 y/app:1 a"}, ""},
		"two namespaces": {[]scaffold.Workload{deployment("prod", "a", "app:1"), deployment("dev", "a", "app:1")},
			[]string{"dev/app app:1 a", "prod/app app:1 a"}, ""},
		"no tag": {[]scaffold.Workload{deployment("dev", "a", "app"+digest, "other:1")}, []string{"dev/other other:1 a"},
			"no tag to follow"},
		"an image volume": {[]scaffold.Workload{mounting}, []string{"dev/model model:1 a"}, ""},
		"another's":       {[]scaffold.Workload{owned}, nil, "Cluster db controls it"},
	} {
		t.Run(name, func(t *testing.T) {
			set := scaffold.ForWorkloads(test.workloads)
			var got []string
			for _, d := range set.Drafts {
				words := []string{d.Track.Namespace + "/" + d.Track.Name, d.Track.Spec.Image}
				for _, w := range d.Track.Spec.Workloads {
					words = append(words, w.Name)
				}
				got = append(got, strings.Join(words, " "))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if leftOut := strings.Join(set.LeftOut, ""); !strings.Contains(leftOut, test.leftOut) ||
				(leftOut == "") != (test.leftOut == "") {
				t.Errorf("left out %q, want %q", leftOut, test.leftOut)
			}
		})
	}
}

func notesOn(w scaffold.Workload) string {
	return strings.Join(scaffold.ForWorkloads([]scaffold.Workload{w}).Drafts[0].Notes, " ")
}

func TestRetentionIsRecommendedForTagsThatMove(t *testing.T) {
	for tag, moves := range map[string]bool{
		"latest": true, "dev": true, "1.27": true, "3-alpine": true, "main": true,
		"1.27.1": false, "v1.2.3-rc1": false, "main-9f2c41d": false, "20260102": false, "v1-3-g9f2c41d": false,
	} {
		if got := strings.Contains(notesOn(deployment("dev", "a", "app:"+tag)), "retention"); got != moves {
			t.Errorf("%s: recommends retention: %t", tag, got)
		}
	}
}

func TestDraftsWarnOfWhatWouldSurprise(t *testing.T) {
	flux, argo, always := deployment("dev", "a", "app:1.0.0"), deployment("dev", "a", "app:1.0.0"), deployment("dev", "a", "app:1.0.0")
	flux.Labels = map[string]string{"kustomize.toolkit.fluxcd.io/name": "apps"}
	argo.Annotations = map[string]string{"argocd.argoproj.io/tracking-id": "apps"}
	always.Pod.Containers[0].ImagePullPolicy = corev1.PullAlways
	for want, w := range map[string]scaffold.Workload{
		"Flux applies": flux, "Argo CD applies": argo, "pullPolicy: IfNotPresent": always,
		"registry.endpoint": deployment("dev", "a", "localhost:5001/app:1.0.0"),
	} {
		if got := notesOn(w); !strings.Contains(got, want) {
			t.Errorf("the notes are %q, want %q", got, want)
		}
	}
}

func TestATrackNamesNoMoreWorkloadsThanTheAPIAllows(t *testing.T) {
	var workloads []scaffold.Workload
	for i := range 65 {
		workloads = append(workloads, deployment("dev", fmt.Sprint("w", i), "app:1", "app:1"))
	}
	set := scaffold.ForWorkloads(workloads)
	if got := len(set.Drafts[0].Track.Spec.Workloads); got != 64 || len(set.LeftOut) != 1 || !strings.Contains(set.LeftOut[0], "w64") {
		t.Errorf("it names %d, and leaves out %q", got, set.LeftOut)
	}
}

func TestNamesAreValid(t *testing.T) {
	for _, word := range []string{"", "__", "My.App_", "größe", strings.Repeat("ab-", 100), strings.Repeat("a", 57) + "-b"} {
		if faults := validation.IsDNS1123Label(scaffold.Name(word) + "-999"); len(faults) > 0 {
			t.Errorf("Name(%q) = %q: %v", word, scaffold.Name(word), faults)
		}
	}
}

func TestForeignTextStaysInComments(t *testing.T) {
	d := scaffold.NewDraft("dev", "app", "a.yaml\nstatus: {image: x}")
	d.Track.Spec.Image = "app:1"
	d.Notef("%s", strings.Repeat("long\nstatus: {image: x}\u2028", 20))
	var set scaffold.Set
	set.Add(d)
	text, err := set.YAML()
	var got v1alpha1.ImageTrack
	if err == nil {
		err = yaml.UnmarshalStrict([]byte(text), &got)
	}
	if diff := cmp.Diff(d.Track, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
