package edit

import (
	"cmp"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/helmvalues"
)

const (
	// anyKey stands for an item of a list in the path of a value.
	anyKey = "*"
	// maxSettings is how many images the Helm values of one file may describe.
	maxSettings = 50_000
)

// holder says whose Helm values the walker is in.
type holder struct {
	// active is unset in text that no tool takes for values, such as most block scalars.
	active bool
	// root counts the keys above the values.
	root int
	// object is a KIND/NAME.
	object                     string
	release                    *helmvalues.Release
	patch, parameter, skaffold bool
	// untargeted is set in a JSON patch that does not say what it is for.
	untargeted bool
	// opensBlock is set where a block scalar would hold values or a patch.
	opensBlock bool
}

func objectName(kind, name string) string {
	object := kind + "/" + name
	return strings.Clone(object[:min(len(object), maxReference)])
}

func (w *walker) enterObject(top entries) {
	w.skaffold = strings.HasPrefix(top.text("apiVersion"), "skaffold/")
	kind := top.text("kind")
	if kind == "" || !top.has("apiVersion", "metadata") || w.object != "" && !w.patch {
		return
	}
	w.object = cmp.Or(w.object, objectName(kind, top.mapping("metadata").text("name")))
	w.patch = w.patch || kind == "HelmRelease" && !top.mapping("spec").has("chart", "chartRef")
}

func (w *walker) holderOfBlock() holder {
	h := w.holder
	h.active, h.root, h.opensBlock = h.active && h.opensBlock, 0, false
	return h
}

// enterValues notes where an entry starts a release, its values or a patch. It returns the node to walk.
func (w *walker) enterValues(e entry, around *surroundings) *node {
	w.opensBlock = false
	switch key := e.name(); key {
	case "helm":
		if around.once(key, func() bool { return w.noteApplication(around) }) {
			w.release = around.release
		}
	case "parameters", "set":
		if key == "set" && around.once("release", func() bool { return w.noteRelease(around) }) {
			w.release = around.release
		}
		if w.release != nil {
			if tree := parameterTree(e.value); tree != nil {
				w.root, w.parameter = len(w.keys)+1, true
				return tree
			}
		}
	case "values", "valuesObject", "valuesInline", "valuesContent", "valuesFile", "valuesFiles", "values.yaml":
		if around.once("release", func() bool { return w.noteRelease(around) }) {
			w.release = around.release
		}
		if w.release != nil || w.object != "" {
			w.root, w.opensBlock = len(w.keys)+1, true
		}
		if w.release != nil && e.value.resolve().kind == sequenceNode {
			w.root++
		}
	case "patch", "patchesStrategicMerge":
		around.once("patch", func() bool { return w.noteTarget(around) })
		w.holder = holder{active: w.active, patch: true, opensBlock: true, object: around.target}
	case "chart", "chartRef":
		if strings.HasPrefix(w.object, "HelmRelease/") && len(w.keys) == 1 {
			around.once("release", func() bool { return w.noteRelease(around) })
		}
	case "repoURL":
		around.once("helm", func() bool { return w.noteApplication(around) })
	case "path":
		if n := len(w.keys); n == 2 && strings.HasPrefix(w.keys[0], "patches") {
			around.once("patch", func() bool { return w.noteTarget(around) })
		}
	case "patches":
		if w.skaffold {
			return cmp.Or(patchTree(e.value), e.value)
		}
	}
	return e.value
}

// noteApplication records the release in the source of an Argo CD Application.
func (w *walker) noteApplication(source *surroundings) bool {
	options := source.mapping("helm")
	if !options.has("values", "valuesObject", "valueFiles", "parameters") && !source.has("repoURL") {
		return false
	}
	source.release = w.addRelease(cmp.Or(source.text("path"), source.text("chart")), options.texts("valueFiles"))
	return true
}

