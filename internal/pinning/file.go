package pinning

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/checkout"
	"imagetrack.dev/imagetrack/internal/image"
)

// outcome is the report on one file.
type outcome struct {
	Report
	found []image.Ref
}

// read returns nothing for a file that cannot name a wanted image.
func (r *run) read(file checkout.File) ([]byte, error) {
	data, err := file.Read(edit.MaxFileSize)
	if err != nil || r.screen == nil || r.screen.Admits(data) {
		return data, err
	}
	if len(data) > edit.MaxFileSize {
		if named, err := file.Holds(r.screen.Admits); named || err != nil {
			return data, err
		}
	}
	return nil, nil
}

func (r *run) pinFile(file checkout.File) outcome {
	var out outcome
	data, err := r.read(file)
	if err != nil {
		out.Errors = []Problem{{Message: err.Error()}}
	}
	if err != nil || len(data) == 0 {
		return out
	}
	result, err := file.Tree.Editor.Apply(file.Name, data, r.targets)
	if err != nil {
		out.Errors = []Problem{{Message: fmt.Sprintf("%s is unchanged, since a file that may bear on it was not read: %v", file.Path, err)}}
		return out
	}
	r.pointOut(&out, file, result.Index)
	if r.everything() {
		result.Skipped = append(result.Skipped, result.Index.AllSkipped()...)
	}
	for _, place := range result.Index.Places {
		out.found = append(out.found, place.Ref)
		if place.Ref.Tag != "" {
			continue
		}
		if i := slices.IndexFunc(r.targets, func(t edit.Target) bool { return t.Claims(place) }); i >= 0 && r.targets[i].Tag == "" {
			const why = "the reference has no tag, and the files do not tell which to follow: name it with --image"
			result.Skipped = append(result.Skipped, edit.Skip{Line: place.Line, Message: why})
		}
	}
	reported := map[edit.Skip]bool{}
	for _, skip := range result.Skipped {
		if !reported[skip] {
			reported[skip] = true
			out.Skipped = append(out.Skipped, Problem{File: file.Path, Line: skip.Line, Message: skip.Message})
		}
	}
	if len(result.Changes) == 0 {
		return out
	}
	if !r.DryRun {
		if err := file.Replace(result.Data); err != nil {
			out.Errors = []Problem{{Message: err.Error()}}
			return out
		}
	}
	for _, c := range result.Changes {
		out.Changes = append(out.Changes, Change{file.Path, c.Line, c.New.With(c.New.Tag, "").String(), c.Old.Digest, c.New.Digest})
		out.found = append(out.found, c.New)
	}
	if r.Diff {
		out.Diff = diff(file.Path, data, result.Data)
	}
	return out
}

func (r *run) pointOut(out *outcome, file checkout.File, index edit.Index) {
	for _, target := range r.targets {
		for _, m := range index.Mentions(target) {
			path := file.Beside(cmp.Or(m.Path, file.Name))
			out.Mentions = append(out.Mentions, Problem{path, m.Line, m.Ref.With(m.Ref.Tag, "").String(), m.Message})
			out.found = append(out.found, m.Ref)
		}
	}
}

// diff returns a patch that git apply accepts.
func diff(path string, before, after []byte) string {
	path = strings.TrimPrefix(filepath.ToSlash(path), "/")
	if bytes.IndexByte(before, 0) >= 0 {
		return fmt.Sprintf("Binary files a/%s and b/%[1]s differ\n", path)
	}
	return udiff.Unified("a/"+path, "b/"+path, string(before), string(after))
}
