package helmvalues

import (
	"cmp"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/overlay"
)

// layout says which chart each setting is for, and which lies over which.
type layout struct {
	*Repository
	// subcharts has, for each chart, the folders of its dependencies by the key of their values.
	subcharts map[string]map[string]string
	// named finds charts by the name of their folder or their own.
	named map[string][]string
	// running finds the charts whose own values give a group a name, by its last segment.
	running map[groupName][]string
	// defaults counts the charts whose own values name a group's image.
	defaults map[string]int
	// namers has, by group and folder, some other file there that names it.
	namers map[groupName]naming
	// stacks are the releases that list a values file.
	stacks   map[string][]*stack
	installs []install
	targets  map[string][]string
	// layers are by their group, and by the shelves on which a base looks for them.
	layers map[groupName][]*layer
}

type groupName struct{ group, name string }

type naming struct{ file, name string }

// install is a KIND/NAME that installs a chart of the repository.
type install struct{ object, chart string }

// stack is a release with its paths resolved.
type stack struct {
	// chart is empty unless it is in the repository.
	chart string
	files []string
}

// layer is a setting as one chart sees it.
type layer struct {
	Setting
	file, chart string
	// prefix leads from the values that the setting stands in to those of the chart, a subchart.
	prefix string
	// loose is set where nothing tells which chart the setting is for.
	loose bool
}

func (l layer) isDefault() bool {
	return l.prefix == "" && l.chart != "" && path.Base(l.file) == valuesFile && path.Dir(l.file) == l.chart
}

func (l layer) group() string { return strings.TrimPrefix(l.Group, l.prefix) }

// The shelves, beside one for each chart's folder and one for each file with parameters.
const (
	looseShelf  = "/loose"
	patchShelf  = "/patches"
	valuesShelf = "/values"
)

func (l layer) shelves() []string {
	var shelves []string
	for shelf, belongs := range map[string]bool{
		l.chart: l.chart != "", l.file: l.Parameter, looseShelf: l.loose, patchShelf: l.Patch,
		valuesShelf: l.Object == "" || l.Release != nil && len(l.Release.Files) > 0,
	} {
		if belongs {
			shelves = append(shelves, shelf)
		}
	}
	return shelves
}

func (r *Repository) arrange() *layout {
	l := &layout{
		Repository: r, subcharts: map[string]map[string]string{}, named: map[string][]string{}, running: map[groupName][]string{},
		defaults: map[string]int{}, namers: map[groupName]naming{}, stacks: map[string][]*stack{},
		targets: map[string][]string{}, layers: map[groupName][]*layer{},
	}
	l.arrangeCharts()
	files := slices.Sorted(maps.Keys(r.facts))
	for _, file := range files {
		l.arrangeFile(file, r.facts[file])
	}
	for _, file := range files {
		for _, s := range r.facts[file].Settings {
			for _, layer := range l.layersOf(file, s) {
				for _, shelf := range layer.shelves() {
					key := groupName{layer.group(), shelf}
					l.layers[key] = append(l.layers[key], &layer)
				}
			}
		}
	}
	return l
}

func (l *layout) arrangeCharts() {
	folders := slices.Sorted(maps.Keys(l.manifests))
	for _, folder := range folders {
		l.subcharts[folder] = map[string]string{}
		for _, name := range distinct([]string{path.Base(folder), l.manifests[folder].Name}) {
			l.named[name] = append(l.named[name], folder)
		}
	}
	for _, folder := range folders {
		if parent := l.subcharts[path.Dir(path.Dir(folder))]; parent != nil && path.Base(path.Dir(folder)) == "charts" {
			parent[cmp.Or(l.manifests[folder].Name, path.Base(folder))] = folder
		}
	}
	for _, folder := range folders {
		for _, d := range l.manifests[folder].Dependencies {
			candidates := []string{path.Join(folder, "charts", d.Name)}
			if relative, local := strings.CutPrefix(d.Repository, "file://"); local {
				candidates = append(candidates, path.Join(folder, relative))
			}
			// A repository of charts depends on its own by way of their published copies.
			candidates = append(candidates, path.Join(path.Dir(folder), d.Name))
			if i := slices.IndexFunc(candidates, func(c string) bool { return c != folder && l.isChart(c) }); i >= 0 {
				l.subcharts[folder][cmp.Or(d.Alias, d.Name)] = candidates[i]
			}
		}
	}
}

