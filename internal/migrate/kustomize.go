package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/internal/overlay"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

// kustomization is one among the input files.
type kustomization struct {
	*overlay.Kustomization
	namespace string
	// changes is set if it may do more to Flux's objects than give them a namespace.
	changes bool
}

// fluxMarker captures the namespace and the name in a marker.
var fluxMarker = regexp.MustCompile(`"\$imagepolicy"\s*:\s*"([\w.-]+):([\w.-]+)[:"]`)

// readSurroundings notes what a file says about objects in other files.
func (o *Objects) readSurroundings(source string, data []byte) {
	for _, match := range fluxMarker.FindAllSubmatch(data, -1) {
		marker := reference{Namespace: string(match[1]), Name: string(match[2])}
		if !slices.Contains(o.markers, marker) {
			o.markers = append(o.markers, marker)
		}
	}
	if !overlay.IsKustomization(filepath.ToSlash(source)) {
		return
	}
	var spec struct {
		Namespace  string `json:"namespace"`
		NamePrefix string `json:"namePrefix"`
		NameSuffix string `json:"nameSuffix"`
	}
	_ = yaml.Unmarshal(data, &spec) // A faulty one does nothing.
	k := kustomization{Kustomization: overlay.Parse(filepath.ToSlash(source), data), namespace: spec.Namespace}
	k.changes = spec.NamePrefix+spec.NameSuffix != "" || len(k.Patches) > 0 ||
		bytes.Contains(data, []byte("ImagePolicy")) || bytes.Contains(data, []byte("ImageRepository"))
	o.kustomizations = append(o.kustomizations, k)
}

// around returns the kustomizations that take a file in, the nearest first, and the folders of the outermost.
func (o *Objects) around(source string) (chain []kustomization, outermost []string) {
	seen := map[string]bool{}
	for parts := []string{path.Clean(filepath.ToSlash(source))}; len(parts) > 0; parts = parts[1:] {
		included := false
		for _, k := range o.kustomizations {
			if !slices.Contains(k.Resources, parts[0]) && !slices.Contains(k.Patches, parts[0]) {
				continue
			}
			included = true
			if !seen[k.File] {
				seen[k.File] = true
				chain, parts = append(chain, k), append(parts, k.Folder())
			}
		}
		if !included && len(chain) > 0 {
			outermost = append(outermost, parts[0])
		}
	}
	return chain, outermost
}

// markedNamespaces returns the namespaces that markers give a policy, but for those that have another of its name.
func (o *Objects) markedNamespaces(policy *object[imagePolicy]) []string {
	var namespaces []string
	for _, marker := range o.markers {
		if marker.Name == policy.Meta.Name && !slices.ContainsFunc(o.policies, func(other *object[imagePolicy]) bool {
			return other != policy && !other.unplaced && other.Meta.Name == marker.Name && other.Meta.Namespace == marker.Namespace
		}) {
			namespaces = append(namespaces, marker.Namespace)
		}
	}
	return namespaces
}

// namespaceOf returns where a policy ends up: markers name a track by its namespace, so theirs comes first.
func (o *Objects) namespaceOf(policy *object[imagePolicy]) string {
	marked := o.markedNamespaces(policy)
	chain, _ := o.around(policy.source)
	given := map[string]bool{}
	for _, k := range chain {
		given[k.namespace] = true
	}
	delete(given, "")
	switch {
	case len(marked) == 1 && (policy.unplaced || given[marked[0]]):
		return marked[0]
	case len(given) == 1 && !slices.Contains(marked, policy.Meta.Namespace):
		return slices.Collect(maps.Keys(given))[0]
	default:
		return policy.Meta.Namespace
	}
}

// renderFirst is the remedy for a policy that kustomize may complete.
func (o *Objects) renderFirst(policy *object[imagePolicy]) string {
	_, outermost := o.around(policy.source)
	command := fmt.Sprintf("kubectl kustomize %s | imagetrack migrate -", cmp.Or(append(outermost, "FOLDER")...))
	if marked := o.markedNamespaces(policy); len(marked) == 1 {
		// Rendering drops the markers, which are comments.
		command += " -n " + marked[0]
	}
	return "render it first: " + command
}

// noteKustomize says where a draft may differ from what is applied.
func (o *Objects) noteKustomize(d *scaffold.Draft, policy *object[imagePolicy]) {
	chain, outermost := o.around(policy.source)
	if len(outermost) > 1 || slices.ContainsFunc(chain, func(k kustomization) bool { return k.changes }) {
		d.Notef("Kustomize may change this policy. To be sure, %s", o.renderFirst(policy))
	}
	if marked := o.markedNamespaces(policy); len(marked) > 0 && !slices.Contains(marked, d.Track.Namespace) {
		d.Notef("Markers name this policy in the namespaces %q, and a track answers only to those with its own.", marked)
	}
}
