package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Files maps paths to contents.
type Files map[string]string

// Repo is one branch of a repository on a GitServer, as a person with the git
// command sees it.
type Repo struct {
	// URL reaches it over HTTP or HTTPS.
	URL string
	// SSHURL is empty unless the server speaks SSH.
	SSHURL string
	// Dir is the bare repository.
	Dir    string
	Branch string

	t T
}

// Commit is an entry of a log.
type Commit struct {
	Hash string
	// Author is NAME <EMAIL>.
	Author  string
	Subject string
	Body    string
}

// Create makes a repository, e.g. team/deploy, whose default branch is main. With
// no files it has no commit.
func (s *GitServer) Create(name string, files Files) *Repo {
	s.t.Helper()
	r := &Repo{
		URL:    fmt.Sprintf("%s://%s/%s.git", schemeOf(s.currentOptions().CA), s.Host, name),
		Dir:    filepath.Join(s.root, name+".git"),
		Branch: "main",
		t:      s.t,
	}
	if s.SSH != nil {
		r.SSHURL = fmt.Sprintf("ssh://%s@%s%s", s.SSH.User, s.SSH.Host, r.Dir)
	}
	Git(s.t, s.root, "init", "--bare", "--template=", "--initial-branch=main", r.Dir)
	// A detached gc would still be writing when the folder is removed.
	r.Git("config", "receive.autogc", "false")
	if len(files) > 0 {
		r.Commit("Add the first files", files)
	}
	return r
}

// Git runs git in a folder, as a developer, and returns what it printed.
func Git(t T, dir string, args ...string) string {
	t.Helper()
	return Output(t, gitCommand(dir, args...))
}

func gitCommand(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{"-c", "maintenance.auto=false", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), gitEnv()...)
	return cmd
}

// Git runs git in the bare repository, and returns what it printed, trimmed.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return strings.TrimSpace(Git(r.t, r.Dir, args...))
}

// On returns the same repository at another branch. A commit creates that
// branch, from the default one.
func (r *Repo) On(branch string) *Repo {
	other := *r
	other.Branch = branch
	return &other
}

// Head returns the branch's commit, or "" if there is no such branch.
func (r *Repo) Head() string {
	r.t.Helper()
	return r.Git("for-each-ref", "--format=%(objectname)", "refs/heads/"+r.Branch)
}

// Read returns a file of the branch.
func (r *Repo) Read(path string) string {
	r.t.Helper()
	return Git(r.t, r.Dir, "cat-file", "blob", r.Branch+":"+path)
}

// WaitFor waits until a file of the branch contains the text.
func (r *Repo) WaitFor(path, text string) {
	r.t.Helper()
	Eventually(r.t, fmt.Sprintf("%s on %s to contain %s", path, r.Branch, text), func() error {
		content, err := gitCommand(r.Dir, "cat-file", "blob", r.Branch+":"+path).CombinedOutput()
		if err != nil || !strings.Contains(string(content), text) {
			return fmt.Errorf("it reads:\n%s", content)
		}
		return nil
	})
}

// Log returns the branch's commits, newest first.
func (r *Repo) Log() []Commit {
	r.t.Helper()
	var commits []Commit
	for entry := range strings.SplitSeq(r.Git("log", "-z", "--format=%H%n%an <%ae>%n%s%n%b", r.Branch, "--"), "\x00") {
		if fields := strings.SplitN(entry, "\n", 4); len(fields) == 4 {
			commits = append(commits, Commit{Hash: fields[0], Author: fields[1], Subject: fields[2], Body: fields[3]})
		}
	}
	return commits
}

// Commit writes the files to the branch and returns the commit.
func (r *Repo) Commit(message string, files Files) string {
	r.t.Helper()
	return r.Edit(func(checkout string) {
		for path, content := range files {
			WriteFile(r.t, checkout, path, []byte(content))
		}
		Git(r.t, checkout, "add", "--all", "--force")
		Git(r.t, checkout, "commit", "--quiet", "--allow-empty", "--message", message)
	})
}

// Revert runs git revert on a commit of the branch and returns the new commit.
func (r *Repo) Revert(commit string) string {
	r.t.Helper()
	return r.Edit(func(checkout string) { Git(r.t, checkout, "revert", "--no-edit", commit) })
}

// Edit lets work commit in a fresh clone, and moves the branch to the result,
// which may rewrite history. If someone else moved the branch meanwhile, it
// starts again. The server's hooks do not see it.
func (r *Repo) Edit(work func(checkout string)) string {
	r.t.Helper()
	var commit string
	Eventually(r.t, "a push to "+r.Branch, func() error {
		checkout, old := r.t.TempDir(), r.Head()
		Git(r.t, checkout, "clone", "--quiet", "--shared", "--template=", r.Dir, ".")
		if old != "" {
			Git(r.t, checkout, "checkout", "--quiet", "-B", r.Branch, old)
		}
		work(checkout)
		commit = strings.TrimSpace(Git(r.t, checkout, "rev-parse", "HEAD"))
		r.Git("fetch", "--quiet", "--no-write-fetch-head", checkout, "HEAD")
		return gitCommand(r.Dir, "update-ref", "refs/heads/"+r.Branch, commit, old).Run()
	})
	return commit
}

// SetHook installs a shell script as a server-side hook, such as pre-receive. An
// empty script lets everything pass.
func (r *Repo) SetHook(name, script string) {
	r.t.Helper()
	staged := WriteFile(r.t, r.Dir, "hooks/staged", []byte("#!/bin/sh\n"+script+"\n"))
	must(r.t, os.Chmod(staged, 0o755))
	must(r.t, os.Rename(staged, filepath.Join(r.Dir, "hooks", name)))
}
