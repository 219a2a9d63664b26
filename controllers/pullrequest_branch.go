package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/branch"
	"imagetrack.dev/imagetrack/internal/commitmsg"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/proposal"
)

// headMemory is a branch's tip, and the base commit for which Conflicts holds.
type headMemory struct {
	proposal.Head
	files  []string
	judged string
}

// readHead learns whose commit the branch's tip is and, if ours, whether it still merges.
func (r *proposalPass) readHead(ctx context.Context) error {
	memo := &r.memo.head
	if commit := r.facts.Head.Commit; memo.Commit != commit {
		head, err := r.readCommit(ctx, commit)
		if errors.Is(err, gitops.ErrUnknownCommit) {
			if err = r.fetchHead(ctx); err == nil {
				head, err = r.readCommit(ctx, commit)
			}
		}
		if err != nil {
			return err
		}
		*memo = head
	}
	if memo.Record != nil && r.tip.Commit != "" && memo.judged != r.tip.Commit {
		conflicts, err := r.conflicts(ctx, memo)
		if err != nil {
			return err
		}
		memo.Conflicts, memo.judged = conflicts, r.tip.Commit
	}
	r.facts.Head = new(memo.Head)
	return nil
}

func (r *proposalPass) fetchHead(ctx context.Context) error {
	tip, err := r.clone.Fetch(ctx, r.facts.Branch)
	if errors.Is(err, gitops.ErrBranchNotFound) || err == nil && tip.Commit != r.facts.Head.Commit {
		return errAgain
	}
	return err
}

// recordOf returns what a commit proposes, if it is ours and the clone has it.
func (r *proposalPass) recordOf(ctx context.Context, commit string) (*proposal.Record, error) {
	if commit == r.memo.head.Commit {
		return r.memo.head.Record, nil
	}
	head, err := r.readCommit(ctx, commit)
	if err != nil {
		// A commit that no branch leads to may be out of reach. The body tells instead.
		return nil, ctx.Err()
	}
	return head.Record, nil
}

func (r *proposalPass) readCommit(ctx context.Context, commit string) (headMemory, error) {
	head := headMemory{Head: proposal.Head{Commit: commit}}
	info, err := r.clone.ReadCommit(commit)
	if err != nil || len(info.Parents) != 1 || !proposal.Stamped(info.Message) {
		return head, err
	}
	content := proposal.Content{Parent: info.Parents[0], Files: map[string][]byte{}}
	if _, _, err := r.clone.Since(ctx, content.Parent, commit); err != nil {
		return head, err
	}
	changes, err := r.clone.Diff(content.Parent, commit)
	if err != nil {
		return head, err
	}
	for _, change := range changes {
		if change.Old == "" || change.New == "" {
			return head, nil // We neither add nor remove files.
		}
		if content.Files[change.Path], err = r.clone.Read(change.New, edit.MaxFileSize); errors.Is(err, gitops.ErrTooLarge) {
			return head, nil
		} else if err != nil {
			return head, err
		}
		head.files = append(head.files, change.Path)
	}
	head.Record, head.Parent, head.judged = proposal.FromCommit(commit, info.Message, content), content.Parent, content.Parent
	return head, nil
}

// conflicts reports whether our commit must be rebuilt to merge into the base branch's tip.
func (r *proposalPass) conflicts(ctx context.Context, head *headMemory) (bool, error) {
	// Mostly the base has moved a little, and elsewhere.
	if changes, descends, err := r.changesSince(ctx, head.judged, head.files); err != nil || descends && len(changes) == 0 {
		return head.Conflicts, err
	}
	theirs, descends, err := r.changesSince(ctx, head.Parent, head.files)
	if err != nil || !descends {
		// The request would bring back the commits that a force-push dropped.
		return true, err
	}
	ours, err := r.clone.Diff(head.Parent, head.Commit)
	if errors.Is(err, gitops.ErrUnknownCommit) {
		if err = r.fetchHead(ctx); err == nil {
			ours, err = r.clone.Diff(head.Parent, head.Commit)
		}
	}
	if err != nil {
		return false, err
	}
	for _, our := range ours {
		if i := slices.IndexFunc(theirs, func(their gitops.FileChange) bool { return their.Path == our.Path }); i >= 0 {
			if collide, err := r.collide(our, theirs[i]); collide || err != nil {
				return collide, err
			}
		}
	}
	return false, nil
}

