package commitmsg

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"
)

func somePins(count int) []Pin {
	pins := make([]Pin, count)
	for i := range pins {
		pins[i] = Pin{
			Track: fmt.Sprint("dev/app", i), Image: "team/app", Tag: "dev", Digest: newer, OldDigest: older, Version: "1.5",
			Revision: "0123456789abcdef", Created: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC), Files: []string{"a.yaml", "b.yaml"},
		}
	}
	return pins
}

func TestSensibleTemplatesWork(t *testing.T) {
	for text, want := range map[string]string{
		`chore: {{ .Subject }}{{/* why */}}`:                                              "chore: Pin team/app:dev to 9f2c9f2c9f2c",
		`{{ len .Pins }} {{ if gt (len .Pins) 1 }}images{{ else }}image{{ end }}`:         "1 image",
		`{{ with index .Pins 0 }}{{ .Image }}{{ else with .Body }}x{{ end }}`:             "team/app",
		`{{ (index .Pins 0).Digest.Short }} {{ slice (index .Pins 0).Digest.Hex 0 4 }}`:   "9f2c9f2c9f2c 9f2c",
		`{{ printf "%.3s|%-5s|" .Subject "a" }}`:                                          "Pin|a    |",
		`{{ .Subject | printf "%q" | print "a " | println }}b`:                            "a \"Pin team/app:dev to 9f2c9f2c9f2c\"\nb",
		`{{ range $i, $p := .Pins }}{{ $i }}{{ range $p.Files }} {{ . }}{{ end }}{{end}}`: "0 a.yaml b.yaml",
		`{{ range .Pins }}{{ range .Files }}{{ . }}{{ break }}{{ end }}{{ end }}`:         "a.yaml",
		`{{ range .Pins }}{{ or .OldTag "none" }} {{ printf "%v" .Files }}{{ end }}`:      "none [a.yaml b.yaml]",
		`{{ range .Pins }}{{ if and (not .Rollback) (ne .Tag "x") }}y{{ end }}{{ end }}`:  "y",
		`{{ range .Pins }}{{ .Created.UTC.Format "2006-01-02" }}{{ end }}`:                "2026-03-04",
		`{{ range .Pins }}{{ "Jan 2" | (.Created.AddDate 0 0 1).Format }}{{ end }}`:       "Mar 5",
		`{{ range .Pins }}{{ .Created.Equal (index $.Pins 0).Created }}{{ end }}`:         "true",
	} {
		message, err := Render(text, somePins(1))
		if got, _, _ := strings.Cut(message, "\n\n"+pinTrailer); err != nil || got != want || Check(text) != nil {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestTheBudgetGrowsWithTheCommit(t *testing.T) {
	const text = `{{ print .Subject "\n\n" .Body }}{{ range .Pins }}{{ printf "%s:%s@%s" .Image .Tag .Digest | println "-" }}{{ end }}`
	if message, err := Render(text, somePins(2000)); err != nil || strings.Count(message, "- team/app:dev@") != 2000 {
		t.Errorf("%d bytes, %v", len(message), err)
	}
}

// nest feeds each step's result to the next.
func nest(seed string, steps ...string) string {
	return "{{with " + seed + "}}{{with " + strings.Join(steps, "}}{{with ") + "}}x" + strings.Repeat("{{end}}", len(steps)+1)
}

func repeated(step string, times int) []string {
	return strings.Split(strings.Repeat(";"+step, times), ";")[1:]
}

func TestATemplateThatFeedsOnItselfIsRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		nest(`"aaaaaaaaaaaaaaaa"`, repeated("print . . . .", 16)...):       "too much text",
		nest(`"a"`, repeated("println . . . .", 40)...):                    "too much text",
		nest(`"a"`, repeated(`printf "%x%x" . .`, 40)...):                  "too much text",
		nest(`"%%%%"`, repeated(`printf (print . . . .)`, 40)...):          "too much text",
		nest(`"1"`, repeated("(index $.Pins 0).Created.Format .", 40)...):  ".Format may be given only constants",
		nest(`"1"`, repeated(". | (index $.Pins 0).Created.Format", 2)...): ".Format may be given only constants",
		`{{ range .Pins }}{{ print ($x := "a") }}{{ end }}`:                "variables",
		`{{ range $p := .Pins }}{{ if ($p = $) }}x{{ end }}{{ end }}`:      "variables",
		`x{{ if false }}{{ js . }}{{ end }}`:                               "js is not among its functions",
		`x{{ if false }}{{ (call .Body).Pins }}{{ end }}`:                  "call is not among its functions",
	} {
		if err := Check(text); !errors.Is(err, ErrTemplate) || !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%.90s) = %v, want %q", text, err, want)
		}
	}
}

func TestNoCombinationOfStepsTakesMuchMemory(t *testing.T) {
	steps := []string{
		"print . . . .", "println . .", "print $ $ $ $ $ $ $ $ .", `printf "%99v%99v" $ .`, `printf "% #x" .`, `printf "%q%+q" . .`,
		"printf (print .) . .", `print . "%99v%99v"`, "or . .", "and . (print . .)", "slice (print .) 1", "print (print . .) (print . .)",
	}
	random, pins := rand.New(rand.NewPCG(1, 2)), somePins(20)
	refused := 0
	for range 100 {
		chosen := make([]string, 1+random.IntN(30))
		for i := range chosen {
			chosen[i] = steps[random.IntN(len(steps))]
		}
		text := "{{range .Pins}}" + nest("$.Body", chosen...) + "{{end}}"
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Render(text, pins)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 32<<20 {
			t.Fatalf("%s allocated %d MiB", text, allocated>>20)
		}
		if err != nil && strings.Contains(err.Error(), "too much text") {
			refused++
		}
	}
	if refused < 30 {
		t.Errorf("only %d templates ran into the budget", refused)
	}
}
