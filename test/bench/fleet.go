package main

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

const (
	longestWait = 20 * time.Minute
	// clients is how many requests the benchmark itself has under way.
	clients = 8
)

// fleet is an operator, its tracks, and the servers around them.
type fleet struct {
	t        lab.T
	cluster  *lab.Cluster
	images   *images
	operator *lab.Operator
	// apps is the namespace of the tracks, if they share one.
	apps *lab.Namespace
	// repository is nil if the tracks have no git.
	repository *repository

	interval time.Duration
	tracks   []client.ObjectKey
	// digests has what each image's tag points at.
	digests []image.Digest

	profiles, pprof string
}

// withoutPods is a cluster whose workloads get no pods, so that it costs no CPU by itself.
var withoutPods = lab.ClusterOptions{NoControllers: true}

func imageName(i int) string { return "team/" + appName(i) + ":dev" }

// newFleet starts the API server, and a registry with some images.
func (b *bench) newFleet(t lab.T, images int, interval time.Duration, cluster lab.ClusterOptions) *fleet {
	f := &fleet{t: t, images: startImages(t), interval: interval, digests: make([]image.Digest, images), profiles: b.profiles}
	f.cluster = lab.StartCluster(t, cluster)
	f.moveAll()
	return f
}

// newGitFleet has a track for each of the first files of a repository.
func (b *bench) newGitFleet(t lab.T, tracks, files int, interval time.Duration, changes ...func(*v1alpha1.ImageTrack)) *fleet {
	f := b.newFleet(t, tracks, interval, withoutPods)
	f.repository = startRepository(t, max(files, tracks), func(i int) string { return f.images.Ref(imageName(i)) })
	f.apps = f.namespace("apps")
	f.apps.SetSecret("git", f.repository.server.Secret())
	f.create(tracks, func(i int) *v1alpha1.ImageTrack {
		track := f.track(f.apps, i)
		track.Spec.Git = &v1alpha1.Git{URL: f.repository.URL, SecretRef: &v1alpha1.SecretRef{Name: "git"}}
		for _, change := range changes {
			change(track)
		}
		return track
	})
	return f
}

func (f *fleet) namespace(name string) *lab.Namespace {
	ns := f.cluster.NamedNamespace(f.t, name)
	ns.SetSecret("pull", f.images.PullSecret())
	return ns
}

// track follows an image, and has no destination yet.
func (f *fleet) track(ns *lab.Namespace, i int) *v1alpha1.ImageTrack {
	track := lab.Track(appName(i), f.images.Ref(imageName(i)))
	track.Namespace = ns.Name
	track.Spec.Interval.Duration = f.interval
	track.Spec.Registry.SecretRef = &v1alpha1.SecretRef{Name: "pull"}
	return track
}

func (f *fleet) create(n int, build func(i int) *v1alpha1.ImageTrack) {
	f.tracks = make([]client.ObjectKey, n)
	f.each(n, func(i int) error {
		track := build(i)
		f.tracks[i] = client.ObjectKeyFromObject(track)
		return f.cluster.Client.Create(f.t.Context(), track)
	})
}

func (f *fleet) each(n int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(clients)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	must(f.t, group.Wait())
}

func (f *fleet) startOperator() {
	if f.profiles == "" {
		f.operator = f.cluster.StartOperator(f.t)
		return
	}
	f.pprof = lab.FreeAddress(f.t)
	f.operator = f.cluster.StartOperator(f.t, "--pprof-bind-address="+f.pprof)
	f.operator.WaitForPort(f.pprof)
}

func (f *fleet) moveAll() {
	for i := range f.digests {
		f.digests[i] = f.images.move(imageName(i))
	}
}

// moveAndRequest returns when it made the request.
func (f *fleet) moveAndRequest(i int) time.Time {
	f.digests[i] = f.images.move(imageName(i))
	start := time.Now()
	must(f.t, f.request(i))
	return start
}

// request asks for a track to be polled now.
func (f *fleet) request(i int) error {
	return f.annotate(i, v1alpha1.AnnotationRequestedAt, time.Now().Format(time.RFC3339Nano))
}

func (f *fleet) annotate(i int, key, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
	track := &v1alpha1.ImageTrack{ObjectMeta: metav1.ObjectMeta{Namespace: f.tracks[i].Namespace, Name: f.tracks[i].Name}}
	return f.cluster.Client.Patch(f.t.Context(), track, client.RawPatch(types.MergePatchType, patch))
}

// writesTo returns the operator's API writes, since the last Reset, whose path contains part.
func (f *fleet) writesTo(part string) []lab.Request {
	return slices.DeleteFunc(f.operator.Writes(), func(r lab.Request) bool { return !strings.Contains(r.URI, part) })
}

// accepted is writesTo without those that the API server refused.
func (f *fleet) accepted(part string) []lab.Request {
	return slices.DeleteFunc(f.writesTo(part), func(r lab.Request) bool { return r.Status >= http.StatusBadRequest })
}

func (f *fleet) waitFor(what string, done func() bool) {
	lab.Within(f.t, longestWait, what, func() error {
		if !done() {
			return errors.New("it has not happened")
		}
		return nil
	})
}

// waitForSilence waits for a second without an API write.
func (f *fleet) waitForSilence() {
	f.waitFor("the operator to stop writing", func() bool {
		writes := len(f.operator.Writes())
		time.Sleep(time.Second)
		return len(f.operator.Writes()) == writes
	})
}

// settle waits until every track has delivered its tag's digest, and the operator
// has stopped writing.
func (f *fleet) settle() {
	current := map[image.Digest]bool{}
	for _, digest := range f.digests {
		current[digest] = true
	}
	lab.Within(f.t, longestWait, "the tracks to settle", func() error {
		f.waitForSilence()
		var list v1alpha1.ImageTrackList
		if err := f.cluster.Client.List(f.t.Context(), &list); err != nil {
			return err // A starved API server gives a long list up.
		}
		for _, track := range list.Items {
			if history := track.Status.History; len(history) == 0 || !current[history[0].Digest] {
				return fmt.Errorf("%s has not delivered its digest: %v", track.Name, track.Status.Conditions)
			}
		}
		return nil
	})
}
