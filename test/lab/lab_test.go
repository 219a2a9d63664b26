package lab_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"imagetrack.dev/imagetrack/test/lab"
)

func TestMainCleansUpInReverseAfterAFailure(t *testing.T) {
	var order []string
	status := lab.Main(func(t lab.T) int {
		t.Cleanup(func() { order = append(order, "first") })
		t.Cleanup(func() { order = append(order, "second") })
		t.Fatalf("an expected failure")
		return 0
	})
	if diff := cmp.Diff([]string{"second", "first"}, order); diff != "" || status != 1 {
		t.Errorf("status %d, order (-want +got):\n%s", status, diff)
	}
}

func TestSkippingFailsInCI(t *testing.T) {
	for ci, want := range map[string]int{"": 0, "true": 1} {
		t.Setenv("CI", ci)
		got := lab.Main(func(t lab.T) int {
			lab.Skip(t, "an expected skip")
			return 2
		})
		if got != want {
			t.Errorf("with CI=%q the status is %d, want %d", ci, got, want)
		}
	}
}

func TestRegistryCountsOnlyItsClients(t *testing.T) {
	t.Parallel()
	registry := lab.StartRegistry(t, lab.RegistryOptions{Username: "user", Password: "old", Bearer: true})
	digest := registry.Push("team/app:dev", lab.Image{Platforms: []string{"linux/amd64", "linux/arm64"}})
	if got := registry.Requests(); len(got) != 0 {
		t.Errorf("the lab's own push was counted: %v", got)
	}
	login := remote.WithAuth(&authn.Basic{Username: "user", Password: "old"})
	got, err := remote.Head(registry.Reference("team/app:dev"), login)
	if err != nil || got.Digest.String() != string(digest) || registry.Count(http.MethodHead, "/manifests/dev") != 1 {
		t.Fatalf("got %v, %v after %v, want %s after one HEAD", got, err, registry.Requests(), digest)
	}
	registry.SetPassword("new")
	if _, err := remote.Head(registry.Reference("team/app:dev"), login); err == nil {
		t.Error("the old password still works")
	}
}

func TestDistributionCollectsWhatATagLeft(t *testing.T) {
	t.Parallel()
	registry := lab.StartDistribution(t, lab.DistributionOptions{Username: "user", Password: "secret", CA: lab.NewCA(t)})
	left := registry.Push("app:dev", lab.Image{})
	kept := registry.Push("app:dev", lab.Image{Docker: true})
	registry.Tag("app:kept", kept)
	registry.Push("app:dev", lab.Image{})
	registry.GarbageCollect()
	if registry.Has("app@"+string(left)) || !registry.Has("app@"+string(kept)) {
		t.Errorf("want %s collected and %s kept", left, kept)
	}
}

func TestGitServesOneRepositoryOverHTTPSAndSSH(t *testing.T) {
	t.Parallel()
	ca, dir := lab.NewCA(t), t.TempDir()
	server := lab.StartGit(t, lab.GitOptions{Token: "secret", CA: ca, SSH: true})
	repo := server.Create("team/deploy", lab.Files{"a/b.yaml": "one\n"})
	repo.Revert(repo.Commit("Change it", lab.Files{"a/b.yaml": "two\n"}))
	repo.On("side").Commit("Branch off", lab.Files{"c": "three\n"})
	if log := repo.Log(); len(log) != 3 || log[1].Subject != "Change it" || repo.Read("a/b.yaml") != "one\n" {
		t.Errorf("after a revert the log is %v", log)
	}

	for url, setting := range map[string]string{
		repo.URL: "http.extraHeader=Authorization: Bearer secret",
		repo.SSHURL: fmt.Sprintf("core.sshCommand=ssh -F none -i %s -o UserKnownHostsFile=%s",
			lab.WriteFile(t, dir, "identity", server.SSH.Identity), lab.WriteFile(t, dir, "known_hosts", server.SSH.KnownHosts)),
	} {
		cmd := exec.Command("git", "-c", setting, "ls-remote", url, "main")
		cmd.Env = append(os.Environ(), "GIT_SSL_CAINFO="+lab.WriteFile(t, dir, "ca.crt", ca.PEM))
		if got := lab.Output(t, cmd); !strings.HasPrefix(got, repo.Head()) {
			t.Errorf("%s advertises %q, want %s", url, got, repo.Head())
		}
	}
}

func TestSimulatedPodsFollowTheirImages(t *testing.T) {
	t.Parallel()
	cluster := lab.StartCluster(t, lab.ClusterOptions{})
	nodes := cluster.SimulateNodes(t, 2)
	ns := cluster.Namespace(t)
	nodes.BehaveAs("late", lab.CrashAfter(time.Second))
	nodes.BehaveAs("gone", lab.Unpullable())
	ns.Create(lab.DaemonSet("good", "good"), lab.StatefulSet("late", "late", 1), lab.Deployment("gone", "gone", 1))

	ns.WaitForPods("good", 2, "good")
	for workload, reason := range map[string]string{"late": "CrashLoopBackOff", "gone": "ImagePullBackOff"} {
		lab.Eventually(t, reason, func() error {
			for _, pod := range ns.Pods(workload) {
				for _, c := range pod.Status.ContainerStatuses {
					if c.State.Waiting != nil && c.State.Waiting.Reason == reason && !lab.PodReady(&pod) {
						return nil
					}
				}
			}
			return errors.New("no pod shows it")
		})
	}
	ns.Kubectl("set", "image", "daemonset/good", "app=better")
	ns.WaitForPods("good", 2, "better")
}
