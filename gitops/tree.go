package gitops

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"imagetrack.dev/imagetrack/internal/failure"
)

const (
	folderMode     = "40000"
	fileMode       = "100644"
	usualEntrySize = 36
)

// entry is one name in a tree. Its mode stays as it was spelled, so that an
// entry that we do not change is written back byte for byte.
type entry struct {
	mode, name []byte
	hash       plumbing.Hash
}

func (e entry) isFolder() bool { return string(bytes.TrimLeft(e.mode, "0")) == folderMode }

// isFile is false for symbolic links and submodules.
func (e entry) isFile() bool { return bytes.HasPrefix(bytes.TrimLeft(e.mode, "0"), []byte("100")) }

// compareEntries is Git's order, in which a folder's name ends in a slash.
func compareEntries(a, b entry) int {
	shared := min(len(a.name), len(b.name))
	if order := bytes.Compare(a.name[:shared], b.name[:shared]); order != 0 {
		return order
	}
	return cmp.Compare(a.sortByte(shared), b.sortByte(shared))
}

func (e entry) sortByte(at int) byte {
	switch {
	case at < len(e.name):
		return e.name[at]
	case e.isFolder():
		return '/'
	default:
		return 0
	}
}

// tree returns a tree's entries. The zero hash is the empty tree.
func (s *store) tree(hash plumbing.Hash) ([]entry, error) {
	if hash.IsZero() {
		return nil, nil
	}
	data, err := s.read(hash, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, 0, len(data)/usualEntrySize+1)
	for len(data) > 0 {
		label, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := bytes.Cut(label, []byte{' '})
		if len(name) == 0 || len(rest) < len(hash) {
			return nil, failure.New(errProtocol, "the tree %s is malformed: check the repository with git fsck", hash)
		}
		entries = append(entries, entry{mode: mode, name: name, hash: plumbing.Hash(rest)})
		data = rest[len(hash):]
	}
	return entries, nil
}

func encodeTree(entries []entry) []byte {
	data := make([]byte, 0, len(entries)*usualEntrySize)
	for _, e := range entries {
		data = append(append(data, e.mode...), ' ')
		data = append(append(data, e.name...), 0)
		data = append(data, e.hash[:]...)
	}
	return data
}

func nestedTooDeeply() error {
	return repositoryTooLarge(fmt.Sprintf("%d folders inside one another", maxTreeDepth))
}