func (l *layout) arrangeFile(file string, facts Facts) {
	folder := path.Dir(file)
	for _, release := range facts.Releases {
		s := l.resolve(file, release)
		for _, values := range s.files {
			l.stacks[values] = append(l.stacks[values], s)
		}
		if s.chart != "" && release.Object != "" {
			l.installs = append(l.installs, install{release.Object, s.chart})
		}
	}
	for _, patch := range slices.Sorted(maps.Keys(facts.Targets)) {
		l.targets[path.Join(folder, patch)] = append(l.targets[path.Join(folder, patch)], facts.Targets[patch])
	}
	for _, s := range facts.Settings {
		switch {
		case s.Name == "" || s.Object != "" || s.Release != nil:
		case path.Base(file) == valuesFile && l.isChart(folder):
			key := groupName{s.Group, path.Base(s.Name)}
			l.running[key] = append(l.running[key], folder)
			l.defaults[s.Group]++
		default:
			l.namers[groupName{s.Group, folder}] = naming{file, s.Name}
		}
	}
}

func (l *layout) isChart(folder string) bool { return l.subcharts[folder] != nil }

// above yields the folders that hold a file, the nearest first.
func above(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for folder := path.Dir(file); yield(folder) && folder != "." && folder != "/"; {
			folder = path.Dir(folder)
		}
	}
}

// find resolves a path from each folder above a file, since tools start at the file or at the repository's root.
func (l *layout) find(file, relative string, exists func(string) bool) string {
	for folder := range above(file) {
		if found := path.Join(folder, relative); l.budget.spend(stepCost+len(found)) && exists(found) {
			return found
		}
	}
	return ""
}

func (l *layout) chartOf(file string, release *Release) string {
	if release.Chart == "" {
		return ""
	}
	chart := l.find(file, release.Chart, l.isChart)
	if named := l.named[path.Base(release.Chart)]; chart == "" && len(named) == 1 {
		return named[0]
	}
	return chart
}

func (l *layout) resolve(file string, release *Release) *stack {
	s := &stack{chart: l.chartOf(file, release)}
	hasFacts := func(file string) bool { return len(l.facts[file].Settings) > 0 }
	for _, name := range release.Files {
		if strings.HasPrefix(name, "$") {
			// Argo CD names another of the Application's sources so.
			_, name, _ = strings.Cut(name, "/")
		}
		found := path.Join(s.chart, name)
		if s.chart == "" || !hasFacts(found) {
			found = l.find(file, name, hasFacts)
		}
		if found != "" {
			s.files = append(s.files, found)
		}
	}
	return s
}

// layersOf returns a setting once for each chart and subchart that it is for, or once with none.
func (l *layout) layersOf(file string, s Setting) []layer {
	s.Patch = s.Patch || s.Object != "" && len(l.targets[file]) > 0
	charts, loose := l.chartsOf(file, s)
	if len(charts) == 0 || !l.budget.spend(useCost*len(charts)) {
		return []layer{{Setting: s, file: file, loose: loose}}
	}
	var layers []layer
	for _, chart := range distinct(slices.Clone(charts)) {
		next := layer{Setting: s, file: file, chart: chart}
		for next.chart != "" && l.budget.spend(useCost) {
			layers = append(layers, next)
			key, _, _ := strings.Cut(next.group(), ".")
			next.chart = l.subcharts[next.chart][key]
			next.prefix += key + "."
			if !strings.HasPrefix(s.Group, next.prefix) {
				break
			}
		}
	}
	return layers
}

func (l *layout) chartsOf(file string, s Setting) (charts []string, loose bool) {
	if s.Release != nil && (s.Release.Chart != "" || s.Object == "") {
		return slices.DeleteFunc([]string{l.chartOf(file, s.Release)}, func(chart string) bool { return chart == "" }), false
	}
	if s.Object != "" {
		return l.chartsPatchedBy(file, s), false
	}
	if l.budget.spend(stepCost * len(l.stacks[file])) {
		for _, stack := range l.stacks[file] {
			if stack.chart != "" {
				charts = append(charts, stack.chart)
			}
		}
	}
	if chart := l.find(file, ".", l.isChart); chart != "" {
		return append(charts, chart), false
	}
	if len(l.stacks[file]) > 0 {
		return charts, false
	}
	return l.guessCharts(file, s)
}

// guessCharts goes by names, for a file that only a script gives to Helm.
func (l *layout) guessCharts(file string, s Setting) (charts []string, loose bool) {
	namer := naming{file, s.Name}
	if s.Name == "" {
		namer = cmp.Or(l.namers[groupName{s.Group, path.Dir(file)}], namer)
	}
	for part := range strings.SplitSeq(strings.TrimSuffix(file, path.Ext(file)), "/") {
		for _, name := range []string{part, valuesAffix.ReplaceAllString(part, "")} {
			charts = append(charts, l.named[name]...)
		}
	}
	if len(charts) > 0 {
		return charts, false
	}
	// Among several charts, only a file for an environment is taken to be for them all.
	forEnvironment := overlay.NamesEnvironment(namer.file) || environmentsFolder.MatchString(namer.file)
	plausible := func(candidates int) bool { return candidates <= 1 || forEnvironment }
	if namer.name == "" {
		return nil, plausible(l.defaults[s.Group])
	}
	if running := l.running[groupName{s.Group, path.Base(namer.name)}]; plausible(len(running)) {
		return slices.Clip(running), false
	}
	return nil, false
}

