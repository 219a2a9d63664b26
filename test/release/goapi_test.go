package release_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/test/lab"
)

const module = "imagetrack.dev/imagetrack/"

var exportedPackages = []string{"api/v1alpha1", "controllers", "gitops", "gitops/edit", "gitops/forge"}

func TestReleasedGoAPIStays(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-export", "-deps", "-f={{.ImportPath}} {{.Export}}")
	for _, path := range exportedPackages {
		list.Args = append(list.Args, module+path)
	}
	list.Dir = subjectSource(t)
	compiled := map[string]string{}
	for line := range strings.Lines(lab.Output(t, list)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })

	api := goAPI{described: map[string]bool{}}
	for _, path := range exportedPackages {
		pkg, err := packages.Import(module + path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				api.describe(pkg.Scope().Lookup(name))
			}
		}
	}
	frozen(t, "goapi.txt", api.facts)
}

// goAPI collects what a program that imports the packages can rely on. That
// includes the fields and methods of the internal types that they hand out.
type goAPI struct {
	facts     []string
	described map[string]bool
}

func (a *goAPI) note(format string, values ...any) {
	a.facts = append(a.facts, fmt.Sprintf(format, values...))
}

func qualified(object types.Object) string {
	if object.Pkg() == nil {
		return object.Name()
	}
	return strings.TrimPrefix(object.Pkg().Path(), module) + "." + object.Name()
}

func (a *goAPI) describe(object types.Object) {
	name := qualified(object)
	if a.described[name] {
		return
	}
	a.described[name] = true
	switch object := object.(type) {
	case *types.Const:
		a.note("%s is a constant %s: %s", name, a.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.note("%s is a variable %s", name, a.spell(object.Type()))
	case *types.Func:
		a.note("%s is %s", name, a.spell(object.Type()))
	case *types.TypeName:
		a.describeType(name, object.Type())
	}
}

func (a *goAPI) describeType(name string, t types.Type) {
	if types.Comparable(t) {
		a.note("%s is comparable", name)
	}
	if structure, ok := t.Underlying().(*types.Struct); ok {
		a.note("%s is a struct", name)
		for field := range structure.Fields() {
			if field.Exported() {
				a.note("%s has the field %s %s", name, field.Name(), a.spell(field.Type()))
			}
		}
	} else {
		// An interface is one fact, since a further method breaks whoever implements it.
		a.note("%s is %s", name, a.spell(t.Underlying()))
	}
	for prefix, receiver := range map[string]types.Type{"": t, "*": types.NewPointer(t)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if own := method.Obj(); own.Exported() && own.Pkg() != nil && strings.HasPrefix(own.Pkg().Path(), module) {
				a.note("%s%s has the method %s %s", prefix, name, own.Name(), a.spell(own.Type()))
			}
		}
	}
}

// spell writes a type without what may change freely: aliases and the names of parameters.
func (a *goAPI) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		object := t.Obj()
		if object.Pkg() != nil && strings.HasPrefix(object.Pkg().Path(), module) {
			a.describe(object)
		}
		var arguments []string
		for argument := range t.TypeArgs().Types() {
			arguments = append(arguments, a.spell(argument))
		}
		return qualified(object) + strings.TrimSuffix("["+strings.Join(arguments, ", ")+"]", "[]")
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	case *types.Signature:
		kind := "func"
		if t.Variadic() {
			kind = "variadic func"
		}
		return kind + a.spellTuple(t.Params()) + " " + a.spellTuple(t.Results())
	case *types.Interface:
		var methods []string
		for method := range t.Methods() {
			methods = append(methods, method.Name()+" "+a.spell(method.Type()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	default:
		return t.String()
	}
}

func (a *goAPI) spellTuple(tuple *types.Tuple) string {
	var spelt []string
	for variable := range tuple.Variables() {
		spelt = append(spelt, a.spell(variable.Type()))
	}
	return "(" + strings.Join(spelt, ", ") + ")"
}
