package edit

import (
	"cmp"
	"slices"
	"strings"
)

// stream searches the documents of one YAML or JSON text.
type stream struct {
	*search
	text      string
	scope     *scope
	markers   *markers
	firstSite int
	encrypted bool
}

func (s *search) newStream(text string, in *scope, m *markers) *stream {
	return &stream{search: s, text: text, scope: in, markers: m, firstSite: len(s.sites)}
}

func (st *stream) document(root *node) error {
	if st.outlineOnly && !st.hasBlocks {
		return nil
	}
	w := walker{stream: st, seen: map[draftKey]*site{}, holder: st.outer}
	w.active = w.active || st.scope == nil
	var at position
	if root.kind == mappingNode {
		top := entriesOf(root)
		st.encrypted = st.encrypted || top.mapping("sops").get("mac").value != nil
		if !st.values && st.scope == nil && isCompose(top) {
			at.role = inCompose
		}
		w.enterObject(top)
	} else if tree := patchTree(root); tree != nil {
		root = tree
		w.patch, w.untargeted = true, w.object == ""
		w.object = cmp.Or(w.object, "/")
	}
	w.visit(root, at)
	st.sites = append(st.sites, w.settle()...)
	return w.err
}

// finish applies what holds for all documents: one SOPS MAC covers them all.
func (st *stream) finish() {
	if st.encrypted {
		for _, s := range st.sites[st.firstSite:] {
			s.problem = problemSOPS
		}
	}
}

// walker finds the references of one document. It follows aliases, whose
// expansion the parser has bounded.
type walker struct {
	*stream
	holder
	// keys lead from the document's root to the node at hand.
	keys   []string
	drafts []*draft
	seen   map[draftKey]*site
	err    error
}

func (w *walker) visit(n *node, at position) {
	n = n.resolve()
	switch n.kind {
	case mappingNode:
		w.mapping(n, at)
	case sequenceNode:
		w.sequence(n, at.role)
	default:
		w.embedded(n)
	}
}

func (w *walker) sequence(n *node, r role) {
	itemRole := r
	if r == inEnv {
		itemRole = inEnvItem
	}
	for _, item := range n.children {
		if e := (entry{value: item}); item.isScalar() {
			w.item(e, r)
			w.markedParts(entries{e}, nil, r)
		}
		w.descend(anyKey, item, position{role: itemRole})
	}
}

func (w *walker) descend(key string, n *node, at position) {
	w.keys = append(w.keys, key)
	w.visit(n, at)
	w.keys = w.keys[:len(w.keys)-1]
}

// item drafts a scalar in a list.
func (w *walker) item(e entry, r role) {
	name, _, assigns := strings.Cut(e.value.scalar(), "=")
	prefix := ""
	if assigns {
		prefix = name + "="
	}
	w.whole(e, r == inEnv && assigns && strings.Contains(name, "IMAGE") || r == inOverrides || r == inJobServices, prefix, false)
}

func (w *walker) mapping(n *node, at position) {
	es := entriesOf(n)
	patchesTrack := es.text("patch") != "" && isProtected("", es.mapping("target").text("kind"))
	if patchesTrack || isProtected(es.text("apiVersion"), es.text("kind")) {
		w.leave(n)
		return
	}
	es = w.withoutOutputs(es, at.role)
	parts := w.splits(n, es, at)
	w.markedParts(es, parts, at.role)
	around := surroundings{entries: es, role: at.role, hasTag: slices.ContainsFunc(es, func(e entry) bool {
		return isTagKey(e.name()) || e.name() == "imageTag"
	})}
	outer := w.holder
	for _, e := range es {
		value := w.enterValues(e, &around)
		switch {
		case !value.isScalar():
			w.descend(e.name(), value, position{around.below(e), !value.resolve().flow && w.markers.at(e.key.start).ignore})
		case w.marker(e).ignore:
			w.leave(value)
		default:
			if at.role == inLabels && !isImageKey(e.name()) && !w.marker(e).pin && w.marker(e).policy == "" {
				// A label cannot take a digest, should an alias make a tag of it.
				freeze(value)
			}
			if !parts[value] {
				w.scalar(e, &around)
				w.descend(e.name(), value, position{})
			}
		}
		w.holder = outer
	}
}

