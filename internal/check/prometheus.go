package check

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
)

const (
	// answerTime is about how long a healthy server takes.
	answerTime = 250 * time.Millisecond
	// Status takes a new verdict at most every samplesPerWrite samples, and a new value alone at most every valueAge.
	samplesPerWrite = 3
	valueAge        = time.Minute
)

// Query is a check that is being sampled.
type Query struct {
	ID   string
	Spec *v1alpha1.PrometheusCheck
	// Text is what to ask now, or empty if nothing is due.
	Text string
	// Before asks for the baseline: the result as it was at that time.
	Before time.Time
}

// Readings are the answers to one check's queries. They live in memory: after
// a restart the count of bad samples starts again, and no step ends meanwhile.
type Readings struct {
	// Samples are the most recent ones, oldest first.
	Samples  []Sample
	Baseline *Sample
	// Asking is true while an answer is awaited.
	Asking bool
}

// Sample is one answer.
type Sample struct {
	Query string
	Asked time.Time
	// Series counts the series with a number, of which Low and High are the extremes. NaN is true if there is another.
	Series    int
	Low, High float64
	NaN       bool
	// Problem is set if there is no usable answer. Its message reads the same each time.
	Problem v1alpha1.Finding
}

// bounds are a check's limits. One that is not set is infinite.
type bounds struct{ min, max float64 }

func boundsOf(spec *v1alpha1.PrometheusCheck) bounds {
	read := func(bound v1alpha1.Bound, unset float64) float64 {
		if value, err := strconv.ParseFloat(string(bound), 64); err == nil {
			return value
		}
		return unset // Admission lets nothing else through.
	}
	return bounds{read(spec.Min, math.Inf(-1)), read(spec.Max, math.Inf(1))}
}

func (b bounds) broken(s *Sample) bool {
	return s.Problem.Message == "" && s.Series > 0 && (s.Low < b.min || s.High > b.max)
}

// worst returns the value that is furthest past a bound, or else nearest to one.
func (b bounds) worst(s *Sample) float64 {
	if s.Low < b.min && s.High <= b.max || math.IsInf(b.max, 1) || s.Low-b.min < b.max-s.High {
		return s.Low
	}
	return s.High
}

