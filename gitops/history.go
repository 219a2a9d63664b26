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

// MaxLog is how many commits back Since and Log look at most.
const MaxLog = 4096

// Since reports whether tip is ancestor or descends from it, and if so lists the
// commits that came after ancestor, starting with tip; Diff then works between
// the two. It fetches history as needed. An ancestor that is more than MaxLog
// commits back, or behind more history than a clone may hold, counts as none.
func (r *Repository) Since(ctx context.Context, ancestor, tip string) (commits []CommitInfo, descends bool, err error) {
	if plumbing.IsHash(tip) && !plumbing.IsHash(ancestor) {
		return nil, false, nil
	}
	log, err := r.Log(ctx, ancestor, tip, MaxLog)
	if !log.Descends {
		return nil, false, err
	}
	return log.Commits, true, nil
}

// Lineage is the commits that lead to a tip.
type Lineage struct {
	// Commits start with the tip.
	Commits []CommitInfo
	// Descends is true if they go back to the ancestor.
	Descends bool
	// Cut is true if there are older ones, beyond the depth or what a clone may hold.
	Cut bool
}

// Log is Since that also lists the commits where it does not meet the ancestor,
// which may be empty. It fetches no more history than depth commits.
func (r *Repository) Log(ctx context.Context, ancestor, tip string, depth int) (Lineage, error) {
	if !plumbing.IsHash(tip) {
		return Lineage{}, r.failed(unknownCommit(tip))
	}
	path, err := r.clone.trace(ctx, plumbing.NewHash(ancestor), plumbing.NewHash(tip), depth)
	if err != nil {
		return Lineage{}, r.failed(err)
	}
	if path.found {
		r.clone.touch(plumbing.NewHash(ancestor))
	}
	log := Lineage{Descends: path.found, Cut: path.open}
	for _, hash := range path.commits {
		info, err := r.ReadCommit(hash.String())
		if err != nil {
			return Lineage{}, err
		}
		log.Commits = append(log.Commits, info)
	}
	return log, nil
}

// trace walks from tip to ancestor, deepening the clone until the answer is certain.
func (c *clone) trace(ctx context.Context, ancestor, tip plumbing.Hash, limit int) (lineage, error) {
	const growth = 8
	limit = min(limit, c.limits.depth)
	for {
		path, err := c.store.between(ancestor, tip)
		if err != nil {
			return lineage{}, err
		}
		if !path.open || c.deepened[tip] >= limit || len(path.commits) >= c.limits.depth {
			if !c.store.has(tip, plumbing.CommitObject) {
				return lineage{}, unknownCommit(tip.String())
			}
			return path, nil
		}
		depth := min(max(c.deepened[tip], 1)*growth, limit)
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
