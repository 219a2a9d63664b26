package gitops

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Author is a Git identity.
type Author struct {
	Name, Email string
}

// NewCommit describes a commit to make.
type NewCommit struct {
	// Parent is the commit to build on. Whatever Files does not name stays as it is there.
	Parent string
	// Files has the new content by path. A file keeps its mode; one that does not exist is created.
	Files   map[string][]byte
	Message string
	// Author is also the committer. It defaults to imagetrack <imagetrack@noreply.invalid>.
	Author Author
	// When defaults to now.
	When time.Time
	// Signer is optional.
	Signer Signer
}

// Commit makes a commit in the clone and returns its hash, to be pushed before
// Close. It returns ErrNoChange rather than make an empty commit.
func (r *Repository) Commit(c NewCommit) (string, error) {
	parent, err := r.clone.use(c.Parent)
	if err != nil {
		return "", r.failed(err)
	}
	b := builder{store: r.clone.store}
	tree, err := b.tree("", parent.TreeHash, c.Files)
	if err != nil {
		return "", r.failed(err)
	}
	if tree == parent.TreeHash {
		return "", ErrNoChange
	}
	data, err := encodeCommit(c, tree)
	if err != nil {
		return "", err
	}
	hash, err := b.add(plumbing.CommitObject, data, plumbing.ZeroHash)
	if err != nil {
		return "", r.failed(err)
	}
	r.clone.unpushed[hash] = draft{parent: plumbing.NewHash(c.Parent), objects: b.objects}
	return hash.String(), nil
}

// builder writes the objects of one commit.
type builder struct {
	store   *store
	objects []newObject
}

func (b *builder) add(kind plumbing.ObjectType, data []byte, replaces plumbing.Hash) (plumbing.Hash, error) {
	hash, err := b.store.add(kind, data)
	b.objects = append(b.objects, newObject{hash: hash, replaces: replaces})
	return hash, err
}

// tree returns base with the files, whose paths are relative to it, replaced.
func (b *builder) tree(prefix string, base plumbing.Hash, files map[string][]byte) (plumbing.Hash, error) {
	entries, err := b.store.tree(base)
	if err != nil {
		return base, err
	}
	edits, err := groupByName(prefix, files)
	if err != nil {
		return base, err
	}
	changed := false
	for i, e := range entries {
		if edit, ok := edits[string(e.name)]; ok {
			delete(edits, string(e.name))
			if entries[i].hash, err = b.apply(prefix, e, edit); err != nil {
				return base, err
			}
			changed = changed || entries[i].hash != e.hash
		}
	}
	for name, edit := range edits {
		e := entry{mode: []byte(fileMode), name: []byte(name)}
		if edit.inside != nil {
			e.mode = []byte(folderMode)
		}
		if e.hash, err = b.apply(prefix, e, edit); err != nil {
			return base, err
		}
		at, _ := slices.BinarySearchFunc(entries, e, compareEntries)
		entries = slices.Insert(entries, at, e)
		changed = true
	}
	if !changed {
		return base, nil
	}
	return b.add(plumbing.TreeObject, encodeTree(entries), base)
}

// treeEdit is a file's new content, or the files to replace inside a folder.
type treeEdit struct {
	content []byte
	inside  map[string][]byte
}

func groupByName(prefix string, files map[string][]byte) (map[string]treeEdit, error) {
	edits := map[string]treeEdit{}
	for path, content := range files {
		name, rest, nested := strings.Cut(path, "/")
		_, alsoFile := files[name]
		if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") ||
			strings.Contains(name, "\x00") || (nested && alsoFile) {
			return nil, fmt.Errorf("%q is not a path that Git can hold", prefix+path)
		}
		if !nested {
			edits[name] = treeEdit{content: content}
			continue
		}
		if edits[name].inside == nil {
			edits[name] = treeEdit{inside: map[string][]byte{}}
		}
		edits[name].inside[rest] = content
	}
	return edits, nil
}

func (b *builder) apply(prefix string, e entry, edit treeEdit) (plumbing.Hash, error) {
	path := prefix + string(e.name)
	switch {
	case edit.inside != nil && e.isFolder():
		return b.tree(path+"/", e.hash, edit.inside)
	case edit.inside != nil:
		return e.hash, fmt.Errorf("%q is not a folder, and links and submodules are not followed", path)
	case !e.isFile():
		return e.hash, fmt.Errorf("%q is not a regular file, and is not overwritten", path)
	default:
		return b.add(plumbing.BlobObject, edit.content, e.hash)
	}
}

func encodeCommit(c NewCommit, tree plumbing.Hash) ([]byte, error) {
	if c.When.IsZero() {
		c.When = time.Now()
	}
	who := object.Signature{
		Name:  cmp.Or(identityText(c.Author.Name), "imagetrack"),
		Email: cmp.Or(identityText(c.Author.Email), "imagetrack@noreply.invalid"),
		When:  c.When,
	}
	commit := object.Commit{
		Author: who, Committer: who, TreeHash: tree, ParentHashes: []plumbing.Hash{plumbing.NewHash(c.Parent)},
		Message: strings.TrimRight(strings.ReplaceAll(c.Message, "\x00", ""), "\n") + "\n",
	}
	data, err := commitBytes(&commit)
	if err != nil || c.Signer == nil {
		return data, err
	}
	signature, err := c.Signer.Sign(data)
	if err != nil {
		return nil, fmt.Errorf("signing the commit: %w", err)
	}
	commit.PGPSignature = string(signature)
	return commitBytes(&commit)
}

func commitBytes(commit *object.Commit) ([]byte, error) {
	encoded := &plumbing.MemoryObject{}
	if err := commit.Encode(encoded); err != nil {
		return nil, err
	}
	reader, err := encoded.Reader()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

// identityText drops what would end a commit's author line early.
func identityText(text string) string {
	return strings.TrimSpace(strings.NewReplacer("<", "", ">", "", "\n", " ", "\r", " ", "\x00", "").Replace(text))
}
