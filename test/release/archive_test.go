package release_test

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/test/lab"
)

// pinsAFile runs the command in a folder far from the checkout, with no cluster.
func pinsAFile(t *testing.T, path string, command ...string) {
	t.Helper()
	dir, pin := t.TempDir(), "example.com/app:dev@sha256:"+strings.Repeat("a", 64)
	file := lab.WriteFile(t, dir, "app.yaml", []byte("image: example.com/app:dev\n"))
	cmd := exec.Command(command[0], append(command[1:], "pin", "--set", pin)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + path}
	lab.Output(t, cmd)
	if got := read(t, file); got != "image: "+pin+"\n" {
		t.Errorf("%v wrote %q", command, got)
	}
}

func TestGoInstallGivesAWorkingCommand(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	install := exec.Command("go", "install", "./cmd/imagetrack")
	install.Dir, install.Env = lab.Root(), append(os.Environ(), "GOBIN="+bin)
	lab.Output(t, install)
	pinsAFile(t, bin, filepath.Join(bin, "imagetrack"))
}

func TestDistHoldsAStampedStaticBinaryAndTheManifest(t *testing.T) {
	t.Parallel()
	dist, bin := t.TempDir(), t.TempDir()
	const image = "registry.example.com/imagetrack:v1.2.3"
	lab.Output(t, exec.Command("make", "-C", lab.Root(), "dist", "DIST="+dist, "VERSION=v1.2.3", "IMAGE="+image,
		"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH))

	archive := fmt.Sprintf("imagetrack_v1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	for _, name := range []string{"install.yaml", archive} {
		line := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, filepath.Join(dist, name)))), name)
		if !strings.Contains(read(t, filepath.Join(dist, "checksums.txt")), line) {
			t.Errorf("checksums.txt lacks %q", line)
		}
	}
	if !strings.Contains(read(t, filepath.Join(dist, "install.yaml")), "image: "+image+"\n") {
		t.Errorf("install.yaml does not run %s", image)
	}

	lab.Output(t, exec.Command("tar", "-xzf", filepath.Join(dist, archive), "-C", bin))
	binary := filepath.Join(bin, "imagetrack")
	if got := lab.Output(t, exec.Command(binary, "--version")); !strings.Contains(got, "v1.2.3") {
		t.Errorf("--version prints %q", got)
	}
	pinsAFile(t, bin, binary)
	pinsAFile(t, bin, lab.Tool(t, "kubectl"), "imagetrack")

	if runtime.GOOS == "linux" {
		file, err := elf.Open(binary)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		if file.Section(".interp") != nil {
			t.Error("the binary is linked dynamically")
		}
	}
}
