package edit

import (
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
	w := walker{stream: st, seen: map[draftKey]bool{}}
	var at position
	if root.kind == mappingNode {
		top := entriesOf(root)
		st.encrypted = st.encrypted || top.mapping("sops").get("mac").value != nil
		if !st.values && st.scope == nil && isCompose(top) {
			at.role = inCompose
		}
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

func isCompose(top entries) bool {
	known := []string{"version", "name", "include", "services", "networks", "volumes", "configs", "secrets", "models"}
	return !slices.ContainsFunc(top, func(e entry) bool {
		return !slices.Contains(known, e.name()) && !strings.HasPrefix(e.name(), "x-")
	})
}

// role is what the keys above a node make of it.
type role uint8

const (
	inOther role = iota
	inCompose
	inServices
	// inContainer is a container or a compose service, or a list of containers.
	inContainer
	// inEnv is a list or mapping of variables, and inEnvItem an item of the list.
	inEnv
	inEnvItem
	inImage
	inImages
	inLabels
)

type position struct {
	role role
	// ignored is set if the line of the mapping's own key is marked so.
	ignored bool
}

func (r role) under(key string) role {
	switch {
	case r == inCompose && key == "services":
		return inServices
	case r == inServices:
		return inContainer
	case key == "image":
		return inImage
	case key == "images":
		return inImages
	case key == "labels" || key == "selector" || strings.HasSuffix(key, "Labels"):
		return inLabels
	case isEnvKey(key):
		return inEnv
	default:
		return inOther
	}
}

// isEnvKey accepts env, environment, extraEnv, envVars and their like.
func isEnvKey(key string) bool {
	for _, suffix := range []string{"Vars", "Variables", "s"} {
		key = strings.TrimSuffix(key, suffix)
	}
	return key == "env" || key == "environment" || strings.HasSuffix(key, "Env") || strings.HasSuffix(key, "Environment")
}

// walker finds the references of one document. It follows aliases, whose
// expansion the parser has bounded.
type walker struct {
	*stream
	drafts []*draft
	seen   map[draftKey]bool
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
			name, _, assigns := strings.Cut(item.scalar(), "=")
			w.whole(e, r == inEnv && assigns && strings.Contains(name, "IMAGE"), name+"=", false)
			w.markedParts(entries{e}, nil, r)
		}
		w.visit(item, position{role: itemRole})
	}
}

func (w *walker) mapping(n *node, at position) {
	es := entriesOf(n)
	if isProtected(es.text("apiVersion"), es.text("kind")) || es.text("patch") != "" && isProtected("", es.mapping("target").text("kind")) {
		freeze(n)
		return
	}
	parts := w.split(n, es, at)
	w.markedParts(es, parts, at.role)
	// With a tag beside it, a bare name is only part of a reference.
	hasTag := slices.ContainsFunc(es, func(e entry) bool { return isTagKey(e.name()) || e.name() == "imageTag" })
	imageVariable := at.role == inEnvItem && strings.Contains(es.text("name"), "IMAGE")
	for _, e := range es {
		key := e.name()
		if !e.value.isScalar() {
			below := position{role: at.role.under(key), ignored: !e.value.resolve().flow && w.markers.at(e.key.start).ignore}
			if isContainersKey(key) && e.value.resolve().kind == sequenceNode {
				below.role = inContainer
			}
			w.visit(e.value, below)
			continue
		}
		if at.role == inLabels && !isImageKey(key) && !w.marker(e).pin && w.marker(e).policy == "" {
			// A label cannot take a digest, should an alias make a tag of it.
			freeze(e.value)
		}
		if slices.Contains(parts, e.value) {
			continue
		}
		switch {
		case key == "uses" && strings.HasPrefix(e.value.scalar(), dockerScheme):
			w.whole(e, true, dockerScheme, false)
		case isImageKey(key):
			w.whole(e, true, "", key == "image" && at.role == inContainer && !hasTag)
		default:
			w.whole(e, at.role == inImage && key == "reference" || imageVariable && key == "value" ||
				at.role == inEnv && strings.Contains(key, "IMAGE"), "", false)
		}
		if !w.marker(e).ignore {
			w.visit(e.value, position{})
		}
	}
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
		freeze(target)
		return
	}
	// In flow style a marker covers names and other words as well.
	if marked := m.pin || m.part == partWhole; marked && !isPartKey(e.name()) && (recognised || !e.value.flow) {
		bareIsLatest = true
	} else if target.text == "" {
		return
	}
	if s := wholeSite(&target.value, prefix, wholeRules{bareIsLatest, m}); s != nil {
		w.draft(&draft{site: s, wholeNode: e.value})
	}
}

// embedded searches a block scalar as YAML. One that does not parse is just text.
func (w *walker) embedded(n *node) {
	if n.block == nil || n.block.searched || w.err != nil {
		return
	}
	n.block.searched = true
	hints := []string{"image", "Image", "IMAGE", "repository", dockerScheme}
	holds := func(hint string) bool { return strings.Contains(n.text, hint) }
	if !strings.ContainsAny(n.text, " \t\n\"") || !slices.ContainsFunc(hints, holds) {
		return
	}
	if w.scope.depth() == maxEmbedding {
		w.err = beyond("its block scalars nest deeper than %d levels; flatten it", maxEmbedding)
		return
	}
	in := newScope(w.scope, n.block.body, w.text, n.block.source)
	if err := w.read(n.block.body, in); err == nil {
		// The inner outline now stands for the text.
		w.outline[n.index] = ""
	} else if isLimit(err) {
		w.err = err
	}
}
