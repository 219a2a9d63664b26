package pullrequest

import (
	"context"
	"errors"
	"slices"
	"time"

	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/internal/proposal"
)

const (
	// A review changes a request's time of update, which forges round to seconds.
	// Approvals that were read sooner than this after an update may have missed one.
	updateResolution = 2 * time.Second
	// maxApprovalAge bounds how long a request stays frozen if a dismissal left that time alone.
	maxApprovalAge = 30 * time.Minute
)

type reviewMemory struct {
	number        int64
	updated       time.Time
	noticed, read time.Time
	approvals     []forge.Approval
}

// observe gathers the facts, and asks the forge no more than they need.
func (v *visit) observe(ctx context.Context, head string) error {
	f, s := &v.facts, v.session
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
	if err := v.leaveOtherRepositories(ctx); err != nil {
		return err
	}
	request, err := v.findRequest(ctx)
	if err == nil && head != "" && (request != nil || !f.Dormant()) {
		err = v.readHead(ctx)
	}
	if err != nil || request == nil {
		return err
	}
	return v.take(ctx, *request, false)
}

// findRequest returns the branch's open request, else its last one if that matters.
func (v *visit) findRequest(ctx context.Context) (*forge.Request, error) {
	f := &v.facts
	var found *forge.Request
	for i, request := range v.session.open {
		// Anyone may open a second request from the branch, to another base.
		if request.Branch == f.Branch && (found == nil || found.Base != f.Base && request.Base == f.Base) {
			found = &v.session.open[i]
		}
	}
	if number := f.OpenNumber(); number != 0 && (found == nil || found.Number != number) {
		if request, err := v.numbered(ctx, number); request != nil || err != nil {
			return request, err
		}
	}
	if found != nil || f.Dormant() {
		return found, nil
	}
	return v.session.LastClosed(ctx, f.Branch)
}

// numbered returns the request with a number, or nil unless it is one of the branch.
func (v *visit) numbered(ctx context.Context, number int64) (*forge.Request, error) {
	if request, known := v.looked[number]; known {
		return request, nil
	}
	var request forge.Request
	var err error
	if i := slices.IndexFunc(v.session.open, func(open forge.Request) bool { return open.Number == number }); i >= 0 {
		request = v.session.open[i]
	} else if request, err = v.session.Get(ctx, number); err != nil && !errors.Is(err, forge.ErrNotFound) {
		return nil, err
	}
	v.looked[number] = nil
	if request.Branch == v.facts.Branch {
		v.looked[number] = &request
	}
	return v.looked[number], nil
}

// reread asks the forge for the request and its approvals as they are now.
func (v *visit) reread(ctx context.Context) error {
	request, err := v.session.Get(ctx, v.facts.Request.Number)
	if err != nil {
		return err
	}
	return v.take(ctx, request, true)
}

// take makes a request one of the facts, with what belongs to it.
func (v *visit) take(ctx context.Context, request forge.Request, fresh bool) (err error) {
	var approvals []forge.Approval
	var closing *proposal.Record
	if request.State == forge.Open {
		approvals, err = v.approvals(ctx, request, fresh)
	} else {
		closing, err = v.recordOf(ctx, request.Head)
	}
	if err != nil {
		return err
	}
	f := &v.facts
	f.Request, f.Approvals, f.Closing, v.fresh = &request, approvals, closing, fresh
	if !slices.ContainsFunc(v.parties, func(p *Party) bool { return p.InGroup && v.mayPropose(p) }) {
		// Its tracks have left, perhaps for another base branch.
		f.Base = request.Base
	}
	return nil
}

// approvals reads a request's approvals unless it has not changed since they were read.
func (v *visit) approvals(ctx context.Context, request forge.Request, fresh bool) ([]forge.Approval, error) {
	memo, now := &v.memo.reviews, time.Now()
	if memo.number != request.Number || !memo.updated.Equal(request.Updated) {
		*memo = reviewMemory{number: request.Number, updated: request.Updated, noticed: now}
	}
	mayHaveMissed := memo.read.Sub(memo.noticed) < updateResolution && now.Sub(memo.noticed) >= updateResolution
	if fresh || memo.read.IsZero() || mayHaveMissed || len(memo.approvals) > 0 && now.Sub(memo.read) > maxApprovalAge {
		approvals, err := v.session.Approvals(ctx, request.Number)
		if err != nil {
			return nil, err
		}
		memo.approvals, memo.read = approvals, now
	}
	return memo.approvals, nil
}
