package main

import (
	"fmt"
	"math"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// The scenarios of this file time a healthy track alone, and then beside a neighbour in trouble.

const (
	// sampleBudget ends the samples early once they have shown a stall.
	sampleBudget = 45 * time.Second
	// shippedMemoryLimit is the limit of the operator's container in config/.
	shippedMemoryLimit = 1 << 30
)

// meanOf times the tracks from first on. A median would hide a single long stall.
func (b *bench) meanOf(first int, seconds func(i int) float64) float64 {
	var sum, taken float64
	for i := first; i < first+b.samples && sum < sampleBudget.Seconds(); i++ {
		sum += seconds(i)
		taken++
	}
	return sum / taken
}

func (b *bench) addComparison(what string, alone, beside float64) {
	b.table.add(what, beside, "s", noTarget)
	b.table.add(what+", against "+quantity(alone, "s")+" alone", beside/alone, "×", 2)
}

// neighbour follows an image that no other track follows, into a repository.
func (f *fleet) neighbour(name, url, secret string) *v1alpha1.ImageTrack {
	track := f.track(f.apps, 0)
	track.Name, track.Spec.Image = name, f.images.Ref(baseImage)
	track.Spec.Git = &v1alpha1.Git{URL: url}
	if secret != "" {
		track.Spec.Git.SecretRef = &v1alpha1.SecretRef{Name: secret}
	}
	return track
}

func (b *bench) hangingHost(t lab.T) {
	n := b.size(100)
	f := b.newGitFleet(t, 2*b.samples, 0, time.Minute)
	f.firstPins()
	alone := b.meanOf(0, f.loneChange)

	host := lab.StartGit(t, lab.GitOptions{})
	host.Intercept(lab.Hang)
	for i := range n {
		f.apps.Create(f.neighbour(fmt.Sprint("stuck-", i), fmt.Sprintf("http://%s/team/deploy-%d.git", host.Host, i), ""))
	}
	f.waitFor("a request to hang", func() bool { return host.Count("", "") > 0 })
	f.waitForSilence()
	b.addComparison(count(n)+" tracks on a Git host that never answers: another host's commit", alone, b.meanOf(b.samples, f.loneChange))
}

func (b *bench) hangingCredentials(t lab.T) {
	const credentials = 3
	f := b.newGitFleet(t, 2*b.samples, 0, time.Minute)
	f.firstPins()
	alone := b.meanOf(0, f.loneChange)

	for i := range credentials {
		name := fmt.Sprint(hangingUser, i)
		f.apps.SetSecret(name, map[string][]byte{"username": []byte(name), "password": []byte("unheard")})
		f.apps.Create(f.neighbour(name, f.repository.URL, name))
	}
	f.waitFor("a request to hang", f.repository.hung.Load)
	f.waitForSilence()
	b.addComparison("3 hanging credentials in one repository: a healthy track's commit there", alone, b.meanOf(b.samples, f.loneChange))
}

// slowMirror is a registry that can hold uploads back.
type slowMirror struct {
	*lab.Registry

	slow, holding atomic.Bool
}

func startSlowMirror(t lab.T) *slowMirror {
	m := &slowMirror{Registry: lab.StartRegistry(t, lab.RegistryOptions{})}
	m.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		isUpload := request.Method != http.MethodPost && strings.Contains(request.URL.Path, "/blobs/uploads/")
		for isUpload && m.slow.Load() && t.Context().Err() == nil {
			m.holding.Store(true)
			time.Sleep(50 * time.Millisecond)
		}
		next.ServeHTTP(w, request)
	})
	return m
}

