package edit_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// example captures the file name and the lines of a diff in the manual.
var example = regexp.MustCompile("(?ms)^```diff\n@@ (\\S+) @@\n(.*?)^```")

func TestTheManualsExamplesHold(t *testing.T) {
	page := strings.NewReplacer("9f2c…", newHex, "0b7e…", oldHex).Replace(string(readFile(t, "../../docs/files.md")))
	examples := example.FindAllStringSubmatch(page, -1)
	if want := strings.Count(page, "```diff"); len(examples) != want || want == 0 {
		t.Fatalf("found %d examples of %d", len(examples), want)
	}
	targets := targetsOf(t, "team/app:dev@sha256:"+newHex, "team/app:latest@sha256:"+newHex)
	for _, e := range examples {
		side := func(signs string) string {
			var text strings.Builder
			for line := range strings.Lines(e[2]) {
				if strings.Contains(signs, line[:1]) {
					text.WriteString(line[1:])
				}
			}
			return text.String()
		}
		result := apply(t, e[1], []byte(side(" -")), targets)
		got := result.Data
		for _, skip := range result.Skipped {
			got = fmt.Appendf(got, " %d: %s\n", skip.Line, skip.Message)
		}
		if diff := cmp.Diff(side(" +!"), string(got)); diff != "" {
			t.Errorf("%s (-manual +editor):\n%s", e[1], diff)
		}
	}
}
