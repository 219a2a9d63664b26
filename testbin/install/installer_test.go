package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// releases serves files as the makers' download sites do, and returns its URL.
func releases(t *testing.T, files map[string]string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, ok := files[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, content)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func archive(t *testing.T, name, content string) string {
	t.Helper()
	var buffer bytes.Buffer
	compressed := gzip.NewWriter(&buffer)
	files := tar.NewWriter(compressed)
	err := files.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
	_, writeErr := io.WriteString(files, content)
	if err := errors.Join(err, writeErr, files.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

func newInstaller(t *testing.T) installer {
	t.Helper()
	return installer{dir: t.TempDir(), os: "linux", arch: "arm64", log: io.Discard}
}

func TestDownloadChecksTheMakersChecksum(t *testing.T) {
	packed, other := archive(t, "demo-1.0/demo", "program"), archive(t, "README", "text")
	for _, c := range []struct{ name, file, content, sums, wantError string }{
		{"a bare sum", "demo", "program", sum("program"), ""},
		{"a list of sums", "demo", "program", sum("x") + "  demo.sig\r\n" + sum("program") + " *./demo\r\n", ""},
		{"an archive", "demo.tar.gz", packed, sum(packed) + "  demo.tar.gz\n", ""},
		{"a changed file", "demo", "changed", sum("program"), "but its maker publishes"},
		{"no sum for the file", "demo", "program", sum("program") + "  other\n", "no checksum for demo"},
		{"an empty list", "demo", "program", "", "no checksum for demo"},
		{"an archive without it", "demo.tar.gz", other, sum(other), "holds no demo"},
	} {
		t.Run(c.name, func(t *testing.T) {
			url := releases(t, map[string]string{"/1.0/linux-arm64/" + c.file: c.content, "/1.0/linux-arm64/" + c.file + ".sha256": c.sums})
			demo := tool{
				Version: "1.0", Programs: []string{"demo"}, URL: url + "/{version}/{os}-{arch}/" + c.file, Checksums: "{url}.sha256",
			}
			i := newInstaller(t)

			err := i.install(t.Context(), []tool{demo}, nil)

			got, readErr := os.ReadFile(filepath.Join(i.dir, "bin", "demo"))
			if c.wantError == "" && (err != nil || string(got) != "program") {
				t.Errorf("installed %q, %v", got, err)
			}
			if c.wantError != "" && (err == nil || !strings.Contains(err.Error(), c.wantError) || readErr == nil) {
				t.Errorf("installed %q, %v; want nothing, and an error with %q", got, err, c.wantError)
			}
		})
	}
}

func TestOnlyWhatIsAskedForAndMissingIsInstalled(t *testing.T) {
	url := releases(t, map[string]string{"/1/a": "one", "/1/a.sum": sum("one"), "/2/a": "two", "/2/a.sum": sum("two")})
	tools := []tool{{Programs: []string{"a", "unpublished"}, URL: url + "/{version}/{program}", Checksums: "{url}.sum"}}
	i := newInstaller(t)
	var log bytes.Buffer
	i.log = &log
	for _, version := range []string{"1", "1", "2"} {
		tools[0].Version = version
		if err := i.install(t.Context(), tools, []string{"a"}); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(filepath.Join(i.dir, "bin", "a")); string(got) != "two" || strings.Count(log.String(), "Downloading") != 2 {
		t.Errorf("installed %q after:\n%s", got, &log)
	}
	for name, want := range map[string]string{"unpublished": "install micromamba", "unknown": "tools.json has no program"} {
		if err := i.install(t.Context(), tools, []string{name}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", name, err, want)
		}
	}
}

func TestEveryPinnedToolHasAVersionedReleaseOverHTTPS(t *testing.T) {
	tools, err := readTools("../tools.json")
	if err != nil || len(tools) == 0 {
		t.Fatalf("read %d tools: %v", len(tools), err)
	}
	for _, tool := range tools {
		for _, url := range []string{tool.URL, strings.ReplaceAll(tool.Checksums, "{url}", tool.URL)} {
			if !strings.HasPrefix(url, "https://") || !strings.Contains(url, "{version}") || tool.Version == "" {
				t.Errorf("%s %s: %q", tool.Package, tool.Version, url)
			}
		}
	}
}
