package faults

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"imagetrack.dev/imagetrack/test/lab"
)

// census counts goroutines by the function that created them.
type census map[string]int

var (
	createdBy = regexp.MustCompile(`(?m)^created by (\S+)`)
	// notOurs creates the workers and watches of the Kubernetes libraries, which
	// start and renew at their own pace, and serves the profile itself.
	notOurs = regexp.MustCompile(`^(sigs\.)?k8s\.io/|/http2\.|^net/http\.\(\*(Server|connReader)\)`)
	// idleConnection waits for its next use, as it may for minutes. One whose
	// answer was never closed does not wait in Peek.
	idleConnection = regexp.MustCompile(`\(\*persistConn\)\.writeLoop|bufio\.\(\*Reader\)\.Peek.*\n.*\n.*\(\*persistConn\)\.readLoop`)
)

func takeCensus(stacks string) census {
	counts := census{}
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		if creator := createdBy.FindStringSubmatch(stack); creator != nil && !notOurs.MatchString(creator[1]) &&
			!idleConnection.MatchString(stack) {
			counts[creator[1]]++
		}
	}
	return counts
}

func TestTheCensusCountsUnclosedAnswersAndNotIdleConnections(t *testing.T) {
	const dial = "net/http.(*Transport).dialConn"
	_, host := lab.StartTap(t, http.NotFoundHandler(), nil)
	client := &http.Client{Transport: &http.Transport{}}
	expect := func(want int) {
		t.Helper()
		lab.Eventually(t, fmt.Sprint(want, " busy connections"), func() error {
			var stacks strings.Builder
			err := pprof.Lookup("goroutine").WriteTo(&stacks, 2)
			if got := takeCensus(stacks.String())[dial]; got != want {
				return fmt.Errorf("there are %d", got)
			}
			return err
		})
	}
	response, err := client.Get("http://" + host)
	if err != nil {
		t.Fatal(err)
	}
	expect(1)
	_, _ = io.Copy(io.Discard, response.Body)
	_ = response.Body.Close()
	expect(0)
}

func (w *world) goroutines() (census, error) {
	profile, err := w.get("http://" + w.leader().pprof + "/debug/pprof/goroutine?debug=2")
	counts := takeCensus(profile)
	if err == nil && len(counts) == 0 {
		err = errors.New("the profile has no goroutine")
	}
	return counts, err
}

// fewestGoroutines samples a few times, to leave out those of a pass under way.
func (w *world) fewestGoroutines() census {
	fewest, err := w.goroutines()
	w.must(err)
	for range 4 {
		time.Sleep(50 * time.Millisecond)
		counts, err := w.goroutines()
		w.must(err)
		for creator := range fewest {
			fewest[creator] = min(fewest[creator], counts[creator])
		}
	}
	return fewest
}

func (w *world) checkGoroutines(before census) {
	w.t.Helper()
	lab.Eventually(w.t, "the goroutines of the faults to end", func() error {
		counts, err := w.goroutines()
		for creator, count := range counts {
			if count > before[creator] {
				err = errors.Join(err, fmt.Errorf("%s had %d, and now has %d", creator, before[creator], count))
			}
		}
		return err
	})
}
