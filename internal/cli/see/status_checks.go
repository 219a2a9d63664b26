package see

import (
	"time"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/cli/output"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

var verdictColours = map[v1alpha1.CheckVerdict]output.Colour{
	v1alpha1.CheckPassed: output.Green, v1alpha1.CheckFailed: output.Red,
	v1alpha1.CheckPending: output.Yellow, v1alpha1.CheckUnknown: output.Yellow,
}

// checkRows is the table of a workload's checks, which is empty if it has none.
func checkRows(checks []v1alpha1.CheckStatus, now time.Time) [][]output.Cell {
	if len(checks) == 0 {
		return nil
	}
	rows := [][]output.Cell{output.Cells("  CHECK", "VERDICT", "VALUE", "AGE", "NOTE")}
	for _, c := range checks {
		row := output.Cells("  "+c.Name, string(c.Verdict), orDash(c.Value), "-", plaintext.Line(c.Message, 120))
		row[1].Colour = verdictColours[c.Verdict]
		if c.At != nil {
			row[3].Text = age(*c.At, now)
		}
		rows = append(rows, row)
	}
	return rows
}
