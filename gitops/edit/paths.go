package edit

import (
	"strings"
)

// JSON patches and Helm's parameters list values by their paths. Such a list is read as the
// tree that it describes, so that every form is found in it.

// pathTree is a tree under construction. Its leaves are nodes of the file.
type pathTree struct {
	root     *node
	branches map[branchKey]*node
}

type branchKey struct {
	parent *node
	key    string
}

func newPathTree() *pathTree {
	return &pathTree{root: &node{kind: mappingNode}, branches: map[branchKey]*node{}}
}

// add puts a value at a path. The keys stand where the path is written, for the sake of markers.
func (t *pathTree) add(keys []string, written, leaf *node) {
	parent := t.root
	for i, key := range keys {
		child := leaf
		if i < len(keys)-1 {
			if known := t.branches[branchKey{parent, key}]; known != nil {
				parent = known
				continue
			}
			child = &node{kind: mappingNode, flow: true}
			if isIndex(keys[i+1]) {
				child.kind = sequenceNode
			}
			t.branches[branchKey{parent, key}] = child
		}
		if parent.kind == mappingNode {
			parent.children = append(parent.children, &node{value: value{text: key, start: written.start}})
		}
		parent.children = append(parent.children, child)
		parent = child
	}
}

func isIndex(key string) bool {
	return key == "-" || key != "" && strings.Trim(key, "0123456789") == ""
}

// listTree returns the tree for a list of mappings that each have a path, or nil for any other node.
func listTree(list *node, pathKey string, split func(item entries, path string) []string) *node {
	list = list.resolve()
	if list.kind != sequenceNode || len(list.children) == 0 {
		return nil
	}
	var tree *pathTree
	for _, item := range list.children {
		if item.resolve().kind != mappingNode {
			return nil
		}
		es := entriesOf(item.resolve())
		path := es.get(pathKey).value
		if len(path.scalar()) > maxReference {
			return nil
		}
		keys := split(es, path.scalar())
		if len(keys) == 0 {
			return nil
		}
		if tree == nil {
			tree = newPathTree()
		}
		if leaf := es.get("value").value; leaf != nil {
			tree.add(keys, path, leaf)
		}
	}
	return tree.root
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// patchTree reads a JSON patch.
func patchTree(list *node) *node {
	return listTree(list, "path", func(operation entries, path string) []string {
		if !operation.has("op") || path == "" {
			return nil
		}
		keys := strings.Split(strings.TrimPrefix(path, "/"), "/")
		for i, key := range keys {
			keys[i] = unescapePointer.Replace(key)
		}
		return keys
	})
}

// parameterTree reads parameters such as image.tag and sidecars[0].image.
func parameterTree(list *node) *node {
	return listTree(list, "name", func(_ entries, name string) []string {
		return strings.FieldsFunc(name, func(c rune) bool { return c == '.' || c == '[' || c == ']' })
	})
}
