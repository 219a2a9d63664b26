package forge_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/test/lab"
)

const gitLabUserID = 7

// startGitLab stands in for a self-managed GitLab with the project in a subgroup.
func startGitLab(t *testing.T) *standIn {
	t.Helper()
	return startStandIn(t, forge.GitLab, "company/team/deploy", func(s *standIn, mux *http.ServeMux) {
		const merges = " /api/v4/projects/company%2Fteam%2Fdeploy/merge_requests"
		g := gitLabAPI{s}
		mux.HandleFunc("GET"+merges, g.list)
		mux.HandleFunc("POST"+merges, g.create)
		mux.HandleFunc("GET"+merges+"/{number}", s.withPull(func(w http.ResponseWriter, r *http.Request, p *pull) {
			reply(w, r, http.StatusOK, g.view(p))
		}))
		mux.HandleFunc("PUT"+merges+"/{number}", s.withPull(g.edit))
		mux.HandleFunc("GET"+merges+"/{number}/approvals", s.withPull(g.approvals))
		mux.HandleFunc("PUT"+merges+"/{number}/merge", s.withPull(g.accept))
		mux.HandleFunc("POST"+merges+"/{number}/cancel_merge_when_pipeline_succeeds", s.withPull(g.cancel))
		mux.HandleFunc("GET /api/v4/users", func(w http.ResponseWriter, r *http.Request) {
			users := []gitlab.BasicUser{}
			if r.FormValue("username") == lab.GiteaAdmin {
				users = append(users, gitlab.BasicUser{ID: gitLabUserID, Username: lab.GiteaAdmin})
			}
			reply(w, r, http.StatusOK, users)
		})
	})
}

type gitLabAPI struct{ *standIn }

func (gitLabAPI) view(p *pull) gitlab.BasicMergeRequest {
	view := gitlab.BasicMergeRequest{
		ID: int64(1000 + p.number), IID: int64(p.number), Title: p.title, Description: p.body, SHA: p.head,
		State: strings.Replace(string(p.state), "open", "opened", 1), SourceBranch: p.branch, TargetBranch: p.base,
		WebURL:          fmt.Sprint("https://gitlab.example.com/company/team/deploy/-/merge_requests/", p.number),
		SourceProjectID: 1, TargetProjectID: 1, MergeWhenPipelineSucceeds: p.autoMerge,
	}
	if p.state == forge.Merged {
		view.SquashCommitSHA = squashCommit
	}
	if p.fork {
		view.SourceProjectID = 2
	}
	return view
}

func (g gitLabAPI) list(w http.ResponseWriter, r *http.Request) {
	var views []gitlab.BasicMergeRequest
	for _, p := range g.pulls {
		view := g.view(p)
		if slices.Contains([]string{"", "all", view.State}, r.FormValue("state")) &&
			slices.Contains([]string{"", p.branch}, r.FormValue("source_branch")) {
			views = append(views, view)
		}
	}
	if r.FormValue("sort") != "asc" {
		slices.Reverse(views)
	}
	items, next := page(r, views, 20)
	if next != 0 {
		w.Header().Set("X-Next-Page", strconv.Itoa(next))
	}
	reply(w, r, http.StatusOK, items)
}

func (g gitLabAPI) create(w http.ResponseWriter, r *http.Request) {
	type messages map[string][]string
	switch in := decode[gitlab.CreateMergeRequestOptions](r); {
	case g.branches[*in.SourceBranch] == "":
		reply(w, r, http.StatusBadRequest, map[string]messages{"message": {"source_branch": {"does not exist"}}})
	case g.hasOpen(*in.SourceBranch):
		reply(w, r, http.StatusConflict, messages{"message": {"Another open merge request already exists for this source branch"}})
	default:
		reply(w, r, http.StatusCreated,
			g.view(g.add(pull{branch: *in.SourceBranch, base: *in.TargetBranch, title: *in.Title, body: *in.Description})))
	}
}

func (g gitLabAPI) edit(w http.ResponseWriter, r *http.Request, p *pull) {
	in := decode[struct {
		Title, Description *string
		StateEvent         string  `json:"state_event"`
		AddLabels          string  `json:"add_labels"`
		ReviewerIDs        []int64 `json:"reviewer_ids"`
	}](r)
	if in.Title != nil {
		p.title = *in.Title
	}
	if in.Description != nil {
		p.body = *in.Description
	}
	if in.StateEvent == "close" {
		p.state = forge.Closed
	}
	if slices.Contains(in.ReviewerIDs, gitLabUserID) {
		p.reviewers = []string{lab.GiteaAdmin}
	}
	p.labels = addAll(p.labels, strings.Split(in.AddLabels, ",")...)
	reply(w, r, http.StatusOK, g.view(p))
}

func (gitLabAPI) approvals(w http.ResponseWriter, r *http.Request, p *pull) {
	state := gitlab.MergeRequestApprovals{Approved: true} // no approval is required
	if n := len(p.reviews); n > 0 && p.reviews[n-1].approves {
		state.ApprovedBy = []*gitlab.MergeRequestApproverUser{{User: &gitlab.BasicUser{Username: lab.GiteaAdmin}}}
	}
	reply(w, r, http.StatusOK, state)
}

func (g gitLabAPI) accept(w http.ResponseWriter, r *http.Request, p *pull) {
	in := decode[struct {
		SHA       string `json:"sha"`
		AutoMerge bool   `json:"auto_merge"`
	}](r)
	switch {
	case !p.prepared, g.blocked(p) && !in.AutoMerge:
		p.prepared = true
		reply(w, r, http.StatusMethodNotAllowed, message{"405 Method Not Allowed"})
		return
	case in.SHA != "" && in.SHA != p.head:
		reply(w, r, http.StatusConflict, message{"SHA does not match HEAD of source branch"})
		return
	case g.blocked(p):
		p.autoMerge = true
	default:
		p.state = forge.Merged
	}
	reply(w, r, http.StatusOK, g.view(p))
}

func (g gitLabAPI) cancel(w http.ResponseWriter, r *http.Request, p *pull) {
	if !p.autoMerge {
		reply(w, r, http.StatusNotAcceptable, message{"Can't cancel the automatic merge"})
		return
	}
	p.autoMerge = false
	reply(w, r, http.StatusCreated, g.view(p))
}
