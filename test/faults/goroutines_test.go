package faults

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/test/lab"
)

// census counts goroutines by the function that they were started with.
type census map[string]int

// comesAndGoes matches the stacks that say nothing about leaks: client-go's
// watches, which it renews at any time, and HTTP connections that wait for their
// next use. A connection whose answer was never closed does not wait in Peek.
var comesAndGoes = regexp.MustCompile(`k8s\.io/client-go/tools/cache\.|k8s\.io/apimachinery/pkg/watch\.|/http2\.|` +
	`net/http\.\(\*conn\)\.serve|net/http\.\(\*connReader\)|\(\*persistConn\)\.writeLoop|bufio\.\(\*Reader\)\.Peek.*\n.*\(\*persistConn\)\.readLoop`)

var lastFrame = regexp.MustCompile(`#\s+\S+\s+(\S+)\+0x.*\n*$`)

func takeCensus(profile string) census {
	counts := census{}
	_, stacks, _ := strings.Cut(profile, "\n")
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		number, _, _ := strings.Cut(stack, " ")
		n, _ := strconv.Atoi(number)
		if start := lastFrame.FindStringSubmatch(stack); start != nil && !comesAndGoes.MatchString(stack) {
			counts[start[1]] += n
		}
	}
	return counts
}

func TestTheCensusCountsUnclosedAnswersAndNotIdleConnections(t *testing.T) {
	const profile = "goroutine profile: total 11\n" +
		"6 @ 0x1 0x2\n#\t0x1\tbufio.(*Reader).Peek+0x52\tbufio.go:152\n#\t0x2\tnet/http.(*persistConn).readLoop+0x171\ttransport.go:2330\n\n" +
		"3 @ 0x3\n#\t0x3\tnet/http.(*persistConn).readLoop+0x900\ttransport.go:2470\n\n" +
		"2 @ 0x4 0x5\n#\t0x4\tio.Copy+0x1\tio.go:1\n#\t0x5\tmain.leak.func1+0x2\tmain.go:1\n\n"
	if diff := cmp.Diff(census{"net/http.(*persistConn).readLoop": 3, "main.leak.func1": 2}, takeCensus(profile)); diff != "" {
		t.Errorf("census (-want +got):\n%s", diff)
	}
}

func (w *world) goroutines() (census, error) {
	profile, err := w.get("http://" + w.leader().pprof + "/debug/pprof/goroutine?debug=1")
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
		for start := range fewest {
			fewest[start] = min(fewest[start], counts[start])
		}
	}
	return fewest
}

func (w *world) checkGoroutines(before census) {
	w.t.Helper()
	lab.Eventually(w.t, "the goroutines of the faults to end", func() error {
		counts, err := w.goroutines()
		for start, count := range counts {
			if count > before[start] {
				err = errors.Join(err, fmt.Errorf("%s had %d, and now has %d", start, before[start], count))
			}
		}
		return err
	})
}
