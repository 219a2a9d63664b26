package release_test

import (
	"regexp"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/test/lab"
)

func TestTroubleshootingCoversEveryReason(t *testing.T) {
	t.Parallel()
	page := read(t, lab.Root("docs", "troubleshooting.md"))
	for file, constant := range map[string]string{
		"api/v1alpha1/conditions.go": `(?:Reason|Condition)`,
		"internal/ledger/events.go":  `Event`,
		"internal/rollout/step.go":   `event`,
	} {
		found := regexp.MustCompile(`(?m)^\t`+constant+`\w+ += "(\w+)"$`).FindAllStringSubmatch(read(t, lab.Root(file)), -1)
		if len(found) == 0 {
			t.Errorf("found no reason in %s", file)
		}
		for _, match := range found {
			if !strings.Contains(page, "`"+match[1]+"`") {
				t.Errorf("docs/troubleshooting.md lacks %s", match[1])
			}
		}
	}
}
