// Command reference writes the manual's reference pages from the CRD, the API's
// constants and the commands' help. Run it at the top of the checkout.
package main

import (
	"fmt"
	"os"
	"strings"

	"imagetrack.dev/imagetrack/internal/cli"
)

const header = "<!-- Written by make generate. Edit the Go source instead. -->\n\n"

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	crd, err := os.ReadFile("config/crd/imagetrack.dev_imagetracks.yaml")
	if err != nil {
		return err
	}
	constants, err := os.ReadFile("api/v1alpha1/conditions.go")
	if err != nil {
		return err
	}
	api, err := apiPage(crd, constants)
	if err != nil {
		return err
	}
	if err := os.WriteFile("docs/reference-api.md", []byte(header+api), 0o644); err != nil {
		return err
	}
	return os.WriteFile("docs/reference-commands.md", []byte(header+commandsPage(cli.NewRoot("any"))), 0o644)
}

// page is Markdown in the making.
type page struct{ strings.Builder }

func (p *page) paragraph(text string) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.WriteString(text + "\n")
}

func (p *page) table(columns ...string) {
	p.paragraph("| " + strings.Join(columns, " | ") + " |\n" + strings.Repeat("|---", len(columns)) + "|")
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.WriteString("| " + strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`) + " ")
	}
	p.WriteString("|\n")
}

// prose keeps plain text from being read as Markdown.
var prose = strings.NewReplacer("*", `\*`, "<", `\<`, "[", `\[`, `\`, `\\`, "$", `\$`).Replace

func code(text string) string { return "`" + text + "`" }
