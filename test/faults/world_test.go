package faults

import (
	"context"
	cryptorand "crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh/knownhosts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// The tracks, each with an image and a file or workload of the same name.
const (
	web      = "web"      // pushed over HTTP
	worker   = "worker"   // pushed over HTTP, in the same commits
	overSSH  = "over-ssh" // pushed to the same branch over SSH
	database = "database" // a StatefulSet that is patched
	frontend = "frontend" // a Deployment that is patched
	applied  = "applied"  // a StatefulSet that an applier takes from Git
	proposed = "proposed" // a pull request on Gitea

	account  = "bot"
	replicas = 2
)

// parts says what a world has besides two tracks that push over HTTP.
type parts struct {
	ssh, workloads, pullRequest bool
	// replicas runs two operators under leader election.
	replicas bool
}

// world is one scenario's operator, tracks and servers.
type world struct {
	parts
	t      *testing.T
	random *rand.Rand
	ns     *lab.Namespace

	operators []*operator
	registry  *lab.Registry
	git       *lab.GitServer
	repo      *lab.Repo
	sshRelay  *relay
	// forgeTap is this world's own way to the shared Gitea.
	forgeTap         *lab.Tap
	forgeRepo        *lab.GiteaRepo
	revokeForgeToken func()

	tracks []*v1alpha1.ImageTrack
	// builds has each track's digests, oldest first.
	builds map[string][]image.Digest
	// rivals has the lines that other people's commits added.
	rivals  []string
	secrets []string
}

func startWorld(t *testing.T, random *rand.Rand, p parts) *world {
	t.Helper()
	w := &world{parts: p, t: t, random: random, ns: cluster.Namespace(t), builds: map[string][]image.Digest{}}
	w.registry = lab.StartRegistry(t, lab.RegistryOptions{Username: account, Password: w.newPassword(), Bearer: true})
	w.git = lab.StartGit(t, lab.GitOptions{Username: account, Password: w.newPassword(), SSH: p.ssh})
	w.storeCredentials()
	w.repo = w.git.Create("team/deploy", w.manifests(web, worker, overSSH, applied))

	w.addTrack(web).Git = gitSpec(w.repo.URL, "git")
	w.addTrack(worker).Git = gitSpec(w.repo.URL, "git")
	if p.ssh {
		w.addSSH()
	}
	if p.workloads {
		w.addWorkloads()
	}
	if p.pullRequest {
		w.addPullRequest()
	}
	w.createTracks()
	w.operators = []*operator{w.startOperator()}
	if p.replicas {
		w.operators = append(w.operators, w.startOperator())
	}
	return w
}

func (w *world) newPassword() string {
	password := cryptorand.Text()
	w.keepSecret(account, password)
	return password
}

// keepSecret notes every form in which a password travels.
func (w *world) keepSecret(username, password string) {
	w.secrets = append(w.secrets, password, base64.StdEncoding.EncodeToString([]byte(username+":"+password)),
		fmt.Sprintf("%x", sha256.Sum256([]byte(password)))) // The lab registry's token.
}

func (w *world) storeCredentials() {
	w.ns.SetSecret("pull", w.registry.PullSecret())
	w.ns.SetSecret("git", w.git.Secret())
}

func imageOf(track string) string { return "team/" + track + ":dev" }
func fileOf(track string) string  { return "apps/" + track + ".yaml" }

func (w *world) manifests(tracks ...string) lab.Files {
	files := lab.Files{}
	for _, track := range tracks {
		files[fileOf(track)] = fmt.Sprintf("containers:\n  - name: app\n    image: %s\n", w.registry.Ref(imageOf(track)))
	}
	return files
}

func gitSpec(url, secret string) *v1alpha1.Git {
	return &v1alpha1.Git{URL: url, Branch: "main", SecretRef: &v1alpha1.SecretRef{Name: secret}}
}

func (w *world) addTrack(name string) *v1alpha1.ImageTrackSpec {
	w.move(name)
	track := lab.Track(name, w.registry.Ref(imageOf(name)))
	track.Spec.Registry.SecretRef = &v1alpha1.SecretRef{Name: "pull"}
	w.tracks = append(w.tracks, track)
	return &track.Spec
}

func (w *world) createTracks() {
	for _, track := range w.tracks {
		w.ns.Create(track.DeepCopy())
	}
}

func (w *world) addSSH() {
	host := w.git.SSH.Host
	w.sshRelay = startRelay(w.t, host)
	w.storeSSHKey()
	w.addTrack(overSSH).Git = gitSpec(strings.Replace(w.repo.SSHURL, host, w.sshRelay.address, 1), "ssh")
}

func (w *world) storeSSHKey() {
	server := w.git.SSH
	_, hostKey, _ := strings.Cut(string(server.KnownHosts), " ")
	w.ns.SetSecret("ssh",
		map[string][]byte{"identity": server.Identity, "known_hosts": []byte(knownhosts.Normalize(w.sshRelay.address) + " " + hostKey)})
	w.secrets = append(w.secrets, strings.Fields(strings.Split(string(server.Identity), "-----")[2])...)
	w.secrets = slices.DeleteFunc(w.secrets, func(secret string) bool { return len(secret) < 20 })
}

func (w *world) addWorkloads() {
	for _, name := range []string{database, frontend, applied} {
		spec := w.addTrack(name)
		// A rollout that failed would reject its digest, and none has cause to.
		spec.Rollout = &v1alpha1.Rollout{Soak: &metav1.Duration{Duration: time.Second}, OnFailure: v1alpha1.OnFailureRollback}
		if name == frontend {
			spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: v1alpha1.KindDeployment, Name: name}}
			w.ns.Create(lab.Deployment(name, spec.Image, replicas))
			continue
		}
		spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: v1alpha1.KindStatefulSet, Name: name}}
		w.ns.Create(lab.StatefulSet(name, spec.Image, replicas))
		if name == applied {
			spec.Git = gitSpec(w.repo.URL, "git")
		}
	}
	var applier sync.WaitGroup
	applier.Go(func() { w.apply(w.t.Context()) })
	w.t.Cleanup(applier.Wait)
}

