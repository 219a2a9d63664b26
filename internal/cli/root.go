// Package cli holds the commands of the imagetrack binary.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// Streams are a command's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// exitError ends the process with a status of its own. Without err it prints nothing.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// Main runs a command line, program name included, and returns the exit status:
// 2 for an error, unless the command chooses another.
func Main(ctx context.Context, version string, args []string, streams Streams) int {
	root := NewRoot(version)
	program, args := filepath.Base(args[0]), args[1:]
	switch {
	case strings.HasPrefix(program, "kubectl-"):
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl imagetrack"}
	case strings.HasPrefix(program, "kubectl_complete-"):
		// kubectl runs a program of this name to complete a plugin's arguments.
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit := exitError{status: 2, err: err}
	if errors.As(err, &exit); exit.err != nil {
		_, _ = fmt.Fprintln(streams.Err, "error:", withClusterRemedy(err))
	}
	return exit.status
}

// NewRoot returns the tree of commands.
func NewRoot(version string) *cobra.Command {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	root := &cobra.Command{
		Use:   "imagetrack",
		Short: "Follow image tags, pin their digests, and roll them out safely",
		Long: `Follow image tags, pin their digests in Git or in workloads, and roll them out safely.

The exit status is 0 for success, 1 if what was asked for did not come about, and
2 for an error such as a bad flag or an unreachable cluster. Colour appears only on
a terminal, and never while NO_COLOR is set.`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, command.CommandPath())
	})
	addGroup(root, "Start", pinCommand(), initCommand(), migrateCommand(), operatorCommand())
	addGroup(root, "See", statusCommand(), historyCommand(), doctorCommand())
	addGroup(root, "Act", reconcileCommand(), approveCommand(), rollbackCommand(), suspendCommand(), resumeCommand(), releaseCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
