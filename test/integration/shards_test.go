package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestAnOperatorForOneNamespaceNeedsOnlyRoles(t *testing.T) {
	t.Parallel()
	s := &rolloutStage{Namespace: cluster.Namespace(t), t: t, registry: lab.StartRegistry(t, lab.RegistryOptions{})}
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "config"), os.DirFS(lab.Root("config"))); err != nil {
		t.Fatal(err)
	}
	lab.WriteFile(t, dir, "kustomization.yaml", []byte("namespace: "+s.Name+"\nresources: [config/namespaced]\n"))
	if created := s.Kubectl("apply", "-k", dir); strings.Contains(created, "cluster") || strings.Contains(created, "namespace/") {
		t.Fatalf("it installs something cluster-wide:\n%s", created)
	}
	s.operator = cluster.StartOperatorIn(t, s.Name, "--watch-namespaces="+s.Name, "--leader-elect", "--leader-election-namespace="+s.Name)

	s.first = s.registry.Push(devTag, lab.Image{})
	track := s.track(v1alpha1.KindStatefulSet)
	track.Spec.Rollout.PrePull = true
	s.start(s.statefulSet(2), track)
	s.waitHealthy(s.push(lab.Good()))
	if refused := s.operator.Forbidden(); len(refused) > 0 {
		t.Errorf("the API server forbade %v", refused)
	}
}

func TestTwoShardsHaveTheirOwnLeasesAndWriteOneRepository(t *testing.T) {
	t.Parallel()
	ns, registry := cluster.Namespace(t), lab.StartRegistry(t, lab.RegistryOptions{})
	shards, files := []string{"a", "b"}, lab.Files{}
	for _, shard := range shards {
		files[shard+".yaml"] = podManifest(registry.Ref(shard + ":dev"))
	}
	repo := lab.StartGit(t, lab.GitOptions{}).Create("deploy", files)

	operators := map[string]*lab.Operator{}
	for _, shard := range shards {
		operators[shard] = ns.StartOperator("--watch-label-selector=shard="+shard, "--leader-elect",
			"--leader-election-namespace="+lab.OperatorNamespace)
		track := lab.Track("track-"+shard, registry.Ref(shard+":dev"))
		track.Labels, track.Spec.Git = map[string]string{"shard": shard}, &v1alpha1.Git{URL: repo.URL}
		ns.Create(track)
	}
	ns.Create(lab.Track("nobodys", registry.Ref("a:dev")))

	for range 3 {
		a, b := registry.Push("a:dev", lab.Image{}), registry.Push("b:dev", lab.Image{})
		repo.WaitFor("a.yaml", string(a))
		repo.WaitFor("b.yaml", string(b))
	}
	if commits := repo.Log(); len(commits) != 1+3*len(shards) {
		t.Errorf("want a commit for each pin, and got %+v", commits)
	}
	var leases []string
	for shard, operator := range operators {
		ns.WaitForCondition("track-"+shard, v1alpha1.ConditionReady, metav1.ConditionTrue, "")
		for _, write := range operator.Writes() {
			if strings.Contains(write.URI, "/imagetracks/") && !strings.Contains(write.URI, "/track-"+shard) {
				t.Errorf("shard %s sent %s", shard, write)
			}
		}
		leases = append(leases, leaseOf(t, operator))
	}
	if leases[0] == leases[1] {
		t.Errorf("both shards use the lease %s", leases[0])
	}

	// A track moves to another shard with its label.
	operators["a"].Kill()
	lab.Update(ns, "track-a", func(track *v1alpha1.ImageTrack) { track.Labels["shard"] = "b" })
	repo.WaitFor("a.yaml", string(registry.Push("a:dev", lab.Image{})))
}

// leaseOf returns the name of the lease that an operator holds.
func leaseOf(t *testing.T, operator *lab.Operator) string {
	t.Helper()
	requests := operator.API.Requests()
	i := slices.IndexFunc(requests, func(r lab.Request) bool { return strings.Contains(r.URI, "/leases/") })
	if i < 0 {
		t.Fatal("the operator has asked for no lease")
	}
	path, _, _ := strings.Cut(requests[i].URI, "?")
	return filepath.Base(path)
}
