package controllers

import (
	"context"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// propose opens, updates and closes the pull requests of the group's members.
func (p *branchPass) propose(context.Context) {
	for _, m := range p.members {
		if m.err == nil && m.track.Spec.Git.PullRequest != nil {
			m.err = fault{Reason: v1alpha1.ReasonInvalidSpec, Message: "This build cannot open pull requests"}
		}
	}
}
