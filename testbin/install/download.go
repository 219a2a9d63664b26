package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"time"
)

const downloadTimeout = 15 * time.Minute

// download installs a program from its maker's release, if its checksum is the
// published one.
func (i installer) download(ctx context.Context, p program) error {
	expand := strings.NewReplacer("{version}", p.Version, "{os}", i.os, "{arch}", i.arch, "{program}", p.name).Replace
	url := expand(p.URL)
	fmt.Fprintf(i.log, "Downloading %s\n", url)
	sums, err := fetch(ctx, expand(strings.ReplaceAll(p.Checksums, "{url}", p.URL)))
	if err != nil {
		return err
	}
	want, err := checksumOf(path.Base(url), string(sums))
	if err != nil {
		return err
	}
	data, err := fetch(ctx, url)
	if err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(data)); got != want {
		return fmt.Errorf("%s has the checksum %s, but its maker publishes %s: nothing was installed from it", url, got, want)
	}
	if strings.HasSuffix(url, ".tar.gz") {
		if data, err = extract(data, p.name); err != nil {
			return fmt.Errorf("%s: %w", url, err)
		}
	}
	staged := i.path(p) + ".new"
	if err := os.WriteFile(staged, data, 0o755); err != nil {
		return err
	}
	return os.Rename(staged, i.path(p))
}

func fetch(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s: if there is no release for this platform, install micromamba to take it from conda-forge",
			url, response.Status)
	}
	return io.ReadAll(response.Body)
}

// checksumOf reads the output of sha256sum, or a file that is one bare sum.
func checksumOf(file, sums string) (string, error) {
	if fields := strings.Fields(sums); len(fields) == 1 {
		return fields[0], nil
	}
	for line := range strings.Lines(sums) {
		if fields := strings.Fields(line); len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == file {
			return fields[0], nil
		}
	}
	return "", fmt.Errorf("its maker publishes no checksum for %s: install micromamba to take it from conda-forge", file)
}

// extract returns the file with this name from any folder of a .tar.gz.
func extract(archive []byte, name string) ([]byte, error) {
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := tar.NewReader(plain)
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("the archive holds no %s", name)
		}
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == name {
			return io.ReadAll(files)
		}
	}
}
