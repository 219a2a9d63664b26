package integration

import (
	"net/http"
	"strings"

	"code.gitea.io/sdk/gitea"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

func freezesOnApproval(w *reviewWorld) {
	w.follow("app", v1alpha1.PullRequest{})
	second := w.push()
	branch := w.proposed(1, second)
	w.approve(1)
	w.waitForTrack("the request to freeze", func(s *v1alpha1.ImageTrackStatus) bool { return s.Git.PullRequest.Frozen })
	w.expectNoChange(func() { w.pushUnseen() })
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonPullRequestOpen, "waits for the next pull request")

	w.base.PushFiles("Edit next to the image", lab.Files{"app.yaml": w.manifest(w.first) + "        command: [serve]\n"})
	w.waitForRebuild(branch)
	w.proposed(1, second)
	w.merge(1, second, gitea.MergeStyleSquash)
	w.proposed(2, w.registry.Digest(devTag))

	// An approval arrives after the operator has looked for one, and before its push.
	seen := w.base.Digested(2)
	pushing, approved := make(chan struct{}), make(chan struct{})
	w.interceptOnce(http.MethodPost, "git-receive-pack", func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		close(pushing)
		select {
		case <-approved:
			next.ServeHTTP(rw, r)
		case <-w.t.Context().Done():
		}
	})
	fourth := w.push()
	w.await("the push", pushing)
	w.base.Review(2, seen, gitea.ReviewStateApproved)
	close(approved)
	w.proposed(3, fourth)
	w.waitForBody(2, "has withdrawn", "approved just as")
	w.expectRejected()

	w.approve(3)
	w.annotate(v1alpha1.AnnotationReject, string(fourth))
	w.waitForRequest("app", 3, v1alpha1.PullRequestWithdrawn, fourth)
	w.expectRequests("merged", "closed", "closed")
}

// answerAPI fails the requests to Gitea's API, and lets Git through.
func (w *reviewWorld) answerAPI(status int) {
	w.tap.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if !strings.HasPrefix(r.URL.Path, "/api/") {
			next.ServeHTTP(rw, r)
			return
		}
		rw.Header()["Retry-After"] = map[int][]string{http.StatusTooManyRequests: {"1"}}[status]
		rw.WriteHeader(status)
	})
}

func sitsOutAnOutage(w *reviewWorld) {
	w.follow("app", v1alpha1.PullRequest{Reviewers: []string{"nobody"}})
	branch := w.proposed(1, w.push())
	w.waitForFalse(v1alpha1.ConditionReady, v1alpha1.ReasonPullRequestRefused, "pullRequest.reviewers", "nobody")
	w.change(func(spec *v1alpha1.ImageTrackSpec) { spec.Git.PullRequest.Reviewers = nil })
	w.ns.WaitForCondition("app", v1alpha1.ConditionReady, "True", "")

	w.expectNoChange(func() {
		w.registry.Intercept(lab.Fail(http.StatusServiceUnavailable))
		w.waitForFalse(v1alpha1.ConditionReady, v1alpha1.ReasonRegistryUnavailable)
	})
	w.registry.Intercept(nil)

	head := branch.Head()
	w.answerAPI(http.StatusBadGateway)
	third := w.pushUnseen()
	w.waitForFalse(v1alpha1.ConditionGitSynced, v1alpha1.ReasonForgeUnavailable, "502")
	for status, reason := range map[int]string{
		http.StatusNotFound: v1alpha1.ReasonRepositoryNotFound, http.StatusUnauthorized: v1alpha1.ReasonAuthenticationFailed,
		http.StatusTooManyRequests: v1alpha1.ReasonRateLimited,
	} {
		w.answerAPI(status)
		w.waitForFalse(v1alpha1.ConditionGitSynced, reason)
	}
	expectSame(w.t, "the branch while its reviews cannot be read", head, branch.Head())

	w.tap.Intercept(nil)
	w.proposed(1, third)
	w.expectRequests("open")
	w.expectRejected()
}

func survivesCrashes(w *reviewWorld) {
	// crashAt kills the operator at a request, which is carried out if it lands.
	crashAt := func(method, suffix string, lands bool, cause func()) {
		w.t.Helper()
		crashed := w.interceptOnce(method, suffix, func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			defer w.operator.Kill()
			if lands {
				next.ServeHTTP(unsent{rw}, r)
			}
		})
		cause()
		w.await("the crash", crashed)
		w.operator.Start()
	}
	w.follow("app", v1alpha1.PullRequest{})
	push := func() { w.push() }

	crashAt(http.MethodPost, "/pulls", false, push)
	w.proposed(1, w.registry.Digest(devTag))
	expectSame(w.t, "the pushes", 1, w.tap.Count(http.MethodPost, "git-receive-pack"))

	crashAt(http.MethodPatch, "/pulls/1", false, push)
	third := w.registry.Digest(devTag)
	w.waitForBody(1, string(third))
	branch := w.proposed(1, third)

	// Between marking a request as withdrawn and closing it.
	crashAt(http.MethodPatch, "/pulls/1", true, func() { w.registry.Tag(devTag, w.first) })
	w.waitForRequest("app", 1, v1alpha1.PullRequestWithdrawn, third)
	w.waitForDeletion(branch)

	crashAt(http.MethodPost, "/pulls", true, push)
	fourth := w.registry.Digest(devTag)
	w.proposed(2, fourth)
	w.expectRejected()

	loseStatus := func() {
		w.operator.Kill()
		track := w.ns.Track("app")
		track.Status = v1alpha1.ImageTrackStatus{ObservedGeneration: -1}
		expectSame(w.t, "the error of clearing status", nil, w.ns.Client.Status().Update(w.t.Context(), track))
		w.operator.Start()
	}
	w.expectNoChange(func() {
		loseStatus()
		w.proposed(2, fourth)
	})
	w.base.SetState(2, gitea.StateClosed)
	loseStatus()
	w.waitForFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected)
	w.expectRejected(fourth)
	w.expectRequests("closed", "closed")
}

// unsent keeps an answer from the client.
type unsent struct{ http.ResponseWriter }

func (unsent) WriteHeader(int)             {}
func (unsent) Write(p []byte) (int, error) { return len(p), nil }
