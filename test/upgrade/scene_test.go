package upgrade

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// Images are named after a host that nobody dials, and reached through
// registry.endpoint, so that commits and pods are the same in every run.
const (
	repository = "team/app"
	imageName  = "registry.invalid/" + repository
	namespace  = "dev"
)

// The tracks of the scene. Each follows the tag of its own name, which has moved
// from the first build to the second, and has a workload or a file of that name.
const (
	rolling   = "rolling"   // A patched StatefulSet whose first new pod is not Ready yet.
	committed = "committed" // A StatefulSet that waits, steered, for a commit to be applied.
	proposed  = "proposed"  // An open pull request.
	reverted  = "reverted"  // A commit that a person has reverted.
	undone    = "undone"    // A Deployment that a person has set back.
	held      = "held"      // A Deployment held at the first build.
	retained  = "retained"  // A Deployment whose pins have retention tags.
	charted   = "charted"   // The workloads of a Helm release, patched.
)

var tracks = []string{rolling, committed, proposed, reverted, undone, held, retained, charted}

// scene is the servers, with what the released operator left on them.
type scene struct {
	t        *testing.T
	cluster  *lab.Cluster
	nodes    *lab.SimulatedNodes
	ns       *lab.Namespace
	registry *lab.Registry
	gitea    *lab.Gitea
	repo     *lab.GiteaRepo

	first, second image.Digest
}

// newScene starts empty servers. The cluster has neither the CRD nor controllers yet.
func newScene(t *testing.T) *scene {
	t.Helper()
	s := &scene{t: t, cluster: lab.StartCluster(t, lab.ClusterOptions{NoInstall: true, NoControllers: true})}
	s.ns = s.cluster.NamedNamespace(t, namespace)
	s.registry, s.gitea = lab.StartRegistry(t, lab.RegistryOptions{}), lab.StartGitea(t)
	s.ns.SetSecret("git-auth", s.gitea.Secret())
	return s
}

func pinned(track string, digest image.Digest) string {
	return imageName + ":" + track + "@" + string(digest)
}

func manifest(track string, digest image.Digest) string {
	return "kind: Pod\nspec:\n  containers:\n    - image: " + pinned(track, digest) + "\n"
}

func (s *scene) moveTag(track string, digest image.Digest) {
	s.registry.Tag(repository+":"+track, digest)
}

// startNodes runs the pods, but keeps the rolling StatefulSet's new one from becoming Ready.
func (s *scene) startNodes() {
	s.nodes = s.cluster.SimulateNodes(s.t, 1)
	s.nodes.BehaveAs(pinned(rolling, s.second), lab.NeverReady())
}

// runRelease lets the released operator work, and kills it half way.
func (s *scene) runRelease() {
	s.t.Helper()
	source := lab.ReleasedSource(s.t)
	s.cluster.UseBinary(lab.ReleasedBinary(s.t, source))
	defer s.cluster.UseBinary("")
	s.cluster.Install(s.t, filepath.Join(source, "config"))
	s.first, s.second = s.registry.Push(repository+":first", lab.Image{}), s.registry.Push(repository+":second", lab.Image{})
	s.startNodes()
	s.cluster.StartControllers(s.t)
	operator := s.ns.StartOperator()

	s.deployFirstBuild()
	for _, name := range tracks {
		s.ns.WaitForCondition(name, v1alpha1.ConditionReady, metav1.ConditionTrue, "")
	}
	lab.Update(s.ns, held, func(track *v1alpha1.ImageTrack) { track.Spec.Hold = s.first })
	s.ns.WaitForCondition(held, v1alpha1.ConditionReady, metav1.ConditionTrue, "")
	for _, name := range tracks {
		if name != reverted {
			s.moveTag(name, s.second)
		}
	}
	s.ns.WaitForHealthy(undone, s.second)
	s.ns.Kubectl("rollout", "undo", "deployment/"+undone)

	// Only now, so that the commit to revert holds no other track's pin.
	s.repo.WaitFor(committed+".yaml", string(s.second))
	s.moveTag(reverted, s.second)
	s.waitForStatus(reverted, "the commit", func(status *v1alpha1.ImageTrackStatus) bool { return status.Git.Digest == s.second })
	s.repo.Push(func(checkout string) { lab.Git(s.t, checkout, "revert", "--no-edit", "HEAD") })

	s.waitUntilHalfDone()
	operator.Kill()
}

