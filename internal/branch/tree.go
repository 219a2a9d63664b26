package branch

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/overlay"
)

// tree lets the editor read the files around the one that it edits.
type tree struct {
	editor *edit.Tree
	// files are those that the editor searches, by path.
	files map[string]*file
	// clone is set only during a call, so that an index keeps none alive.
	clone Clone
}

func newTree() *tree {
	t := &tree{files: map[string]*file{}}
	t.editor = edit.NewTree(t)
	return t
}

func (t *tree) Paths() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(t.files)), func(path string) bool { return !edit.Handles(path) })
}

func (t *tree) Read(path string) ([]byte, error) {
	f := t.files[path]
	if f == nil {
		return nil, fs.ErrNotExist
	}
	data, err := t.clone.Read(f.blob, edit.MaxFileSize)
	if errors.Is(err, gitops.ErrTooLarge) {
		return nil, fs.ErrNotExist
	}
	return data, err
}

// use reads from a clone until the result is called.
func (t *tree) use(clone Clone) (done func()) {
	t.clone = clone
	return func() { t.clone = nil }
}

// Inheritance is a reference outside of a claim's paths that something inside them builds on.
type Inheritance struct {
	overlay.Use
	// Overlay is the kustomization that inherits it. It is empty if none was found to.
	Overlay string
}

// inheritance finds where the image of a claim that has no reference comes from. It is nil if no other file has one.
func (ix *Index) inheritance(claim *Claim) (*Inheritance, error) {
	target := claim.Targets[0]
	holders := slices.SortedFunc(maps.Keys(ix.naming[name{repository: target.Repository}]), byPath)
	if len(claim.Paths) == 0 || len(holders) == 0 {
		return nil, nil
	}
	var err error
	walk := overlay.Walk{In: ix.usesIn, At: func(folder string) *overlay.Kustomization {
		for _, base := range overlay.FileNames {
			if f := ix.files[path.Join(folder, base)]; f != nil {
				err = errors.Join(err, ix.parseKustomization(f))
				return f.kustomization
			}
		}
		return nil
	}}
	for _, f := range slices.SortedFunc(maps.Keys(ix.kustomizations), byPath) {
		if !claim.covers(f.path) {
			continue
		}
		for _, use := range walk.Renders(walk.At(path.Dir(f.path))) {
			if use.Ref.Repository == target.Repository && !claim.covers(use.File) {
				return &Inheritance{use, f.path}, err
			}
		}
	}
	for _, f := range holders {
		if i := slices.IndexFunc(f.index.Places, target.Claims); i >= 0 && !claim.covers(f.path) {
			return &Inheritance{Use: overlay.Use{File: f.path, Line: f.index.Places[i].Line, Ref: f.index.Places[i].Ref}}, err
		}
	}
	return nil, err
}

func (ix *Index) parseKustomization(f *file) error {
	if f.kustomization != nil {
		return nil
	}
	data, err := ix.Read(f.path)
	f.kustomization = overlay.Parse(f.path, data)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (ix *Index) usesIn(path string) []overlay.Use {
	var uses []overlay.Use
	if f := ix.files[path]; f != nil && f.index != nil {
		for _, p := range f.index.Places {
			uses = append(uses, overlay.Use{File: path, Line: p.Line, Ref: p.Ref})
		}
	}
	return uses
}
