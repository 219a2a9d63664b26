package branch

import (
	"errors"
	"maps"
	"slices"

	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/image"
)

// Replacements returns what has taken the place of a delivered digest since an
// earlier commit, with the empty digest for a bare reference. A reference that
// was added, in a new file or an old one, replaces nothing.
func (v *View) Replacements(claim *Claim, earlier string, delivered image.Digest) ([]image.Digest, error) {
	changes, err := v.clone.Diff(earlier, v.Commit)
	if err != nil {
		return nil, err
	}
	replacements := map[image.Digest]bool{}
	for _, change := range changes {
		i := slices.IndexFunc(v.surveys[claim].files, func(f *file) bool { return f.path == change.Path })
		if i < 0 || change.Old == "" {
			continue
		}
		data, err := v.clone.Read(change.Old, edit.MaxFileSize)
		if errors.Is(err, gitops.ErrTooLarge) {
			continue
		} else if err != nil {
			return nil, err
		}
		before, after := claim.count(edit.Scan(change.Path, data)), claim.count(*v.surveys[claim].files[i].scan)
		for digest := range after {
			if after[delivered] < before[delivered] && after[digest] > before[digest] {
				replacements[digest] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(replacements)), nil
}

func (c *Claim) count(scan edit.Index) map[image.Digest]int {
	counts := map[image.Digest]int{}
	for _, place := range scan.Places {
		if c.Target.Claims(place) {
			counts[place.Ref.Digest]++
		}
	}
	return counts
}
