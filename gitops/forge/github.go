package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

const gitHubPageSize = 100

// gitHub is a repository on GitHub or GitHub Enterprise.
type gitHub struct {
	client      *github.Client
	owner, name string
	graphQL     string
}

func newGitHub(location Location, httpClient *http.Client) (Forge, error) {
	client, err := github.NewClient(github.WithHTTPClient(httpClient), github.WithURLs(new(location.API+"/"), nil),
		github.WithDisableRateLimitCheck())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLocation, err)
	}
	owner, name, _ := strings.Cut(location.Path, "/")
	return &gitHub{client: client, owner: owner, name: name, graphQL: strings.TrimSuffix(location.API, "/v3") + "/graphql"}, nil
}

func fromGitHub(pull *github.PullRequest) Request {
	request := Request{
		Number: int64(pull.GetNumber()), URL: pull.GetHTMLURL(), State: Open, Title: pull.GetTitle(), Body: pull.GetBody(),
		Base: pull.GetBase().GetRef(), Head: pull.GetHead().GetSHA(), Updated: pull.GetUpdatedAt().Time,
	}
	if pull.GetHead().GetRepo().GetID() == pull.GetBase().GetRepo().GetID() {
		request.Branch = pull.GetHead().GetRef()
	}
	switch {
	case pull.MergedAt != nil: // a listing has no "merged"
		request.State, request.Merge = Merged, pull.GetMergeCommitSHA()
	case pull.GetState() == "closed":
		request.State = Closed
	}
	return request
}

// gitHubPages lists to the end. It also looks beyond a full page, because the
// answer that a page is unchanged need not repeat its Link header.
func gitHubPages[T any](fetch func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	return allPages(func(page int) ([]T, bool, error) {
		items, response, err := fetch(github.ListOptions{Page: page, PerPage: gitHubPageSize})
		more := err == nil && (response.NextPage != 0 || len(items) == gitHubPageSize)
		return items, more, err
	})
}

func (g *gitHub) ListOpen(ctx context.Context) ([]Request, error) {
	pulls, err := gitHubPages(func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		return g.client.PullRequests.List(ctx, g.owner, g.name,
			&github.PullRequestListOptions{State: "open", Sort: "created", Direction: "asc", ListOptions: page})
	})
	return own(pulls, fromGitHub), failed(actionList, err)
}

func (g *gitHub) LastClosed(ctx context.Context, branch string) (*Request, error) {
	pulls, _, err := g.client.PullRequests.List(ctx, g.owner, g.name, &github.PullRequestListOptions{
		// Without the owner, GitHub ignores the filter.
		Head: g.owner + ":" + branch, State: "closed", Sort: "created", Direction: "desc", ListOptions: github.ListOptions{PerPage: 10},
	})
	return lastClosed(own(pulls, fromGitHub), branch), failed(actionList, err)
}

func (g *gitHub) Get(ctx context.Context, number int64) (Request, error) {
	pull, _, err := g.client.PullRequests.Get(ctx, g.owner, g.name, int(number))
	if err != nil {
		return Request{}, failed(actionGet, err)
	}
	return fromGitHub(pull), nil
}

func (g *gitHub) Create(ctx context.Context, request NewRequest) (Request, error) {
	pull, _, err := g.client.PullRequests.Create(ctx, g.owner, g.name, github.CreatePullRequest{
		Head: request.Branch, Base: request.Base, Title: &request.Title, Body: &request.Body,
	})
	switch {
	case said(err, "already exists"): // its status, 422, is that of every invalid request
		return Request{}, failed(actionCreate, ErrExists)
	case err != nil:
		return Request{}, failed(actionCreate, err)
	}
	return fromGitHub(pull), nil
}

func (g *gitHub) Edit(ctx context.Context, number int64, title, body string) error {
	_, _, err := g.client.PullRequests.Edit(ctx, g.owner, g.name, int(number), &github.PullRequest{Title: &title, Body: &body})
	return failed(actionEdit, err)
}

func (g *gitHub) Close(ctx context.Context, number int64) error {
	_, _, err := g.client.PullRequests.Edit(ctx, g.owner, g.name, int(number), &github.PullRequest{State: new("closed")})
	return failed(actionClose, err)
}

func (g *gitHub) Approvals(ctx context.Context, number int64) ([]Approval, error) {
	reviews, err := gitHubPages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return g.client.PullRequests.ListReviews(ctx, g.owner, g.name, int(number), &page)
	})
	var verdicts []verdict
	for _, review := range reviews {
		if state := review.GetState(); state != "COMMENTED" && state != "PENDING" {
			verdicts = append(verdicts, verdict{Approval{review.GetUser().GetLogin(), review.GetCommitID()}, state == "APPROVED"})
		}
	}
	return standing(verdicts), failed(actionApprovals, err)
}

func (g *gitHub) AddLabels(ctx context.Context, number int64, labels []string) error {
	_, _, err := g.client.Issues.AddLabelsToIssue(ctx, g.owner, g.name, int(number), labels)
	return failed(actionLabel, err)
}

