package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/branch"
	"imagetrack.dev/imagetrack/internal/fault"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/schedule"
)

// errStaleCredentials asks for another pass with the Secrets read anew.
var errStaleCredentials = errors.New("the credentials may have been rotated")

// errUnrecorded marks a status write that failed, which says nothing about the repository.
var errUnrecorded = errors.New("status was not written")

// maxRaces is how many lost races a pass recomputes before it lets others have a turn.
const maxRaces = 10

// branchPass brings one branch in line with the pins of one group.
type branchPass struct {
	*gitReconciler
	*group
	repository string
	memory     *repositoryMemory
	// all are the repository's tracks, oldest first, in whatever group or none.
	all []*member
	// final is true if no other group's pass follows.
	final bool

	clone *gitops.Repository
	tip   gitops.Tip
	// view is the branch at tip. It is nil if the branch could not be read.
	view *branch.View
	// again asks for the next pass soon.
	again bool
	// retryAt is when something that the forge was not ready for is next worth trying.
	retryAt time.Time
	forges  map[forge.Location]*forgeSession
}

func (p *branchPass) run(ctx context.Context) error {
	err := p.err
	if err == nil {
		err = p.sync(ctx)
	}
	for _, m := range p.members {
		if m.err == nil {
			m.err = err
		}
		if !p.fresh && mayBeRotated(m.err) {
			return errStaleCredentials
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return p.record(ctx)
}

func mayBeRotated(err error) bool {
	return errors.Is(err, gitops.ErrAuth) || errors.Is(err, gitops.ErrRepositoryNotFound) || errors.Is(err, gitops.ErrHostKey) ||
		errors.Is(err, forge.ErrAuth)
}

// sync returns the faults that concern the whole group.
func (p *branchPass) sync(ctx context.Context) (err error) {
	if p.clone, err = p.clones.Open(ctx, p.key.url, p.credentials); err != nil {
		return err
	}
	defer p.clone.Close()

	for race := 1; ; race++ {
		if err := p.fetch(ctx); err != nil {
			if errors.Is(err, gitops.ErrBranchNotFound) {
				p.proposeWithoutBase(ctx, err)
			}
			return err
		}
		for _, m := range p.members {
			m.want, m.notes, m.repinned = nil, nil, nil
			m.err = cmp.Or(p.examine(ctx, m), m.badStyle)
		}
		if err := p.push(ctx); !errors.Is(err, gitops.ErrMoved) {
			if err == nil {
				p.propose(ctx)
			}
			return err
		}
		if p.again = race == maxRaces; p.again {
			p.view = nil
			return nil
		}
		// Two writers that retried in step would collide again.
		if err := schedule.Sleep(ctx, rand.N(time.Duration(race)*10*time.Millisecond)); err != nil {
			return err
		}
	}
}

func (p *branchPass) fetch(ctx context.Context) (err error) {
	p.view = nil
	if p.tip, err = p.clone.Fetch(ctx, p.key.branch); err != nil {
		return err
	}
	return p.look()
}

// look indexes the branch at tip.
func (p *branchPass) look() (err error) {
	inGroup := make(map[*member]bool, len(p.members))
	for _, m := range p.members {
		inGroup[m] = true
	}
	var claims []*branch.Claim
	for _, m := range p.all {
		// Any other track counts only if it has found references here, which proves that it may read them.
		git := m.track.Status.Git
		if inGroup[m] || m.carried || m.claim != nil && git != nil && git.Branch == p.tip.Branch && len(git.Files) > 0 {
			claims = append(claims, m.claim)
		}
	}
	if p.memory.indexes[p.tip.Branch] == nil {
		p.memory.indexes[p.tip.Branch] = branch.NewIndex()
	}
	p.view, err = p.memory.indexes[p.tip.Branch].View(p.clone, p.tip.Commit, claims)
	return err
}

// examine works out what a member wants from the branch, after recording what a person has done there.
func (p *branchPass) examine(ctx context.Context, m *member) error {
	survey := p.view.Survey(m.claim)
	if m.track.DeletionTimestamp != nil {
		return nil
	}
	if err := unusable(m.track, survey, p.tip.Branch); err != nil {
		return err
	}
	if err := p.adopt(ctx, m, survey); err != nil {
		return err
	}
	if err := p.respectUndo(ctx, m, survey); err != nil {
		return err
	}
	if pin := ledger.Deliverable(m.track); pin != nil && m.badStyle == nil && ledger.Prepared(m.track, pin.Digest) {
		m.want = pin
	}
	return nil
}

// unusable says why a track has no place for its pin.
func unusable(track *v1alpha1.ImageTrack, survey *branch.Survey, branchName string) error {
	switch {
	case survey.MissingPath != "":
		return fault.Error{Reason: v1alpha1.ReasonPathNotFound, Message: fmt.Sprintf(
			"Branch %s has no YAML, JSON or Dockerfile at %q: correct git.paths, which start at the repository's root", branchName, survey.MissingPath)}
	case len(survey.Places) > 0:
		return nil
	case survey.Lost != nil:
		return conflict(survey.Lost)
	case len(survey.Skipped) > 0:
		return leftAlone(survey.Skipped[0])
	default:
		return fault.Error{Reason: v1alpha1.ReasonNoMatch, Message: fmt.Sprintf(
			"No file in branch %s refers to %s: add a reference with a tag that the track follows, or correct spec.image or git.paths", branchName, track.Spec.Image)}
	}
}

func conflict(loss *branch.Loss) error {
	return fault.Error{Reason: v1alpha1.ReasonConflict, Message: fmt.Sprintf(
		"%s:%d belongs to the older track %s: delete one of the two, or keep them apart with git.paths", loss.Path, loss.Line, loss.To)}
}

func leftAlone(place v1alpha1.SkippedPlace) error {
	return fault.Error{Reason: v1alpha1.ReasonNoMatch, Message: fmt.Sprintf("%s:%d was left alone: %s", place.File, place.Line, place.Message)}
}
