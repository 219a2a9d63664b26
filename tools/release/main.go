// Command release builds what is shipped. The Makefile runs it, from the top of
// the checkout, with one of three arguments:
//
//	dist      archives, install.yaml and checksums.txt
//	manifest  install.yaml alone
//	image     the container image, pushed with no daemon
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

type release struct {
	version, image, base, kubectl, out string
	platforms                          []v1.Platform
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "dev", "the version to stamp")
	flag.StringVar(&r.image, "image", "", "the operator's image")
	flag.StringVar(&r.base, "base", "", "the image to build on")
	flag.StringVar(&r.kubectl, "kubectl", "kubectl", "the kubectl that renders config/default")
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	flag.Func("platforms", "OS/ARCH pairs, separated by spaces", r.setPlatforms)
	flag.Parse()
	if err := r.run(flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r *release) setPlatforms(list string) error {
	for word := range strings.FieldsSeq(list) {
		system, arch, _ := strings.Cut(word, "/")
		if system == "" || arch == "" {
			return fmt.Errorf("write %q as OS/ARCH", word)
		}
		r.platforms = append(r.platforms, v1.Platform{OS: system, Architecture: arch})
	}
	return nil
}

func (r *release) run(job string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if job != "manifest" && len(r.platforms) == 0 {
		return errors.New("name at least one platform, such as linux/amd64")
	}
	switch job {
	case "dist":
		return r.writeDist(ctx)
	case "manifest":
		_, err := r.writeManifest(ctx)
		return err
	case "image":
		return r.pushImage(ctx)
	}
	return fmt.Errorf("%q is not a job: use dist, manifest or image", job)
}

// compile returns the static binary for a platform, built as in the Dockerfile.
func (r *release) compile(ctx context.Context, platform v1.Platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "imagetrack")
	fmt.Fprintf(os.Stderr, "Building %s for %s\n", r.version, platform)
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags=-s -w -X main.version="+r.version, "-o", binary, "./cmd/imagetrack")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Architecture)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("building for %s: %w", platform, err)
	}
	return os.ReadFile(binary)
}
