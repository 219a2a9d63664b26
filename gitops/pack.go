package gitops

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/hash"
)

// newObject is an object that a commit adds, and the one in its parent that it
// replaces, if any.
type newObject struct {
	hash, replaces plumbing.Hash
}

// pack encodes objects for a push. In a thin pack, a large one is a delta on the
// object that it replaces, which go-git's encoder cannot write: a folder of
// 10,000 files would cost 240 kB at each push.
func (s *store) pack(objects []newObject, thin bool) ([]byte, error) {
	replaced := map[plumbing.Hash]plumbing.Hash{}
	objects = slices.DeleteFunc(slices.Clone(objects), func(o newObject) bool {
		_, repeated := replaced[o.hash]
		if !repeated {
			replaced[o.hash] = o.replaces
		}
		return repeated
	})
	header := binary.BigEndian.AppendUint32([]byte("PACK"), packfile.VersionSupported)
	pack := bytes.NewBuffer(binary.BigEndian.AppendUint32(header, uint32(len(objects))))
	compressor := zlib.NewWriter(pack)
	for _, o := range objects {
		kind := s.index[o.hash].kind
		data, err := s.read(o.hash, kind)
		if err != nil {
			return nil, err
		}
		// A base inside the pack could close a cycle of deltas.
		if _, inside := replaced[o.replaces]; thin && !inside && len(data) >= minDeltaTarget && s.index[o.replaces].length > 0 {
			base, err := s.read(o.replaces, kind)
			if err != nil {
				return nil, err
			}
			data = packfile.DiffDelta(base, data)
			pack.Write(append(entryHeader(plumbing.REFDeltaObject, len(data)), o.replaces[:]...))
		} else {
			pack.Write(entryHeader(kind, len(data)))
		}
		compressor.Reset(pack)
		// Writing to a buffer does not fail.
		_, _ = compressor.Write(data)
		_ = compressor.Close()
	}
	checksum := hash.New(hash.CryptoType)
	checksum.Write(pack.Bytes())
	return checksum.Sum(pack.Bytes()), nil
}

// entryHeader has the kind and the size's lowest four bits in its first byte.
func entryHeader(kind plumbing.ObjectType, size int) []byte {
	first := byte(kind)<<4 | byte(size&0x0f)
	if size>>4 == 0 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{first | 0x80}, uint64(size>>4))
}
