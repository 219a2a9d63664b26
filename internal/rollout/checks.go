package rollout

import (
	"cmp"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// Trial is one step of a rollout, as a track's checks are to judge it.
type Trial struct {
	Track *v1alpha1.ImageTrack
	// Status is the entry that the pass is going to store.
	Status *v1alpha1.WorkloadStatus
	// Pods run the entry's digest. The step began with the newest of them.
	Pods  []*Pod
	Began time.Time
	// Watching is true once the rollout is over, for as long as it can still fail.
	Watching bool
}

// Result is the gist of a Verdict.
type Result int

// The results, from best to worst. Unknown holds a rollout, however long it lasts.
const (
	Passed Result = iota
	Unknown
	Failed
)

// Verdict is what a track's checks say of a Trial.
type Verdict struct {
	Result Result
	// Message says what Unknown waits for, or why it Failed.
	Message string
	// Again is when to ask again, if that is needed.
	Again time.Duration
}

// verdict asks a track's checks, once in a pass. A return to an earlier pin waits for none.
func (p *planner) verdict(t *party) Verdict {
	if t.verdict != nil {
		return *t.verdict
	}
	if p.Check == nil || t.returning() || !t.unfinished() && !p.watches(t) {
		return Verdict{}
	}
	trial := Trial{Track: t.Track, Status: &t.Status, Pods: p.podsOn(t), Watching: t.Status.Finished}
	for _, pod := range trial.Pods {
		trial.Began = later(trial.Began, pod.Created)
	}
	t.verdict = new(p.Check(trial))
	if t.verdict.Again > 0 {
		p.lookAgain(t.verdict.Again)
	}
	return *t.verdict
}

// checkFailure returns the failure of a track's checks, or nil.
func (p *planner) checkFailure(t *party) *failure {
	verdict := p.verdict(t)
	if verdict.Result != Failed {
		return nil
	}
	f := &failure{Fault: Fault{Kind: FaultCheck, Cause: verdict.Message}}
	for _, c := range t.containers {
		f.Containers = append(f.Containers, c.Name)
	}
	return f
}

// unchecked says why the pods that run the tracks' pins must not be followed by more, or nothing.
func (p *planner) unchecked(parties ...*party) string {
	for _, t := range parties {
		if t.unfinished() && p.verdict(t).Result != Passed && len(p.podsOn(t)) > 0 {
			return cmp.Or(p.verdict(t).Message, "waiting for its checks")
		}
	}
	return ""
}
