package branch

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"imagetrack.dev/imagetrack/gitops/edit"
)

// Claim says which references belong to a track.
type Claim struct {
	// Track is NAMESPACE/NAME.
	Track string
	// Target has neither tag nor digest.
	Target edit.Target
	// Paths are folders, files or globs. None means the whole repository.
	Paths []string
}

func (c *Claim) names() []name {
	names := []name{{repository: c.Target.Repository}}
	if c.Target.Policy != "" {
		names = append(names, name{policy: c.Target.Policy})
	}
	return names
}

func (c *Claim) covers(file string) bool {
	return len(c.Paths) == 0 || slices.ContainsFunc(c.Paths, func(pattern string) bool { return matches(pattern, file) })
}

// matches reports whether a pattern names the file or a folder above it. A name
// that looks like a glob, such as [id], also matches itself.
func matches(pattern, file string) bool {
	pattern = strings.TrimPrefix(path.Clean("/"+pattern), "/")
	if rest, ok := strings.CutPrefix(file, pattern); ok && (pattern == "" || rest == "" || rest[0] == '/') {
		return true
	}
	if !strings.ContainsAny(pattern, "*?[{") {
		return false
	}
	for ; file != "."; file = path.Dir(file) {
		if ok, _ := doublestar.Match(pattern, file); ok {
			return true
		}
	}
	return false
}
