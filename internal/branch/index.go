// Package branch owns what a Git branch says about tracked images: where each
// track's references are, what they hold, and how to edit them. It works on
// a clone that someone else has fetched, and makes no request.
package branch

import (
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"imagetrack.dev/imagetrack/gitops"
	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/overlay"
)

// Clone is the part of a gitops.Repository that an index reads.
type Clone interface {
	Diff(from, to string) ([]gitops.FileChange, error)
	Read(blob string, limit int64) ([]byte, error)
}

// recentBlobs is how many scans are remembered by hash, for files that are
// renamed, copied or changed back.
const recentBlobs = 1024

// Index holds the scans of one branch's files, and follows the branch at a cost
// that depends on what changed.
type Index struct {
	commit string
	*tree
	// dependent are the files on which others bear. Their reviews are stale once any file has changed.
	dependent      map[*file]bool
	stale          bool
	kustomizations map[*file]bool
	// naming finds the scanned files that mention a name.
	naming map[name]map[*file]bool
	// oversized are the files that were too large to read.
	oversized map[*file]bool
	// screened are the names that no unscanned file can hold.
	screened map[name]bool
	recent   *simplelru.LRU[blobKey, *edit.Index]
	// matched remembers which patterns match a file, until files come or go.
	matched map[string]bool
}

type file struct {
	path, blob string
	// scan is what it says by itself, and index what it means among the others. Both are nil
	// for a file that holds no tracked name.
	scan, index *edit.Index
	// kustomization is parsed when it is first needed.
	kustomization *overlay.Kustomization
}

// name is either a repository or the policy of a Flux marker.
type name struct {
	repository image.Repository
	policy     string
}

type blobKey struct{ blob, format string }

// NewIndex returns an index of no commit.
func NewIndex() *Index {
	recent, _ := simplelru.NewLRU[blobKey, *edit.Index](recentBlobs, nil) // Fails only for a size below one.
	return &Index{
		tree: newTree(), dependent: map[*file]bool{}, kustomizations: map[*file]bool{},
		naming: map[name]map[*file]bool{}, oversized: map[*file]bool{},
		screened: map[name]bool{}, recent: recent, matched: map[string]bool{},
	}
}

// View brings the index to a commit and returns what each claim finds there.
// Where two claims want one reference, the earlier in the list wins.
func (ix *Index) View(clone Clone, commit string, claims []*Claim) (*View, error) {
	defer ix.use(clone)()
	var view *View
	err := ix.update(clone, commit, claims)
	if err == nil {
		view, err = ix.survey(clone, claims)
	}
	if err != nil {
		*ix = *NewIndex()
	}
	return view, err
}

func (ix *Index) update(clone Clone, commit string, claims []*Claim) error {
	unread, err := ix.moveTo(clone, commit)
	if err != nil {
		return err
	}
	known := len(ix.screened)
	for _, claim := range claims {
		for _, n := range claim.names() {
			ix.screened[n] = true
		}
	}
	if len(ix.screened) > known {
		unread = slices.Collect(maps.Values(ix.files))
		unread = slices.DeleteFunc(unread, func(f *file) bool { return f.scan != nil || ix.oversized[f] })
	}
	if err := ix.reviewAgain(); err != nil || len(unread) == 0 {
		return err
	}
	screen := ix.screen()
	for _, f := range unread {
		if err := ix.read(clone, f, screen); err != nil {
			return err
		}
	}
	return nil
}

// reviewAgain reads nothing but what has changed, since the editor remembers the rest.
func (ix *Index) reviewAgain() error {
	if !ix.stale {
		return nil
	}
	ix.stale = false
	for f := range ix.dependent {
		ix.unname(f)
		if err := ix.review(f); err != nil {
			return err
		}
	}
	return nil
}

// moveTo replaces the files that differ in a commit, and returns the new ones.
func (ix *Index) moveTo(clone Clone, commit string) (added []*file, err error) {
	if commit == ix.commit {
		return nil, nil
	}
	changes, err := clone.Diff(ix.commit, commit)
	if errors.Is(err, gitops.ErrUnknownCommit) && ix.commit != "" {
		changes, err = ix.compareAll(clone, commit)
	}
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if !edit.Searches(change.Path) {
			continue
		}
		if edit.Handles(change.Path) {
			ix.editor.Changed(change.Path, change.New != "")
			ix.stale = true
		}
		old := ix.files[change.Path]
		if old == nil || change.New == "" {
			clear(ix.matched)
		}
		if old != nil {
			ix.forget(old)
		}
		if change.New != "" {
			f := &file{path: change.Path, blob: change.New}
			ix.files[f.path] = f
			added = append(added, f)
			if overlay.IsKustomization(f.path) {
				ix.kustomizations[f] = true
			}
		}
	}
	ix.commit = commit
	return added, nil
}

// compareAll is Diff for a clone that no longer holds the indexed commit.
func (ix *Index) compareAll(clone Clone, commit string) ([]gitops.FileChange, error) {
	listed, err := clone.Diff("", commit)
	gone := maps.Clone(ix.files)
	changes := slices.DeleteFunc(listed, func(c gitops.FileChange) bool {
		old := gone[c.Path]
		delete(gone, c.Path)
		return old != nil && old.blob == c.New
	})
	for path := range gone {
		changes = append(changes, gitops.FileChange{Path: path})
	}
	return changes, err
}

func (ix *Index) screen() edit.Screen {
	var repositories []image.Repository
	var policies []string
	for n := range ix.screened {
		if n.policy == "" {
			repositories = append(repositories, n.repository)
		} else {
			policies = append(policies, n.policy)
		}
	}
	return edit.NewScreen(repositories, policies...)
}

func (ix *Index) read(clone Clone, f *file, screen edit.Screen) error {
	key := blobKey{f.blob, edit.Format(f.path)}
	scan, ok := ix.recent.Get(key)
	if !ok {
		data, err := clone.Read(f.blob, edit.MaxFileSize)
		if errors.Is(err, gitops.ErrTooLarge) {
			ix.oversized[f] = true
			return nil
		}
		if err != nil || !screen.Admits(data) {
			return err
		}
		scan = new(edit.Scan(f.path, data))
		ix.recent.Add(key, scan)
	}
	f.scan = scan
	if scan.DependsOnTree() {
		ix.dependent[f] = true
	}
	return ix.review(f)
}

func (ix *Index) review(f *file) error {
	f.index = f.scan
	if ix.dependent[f] {
		reviewed, err := ix.editor.Review(f.path, *f.scan)
		if err != nil {
			return err
		}
		f.index = &reviewed
	}
	for _, n := range f.names() {
		if ix.naming[n] == nil {
			ix.naming[n] = map[*file]bool{}
		}
		ix.naming[n][f] = true
	}
	return nil
}

func (ix *Index) forget(f *file) {
	delete(ix.files, f.path)
	delete(ix.oversized, f)
	delete(ix.dependent, f)
	delete(ix.kustomizations, f)
	if f.scan != nil {
		ix.recent.Add(blobKey{f.blob, edit.Format(f.path)}, f.scan)
		ix.unname(f)
	}
}

func (ix *Index) unname(f *file) {
	for _, n := range f.names() {
		delete(ix.naming[n], f)
		if len(ix.naming[n]) == 0 {
			delete(ix.naming, n)
		}
	}
}

func (f *file) names() []name {
	var names []name
	for _, repository := range f.index.Repositories() {
		names = append(names, name{repository: repository})
	}
	for _, policy := range f.index.Policies() {
		names = append(names, name{policy: policy})
	}
	return names
}
