package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/overlay"
)

// Checkout is a repository, of which some files are asked about. Its paths start at its root.
type Checkout struct {
	// Asked are the files to draft tracks for.
	Asked []string
	// Kustomizations are all that the repository has, by folder.
	Kustomizations map[string]*overlay.Kustomization
	// In returns the references in any file.
	In func(file string) []overlay.Use
	// Overrides are the tags that values files set without naming their image.
	Overrides []overlay.Use
	// Artifacts are the names of the images that Skaffold builds.
	Artifacts []string
	// Spell returns a path as the user would.
	Spell func(file string) string
	// InRepository returns a path as git.paths has it.
	InRepository func(file string) string
}

// placement is a reference as one environment runs it.
type placement struct {
	overlay.Use
	environment string
	// path is what a track needs in git.paths for it.
	path string
	// todo is what a person has to write there first.
	todo string
}

var (
	environmentsFolder = regexp.MustCompile(`(^|/)(overlays|envs|environments|clusters|stages)/[^/]+$`)
	baseFolder         = regexp.MustCompile(`(^|/)_?(bases?|common|shared)(/|$)`)
	// layerFile captures the environment in the name of a values file.
	layerFile = regexp.MustCompile(`^(?:values[-_.](.+)|(.+)[-_.]values)\.ya?ml$`)
)

// environmentOf returns the environment that a folder's path names, and the folder that is its own.
func environmentOf(folder string) (name, own string) {
	for ; folder != "." && folder != "/" && !baseFolder.MatchString(path.Base(folder)); folder = path.Dir(folder) {
		if overlay.NamesEnvironment(path.Base(folder)) || environmentsFolder.MatchString(folder) {
			return path.Base(folder), folder
		}
	}
	return "", ""
}

func under(folder, file string) bool { return folder == "." || strings.HasPrefix(file, folder+"/") }

// root is a kustomization that is applied as it is.
type root struct {
	*overlay.Kustomization
	environment string
	// reaches are the files that go into it.
	reaches map[string]bool
}

// roots returns the kustomizations that no other includes, and those that are named for an environment. The smallest come first.
func (c *Checkout) roots() []root {
	included := map[string]bool{}
	for _, k := range c.Kustomizations {
		for _, resource := range k.Resources {
			included[resource] = true
		}
	}
	var roots []root
	for _, folder := range slices.Sorted(maps.Keys(c.Kustomizations)) {
		r := root{Kustomization: c.Kustomizations[folder], reaches: map[string]bool{}}
		environment, own := environmentOf(folder)
		if r.Component || included[folder] && own != folder {
			continue
		}
		c.reach(r.Kustomization, r.reaches)
		r.environment = environment
		for file := range r.reaches {
			if overlay.IsKustomization(file) && !under(folder, file) {
				r.environment = cmp.Or(environment, path.Base(folder))
			}
		}
		roots = append(roots, r)
	}
	slices.SortStableFunc(roots, func(a, b root) int { return len(a.reaches) - len(b.reaches) })
	return roots
}

func (c *Checkout) reach(k *overlay.Kustomization, files map[string]bool) {
	if files[k.File] {
		return
	}
	files[k.File] = true
	for _, part := range slices.Concat(k.Resources, k.Patches) {
		if base := c.Kustomizations[part]; base != nil {
			c.reach(base, files)
		} else {
			files[part] = true
		}
	}
}

// placements says where each environment's references are to be pinned. It leaves out those of a base,
// and returns their repositories.
func (c *Checkout) placements(set *Set) ([]placement, map[image.Repository]bool) {
	asked := map[string]bool{}
	for _, file := range c.Asked {
		asked[file] = true
	}
	roots := c.roots()
	reachedBy := map[string][]root{}
	for _, r := range roots {
		for file := range r.reaches {
			reachedBy[file] = append(reachedBy[file], r)
		}
	}
	walk := overlay.Walk{At: func(folder string) *overlay.Kustomization { return c.Kustomizations[folder] }, In: c.In}
	var all []placement
	rendered, inBase := map[string]bool{}, map[image.Repository]bool{}
	for _, r := range roots {
		for _, use := range walk.Renders(r.Kustomization) {
			if p, own := c.inRoot(r, use, reachedBy[use.File]); own && (asked[r.File] || asked[use.File] && p.todo == "") {
				all = append(all, p)
				rendered[c.where(use)] = true
			}
		}
	}
	for _, file := range c.Asked {
		for _, use := range c.In(file) {
			why := ""
			if by := reachedBy[file]; len(by) > 0 && !rendered[c.where(use)] {
				why = whyNotRendered(use, by, asked)
			} else if heirs := c.heirs(use); len(by) == 0 && len(heirs) > 0 {
				all = append(all, heirs...)
				why = fmt.Sprintf("a pin in these common values would also reach %s", c.Spell(heirs[0].path))
			} else if len(by) == 0 {
				all = append(all, c.byPath(use))
			}
			if why != "" {
				set.LeaveOut(c.where(use), "%s", why)
				inBase[use.Ref.Repository] = true
			}
		}
	}
	for _, use := range c.Overrides {
		p := c.byPath(use)
		p.todo = fmt.Sprintf("mark the tag in %s with `# imagetrack: pin %s`", c.where(use), use.Ref.Name)
		all = append(all, p)
	}
	return all, inBase
}

