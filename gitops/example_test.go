package gitops_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/forge"
	"imagetrack.dev/imagetrack/test/lab"
)

// This file names nothing under internal/, as no other module can.

// writeFile commits one file to a repository's default branch.
func writeFile(ctx context.Context, cache *gitops.Cache, url string, secret map[string][]byte, path, text string) error {
	credentials, err := gitops.CredentialsFromSecret(secret)
	if err != nil {
		return err
	}
	repository, err := cache.Open(ctx, url, credentials)
	if err != nil {
		return err
	}
	defer repository.Close()
	tip, err := repository.Fetch(ctx, "")
	if err != nil {
		return err
	}
	commit, err := repository.Commit(gitops.NewCommit{
		Parent: tip.Commit, Files: map[string][]byte{path: []byte(text)}, Message: "Write " + path,
	})
	if err != nil {
		return err
	}
	return repository.Push(ctx, gitops.Update{Branch: tip.Branch, Old: tip.Commit, New: commit})
}

func TestAnotherModuleCanCommitWithinAGuard(t *testing.T) {
	server := lab.StartGit(t, lab.GitOptions{Username: "bot", Password: "secret"})
	origin := server.Create("deploy", lab.Files{"app.yaml": "old\n"})
	write := func(allowed string) error {
		guard, err := gitops.NewGuard(allowed)
		if err != nil {
			t.Fatal(err)
		}
		cache := gitops.NewCache(t.TempDir(), guard)
		defer cache.Close()
		return writeFile(t.Context(), cache, origin.URL, server.Secret(), "app.yaml", "new\n")
	}
	if err := write("git.example.com"); !errors.Is(err, gitops.ErrHostNotAllowed) {
		t.Errorf("outside the guard: %v", err)
	}
	if err := write(server.Host); err != nil {
		t.Fatal(err)
	}
	if got := origin.Read("app.yaml"); got != "new\n" {
		t.Errorf("the file holds %q", got)
	}
}

// A guard's transport also carries the requests to a forge.
func ExampleGuard() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"iid": 7, "title": "Pin app:dev", "state": "merged"}`)
	}))
	defer server.Close()

	guard, _ := gitops.NewGuard(server.Listener.Addr().String())
	transport, _ := guard.Transport(gitops.TLS{})
	location, _ := forge.Locate("git@git.example.com:team/deploy.git", forge.GitLab, server.URL)
	token := func(context.Context) (string, error) { return "token", nil }
	requests, _ := forge.New(location, forge.Options{Transport: transport, Token: token})

	request, err := requests.Get(context.Background(), 7)
	fmt.Println(request.Title, request.State, err)
	// Output: Pin app:dev merged <nil>
}
