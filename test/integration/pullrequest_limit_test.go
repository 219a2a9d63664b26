package integration

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"testing"

	"github.com/google/go-github/v93/github"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/test/lab"
)

// startGitHubAPI stands in for as much of GitHub as opening and watching requests takes.
func startGitHubAPI(t *testing.T) (*lab.Tap, string) {
	t.Helper()
	var mutex sync.Mutex
	var pulls []*github.PullRequest
	list := func(w http.ResponseWriter, r *http.Request, items []*github.PullRequest) {
		body, _ := json.Marshal(items)
		etag := fmt.Sprintf(`"%x"`, sha256.Sum256(body))
		if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		_, _ = w.Write(body)
	}
	mux := http.NewServeMux()
	const path = " /api/v3/repos/team/deploy/pulls"
	mux.HandleFunc("GET"+path+"/{number}/reviews", func(w http.ResponseWriter, r *http.Request) { list(w, r, nil) })
	mux.HandleFunc("GET"+path, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		if r.FormValue("state") != "open" {
			list(w, r, nil)
			return
		}
		list(w, r, pulls[min((page-1)*100, len(pulls)):min(page*100, len(pulls))])
	})
	mux.HandleFunc("POST"+path, func(w http.ResponseWriter, r *http.Request) {
		var in github.CreatePullRequest
		_ = json.NewDecoder(r.Body).Decode(&in)
		pulls = append(pulls, &github.PullRequest{
			Number: new(len(pulls) + 1), State: new("open"), Title: in.Title, Body: in.Body,
			HTMLURL: new(fmt.Sprint("https://github.example.com/pull/", len(pulls)+1)),
			Head:    &github.PullRequestBranch{Ref: &in.Head},
			Base:    &github.PullRequestBranch{Ref: &in.Base},
		})
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(pulls[len(pulls)-1])
	})
	return lab.StartTap(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		mux.ServeHTTP(w, r)
	}), nil)
}

func TestAHundredOpenRequestsStayInsideGitHubsLimit(t *testing.T) {
	t.Parallel()
	const tracks, hourlyLimit, passesPerHour = 100, 5000, 60
	w := newGitWorld(t, lab.GitOptions{})
	api, host := startGitHubAPI(t)
	files := lab.Files{}
	for i := range tracks {
		files[fmt.Sprintf("app-%d.yaml", i)] = podManifest(w.registry.Ref(devTag))
	}
	w.repo.Commit("Add the apps", files)
	for i := range tracks {
		track := w.track(fmt.Sprint("app-", i), devTag)
		track.Spec.Git.Paths = []string{track.Name + ".yaml"}
		track.Spec.Git.PullRequest = &v1alpha1.PullRequest{Provider: "github", APIURL: "http://" + host}
		// One track sets the pace of the passes, and each pass looks after all.
		if i > 0 {
			hourly(&track.Spec)
		}
		w.ns.Create(track)
	}
	lab.Within(t, 3*lab.Patience, "all requests to be open", func() error {
		var list v1alpha1.ImageTrackList
		err := w.ns.Client.List(t.Context(), &list)
		for i := range list.Items {
			if ledger.OpenPullRequest(&list.Items[i]) == nil {
				return fmt.Errorf("%s has none", list.Items[i].Name)
			}
		}
		return err
	})
	// measure lets some passes go by, and returns the requests that GitHub counts and all of them.
	measure := func(passes int) (counted, all int) {
		before := w.server.Count(http.MethodGet, "git-upload-pack")
		lab.Eventually(t, "more passes", func() error {
			if done := w.server.Count(http.MethodGet, "git-upload-pack") - before; done < passes {
				return fmt.Errorf("%d so far", done)
			}
			return nil
		})
		requests := api.Requests()
		api.Reset()
		for _, request := range requests {
			if request.Status != http.StatusNotModified && request.Status != 0 {
				counted++
			}
		}
		return counted, len(requests)
	}
	if created := api.Count(http.MethodPost, ""); created != tracks {
		t.Errorf("%d requests were opened for %d tracks", created, tracks)
	}
	opening, _ := measure(5)
	const passes = 5
	counted, all := measure(passes)
	t.Logf("opening took %d counted requests; then %d passes took %d requests, of which %d are counted", opening, passes, all, counted)
	if opening > hourlyLimit/10 || counted > 0 || all*passesPerHour/passes > hourlyLimit/10 {
		t.Errorf("that is not far inside %d an hour", hourlyLimit)
	}
}
