package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/fault"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/proposal"
	"imagetrack.dev/imagetrack/internal/trackstore"
)

// maxSteps is more than the longest way to rest: withdrawing one request and opening the next.
const maxSteps = 12

// errAgain ends the work on a branch whose facts have been overtaken.
var errAgain = errors.New("the branch needs another look")

// proposalPass takes one proposal branch and its pull request through the steps
// that package proposal decides.
type proposalPass struct {
	*branchPass
	session *forgeSession
	memo    *proposalMemory
	// tracks are those that the branch may concern, oldest first, in whatever group or none.
	tracks []*member
	facts  proposal.Facts
	// inGroup holds the tracks for which this pass has read the base branch.
	inGroup map[*member]bool
	// fresh is true while the request and its approvals were read since anything was changed.
	fresh bool
	// looked holds the requests that were asked for by number. Nil is none of this branch.
	looked map[int64]*forge.Request
	// settled is true once status has recorded an ending, which may change the pins.
	settled bool
}

// propose opens, updates and closes the pull requests of the group's members.
func (p *branchPass) propose(ctx context.Context) {
	proposing := slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool {
		return m.track.Spec.Git.PullRequest == nil && ledger.OpenPullRequest(m.track) == nil
	})
	if len(proposing) == 0 {
		return
	}
	inGroup := make(map[*member]bool, len(p.members))
	for _, m := range p.members {
		inGroup[m] = true
	}
	byNamespace := map[string][]*member{}
	for _, m := range p.all {
		byNamespace[m.track.Namespace] = append(byNamespace[m.track.Namespace], m)
	}
	heads, done := p.clone.Branches(), map[string]bool{}
	previous := p.forges
	p.forges = map[forge.Location]*forgeSession{}
	visit := func(m *member, name string) {
		if done[name] || ctx.Err() != nil {
			return
		}
		done[name] = true
		r := &proposalPass{
			branchPass: p, inGroup: inGroup, looked: map[int64]*forge.Request{},
			facts: proposal.Facts{Branch: name, Base: p.tip.Branch, BaseCommit: p.tip.Commit},
		}
		r.run(ctx, m, byNamespace[m.track.Namespace], heads[name], previous)
	}
	// Status has room for one request, so a track leaves its old one first.
	for _, m := range proposing {
		if open := ledger.OpenPullRequest(m.track); open != nil && open.Branch != "" && open.Branch != p.branchOf(m) {
			visit(m, open.Branch)
		}
	}
	for _, m := range proposing {
		if name := p.branchOf(m); name != "" {
			visit(m, name)
		}
	}
	for _, session := range p.forges {
		session.forget(done)
	}
}

// proposeWithoutBase withdraws the requests for a base branch that has vanished.
func (p *branchPass) proposeWithoutBase(ctx context.Context, cause error) {
	p.tip = gitops.Tip{Branch: p.key.branch}
	for _, m := range p.members {
		m.err, m.want = cause, nil
		if git := m.track.Status.Git; git != nil {
			p.tip.Branch = cmp.Or(p.tip.Branch, git.Branch)
		}
	}
	p.propose(ctx)
}

// branchOf names the branch on which a track proposes. It is empty if there is
// none, or if the track's base branch is not known.
func (p *branchPass) branchOf(m *member) string {
	spec := m.track.Spec.Git
	base := spec.Branch
	if base == p.key.branch {
		base = p.tip.Branch
	} else if git := m.track.Status.Git; git != nil {
		base = cmp.Or(base, git.Branch)
	}
	if spec.PullRequest == nil || base == "" {
		return ""
	}
	return proposal.Branch(m.track, base)
}

func (r *proposalPass) run(ctx context.Context, first *member, neighbours []*member, head string, previous map[forge.Location]*forgeSession) {
	r.enlist(neighbours)
	err := r.connect(r.forgeSpec(first), previous)
	if err == nil {
		err = r.observe(ctx, head)
	}
	if err == nil {
		err = r.advance(ctx)
		rested, applied := err == nil, r.facts.AppliedExtras()
		if rested {
			applied, err = r.applyExtras(ctx, applied)
		}
		err = cmp.Or(r.report(ctx, applied, rested), err)
	}
	if errors.Is(err, errAgain) || errors.Is(err, gitops.ErrMoved) || errors.Is(err, trackstore.ErrOutdated) {
		r.again, err = true, nil
	}
	if err == nil {
		r.memo.leavingSince = time.Time{}
	}
	for _, m := range r.tracks {
		switch {
		case err == nil || !r.inGroup[m]:
		case m.track.Spec.Git.PullRequest == nil:
			m.err = cmp.Or(m.err, r.keepTrying(ctx, m, err))
		case m.err == nil:
			m.err = err
		}
	}
}

