package branch

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/image"
)

// Claim says which references belong to a track.
type Claim struct {
	// Track is NAMESPACE/NAME.
	Track string
	// Targets has one for each of the track's images, in the order of its pins. They have neither tag nor digest.
	Targets []edit.Target
	// Paths are folders, files or globs. None means the whole repository.
	Paths []string
}

func (c *Claim) names() (names []name) {
	for _, target := range c.Targets {
		names = append(names, name{repository: target.Repository})
		if target.Policy != "" {
			names = append(names, name{policy: target.Policy})
		}
	}
	return names
}

// pinned returns the claim's targets with a pin, or without if that is nil.
func (c *Claim) pinned(pin image.Set) []edit.Target {
	targets := slices.Clone(c.Targets)
	for i, ref := range pin {
		targets[i].Tag, targets[i].Digest = ref.Tag, ref.Digest
	}
	return targets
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
