package gitops

import (
	"bytes"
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
	info, err := r.clone.store.commit(plumbing.NewHash(hash))
	return info, r.failed(err)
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
		info, err := r.clone.store.commit(hash)
		if err != nil {
			return nil, false, r.failed(err)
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
		links, err := s.links(queue[0])
		if err != nil {
			return lineage{}, err
		}
		for _, parent := range links.parents {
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
			links, err := s.links(hash)
			if err != nil {
				return lineage{}, false, err
			}
			seen[hash] = true
			merges = merges || len(links.parents) > 1
			path.commits = append(path.commits, hash)
			queue = append(queue, links.parents...)
		}
	}
	return path, merges, nil
}

// commitLinks is what a commit refers to.
type commitLinks struct {
	tree    plumbing.Hash
	parents []plumbing.Hash
}

// links reads only a commit's first lines, which is all that a walk needs.
func (s *store) links(hash plumbing.Hash) (commitLinks, error) {
	data, err := s.read(hash, plumbing.CommitObject)
	if err != nil {
		return commitLinks{}, err
	}
	var links commitLinks
headers:
	for header := range bytes.Lines(data) {
		switch key, value, _ := bytes.Cut(bytes.TrimSpace(header), []byte(" ")); {
		case string(key) == "tree" && links.tree.IsZero():
			links.tree = plumbing.NewHash(string(value))
		case string(key) == "parent":
			links.parents = append(links.parents, plumbing.NewHash(string(value)))
		default:
			break headers
		}
	}
	if links.tree.IsZero() {
		return commitLinks{}, malformedCommit(hash)
	}
	return links, nil
}

func malformedCommit(hash plumbing.Hash) error {
	return failure.New(errProtocol, "the commit %s is malformed: check the repository with git fsck", hash)
}

func (s *store) commit(hash plumbing.Hash) (CommitInfo, error) {
	data, err := s.read(hash, plumbing.CommitObject)
	if err != nil {
		return CommitInfo{}, err
	}
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(plumbing.CommitObject)
	_, _ = encoded.Write(data)
	var commit object.Commit
	if err := commit.Decode(encoded); err != nil {
		return CommitInfo{}, malformedCommit(hash)
	}
	info := CommitInfo{
		Hash:      hash.String(),
		Message:   commit.Message,
		Author:    Author{Name: commit.Author.Name, Email: commit.Author.Email},
		Committer: Author{Name: commit.Committer.Name, Email: commit.Committer.Email},
	}
	for _, parent := range commit.ParentHashes {
		info.Parents = append(info.Parents, parent.String())
	}
	return info, nil
}