// enlist picks the branch's tracks: those that propose on it, and those that did.
func (r *proposalPass) enlist(neighbours []*member) {
	for _, m := range neighbours {
		recorded := (proposal.Member{Track: m.track}).Status(r.facts.Branch) != nil
		if recorded && ledger.OpenPullRequest(m.track) != nil || r.mayPropose(m) {
			r.tracks = append(r.tracks, m)
		}
	}
	r.describeMembers()
}

// mayPropose reports whether a track proposes on the branch, or could for all that is known.
func (r *proposalPass) mayPropose(m *member) bool {
	spec := m.track.Spec.Git.PullRequest
	if spec == nil || spec.Batch == "" && !proposal.NamedAfter(r.facts.Branch, m.track.Name) {
		return false
	}
	return cmp.Or(r.branchOf(m), proposal.Branch(m.track, r.tip.Branch)) == r.facts.Branch
}

// describeMembers brings the facts' members in line with the tracks.
func (r *proposalPass) describeMembers() {
	r.facts.Members = make([]proposal.Member, len(r.tracks))
	for i, m := range r.tracks {
		described := proposal.Member{
			Track: m.track, Left: m.track.DeletionTimestamp != nil || !r.mayPropose(m),
			Unknown: !r.inGroup[m] || r.view == nil || errors.Is(m.err, errUnrecorded),
		}
		if !described.Unknown {
			survey := r.view.Survey(m.claim)
			for _, place := range survey.Places {
				described.Places = append(described.Places, proposal.Place{File: place.Path, Tag: place.Ref.Tag, Digest: place.Ref.Digest})
			}
			pin, open := ledger.Deliverable(m.track), ledger.OpenPullRequest(m.track)
			elsewhere := open != nil && open.Branch != "" && open.Branch != r.facts.Branch
			if m.err == nil && m.want != nil && pin != nil && pin.Digest == m.want.Digest && !m.pushes() && !elsewhere && survey.Outdated(pin) {
				described.Want = pin
			}
		}
		r.facts.Members[i] = described
	}
}

// advance takes steps until the branch is at rest.
func (r *proposalPass) advance(ctx context.Context) error {
	for range maxSteps {
		step := proposal.Next(r.facts)
		if step.Action == proposal.Rest || r.inOthersHands() && step.Action != proposal.Settle {
			return nil
		}
		if r.settled && (step.Action == proposal.Push || step.Action == proposal.Create) {
			return errAgain
		}
		err := r.paced(string(step.Action), func() error {
			// The listing may be old by now, and approvals come from memory.
			if r.facts.Open() && !r.fresh {
				if err := r.reread(ctx); err != nil {
					return err
				}
				if again := proposal.Next(r.facts); again.Action != step.Action {
					return nil
				}
			}
			return r.perform(ctx, proposal.Next(r.facts))
		})
		if err != nil {
			return err
		}
	}
	return errAgain
}

// inOthersHands reports whether the branch belongs to another base branch, whose own pass looks after it.
func (r *proposalPass) inOthersHands() bool {
	return slices.ContainsFunc(r.tracks, func(m *member) bool {
		return r.mayPropose(m) && proposal.Branch(m.track, r.tip.Branch) != r.facts.Branch
	})
}

// report writes where the request stands into its tracks. With rested, that includes what holds them up.
func (r *proposalPass) report(ctx context.Context, applied proposal.Extras, rested bool) error {
	for i, m := range r.tracks {
		described := r.facts.Members[i]
		if !r.inGroup[m] && (described.Left || !r.facts.Holds(described)) {
			continue
		}
		open := ledger.OpenPullRequest(m.track)
		err := r.store(ctx, m, func(track *v1alpha1.ImageTrack) {
			if !r.inOthersHands() {
				r.facts.Report(described, track, applied)
			} else if open := ledger.OpenPullRequest(track); described.Left && open != nil && open.Branch == r.facts.Branch {
				track.Status.Git.PullRequest = nil
			}
		})
		if err != nil {
			return err
		}
		if open != nil && ledger.OpenPullRequest(m.track) == nil && r.facts.Strands(described) {
			r.branchPass.tracks.Tell(ctx, m.track, ledger.LeftOpen(open.URL, errEdited.Error()))
		}
		if obstacle := r.facts.Obstacle(described); rested && obstacle != nil && r.inGroup[m] && m.err == nil {
			m.err = fault.Error(*obstacle)
		}
	}
	return nil
}

// store writes a track's status at once. A track that has gone needs none.
func (r *proposalPass) store(ctx context.Context, m *member, change func(*v1alpha1.ImageTrack)) error {
	before := m.track
	err := r.writeNow(ctx, m, change)
	r.again = r.again || concernsGit(before, m.track)
	if before.DeletionTimestamp != nil {
		return trackstore.IgnoreOutdated(err)
	}
	return err
}