// changesSince lists what the base branch has done to some files since a commit.
func (r *proposalPass) changesSince(ctx context.Context, commit string, files []string) (changes []gitops.FileChange, descends bool, err error) {
	if _, descends, err = r.clone.Since(ctx, commit, r.tip.Commit); descends {
		changes, err = r.clone.Diff(commit, r.tip.Commit)
	}
	return slices.DeleteFunc(changes, func(c gitops.FileChange) bool { return !slices.Contains(files, c.Path) }), descends, err
}

func (r *proposalPass) collide(our, their gitops.FileChange) (bool, error) {
	if their.New == "" {
		return true, nil
	}
	var versions [3][]byte
	for i, blob := range []string{our.Old, our.New, their.New} {
		var err error
		if versions[i], err = r.clone.Read(blob, edit.MaxFileSize); errors.Is(err, gitops.ErrTooLarge) {
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	return proposal.Collide(versions[0], versions[1], versions[2]), nil
}

// errDropped means that a wanted pin could not be written, and is no longer among the facts.
var errDropped = errors.New("a pin was dropped")

// build commits a record's pins on the base branch's tip.
func (r *proposalPass) build(record *proposal.Record) (headMemory, error) {
	pins := map[*branch.Claim]*v1alpha1.Pin{}
	var style *commitStyle
	var badStyle error
	for _, m := range r.tracks {
		if pin, holds := record.Pin(m.track.Name); holds {
			if err := r.carry(m, pin); err != nil {
				return headMemory{}, err
			}
			pins[m.claim] = &v1alpha1.Pin{Tag: pin.Tag, Digest: pin.Digest}
		}
		if r.inGroup[m] && m.badStyle == nil {
			style = cmp.Or(style, &m.style)
		}
		badStyle = cmp.Or(badStyle, m.badStyle)
	}
	if style == nil {
		return headMemory{}, cmp.Or(badStyle, errAgain)
	}
	edited, err := r.view.Edit(pins)
	if err != nil {
		return headMemory{}, err
	}
	for i, m := range r.tracks {
		if place, refused := edited.Refused[m.claim]; refused && r.facts.Members[i].Want != nil {
			m.err = leftAlone(place)
			r.describeMembers()
			return headMemory{}, errDropped
		}
	}
	message, err := commitmsg.Render(style.template, r.facts.CommitPins(record.Pins))
	if err != nil {
		return headMemory{}, err
	}
	message = record.Stamp(message, proposal.Content{Parent: r.tip.Commit, Files: edited.Files})
	if record.Commit, err = r.commitFiles(*style, edited.Files, message); err != nil {
		return headMemory{}, err
	}
	head := headMemory{Head: proposal.Head{Commit: record.Commit, Record: record, Parent: r.tip.Commit}, judged: r.tip.Commit}
	for path := range edited.Files {
		head.files = append(head.files, path)
	}
	return head, nil
}

// carry makes the view cover a pin that stays in a request while its track takes
// no part, and whose spec may be invalid or follow another image by now.
func (r *proposalPass) carry(m *member, pin proposal.Pin) error {
	if !r.inGroup[m] && (m.claim == nil || m.rules.ID() != pin.Image) {
		ref, err := image.Parse(pin.Image)
		if err != nil {
			return err
		}
		tags := []string{pin.Tag}
		if git := m.track.Status.Git; git != nil {
			tags = append(tags, git.Tag)
		}
		m.claim = &branch.Claim{
			Track: m.track.Namespace + "/" + m.track.Name, Paths: m.track.Spec.Git.Paths,
			Target: edit.Target{Repository: ref.Repository, Follows: func(tag string) bool { return slices.Contains(tags, tag) }},
		}
	}
	if r.view.Survey(m.claim) != nil {
		return nil
	}
	m.carried = true
	view := r.view
	if err := r.look(); err != nil {
		r.view = view
		return err
	}
	return nil
}
