package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

const (
	jobPoll = 2 * time.Second
	// retryJobAfter is the pause before a Job that proved nothing is made again.
	retryJobAfter = 15 * time.Second
	// maxOutput is how much of the end of a Job's output is quoted, in characters.
	maxOutput = 400
)

// Start asks for a Job.
type Start struct {
	Name, CronJob string
	Track         *v1alpha1.ImageTrack
	Image         image.Ref
	Pod           Pod
	Timeout       time.Duration
}

// Outcome is how far a Job has come.
type Outcome int

// The outcomes of a Job.
const (
	Running Outcome = iota
	Succeeded
	// Failed means that the test ran, and ended badly or not in time.
	Failed
	// Void means that the test could not run, which says nothing about the pin.
	Void
)

// Run is a Job, or an attempt to make one.
type Run struct {
	Name  string
	UID   types.UID
	Track string
	// Target is the pod whose address it was given.
	Target  types.UID
	Outcome Outcome
	// Ended is when it became void.
	Ended time.Time
	// Problem says why it failed, is void, or does not get to run.
	Problem v1alpha1.Finding
	// Output is the end of a failed test's output.
	Output string
}

func (j *judge) job(spec *v1alpha1.JobCheck, status v1alpha1.CheckStatus) finding {
	if status.Verdict == v1alpha1.CheckPassed {
		status.Job = ""
		return finding{status: status, settled: true}
	}
	// A name may have 63 characters.
	name := strings.TrimRight(fmt.Sprintf("%.50s", spec.CronJob), ".-") + "-" + status.ID
	j.lookAgain(jobPoll)
	if why := j.evidence.RunsUnknown; why != "" {
		status.Verdict, status.Message = v1alpha1.CheckUnknown, why
		return finding{status: status, reason: v1alpha1.ReasonCheckUnknown}
	}
	if i := slices.IndexFunc(j.evidence.Runs, func(run Run) bool { return run.Name == name }); i >= 0 {
		return j.follow(j.evidence.Runs[i], status)
	}
	if pod := j.firstReady(); pod != nil {
		start := Start{Name: name, CronJob: spec.CronJob, Track: j.Track, Image: j.Image, Pod: *pod, Timeout: j.Timeout}
		j.result.Work.Starts = append(j.result.Work.Starts, start)
		status.Job = name
	}
	f := finding{status: status}
	if status.Verdict == v1alpha1.CheckUnknown {
		f.reason = v1alpha1.ReasonInvalidCheck // The last attempt's cause stands until the next one has an outcome.
	}
	return f
}

// follow judges a Job. It keeps one that has ended until the next pass, when its verdict is on record.
func (j *judge) follow(run Run, status v1alpha1.CheckStatus) finding {
	if run.Outcome == Failed && !slices.ContainsFunc(j.Pods, func(pod Pod) bool { return pod.UID == run.Target }) {
		// Its pod went away under it, so it runs again against another.
		status.Verdict, status.Message = v1alpha1.CheckPending, ""
		return finding{status: status}
	}
	if run.Outcome != Void || j.now.Sub(run.Ended) < retryJobAfter {
		j.result.Work.Keep = append(j.result.Work.Keep, run.Name)
	}
	status.Job, status.Message = run.Name, run.Problem.Message
	switch {
	case run.Outcome == Succeeded:
		status.Verdict = v1alpha1.CheckPassed
		return finding{status: status, settled: true}
	case run.Outcome == Failed:
		status.Verdict = v1alpha1.CheckFailed
		status.Message += ", and " + quoteEnd(run.Output)
	case run.Problem.Message != "":
		status.Verdict = v1alpha1.CheckUnknown
		return finding{status: status, reason: cmp.Or(run.Problem.Reason, v1alpha1.ReasonInvalidCheck)}
	default:
		status.Verdict = v1alpha1.CheckPending
	}
	return finding{status: status}
}

func quoteEnd(output string) string {
	text := []rune(plaintext.Line(output, len(output)+1))
	if len(text) == 0 {
		return "it printed nothing"
	}
	if len(text) > maxOutput {
		text = append([]rune("…"), text[len(text)-maxOutput:]...)
	}
	return `its output ends "` + string(text) + `"`
}