func (s *scene) deployFirstBuild() {
	files := lab.Files{}
	for _, name := range []string{committed, proposed, reverted} {
		files[name+".yaml"] = manifest(name, s.first)
	}
	s.repo = s.gitea.Create(s.t, "deploy", files)
	for _, name := range tracks {
		s.moveTag(name, s.first)
		track := lab.Track(name, imageName+":"+name)
		spec := &track.Spec
		spec.Registry.Endpoint = s.registry.Host
		spec.Rollout = &v1alpha1.Rollout{Soak: &metav1.Duration{}, Timeout: &metav1.Duration{Duration: time.Hour}}
		if files[name+".yaml"] != "" {
			spec.Git = &v1alpha1.Git{URL: s.repo.URL, Paths: []string{name + ".yaml"}, SecretRef: &v1alpha1.SecretRef{Name: "git-auth"}}
		}
		switch name {
		case rolling, committed:
			spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: v1alpha1.KindStatefulSet, Name: name}}
			s.ns.Create(lab.StatefulSet(name, pinned(name, s.first), 3))
			s.ns.WaitForPods(name, 3, pinned(name, s.first))
		case undone, held, retained:
			spec.Workloads = []v1alpha1.WorkloadSelector{{Kind: v1alpha1.KindDeployment, Name: name}}
			s.ns.Create(lab.Deployment(name, pinned(name, s.first), 1))
		case charted:
			spec.Workloads = lab.HelmWorkloads()
			s.ns.Helm("helm").Install(pinned(name, s.first))
			s.ns.WaitForPods("db", 3, pinned(name, s.first))
		case proposed:
			spec.Git.PullRequest = &v1alpha1.PullRequest{Provider: "gitea"}
		}
		if name == retained {
			spec.Retention = &v1alpha1.Retention{}
		}
		s.ns.Create(track)
	}
}

// waitUntilHalfDone waits for the state in which the release is stopped, and
// which the next operator must keep until something happens.
func (s *scene) waitUntilHalfDone() {
	s.t.Helper()
	s.ns.WaitForWorkloads(rolling, "the first new pod", func(w *v1alpha1.WorkloadStatus) bool {
		return w.Digest == s.second && w.Phase == v1alpha1.PhaseRolling && w.Updated == 1 && strings.Contains(w.Message, rolling+"-2")
	})
	s.waitForStatus(committed, "the commit", func(status *v1alpha1.ImageTrackStatus) bool {
		return status.Git.Digest == s.second && status.Workloads[0].Digest == s.first && status.Workloads[0].Prepared == s.second
	})
	for _, name := range []string{rolling, committed} {
		if set := lab.Get[appsv1.StatefulSet](s.ns, name); *set.Spec.UpdateStrategy.RollingUpdate.Partition < 2 {
			s.t.Fatalf("StatefulSet %s does not hold its old pods back: %v", name, set.Spec.UpdateStrategy.RollingUpdate)
		}
	}
	s.waitForRequest(v1alpha1.PullRequestOpen)
	for _, name := range []string{reverted, undone} {
		s.waitForStatus(name, "the rejection", func(status *v1alpha1.ImageTrackStatus) bool {
			return status.Pin.Digest == s.first && len(status.Rejected) == 1 &&
				status.Rejected[0].Digest == s.second && status.Rejected[0].Reason == v1alpha1.RejectedByRevert
		})
		s.ns.WaitForCondition(name, v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
	}
	s.ns.WaitForCondition(held, v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonHeld)
	for name, digest := range map[string]image.Digest{undone: s.first, held: s.first, retained: s.second} {
		s.ns.WaitForHealthy(name, digest)
		s.ns.WaitForPods(name, 1, pinned(name, digest))
	}
	s.ns.WaitForHealthy(charted, s.second)
	s.ns.WaitForPods("web", 1, pinned(charted, s.second))
	s.ns.WaitForRelease("db", lab.Partition(0))
	s.ns.WaitForCondition(retained, v1alpha1.ConditionRetained, metav1.ConditionTrue, "")
	s.waitForRetention(s.first, s.second)
}

func (s *scene) waitForStatus(name, what string, check func(*v1alpha1.ImageTrackStatus) bool) {
	s.t.Helper()
	lab.WaitFor(s.ns, name, what+" of "+name, func(track *v1alpha1.ImageTrack) error {
		if !check(&track.Status) {
			return fmt.Errorf("its status is %+v", track.Status)
		}
		return nil
	})
}

func (s *scene) waitForRequest(state v1alpha1.PullRequestState) {
	s.t.Helper()
	s.waitForStatus(proposed, "the pull request", func(status *v1alpha1.ImageTrackStatus) bool {
		request := status.Git.PullRequest
		return request != nil && request.Number == 1 && request.State == state && request.Digest == s.second
	})
}

func (s *scene) retentionTags() map[string]image.Digest {
	tags := map[string]image.Digest{}
	for _, tag := range s.registry.Tags(repository) {
		if strings.HasPrefix(tag, "imagetrack-keep-") {
			tags[tag] = s.registry.Digest(repository + ":" + tag)
		}
	}
	return tags
}

// waitForRetention waits until there is one retention tag for each digest, and no other.
func (s *scene) waitForRetention(want ...image.Digest) {
	s.t.Helper()
	lab.Eventually(s.t, "the retention tags", func() error {
		if tags := s.retentionTags(); !slices.Equal(slices.Sorted(maps.Values(tags)), slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("they are %v", tags)
		}
		return nil
	})
}
