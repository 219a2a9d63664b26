package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestCLIStatusShowsTheWayFromTheRegistryToEachPod(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	imagetrack(t, s.Namespace, "status").expect(0, "No tracks in namespace "+s.Name)
	s.start(s.statefulSet(2), s.track(v1alpha1.KindStatefulSet))
	wantRow(t, imagetrack(t, s.Namespace, "status").expect(0), "web", s.registry.Ref(devTag), s.first.Short(), "True")
	wantRow(t, imagetrack(t, s.Namespace, "status", "-A").expect(0, "NAMESPACE"), s.Name, "web", s.first.Short())

	watch, stream := imagetrack(t, s.Namespace, "status", "web", "--watch"), imagetrack(t, s.Namespace, "status", "web", "-w", "-o", "json")
	watch.waitFor("Healthy", "2/2 updated")
	stream.waitFor(string(s.first))
	bad := s.push(lab.Crash())
	watch.waitFor("Failed", "1/2 updated", "keeps crashing")
	stream.waitFor(v1alpha1.ReasonRolloutFailed)

	detail := imagetrack(t, s.Namespace, "status", "web").expect(0)
	wantRow(t, detail, "Registry", bad.Short())
	wantRow(t, detail, "Pin", string(bad))
	wantRow(t, detail, "  web-0", s.first.Short(), "simulated-", "Ready")
	wantRow(t, detail, "  web-1", bad.Short(), "keeps crashing")

	if text := watch.interrupt().expect(0); strings.Contains(text, "\x1b") {
		t.Errorf("a pipe got escape sequences: %q", text)
	}
	var pins []v1alpha1.Digest
	for decoder := json.NewDecoder(strings.NewReader(stream.interrupt().expect(0))); decoder.More(); {
		var track v1alpha1.ImageTrack
		if err := decoder.Decode(&track); err != nil {
			t.Fatal(err)
		}
		pins = append(pins, track.Status.Pin.Digest)
	}
	if pins[0] != s.first || pins[len(pins)-1] != bad {
		t.Errorf("the stream has the pins %v, want them from %s to %s", pins, s.first, bad)
	}

	var list v1alpha1.ImageTrackList
	if err := yaml.UnmarshalStrict([]byte(imagetrack(t, s.Namespace, "status", "-o", "yaml").expect(0)), &list); err != nil {
		t.Fatal(err)
	}
	if len(list.Items) != 1 || list.Items[0].Kind != "ImageTrack" || list.Items[0].Status.Pin.Digest != bad {
		t.Errorf("the list is %+v", list)
	}
}

func TestCLIHasKubectlsHabits(t *testing.T) {
	t.Parallel()
	here, there := cluster.Namespace(t), cluster.Namespace(t)
	const digest = "sha256:9f2c41d79f2c41d79f2c41d79f2c41d79f2c41d79f2c41d79f2c41d79f2c41d7"
	held := lab.Track("near", "registry.example.com/near:dev")
	held.Spec.Hold = digest
	here.Create(held, lab.StatefulSet("db", "db:1", 0), lab.Deployment("api", "api:1", 0))
	there.Create(lab.Track("far", "registry.example.com/far:dev"))

	kubeconfig := here.Kubeconfig()
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	config.Contexts["there"] = config.Contexts[config.CurrentContext].DeepCopy()
	config.Contexts["there"].Namespace = there.Name
	config.Contexts["down"] = config.Contexts["there"].DeepCopy()
	config.Contexts["down"].Cluster = "down"
	config.Clusters["down"] = config.Clusters[config.Contexts["there"].Cluster].DeepCopy()
	config.Clusters["down"].Server = "https://" + lab.FreeAddress(t)
	if err := clientcmd.WriteToFile(*config, kubeconfig); err != nil {
		t.Fatal(err)
	}

	imagetrack(t, here, "status", "-n", there.Name).expect(0, "far:dev")
	imagetrack(t, here, "-n", there.Name, "status", "itrack/far").expect(0, "far:dev")
	imagetrack(t, here, "status", "--kubeconfig", kubeconfig, "--context", "there").expect(0, "far:dev")
	imagetrack(t, here, "status", "--kubeconfig", kubeconfig, "--context", "absent").expect(2, `context "absent" does not exist`)
	imagetrack(t, here, "status", "--kubeconfig", kubeconfig, "--context", "down").expect(2, "connection refused", "--context")
	imagetrack(t, here, "status", "far", "-A").expect(2, "pass -n")
	kubectlPlugin(t, here, "imagetrack", "status").expect(0, "near:dev")

	offers := func(output string) []string { return strings.Fields(output[:strings.LastIndexByte(output, ':')]) }
	for line, want := range map[string]string{
		"history ":                               "near",
		fmt.Sprintf("status -n %s ", there.Name): "far",
		"status -n " + there.Name:                there.Name,
		"rollback near --to ":                    "9f2c41d79f2c",
		"approve near 9":                         "9f2c41d79f2c",
		"release s":                              "statefulset/db",
		"release d":                              "deployment/api",
		"doctor dep":                             "deployment/api",
		"doctor im":                              "imagetrack/near",
		"status -o j":                            "json",
		"status --kubeconfig " + kubeconfig + " --context th": "there",
	} {
		args := strings.Split(line, " ")
		if diff := cmp.Diff([]string{want}, offers(imagetrack(t, here, append([]string{"__complete"}, args...)...).expect(0))); diff != "" {
			t.Errorf("completions of %q (-want +got):\n%s", line, diff)
		}
	}
	if diff := cmp.Diff([]string{"near"}, offers(kubectlPlugin(t, here, "__complete", "imagetrack", "history", "").expect(0))); diff != "" {
		t.Errorf("kubectl's completions (-want +got):\n%s", diff)
	}
}
