package edit

import (
	"path"
	"slices"
	"strings"
)

type format struct {
	name   string
	finder finder
}

// mention is the advice for a mention in a file of this format.
func (f format) mention() string {
	if strings.HasPrefix(f.name, "json") || f.name == "dockerfile" {
		return mentionElsewhere
	}
	return mentionInYAML
}

// Handles reports whether a file with this slash-separated path can hold references.
func Handles(path string) bool {
	_, known := formatOf(path)
	return known
}

// Searches reports whether a file can hold references or mentions.
func Searches(file string) bool {
	base := strings.ToLower(path.Base(file))
	return Handles(file) || slices.Contains(searchedNames, base) || slices.Contains(searchedSuffixes, path.Ext(base)) ||
		strings.HasPrefix(base, ".env.")
}

// The files that configure or start containers in a language that is not edited.
var (
	searchedNames    = strings.Fields("makefile gnumakefile justfile tiltfile jenkinsfile earthfile vagrantfile build.bazel module.bazel")
	searchedSuffixes = strings.Fields(".tf .tfvars .tofu .hcl .nomad .bicep .jsonnet .libsonnet .cue .dhall .pkl .k .nix .star .bzl " +
		".sh .bash .ps1 .mk .groovy .gradle .env .toml .ini .conf .properties .service .container .json5")
)

// generatorSuffixes end the names of templates, after the suffix of what they make.
var generatorSuffixes = strings.Fields(".gotmpl .tmpl .template .j2 .jinja .jinja2 .erb .tftpl .in .envsubst .mustache .hbs .tpl")

// Format names the way in which a path is scanned. It is empty unless Handles(path).
func Format(path string) string {
	f, _ := formatOf(path)
	return f.name
}

func formatOf(file string) (format, bool) {
	lower := strings.ToLower(file)
	base := path.Base(lower)
	ext := path.Ext(base)
	made := ""
	if slices.Contains(generatorSuffixes, ext) {
		made = path.Ext(strings.TrimSuffix(base, ext))
	}
	switch {
	case made == ".json":
		return format{"json-generator", generatorFinder{treeFinder{json: true}}}, true
	case made == ".yaml" || made == ".yml" || ext == ".gotmpl" && !isDockerfile(path.Base(file)):
		if strings.Contains(base, "values") {
			return format{"values-generator", generatorFinder{treeFinder{values: true}}}, true
		}
		return format{"generator", generatorFinder{}}, true
	case ext == ".json":
		return format{"json", treeFinder{json: true}}, true
	case ext == ".tpl" && !isDockerfile(path.Base(file)):
		return format{"template", templateFinder{}}, true
	case ext == ".yaml" || ext == ".yml" || base == "kustomization":
		if strings.Contains("/"+lower, "/templates/") {
			return format{"chart", yamlFinder{inChart: true}}, true
		}
		if strings.Contains(base, "values") {
			return format{"values", yamlFinder{tree: treeFinder{values: true}}}, true
		}
		return format{"yaml", yamlFinder{}}, true
	case isDockerfile(path.Base(file)):
		return format{"dockerfile", dockerfileFinder{}}, true
	default:
		return format{}, false
	}
}

// isDockerfile accepts Dockerfile, api.Dockerfile, Dockerfile.dev and Dockerfile-dev.
func isDockerfile(base string) bool {
	lower := strings.ToLower(base)
	ext := path.Ext(lower)
	if slices.Contains([]string{".dockerignore", ".containerignore", ".md", ".rst", ".txt", ".html", ".bak", ".orig", ".swp"}, ext) {
		return false
	}
	// Dockerfile.go builds a Go program, whereas dockerfile.go is one.
	if base == lower && slices.Contains([]string{".go", ".py", ".js", ".ts", ".rb", ".rs", ".sh", ".java", ".vim", ".lua"}, ext) {
		return false
	}
	words := strings.FieldsFunc(lower, func(c rune) bool { return c == '.' || c == '-' || c == '_' })
	names := func(word string) bool { return word == "dockerfile" || word == "containerfile" }
	return len(words) > 0 && (names(words[0]) || names(words[len(words)-1]))
}

// yamlFinder reads a YAML file as a tree or, if it is a template, line by line.
type yamlFinder struct {
	tree    treeFinder
	inChart bool
}

func (f yamlFinder) find(text string, outlineOnly bool) (findings, error) {
	// A template can parse by accident, with an action folded into the value above it.
	if f.inChart && hasActionLine(text) {
		return templateFinder{}.find(text, outlineOnly)
	}
	found, err := f.tree.find(text, outlineOnly)
	if err != nil && !isLimit(err) && looksTemplated(text, f.inChart) {
		return templateFinder{}.find(text, outlineOnly)
	}
	return found, err
}
