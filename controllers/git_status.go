package controllers

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"golang.org/x/sync/errgroup"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/fault"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

// record writes each member's git section and GitSynced, if they changed.
func (p *branchPass) record(ctx context.Context) error {
	var changed []*member
	for _, m := range p.members {
		if m.left = stateOf(m.track); p.nothingToRecord(m) {
			p.release(m)
		} else {
			changed = append(changed, m)
		}
	}
	var writers errgroup.Group
	writers.SetLimit(trackstore.MaxWrites)
	for _, m := range changed {
		writers.Go(func() error {
			defer p.release(m)
			if errors.Is(m.err, errUnrecorded) {
				return trackstore.IgnoreOutdated(m.err)
			}
			generation := m.track.Generation
			track, err := p.tracks.Update(ctx, m.track, func(track *v1alpha1.ImageTrack) {
				p.recordMember(m, track, track.Generation == generation)
			})
			// A version that holds someone else's change too must not pass for one that this pass has seen.
			if err == nil && !concernsGit(m.track, track) {
				m.left = stateOf(track)
			}
			return trackstore.IgnoreOutdated(err)
		})
	}
	return writers.Wait()
}

// release lets go of a track that no pass will read again. Recording thousands
// takes so long that the cache replaces most of them, and both would be in memory.
func (p *branchPass) release(m *member) {
	if p.final {
		m.track = nil
	}
}

// nothingToRecord spares most members of a large pass the copy and comparison of a whole track.
func (p *branchPass) nothingToRecord(m *member) bool {
	if m.err != nil || m.pushed != nil || len(m.notes) > 0 || ledger.OpenPullRequest(m.track) != nil {
		return false
	}
	// Without those, recordMember touches only these two fields.
	before, trial := &m.track.Status, *m.track
	trial.Status.Git, trial.Status.Conditions = before.Git.DeepCopy(), slices.Clone(before.Conditions)
	p.recordMember(m, &trial, true)
	return reflect.DeepEqual(before.Git, trial.Status.Git) && slices.Equal(before.Conditions, trial.Status.Conditions)
}

func (p *branchPass) recordMember(m *member, track *v1alpha1.ImageTrack, sameSpec bool) {
	if track.Spec.Git == nil {
		return
	}
	if p.view != nil && !m.unjudged && track.DeletionTimestamp == nil {
		p.describe(m, track)
	}
	if track.Status.Git == nil && len(m.notes) > 0 {
		track.Status.Git = &v1alpha1.GitStatus{}
	}
	for _, note := range m.notes {
		note(track)
	}
	if m.pushed != nil {
		ledger.Enter(track, p.clock.Now(), ledger.Delivered{Pin: m.pushed})
	}
	if finding, known := p.finding(m); known && sameSpec {
		ledger.SetCondition(track, v1alpha1.ConditionGitSynced, finding, p.clock.Now())
	}
}

func (p *branchPass) finding(m *member) (finding ledger.Finding, known bool) {
	if m.err != nil {
		return fault.Explain(m.err, v1alpha1.ReasonGitUnavailable), true
	}
	if p.view == nil {
		return finding, false
	}
	survey := p.view.Survey(m.claim)
	switch {
	case survey.Lost != nil:
		return fault.Explain(conflict(survey.Lost), v1alpha1.ReasonConflict), true
	case m.remark != "":
		return ledger.Succeeded(fmt.Sprintf("Branch %s was read; %s", p.tip.Branch, m.remark)), true
	case len(survey.Skipped) > 0:
		return ledger.Succeeded(fmt.Sprintf("Branch %s was read; status.git.skipped lists what was left alone", p.tip.Branch)), true
	default:
		return ledger.Succeeded(fmt.Sprintf("Branch %s was read", p.tip.Branch)), true
	}
}

// describe sets a track's git section to what the branch holds. The commit moves
// only with the digest or the files, so that other people's commits cause no write.
func (p *branchPass) describe(m *member, track *v1alpha1.ImageTrack) {
	if track.Status.Git == nil {
		track.Status.Git = &v1alpha1.GitStatus{}
	}
	git, survey := track.Status.Git, p.view.Survey(m.claim)
	held, files := survey.Holds(git.Digest), survey.Files()
	if m.pushed != nil {
		held = survey.Holds(m.pushed.Digest)
	}
	files = files[:min(len(files), v1alpha1.MaxFiles)]
	if held.Digest != git.Digest || held.Tag != git.Tag || !slices.Equal(files, git.Files) || p.tip.Branch != git.Branch || m.pushed != nil || m.examined {
		git.Commit = p.tip.Commit
	}
	if m.pushed != nil && m.repinned != nil {
		git.Repinned = m.repinned
	}
	if request := ledger.OpenPullRequest(track); request != nil && held.Digest != git.Digest && held.Digest == request.Digest {
		ledger.Enter(track, p.clock.Now(), ledger.Delivered{Pin: mergedPin(track, held)})
	}
	git.Branch, git.Tag, git.Digest, git.Files, git.Skipped = p.tip.Branch, held.Tag, held.Digest, files, survey.Skipped
}

// mergedPin is the pin that a merge delivered, which a newer one may have replaced while the request was frozen.
func mergedPin(track *v1alpha1.ImageTrack, held image.Ref) *v1alpha1.Pin {
	if pin := track.Status.Pin; pin != nil && pin.Digest == held.Digest {
		return pin
	}
	return &v1alpha1.Pin{Tag: held.Tag, Digest: held.Digest}
}
