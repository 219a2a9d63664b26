package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/internal/branch"
	"imagetrack.dev/imagetrack/internal/commitmsg"
	"imagetrack.dev/imagetrack/internal/fault"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
)

// revertMessage recognises what git revert, the forges' revert buttons and people write.
var revertMessage = regexp.MustCompile(`(?im)^revert|\bthis reverts\b`)

// writeNow stores something that must be on record before the branch is touched.
func (p *branchPass) writeNow(ctx context.Context, m *member, change func(*v1alpha1.ImageTrack)) error {
	track, err := p.tracks.Update(ctx, m.track, change)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnrecorded, err)
	}
	m.track = track
	return nil
}

func (p *branchPass) adopt(ctx context.Context, m *member, survey *branch.Survey) error {
	found := survey.Holds("")
	if len(m.track.Status.History) > 0 || found.Digest == "" {
		return nil
	}
	if found.Tag == "" {
		found.Tag = m.rules.Image.Tag
	}
	// Nothing will replace a digest that is the pin already, so that can wait for the end of the pass.
	adopt := func(track *v1alpha1.ImageTrack) {
		ledger.Enter(track, p.clock.Now(), ledger.Adopted{Tag: found.Tag, Digest: found.Digest})
	}
	if pin := m.track.Status.Pin; pin != nil && !survey.Outdated(pin) {
		m.notes = append(m.notes, adopt)
		return nil
	}
	return p.writeNow(ctx, m, adopt)
}

// respectUndo judges a change that took the delivered digest out of a file: a
// revert rejects it, and anything else is put right, though not for ever.
func (p *branchPass) respectUndo(ctx context.Context, m *member, survey *branch.Survey) error {
	git, pin := m.track.Status.Git, m.track.Status.Pin
	if git == nil || git.Commit == "" || git.Commit == p.tip.Commit {
		return nil
	}
	foreign := func(place branch.Place) bool {
		return place.Ref.Digest != git.Digest && (pin == nil || place.Ref.Digest != pin.Digest)
	}
	if git.Digest == "" || !slices.ContainsFunc(survey.Places, foreign) {
		return nil
	}

	commits, descends, err := p.clone.Since(ctx, git.Commit, p.tip.Commit)
	var replacements []image.Digest
	if descends {
		replacements, err = p.view.Replacements(m.claim, git.Commit, p.tip.Commit, git.Digest)
	}
	replacements = slices.DeleteFunc(replacements, func(digest image.Digest) bool { return askedFor(m, digest, commits) })
	var chosen image.Digest
	var reverted bool
	if err == nil {
		chosen, reverted, err = p.revertedTo(m, replacements, commits)
	}
	if m.unjudged = err != nil; m.unjudged {
		return err
	}
	if reverted {
		m.examined = true
		return p.writeNow(ctx, m, func(track *v1alpha1.ImageTrack) {
			why := fmt.Sprintf("it was reverted in branch %s by commit %.12s", p.tip.Branch, p.tip.Commit)
			ledger.Enter(track, p.clock.Now(), ledger.Reverted{To: chosen, Tag: cmp.Or(survey.Holds(chosen).Tag, git.Tag), From: git.Digest, Why: why})
			p.describe(m, track)
		})
	}
	if len(replacements) > 0 && m.pushes() && pin != nil && pin.Digest == git.Digest {
		return p.countRepin(m)
	}
	m.examined = true
	return nil
}

// askedFor reports whether a digest came by a commit or pull request of ours that status has missed.
func askedFor(m *member, digest image.Digest, commits []gitops.CommitInfo) bool {
	if digest == "" {
		return false
	}
	if request := ledger.OpenPullRequest(m.track); request != nil && request.Digest == digest {
		return true
	}
	for _, commit := range commits {
		if pinned := commitmsg.Pinned(commit.Message, m.claim.Track); pinned != "" && !revertMessage.MatchString(commit.Message) {
			return pinned == digest
		}
	}
	return false
}

// revertedTo picks the replacement that a person returned to, if they did: the
// newest earlier pin, else what a declared revert has put back.
func (p *branchPass) revertedTo(m *member, replacements []image.Digest, commits []gitops.CommitInfo) (chosen image.Digest, reverted bool, err error) {
	status := &m.track.Status
	unknown := slices.Clone(replacements)
	for _, entry := range status.History {
		if slices.Contains(replacements, entry.Digest) && ledger.IsRevert(m.track, status.Git.Digest, entry.Digest) {
			return entry.Digest, true, nil
		}
		unknown = slices.DeleteFunc(unknown, func(digest image.Digest) bool {
			return digest == entry.Digest || status.Pin != nil && digest == status.Pin.Digest
		})
	}
	if len(unknown) == 0 || m.track.Spec.Hold != "" {
		return "", false, nil
	}
	reverted, err = p.declaresRevert(m, commits)
	return slices.Max(unknown), reverted, err // A digest comes before the bare reference.
}

// declaresRevert tells a return to what the history lacks, such as the bare
// reference, from a regenerated manifest or a stray edit. The files look the same,
// so only the message of the commit that took the digest out can: it must say that
// it reverts, and name the delivery unless that was the oldest pin on record.
func (p *branchPass) declaresRevert(m *member, commits []gitops.CommitInfo) (bool, error) {
	git, history := m.track.Status.Git, m.track.Status.History
	if !slices.ContainsFunc(history, func(entry v1alpha1.HistoryEntry) bool { return entry.Digest == git.Digest }) {
		return false, nil
	}
	oldest := history[len(history)-1].Digest == git.Digest
	for _, commit := range commits {
		names := strings.Contains(commit.Message, git.Commit) || strings.Contains(commit.Message, git.Digest.Short())
		if len(commit.Parents) == 0 || !revertMessage.MatchString(commit.Message) || !oldest && !names {
			continue
		}
		replacements, err := p.view.Replacements(m.claim, commit.Parents[0], commit.Hash, git.Digest)
		switch {
		case errors.Is(err, gitops.ErrUnknownCommit):
			// It is on a side branch that began before the history that the clone holds.
			if names {
				return true, nil
			}
		case err != nil, len(replacements) > 0:
			return err == nil, err
		}
	}
	return false, nil
}

func (p *branchPass) countRepin(m *member) error {
	times, allowed := ledger.Repin(m.track.Status.Git.Repinned, p.clock.Now())
	if !allowed {
		// Status goes on naming the commit that delivered the pin, so each pass comes to this verdict.
		m.unjudged = true
		return fault.Error{Reason: v1alpha1.ReasonConflict, Message: fmt.Sprintf(
			"Something keeps removing the pin from branch %s: pin the source that the files are generated from, or stop the other writer, then request a reconcile", p.tip.Branch)}
	}
	m.repinned = times
	return nil
}
