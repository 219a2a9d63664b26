package helmvalues

import (
	"slices"
	"strings"
	"text/template/parse"
)

// evaluator follows values through a chart's templates. It renders nothing: it takes every
// branch once, with symbols for the values, so it also sees what other values would switch on.
type evaluator struct {
	*budget
	// values are the chart's own, by path.
	values  map[string]string
	symbols map[string]rune
	paths   []string
	// relevant says for each path whether it may be about an image.
	relevant []bool
	defines  map[string]*parse.Tree
	// results are by template and argument. running holds the templates under way.
	results map[string]term
	running map[string]bool
	chart   *chart
}

// frame is one run of a template.
type frame struct {
	*evaluator
	at        origin
	variables []variable
	out       output
}

type variable struct {
	name  string
	value *term
}

// output returns what a template prints.
func (e *evaluator) output(tree *parse.Tree, dot term) *output {
	f := frame{evaluator: e, at: origin{file: tree.ParseName}, variables: []variable{{"$", &dot}}}
	f.out = newOutput(e)
	f.list(tree.Root, dot)
	return &f.out
}

func (e *evaluator) include(name string, dot term) term {
	tree := e.defines[name]
	if tree == nil || e.running[name] {
		// A name with a slash is a whole file, which is read anyway.
		e.chart.partial = e.chart.partial || tree == nil && !strings.Contains(name, "/")
		return term{}
	}
	var key strings.Builder
	key.WriteString(name)
	e.describe(&key, dot)
	result, known := e.results[key.String()]
	if !known {
		e.running[name] = true
		result = e.output(tree, dot).result()
		e.running[name] = false
		e.results[key.String()] = result
	}
	return result
}

func (f *frame) list(list *parse.ListNode, dot term) {
	if list == nil || !f.enter() {
		return
	}
	defer f.leave()
	for _, node := range list.Nodes {
		switch n := node.(type) {
		case *parse.TextNode:
			for line := range strings.Lines(string(n.Text)) {
				f.out.write([]string{line})
			}
		case *parse.ActionNode:
			if result := f.pipeline(n.Pipe, dot); len(n.Pipe.Decl) == 0 {
				f.out.print(result, f.at)
			}
		case *parse.TemplateNode:
			f.out.print(f.include(n.Name, f.pipeline(n.Pipe, dot)), f.at)
		case *parse.IfNode:
			f.branch(&n.BranchNode, dot)
		case *parse.WithNode:
			f.branch(&n.BranchNode, dot)
		case *parse.RangeNode:
			f.branch(&n.BranchNode, dot)
		}
	}
}

// branch takes both ways through an if, with or range, and joins what they leave behind.
func (f *frame) branch(n *parse.BranchNode, dot term) {
	outer := len(f.variables)
	defer func() { f.variables = f.variables[:outer] }()
	subject := f.pipeline(n.Pipe, dot)
	inner := subject
	switch n.NodeType {
	case parse.NodeIf:
		inner = dot
	case parse.NodeRange:
		inner = f.field(subject, anyKey)
		// The last variable takes the item, and one before it the key.
		for i := outer; i < len(f.variables); i++ {
			f.variables[i].value = &term{}
			if i == len(f.variables)-1 {
				f.variables[i].value = &inner
			}
		}
	}
	switch {
	case !f.spend(stepCost * len(f.variables)):
	case subject.truth == isTrue:
		f.list(n.List, inner)
	case subject.truth == isFalse:
		f.list(n.ElseList, dot)
	default:
		variables, start := slices.Clone(f.variables), f.out.position
		f.list(n.ElseList, dot)
		variables, f.variables = f.variables, variables
		other := f.out.position
		f.out.position = start
		f.list(n.List, inner)
		f.out.join(start, other)
		for i, otherwise := range variables[:outer] {
			if v := &f.variables[i]; v.value != otherwise.value {
				v.value = new(f.union(*otherwise.value, *v.value))
			}
		}
	}
}

func (f *frame) pipeline(pipe *parse.PipeNode, dot term) term {
	if pipe == nil || !f.enter() {
		return term{}
	}
	defer f.leave()
	f.at.line = pipe.Line
	var result term
	for i, command := range pipe.Cmds {
		function, isCall := command.Args[0].(*parse.IdentifierNode)
		if !isCall {
			result = f.operand(command.Args[0], dot)
			continue
		}
		var args []term
		for _, arg := range command.Args[1:] {
			args = append(args, f.operand(arg, dot))
		}
		if i > 0 {
			args = append(args, result)
		}
		result = f.call(function.Ident, args)
	}
	for _, declared := range pipe.Decl {
		if pipe.IsAssign {
			f.variable(declared.Ident[0]).value = &result
		} else {
			f.variables = append(f.variables, variable{declared.Ident[0], &result})
		}
	}
	return result
}

func (f *frame) variable(name string) *variable {
	f.spend(len(f.variables))
	for i, v := range slices.Backward(f.variables) {
		if v.name == name {
			return &f.variables[i]
		}
	}
	return &variable{value: &term{}}
}

func (f *frame) operand(node parse.Node, dot term) term {
	if !f.spend(stepCost) {
		return term{}
	}
	switch n := node.(type) {
	case *parse.DotNode:
		return dot
	case *parse.FieldNode:
		return f.fields(dot, n.Ident)
	case *parse.VariableNode:
		return f.fields(*f.variable(n.Ident[0]).value, n.Ident[1:])
	case *parse.ChainNode:
		return f.fields(f.operand(n.Node, dot), n.Field)
	case *parse.PipeNode:
		return f.pipeline(n, dot)
	case *parse.IdentifierNode:
		return f.call(n.Ident, nil)
	case *parse.StringNode:
		f.spend(len(n.Text))
		return text(withoutSymbols(n.Text))
	case *parse.NumberNode:
		return text(n.Text)
	default:
		return term{}
	}
}

func (e *evaluator) fields(t term, keys []string) term {
	for _, key := range keys {
		if !e.spend(stepCost + len(key)) {
			break
		}
		t = e.field(t, key)
	}
	return t
}
