package gitops

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

const (
	// baseCacheSize holds recent objects, on which the next deltas usually build.
	baseCacheSize = 2 * cache.MiByte
	// maxExpansion times the limit of a clone bounds the work that a pack can ask for.
	maxExpansion = 8
)

// unpacker streams a pack into a store, one object in memory at a time.
type unpacker struct {
	store   *store
	scanner *packfile.Scanner
	// hashes has the objects by their offset in the pack.
	hashes map[int64]plumbing.Hash
	bases  *cache.BufferLRU
	// waiting has the deltas whose base has not come yet.
	waiting      []packedDelta
	waitingBytes int64
	expanded     int64
}

type packedDelta struct {
	header *packfile.ObjectHeader
	data   []byte
}

// unpack adds all of a pack's objects, or none.
func (s *store) unpack(pack io.Reader) error {
	u := unpacker{store: s, scanner: packfile.NewScanner(pack), hashes: map[int64]plumbing.Hash{}, bases: cache.NewBufferLRU(baseCacheSize)}
	size := s.size
	err := u.run()
	if err != nil {
		s.rewind(size)
	}
	return err
}

func (u *unpacker) run() error {
	_, count, err := u.scanner.Header()
	if err != nil {
		return err
	}
	if limit := u.store.limits.cloneObjects; int64(count) > int64(limit) {
		return repositoryTooLarge(fmt.Sprintf("%d files and folders", limit))
	}
	for range count {
		if err := u.next(); err != nil {
			return err
		}
	}
	if _, err := u.scanner.Checksum(); err != nil {
		return err
	}
	return u.resolveWaiting()
}

func (u *unpacker) next() error {
	header, err := u.scanner.NextObjectHeader()
	if err != nil {
		return err
	}
	if err := u.expand(header.Length); err != nil {
		return err
	}
	if header.Length > u.store.limits.objectBytes {
		return u.leaveOut(header.Type)
	}
	data := bytes.NewBuffer(make([]byte, 0, header.Length))
	if n, _, err := u.scanner.NextObject(data); err != nil || n != header.Length {
		return errProtocol
	}
	if header.Type.IsDelta() {
		return u.resolve(packedDelta{header: header, data: data.Bytes()})
	}
	if !header.Type.Valid() {
		return errProtocol
	}
	hash, err := u.store.add(header.Type, data.Bytes())
	u.remember(header, hash, data.Bytes())
	return err
}

func (u *unpacker) expand(size int64) error {
	limit := u.store.limits.cloneBytes
	if size < 0 || size > maxExpansion*limit-u.expanded {
		return repositoryTooLarge(formatSize(limit))
	}
	u.expanded += size
	return nil
}

// leaveOut skips a blob that is too large to edit. Commits on its tree need only its hash.
func (u *unpacker) leaveOut(kind plumbing.ObjectType) error {
	if kind == plumbing.TreeObject || kind == plumbing.CommitObject {
		return repositoryTooLarge(formatSize(u.store.limits.objectBytes) + " for a commit or the listing of a folder")
	}
	u.store.gaps = true
	return nil
}

func (u *unpacker) remember(header *packfile.ObjectHeader, hash plumbing.Hash, data []byte) {
	u.hashes[header.Offset] = hash
	u.bases.Put(header.Offset, data)
}

func (u *unpacker) resolve(delta packedDelta) error {
	baseHash := delta.header.Reference
	if delta.header.Type == plumbing.OFSDeltaObject {
		baseHash = u.hashes[delta.header.OffsetReference]
	}
	stored, ok := u.store.index[baseHash]
	if !ok {
		return u.postpone(delta)
	}
	size := deltaTargetSize(delta.data)
	if err := u.expand(size); err != nil {
		return err
	}
	if size > u.store.limits.objectBytes {
		return u.leaveOut(stored.kind)
	}
	base, ok := u.bases.Get(delta.header.OffsetReference)
	if !ok {
		var err error
		if base, err = u.store.read(baseHash, stored.kind); err != nil {
			return err
		}
	}
	data, err := packfile.PatchDelta(base, delta.data)
	if err != nil {
		return err
	}
	hash, err := u.store.addDelta(baseHash, delta.data, data)
	u.remember(delta.header, hash, data)
	return err
}

// deltaTargetSize returns the second of the two sizes that open a delta, or -1.
func deltaTargetSize(delta []byte) int64 {
	_, n := binary.Uvarint(delta)
	if n <= 0 {
		return -1
	}
	size, n := binary.Uvarint(delta[n:])
	if n <= 0 || size >= 1<<62 {
		return -1
	}
	return int64(size)
}

func (u *unpacker) postpone(delta packedDelta) error {
	u.waitingBytes += int64(len(delta.data))
	if limit := 2 * u.store.limits.objectBytes; u.waitingBytes > limit {
		return repositoryTooLarge(formatSize(limit) + " for changes to very large files")
	}
	u.waiting = append(u.waiting, delta)
	return nil
}

func (u *unpacker) resolveWaiting() error {
	// Git's own chains of deltas are at most 50 long unless it is told otherwise.
	const maxRounds = 256
	for range maxRounds {
		round := u.waiting
		u.waiting, u.waitingBytes = nil, 0
		for _, delta := range round {
			if err := u.resolve(delta); err != nil {
				return err
			}
		}
		if len(u.waiting) == len(round) {
			break
		}
	}
	// A delta on a blob that was left out is left out with it.
	if len(u.waiting) > 0 && !u.store.gaps {
		return errProtocol
	}
	return nil
}
