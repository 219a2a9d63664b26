package checkout

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/gitops/edit"
)

// Tree is what lies around some files: their whole Git repository, or outside of one the folders
// that were named, the charts that those are in, and the neighbours of a named file.
type Tree struct {
	// Editor edits a file, by its Name, with regard to the others.
	Editor *edit.Tree

	top   string
	inGit bool
	// named are the absolute paths that were asked for.
	named []string
}

func newTree(top string, inGit bool) *Tree {
	t := &Tree{top: top, inGit: inGit}
	t.Editor = edit.NewTree(t)
	return t
}

// Paths lists the Name of each file that the editor handles. What cannot be listed is left out.
func (t *Tree) Paths() []string {
	l := lister{wanted: edit.Handles, seen: map[string]bool{}}
	if t.inGit {
		l.list(t, t.top, t.top)
	}
	for _, path := range t.named {
		l.list(t, path, path)
		if t.inGit {
			continue
		}
		if chart := outermostChart(path); chart != "" {
			l.list(t, chart, chart)
		} else if info, err := os.Stat(path); err == nil && !info.IsDir() {
			neighbours, _ := os.ReadDir(filepath.Dir(path))
			for _, entry := range slices.DeleteFunc(neighbours, func(e fs.DirEntry) bool { return !e.Type().IsRegular() }) {
				neighbour := filepath.Join(filepath.Dir(path), entry.Name())
				l.list(t, neighbour, neighbour)
			}
		}
	}
	names := make([]string, len(l.files))
	for i, file := range l.files {
		names[i] = file.Name
	}
	return names
}

// Read returns the content of a regular file that is not too large, by its Name.
func (t *Tree) Read(name string) ([]byte, error) {
	file := File{Path: filepath.Join(t.top, filepath.FromSlash(name))}
	info, err := os.Lstat(file.Path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > edit.MaxFileSize {
		return nil, fs.ErrNotExist
	}
	return file.Read(edit.MaxFileSize)
}

// Beside spells the path of another file of the tree as the file's own is spelled.
func (f File) Beside(name string) string {
	relative, err := filepath.Rel(filepath.FromSlash(f.Name), filepath.FromSlash(name))
	if err != nil {
		return name
	}
	return filepath.Join(f.Path, relative)
}

// outermostChart returns the highest folder that holds an absolute path and a Chart.yaml, if there is one.
func outermostChart(path string) (chart string) {
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, "Chart.yaml")); err == nil {
			chart = folder
		}
	}
	return chart
}

// topOutsideGit returns a folder from which all of some absolute paths can be named.
func topOutsideGit(paths []string) string {
	top := ""
	for _, path := range paths {
		above := path
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			above = filepath.Dir(path)
		}
		// The name of a folder of templates decides the format of its files.
		if strings.EqualFold(filepath.Base(above), "templates") || strings.EqualFold(filepath.Base(filepath.Dir(above)), "templates") {
			above = filepath.Dir(filepath.Dir(above))
		}
		above = cmp.Or(outermostChart(path), above)
		if top == "" {
			top = above
		}
		separator := string(filepath.Separator)
		for top != filepath.Dir(top) && !strings.HasPrefix(above+separator, top+separator) {
			top = filepath.Dir(top)
		}
	}
	return top
}

// InRepository returns a Name as a path from the root of the repository. Outside of Git, that is the first folder named.
func (t *Tree) InRepository(name string) string {
	relative, err := filepath.Rel(t.named[0], filepath.Join(t.top, filepath.FromSlash(name)))
	if t.inGit || err != nil || !filepath.IsLocal(relative) {
		return name
	}
	return filepath.ToSlash(relative)
}
