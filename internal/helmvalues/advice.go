package helmvalues

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/image"
)

// Site is a setting that spells a reference.
type Site struct {
	Setting
	Repository image.Repository
	// Receivers are the paths that the digest could go to, the preferred first. The tag's may be among them.
	Receivers []string
	// Sure is a receiver that needs no word from the chart. Any other counts only if the chart prints it.
	Sure string
	// Whole is set if TagPath holds a whole reference.
	Whole bool
	// Forced is set if a person says that the chart can bear a digest.
	Forced bool
}

// Spelling is how a digest key is to be written.
type Spelling uint8

// The spellings.
const (
	AsItIs Spelling = iota
	WithAlgorithm
	BareHex
)

// Advice says how a site is pinned without harm.
type Advice struct {
	// Problem is why it cannot be, with the remedy.
	Problem string
	// FixedTag is why its tag cannot change, although its digest can.
	FixedTag string
	Receiver string
	Spelling Spelling
}

const tooManyLayers = "the repository has too many charts and values files to tell what this value affects: split it"

// Advise judges a site in a file.
func (r *Repository) Advise(file string, site Site) (Advice, error) {
	if err := r.refresh(); err != nil {
		return Advice{}, err
	}
	var charts []*chart
	var over []*layer
	for _, l := range r.layout.layersOf(file, site.Setting) {
		over = append(over, r.layout.over(l)...)
		if l.chart == "" || l.prefix != "" {
			continue
		}
		c, err := r.follow(l.chart)
		if err != nil {
			return Advice{}, err
		}
		if c.fault != nil && !site.Forced && !site.Whole {
			const problem = "the chart was not read (%v): mend it, or mark the tag with # imagetrack: pin if a digest does no harm"
			return Advice{Problem: fmt.Sprintf(problem, c.fault)}, nil
		}
		r.budget.spend(stepCost * len(c.uses))
		charts = append(charts, c)
	}
	if r.budget.left < 0 {
		return Advice{Problem: tooManyLayers}, nil
	}
	var first Advice
	for _, receiver := range site.Receivers {
		advice, possible := site.through(receiver, charts, over)
		if possible && advice.Problem == "" {
			return advice, nil
		} else if possible && first.Problem == "" {
			first = advice
		}
	}
	return first, nil
}

// through judges one receiver. It reports false for a key that may not be meant for a digest.
func (s Site) through(receiver string, charts []*chart, over []*layer) (Advice, bool) {
	advice := Advice{Receiver: receiver}
	for _, c := range charts {
		if receiver == s.TagPath {
			advice.Problem = cmp.Or(advice.Problem, c.harmOfTag(s))
			continue
		}
		advice.Problem = cmp.Or(advice.Problem, c.harmOfKey(s, receiver))
		advice.Spelling = cmp.Or(advice.Spelling, c.spelling(receiver))
		if other, shared := c.otherImage(s, s.TagPath, asTag); shared {
			advice.FixedTag = sharedProblem("tag", other)
		}
	}
	if s.Forced {
		advice.Problem = ""
	}
	for _, l := range over {
		advice.Problem = cmp.Or(advice.Problem, s.masks(receiver, l))
	}
	return advice, receiver == s.Sure || receiver == s.TagPath || advice.Spelling != AsItIs
}

// masks says how a digest in a receiver would outlive what a later layer sets.
func (s Site) masks(receiver string, l *layer) string {
	key := lastKey(receiver)
	setsKey := slices.ContainsFunc(l.DigestPaths, func(path string) bool { return lastKey(path) == key })
	if s.Whole || setsKey || receiver == s.TagPath && l.TagPath != "" {
		return ""
	}
	at := origin{l.file, l.Line}
	if l.TagPath != "" {
		return fmt.Sprintf("%s sets the tag and no %s, so a digest here would override it: add `%[2]s: \"\"` there", at, key)
	}
	if l.Name == "" || lastKey(l.NamePath) != lastKey(s.NamePath) || sameImage(l.Name, s.Repository) {
		return ""
	}
	return fmt.Sprintf("%s sets another repository and no %s, so it would get this image's digest: set `%[2]s` there too", at, key)
}

