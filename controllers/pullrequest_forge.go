package controllers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/proposal"
)

const (
	// A review changes a request's time of update, which forges round to seconds.
	// Approvals that were read sooner than this after an update may have missed one.
	updateResolution = 2 * time.Second
	// maxApprovalAge bounds how long a request stays frozen if a dismissal left that time alone.
	maxApprovalAge = 30 * time.Minute
	// What fails is tried again after a wait that doubles up to maxPace, and a forge
	// that is merely not ready is not reported before the wait has reached patience.
	maxPace  = 15 * time.Minute
	patience = 16 * time.Second
)

// forgeSession is a group's connection to a forge. What it remembers only saves requests.
type forgeSession struct {
	forge.Forge
	location forge.Location
	// clone is the current pass's, which has the token.
	clone    *gitops.Repository
	branches map[string]*proposalMemory

	// open is the current pass's one listing, once listed is true.
	open    []forge.Request
	listErr error
	listed  bool
}

// proposalMemory is what is remembered about one branch.
type proposalMemory struct {
	head    headMemory
	reviews reviewMemory
	failure failureMemory
	// leavingSince is when the forge first failed a track that no longer has git.pullRequest.
	leavingSince time.Time
}

type reviewMemory struct {
	number        int64
	updated       time.Time
	noticed, read time.Time
	approvals     []forge.Approval
}

type failureMemory struct {
	// attempt names what failed, and under which circumstances.
	attempt string
	err     error
	wait    time.Duration
	until   time.Time
}

// forget drops the memory of all branches but these, and ends the pass.
func (s *forgeSession) forget(but map[string]bool) {
	maps.DeleteFunc(s.branches, func(name string, _ *proposalMemory) bool { return !but[name] })
	s.clone, s.open, s.listErr, s.listed = nil, nil, nil, false
}

// connect finds the session for a spec among this pass's, else the previous pass's, else makes it.
func (r *proposalPass) connect(spec *v1alpha1.PullRequest, previous map[forge.Location]*forgeSession) error {
	location, err := forge.Locate(r.key.url, forge.Provider(spec.Provider), spec.APIURL)
	if err != nil {
		return err
	}
	session := r.forges[location]
	if session == nil {
		session = previous[location]
	}
	if session == nil {
		if session, err = r.newSession(location); err != nil {
			return err
		}
	}
	if session.branches[r.facts.Branch] == nil {
		session.branches[r.facts.Branch] = &proposalMemory{}
	}
	session.clone, r.forges[location] = r.clone, session
	r.session, r.memo = session, session.branches[r.facts.Branch]
	return nil
}

func (r *proposalPass) newSession(location forge.Location) (*forgeSession, error) {
	transport, err := r.guard.Transport(r.credentials.TLS())
	if err != nil {
		return nil, err
	}
	session := &forgeSession{location: location, branches: map[string]*proposalMemory{}}
	token := func(ctx context.Context) (string, error) { return session.clone.Token(ctx) }
	session.Forge, err = forge.New(location, forge.Options{Transport: transport, Token: token, User: r.clone.User()})
	return session, err
}

// observe gathers the facts, and asks the forge no more than they need.
func (r *proposalPass) observe(ctx context.Context, head string) error {
	f, s := &r.facts, r.session
	if head != "" {
		f.Head = &proposal.Head{Commit: head}
	} else if f.Dormant() {
		return nil
	}
	if !s.listed {
		s.open, s.listErr = s.ListOpen(ctx)
		s.listed = true
	}
	if s.listErr != nil {
		return s.listErr
	}
	if err := r.leaveOtherRepositories(ctx); err != nil {
		return err
	}
	request, err := r.findRequest(ctx)
	if err == nil && head != "" && (request != nil || !f.Dormant()) {
		err = r.readHead(ctx)
	}
	if err != nil || request == nil {
		return err
	}
	return r.take(ctx, *request, false)
}

// findRequest returns the branch's open request, else its last one if that matters.
func (r *proposalPass) findRequest(ctx context.Context) (*forge.Request, error) {
	f := &r.facts
	var found *forge.Request
	for i, request := range r.session.open {
		// Anyone may open a second request from the branch, to another base.
		if request.Branch == f.Branch && (found == nil || found.Base != f.Base && request.Base == f.Base) {
			found = &r.session.open[i]
		}
	}
	if number := f.OpenNumber(); number != 0 && (found == nil || found.Number != number) {
		if request, err := r.numbered(ctx, number); request != nil || err != nil {
			return request, err
		}
	}
	if found != nil || f.Dormant() {
		return found, nil
	}
	return r.session.LastClosed(ctx, f.Branch)
}

