package main

import (
	"fmt"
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
	// repository is nil if the tracks have no git.
	repository *repository

	interval time.Duration
	tracks   []client.ObjectKey
	// digests has what each image's tag points at.
	digests []image.Digest

	profiles, pprof string
}

func imageName(i int) string { return "team/" + appName(i) + ":dev" }

// newFleet starts the API server, and a registry with some images.
func (b *bench) newFleet(t lab.T, images int, interval time.Duration) *fleet {
	f := &fleet{t: t, images: startImages(t), interval: interval, digests: make([]image.Digest, images), profiles: b.profiles}
	f.cluster = lab.StartCluster(t, lab.ClusterOptions{NoControllers: true})
	f.moveAll()
	return f
}

// newGitFleet has a track for each of the first files of a repository.
func (b *bench) newGitFleet(t lab.T, tracks, files int, interval time.Duration) *fleet {
	f := b.newFleet(t, tracks, interval)
	f.repository = startRepository(t, max(files, tracks), func(i int) string { return f.images.Ref(imageName(i)) })
	ns := f.namespace("apps")
	ns.SetSecret("git", f.repository.server.Secret())
	f.create(tracks, func(i int) *v1alpha1.ImageTrack {
		track := f.track(ns, i)
		track.Spec.Git = &v1alpha1.Git{URL: f.repository.URL, SecretRef: &v1alpha1.SecretRef{Name: "git"}}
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

// request asks for a track to be polled now.
func (f *fleet) request(i int) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.AnnotationRequestedAt, time.Now().Format(time.RFC3339Nano))
	track := &v1alpha1.ImageTrack{ObjectMeta: metav1.ObjectMeta{Namespace: f.tracks[i].Namespace, Name: f.tracks[i].Name}}
	return f.cluster.Client.Patch(f.t.Context(), track, client.RawPatch(types.MergePatchType, patch))
}

// settle waits until every track has delivered its tag's digest, and the operator
// has stopped writing. It returns when that was, to the second.
func (f *fleet) settle() (quiet time.Time) {
	current := map[image.Digest]bool{}
	for _, digest := range f.digests {
		current[digest] = true
	}
	lab.Within(f.t, longestWait, "the tracks to settle", func() error {
		f.operator.API.Reset()
		quiet = time.Now()
		time.Sleep(time.Second)
		if writes := f.operator.Writes(); len(writes) > 0 {
			return fmt.Errorf("the operator still writes: %s", writes[0])
		}
		var list v1alpha1.ImageTrackList
		must(f.t, f.cluster.Client.List(f.t.Context(), &list))
		for _, track := range list.Items {
			if history := track.Status.History; len(history) == 0 || !current[history[0].Digest] {
				return fmt.Errorf("%s has not delivered its digest: %v", track.Name, track.Status.Conditions)
			}
		}
		return nil
	})
	return quiet
}
