package main

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"imagetrack.dev/imagetrack/test/lab"
)

// pause separates trials, so that each is a lone change.
const pause = 700 * time.Millisecond

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// idleCost is what one interval costs when nothing moves.
type idleCost struct {
	// requests and tokens are per image. writes is the total, so that a single one shows.
	requests, tokens, writes float64
	cpu                      float64
}

func (f *fleet) idle(rounds int) idleCost {
	defer f.phase("idle")()
	f.images.Reset()
	f.operator.API.Reset()
	start, cpu := time.Now(), f.cpuSeconds()
	time.Sleep(time.Duration(rounds) * f.interval)
	requests, intervals := f.images.Requests(), float64(time.Since(start))/float64(f.interval)
	cpu = f.cpuSeconds() - cpu

	polls := pollsAmong(requests)
	if len(polls) < len(f.digests)*rounds/2 {
		f.t.Fatalf("%d images got only %d polls in %d intervals", len(f.digests), len(polls), rounds)
	}
	tokens := 0
	for _, request := range requests {
		if strings.HasPrefix(request.URI, "/token") {
			tokens++
		}
	}
	images := float64(len(f.digests))
	return idleCost{
		requests: float64(len(requests)-tokens) / images / intervals,
		tokens:   float64(tokens) / images / intervals,
		writes:   float64(len(f.operator.Writes())),
		cpu:      cpu / intervals,
	}
}

func pollsAmong(requests []lab.Request) []lab.Request {
	return slices.DeleteFunc(slices.Clone(requests), func(r lab.Request) bool {
		return r.Method != http.MethodHead || r.Status != http.StatusOK || !strings.HasSuffix(r.URI, "/manifests/dev")
	})
}

// latency has the medians of lone changes, in seconds, and their traffic.
type latency struct {
	alone, afterRival, floor float64
	// fetched is the mean of what the Git server sent for a commit after a rival's, in bytes.
	fetched float64
}

// loneChanges alternates three trials: the floor, which is also someone else's
// commit; a change that must fetch that commit; and one that has nothing to fetch.
func (f *fleet) loneChanges(trials int) latency {
	defer f.phase("lone")()
	checkout, token := f.repository.checkout(), f.images.token()
	const notes = "apps/team-0/notes.txt"
	lab.WriteFile(f.t, checkout, notes, nil)
	lab.Git(f.t, checkout, "add", notes)

	var alone, afterRival, floor []float64
	var fetched int64
	for trial := range trials {
		lab.Git(f.t, checkout, "pull", "--quiet", "--ff-only")
		lab.WriteFile(f.t, checkout, notes, []byte(rand.Text()))
		start := time.Now()
		must(f.t, head(f.t.Context(), f.images.Host, token, 0))
		lab.Git(f.t, checkout, "commit", "--quiet", "--message=Take notes", notes)
		lab.Git(f.t, checkout, "push", "--quiet")
		floor = append(floor, time.Since(start).Seconds())

		f.repository.server.Reset()
		afterRival = append(afterRival, f.loneChange(2*trial%len(f.tracks)))
		_, sent := f.repository.server.Bytes()
		fetched += sent
		alone = append(alone, f.loneChange((2*trial+1)%len(f.tracks)))
	}
	f.settle()
	return latency{alone: median(alone), afterRival: median(afterRival), floor: median(floor), fetched: float64(fetched) / float64(trials)}
}

func (f *fleet) loneChange(i int) (seconds float64) {
	start := f.moveAndRequest(i)
	seconds = f.repository.waitFor(f.digests[i]).Sub(start).Seconds()
	time.Sleep(pause)
	return seconds
}

// burstCost is what it takes to pin all tracks anew.
type burstCost struct {
	// pinned runs from the first move to the last pin, and recorded on to the last API write.
	pinned, recorded float64
	// lag runs from the last request to the last pin.
	lag float64
	// cpu is the operator's, and serverCPU the API server's.
	cpu, serverCPU float64
	commits        int
	// statusWrites, conflicts among them, and events are for each pin.
	statusWrites, conflicts, events float64
}

// burst moves every tag, and then requests every track.
func (f *fleet) burst() burstCost {
	defer f.phase("burst")()
	serverCPU := f.serverCPUSeconds()
	before, start, cpu := f.repository.Head(), time.Now(), f.cpuSeconds()
	f.operator.API.Reset()
	f.moveAll()
	f.each(len(f.tracks), f.request)
	requested := time.Now()
	pinned := f.repository.waitFor(f.digests...)
	f.settle()
	writes := f.operator.Writes()
	perPin := func(requests []lab.Request) float64 { return float64(len(requests)) / float64(len(f.tracks)) }
	return burstCost{
		pinned: pinned.Sub(start).Seconds(), recorded: writes[len(writes)-1].At.Sub(start).Seconds(),
		lag: max(pinned.Sub(requested).Seconds(), 0), cpu: f.cpuSeconds() - cpu, commits: f.repository.commitsSince(before),
		serverCPU:    f.serverCPUSeconds() - serverCPU,
		statusWrites: perPin(f.writesTo("/status")), events: perPin(f.writesTo("/events")),
		conflicts: perPin(f.writesTo("/status")) - perPin(f.accepted("/status")),
	}
}

// restartCost is what a new process does until it has polled every image.
type restartCost struct {
	writes, commits int
	// busiest is the largest share of the polls that falls in a tenth of the interval.
	busiest float64
}

func (f *fleet) restart() restartCost {
	f.operator.Kill()
	before := f.repository.Head()
	f.images.Reset()
	f.operator.API.Reset()
	f.operator.Start()
	if f.pprof != "" {
		f.operator.WaitForPort(f.pprof)
	}
	defer f.phase("restart")()
	busiest := mostWithin(f.waitForRound(), f.interval/10)
	return restartCost{
		writes: len(f.operator.Writes()), commits: f.repository.commitsSince(before), busiest: float64(busiest) / float64(len(f.digests)),
	}
}

// mostWithin is the largest number of the requests, oldest first, that any window of this length holds.
func mostWithin(requests []lab.Request, window time.Duration) (most int) {
	for first, last := 0, 0; last < len(requests); last++ {
		for requests[last].At.Sub(requests[first].At) > window {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

// waitForRound returns the polls since the registry's last Reset, once every image has had one.
func (f *fleet) waitForRound() (polls []lab.Request) {
	lab.Within(f.t, longestWait, "every image to be polled", func() error {
		time.Sleep(time.Second)
		polls = pollsAmong(f.images.Requests())
		polled := map[string]bool{}
		for _, poll := range polls {
			polled[poll.URI] = true
		}
		if len(polled) < len(f.digests) {
			return fmt.Errorf("%d were", len(polled))
		}
		return nil
	})
	return polls
}