// numbered returns the request with a number, or nil unless it is one of the branch.
func (r *proposalPass) numbered(ctx context.Context, number int64) (*forge.Request, error) {
	if request, known := r.looked[number]; known {
		return request, nil
	}
	var request forge.Request
	var err error
	if i := slices.IndexFunc(r.session.open, func(open forge.Request) bool { return open.Number == number }); i >= 0 {
		request = r.session.open[i]
	} else if request, err = r.session.Get(ctx, number); err != nil && !errors.Is(err, forge.ErrNotFound) {
		return nil, err
	}
	if r.looked[number] = nil; request.Branch == r.facts.Branch {
		r.looked[number] = &request
	}
	return r.looked[number], nil
}

// reread asks the forge for the request and its approvals as they are now.
func (r *proposalPass) reread(ctx context.Context) error {
	request, err := r.session.Get(ctx, r.facts.Request.Number)
	if err != nil {
		return err
	}
	return r.take(ctx, request, true)
}

// take makes a request one of the facts, with what belongs to it.
func (r *proposalPass) take(ctx context.Context, request forge.Request, fresh bool) (err error) {
	var approvals []forge.Approval
	var closing *proposal.Record
	if request.State == forge.Open {
		approvals, err = r.approvals(ctx, request, fresh)
	} else {
		closing, err = r.recordOf(ctx, request.Head)
	}
	if err != nil {
		return err
	}
	f := &r.facts
	f.Request, f.Approvals, f.Closing, r.fresh = &request, approvals, closing, fresh
	if !slices.ContainsFunc(r.tracks, func(m *member) bool { return r.inGroup[m] && r.mayPropose(m) }) {
		// Its tracks have left, perhaps for another base branch.
		f.Base = request.Base
	}
	return nil
}

// approvals reads a request's approvals unless it has not changed since they were read.
func (r *proposalPass) approvals(ctx context.Context, request forge.Request, fresh bool) ([]forge.Approval, error) {
	memo, now := &r.memo.reviews, r.clock.Now()
	if memo.number != request.Number || !memo.updated.Equal(request.Updated) {
		*memo = reviewMemory{number: request.Number, updated: request.Updated, noticed: now}
	}
	mayHaveMissed := memo.read.Sub(memo.noticed) < updateResolution && now.Sub(memo.noticed) >= updateResolution
	if fresh || memo.read.IsZero() || mayHaveMissed || len(memo.approvals) > 0 && now.Sub(memo.read) > maxApprovalAge {
		approvals, err := r.session.Approvals(ctx, request.Number)
		if err != nil {
			return nil, err
		}
		memo.approvals, memo.read = approvals, now
	}
	return memo.approvals, nil
}

// paced runs an action unless it has lately failed under the same circumstances,
// so that a hundred requests that the forge refuses do not spend its rate limit.
func (r *proposalPass) paced(action string, run func() error) error {
	circumstances := []byte(action)
	for _, m := range r.facts.Members {
		circumstances = fmt.Append(circumstances, " ", m.Track.Generation, m.Track.Status.LastHandledReconcileAt)
		if m.Want != nil {
			circumstances = append(circumstances, m.Want.Digest...)
		}
	}
	attempt, failure, now := string(circumstances), &r.memo.failure, r.clock.Now()
	if failure.attempt != attempt || !now.Before(failure.until) {
		err := run()
		if !slices.ContainsFunc([]error{forge.ErrNotReady, forge.ErrRefused, forge.ErrExists, forge.ErrAuth, gitops.ErrRefused},
			func(kind error) bool { return errors.Is(err, kind) }) {
			if failure.attempt == attempt {
				*failure = failureMemory{}
			}
			return err
		}
		wait := time.Second
		if failure.attempt == attempt {
			wait = min(2*failure.wait, maxPace)
		}
		*failure = failureMemory{attempt: attempt, err: err, wait: wait, until: now.Add(wait)}
	}
	r.retryBy(failure.until)
	if failure.wait < patience && (errors.Is(failure.err, forge.ErrNotReady) || errors.Is(failure.err, forge.ErrExists)) {
		return errAgain
	}
	return failure.err
}

// retryBy asks for the next pass no later than a time.
func (r *proposalPass) retryBy(at time.Time) {
	if r.retryAt.IsZero() || at.Before(r.retryAt) {
		r.retryAt = at
	}
}
