// Package output holds what all commands share in talking to a person or a program:
// text, tables, JSON and YAML, completions and the exit status.
package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"
)

// Format is the value of --output. Empty means text for people.
type Format string

func (f *Format) String() string { return string(*f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "string" }

// Set implements pflag.Value.
func (f *Format) Set(value string) error {
	if value != "json" && value != "yaml" {
		return errors.New("use json or yaml")
	}
	*f = Format(value)
	return nil
}

// AddTo gives a command the flag.
func (f *Format) AddTo(command *cobra.Command) {
	command.Flags().VarP(f, "output", "o", "Output format: json or yaml")
	_ = command.RegisterFlagCompletionFunc("output", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return Offer([]string{"json", "yaml"}, typed)
	})
}

// Encode writes a value as JSON, or else as YAML.
func Encode[T any](out io.Writer, format Format, value T) error {
	if format == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	data, err := yaml.Marshal(value)
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}

// Colour is an ANSI graphic rendition.
type Colour string

// The colours.
const (
	Plain  Colour = ""
	Bold   Colour = "1"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// Printer writes text for people.
type Printer struct {
	Writer io.Writer
	// Terminal is true if the text is shown, and may be redrawn.
	Terminal bool
	coloured bool
}

// Printers returns the printers of a command's results and of its notes.
func Printers(command *cobra.Command) (out, notes Printer) {
	return newPrinter(command.OutOrStdout()), newPrinter(command.ErrOrStderr())
}

func newPrinter(out io.Writer) Printer {
	file, isFile := out.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return Printer{Writer: out, Terminal: terminal, coloured: terminal && os.Getenv("NO_COLOR") == ""}
}

// Printf writes text.
func (p Printer) Printf(format string, args ...any) { _, _ = fmt.Fprintf(p.Writer, format, args...) }

// Warnf writes a line of warning.
func (p Printer) Warnf(format string, args ...any) {
	p.Printf("%s %s\n", p.Paint(Yellow, "warning:"), fmt.Sprintf(format, args...))
}

// Paint colours text, where colour is wanted.
func (p Printer) Paint(c Colour, text string) string {
	if !p.coloured || c == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// In returns text as a cell of this colour.
func (c Colour) In(text string) Cell { return Cell{text, c} }

// Cell is a table cell. Its colour is kept apart so that it takes no width.
type Cell struct {
	Text   string
	Colour Colour
}

// Cells returns a row of plain cells.
func Cells(texts ...string) []Cell {
	row := make([]Cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

// Table writes rows in aligned columns.
func (p Printer) Table(rows [][]Cell) {
	var widths []int
	for _, row := range rows {
		for i, c := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(c.Text))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			line.WriteString(p.Paint(c.Colour, c.Text))
			if i < len(row)-1 {
				line.WriteString(strings.Repeat(" ", widths[i]-utf8.RuneCountInString(c.Text)+3))
			}
		}
		p.Printf("%s\n", strings.TrimRight(line.String(), " "))
	}
}

// Counted returns "1 file" or "2 files".
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// ExitError ends the process with a status of its own. Without Err it prints nothing.
type ExitError struct {
	Status int
	Err    error
}

func (e ExitError) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit status %d", e.Status)
	}
	return e.Err.Error()
}

func (e ExitError) Unwrap() error { return e.Err }

// Arguments accepts from least to most arguments, and otherwise shows the usage.
func Arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("got %s: write %s", Counted(len(args), "argument"), command.UseLine())
		}
		return nil
	}
}

// Offer completes what was typed from names.
func Offer(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
}
