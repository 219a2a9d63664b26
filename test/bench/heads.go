package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"imagetrack.dev/imagetrack/test/lab"
)

// headsVariable turns this program into the yardstick of an idle round: a client that
// only sends HEADs. It is a process of its own because this one is also the registry.
const headsVariable = "IMAGETRACK_BENCH_HEADS"

// heads is the yardstick's work: one HEAD for each of the first images, with a token at hand.
type heads struct {
	Host, Token string
	Images      int
	// Period spreads them, in as many bursts as Moments.
	Period  time.Duration
	Moments int
}

// bareHeads returns the CPU time that a bare client needs to poll every image once, within a period.
func (f *fleet) bareHeads(period time.Duration, moments int) (seconds float64) {
	work, err := json.Marshal(heads{Host: f.images.Host, Token: f.images.token(), Images: len(f.digests), Period: period, Moments: moments})
	must(f.t, err)
	self, err := os.Executable()
	must(f.t, err)
	command := exec.CommandContext(f.t.Context(), self)
	command.Env = append(os.Environ(), headsVariable+"="+string(work))
	seconds, err = strconv.ParseFloat(strings.TrimSpace(lab.Output(f.t, command)), 64)
	must(f.t, err)
	return seconds
}

// becomeYardstick does the work in headsVariable, prints its CPU time and exits. Without any, it returns.
func becomeYardstick() {
	work := os.Getenv(headsVariable)
	if work == "" {
		return
	}
	os.Exit(lab.Main(func(t lab.T) int {
		var h heads
		must(t, json.Unmarshal([]byte(work), &h))
		before, start := ownCPU(t), time.Now()
		for i := range h.Images {
			moment := i * h.Moments / h.Images
			time.Sleep(time.Until(start.Add(h.Period * time.Duration(moment) / time.Duration(h.Moments))))
			must(t, head(t.Context(), h.Host, h.Token, i))
		}
		fmt.Println((ownCPU(t) - before).Seconds())
		return 0
	}))
}

func ownCPU(t lab.T) time.Duration {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// head asks for the digest of an image's tag.
func head(ctx context.Context, host, token string, i int) error {
	url := fmt.Sprintf("http://%s/v2/team/%s/manifests/dev", host, appName(i))
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, url, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("HEAD %s: %s", url, response.Status)
	}
	return nil
}
