package gitops

import (
	"context"
	"errors"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"imagetrack.dev/imagetrack/internal/failure"
)

// CommitInfo is a commit without its tree.
type CommitInfo struct {
	Hash, Message     string
	Parents           []string
	Author, Committer Author
}

// ReadCommit returns a commit that the clone holds, or ErrUnknownCommit.
func (r *Repository) ReadCommit(hash string) (CommitInfo, error) {
	if !r.clone.holds(hash) {
		return CommitInfo{}, r.failed(unknownCommit(hash))
	}
	commit, err := r.clone.store.commit(plumbing.NewHash(hash))
	if err != nil {
		return CommitInfo{}, r.failed(err)
	}
	info := CommitInfo{
		Hash:      commit.Hash.String(),
		Message:   commit.Message,
		Author:    Author{Name: commit.Author.Name, Email: commit.Author.Email},
		Committer: Author{Name: commit.Committer.Name, Email: commit.Committer.Email},
	}
	for _, parent := range commit.ParentHashes {
		info.Parents = append(info.Parents, parent.String())
	}
	return info, nil
}

func unknownCommit(hash string) error {
	return failure.New(ErrUnknownCommit, "the clone does not hold the commit %.40q", hash)
}

// Since reports whether tip is ancestor or descends from it, and if so lists the
// commits that came after ancestor, starting with tip; Diff then works between
// the two. It fetches history as needed. An ancestor that is more than 4096
// commits back, or behind more history than a clone may hold, counts as none.
func (r *Repository) Since(ctx context.Context, ancestor, tip string) (commits []CommitInfo, descends bool, err error) {
	if !plumbing.IsHash(tip) {
		return nil, false, r.failed(unknownCommit(tip))
	}
	if !plumbing.IsHash(ancestor) {
		return nil, false, nil
	}
	path, err := r.clone.trace(ctx, plumbing.NewHash(ancestor), plumbing.NewHash(tip))
	if err != nil || !path.found {
		return nil, false, r.failed(err)
	}
	r.clone.touch(plumbing.NewHash(ancestor))
	for _, hash := range path.commits {
		info, err := r.ReadCommit(hash.String())
		if err != nil {
			return nil, false, err
		}
		commits = append(commits, info)
	}
	return commits, true, nil
}

// trace walks from tip to ancestor, deepening the clone until the answer is certain.
func (c *clone) trace(ctx context.Context, ancestor, tip plumbing.Hash) (lineage, error) {
	const growth = 8
	for {
		path, err := c.store.between(ancestor, tip)
		if err != nil {
			return lineage{}, err
		}
		if !path.open || c.deepened[tip] >= c.limits.depth {
			if !c.store.has(tip, plumbing.CommitObject) {
				return lineage{}, unknownCommit(tip.String())
			}
			return path, nil
		}
		depth := min(max(c.deepened[tip], 1)*growth, c.limits.depth)
		if err := c.deepen(ctx, tip, depth); errors.Is(err, ErrTooLarge) {
			depth = c.limits.depth
		} else if err != nil {
			return lineage{}, err
		}
		c.deepened[tip] = depth
	}
}

// lineage is what the clone knows of the way from a tip to an ancestor.
type lineage struct {
	commits []plumbing.Hash
	found   bool
	// open is true if the walk ran into history that the clone lacks.
	open bool
}

func (s *store) between(ancestor, tip plumbing.Hash) (lineage, error) {
	older := map[plumbing.Hash]bool{ancestor: true}
	path, merges, err := s.walk(tip, ancestor, older)
	if err != nil || (path.found && !merges) {
		return path, err
	}
	// A side branch, or a rewritten one, ends where it joins the ancestor's own history.
	for queue := []plumbing.Hash{ancestor}; len(queue) > 0; queue = queue[1:] {
		if !s.has(queue[0], plumbing.CommitObject) {
			continue
		}
		decoded, err := s.commit(queue[0])
		if err != nil {
			return lineage{}, err
		}
		for _, parent := range decoded.ParentHashes {
			if !older[parent] {
				older[parent] = true
				queue = append(queue, parent)
			}
		}
	}
	path, _, err = s.walk(tip, ancestor, older)
	return path, err
}

func (s *store) walk(tip, ancestor plumbing.Hash, older map[plumbing.Hash]bool) (path lineage, merges bool, err error) {
	seen := map[plumbing.Hash]bool{}
	for queue := []plumbing.Hash{tip}; len(queue) > 0; queue = queue[1:] {
		hash := queue[0]
		switch held := s.has(hash, plumbing.CommitObject); {
		case hash == ancestor && held:
			path.found = true
		case seen[hash], older[hash] && hash != ancestor && hash != tip:
		case !held:
			path.open = true
		default:
			decoded, err := s.commit(hash)
			if err != nil {
				return lineage{}, false, err
			}
			seen[hash] = true
			merges = merges || len(decoded.ParentHashes) > 1
			path.commits = append(path.commits, hash)
			queue = append(queue, decoded.ParentHashes...)
		}
	}
	return path, merges, nil
}

func (s *store) commit(hash plumbing.Hash) (object.Commit, error) {
	var commit object.Commit
	data, err := s.read(hash, plumbing.CommitObject)
	if err != nil {
		return commit, err
	}
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(plumbing.CommitObject)
	_, _ = encoded.Write(data)
	if commit.Decode(encoded) != nil || commit.TreeHash.IsZero() {
		return commit, failure.New(errProtocol, "the commit %s is malformed: check the repository with git fsck", hash)
	}
	return commit, nil
}
