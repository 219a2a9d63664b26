package edit

import (
	"cmp"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/image"
)

// draft is a site in a document whose other sites are not all known yet. Its
// nodes are as written, so they may be aliases.
type draft struct {
	*site
	wholeNode, tagNode, digestNode *node
	nameNodes                      []*node
}

type draftKey struct {
	whole, tag, digest *node
	repository         image.Repository
}

func (w *walker) draft(d *draft) {
	key := draftKey{d.wholeNode, d.tagNode, d.digestNode, d.Ref.Repository}
	if twin := w.seen[key]; twin != nil {
		twin.join(d.site)
		return
	}
	w.seen[key] = d.site
	w.drafts = append(w.drafts, d)
}

// freeze keeps every value below n as it is, whichever alias leads to it.
func freeze(n *node) {
	n = n.resolve()
	n.shared = true
	for _, child := range n.children {
		freeze(child)
	}
}

// leave freezes the values below n, and keeps quiet about the images that they name.
func (w *walker) leave(n *node) {
	n = n.resolve()
	n.shared = true
	w.silence(n)
	for _, child := range n.children {
		w.leave(child)
	}
}

// silence keeps a scalar from being pointed to as a mention.
func (w *walker) silence(n *node) {
	if n.silent || !strings.Contains(n.text, ":") {
		return
	}
	n.silent = true
	if n.block == nil {
		w.quiet = append(w.quiet, n.span())
		return
	}
	in := newScope(w.scope, n.block.body, w.text, n.block.source)
	w.quiet = append(w.quiet, span{in.inFile(0), in.after(len(n.block.body))})
}

// settle turns a document's drafts into sites, one for each set of values.
func (w *walker) settle() []*site {
	if len(w.drafts) == 0 {
		return nil
	}
	var sites []*site
	uses := uses{}
	first := map[draftKey]*site{}
	for _, d := range pairDigests(w.drafts) {
		if d.wholeNode == nil && !d.readParts() {
			continue
		}
		uses.add(d)
		key := draftKey{d.wholeNode.resolve(), d.tagNode.resolve(), d.digestNode.resolve(), d.Ref.Repository}
		if twin := first[key]; twin == nil {
			first[key] = d.site
			sites = append(sites, d.site)
		} else {
			twin.Policy = cmp.Or(twin.Policy, d.Policy)
			twin.join(d.site)
		}
	}
	uses.markShared()
	return sites
}

// pairDigests joins each lone Flux digest marker to a tag of the same policy
// that would otherwise take the digest itself.
func pairDigests(drafts []*draft) []*draft {
	lone := map[string][]*draft{}
	for _, d := range drafts {
		if d.Policy != "" && d.wholeNode == nil && d.tagNode == nil {
			lone[d.Policy] = append(lone[d.Policy], d)
		}
	}
	paired := map[*draft]bool{}
	for _, d := range drafts {
		if waiting := lone[d.Policy]; len(waiting) > 0 && d.tagNode != nil && d.digestNode == nil && !d.tagOnly {
			d.digestNode = waiting[0].digestNode
			paired[waiting[0]] = true
			lone[d.Policy] = waiting[1:]
		}
	}
	return slices.DeleteFunc(drafts, func(d *draft) bool { return paired[d] })
}

// readParts fills in the tag and digest. It reports false if they spell no reference.
func (d *draft) readParts() bool {
	if d.tagNode != nil {
		d.tag = &d.tagNode.resolve().value
		tag, digest, pinned := strings.Cut(d.tag.text, "@")
		if strings.HasPrefix(tag, "sha256:") {
			tag, digest, pinned = "", tag, true
		}
		d.Ref.Tag = tag
		d.Ref.Digest, _ = parseDigest(digest)
		if tag != "" && !image.ValidTag(tag) || pinned && d.Ref.Digest == "" {
			if d.digestNode != nil {
				freeze(d.digestNode)
			}
			return false
		}
	}
	if d.digestNode != nil {
		d.digest = &d.digestNode.resolve().value
		held, bareHex := parseDigest(d.digest.text)
		if held != "" {
			d.Ref.Digest, d.bareHex = held, bareHex
		} else if d.digest.text != "" {
			d.problem = problemDigest
		}
	}
	switch {
	case d.Ref.Tag != "" || d.Policy != "":
	case d.Ref.Digest != "":
		d.problem = problemNoTag
	case d.tagNode == nil:
		return false
	default:
		d.problem = problemEmptyTag
	}
	return true
}

// uses records what each value stands for, since anchors and merge keys let one
// value serve several references.
type uses map[*node]*use

type use struct {
	meaning meaning
	// aliases are the value's aliases that belong to a reference.
	aliases map[*node]bool
}

// meaning is equal for two uses of a value if every pin writes the same to both.
type meaning struct {
	part       string
	repository image.Repository
	tag        string
	holdsPin   bool
}

func (u uses) add(d *draft) {
	repo := d.Ref.Repository
	u.note(d.wholeNode, meaning{partWhole, repo, d.Ref.Tag, true})
	u.note(d.tagNode, meaning{partTag, repo, d.Ref.Tag, d.digestNode == nil && !d.tagOnly})
	u.note(d.digestNode, meaning{partDigest, repo, d.Ref.Tag, true})
	for _, name := range d.nameNodes {
		u.note(name, meaning{part: partName})
	}
}

func (u uses) note(written *node, m meaning) {
	if written == nil {
		return
	}
	n := written.resolve()
	if u[n] == nil {
		u[n] = &use{meaning: m}
	}
	if u[n].meaning != m {
		n.shared = true
	}
	if written != n {
		if u[n].aliases == nil {
			u[n].aliases = map[*node]bool{}
		}
		u[n].aliases[written] = true
	}
}

// markShared marks the values that also have an alias outside any reference. A
// whole reference is exempt: wherever it is copied, it still names the image.
func (u uses) markShared() {
	for n, use := range u {
		ref, _ := parseRef(n.text)
		if complete := use.meaning.part == partWhole && ref.Tag != ""; !complete && len(use.aliases) < int(n.aliases) {
			n.shared = true
		}
	}
}
