package doctor

import (
	"fmt"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// leftSteered warns of a strategy that imagetrack holds for nobody.
func (e *examination) leftSteered(evidence string) {
	active := slices.ContainsFunc(e.Tracks, func(t *v1alpha1.ImageTrack) bool { return !t.Spec.Suspend && t.DeletionTimestamp == nil })
	if e.Steered && !active {
		e.add(Finding{
			Severity: Warning, Problem: ProblemUpdateHeld,
			Summary: "imagetrack holds the update strategy, and no active track moves the rollout on.",
			Remedy:  fmt.Sprintf("Resume its track, or run imagetrack release %s/%s -n %s.", strings.ToLower(e.Kind), e.Name, e.Namespace),
		}, "%s", evidence)
	}
}

// containment says what a bad image would cost a Deployment or DaemonSet whose tracks do not contain it.
func (e *examination) containment() {
	if e.Paced == nil {
		return
	}
	live, own := e.Paced.Live, e.Paced.Own
	e.leftSteered(fmt.Sprintf("the strategy is %s with minReadySeconds %d", live.Type, live.MinReady))
	contained := slices.ContainsFunc(e.Tracks, func(t *v1alpha1.ImageTrack) bool { return t.Spec.Rollout != nil && t.Spec.Rollout.Contain })
	if contained || len(e.Tracks) == 0 || e.Replicas == 0 || own.Type == rollout.OnDelete {
		return
	}
	f := Finding{
		Severity: Warning, Problem: ProblemNotContained,
		Summary: fmt.Sprintf("An image that turns Ready and fails after more than %ds can take down every pod (%d of %d).", own.MinReady,
			e.Replicas, e.Replicas),
		Remedy: fmt.Sprintf("Set rollout.contain to true in the track %s, and a bad image reaches one pod.", e.Tracks[0].Name),
	}
	if own.Type != rollout.RollingUpdate {
		f.Summary = fmt.Sprintf("Any bad image takes down every pod (%d of %d).", e.Replicas, e.Replicas)
		f.Remedy = "Use the strategy RollingUpdate, if two versions may run at once. " + f.Remedy
		e.add(f, "its strategy is %s", own.Type)
		return
	}
	e.add(f, "it rolls with maxSurge %s, maxUnavailable %s and minReadySeconds %d", &own.Surge, &own.Unavailable, own.MinReady)
}