// scalar drafts a value of a mapping that is one reference.
func (w *walker) scalar(e entry, around *surroundings) {
	key, r := e.name(), around.role
	prefix := ""
	if strings.HasPrefix(e.value.scalar(), dockerScheme) {
		prefix = dockerScheme
	}
	recognised, bareIsLatest := isImageKey(key), false
	switch key {
	case "image":
		bareIsLatest = r == inContainer && !around.hasTag
	case "uses":
		recognised = prefix != ""
	case "reference":
		recognised, bareIsLatest = r == inImage || r == inVolumeImage, r == inVolumeImage
	case "name":
		recognised = r == inImage || r == inJobServices
	case "newName":
		recognised = r == inImages && around.once("name alone", func() bool { return !around.has("newTag", "digest", "tagSuffix") })
	case "container":
		recognised = around.once("runs", around.isHostedJob)
	case "value":
		recognised = r == inEnvItem && around.once("variable", func() bool { return strings.Contains(around.text("name"), "IMAGE") })
	default:
		recognised = recognised || r == inNamedServices || r == inEnv && strings.Contains(key, "IMAGE")
	}
	if key == "description" || strings.HasPrefix(key, "argocd-image-updater.argoproj.io/") {
		w.silence(e.value.resolve())
	}
	w.whole(e, recognised, prefix, bareIsLatest)
}

// marker gathers the markers on the lines of an entry's key, value and anchor.
func (w *walker) marker(e entry) marker {
	if len(w.markers.lines) == 0 || e.value == nil {
		return marker{}
	}
	target := e.value.resolve()
	m := w.markers.at(e.value.start).or(w.markers.at(target.start))
	if target.block != nil {
		m = w.markers.at(target.block.header)
	}
	if e.key != nil {
		m = m.or(w.markers.at(e.key.start))
	}
	return m
}

// whole drafts a value that is one reference, if its key or a marker says so.
func (w *walker) whole(e entry, recognised bool, prefix string, bareIsLatest bool) {
	m := w.marker(e)
	target := e.value.resolve()
	if !recognised {
		if !m.pin && m.part != partWhole || isMarkedTag(e, m) {
			return
		}
		prefix = m.prefixIn(target.text)
	}
	if m.ignore {
		w.leave(target)
		return
	}
	// In flow style a marker covers names and other words as well.
	if marked := m.pin || m.part == partWhole; marked && !isPartKey(e.name()) && (recognised || !e.value.flow) {
		bareIsLatest = true
	} else if target.text == "" {
		return
	}
	if s := wholeSite(&target.value, prefix, wholeRules{bareIsLatest, m}); s != nil {
		s.context = w.contextOfWhole(e, m)
		w.draft(&draft{site: s, wholeNode: e.value})
	} else if ref, ok := withDefaults(target.text); ok {
		w.mentions = append(w.mentions, sighting{target.offset(), ref})
	}
}

// embedded searches a block scalar as YAML. One that does not parse is just text.
func (w *walker) embedded(n *node) {
	if n.block == nil || n.block.searched || w.err != nil {
		return
	}
	n.block.searched = true
	hints := []string{"image", "Image", "IMAGE", "repository", dockerScheme, "tag"}
	holds := func(hint string) bool { return strings.Contains(n.text, hint) }
	if !strings.ContainsAny(n.text, " \t\n\"") || !slices.ContainsFunc(hints, holds) {
		return
	}
	if w.scope.depth() == maxEmbedding {
		w.err = beyond("its block scalars nest deeper than %d levels; flatten it", maxEmbedding)
		return
	}
	in := newScope(w.scope, n.block.body, w.text, n.block.source)
	outer := w.outer
	w.outer = w.holderOfBlock()
	err := w.read(n.block.body, in)
	w.outer = outer
	if err == nil {
		// The inner outline now stands for the text.
		w.outline[n.index] = ""
	} else if isLimit(err) {
		w.err = err
	}
}