// noteRelease records a HelmRelease, a release of a helmfile or of Skaffold, or a chart in a kustomization.
func (w *walker) noteRelease(r *surroundings) bool {
	flux := r.mapping("chart").mapping("spec")
	chart := cmp.Or(r.text("chart"), r.text("chartPath"), flux.text("chart"), r.mapping("chartRef").text("name"))
	if r.has("valuesInline", "valuesFile") {
		chart = r.text("name")
	}
	if chart == "" {
		return false
	}
	files := slices.Concat(flux.texts("valuesFiles"), r.texts("valuesFile"), r.texts("additionalValuesFiles"), r.texts("valuesFiles"))
	if r.get("values").value.resolve().isList() {
		files = append(files, r.texts("values")...)
	}
	r.release = w.addRelease(chart, files)
	return true
}

func (w *walker) addRelease(chart string, files []string) *helmvalues.Release {
	release := &helmvalues.Release{ID: len(w.releases), Object: w.object, Chart: strings.Clone(chart)}
	for _, file := range files {
		release.Files = append(release.Files, strings.Clone(file))
	}
	w.releases = append(w.releases, release)
	return release
}

// noteTarget records what a patch in a kustomization is aimed at, and the files that hold patches.
func (w *walker) noteTarget(patch *surroundings) bool {
	if target := patch.mapping("target"); target != nil {
		patch.target = objectName(target.text("kind"), target.text("name"))
	}
	for _, file := range append(patch.texts("patchesStrategicMerge"), patch.text("path")) {
		if file != "" && !strings.Contains(file, "\n") {
			if w.targets == nil {
				w.targets = map[string]string{}
			}
			w.targets[strings.Clone(file)] = patch.target
		}
	}
	return true
}

// pathOf returns the path of a key in the mapping at hand, such as image.tag. It is empty outside of values.
func (w *walker) pathOf(key string) string {
	keys, length := w.keys[min(w.root, len(w.keys)):], len(key)
	for _, key := range keys {
		length += len(key) + 1
	}
	if !w.active || length > maxReference {
		return ""
	}
	return strings.Clone(strings.Join(append(slices.Clip(keys), key), "."))
}

// setting records what a group of keys says about an image, for the sake of the files that it is layered with.
func (w *walker) setting(stem string, es entries, name string, nameEntries []entry) *helmvalues.Setting {
	if !w.active {
		return nil
	}
	tag := es.get("tag")
	first := tag
	if !tag.value.isScalar() {
		tag, first = entry{}, es.get("repository")
	}
	if !first.value.isScalar() || w.pathOf(first.written()) == "" {
		return nil
	}
	if len(w.settings) == maxSettings {
		w.err = beyond("its values describe more than %d images; split it", maxSettings)
		return nil
	}
	s := w.newSetting(w.pathOf(stem+":"), name == "")
	s.Line = first.value.offset()
	if n := len(nameEntries); n > 0 && len(name) <= maxReference {
		s.Name, s.NamePath = strings.Clone(name), w.pathOf(nameEntries[n-1].written())
	}
	if tag.value != nil {
		text, _, _ := strings.Cut(tag.value.scalar(), "@")
		s.Tag, s.TagPath = strings.Clone(text[:min(len(text), maxReference)]), w.pathOf(tag.written())
		m := w.marker(tag)
		s.Marked = m.pin || m.ignore || m.policy != ""
	}
	for _, key := range digestKeys {
		if e := es.get(key); e.value.isScalar() {
			s.DigestPaths = append(s.DigestPaths, w.pathOf(e.written()))
		}
	}
	w.settings = append(w.settings, s)
	return s
}

var digestKeys = []string{"digest", "sha", "sha256", "shasum"}

// newSetting starts a setting. In an object, one that names no image can only be a patch.
func (w *walker) newSetting(group string, unnamed bool) *helmvalues.Setting {
	return &helmvalues.Setting{
		Group: group, Object: w.object, Release: w.release, Parameter: w.parameter,
		Patch: w.patch || unnamed && w.object != "" && w.release == nil,
	}
}