func (b *bench) rollbackDuringCopy(t lab.T) {
	mirror := startSlowMirror(t)
	f := b.newGitFleet(t, 2*b.samples, 0, time.Minute, func(track *v1alpha1.ImageTrack) {
		track.Spec.Retention = &v1alpha1.Retention{Mirror: &v1alpha1.Mirror{
			Repository: mirror.Ref(track.Name), RegistryAccess: v1alpha1.RegistryAccess{Insecure: true},
		}}
	})
	f.firstPins()
	f.moveAll()
	f.each(len(f.tracks), f.request)
	f.settle()

	rollBack := func(i int) float64 {
		start := time.Now()
		must(t, f.annotate(i, v1alpha1.AnnotationReject, string(f.digests[i])))
		defer time.Sleep(pause)
		return f.repository.waitForRemoval(i, f.digests[i]).Sub(start).Seconds()
	}
	alone := b.meanOf(0, rollBack)
	beside := b.meanOf(b.samples, func(i int) float64 {
		mirror.holding.Store(false)
		mirror.slow.Store(true)
		next := f.images.Push(imageName(i), lab.Image{})
		must(t, f.request(i))
		f.waitFor("the copy to begin", mirror.holding.Load)
		seconds := rollBack(i)

		mirror.slow.Store(false)
		must(t, f.request(i))
		f.repository.waitFor(next)
		time.Sleep(pause)
		return seconds
	})
	b.addComparison("A slow mirror copy: the same track's rollback", alone, beside)
}

// swellingTemplate has no loop and prints one letter, but builds a string of 64 GiB on the way.
var swellingTemplate = `{{with "aaaaaaaaaaaaaaaa"}}` + strings.Repeat("{{with print . . . .}}", 16) + "x" + strings.Repeat("{{end}}", 17)

func (b *bench) hostileTemplate(t lab.T) {
	f := b.newGitFleet(t, 1, 0, time.Minute)
	f.firstPins()
	// The limit ends an operator that runs the template, before it harms the machine.
	limit := exec.CommandContext(t.Context(), lab.SystemTool(t, "prlimit"),
		fmt.Sprint("--pid=", f.operator.PID()), fmt.Sprint("--data=", shippedMemoryLimit))
	lab.Output(t, limit)

	malformed, swelling := f.refusal("malformed", "{{"), f.refusal("swelling", swellingTemplate)
	b.table.add("A message template that swells to 64 GiB: until its track is refused", swelling, "s", 1)
	b.table.add("A message template that does not parse: the same", malformed, "s", noTarget)
}

// refusal times a track with this message template until it is refused. That takes for ever if the operator dies of it.
func (f *fleet) refusal(name, template string) (seconds float64) {
	track := f.neighbour(name, f.repository.URL, "git")
	track.Spec.Image = f.images.Ref("team/" + name + ":dev")
	track.Spec.Git.Commit = &v1alpha1.Commit{MessageTemplate: template}
	f.images.move("team/" + name + ":dev")
	f.repository.Commit("Add "+name, lab.Files{name + ".yaml": fmt.Sprintf(deployment, name, track.Spec.Image, name)})

	start := time.Now()
	f.apps.Create(track)
	f.waitFor("the track to be refused", func() bool {
		stalled := apimeta.FindStatusCondition(f.apps.Track(name).Status.Conditions, v1alpha1.ConditionStalled)
		return !f.operator.Running() || stalled != nil && stalled.Reason == v1alpha1.ReasonInvalidSpec
	})
	if !f.operator.Running() {
		return math.Inf(1)
	}
	writes := f.accepted("/imagetracks/" + name + "/status")
	return writes[len(writes)-1].At.Sub(start).Seconds()
}

func (b *bench) restlessTag(t lab.T) {
	moves := max(b.size(90), 3)
	f := b.newGitFleet(t, 2, 0, time.Second)
	f.firstPins()
	alone := f.loneChange(1)

	before := f.repository.Head()
	var lastMove time.Time
	for range moves {
		time.Sleep(time.Until(lastMove.Add(time.Second)))
		f.digests[0], lastMove = f.images.move(imageName(0)), time.Now()
	}
	lag := f.repository.waitFor(f.digests[0]).Sub(lastMove).Seconds()
	commits := f.repository.commitsSince(before)
	time.Sleep(time.Duration(moves) * time.Second / 3)

	with := fmt.Sprintf("A tag moves every second for %d s: ", moves)
	b.table.add(with+"commits", float64(commits), "", 15)
	b.table.add(with+"last move to last commit", lag, "s", 15)
	b.table.add(with+"its next lone change, after a third of that time", f.loneChange(0), "s", 0.3)
	b.table.add(with+"a lone change before it", alone, "s", noTarget)
}
