package commitmsg

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

var (
	// allowedFunctions either make no text, or pay for it from the budget.
	allowedFunctions = []string{
		"and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "len", "index", "slice", "print", "printf", "println",
	}
	// timeArithmetic are the methods that make no text, and so may take any arguments.
	// The others take only constants, so that nothing grows by being fed back.
	timeArithmetic = []string{"Add", "AddDate", "After", "Before", "Compare", "Equal", "In", "Round", "Sub", "Truncate"}

	errShape = errors.New("it may range over .Pins and, within that, .Files, and may not define templates or assign variables")
)

func checkAllowed(t *template.Template) error {
	if len(t.Templates()) > 1 {
		return errShape
	}
	return checkList(t.Root, []string{"Pins", "Files"})
}

// checkList also checks that nested loops run over the given fields, outermost first.
func checkList(list *parse.ListNode, loops []string) error {
	if list == nil {
		return nil
	}
	for _, node := range list.Nodes {
		if err := checkStatement(node, loops); err != nil {
			return err
		}
	}
	return nil
}

func checkStatement(node parse.Node, loops []string) error {
	switch node := node.(type) {
	case *parse.TextNode, *parse.BreakNode, *parse.ContinueNode:
		return nil
	case *parse.ActionNode:
		return checkPipe(node.Pipe)
	case *parse.IfNode:
		return cmp.Or(checkPipe(node.Pipe), checkList(node.List, loops), checkList(node.ElseList, loops))
	case *parse.WithNode:
		return cmp.Or(checkPipe(node.Pipe), checkList(node.List, loops), checkList(node.ElseList, loops))
	case *parse.RangeNode:
		over := node.Pipe.Cmds[0].Args
		i := slices.Index(loops, lastField(over[0]))
		if _, computed := over[0].(*parse.ChainNode); i < 0 || computed || len(over) > 1 || len(node.Pipe.Cmds) > 1 {
			return errShape
		}
		return cmp.Or(checkList(node.List, loops[i+1:]), checkList(node.ElseList, loops))
	default:
		return errShape
	}
}

func checkPipe(pipe *parse.PipeNode) error {
	if len(pipe.Decl) > 0 {
		return errShape
	}
	for i, command := range pipe.Cmds {
		for _, operand := range command.Args {
			if err := checkOperand(operand); err != nil {
				return err
			}
		}
		arguments := command.Args[1:]
		if i > 0 {
			// What is piped in is constant if the command before starts with a constant.
			arguments = append(slices.Clip(arguments), pipe.Cmds[i-1].Args[0])
		}
		method := lastField(command.Args[0])
		if method != "" && !slices.Contains(timeArithmetic, method) && slices.ContainsFunc(arguments, isComputed) {
			return fmt.Errorf(".%s may be given only constants", method)
		}
	}
	return nil
}

func checkOperand(node parse.Node) error {
	switch node := node.(type) {
	case *parse.IdentifierNode:
		if !slices.Contains(allowedFunctions, node.Ident) {
			return fmt.Errorf("%s is not among its functions (%s)", node.Ident, strings.Join(allowedFunctions, ", "))
		}
		return nil
	case *parse.PipeNode:
		return checkPipe(node)
	case *parse.ChainNode:
		return checkOperand(node.Node)
	case *parse.DotNode, *parse.FieldNode, *parse.VariableNode, *parse.StringNode, *parse.NumberNode, *parse.BoolNode, *parse.NilNode:
		return nil
	default:
		return errShape
	}
}

func isComputed(node parse.Node) bool {
	return node.Type() != parse.NodeString && node.Type() != parse.NodeNumber && node.Type() != parse.NodeBool
}

// lastField returns the field or method that an operand ends in, if any.
func lastField(node parse.Node) string {
	var names []string
	switch node := node.(type) {
	case *parse.FieldNode:
		names = node.Ident
	case *parse.VariableNode:
		names = node.Ident[1:]
	case *parse.ChainNode:
		names = node.Field
	}
	if len(names) == 0 {
		return ""
	}
	return names[len(names)-1]
}
