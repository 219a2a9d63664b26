// Package checkout lists, reads and writes the files of a working copy.
package checkout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// File is a regular file.
type File struct {
	// Path is spelled as the user would: it starts with the path that they gave.
	Path string
	// Name is slash-separated, and starts at the top of the Git repository if
	// there is one. It decides the file's format.
	Name string
	Tree *Tree
	// content is set for a file that exists only in memory.
	content *[]byte
}

// List returns the files at or below paths whose Name is wanted, each once. Below
// a folder it leaves out .git, ignored files, symbolic links and submodules. A
// path that cannot be read is among the errors, and does not hide the others.
func List(paths []string, wanted func(name string) bool) ([]File, []error) {
	l := lister{wanted: wanted, seen: map[string]bool{}}
	// The tree of all that is outside of Git has no top as its key.
	trees := map[string]*Tree{}
	var starts []place
	for _, path := range paths {
		absolute, err := locate(path)
		if err != nil {
			l.errs = append(l.errs, err)
			continue
		}
		top, inGit := gitTop(absolute)
		if trees[top] == nil {
			trees[top] = newTree(top, inGit)
		}
		trees[top].named = append(trees[top].named, absolute)
		starts = append(starts, place{path: path, absolute: absolute, tree: trees[top]})
	}
	if outside := trees[""]; outside != nil {
		outside.top = topOutsideGit(outside.named)
	}
	for _, start := range starts {
		l.list(start.tree, start.path, start.absolute)
	}
	return l.files, l.errs
}

type lister struct {
	wanted func(string) bool
	seen   map[string]bool
	files  []File
	errs   []error
}

// place is a file or folder during a walk.
type place struct {
	path, absolute string
	// name is as in File.
	name    string
	ignores ignores
	inGit   bool
	tree    *Tree
}

func (p place) child(name string) place {
	p.path, p.absolute = filepath.Join(p.path, name), filepath.Join(p.absolute, name)
	p.name = strings.TrimPrefix(p.name+"/"+name, "/")
	return p
}

// locate returns the absolute path of a folder or a regular file.
func locate(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist: name a file or a folder", path)
	} else if err != nil {
		return "", err
	}
	if link, err := os.Lstat(path); !info.IsDir() && (err != nil || !link.Mode().IsRegular()) {
		return "", fmt.Errorf("%s is a symbolic link or a special file: name the file itself", path)
	}
	return resolve(path)
}

func (l *lister) list(tree *Tree, path, absolute string) {
	top, inGit := tree.top, tree.inGit
	at := place{absolute: top, inGit: inGit, tree: tree, ignores: ignores{}.with(filepath.Join(top, ".git", "info", "exclude"), "")}
	ignored := false
	for name := range strings.SplitSeq(absolute[len(top):], string(filepath.Separator)) {
		if name == "" {
			continue
		}
		if inGit {
			at.ignores = at.ignores.with(filepath.Join(at.absolute, ".gitignore"), at.name)
		}
		at = at.child(name)
		ignored = ignored || at.ignores.match(at.name, true)
	}
	at.path = filepath.Clean(path)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		l.add(at)
		return
	}
	if ignored {
		// A folder that is asked for by name is read although Git ignores it.
		at.ignores = nil
	}
	l.walk(at, true)
}

func (l *lister) add(at place) {
	if l.wanted(at.name) && !l.seen[at.absolute] {
		l.seen[at.absolute] = true
		l.files = append(l.files, File{Path: at.path, Name: at.name, Tree: at.tree})
	}
}

func (l *lister) walk(dir place, named bool) {
	entries, err := os.ReadDir(dir.path)
	if err != nil {
		l.errs = append(l.errs, err)
	}
	for _, entry := range entries {
		switch entry.Name() {
		case ".git":
			if !named && (dir.inGit || !entry.IsDir()) {
				return
			}
			dir.inGit = true
		case ".gitignore":
			dir.ignores = dir.ignores.with(filepath.Join(dir.path, ".gitignore"), dir.name)
		}
	}
	for _, entry := range entries {
		switch at := dir.child(entry.Name()); {
		case entry.Name() == ".git" || dir.ignores.match(at.name, entry.IsDir()):
		case entry.IsDir():
			l.walk(at, false)
		case entry.Type().IsRegular():
			l.add(at)
		}
	}
}

// gitTop returns the top folder of the Git repository that holds an absolute path.
func gitTop(path string) (string, bool) {
	for {
		if _, err := os.Lstat(filepath.Join(path, ".git")); err == nil {
			return path, true
		}
		parent := filepath.Dir(path)
		if parent == path {
			return "", false
		}
		path = parent
	}
}