func (c *Checkout) where(use overlay.Use) string {
	return fmt.Sprintf("%s:%d", c.Spell(use.File), use.Line)
}

func whyNotRendered(use overlay.Use, by []root, asked map[string]bool) string {
	name := use.Ref.With(use.Ref.Tag, "")
	if i := slices.IndexFunc(by, func(r root) bool { return !asked[r.File] }); i >= 0 {
		return fmt.Sprintf("%s is in a base of %s, and a pin here would reach every overlay: run init on the overlays", name,
			by[i].Folder())
	}
	return fmt.Sprintf("%s is a placeholder, which the overlay %s replaces", name, by[0].Folder())
}

// inRoot places what a root renders. It reports false for what the root only gathers from a smaller one.
func (c *Checkout) inRoot(r root, use overlay.Use, reachedBy []root) (placement, bool) {
	shared := baseFolder.MatchString(path.Dir(use.File))
	for _, other := range reachedBy {
		if other.File != r.File && r.reaches[other.File] && (r.environment == "" || r.environment == other.environment) {
			return placement{}, false
		}
		shared = shared || other.environment != r.environment
	}
	p := c.byPath(use)
	inside := under(r.Folder(), use.File)
	if r.environment != "" {
		p.environment = r.environment
	}
	if r.environment != "" && (inside || shared || use.Renamed) {
		p.path = r.Folder()
	}
	if use.Renamed || shared && !inside {
		p.path = cmp.Or(strings.TrimPrefix(r.Folder(), "."), r.File)
		p.todo = fmt.Sprintf("add `%s` to `images:` in %s, which inherits the tag from %s",
			use.Entry(use.Ref.Tag), c.Spell(r.File), c.where(use))
	}
	return p, true
}

// byPath places a reference by the names in its path alone.
func (c *Checkout) byPath(use overlay.Use) placement {
	p := placement{Use: use, path: use.File}
	if name := layerName(use.File); name != "" {
		p.environment = name
	} else if name, own := environmentOf(path.Dir(use.File)); name != "" {
		p.environment, p.path = name, own
	}
	return p
}

// layerName returns the environment in a name such as values-prod.yaml.
func layerName(file string) string {
	if match := layerFile.FindStringSubmatch(path.Base(file)); match != nil && overlay.NamesEnvironment(match[1]+match[2]) {
		return match[1] + match[2]
	}
	// A file with test in its name is more often a test than an environment.
	if word := overlay.EnvironmentIn(path.Base(file)); !strings.HasPrefix(word, "test") {
		return word
	}
	return ""
}

// heirs places a reference in common values once for each environment's file that inherits it.
func (c *Checkout) heirs(use overlay.Use) []placement {
	if path.Base(use.File) != "values.yaml" {
		return nil
	}
	layers := slices.DeleteFunc(slices.Clone(c.Asked), func(file string) bool {
		return path.Dir(file) != path.Dir(use.File) || !layerFile.MatchString(path.Base(file)) || layerName(file) == ""
	})
	var inheriting []placement
	for _, file := range layers {
		overrides := func(u overlay.Use) bool { return u.File == file && u.Ref.Repository == use.Ref.Repository }
		if !slices.ContainsFunc(slices.Concat(c.In(file), c.Overrides), overrides) {
			todo := fmt.Sprintf("copy the image's keys from %s into %s, which inherits them", c.where(use), c.Spell(file))
			inheriting = append(inheriting, placement{use, layerName(file), file, todo})
		}
	}
	return inheriting
}
