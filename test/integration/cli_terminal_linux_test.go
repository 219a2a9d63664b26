package integration

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"imagetrack.dev/imagetrack/test/lab"
)

// onTerminal runs a command whose output goes to a pseudo-terminal, and returns what that received.
func onTerminal(t *testing.T, cmd *exec.Cmd, env ...string) string {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		lab.Skip(t, "no pseudo-terminals: %v", err)
	}
	defer screen.Close()
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout, cmd.Stderr = terminal, terminal
	cmd.Env = append(append(cmd.Env, "TERM=xterm", "NO_COLOR="), env...)
	err = cmd.Start()
	terminal.Close()
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := io.ReadAll(screen) // A terminal ends with an error.
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v: %s", err, shown)
	}
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestCLIShowsColourAndProgressOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	ns, registry := cluster.Namespace(t), lab.StartRegistry(t, lab.RegistryOptions{})
	ns.Create(lab.Track("app", registry.Ref(devTag)))
	plain := imagetrack(t, ns, "status").expect(0, "Unknown")
	coloured := onTerminal(t, ns.Command("status"))
	if coloured == plain || regexp.MustCompile(`\x1b\[\d+m`).ReplaceAllString(coloured, "") != plain {
		t.Errorf("a terminal got %q, want %q in colour", coloured, plain)
	}
	for _, setting := range []string{"NO_COLOR=1", "TERM=dumb"} {
		if got := onTerminal(t, ns.Command("status"), setting); got != plain {
			t.Errorf("under %s a terminal got %q, want %q", setting, got, plain)
		}
	}

	registry.Push(devTag, lab.Image{})
	dir := t.TempDir()
	lab.WriteFile(t, dir, "config.json", []byte("{}"))
	file := lab.WriteFile(t, dir, "app.yaml", []byte(podManifest(registry.Ref(devTag))))
	got := onTerminal(t, ns.Command("pin", "--insecure", file), "DOCKER_CONFIG="+dir)
	if lacksWords(got, "\rLooking up images: 1 of 1", "Pinned 1 reference") != nil {
		t.Errorf("a terminal got %q", got)
	}
}