func (l *layout) chartsPatchedBy(file string, s Setting) (charts []string) {
	for _, target := range l.objectsOf(file, s) {
		if !l.budget.spend(stepCost * len(l.installs)) {
			break
		}
		for _, i := range l.installs {
			if aimsAt(target, i.object) {
				charts = append(charts, i.chart)
			}
		}
	}
	return charts
}

// objectsOf returns the KIND/NAME of what a setting is in, or is a patch for.
func (l *layout) objectsOf(file string, s Setting) []string {
	if targets := l.targets[file]; len(targets) > 0 && !slices.Contains(targets, "") {
		return targets
	}
	return []string{s.Object}
}

var (
	valuesAffix        = regexp.MustCompile(`^values[-_.]|[-_.]values$`)
	environmentsFolder = regexp.MustCompile(`(^|/)(envs?|environments|overlays|overrides|clusters|stages)/`)
	// commonFile and commonFolder match what by custom holds the values that others build on.
	commonFile   = regexp.MustCompile(`(?i)(^|/)(values|(values[-_.])?(base|common|defaults?|global|shared)([-_.]values)?)\.ya?ml$`)
	commonFolder = regexp.MustCompile(`(?i)(^|/)_?(base|common|defaults?|global|shared)$`)
)

// over returns the settings that are applied on top of one.
func (l *layout) over(base layer) []*layer {
	if base.prefix != "" || strings.Contains(base.Group, anyKey) {
		return nil
	}
	var found []*layer
	search := func(shelf string, lies func(*layer) bool) {
		for _, o := range l.layers[groupName{base.Group, shelf}] {
			if l.budget.spend(stepCost) && (o.file != base.file || o.Line != base.Line) && lies(o) {
				found = append(found, o)
			}
		}
	}
	switch {
	case base.isDefault():
		search(base.chart, func(o *layer) bool { return !o.isDefault() })
		search(looseShelf, func(*layer) bool { return true })
	case base.Object == "" && base.Release == nil:
		if len(l.stacks[base.file]) > 0 || reachOf(base.file) != "" {
			search(valuesShelf, l.buildsOn(base))
		}
		if commonFile.MatchString(base.file) && !overlay.NamesEnvironment(base.file) {
			search(looseShelf, func(o *layer) bool { return strings.Contains(o.file, path.Base(path.Dir(base.file))) })
		}
	case !base.Patch:
		search(base.file, func(o *layer) bool {
			return !base.Parameter && o.Release != nil && base.Release != nil && o.Release.ID == base.Release.ID
		})
		search(patchShelf, func(o *layer) bool {
			return slices.ContainsFunc(l.objectsOf(o.file, o.Setting), func(target string) bool {
				return aimsAt(target, base.Object)
			})
		})
	}
	return found
}

// buildsOn returns a test for the settings that lie over a values file which is not a chart's own.
func (l *layout) buildsOn(base layer) func(*layer) bool {
	later := map[string]bool{}
	for _, s := range l.stacks[base.file] {
		if l.budget.spend(stepCost * len(s.files)) {
			for _, file := range s.files[slices.Index(s.files, base.file)+1:] {
				later[file] = true
			}
		}
	}
	reach := reachOf(base.file)
	return func(o *layer) bool {
		if o.Release != nil {
			return len(l.stacks[base.file]) > 0 && slices.Contains(l.resolve(o.file, o.Release).files, base.file)
		}
		sameChart := o.chart == base.chart || o.chart == ""
		return later[o.file] || reach != "" && strings.HasPrefix("/"+o.file, reach) && sameChart && !o.isDefault() && o.file != base.file
	}
}

// reachOf returns the folder, between slashes, whose values files by custom build on a file. It is empty if there is none.
func reachOf(file string) string {
	folder := path.Dir(file)
	switch {
	case commonFolder.MatchString(folder):
		folder = path.Dir(folder)
	case !commonFile.MatchString(file):
		return ""
	}
	return strings.TrimSuffix(path.Join("/", folder), "/") + "/"
}

// aimsAt reports whether a patch's KIND/NAME may mean an object. The name may be a pattern.
func aimsAt(target, object string) bool {
	kind, name, _ := strings.Cut(target, "/")
	isKind, isName, _ := strings.Cut(object, "/")
	return (kind == "" || kind == isKind) && (name == "" || name == isName || strings.ContainsAny(name, "*|[(+"))
}
