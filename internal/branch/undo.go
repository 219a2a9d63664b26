package branch

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/image"
)

// Replacements returns what took the place of a delivered digest between two
// commits, in the files that concern a claim now, with the empty digest for a bare
// reference. A reference that was added, in a new file or an old one, replaces nothing.
func (v *View) Replacements(claim *Claim, from, to string, delivered image.Digest) ([]image.Digest, error) {
	changes, err := v.clone.Diff(from, to)
	if err != nil {
		return nil, err
	}
	replacements := map[image.Digest]bool{}
	for _, change := range changes {
		concerns := slices.ContainsFunc(v.surveys[claim].files, func(f *file) bool { return f.path == change.Path })
		if !concerns || change.Old == "" || change.New == "" {
			continue
		}
		before, errBefore := v.count(claim, change.Path, change.Old)
		after, errAfter := v.count(claim, change.Path, change.New)
		if err := cmp.Or(errBefore, errAfter); errors.Is(err, gitops.ErrTooLarge) {
			continue
		} else if err != nil {
			return nil, err
		}
		for digest := range after {
			if after[delivered] < before[delivered] && after[digest] > before[digest] {
				replacements[digest] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(replacements)), nil
}

// count tells how many of a claim's references hold each digest, in one version of a file.
func (v *View) count(claim *Claim, path, blob string) (map[image.Digest]int, error) {
	data, err := v.clone.Read(blob, edit.MaxFileSize)
	if err != nil {
		return nil, err
	}
	defer v.tree.use(v.clone)()
	index, err := v.tree.editor.Review(path, edit.Scan(path, data))
	if err != nil {
		return nil, err
	}
	counts := map[image.Digest]int{}
	for _, place := range index.Places {
		if claim.Targets[0].Claims(place) {
			counts[place.Ref.Digest]++
		}
	}
	return counts, nil
}
