package main

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/test/lab"
)

func TestTheTableSaysWhichTargetsWereMissed(t *testing.T) {
	var results table
	results.add("met", 0.304, "s", 0.3)
	results.add("missed", 100.6, "MiB", 100)
	results.add("one write", 1, "", 0)
	results.add(count(10_000), 12.34, "s", noTarget)
	const want = `| Measure | Result | Target |
|---|---|---|
| met | 0.3 s | ≤ 0.3 s |
| missed | 101 MiB | ≤ 100 MiB, **missed** |
| one write | 1 | ≤ 0, **missed** |
| 10,000 | 12.3 s | – |
`
	if diff := cmp.Diff(want, results.markdown(true)); diff != "" {
		t.Errorf("table (-want +got):\n%s", diff)
	}
}

func TestTheBusiestWindowMayStartAnywhere(t *testing.T) {
	var requests []lab.Request
	for _, second := range []int64{0, 8, 9, 11, 12, 30} {
		requests = append(requests, lab.Request{At: time.Unix(second, 0)})
	}
	if got := mostWithin(requests, 5*time.Second); got != 4 {
		t.Errorf("got %d, want 4", got)
	}
}
