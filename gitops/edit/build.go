package edit

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// withoutOutputs leaves out the entries that name what a build makes, which a digest cannot name.
func (w *walker) withoutOutputs(es entries, r role) entries {
	var outputs []string
	if build := es.get("build").value.resolve(); isBuild(build, r) {
		outputs = []string{"image"}
		if r == inContainer && len(w.keys) == 2 {
			w.builds = append(w.builds, strings.Clone(w.keys[1]))
		}
	}
	if w.skaffold {
		outputs = []string{"build", "test", "artifactOverrides"}
	}
	if outputs == nil {
		return es
	}
	return slices.DeleteFunc(es, func(e entry) bool {
		isOutput := slices.Contains(outputs, e.name()) && (w.skaffold || e.value.isScalar())
		if isOutput {
			w.leave(e.value)
		}
		return isOutput
	})
}

// isBuild recognises the build of a compose service. Outside of services, only its shape tells.
func isBuild(build *node, r role) bool {
	switch {
	case build == nil || build.kind == scalarNode && (build.text == "" || build.text == "null"):
		return false
	case build.kind == mappingNode && r != inContainer:
		return entriesOf(build).has("context", "dockerfile")
	default:
		return r == inContainer || strings.HasPrefix(build.text, ".")
	}
}

// composeFile captures the stem of the files that Compose merges by itself, and any .override.
var composeFile = regexp.MustCompile(`^((?:.*/)?(?:docker-)?compose)(\.override)?\.ya?ml$`)

// builtBeside returns the services that the other half of a compose project builds.
func (r *review) builtBeside() ([]string, error) {
	match := composeFile.FindStringSubmatch(r.path)
	if match == nil {
		return nil, nil
	}
	other := match[1]
	if match[2] == "" {
		other += ".override"
	}
	var built []string
	for _, file := range []string{other + ".yaml", other + ".yml"} {
		if _, known := r.Tree.builds[file]; !known {
			data, err := r.files.Read(file)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			r.Tree.builds[file] = Scan(file, data).builds
		}
		built = append(built, r.Tree.builds[file]...)
	}
	return built, nil
}
