package upgrade

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/test/lab"
)

// The recording: the cluster's objects and the pull request, the repository as
// git fast-export writes it, and the registry as an OCI layout.
const (
	stateFile      = "testdata/state.yaml"
	repositoryFile = "testdata/repository.txt"
	registryFolder = "testdata/registry"

	tagAnnotation = "org.opencontainers.image.ref.name"
	// In the recording, these stand for the addresses of the servers.
	registryAddress = "REGISTRY_ADDRESS"
	giteaAddress    = "GITEA_ADDRESS"
)

type state struct {
	At      time.Time `json:"at"`
	Request struct {
		Branch string `json:"branch"`
		Title  string `json:"title"`
		Body   string `json:"body"`
	} `json:"request"`
	// Items stay as they were stored: today's types would drop a field that they have lost.
	Items []json.RawMessage `json:"items"`
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// record writes what the release left on the servers into testdata.
func (s *scene) record() {
	recorded := state{At: time.Now().UTC().Truncate(time.Second)}
	const kinds = "imagetracks,statefulsets,controllerrevisions,deployments,replicasets,pods"
	check(s.t, json.Unmarshal([]byte(s.ns.Kubectl("get", kinds, "--output=json", "--show-managed-fields")), &recorded))
	var releases state
	check(s.t, json.Unmarshal([]byte(s.ns.Kubectl("get", "secrets", "--selector=owner=helm", "--output=json")), &releases))
	recorded.Items = append(recorded.Items, releases.Items...)
	pull := s.repo.Pull(1)
	recorded.Request.Branch, recorded.Request.Title, recorded.Request.Body = pull.Head.Name, pull.Title, pull.Body
	text, err := yaml.Marshal(recorded)
	check(s.t, err)
	portable := strings.NewReplacer(s.registry.Host, registryAddress, s.gitea.Host, giteaAddress).Replace(string(text))
	lab.WriteFile(s.t, ".", stateFile, []byte(portable))
	lab.WriteFile(s.t, ".", repositoryFile, []byte(lab.Git(s.t, s.repo.Dir, "fast-export", "--branches")))

	check(s.t, os.RemoveAll(registryFolder))
	folder, err := layout.Write(registryFolder, empty.Index)
	check(s.t, err)
	for _, tag := range s.registry.Tags(repository) {
		build, err := remote.Image(s.registry.Reference(repository+":"+tag), s.registry.RemoteOptions()...)
		check(s.t, err)
		check(s.t, folder.AppendImage(build, layout.WithAnnotations(map[string]string{tagAnnotation: tag})))
	}
}

// replay puts the recording on the servers, as if the release had stopped just now.
func (s *scene) replay() {
	recorded := s.readState()
	s.replayRegistry()
	s.replayRepository(recorded)
	s.startNodes()
	for _, item := range recorded.Items {
		var object metav1.PartialObjectMetadata
		check(s.t, json.Unmarshal(item, &object))
		resource := strings.ToLower(object.Kind) + "s"
		if object.Kind == "ImageTrack" {
			resource = "imagetrack.dev/" + resource
		}
		s.cluster.Restore(s.t, fmt.Sprintf("/registry/%s/%s/%s", resource, namespace, object.Name), item)
	}
	// Only now, or they would make up for the objects that are yet to come.
	s.cluster.StartControllers(s.t)
}

func (s *scene) readState() (recorded state) {
	data, err := os.ReadFile(stateFile)
	check(s.t, err)
	check(s.t, yaml.Unmarshal(data, &recorded))
	age := time.Since(recorded.At)
	text := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`).ReplaceAllStringFunc(string(data), func(stamp string) string {
		then, err := time.Parse(time.RFC3339, stamp)
		check(s.t, err)
		return then.Add(age).Format(time.RFC3339)
	})
	text = strings.NewReplacer(registryAddress, s.registry.Host, giteaAddress, s.gitea.Host).Replace(text)
	check(s.t, yaml.Unmarshal([]byte(text), &recorded))
	return recorded
}

func (s *scene) replayRegistry() {
	index, err := layout.ImageIndexFromPath(registryFolder)
	check(s.t, err)
	contents, err := index.IndexManifest()
	check(s.t, err)
	for _, entry := range contents.Manifests {
		build, err := index.Image(entry.Digest)
		check(s.t, err)
		tag := s.registry.Reference(repository + ":" + entry.Annotations[tagAnnotation])
		check(s.t, remote.Write(tag, build, s.registry.RemoteOptions()...))
	}
	s.first, s.second = s.registry.Digest(repository+":first"), s.registry.Digest(repository+":second")
}

func (s *scene) replayRepository(recorded state) {
	export, err := os.Open(repositoryFile)
	check(s.t, err)
	defer export.Close()
	clone := s.t.TempDir()
	lab.Git(s.t, clone, "init", "--quiet", "--bare")
	load := exec.Command("git", "-C", clone, "fast-import", "--quiet")
	load.Stdin = export
	lab.Output(s.t, load)

	s.repo = s.gitea.Create(s.t, "deploy", nil)
	for _, branch := range []string{"main", recorded.Request.Branch} {
		lab.Git(s.t, clone, "push", "--quiet", s.repo.PushURL(), branch)
	}
	bot, err := gitea.NewClient(s.gitea.URL, gitea.SetToken(s.gitea.BotToken), gitea.SetGiteaVersion(""))
	check(s.t, err)
	lab.Eventually(s.t, "Gitea to take the pull request", func() error {
		_, _, err := bot.CreatePullRequest(lab.GiteaOrg, s.repo.Name, gitea.CreatePullRequestOption{
			Base: "main", Head: recorded.Request.Branch, Title: recorded.Request.Title, Body: recorded.Request.Body,
		})
		return err
	})
}
