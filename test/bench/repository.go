package main

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
  annotations:
    checksum/config: %[3]s
spec:
  replicas: 2
  selector:
    matchLabels:
      app: %[1]s
  template:
    metadata:
      labels:
        app: %[1]s
    spec:
      containers:
        - name: app
          image: %[2]s
          ports:
            - containerPort: 8080
          resources:
            requests: {cpu: 100m, memory: 64Mi}
`

// hangingUser begins the names of users whom the server never answers.
const hangingUser = "hanging-"

var addedDigest = regexp.MustCompile(`(?m)^\+.*@(sha256:[0-9a-f]{64})`)

// repository is a Git repository of Deployments, 100 to a folder, that notes
// when it is pushed to.
type repository struct {
	*lab.Repo

	t        lab.T
	server   *lab.GitServer
	lastPush atomic.Pointer[time.Time]
	// hung says that a hanging user has called.
	hung atomic.Bool
	// pinned has the digests that were committed up to the commit seen.
	pinned map[image.Digest]bool
	seen   string
}

func appName(i int) string { return fmt.Sprint("app-", i) }

func fileName(i int) string { return fmt.Sprintf("apps/team-%d/%s.yaml", i/100, appName(i)) }

// startRepository makes one file for each of the images.
func startRepository(t lab.T, files int, imageOf func(i int) string) *repository {
	r := &repository{t: t, pinned: map[image.Digest]bool{}}
	r.server = lab.StartGit(t, lab.GitOptions{Username: "bench", Password: rand.Text()})
	r.Repo = r.server.Create("team/deploy", nil)
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter Developer <developer@example.com> now\ndata 5\nStart\n")
	for i := range files {
		content := fmt.Sprintf(deployment, appName(i), imageOf(i), rand.Text())
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", fileName(i), len(content), content)
	}
	command := exec.CommandContext(t.Context(), "git", "-C", r.Dir, "fast-import", "--quiet", "--date-format=now")
	command.Stdin = strings.NewReader(stream.String())
	lab.Output(t, command)
	r.Git("gc", "--quiet")
	r.seen = r.Head()

	r.server.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if user, _, _ := request.BasicAuth(); strings.HasPrefix(user, hangingUser) {
			r.hung.Store(true)
			lab.Hang(w, request, next)
			return
		}
		next.ServeHTTP(w, request)
		if strings.HasSuffix(request.URL.Path, "/git-receive-pack") {
			r.lastPush.Store(new(time.Now()))
		}
	})
	return r
}

// waitFor returns when the push ended that completed these pins.
func (r *repository) waitFor(digests ...image.Digest) time.Time {
	return r.waitForPush("the pins to be committed", func() error {
		if missing := r.countMissing(digests); missing > 0 {
			return fmt.Errorf("%d are missing", missing)
		}
		return nil
	})
}

// waitForRemoval returns when the push ended that took a digest out of an image's file.
func (r *repository) waitForRemoval(i int, digest image.Digest) time.Time {
	return r.waitForPush("the digest to be removed", func() error {
		if strings.Contains(r.Read(fileName(i)), string(digest)) {
			return fmt.Errorf("%s has it", fileName(i))
		}
		return nil
	})
}

// waitForPush returns when the push ended after which check passed. It checks only
// once for each push, so as not to slow what it measures.
func (r *repository) waitForPush(what string, check func() error) time.Time {
	var checked *time.Time
	err := errors.New("nothing was pushed")
	lab.Within(r.t, longestWait, what, func() error {
		for push := r.lastPush.Load(); push != checked; push = r.lastPush.Load() {
			checked, err = push, check()
		}
		return err
	})
	// The branch moves a moment before the push is answered.
	time.Sleep(200 * time.Millisecond)
	return *r.lastPush.Load()
}

func (r *repository) countMissing(digests []image.Digest) (missing int) {
	if head := r.Head(); head != r.seen {
		for _, match := range addedDigest.FindAllStringSubmatch(r.Git("diff", "--unified=0", "--no-renames", r.seen, head), -1) {
			r.pinned[image.Digest(match[1])] = true
		}
		r.seen = head
	}
	for _, digest := range digests {
		if !r.pinned[digest] {
			missing++
		}
	}
	return missing
}

func (r *repository) commitsSince(commit string) int {
	return len(strings.Fields(r.Git("rev-list", commit+"..main")))
}

// checkout clones the repository for a person who pushes through the server.
func (r *repository) checkout() string {
	dir, secret := r.t.TempDir(), r.server.Secret()
	lab.Git(r.t, dir, "clone", "--quiet", r.Dir, ".")
	// With the header, git does not wait to be asked for its password.
	login := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s:%s", secret["username"], secret["password"]))
	lab.Git(r.t, dir, "config", "http.extraHeader", "Authorization: Basic "+login)
	lab.Git(r.t, dir, "config", "remote.origin.pushurl", r.URL)
	return dir
}
