package controllers

import (
	"context"
	"errors"
	"slices"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/internal/branch"
	"imagetrack.dev/imagetrack/internal/commitmsg"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/metrics"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

// maxSplits bounds how often a pass halves a refused commit to find the pins that the server accepts.
const maxSplits = 4

// pushes reports whether the member's pin goes straight to the base branch.
func (m *member) pushes() bool {
	request := m.track.Spec.Git.PullRequest
	return request == nil || request.Rollback == v1alpha1.RollbackPush && ledger.IsReturn(m.track)
}

// push delivers the wanted pins in one commit for each commit style. It returns
// gitops.ErrMoved after a lost race.
func (p *branchPass) push(ctx context.Context) error {
	var batches [][]*member
	for _, m := range p.members {
		if m.err != nil || m.want == nil || !m.pushes() || !p.view.Survey(m.claim).Outdated(m.want) {
			continue
		}
		if i := slices.IndexFunc(batches, func(b []*member) bool { return b[0].style == m.style }); i >= 0 {
			batches[i] = append(batches[i], m)
		} else {
			batches = append(batches, []*member{m})
		}
	}
	for splits := 0; len(batches) > 0; batches = batches[1:] {
		batch := batches[0]
		switch err := p.pushBatch(ctx, batch); {
		case errors.Is(err, gitops.ErrMoved) || p.view == nil:
			return err
		case errors.Is(err, gitops.ErrRefused) && len(batch) > 1 && splits < maxSplits:
			splits++
			batches = append(batches, batch[:len(batch)/2], batch[len(batch)/2:])
		case err != nil:
			for _, m := range batch {
				m.err = err
			}
		}
	}
	return nil
}

func (p *branchPass) pushBatch(ctx context.Context, batch []*member) error {
	pins := make(map[*member]*v1alpha1.Pin, len(batch))
	for _, m := range batch {
		pins[m] = m.want
	}
	commit, changes, err := p.commit(batch, pins)
	if errors.Is(err, gitops.ErrNoChange) {
		return nil
	} else if err != nil {
		return err
	}
	if err := p.pushRef(ctx, gitops.Update{Branch: p.tip.Branch, Old: p.tip.Commit, New: commit}); err != nil {
		return err
	}
	p.notePace(ctx, len(batch))
	for _, m := range batch {
		if _, changed := changes[m.claim]; changed {
			m.pushed = m.want
		}
	}
	p.tip.Commit = commit
	return p.look()
}

// pushRef pushes, and counts the result.
func (p *branchPass) pushRef(ctx context.Context, update gitops.Update) error {
	err := p.clone.Push(ctx, update)
	switch {
	case err == nil:
		p.metrics.Push(metrics.PushSucceeded)
	case errors.Is(err, gitops.ErrMoved):
		p.metrics.Push(metrics.PushRaced)
	default:
		p.metrics.Push(metrics.PushFailed)
	}
	return err
}

// notePace tells the pace whether more pins arrived while these were being pushed.
func (p *branchPass) notePace(ctx context.Context, pushed int) {
	tracks, _ := p.tracks.List(ctx, "", trackstore.ByGitRepository, p.repository) // The pass has just listed them.
	backlog := branch.BacklogOf(tracks)
	p.memory.pace.Committed(backlog.Ready+backlog.Coming > pushed, p.clock.Now())
}

// commit makes one commit on the tip with the members' pins, in the first
// member's style, and returns it with what each pin changed. A member whose
// file does not pass the editor's check gets that as its error.
func (p *branchPass) commit(members []*member, pins map[*member]*v1alpha1.Pin) (string, map[*branch.Claim]branch.Change, error) {
	byClaim := make(map[*branch.Claim]*v1alpha1.Pin, len(pins))
	for m, pin := range pins {
		byClaim[m.claim] = pin
	}
	edited, err := p.view.Edit(byClaim)
	if err != nil {
		return "", nil, err
	}
	var described []commitmsg.Pin
	for _, m := range members {
		if place, refused := edited.Refused[m.claim]; refused {
			m.err = leftAlone(place)
		}
		if change, changed := edited.Changes[m.claim]; changed {
			described = append(described, m.describeChange(pins[m], change))
		}
	}
	if len(described) == 0 {
		return "", nil, gitops.ErrNoChange
	}
	style := members[0].style
	message, err := commitmsg.Render(style.template, described)
	if err != nil {
		return "", nil, err
	}
	hash, err := p.commitFiles(style, edited.Files, message)
	return hash, edited.Changes, err
}

// commitFiles makes a commit on the tip.
func (p *branchPass) commitFiles(style commitStyle, files map[string][]byte, message string) (string, error) {
	commit := gitops.NewCommit{Parent: p.tip.Commit, Files: files, Message: message, Author: style.author, When: p.clock.Now()}
	if style.signer != nil {
		commit.Signer = style.signer
	}
	return p.clone.Commit(commit)
}

func (m *member) describeChange(pin *v1alpha1.Pin, change branch.Change) commitmsg.Pin {
	described := commitmsg.Pin{
		Track: m.claim.Track, Image: m.rules.Image.Name, Files: change.Files,
		Tag: pin.Tag, Digest: pin.Digest, OldTag: change.Old.Tag, OldDigest: change.Old.Digest,
		Version: pin.Version, Revision: pin.Revision, Source: pin.Source,
		Rollback: ledger.IsReturn(m.track) && pin.Digest != ledger.DeliveredDigest(m.track),
	}
	if pin.Created != nil {
		described.Created = pin.Created.Time
	}
	return described
}
