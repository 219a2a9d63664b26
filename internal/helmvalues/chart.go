package helmvalues

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"go.yaml.in/yaml/v3"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

// chartPath starts the paths that stand for fields of Chart.yaml. No key of a value starts so.
const chartPath = "\x00"

// manifest is a Chart.yaml.
type manifest struct {
	Name         string `yaml:"name"`
	Type         string `yaml:"type"`
	Version      string `yaml:"version"`
	AppVersion   string `yaml:"appVersion"`
	Dependencies []struct {
		Name       string `yaml:"name"`
		Alias      string `yaml:"alias"`
		Repository string `yaml:"repository"`
	} `yaml:"dependencies"`
}

// chart is what the templates of a chart and its subcharts do with its values.
type chart struct {
	uses []use
	// digests are the paths of the digest keys that the templates read.
	digests []string
	// partial is set if some of the templates were not seen, as when a helper is in a packed dependency.
	partial bool
	// fault says why the chart could not be followed.
	fault error
	// folders are the chart's and its subcharts'.
	folders []string
}

// member is a chart or a subchart, with the path of its values.
type member struct{ folder, prefix string }

// follow reads a chart. It fails only if a file cannot be read.
func (r *Repository) follow(folder string) (*chart, error) {
	if c := r.charts[folder]; c != nil {
		return c, nil
	}
	allowed := min(chartBudget, r.budget.left)
	f := follower{Repository: r, evaluator: evaluator{
		budget: &budget{left: allowed}, chart: &chart{}, values: map[string]string{}, symbols: map[string]rune{},
		defines: map[string]*parse.Tree{}, results: map[string]term{}, running: map[string]bool{},
	}}
	f.addMember(member{folder: folder}, 0)
	c := f.chart
	c.fault = f.followMembers()
	if f.left < 0 {
		c.fault = errTooComplex
	}
	r.budget.spend(allowed - max(f.left, 0))
	if f.readErr != nil {
		return nil, f.readErr
	}
	for _, path := range f.paths {
		if isDigestKey(lastKey(path)) {
			c.digests = append(c.digests, path)
		}
	}
	c.uses = slices.Clone(distinct(c.uses))
	r.charts[folder] = c
	return c, nil
}

// follower is one reading of a chart.
type follower struct {
	*Repository
	evaluator
	members []member
	// templated are the values that hold actions, as lines of a template, for each member.
	templated   map[member][]string
	helpersSize int
	readErr     error
}

func (f *follower) addMember(m member, rank int) {
	if rank > maxSubchartRank || !f.spend(patternCost) {
		return
	}
	f.members = append(f.members, m)
	f.chart.folders = append(f.chart.folders, m.folder)
	subcharts := f.layout.subcharts[m.folder]
	for _, key := range slices.Sorted(maps.Keys(subcharts)) {
		f.addMember(member{subcharts[key], joinPath(m.prefix, key)}, rank+1)
	}
}

func (f *follower) followMembers() error {
	f.templated = map[member][]string{}
	// A parent's values and helpers win over its subcharts'.
	for _, m := range slices.Backward(f.members) {
		if err := errors.Join(f.readValues(m), f.eachTemplate(m, true, func(*parse.Tree) {})); err != nil {
			return err
		}
	}
	for _, m := range f.members {
		root := f.root(m)
		classify := func(tree *parse.Tree) {
			out := f.output(tree, root)
			out.finishOpen()
			for _, l := range distinct(out.lines) {
				f.classify(l)
			}
		}
		if err := f.eachTemplate(m, false, classify); err != nil {
			return err
		}
		for _, text := range f.templated[m] {
			// Braces in a value may be meant for another program.
			if tree, err := f.parse(path.Join(m.folder, valuesFile), text, map[string]*parse.Tree{}); err == nil {
				before := len(f.chart.uses)
				classify(tree)
				for i := before; i < len(f.chart.uses); i++ {
					f.chart.uses[i].at = origin{file: tree.ParseName}
				}
			}
		}
	}
	return nil
}

// root is the dot of a member's templates.
func (f *follower) root(m member) term {
	values := f.value(m.prefix)
	if m.prefix != "" {
		values.fields = map[string]term{"global": f.value("global")}
	}
	about := f.manifests[m.folder]
	chart := term{fields: map[string]term{"Name": text(withoutSymbols(about.Name))}}
	for key, value := range map[string]string{"AppVersion": about.AppVersion, "Version": about.Version} {
		f.values[chartPath+m.prefix+key] = value
		chart.fields[key] = f.value(chartPath + m.prefix + key)
	}
	return term{fields: map[string]term{"Values": values, "Chart": chart}}
}

