package lab

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// root is found at start, before a test can change the working directory.
var root = findRoot()

func findRoot() string {
	start, _ := os.Getwd()
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "testbin", "tools.json")); err == nil {
			return dir
		}
	}
	return start
}

// Root returns a path in the checkout in which the program was started.
func Root(elem ...string) string { return filepath.Join(append([]string{root}, elem...)...) }

func toolPath(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("IMAGETRACK_TOOLS"), Root("testbin", "_tools", "bin")), name)
}

// Tool returns the path of a program that testbin installs, such as etcd,
// kubectl or gitea. IMAGETRACK_TOOLS names another folder to take them from.
func Tool(t T, name string) string {
	t.Helper()
	path := toolPath(name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s is not installed: run make tools (%v)", name, err)
	}
	return path
}

// SystemTool returns the path of a program that comes from the system's
// packages, such as sshd or docker-registry, and skips if there is none.
func SystemTool(t T, name string) string {
	t.Helper()
	for _, candidate := range []string{toolPath(name), name, "/usr/sbin/" + name, "/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Skip(t, "%s is not installed: on Debian, run testbin/system-packages as root", name)
	return ""
}

// Binary returns the path of the imagetrack command, built from the checkout
// unless IMAGETRACK_BIN names one. [Cluster.Binary] remembers the answer.
func Binary(t T) string {
	t.Helper()
	if path := os.Getenv("IMAGETRACK_BIN"); path != "" {
		return path
	}
	return build(t, "./cmd/imagetrack")
}

// RaceBinary is Binary with the race detector. An [Operator] whose log reports a race fails its test.
func RaceBinary(t T) string {
	t.Helper()
	return build(t, "./cmd/imagetrack", "-race")
}

// build compiles a main package to a fixed path, so that go skips the link when
// nothing changed. The lock keeps test packages from writing it at once.
func build(t T, pkg string, flags ...string) string {
	t.Helper()
	dir := Root("testbin", "_build")
	must(t, os.MkdirAll(dir, 0o755))
	out := filepath.Join(dir, filepath.Base(pkg))
	env := os.Environ()
	if slices.Contains(flags, "-race") {
		out, env = out+"-race", append(env, "CGO_ENABLED=1")
	}
	lock, err := os.Create(out + ".lock")
	must(t, err)
	defer lock.Close()
	must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))

	args := append([]string{"build", "-buildvcs=false", "-o", out}, flags...)
	cmd := exec.CommandContext(t.Context(), "go", append(args, pkg)...)
	cmd.Dir, cmd.Env = Root(), env
	Output(t, cmd)
	return out
}

// Output runs a command, which must succeed, and returns what it printed.
func Output(t T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(cmd.Args, " "), err, out, &stderr)
	}
	return string(out)
}

// WriteFile writes a private file, making its folder, and returns its path.
func WriteFile(t T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o600))
	return path
}
