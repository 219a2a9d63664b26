package start

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/checkout"
	"imagetrack.dev/imagetrack/internal/overlay"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

// survey reads a checkout for init. Files beyond those that were asked for are read as they are needed.
type survey struct {
	scaffold.Checkout
	tree    *checkout.Tree
	uses    map[string][]overlay.Use
	skipped scaffold.Set
	errs    []error
}

func newSurvey(files []checkout.File) *survey {
	s := &survey{tree: files[0].Tree, uses: map[string][]overlay.Use{}}
	s.Checkout = scaffold.Checkout{
		Kustomizations: map[string]*overlay.Kustomization{}, In: s.in, Spell: files[0].Beside, InRepository: s.tree.InRepository,
	}
	for _, file := range files {
		s.ask(file)
	}
	for _, name := range s.tree.Paths() {
		if overlay.IsKustomization(name) {
			s.Kustomizations[path.Dir(name)] = overlay.Parse(name, s.read(name))
		} else if strings.HasPrefix(path.Base(name), "skaffold") {
			s.Artifacts = append(s.Artifacts, scaffold.Artifacts(s.read(name))...)
		}
	}
	return s
}

func (s *survey) ask(file checkout.File) {
	data, err := file.Read(edit.MaxFileSize)
	s.errs = append(s.errs, err)
	index := s.scan(file.Name, data)
	s.Asked = append(s.Asked, file.Name)
	for _, skip := range index.AllSkipped() {
		s.skipped.LeaveOut(fmt.Sprintf("%s:%d", file.Path, skip.Line), "%s", skip.Message)
	}
	for _, repository := range index.Repositories() {
		for _, m := range index.Mentions(edit.Target{Repository: repository, Follows: func(string) bool { return true }}) {
			if m.Path != "" {
				s.Overrides = append(s.Overrides, overlay.Use{File: m.Path, Line: m.Line, Ref: m.Ref})
			}
		}
	}
}

func (s *survey) read(name string) []byte {
	data, err := s.tree.Read(name)
	if !errors.Is(err, fs.ErrNotExist) {
		s.errs = append(s.errs, err)
	}
	return data
}

func (s *survey) scan(name string, data []byte) edit.Index {
	index, err := s.tree.Editor.Review(name, edit.Scan(name, data))
	s.errs = append(s.errs, err)
	s.uses[name] = nil
	for _, place := range index.Places {
		if place.Ref.Tag != "" && place.Ref.Name != "" {
			s.uses[name] = append(s.uses[name], overlay.Use{File: name, Line: place.Line, Ref: place.Ref})
		}
	}
	return index
}

func (s *survey) in(name string) []overlay.Use {
	// A kustomization may name anything, and what is outside the checkout is not ours.
	if _, known := s.uses[name]; !known && fs.ValidPath(name) && edit.Handles(name) {
		s.scan(name, s.read(name))
	}
	return s.uses[name]
}