func (f *follower) text(file string) string {
	if !f.spend(useCost) || f.readErr != nil {
		return ""
	}
	data, err := f.read(file)
	f.readErr = err
	if !f.spend(len(data)) {
		return ""
	}
	return string(plaintext.Decode(data))
}

func (f *follower) readValues(m member) error {
	file := path.Join(m.folder, valuesFile)
	var document yaml.Node
	text := f.text(file)
	if !f.spend(2 * parseCost * len(text)) {
		return errTooComplex
	}
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return fmt.Errorf("%s is not valid YAML", file)
	}
	f.flatten(m, m.prefix, &document)
	return nil
}

func (f *follower) flatten(m member, at string, n *yaml.Node) {
	if !f.spend(len(at)+len(n.Value)) || !f.enter() {
		return
	}
	defer f.leave()
	switch n.Kind {
	case yaml.AliasNode:
		f.flatten(m, at, n.Alias)
	case yaml.ScalarNode:
		if n.Tag == "!!null" {
			n.Value = ""
		}
		if !strings.Contains(at, anyKey) {
			f.values[at] = withoutSymbols(n.Value)
		}
		if parent, key := splitPath(at); strings.Contains(n.Value, "{{") && aboutImages.MatchString(n.Value) {
			f.templated[m] = append(f.templated[m], fmt.Sprintf("%s:\n %s: %s", lastKey(parent), key, n.Value))
		}
	case yaml.MappingNode:
		for i := 0; i+1 < len(n.Content); i += 2 {
			if key := n.Content[i]; key.Tag == "!!merge" {
				f.flatten(m, at, n.Content[i+1])
			} else {
				f.flatten(m, joinPath(at, key.Value), n.Content[i+1])
			}
		}
	case yaml.SequenceNode:
		at = joinPath(at, anyKey)
		fallthrough
	default:
		for _, item := range n.Content {
			f.flatten(m, at, item)
		}
	}
}

var (
	definition = regexp.MustCompile(`\{\{-?\s*(define|block)\s`)
	// mayMatter tells a large template from a large definition of a custom resource.
	mayMatter = regexp.MustCompile(`\{\{[^}]*(?i:tag|image|define)`)
)

// eachTemplate parses either the files that define helpers, or those that print manifests.
func (f *follower) eachTemplate(m member, helpers bool, use func(*parse.Tree)) error {
	for _, file := range slices.Sorted(maps.Keys(f.templates[m.folder])) {
		if !helpers && strings.HasPrefix(path.Base(file), "_") {
			continue
		}
		text := f.text(file)
		if helpers && !definition.MatchString(text) || !strings.Contains(text, "{{") {
			continue
		}
		if len(text) > maxTemplateSize && !mayMatter.MatchString(text) {
			continue
		}
		defines := map[string]*parse.Tree{}
		tree, err := f.parse(file, text, defines)
		if err != nil {
			return err
		}
		if helpers {
			f.helpersSize += len(text)
			delete(defines, file)
			maps.Copy(f.defines, defines)
		}
		if f.helpersSize > maxHelpersSize {
			return fmt.Errorf("its helpers are larger than %d MiB", maxHelpersSize>>20)
		}
		use(tree)
	}
	return nil
}

func (f *follower) parse(file, text string, defines map[string]*parse.Tree) (*parse.Tree, error) {
	variables := strings.Count(text, ":=")
	if len(text) > maxTemplateSize || strings.Count(text, "{{") > maxActions || variables > maxVariables {
		return nil, fmt.Errorf("%s is too large", file)
	}
	if !f.spend(parseCost*len(text) + variables*strings.Count(text, "$")) {
		return nil, errTooComplex
	}
	tree := parse.New(file)
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(withoutSymbols(text), "", "", defines); err != nil {
		return nil, errors.New(plaintext.Line(strings.TrimPrefix(err.Error(), "template: "), 100))
	}
	return tree, nil
}

// defaultTag returns the tag that an image has while its own is empty.
func (c *chart) defaultTag(s Setting, appVersion string) string {
	var tags []string
	for _, u := range c.uses {
		if u.role == asName && covers(u.path, s.NamePath) {
			tags = append(tags, u.text)
		}
	}
	if len(tags) == 0 {
		return appVersion
	}
	// A longer one has an optional suffix.
	return slices.MinFunc(tags, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
}