func (g *gitHub) AddReviewers(ctx context.Context, number int64, reviewers []string) error {
	users, teams := splitReviewers(reviewers)
	_, _, err := g.client.PullRequests.RequestReviewers(ctx, g.owner, g.name, int(number),
		github.ReviewersRequest{Reviewers: users, TeamReviewers: teams})
	return failed(actionReviewers, err)
}

func (g *gitHub) AutoMerge(ctx context.Context, number int64, commit string) error {
	return failed(actionAutoMerge, g.autoMerge(ctx, int(number), commit))
}

func (g *gitHub) autoMerge(ctx context.Context, number int, commit string) error {
	pull, _, err := g.client.PullRequests.Get(ctx, g.owner, g.name, number)
	switch {
	case err != nil:
		return err
	case pull.GetHead().GetSHA() != commit:
		return errOtherHead(commit)
	case pull.AutoMerge != nil, pull.MergedAt != nil:
		return nil
	}
	method, err := g.mergeMethod(ctx)
	if err != nil {
		return err
	}
	// GitHub schedules only a merge that something blocks.
	switch pull.GetMergeableState() {
	case "clean", "has_hooks":
		_, _, err = g.client.PullRequests.Merge(ctx, g.owner, g.name, number, "",
			&github.PullRequestOptions{SHA: commit, MergeMethod: method})
		if answered(err, http.StatusConflict) || said(err, "was modified") {
			return fmt.Errorf("%w: a branch moved during the merge", ErrNotReady)
		}
		if !said(err, "merge queue") { // which is joined by scheduling
			return err
		}
	case "unstable":
		return fmt.Errorf("%w: checks that are not required are running or have failed", ErrNotReady)
	case "unknown":
		return fmt.Errorf("%w: GitHub is still testing the merge", ErrNotReady)
	}
	return g.mutate(ctx, "enablePullRequestAutoMerge", "EnablePullRequestAutoMergeInput",
		mutationInput{PullRequestID: pull.GetNodeID(), ExpectedHeadOid: commit, MergeMethod: strings.ToUpper(method)})
}

// mergeMethod picks one that the repository allows. Squashing comes first
// because it also satisfies a rule for linear history.
func (g *gitHub) mergeMethod(ctx context.Context) (string, error) {
	repository, _, err := g.client.Repositories.Get(ctx, g.owner, g.name)
	switch {
	case err != nil:
		return "", err
	case repository.GetAllowSquashMerge():
		return "squash", nil
	case repository.GetAllowRebaseMerge() && !repository.GetAllowMergeCommit():
		return "rebase", nil
	default:
		return "merge", nil
	}
}

func (g *gitHub) CancelAutoMerge(ctx context.Context, number int64) error {
	pull, _, err := g.client.PullRequests.Get(ctx, g.owner, g.name, int(number))
	if err == nil && pull.AutoMerge != nil && pull.GetState() == "open" {
		err = g.mutate(ctx, "disablePullRequestAutoMerge", "DisablePullRequestAutoMergeInput",
			mutationInput{PullRequestID: pull.GetNodeID()})
	}
	return failed(actionCancel, err)
}

type mutationInput struct {
	PullRequestID   string `json:"pullRequestId"`
	ExpectedHeadOid string `json:"expectedHeadOid,omitempty"`
	MergeMethod     string `json:"mergeMethod,omitempty"`
}

// mutate calls the GraphQL API, the only one that schedules merges. It reports
// its errors with status 200.
func (g *gitHub) mutate(ctx context.Context, mutation, inputType string, input mutationInput) error {
	request, err := g.client.NewRequest(ctx, http.MethodPost, g.graphQL, struct {
		Query     string                   `json:"query"`
		Variables map[string]mutationInput `json:"variables"`
	}{
		Query:     fmt.Sprintf("mutation($input: %s!) { %s(input: $input) { clientMutationId } }", inputType, mutation),
		Variables: map[string]mutationInput{"input": input},
	})
	if err != nil {
		return err
	}
	var answer struct {
		Errors []struct{ Type, Message string }
	}
	if _, err := g.client.Do(request, &answer); err != nil || len(answer.Errors) == 0 {
		return err
	}
	words := errors.New(plaintext.Line(answer.Errors[0].Message, maxRemoteText))
	switch lower := strings.ToLower(words.Error()); {
	case strings.Contains(lower, "clean status"), strings.Contains(lower, "unstable status"), strings.Contains(lower, "head"):
		return fmt.Errorf("%w: %w", ErrNotReady, words)
	case answer.Errors[0].Type == "FORBIDDEN":
		return fmt.Errorf("%w: %w: let the token write contents and pull requests", ErrAuth, words)
	default:
		return fmt.Errorf("%w: %w: check \"Allow auto-merge\" in the repository's settings", ErrRefused, words)
	}
}
