package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/plaintext"
	"imagetrack.dev/imagetrack/internal/rollout"
	"imagetrack.dev/imagetrack/internal/workload"
)

// trackDetail is a track and the pods of each workload in its status.
type trackDetail struct {
	track     *v1alpha1.ImageTrack
	workloads []workloadPods
}

type workloadPods struct {
	pods []*corev1.Pod
	err  error
}

// stages is a list of labelled lines.
type stages [][]cell

func (s *stages) add(label string, c colour, format string, args ...any) {
	*s = append(*s, []cell{{label, bold}, {plaintext.Line(fmt.Sprintf(format, args...), 2*v1alpha1.MaxMessage), c}})
}

// fault adds a condition's message if it is false.
func (s *stages) fault(label string, track *v1alpha1.ImageTrack, kind string, c colour) {
	if condition := ledger.Condition(track, kind); condition != nil && condition.Status == metav1.ConditionFalse {
		s.add(label, c, "%s: %s", condition.Reason, condition.Message)
	}
}

func (d trackDetail) print(p printer, now time.Time) {
	track, status := d.track, &d.track.Status
	var s stages
	s.add("Track", noColour, "%s/%s follows %s", track.Namespace, track.Name, track.Spec.Image)
	ready, message := conditionCell(track, v1alpha1.ConditionReady)
	s.add("Ready", ready.colour, "%s: %s", ready.text, message)
	if latest := status.Latest; latest != nil {
		s.add("Registry", noColour, "%s is %s, first seen %s ago", latest.Tag, latest.Digest.Short(), age(latest.FirstSeen, now))
	}
	s.fault("Registry", track, v1alpha1.ConditionResolved, red)
	s.fault("Registry", track, v1alpha1.ConditionPinAvailable, red)
	s.fault("Retention", track, v1alpha1.ConditionRetained, yellow)
	for _, c := range status.Candidates {
		s.add("Gate", yellow, "%s@%s waits for %s: %s", c.Tag, c.Digest.Short(), c.WaitingFor, c.Message)
	}
	// The other reasons have lines of their own.
	if c := ledger.Condition(track, v1alpha1.ConditionUpToDate); c != nil && (c.Reason == v1alpha1.ReasonRejected || c.Reason == v1alpha1.ReasonHeld || status.HoldBlocked != "") {
		s.fault("Up to date", track, v1alpha1.ConditionUpToDate, yellow)
	}
	if pin := status.Pin; pin != nil {
		s.add("Pin", noColour, "%s@%s, for %s%s", pin.Tag, pin.Digest, age(pin.Since, now), pinRemarks(pin))
	}
	s.git(track)
	s.fault("Workloads", track, v1alpha1.ConditionWorkloadsFound, red)
	s.fault("Node cache", track, v1alpha1.ConditionNodeCacheUsed, yellow)
	p.table(s)
	for i := range status.Workloads {
		d.printWorkload(p, &status.Workloads[i], d.workloads[i], now)
	}
}

func pinRemarks(pin *v1alpha1.Pin) string {
	remarks := map[v1alpha1.PinOrigin]string{v1alpha1.OriginHold: ", held", v1alpha1.OriginRollback: ", after a rollback"}[pin.Origin]
	if pin.Version != "" {
		remarks += ", version " + pin.Version
	}
	if pin.Revision != "" {
		remarks += fmt.Sprintf(", revision %.12s", pin.Revision)
	}
	return remarks
}

func (s *stages) git(track *v1alpha1.ImageTrack) {
	if track.Spec.Git == nil {
		return
	}
	git := cmp.Or(track.Status.Git, &v1alpha1.GitStatus{})
	s.add("Git", noColour, "%s %s", track.Spec.Git.URL, git.Branch)
	if git.Digest != "" {
		s.add("", noColour, "commit %.12s has %s in %s", git.Commit, git.Digest.Short(), strings.Join(git.Files, ", "))
	}
	s.fault("", track, v1alpha1.ConditionGitSynced, red)
	for _, place := range git.Skipped {
		s.add("", yellow, "%s:%d: %s", place.File, place.Line, place.Message)
	}
	if request := git.PullRequest; request != nil {
		s.add("Pull request", noColour, "%s for %s: %s", request.State, request.Digest.Short(), request.URL)
	}
}

func (d trackDetail) printWorkload(p printer, w *v1alpha1.WorkloadStatus, found workloadPods, now time.Time) {
	tint := cmp.Or(map[v1alpha1.Phase]colour{v1alpha1.PhaseHealthy: green, v1alpha1.PhaseFailed: red}[w.Phase], yellow)
	p.printf("\n%s   %s   %d/%d updated, %d ready\n", p.paint(bold, string(w.Kind)+"/"+w.Name), p.paint(tint, string(w.Phase)), w.Updated, w.Replicas, w.Ready)
	if w.Message != "" {
		p.printf("  %s\n", plaintext.Line(w.Message, v1alpha1.MaxMessage))
	}
	if found.err != nil {
		p.printf("  Its pods cannot be read: %v\n", found.err)
	}
	if len(found.pods) == 0 {
		return
	}
	// Shorter first puts web-10 after web-9.
	slices.SortFunc(found.pods, func(a, b *corev1.Pod) int { return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) })
	followed, _ := image.Parse(d.track.Spec.Image)
	rows := [][]cell{cells("  POD", "DIGEST", "NODE", "AGE", "STATE")}
	for _, pod := range found.pods {
		digest := cell{"unpinned", yellow}
		for _, c := range rollout.NewPod(pod).Containers {
			if pin := d.track.Status.Pin; c.Repository == followed.Repository && pin != nil && c.Digest == pin.Digest {
				digest = cell{c.Digest.Short(), green}
			} else if c.Repository == followed.Repository && c.Digest != "" && digest.colour != green {
				digest.text = c.Digest.Short()
			}
		}
		rows = append(rows, []cell{{text: "  " + pod.Name}, digest, {text: orDash(pod.Spec.NodeName)}, {text: age(pod.CreationTimestamp, now)}, podState(pod, now)})
	}
	p.table(rows)
}

func podState(pod *corev1.Pod, now time.Time) cell {
	switch fault, faulty := workload.Diagnose(pod, now); {
	case pod.DeletionTimestamp != nil:
		return cell{"Terminating", yellow}
	case !faulty:
		return cell{"Ready", green}
	case fault.Kind == rollout.FaultOther && rollout.NewPod(pod).Trouble == "" && pod.Status.Phase == corev1.PodPending && now.Sub(pod.CreationTimestamp.Time) < time.Minute:
		return cell{"Starting", yellow}
	case fault.Kind == rollout.FaultNotReady:
		return cell{fault.Cause, yellow}
	default:
		return cell{fault.Cause, red}
	}
}
