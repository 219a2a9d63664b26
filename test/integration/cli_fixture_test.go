package integration

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"imagetrack.dev/imagetrack/test/lab"
)

// transcript is what a command has printed so far.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (tr *transcript) Write(data []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.Write(data)
}

func (tr *transcript) String() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.String()
}

// invocation is one run of the real binary.
type invocation struct {
	t        *testing.T
	cmd      *exec.Cmd
	out, err transcript
	ended    chan struct{}
}

func invoke(t *testing.T, cmd *exec.Cmd) *invocation {
	t.Helper()
	i := &invocation{t: t, cmd: cmd, ended: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &i.out
	}
	cmd.Stderr = &i.err
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // expect reads the exit status.
		close(i.ended)
	}()
	return i
}

func imagetrack(t *testing.T, ns *lab.Namespace, args ...string) *invocation {
	t.Helper()
	return invoke(t, ns.Command(args...))
}

// kubectlPlugin runs kubectl with the binary on its PATH under the names of a plugin and its completer.
func kubectlPlugin(t *testing.T, ns *lab.Namespace, args ...string) *invocation {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"kubectl-imagetrack", "kubectl_complete-imagetrack"} {
		if err := os.Symlink(cluster.Binary(t), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), lab.Tool(t, "kubectl"), args...)
	cmd.Env = []string{"PATH=" + dir, "HOME=" + dir, "KUBECONFIG=" + ns.Kubeconfig()}
	return invoke(t, cmd)
}

func (i *invocation) printed() string { return i.out.String() + i.err.String() }

// expect waits for the command to end, checks its exit status and that it printed the words, and returns its standard output.
func (i *invocation) expect(status int, words ...string) string {
	i.t.Helper()
	lab.Eventually(i.t, i.cmd.String()+" to end", func() error {
		select {
		case <-i.ended:
			return nil
		default:
			return errors.New(i.printed())
		}
	})
	i.t.Logf("$ %s\n%s", strings.Join(i.cmd.Args[1:], " "), i.printed())
	if got := i.cmd.ProcessState.ExitCode(); got != status {
		i.t.Fatalf("exit status %d, want %d", got, status)
	}
	if err := lacksWords(i.printed(), words...); err != nil {
		i.t.Fatal(err)
	}
	return i.out.String()
}

// waitFor waits until the running command has printed the words.
func (i *invocation) waitFor(words ...string) {
	i.t.Helper()
	lab.Eventually(i.t, "the output of "+i.cmd.String(), func() error { return lacksWords(i.printed(), words...) })
}

func (i *invocation) interrupt() *invocation {
	i.t.Helper()
	if err := i.cmd.Process.Signal(os.Interrupt); err != nil {
		i.t.Fatalf("%v:\n%s", err, i.printed())
	}
	return i
}

func fromJSON[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return value
}

// wantRow fails unless one line of a text has all the words.
func wantRow(t *testing.T, text string, words ...string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if lacksWords(line, words...) == nil {
			return
		}
	}
	t.Errorf("no line has %q:\n%s", words, text)
}
