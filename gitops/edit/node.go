package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits, far above those of real files, that keep time and memory linear.
const (
	maxDepth = 1000
	// maxExpansion is how many values all the aliases of a file may stand for.
	maxExpansion = 1_000_000
	// maxEmbedding is how deep block scalars that hold YAML may nest.
	maxEmbedding = 16
)

type limitError string

func (e limitError) Error() string { return string(e) }

func isLimit(err error) bool {
	_, is := errors.AsType[limitError](err)
	return is
}

func beyond(format string, limit int) error {
	return limitError(fmt.Sprintf(format, limit) + ", or leave it out of the paths")
}

var errTooDeep = beyond("it nests deeper than %d levels; flatten it", maxDepth)

type nodeKind uint8

const (
	scalarNode nodeKind = iota
	mappingNode
	sequenceNode
	aliasNode
)

// node is a part of a YAML or JSON document. Only a scalar's value has a text.
type node struct {
	value
	// children are a sequence's items, or a mapping's keys and values in turn.
	children []*node
	// target is the node that an alias stands for.
	target *node
	// block is set for a block scalar.
	block *block
	// aliases counts the aliases of this node.
	aliases int32
	kind    nodeKind
	// flow is set inside brackets or braces, where a line holds many values.
	flow     bool
	anchored bool
	merge    bool
	silent   bool
}

// block is the content of a block scalar.
type block struct {
	body string
	// header and source are the offsets of the indicator and of the end of its line.
	header, source int
	searched       bool
}

func (n *node) resolve() *node {
	if n != nil && n.kind == aliasNode {
		return n.target
	}
	return n
}

// scalar returns the text of a scalar or an alias of one, and nothing for any other node.
func (n *node) scalar() string {
	if n == nil {
		return ""
	}
	return n.resolve().text
}

func (n *node) isScalar() bool { return n != nil && n.resolve().kind == scalarNode }

func (n *node) isList() bool { return n != nil && n.kind == sequenceNode }

// entry is a value with its key, which is nil in a sequence.
type entry struct {
	key, value *node
	// merged is set if the entry came through a merge key.
	merged bool
}

func (e entry) name() string { return e.key.scalar() }

// as returns the entry under another name. The key's raw text keeps the one that it has in the file.
func (e entry) as(name string) entry {
	e.key = &node{value: value{text: name, raw: e.name(), start: e.key.start, unwritable: true}}
	return e
}

// written is the name that the key has in the file.
func (e entry) written() string {
	if e.key != nil && e.key.unwritable {
		return e.key.raw
	}
	return e.name()
}

type entries []entry

// entriesOf returns a mapping's own entries, duplicates too, after the merged
// ones that they do not override.
func entriesOf(mapping *node) entries {
	own := make(entries, 0, len(mapping.children)/2)
	var sources []*node
	for i := 0; i+1 < len(mapping.children); i += 2 {
		switch key, value := mapping.children[i], mapping.children[i+1]; {
		case !key.merge:
			own = append(own, entry{key: key, value: value})
		case value.resolve().kind == sequenceNode:
			sources = append(sources, value.resolve().children...)
		default:
			sources = append(sources, value)
		}
	}
	if len(sources) == 0 {
		return own
	}
	taken := make(map[string]bool, len(own))
	for _, e := range own {
		taken[e.name()] = true
	}
	var all entries
	for _, source := range sources {
		if source.resolve().kind != mappingNode {
			continue
		}
		first := len(all)
		for _, e := range entriesOf(source.resolve()) {
			if !taken[e.name()] {
				all = append(all, entry{e.key, e.value, true})
			}
		}
		for _, e := range all[first:] {
			taken[e.name()] = true
		}
	}
	return append(all, own...)
}

// get returns the entry that counts for a key, which is the last. Its value is nil if there is none.
func (es entries) get(name string) entry {
	for _, e := range slices.Backward(es) {
		if e.name() == name {
			return e
		}
	}
	return entry{}
}

func (es entries) text(name string) string { return es.get(name).value.scalar() }

func (es entries) has(names ...string) bool {
	return slices.ContainsFunc(es, func(e entry) bool { return slices.Contains(names, e.name()) })
}

// texts returns the scalar under a key, or those of the list there.
func (es entries) texts(name string) []string {
	n := es.get(name).value.resolve()
	if n == nil || n.kind == mappingNode {
		return nil
	}
	var texts []string
	for _, item := range append([]*node{n}, n.children...) {
		if item.scalar() != "" {
			texts = append(texts, item.scalar())
		}
	}
	return texts
}

// mapping returns the entries of the mapping under a key.
func (es entries) mapping(name string) entries {
	if n := es.get(name).value.resolve(); n != nil && n.kind == mappingNode {
		return entriesOf(n)
	}
	return nil
}

// treeFinder reads YAML and JSON.
type treeFinder struct {
	// json refuses other YAML.
	json bool
	// values is set for Helm values, which may resemble a compose file.
	values bool
}

func (f treeFinder) find(text string, outlineOnly bool) (findings, error) {
	s := &search{values: f.values, outlineOnly: outlineOnly}
	if f.json {
		err := s.readJSON(asPlainJSON(text), nil)
		return s.findings, err
	}
	err := s.read(text, nil)
	return s.findings, err
}

// search is the state that all documents of a file share, embedded ones too.
type search struct {
	findings
	values    bool
	expansion int
	// With outlineOnly, documents are walked only for the sake of block scalars, once there are any.
	outlineOnly, hasBlocks bool
	// outer is what holds the block scalar that is being read.
	outer holder
}

// read adds the findings of a YAML stream, or none if it fails.
func (s *search) read(text string, in *scope) error {
	before := s.findings
	// JSON is tried first, since the YAML parser refuses some of its escapes.
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		if err := s.readJSON(text, in); err == nil || isLimit(err) {
			return err
		}
		s.findings = before
	}
	if err := s.readYAML(text, in); err != nil {
		s.findings = before
		return err
	}
	return nil
}

// record adds an entry to the outline and returns its index.
func (f *findings) record(text string) int {
	f.outline = append(f.outline, text)
	return len(f.outline) - 1
}
