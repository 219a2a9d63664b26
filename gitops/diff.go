package gitops

import (
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"imagetrack.dev/imagetrack/internal/failure"
)

// FileChange is a regular file that differs between two commits.
type FileChange struct {
	// Path is relative to the repository's root, with forward slashes.
	Path string
	// Old and New are the hashes of its blobs, or "" where it is absent.
	Old, New string
}

// Diff lists the regular files whose content differs between two commits, in
// Git's order. From "" it lists every file. Symbolic links and submodules count
// as absent. The cost follows the size of the change, not of the repository.
func (r *Repository) Diff(from, to string) ([]FileChange, error) {
	var old object.Commit
	if from != "" {
		var err error
		if old, err = r.clone.use(from); err != nil {
			return nil, r.failed(err)
		}
	}
	current, err := r.clone.use(to)
	if err != nil {
		return nil, r.failed(err)
	}
	d := differ{store: r.clone.store}
	if err := d.trees("", old.TreeHash, current.TreeHash, 0); err != nil {
		return nil, r.failed(err)
	}
	return d.changes, nil
}

type differ struct {
	store   *store
	changes []FileChange
	// A few small trees that name each other many times can stand for billions of paths.
	paths     int
	pathBytes int64
}

func (d *differ) trees(prefix string, from, to plumbing.Hash, depth int) error {
	if from == to {
		return nil
	}
	if depth > maxTreeDepth {
		return nestedTooDeeply()
	}
	old, err := d.store.tree(from)
	if err != nil {
		return err
	}
	current, err := d.store.tree(to)
	if err != nil {
		return err
	}
	for len(old)+len(current) > 0 {
		var before, after entry
		switch {
		case len(current) == 0, len(old) > 0 && compareEntries(old[0], current[0]) < 0:
			before, old = old[0], old[1:]
		case len(old) == 0, compareEntries(old[0], current[0]) > 0:
			after, current = current[0], current[1:]
		default:
			before, after, old, current = old[0], current[0], old[1:], current[1:]
		}
		if err := d.entries(prefix, before, after, depth); err != nil {
			return err
		}
	}
	return nil
}

// entries compares two entries of one name, either of which may be zero.
func (d *differ) entries(prefix string, before, after entry, depth int) error {
	if before.hash == after.hash && before.isFile() == after.isFile() {
		return nil
	}
	named := after
	if named.name == nil {
		named = before
	}
	path := prefix + string(named.name)
	d.paths++
	d.pathBytes += int64(len(path))
	if l := d.store.limits; d.paths > l.cloneObjects || d.pathBytes > 4*l.objectBytes {
		return repositoryTooLarge(fmt.Sprintf("%d files and folders", l.cloneObjects))
	}
	if named.isFolder() {
		return d.trees(path+"/", before.hash, after.hash, depth+1)
	}
	if change := (FileChange{Path: path, Old: blobOf(before), New: blobOf(after)}); change.Old != change.New {
		d.changes = append(d.changes, change)
	}
	return nil
}

func blobOf(e entry) string {
	if !e.isFile() {
		return ""
	}
	return e.hash.String()
}

// Read returns the content of a blob that Diff named. One of more than limit
// bytes, or more than 16 MiB, is ErrTooLarge.
func (r *Repository) Read(blob string, limit int64) ([]byte, error) {
	s, hash := r.clone.store, plumbing.NewHash(blob)
	tooLarge := func(limit int64) error {
		return failure.New(ErrTooLarge, "the file is larger than the limit of %s: split it", formatSize(limit))
	}
	if s.gaps && !s.has(hash, plumbing.BlobObject) {
		return nil, tooLarge(min(limit, s.limits.objectBytes))
	}
	data, err := s.read(hash, plumbing.BlobObject)
	if err != nil {
		return nil, r.failed(err)
	}
	if int64(len(data)) > limit {
		return nil, tooLarge(limit)
	}
	return data, nil
}
