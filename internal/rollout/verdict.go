package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
)

// maxBlamed is the bound of RolloutFailure.Containers.
const maxBlamed = 8

// failure is why a rollout has failed.
type failure struct {
	// pod is empty if no one pod is at fault.
	pod string
	Fault
}

func (f *failure) String() string {
	if f.pod == "" {
		return f.Cause
	}
	return "pod " + f.pod + ": " + f.Cause
}

// failsEarly returns the failure of a pod on the new template that is not worth waiting for.
func (p *planner) failsEarly(pod *Pod, pace settings) *failure {
	if pod.terminating() || pod.soaked(pace.soak, p.now) {
		return nil
	}
	if fault, ok := p.diagnose(pod, pace); ok && fault.hopeless(pod, p.now) {
		return &failure{pod.Name, fault}
	}
	return nil
}

// failsLate returns the failure of a pod whose time is up.
func (p *planner) failsLate(pod *Pod, pace settings) *failure {
	fault, ok := p.diagnose(pod, pace)
	if !ok {
		fault = Fault{Kind: FaultOther, Cause: "it does not stay Ready for " + pace.soak.String()}
	}
	fault.Cause += fmt.Sprintf(" (rollout.timeout is %s)", pace.timeout)
	return &failure{pod.Name, fault}
}

func (p *planner) diagnose(pod *Pod, pace settings) (Fault, bool) {
	return Diagnose(pod, p.now.Add(-pace.timeout-pace.soak))
}

// waited is how long the tracks have been waiting for something, without a break.
func (p *planner) waited(involved []*member, what string) time.Duration {
	var since time.Time
	for _, m := range involved {
		if m.Status.WaitingFor != what || m.Status.Since == nil {
			return 0
		}
		since = later(since, m.Status.Since.Time)
	}
	// Since is rounded down to seconds.
	return max(p.now.Sub(since)-time.Second, 0)
}

// startClock records what the timeout runs for. Nothing stops it.
func (p *planner) startClock(m *member, what string) {
	switch status := &m.Status; {
	case what == "":
		status.WaitingFor, status.Since = "", nil
	case status.WaitingFor != what || status.Since == nil:
		status.WaitingFor, status.Since = what, new(metav1.NewTime(p.now.Truncate(time.Second)))
	}
}

// predates reports whether a track sees, for the first time, a rollout that was
// over before it looked: it is not the track's to judge.
func (p *planner) predates(m *member, pace settings) bool {
	outcome := m.outcome(m.Status.Digest)
	return m.previous.UID != p.Workload.UID && m.Delivered == nil && m.Status.Digest != "" &&
		(outcome == "" || outcome == v1alpha1.OutcomeAdopted) && p.provenBySomePod(m, pace) &&
		!slices.ContainsFunc(p.Pods, func(pod Pod) bool { return m.behind(&pod) })
}

func (p *planner) provenBySomePod(m *member, pace settings) bool {
	return slices.ContainsFunc(p.Pods, func(pod Pod) bool { return !m.behind(&pod) && pod.soaked(pace.soak, p.now) })
}

func (m *member) outcome(digest image.Digest) v1alpha1.Outcome {
	for _, entry := range m.Track.Status.History {
		if entry.Digest == digest {
			return entry.Outcome
		}
	}
	return ""
}

// rest reports a workload in which nothing is rolling for this track.
func (m *member) rest(note string) {
	status := &m.Status
	status.Phase, status.Reason, status.Message = v1alpha1.PhaseHealthy, "", note
	status.WaitingFor, status.Since, status.Failure = "", nil, nil
	if status.Finished = status.Digest != ""; !status.Finished {
		status.Phase, status.Message = v1alpha1.PhasePending, "waiting for a pin"
	}
}

// finish reports a rollout that has no pod left to wait for. Without replicas
// that proves nothing: a failure stands, and the first pods are still judged.
func (m *member) finish(note string) {
	status := &m.Status
	unproven := m.unfinished() && status.Replicas == 0
	if m.rest(note); !unproven {
		return
	}
	status.Finished, status.Message = false, "it has no replicas, so its first pods will show whether "+status.Digest.Short()+" works"
	if m.outcome(status.Digest) == v1alpha1.OutcomeFailed {
		status.Phase, status.Reason = v1alpha1.PhaseFailed, v1alpha1.ReasonRolloutFailed
		status.Message = fmt.Sprintf("%s has failed, and would be on every pod once it is scaled up. Push a fixed image, or run: imagetrack rollback %s",
			status.Digest.Short(), m.Track.Name)
	}
}

func (m *member) rolling(message string) {
	status := &m.Status
	status.Phase, status.Reason, status.Message, status.Failure = v1alpha1.PhaseRolling, "", message, nil
}

// fail reports a failed rollout, and rejects the digest if it is to blame and the track asks for that.
func (p *planner) fail(m *member, f *failure, pace settings, otherwise string) {
	status := &m.Status
	digest, pin, outcome := status.Digest, m.Track.Status.Pin, m.outcome(status.Digest)
	blamed := digest != "" && !status.Finished && slices.ContainsFunc(f.Containers, m.owns)
	// A digest that has worked before, or that a person chose, is not rejected for failing now.
	pinned := pin != nil && pin.Digest == digest
	untried := outcome == v1alpha1.OutcomeDelivered && (!pinned || pin.Origin == v1alpha1.OriginTag) ||
		outcome == v1alpha1.OutcomeFailed && pinned && pin.Origin == v1alpha1.OriginTag
	if blamed && (outcome == v1alpha1.OutcomeDelivered || cmp.Or(outcome, v1alpha1.OutcomeAdopted) == v1alpha1.OutcomeAdopted && !p.provenBySomePod(m, pace)) {
		m.Failed = digest
	}

	consequence := otherwise
	switch {
	case m.unwanted(digest) != "":
		consequence = digest.Short() + " " + m.unwanted(digest)
	case !m.settings.rollback:
	case m.Track.Spec.Hold != "":
		consequence = "Nothing is rolled back while spec.hold is set. " + otherwise
	case !blamed:
		consequence = "Nothing is rolled back, as the fault is not in a container that newly runs this track's pin. " + otherwise
	case len(ledger.GoodPins(m.Track, digest)) == 0:
		consequence = "There is no good earlier pin to roll back to. " + otherwise
	case !untried:
		consequence = "Nothing is rolled back, as " + digest.Short() + " has worked before. " + otherwise
	default:
		m.Reject, m.Why = digest, fmt.Sprintf("its rollout to %s/%s failed: %s", p.Workload.Kind, p.Workload.Name, f)
		consequence = digest.Short() + " is rejected"
	}
	status.Phase, status.Reason, status.Message = v1alpha1.PhaseFailed, v1alpha1.ReasonRolloutFailed, f.String()+". "+consequence
	p.poll(pollWaiting)
}
