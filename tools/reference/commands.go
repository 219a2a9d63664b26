package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func commandsPage(root *cobra.Command) string {
	var p page
	p.paragraph("# Command reference")
	p.paragraph(prose(root.Long))
	p.paragraph("Under the name `kubectl-imagetrack` the binary is a kubectl plugin; see [Install](install.md#the-command-line).\n" +
		"`imagetrack completion SHELL` prints a completion script for bash, zsh, fish or PowerShell.")
	var commands []*cobra.Command
	p.table("Command", "Job")
	for _, group := range root.Groups() {
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				commands = append(commands, command)
				p.row(fmt.Sprintf("[`%s`](#%[1]s)", command.Name()), prose(command.Short))
			}
		}
	}
	for _, command := range commands {
		p.command(command)
	}
	return p.String()
}

func (p *page) command(command *cobra.Command) {
	p.paragraph("## " + command.Name())
	p.paragraph(code(command.UseLine()))
	p.paragraph(prose(cmp.Or(command.Long, command.Short+".")))
	p.paragraph("```sh" + strings.ReplaceAll("\n"+command.Example, "\n  ", "\n") + "\n```")
	p.table("Flag", "Default", "Meaning")
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		argument, usage := pflag.UnquoteUsage(flag)
		name, value := strings.TrimSpace("--"+flag.Name+" "+argument), ""
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if flag.DefValue != "" && flag.DefValue != "false" && flag.DefValue != "[]" {
			value = code(flag.DefValue)
		}
		p.row(code(name), value, prose(usage))
	})
}
