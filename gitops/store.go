package gitops

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"imagetrack.dev/imagetrack/internal/failure"
)

const (
	storePattern = "clone-*.objects"
	// An object of minDeltaTarget bytes or more is kept as the delta that it came
	// in, unless reading it would take more than maxDeltaChain steps.
	minDeltaTarget = 8 << 10
	maxDeltaChain  = 16
)

// store holds the objects of one clone, uncompressed, in a file that only grows.
// Its index is in memory, so reading an object is one system call, and nothing
// that an earlier process left behind is ever trusted.
//
// Every commit in it has its whole tree there, but not always its parents.
type store struct {
	limits limits
	index  map[plumbing.Hash]record
	size   int64
	// gaps is true once a blob was left out for its size.
	gaps bool

	// The objects are in file, or in memory if the folder is unwritable.
	file       *os.File
	memory     []byte
	unwritable error
	// damage is the first failure to read or write, after which the store is replaced.
	damage error
	// full is the cause, if it was a write.
	full error
}

// record locates an object. A delta is stored after the hash of its base.
type record struct {
	offset   int64
	length   int
	checksum uint32
	kind     plumbing.ObjectType
	chain    uint8
}

func newStore(dir string, l limits) *store {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return newMemoryStore(err, l)
	}
	file, err := os.CreateTemp(dir, storePattern)
	if err != nil {
		return newMemoryStore(err, l)
	}
	return &store{limits: l, index: map[plumbing.Hash]record{}, file: file}
}

func newMemoryStore(cause error, l limits) *store {
	if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathError.Err
	}
	return &store{limits: l, index: map[plumbing.Hash]record{}, unwritable: cause}
}

func (s *store) remove() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

func (s *store) has(hash plumbing.Hash, kind plumbing.ObjectType) bool {
	return s.index[hash].kind == kind
}

// add stores an object whole.
func (s *store) add(kind plumbing.ObjectType, data []byte) (plumbing.Hash, error) {
	hash := plumbing.ComputeHash(kind, data)
	return hash, s.append(hash, record{kind: kind}, data)
}

// addDelta stores an object that is also known as a delta on a stored base.
func (s *store) addDelta(base plumbing.Hash, delta, data []byte) (plumbing.Hash, error) {
	from := s.index[base]
	if len(data) < minDeltaTarget || from.chain >= maxDeltaChain {
		return s.add(from.kind, data)
	}
	hash := plumbing.ComputeHash(from.kind, data)
	return hash, s.append(hash, record{kind: from.kind, chain: from.chain + 1}, append(base[:], delta...))
}

func (s *store) append(hash plumbing.Hash, r record, stored []byte) error {
	if _, ok := s.index[hash]; ok {
		return nil
	}
	if err := s.checkRoom(int64(len(stored))); err != nil {
		return err
	}
	if s.file == nil {
		s.memory = append(s.memory[:s.size], stored...)
	} else if _, err := s.file.WriteAt(stored, s.size); err != nil {
		s.full = err
		s.damage = failure.New(errCache, "the cached clone could not be written, and is made again in memory: "+
			"free some space in the cache folder")
		return s.damage
	}
	r.offset, r.length, r.checksum = s.size, len(stored), crc32.ChecksumIEEE(stored)
	s.index[hash] = r
	s.size += int64(len(stored))
	return nil
}

func (s *store) checkRoom(more int64) error {
	switch {
	case len(s.index) >= s.limits.cloneObjects:
		return repositoryTooLarge(fmt.Sprintf("%d files and folders", s.limits.cloneObjects))
	case s.size+more > s.limits.cloneBytes:
		return repositoryTooLarge(formatSize(s.limits.cloneBytes))
	case s.file == nil && s.size+more > s.limits.memoryBytes:
		return failure.New(ErrTooLarge, "the cache folder cannot be written (%v), "+
			"and the repository is larger than the %s that are kept in memory instead: give --cache-dir a writable volume",
			s.unwritable, formatSize(s.limits.memoryBytes))
	default:
		return nil
	}
}

// rewind forgets what was added since the store had this size. Empty objects
// take no room and refer to nothing, so they stay.
func (s *store) rewind(size int64) {
	maps.DeleteFunc(s.index, func(_ plumbing.Hash, r record) bool { return r.offset >= size && r.length > 0 })
	s.size = size
	if s.file != nil {
		_ = s.file.Truncate(size)
	}
}

// read returns an object that must be there, in a slice of the caller's own.
func (s *store) read(hash plumbing.Hash, kind plumbing.ObjectType) ([]byte, error) {
	r := s.index[hash]
	if r.kind != kind {
		return nil, s.corrupt()
	}
	var source io.ReaderAt = s.file
	if s.file == nil {
		source = bytes.NewReader(s.memory)
	}
	stored := make([]byte, r.length)
	if n, _ := source.ReadAt(stored, r.offset); n != r.length || crc32.ChecksumIEEE(stored) != r.checksum {
		return nil, s.corrupt()
	}
	if r.chain == 0 {
		return stored, nil
	}
	base, err := s.read(plumbing.Hash(stored), kind)
	if err != nil {
		return nil, err
	}
	return packfile.PatchDelta(base, stored[len(hash):])
}

func (s *store) corrupt() error {
	s.damage = failure.New(errCache, "the cached clone was damaged, and is made again: if this recurs, check the cache folder's disk")
	return s.damage
}
