package commitmsg

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"text/template"
	"text/template/parse"
)

// A template comes from a tenant and runs in the shared operator, so its output
// and its loops are bounded.

type boundedWriter struct {
	text bytes.Buffer
	room int
}

func (w *boundedWriter) Write(p []byte) (int, error) {
	if w.room -= len(p); w.room < 0 {
		return 0, errors.New("its output is too long")
	}
	return w.text.Write(p)
}

func (w *boundedWriter) String() string { return w.text.String() }

// boundedFuncs replace the built-in functions whose result can far outgrow their arguments.
var boundedFuncs = template.FuncMap{"js": withheld, "html": withheld, "urlquery": withheld, "printf": printf}

func withheld(...any) (string, error) { return "", errors.New("it is not available here") }

var wideVerb = regexp.MustCompile(`%[^a-zA-Z%]*([0-9]{3}|[*\[])`)

func printf(format string, values ...any) (string, error) {
	if wideVerb.MatchString(format) {
		return "", errors.New("widths go up to 99")
	}
	text := fmt.Sprintf(format, values...)
	if len(text) > 4096 {
		return "", errors.New("its result is too long")
	}
	return text, nil
}

func checkBounded(t *template.Template) error {
	if len(t.Templates()) > 1 || !bounded(t.Root, []string{"Pins", "Files"}) {
		return errors.New("it may range over .Pins and, within that, .Files, and may not define templates or assign variables")
	}
	return nil
}

// bounded reports whether nested loops run over the given fields, outermost
// first, and nothing can grow by being fed back.
func bounded(node parse.Node, fields []string) bool {
	branch := func(b *parse.BranchNode, inner []string) bool {
		return bounded(b.List, inner) && bounded(b.ElseList, fields)
	}
	switch node := node.(type) {
	case *parse.ListNode:
		return node == nil || !slices.ContainsFunc(node.Nodes, func(n parse.Node) bool { return !bounded(n, fields) })
	case *parse.IfNode:
		return len(node.Pipe.Decl) == 0 && branch(&node.BranchNode, fields)
	case *parse.WithNode:
		return len(node.Pipe.Decl) == 0 && branch(&node.BranchNode, fields)
	case *parse.RangeNode:
		i := slices.IndexFunc(fields, func(field string) bool { return rangesOver(node.Pipe, field) })
		return i >= 0 && branch(&node.BranchNode, fields[i+1:])
	case *parse.ActionNode:
		return len(node.Pipe.Decl) == 0
	case *parse.TemplateNode:
		return false
	default:
		return true
	}
}

func rangesOver(pipe *parse.PipeNode, field string) bool {
	if len(pipe.Cmds) != 1 || len(pipe.Cmds[0].Args) != 1 {
		return false
	}
	switch arg := pipe.Cmds[0].Args[0].(type) {
	case *parse.FieldNode:
		return arg.Ident[len(arg.Ident)-1] == field
	case *parse.VariableNode:
		return arg.Ident[len(arg.Ident)-1] == field
	default:
		return false
	}
}
