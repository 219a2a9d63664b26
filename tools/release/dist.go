package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"imagetrack.dev/imagetrack/internal/image"
)

// placeholder is the image that config/manager names.
const placeholder = "image: imagetrack:dev\n"

func (r *release) writeDist(ctx context.Context) error {
	checksums, err := r.writeManifest(ctx)
	if err != nil {
		return err
	}
	for _, platform := range r.platforms {
		line, err := r.writeArchive(ctx, platform)
		if err != nil {
			return err
		}
		checksums += line
	}
	_, err = r.write("checksums.txt", []byte(checksums))
	return err
}

func (r *release) writeManifest(ctx context.Context) (checksum string, err error) {
	if _, err := image.Parse(r.image); err != nil {
		return "", fmt.Errorf("IMAGE: %w", err)
	}
	cmd := exec.CommandContext(ctx, r.kubectl, "kustomize", "config/default")
	cmd.Stderr = os.Stderr
	manifest, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("rendering config/default: %w", err)
	}
	if bytes.Count(manifest, []byte(placeholder)) != 1 {
		return "", fmt.Errorf("config/default must hold %q once, for IMAGE to replace", placeholder)
	}
	return r.write("install.yaml", bytes.Replace(manifest, []byte(placeholder), fmt.Appendf(nil, "image: %s\n", r.image), 1))
}

func (r *release) writeArchive(ctx context.Context, platform v1.Platform) (checksum string, err error) {
	binary, err := r.compile(ctx, platform)
	if err != nil {
		return "", err
	}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return "", err
	}
	data, err := archive(
		entry{tar.Header{Name: "imagetrack", Mode: 0o755}, binary},
		entry{tar.Header{Name: "kubectl-imagetrack", Mode: 0o755, Typeflag: tar.TypeSymlink, Linkname: "imagetrack"}, nil},
		entry{tar.Header{Name: "kubectl_complete-imagetrack", Mode: 0o755, Typeflag: tar.TypeSymlink, Linkname: "imagetrack"}, nil},
		entry{tar.Header{Name: "LICENSE", Mode: 0o644}, license},
	)
	if err != nil {
		return "", err
	}
	return r.write(fmt.Sprintf("imagetrack_%s_%s_%s.tar.gz", r.version, platform.OS, platform.Architecture), data)
}

// write writes a file of the release, and returns its line for sha256sum --check.
func (r *release) write(name string, data []byte) (checksum string, err error) {
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return "", err
	}
	path := filepath.Join(r.out, name)
	fmt.Fprintln(os.Stderr, "Writing", path)
	return fmt.Sprintf("%x  %s\n", sha256.Sum256(data), name), os.WriteFile(path, data, 0o644)
}

type entry struct {
	header  tar.Header
	content []byte
}

// archive returns a .tar.gz with no times or owners, so that builds are reproducible.
func archive(entries ...entry) ([]byte, error) {
	var buffer bytes.Buffer
	compressed := gzip.NewWriter(&buffer)
	files := tar.NewWriter(compressed)
	for _, e := range entries {
		e.header.Size = int64(len(e.content))
		if err := files.WriteHeader(&e.header); err != nil {
			return nil, err
		}
		if _, err := files.Write(e.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(files.Close(), compressed.Close())
	return buffer.Bytes(), err
}
