package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"
)

// outputFormat is the value of --output. Empty means text for people.
type outputFormat string

func (f *outputFormat) String() string { return string(*f) }
func (*outputFormat) Type() string     { return "string" }

func (f *outputFormat) Set(value string) error {
	if value != "json" && value != "yaml" {
		return errors.New("use json or yaml")
	}
	*f = outputFormat(value)
	return nil
}

func (f *outputFormat) addTo(command *cobra.Command) {
	command.Flags().VarP(f, "output", "o", "Output format: json or yaml")
	_ = command.RegisterFlagCompletionFunc("output", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer([]string{"json", "yaml"}, typed)
	})
}

func encode[T any](out io.Writer, format outputFormat, value T) error {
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

// colour is an ANSI graphic rendition.
type colour string

const (
	noColour colour = ""
	bold     colour = "1"
	red      colour = "31"
	green    colour = "32"
	yellow   colour = "33"
)

// printer writes text for people.
type printer struct {
	out      io.Writer
	terminal bool
	coloured bool
}

func newPrinter(out io.Writer) printer {
	file, isFile := out.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return printer{out: out, terminal: terminal, coloured: terminal && os.Getenv("NO_COLOR") == ""}
}

func (p printer) printf(format string, args ...any) { _, _ = fmt.Fprintf(p.out, format, args...) }

func (p printer) paint(c colour, text string) string {
	if !p.coloured || c == noColour || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// cell is a table cell. Its colour is kept apart so that it takes no width.
type cell struct {
	text   string
	colour colour
}

func cells(texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i].text = text
	}
	return row
}

func (p printer) table(rows [][]cell) {
	var widths []int
	for _, row := range rows {
		for i, c := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(c.text))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, c := range row {
			line.WriteString(p.paint(c.colour, c.text))
			if i < len(row)-1 {
				line.WriteString(strings.Repeat(" ", widths[i]-utf8.RuneCountInString(c.text)+3))
			}
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	p.printf("%s", text.String())
}

// counted returns "1 file" or "2 files".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
