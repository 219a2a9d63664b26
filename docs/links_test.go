// Package docs_test checks the manual's links.
package docs_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

var (
	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode  = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`(?m)\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	notInAnchor = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
)

// anchors lists a page's anchors as GitHub derives them from its headings.
func anchors(page string) []string {
	var list []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(strings.TrimSpace(match[1])), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
		}
		list = append(list, anchor)
	}
	return list
}

func resolves(tree fs.FS, page, target string) bool {
	file, anchor, _ := strings.Cut(target, "#")
	if file != "" {
		page = path.Join(path.Dir(page), file)
	}
	if anchor == "" || path.Ext(page) != ".md" {
		_, err := fs.Stat(tree, page)
		return err == nil
	}
	text, err := fs.ReadFile(tree, page)
	return err == nil && slices.Contains(anchors(string(text)), anchor)
}

func brokenLinks(t *testing.T, tree fs.FS) (broken []string, checked int) {
	t.Helper()
	err := fs.WalkDir(tree, ".", func(page string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (slices.Contains([]string{".git", "testdata"}, entry.Name()) ||
			strings.HasPrefix(entry.Name(), "_")) {
			return fs.SkipDir
		}
		if err != nil || path.Ext(page) != ".md" {
			return err
		}
		text, err := fs.ReadFile(tree, page)
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(fenced.ReplaceAllString(string(text), ""), ""), -1) {
			if target := match[1] + match[2]; !strings.Contains(target, ":") {
				if checked++; !resolves(tree, page, target) {
					broken = append(broken, page+": "+target)
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return broken, checked
}

func TestRelativeLinksAndAnchorsResolve(t *testing.T) {
	if broken, checked := brokenLinks(t, os.DirFS("..")); len(broken) > 0 || checked == 0 {
		t.Errorf("of %d links, these lead nowhere:\n%s", checked, strings.Join(broken, "\n"))
	}
}

func TestABrokenLinkIsFound(t *testing.T) {
	broken, _ := brokenLinks(t, fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md#the-pin-command) [`b`](docs/b.md) [c](docs/a.md#comment) " +
			"`[d](d)` [e](https://example.com) [f](docs)")},
		"docs/a.md": {Data: []byte("# The `pin` command\n```\n# comment\n```\n## Twice\n" +
			"## Twice\n[a](#twice-1) [b](#twice-2) [c](../README.md)\n\n[d]: gone.md\n")},
	})
	want := []string{"README.md: docs/b.md", "README.md: docs/a.md#comment", "docs/a.md: #twice-2", "docs/a.md: gone.md"}
	if diff := cmp.Diff(want, broken); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
