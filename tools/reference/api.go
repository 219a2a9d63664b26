package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

func apiPage(manifest, constants []byte) (string, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(manifest, &crd); err != nil {
		return "", fmt.Errorf("reading the CRD: %w", err)
	}
	source, err := parser.ParseFile(token.NewFileSet(), "", constants, parser.ParseComments)
	if err != nil {
		return "", err
	}
	version, names := crd.Spec.Versions[0], crd.Spec.Names
	root := version.Schema.OpenAPIV3Schema

	var p page
	p.paragraph("# API reference")
	p.paragraph(prose(root.Description))
	p.paragraph(fmt.Sprintf("Its `apiVersion` is `%s/%s`. It is namespaced, and its short name is `%s`.",
		crd.Spec.Group, version.Name, names.ShortNames[0]))
	p.paragraph("[Spec](#spec) · [Status](#status) · [Conditions](#conditions) · [Annotations](#annotations)")
	p.object("spec", root.Properties["spec"])
	p.object("status", root.Properties["status"])
	p.paragraph("## Conditions")
	p.paragraph("[Troubleshooting](troubleshooting.md) explains their reasons.")
	p.constants(source, "Condition")
	p.paragraph("## Annotations")
	p.constants(source, "Annotation")
	return p.String(), nil
}

// object writes a table of an object's fields, and then a section for each large object among them.
func (p *page) object(path string, s schema) {
	level := "### "
	if !strings.Contains(path, ".") {
		level = "## "
	}
	p.paragraph(level + path)
	if isSpec(path) {
		p.table("Field", "Type", "Default", "Meaning")
	} else {
		p.table("Field", "Type", "Meaning")
	}
	sections := p.fields(path, s)
	for _, rule := range s.XValidations {
		p.paragraph("Checked at admission: " + prose(rule.Message) + ".")
	}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		p.object(path+"."+name, sections[name])
	}
}

// fields writes a row for each field, required ones first, and returns the objects that need a section.
func (p *page) fields(path string, s schema) map[string]schema {
	sections := map[string]schema{}
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)),
		func(name string) bool { return slices.Contains(s.Required, name) })
	for _, name := range slices.Concat(s.Required, optional) {
		field := s.Properties[name]
		inner, kind := field, typeOf(field)
		if field.Items != nil {
			inner = *field.Items.Schema
		}
		if len(inner.Properties) > 1 && name != "conditions" && name != "selector" {
			sections[name] = inner
			kind = fmt.Sprintf("[%s](#%s)", kind, strings.ToLower(strings.ReplaceAll(path+name, ".", "")))
		}
		cells := []string{code(name), kind}
		switch {
		case !isSpec(path):
		case field.Default != nil:
			cells = append(cells, code(strings.Trim(string(field.Default.Raw), `"`)))
		case slices.Contains(s.Required, name):
			cells = append(cells, "required")
		default:
			cells = append(cells, "")
		}
		p.row(append(cells, meaning(name, field.Description))...)
	}
	return sections
}

func isSpec(path string) bool { return strings.HasPrefix(path, "spec") }

func typeOf(s schema) string {
	switch {
	case len(s.Enum) > 0:
		var values []string
		for _, value := range s.Enum {
			values = append(values, code(strings.Trim(string(value.Raw), `"`)))
		}
		return strings.Join(values, ", ")
	case s.Items != nil && s.MaxItems != nil:
		return fmt.Sprintf("up to %d × %s", *s.MaxItems, typeOf(*s.Items.Schema))
	case s.Items != nil:
		return "list of " + typeOf(*s.Items.Schema)
	case len(s.Properties) == 1:
		return code("{" + slices.Collect(maps.Keys(s.Properties))[0] + "}")
	case s.Minimum != nil && s.Maximum != nil:
		return fmt.Sprintf("%v to %v", *s.Minimum, *s.Maximum)
	case s.Format == "date-time":
		return "time"
	default:
		return s.Type
	}
}

// meaning turns a Go comment, which starts with its subject's name, into the rest of that sentence.
func meaning(name, comment string) string {
	first, rest, _ := strings.Cut(strings.Join(strings.Fields(comment), " "), " ")
	if strings.EqualFold(strings.TrimSuffix(first, ","), name) {
		comment = strings.TrimPrefix(strings.TrimPrefix(rest, "is "), "are ")
	}
	return prose(comment)
}

// borrowed are the values of the constants that are defined as Flux's.
var borrowed = map[string]string{
	"ReconcileRequestAnnotation": meta.ReconcileRequestAnnotation,
	"ReadyCondition":             meta.ReadyCondition,
	"ReconcilingCondition":       meta.ReconcilingCondition,
	"StalledCondition":           meta.StalledCondition,
}

// constants writes a table of the constants whose names have a prefix.
func (p *page) constants(source *ast.File, prefix string) {
	p.table(prefix, "Meaning")
	for node := range ast.Preorder(source) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok || !strings.HasPrefix(spec.Names[0].Name, prefix) {
			continue
		}
		value := ""
		switch expression := spec.Values[0].(type) {
		case *ast.BasicLit:
			value = strings.Trim(expression.Value, `"`)
		case *ast.SelectorExpr:
			value = borrowed[expression.Sel.Name]
		}
		p.row(code(cmp.Or(value, spec.Names[0].Name)), meaning(spec.Names[0].Name, spec.Doc.Text()))
	}
}
