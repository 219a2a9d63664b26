// Package overlay follows images from kustomize bases up through their overlays. It does no I/O of its own.
package overlay

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// A repository is untrusted. These limits are far above what real kustomizations have.
const (
	maxSize = 1 << 20
	// maxKeys is there since the decoder compares each key of a mapping with all others.
	maxKeys = 10_000
	// maxSteps bounds the uses that one Walk handles.
	maxSteps = 1_000_000
)

// FileNames are the names that a folder's kustomization may have.
var FileNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsKustomization goes by the name of a file.
func IsKustomization(file string) bool { return slices.Contains(FileNames, path.Base(file)) }

// Kustomization is what bears on images in one. Its paths start at the repository's root.
type Kustomization struct {
	File string
	// Component is set for one that is only ever a part of others.
	Component bool
	// Resources are files and folders.
	Resources, Patches []string
	images             []replacement
}

type replacement struct {
	Name    string `yaml:"name"`
	NewName string `yaml:"newName"`
	NewTag  string `yaml:"newTag"`
	Digest  string `yaml:"digest"`
}

// Parse returns as much as can be made out.
func Parse(file string, data []byte) *Kustomization {
	var spec struct {
		Kind       string        `yaml:"kind"`
		Resources  []string      `yaml:"resources"`
		Bases      []string      `yaml:"bases"`
		Components []string      `yaml:"components"`
		Merges     []string      `yaml:"patchesStrategicMerge"`
		Patches    []patch       `yaml:"patches"`
		Operations []patch       `yaml:"patchesJson6902"`
		Images     []replacement `yaml:"images"`
	}
	if len(data) <= maxSize && bytes.Count(data, []byte(":")) <= maxKeys {
		_ = yaml.Unmarshal(plaintext.Decode(data), &spec) // It fills in the fields that are sound.
	}
	k := &Kustomization{File: file, Component: spec.Kind == "Component", images: spec.Images}
	for _, resource := range slices.Concat(spec.Resources, spec.Bases, spec.Components) {
		k.Resources = append(k.Resources, path.Join(k.Folder(), resource))
	}
	for _, p := range slices.Concat(spec.Patches, spec.Operations) {
		spec.Merges = append(spec.Merges, p.Path)
	}
	for _, file := range spec.Merges {
		if file != "" {
			k.Patches = append(k.Patches, path.Join(k.Folder(), file))
		}
	}
	return k
}

type patch struct {
	Path string `yaml:"path"`
}

// Folder is where the kustomization is.
func (k *Kustomization) Folder() string { return path.Dir(k.File) }

// Use is a reference as a kustomization renders it.
type Use struct {
	// File and Line are where its tag is written.
	File string
	Line int
	Ref  image.Ref
	// Renamed is set if an overlay gave it a name other than the file's.
	Renamed bool
}

// Entry is the item under images that makes an overlay hold the reference itself.
func (u Use) Entry(tag string) string { return fmt.Sprintf("{name: %s, newTag: %q}", u.Ref.Name, tag) }

// Walk reads each kustomization at most once.
type Walk struct {
	// At returns a folder's kustomization, or nil.
	At func(folder string) *Kustomization
	// In returns the references in a file.
	In func(file string) []Use

	rendered map[*Kustomization][]Use
	steps    int
}

// Renders returns the references that come out of a kustomization.
func (w *Walk) Renders(k *Kustomization) []Use {
	if uses, known := w.rendered[k]; known {
		return uses
	}
	if w.rendered == nil {
		w.rendered = map[*Kustomization][]Use{}
	}
	// This also ends a cycle.
	w.rendered[k] = nil
	var below []Use
	for _, resource := range k.Resources {
		if base := w.At(resource); base != nil {
			below = w.add(below, w.Renders(base))
		} else {
			below = w.add(below, w.In(resource))
		}
	}
	var patched []Use
	for _, file := range k.Patches {
		patched = w.add(patched, w.In(file))
	}
	own := w.In(k.File)
	uses := slices.Concat(k.replace(slices.Concat(without(below, slices.Concat(patched, own)), patched)), own)
	w.rendered[k] = uses
	return uses
}

func (w *Walk) add(uses, more []Use) []Use {
	w.steps += len(more)
	if w.steps > maxSteps {
		return uses
	}
	return append(uses, more...)
}

// without drops the repeats, and what a patch for the same repository overrides.
func without(uses, patches []Use) []Use {
	patched := map[image.Repository]bool{}
	for _, patch := range patches {
		patched[patch.Ref.Repository] = true
	}
	seen := map[Use]bool{}
	return slices.DeleteFunc(uses, func(u Use) bool {
		again := seen[u]
		seen[u] = true
		return again || patched[u.Ref.Repository]
	})
}

// replace applies the images list. An entry with a tag is a reference of its own, and takes the place of those that it matches.
func (k *Kustomization) replace(uses []Use) []Use {
	byName := map[string]replacement{}
	for _, r := range k.images {
		ref, _ := image.Parse(r.Name)
		byName[ref.Name] = r
	}
	var kept []Use
	for _, u := range uses {
		r := byName[u.Ref.Name]
		renamed, err := image.Parse(cmp.Or(r.NewName, u.Ref.Name))
		if err == nil && r.NewTag+r.Digest+renamed.Tag == "" {
			u.Renamed = u.Renamed || renamed.Repository != u.Ref.Repository
			u.Ref = renamed.With(u.Ref.Tag, u.Ref.Digest)
			kept = append(kept, u)
		}
	}
	return kept
}

var environmentWord = regexp.MustCompile(`(?:^|[-_./])(dev|develop|development|test|testing|qa|uat|integration|stage|staging|stg|` +
	`preprod|preview|sandbox|canary|prod|production|prd)[0-9]*(?:$|[-_./])`)

// EnvironmentIn returns the first word of a path that by custom names an environment, if it has one.
func EnvironmentIn(path string) string {
	if match := environmentWord.FindStringSubmatch(strings.ToLower(path)); match != nil {
		return match[1]
	}
	return ""
}

// NamesEnvironment reports whether a path has such a word.
func NamesEnvironment(path string) bool { return EnvironmentIn(path) != "" }