// sameImage compares a name that may lack its registry.
func sameImage(name string, repository image.Repository) bool {
	name = strings.Trim(name, "/"+unknown)
	if parsed, err := image.ParseRepository(name); err == nil && parsed == repository {
		return true
	}
	return strings.HasSuffix("/"+repository.String(), "/"+name)
}

// find returns the first use of a path in one of some roles that passes a test.
func (c *chart) find(path string, test func(use) bool, roles ...role) (use, bool) {
	for _, u := range c.uses {
		if slices.Contains(roles, u.role) && covers(u.path, path) && (test == nil || test(u)) {
			return u, true
		}
	}
	return use{}, false
}

func (c *chart) has(path string, roles ...role) bool {
	_, found := c.find(path, nil, roles...)
	return found
}

// names reports whether the image in a use is the site's.
func (s Site) names(u use) bool {
	if s.NamePath != "" && covers(u.namePath, s.NamePath) {
		return true
	}
	if u.text != "" {
		return sameImage(u.text, s.Repository)
	}
	parent, _ := splitPath(u.namePath)
	tagParent, _ := splitPath(s.TagPath)
	return s.NamePath == "" && u.namePath != "" && covers(parent, tagParent)
}

// otherImage finds a second repository that is given the value at a path.
func (c *chart) otherImage(s Site, path string, roles ...role) (use, bool) {
	// Branches are followed one by one, so they also pair up in ways that never occur. An image
	// that takes a tag or a digest from beside its own name does not get this one.
	served := map[string]bool{}
	for _, u := range c.uses {
		if slices.Contains(roles, u.role) && (u.filled || isDigestKey(lastKey(u.path))) && !covers(u.path, path) {
			parent, _ := splitPath(u.path)
			served[u.namePath] = served[u.namePath] || u.namePath != "" && strings.HasPrefix(u.namePath, parent)
		}
	}
	return c.find(path, func(u use) bool {
		named := strings.Trim(u.text, "/"+unknown) != "" || strings.Contains(u.namePath, anyKey)
		return named && !s.names(u) && !served[u.namePath]
	}, roles...)
}

func sharedProblem(part string, u use) string {
	return fmt.Sprintf("%s also gives this %s to %s: give that image a %[2]s of its own", u.at, part,
		cmp.Or(strings.Trim(u.text, "/"), u.namePath))
}

func changedProblem(u use) string {
	return fmt.Sprintf("%s adds text to this tag, which makes it another image: put the whole tag into the value", u.at)
}

// harmOfTag says what a digest in the tag would break.
func (c *chart) harmOfTag(s Site) string {
	remedy := `cut the digest off there with splitList "@" | first, or give the chart a digest key`
	for _, u := range c.uses {
		if (u.role != asDigest && u.role != asHex) || !isDigestKey(lastKey(u.path)) || !s.names(u) || s.Whole {
			continue
		}
		remedy = fmt.Sprintf("add `%s: \"\"` beside the tag", lastKey(u.path))
		if u.filled && !slices.ContainsFunc(s.DigestPaths, func(p string) bool { return covers(u.path, p) }) {
			return fmt.Sprintf("the chart's own values set %s, which overrides this tag: %s", u.path, remedy)
		}
	}
	if u, found := c.find(s.TagPath, nil, inLabel); found {
		return fmt.Sprintf("%s puts this tag into a label, which cannot hold a digest: %s", u.at, remedy)
	}
	if u, found := c.find(s.TagPath, nil, inVersionTest); found {
		return fmt.Sprintf("%s reads this tag as a version (semverCompare), which a digest breaks: %s", u.at, remedy)
	}
	if s.Whole {
		return ""
	}
	if u, found := c.otherImage(s, s.TagPath, asTag, inTag); found {
		return sharedProblem("tag", u)
	}
	if u, found := c.find(s.TagPath, nil, inTag); found {
		return changedProblem(u)
	}
	if u, found := c.find(s.TagPath, nil, inField); found {
		return fmt.Sprintf("%s puts this tag into the field %s, which cannot hold a digest: %s", u.at, u.text, remedy)
	}
	if u, found := c.find(s.TagPath, func(u use) bool { return strings.HasSuffix(s.Tag, u.text) }, inComparison); found {
		return fmt.Sprintf("%s compares this tag with %q, and a digest would change the answer: %s", u.at, u.text, remedy)
	}
	if u, found := c.find(s.TagPath, nil, asDigest, asHex); found && !c.has(s.TagPath, asTag) {
		return fmt.Sprintf("%s takes a tag with a digest for a digest alone: have it write NAME:TAG, or give the chart a digest key", u.at)
	}
	return ""
}