func (b bounds) describe(s *Sample) string {
	value := b.worst(s)
	if value < b.min {
		return fmt.Sprintf("%s is below min, %g", number(value), b.min)
	}
	return fmt.Sprintf("%s is above max, %g", number(value), b.max)
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', 6, 64) }

// badRun counts the bad samples at the end. An unknown one ends the run.
func (b bounds) badRun(samples []Sample) int {
	run := 0
	for run < len(samples) && b.broken(&samples[len(samples)-1-run]) {
		run++
	}
	return run
}

func (j *judge) prometheus(spec *v1alpha1.PrometheusCheck, recorded v1alpha1.CheckStatus) finding {
	readings, limits := j.evidence.Readings[recorded.ID], boundsOf(spec)
	if baseline := readings.Baseline; recorded.Baseline == "" && baseline != nil && baseline.Problem.Message == "" {
		recorded.Baseline = limits.verdict(baseline)
	}
	query := Query{ID: recorded.ID, Spec: spec}
	f := finding{status: recorded}
	if j.firstReady() != nil {
		text := j.expand(spec.Query, j.newPods())
		f = j.weigh(spec, recorded, readings, text)
		query.Text, query.Before = j.due(spec, f, readings, text)
	}
	j.result.Work.Queries = append(j.result.Work.Queries, query)
	if !j.worthWriting(spec, recorded, f) {
		f.status = recorded
	}
	if f.status.Verdict != v1alpha1.CheckUnknown {
		f.reason = ""
	} else if f.reason == "" && !f.settled && !j.now.Before(j.soakEnd()) {
		f.reason = v1alpha1.ReasonCheckUnknown
	}
	return f
}

// verdict is what one sample says by itself.
func (b bounds) verdict(s *Sample) v1alpha1.CheckVerdict {
	switch {
	case b.broken(s):
		return v1alpha1.CheckFailed
	case s.Problem.Message != "" || s.Series == 0 || s.NaN:
		return v1alpha1.CheckUnknown
	default:
		return v1alpha1.CheckPassed
	}
}

// weigh judges the samples. text is the query for the pods as they are now.
func (j *judge) weigh(spec *v1alpha1.PrometheusCheck, status v1alpha1.CheckStatus, readings Readings, text string) finding {
	if len(readings.Samples) == 0 {
		return finding{status: status}
	}
	last, limits := &readings.Samples[len(readings.Samples)-1], boundsOf(spec)
	status.At, status.Value, status.Message = new(ledger.Stamp(last.Asked)), "", ""
	if last.Series > 0 {
		status.Value = number(limits.worst(last))
	}
	unknown := func(reason, message string) finding {
		status.Verdict, status.Message = v1alpha1.CheckUnknown, message
		return finding{status: status, reason: reason}
	}
	switch run := limits.badRun(readings.Samples); {
	case last.Problem.Message != "":
		return unknown(last.Problem.Reason, last.Problem.Message)
	case run == 0 && last.NaN:
		status.Value = "NaN"
		return unknown("", "its query gives NaN, as 0/0 does: send the new pods some traffic, or let the query allow for none")
	case run == 0 && last.Series == 0:
		return unknown("", "its query matches no series: check its labels, and that the new pods are scraped")
	case run == 0:
		status.Verdict = v1alpha1.CheckPassed
		return finding{status: status, settled: last.Query == text && !last.Asked.Before(j.soakEnd())}
	case status.Baseline == v1alpha1.CheckFailed:
		return unknown(v1alpha1.ReasonCheckUnknown,
			"it is out of bounds, but was so before the pin arrived: mend the cause, or correct the bounds")
	case status.Baseline == "" && readings.Baseline != nil:
		problem := readings.Baseline.Problem
		return unknown(problem.Reason, "it is out of bounds, and whether it was so before the pin arrived is unknown: "+problem.Message)
	case status.Baseline == "" || run < spec.FailureCount():
		status.Verdict, status.Message = v1alpha1.CheckPending, limits.describe(last)
	default:
		status.Verdict, status.Message = v1alpha1.CheckFailed, limits.describe(last)
		if run > 1 {
			status.Message += fmt.Sprintf(", after %d bad samples in a row", spec.FailureCount())
		}
	}
	return finding{status: status}
}

// due returns the query to ask now, if any.
func (j *judge) due(spec *v1alpha1.PrometheusCheck, f finding, readings Readings, text string) (query string, before time.Time) {
	if f.status.Verdict == v1alpha1.CheckFailed {
		return "", before
	}
	if readings.Asking {
		j.lookAgain(4 * answerTime)
		return "", before
	}
	var next time.Time
	if count := len(readings.Samples); count > 0 {
		last := &readings.Samples[count-1]
		next = last.Asked.Add(spec.SampleInterval())
		baselineTried := readings.Baseline != nil && !readings.Baseline.Asked.Before(last.Asked)
		if boundsOf(spec).broken(last) && f.status.Baseline == "" && !baselineTried {
			j.lookAgain(answerTime)
			return j.expand(spec.Query, j.anyPod()), j.arrival()
		}
		// A step need not wait a whole interval for the good sample that ends it.
		if end := j.soakEnd(); f.status.Verdict == v1alpha1.CheckPassed && !f.settled && end.Before(next) {
			next = end
		}
	}
	if j.now.Before(next) {
		j.lookAgain(next.Sub(j.now))
		return "", before
	}
	j.lookAgain(answerTime)
	return text, before
}

// worthWriting keeps status from being written for each sample, even of a check that flaps.
func (j *judge) worthWriting(spec *v1alpha1.PrometheusCheck, recorded v1alpha1.CheckStatus, f finding) bool {
	if recorded.At == nil || f.status.Verdict == v1alpha1.CheckFailed {
		return true
	}
	age := f.status.At.Sub(recorded.At.Time)
	pause := samplesPerWrite * spec.SampleInterval()
	switch {
	case f.settled && recorded.At.Time.Before(j.soakEnd().Truncate(time.Second)):
		return true // It ends a step.
	case f.settled && recorded.Verdict != v1alpha1.CheckPassed:
		return true
	case f.status.Verdict != recorded.Verdict, f.status.Verdict == v1alpha1.CheckUnknown && f.status.Message != recorded.Message:
		return age >= pause
	default:
		return f.status.Value != recorded.Value && age >= max(pause, valueAge)
	}
}