// apply stands in for Flux or Argo CD: it copies the image from Git to a
// StatefulSet, and shrugs off a missing branch or API server.
func (w *world) apply(ctx context.Context) {
	var last string
	for ticks := time.Tick(500 * time.Millisecond); ctx.Err() == nil; <-ticks {
		file, err := exec.CommandContext(ctx, "git", "-C", w.repo.Dir, "cat-file", "blob", "main:"+fileOf(applied)).Output()
		_, rest, _ := strings.Cut(string(file), "image: ")
		ref, _, _ := strings.Cut(rest, "\n")
		if err != nil || ref == last {
			continue
		}
		patch := fmt.Appendf(nil, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":%q}]}}}}`, ref)
		if w.ns.Client.Patch(ctx, lab.StatefulSet(applied, "", 0), client.RawPatch(types.StrategicMergePatchType, patch)) == nil {
			last = ref
		}
	}
}

func (w *world) addPullRequest() {
	var host string
	w.forgeTap, host = lab.StartTap(w.t, lab.Proxy("http", forge.Host, nil), nil)
	w.forgeRepo = forge.Create(w.t, w.ns.Name, w.manifests(proposed))
	w.storeForgeToken()
	spec := w.addTrack(proposed)
	spec.Git = gitSpec(strings.Replace(w.forgeRepo.URL, forge.Host, host, 1), "forge")
	spec.Git.PullRequest = &v1alpha1.PullRequest{Provider: "gitea"}
}

// storeForgeToken gives the world a token of its own, since the Gitea is shared.
func (w *world) storeForgeToken() {
	var token string
	token, w.revokeForgeToken = forge.RevocableToken(w.t)
	w.keepSecret(lab.GiteaBot, token)
	w.ns.SetSecret("forge", map[string][]byte{"username": []byte(lab.GiteaBot), "password": []byte(token)})
}

// move pushes a new build of a track's image.
func (w *world) move(track string) {
	w.builds[track] = append(w.builds[track], w.registry.Push(imageOf(track), lab.Image{}))
}

// moveTags moves the tags of these tracks, and of about half the others.
func (w *world) moveTags(certainly ...string) {
	for _, track := range w.tracks {
		if w.random.IntN(2) == 0 || slices.Contains(certainly, track.Name) {
			w.move(track.Name)
		}
	}
}

func (w *world) latest(track string) image.Digest { return w.builds[track][len(w.builds[track])-1] }

// linger lets a random part of a period pass, so that faults strike at different points.
func (w *world) linger(period time.Duration) {
	time.Sleep(time.Duration(w.random.Int64N(int64(period))))
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// await waits for something that another goroutine reports.
func (w *world) await(what string, happened <-chan struct{}) {
	w.t.Helper()
	select {
	case <-happened:
	case <-time.After(lab.Patience):
		w.t.Fatalf("gave up waiting for %s", what)
	}
}