// harmOfKey says why a digest in a key of its own would be wrong, or in vain.
func (c *chart) harmOfKey(s Site, key string) string {
	if u, found := c.otherImage(s, key, asDigest, asHex); found {
		return sharedProblem("digest", u)
	}
	if u, found := c.find(s.TagPath, s.names, inTag); found && !c.has(s.TagPath, asTag) {
		return changedProblem(u)
	}
	isRead := slices.ContainsFunc(c.digests, func(path string) bool { return covers(path, key) })
	if u, found := c.find(s.TagPath, s.names, asTag); found && !isRead && !c.partial {
		return fmt.Sprintf("%s does not read %s, so a digest there would pin nothing: remove that key", u.at, key)
	}
	return ""
}

func (c *chart) spelling(key string) Spelling {
	switch full, hex := c.has(key, asDigest), c.has(key, asHex); {
	case full && !hex:
		return WithAlgorithm
	case hex && !full:
		return BareHex
	default:
		return AsItIs
	}
}

// DefaultTag returns the tag that a local chart gives an image whose tag is empty, if there is one.
func (r *Repository) DefaultTag(file string, s Setting) (string, error) {
	if err := r.refresh(); err != nil {
		return "", err
	}
	layers := r.layout.layersOf(file, s)
	if len(layers) == 0 || layers[0].chart == "" {
		return "", nil
	}
	c, err := r.follow(layers[0].chart)
	if err != nil {
		return "", err
	}
	tag := c.defaultTag(s, r.manifests[layers[len(layers)-1].chart].AppVersion)
	if !r.budget.spend(stepCost*len(c.uses)) || !image.ValidTag(tag) {
		return "", nil
	}
	return tag, nil
}

// Override is a tag that another file sets for an image without naming it.
type Override struct {
	File string
	Line int
	Tag  string
}

// Overrides returns the tags that are surely set over a setting, and that no track can recognise.
func (r *Repository) Overrides(file string, s Setting) ([]Override, error) {
	if err := r.refresh(); err != nil {
		return nil, err
	}
	var found []Override
	for _, base := range r.layout.layersOf(file, s) {
		for _, l := range r.layout.over(base) {
			if l.Name == "" && l.Tag != "" && !l.Marked && !l.loose && !l.Parameter {
				found = append(found, Override{l.file, l.Line, l.Tag})
			}
		}
	}
	return distinct(found), nil
}

// NameBelow returns the repository that a release's values and its local chart give a parameter's image.
func (r *Repository) NameBelow(file string, s Setting) (string, error) {
	if err := r.refresh(); err != nil || s.Release == nil {
		return "", err
	}
	stack := r.layout.resolve(file, s.Release)
	if stack.chart != "" {
		stack.files = slices.Insert(stack.files, 0, strings.TrimPrefix(stack.chart+"/"+valuesFile, "./"))
	}
	name := ""
	for _, values := range append(stack.files, file) {
		settings := r.facts[values].Settings
		if !r.budget.spend(stepCost * len(settings)) {
			return "", nil
		}
		for _, below := range settings {
			if below.Group == s.Group && (values != file || below.Release != nil && below.Release.ID == s.Release.ID) {
				name = cmp.Or(below.Name, name)
			}
		}
	}
	return name, nil
}
