package commitmsg

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"imagetrack.dev/imagetrack/internal/image"
)

// A template comes from a tenant and runs in the shared operator. So it may use
// only what allowed.go lists, and all the text that it makes counts against a budget.

const (
	// baseRoom is how long a message may be, besides four times its usual body.
	baseRoom = 4096
	// scratchFactor times that room is how much text the functions may make on the way.
	scratchFactor = 16
)

// ErrTemplate marks a message template that cannot be used.
var ErrTemplate = errors.New("git.commit.messageTemplate")

// view is what a template sees.
type view struct {
	Subject, Body string
	Pins          []Pin
}

// Check reports whether a template works, by trying it on an example.
func Check(text string) error {
	if text == "" {
		return nil
	}
	digest := image.Digest("sha256:" + strings.Repeat("0", 64))
	_, err := Render(text, []Pin{{Track: "dev/app", Image: "app", Tag: "dev", Digest: digest, Files: []string{"app.yaml"}}})
	return err
}

func execute(text string, data view) (string, error) {
	room := baseRoom + 4*len(data.Body)
	out, scratch := boundedWriter{room: room}, budget(scratchFactor*room)
	parsed, err := template.New("message").Funcs(scratch.functions()).Parse(text)
	if err == nil {
		err = checkAllowed(parsed)
	}
	if err == nil {
		err = parsed.Execute(&out, data)
	}
	if err == nil && strings.TrimSpace(out.text.String()) == "" {
		err = errors.New("it gives an empty message")
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w: it is a Go template over .Subject, .Body and .Pins", ErrTemplate, err)
	}
	return out.text.String(), nil
}

type boundedWriter struct {
	text strings.Builder
	room int
}

func (w *boundedWriter) Write(p []byte) (int, error) {
	if w.text.Len()+len(p) > w.room {
		return 0, errors.New("its output is too long")
	}
	return w.text.Write(p)
}

// budget is how many more bytes a template's functions may read and make.
type budget int

var wideVerb = regexp.MustCompile(`%[^a-zA-Z%]*([0-9]{3}|[*\[])`)

// functions replace those built-in ones that make text.
func (b *budget) functions() template.FuncMap {
	return template.FuncMap{
		"print":   func(values ...any) (string, error) { return b.spend(fmt.Sprint, values) },
		"println": func(values ...any) (string, error) { return b.spend(fmt.Sprintln, values) },
		"printf": func(format string, values ...any) (string, error) {
			if wideVerb.MatchString(format) {
				return "", errors.New("widths go up to 99")
			}
			return b.spend(func(values ...any) string { return fmt.Sprintf(format, values...) }, values)
		},
	}
}

// spend pays for the values before they are joined, and then for what was added to them.
func (b *budget) spend(join func(...any) string, values []any) (string, error) {
	errSpent := errors.New("it builds too much text")
	paid := 0
	for _, value := range values {
		paid += len(fmt.Sprint(value))
		if paid > int(*b) {
			return "", errSpent
		}
	}
	text := join(values...)
	*b -= budget(max(paid, len(text)))
	if *b < 0 {
		return "", errSpent
	}
	return text, nil
}
