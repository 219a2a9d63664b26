// Package helmvalues knows how the Helm values in a repository reach a pod: what a chart's templates
// do with them, and which files are layered over which. From that it tells where a digest can
// go without harm. It renders nothing, does no I/O of its own, and bounds all its work.
package helmvalues

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

const (
	chartFile  = "Chart.yaml"
	valuesFile = "values.yaml"
)

// Files are a repository's files, by slash-separated path.
type Files interface {
	Paths() []string
	// Read fails with fs.ErrNotExist for a file that is not there.
	Read(path string) ([]byte, error)
}

// Facts are what one file says about Helm values.
type Facts struct {
	Settings []Setting
	Releases []*Release
	// Targets has, for the patch files that a kustomization names, the KIND/NAME that each is aimed at, if it says.
	Targets map[string]string
}

// Setting is what one mapping of values says about one image. Its paths are like image.tag,
// and empty for a key that it lacks.
type Setting struct {
	// Group is equal for the settings that override each other.
	Group string
	// Line is the tag's, or else the name's.
	Line int
	// Name is the repository as it is spelled.
	Name, NamePath string
	// Tag is without any digest.
	Tag, TagPath string
	// Marked is set if a comment says whose tag it is.
	Marked bool
	// DigestPaths are the keys that could take a digest, the likeliest first.
	DigestPaths []string

	// Object is the KIND/NAME of the object that holds the values. In a patch either part may be unknown.
	Object string
	Patch  bool
	// Release is set for values that are written within one.
	Release *Release
	// Parameter is set for a release's parameter, which wins over its values.
	Parameter bool
}

// Release installs a chart, as an Argo CD Application, a HelmRelease or a helmfile does.
type Release struct {
	// ID tells the releases of one file apart.
	ID int
	// Object is the KIND/NAME of the object that it is, if any.
	Object string
	// Chart is a path or a name. A patch leaves it out.
	Chart string
	// Files hold values, and a later one wins.
	Files []string
}

// Repository reads what it is asked about, and remembers it until a file changes. It is for one goroutine.
type Repository struct {
	files Files
	scan  func(path string, data []byte) Facts
	// unread is nil until the files have been listed.
	unread    map[string]bool
	facts     map[string]Facts
	manifests map[string]manifest
	// templates are by the folder of their chart.
	templates map[string]map[string]bool
	charts    map[string]*chart
	layout    *layout
	budget    budget
}

// NewRepository returns a repository that has read nothing yet.
func NewRepository(files Files, scan func(path string, data []byte) Facts) *Repository {
	return &Repository{
		files: files, scan: scan, facts: map[string]Facts{}, manifests: map[string]manifest{},
		templates: map[string]map[string]bool{}, charts: map[string]*chart{}, budget: budget{left: roundBudget},
	}
}

// Changed says that a file was added, changed or removed.
func (r *Repository) Changed(file string, exists bool) {
	if r.unread == nil {
		return
	}
	r.budget.left = roundBudget
	folder, isTemplate := chartOfTemplate(file)
	switch {
	case !isTemplate:
		folder = path.Dir(file)
	case !exists:
		delete(r.templates[folder], file)
	case r.templates[folder] == nil:
		r.templates[folder] = map[string]bool{file: true}
	default:
		r.templates[folder][file] = true
	}
	if isTemplate || path.Base(file) == valuesFile {
		maps.DeleteFunc(r.charts, func(_ string, c *chart) bool { return slices.Contains(c.folders, folder) })
	}
	r.unread[file] = true
}

func chartOfTemplate(file string) (string, bool) {
	i := strings.LastIndex("/"+file, "/templates/")
	return path.Clean(file[:max(i, 0)]), i >= 0
}

// refresh reads the files that have changed.
func (r *Repository) refresh() error {
	if r.unread == nil {
		r.unread = map[string]bool{}
		for _, file := range r.files.Paths() {
			r.Changed(file, true)
		}
	}
	for file := range r.unread {
		if err := r.learn(file); err != nil {
			return err
		}
		delete(r.unread, file)
	}
	if r.layout == nil {
		r.layout = r.arrange()
	}
	return nil
}

// read returns nothing for a file that is not there.
func (r *Repository) read(file string) ([]byte, error) {
	data, err := r.files.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (r *Repository) learn(file string) error {
	data, err := r.read(file)
	if err != nil {
		return err
	}
	if path.Base(file) == chartFile {
		r.learnChart(path.Dir(file), plaintext.Decode(data))
		return nil
	}
	var facts Facts
	if _, isTemplate := chartOfTemplate(file); !isTemplate || !bytes.Contains(data, []byte("{{")) {
		facts = r.scan(file, data)
	}
	if !reflect.DeepEqual(facts, r.facts[file]) {
		r.facts[file] = facts
		r.layout = nil
	}
	if reflect.ValueOf(facts).IsZero() {
		delete(r.facts, file)
	}
	return nil
}

func (r *Repository) learnChart(folder string, data []byte) {
	r.layout = nil
	delete(r.manifests, folder)
	if len(data) > 0 {
		var m manifest
		// Its templates matter even if the manifest is faulty. The decoder is slow on many keys.
		if bytes.Count(data, []byte(":")) <= maxVariables {
			_ = yaml.Unmarshal(data, &m)
		}
		r.manifests[folder] = m
	}
	maps.DeleteFunc(r.charts, func(_ string, c *chart) bool { return c.partial || slices.Contains(c.folders, folder) })
	if parent := path.Dir(folder); path.Base(parent) == "charts" {
		delete(r.charts, path.Dir(parent))
	}
}

// Targets returns the KIND/NAME of the objects that a patch file is aimed at.
func (r *Repository) Targets(file string) ([]string, error) {
	if err := r.refresh(); err != nil {
		return nil, err
	}
	return r.layout.targets[file], nil
}
