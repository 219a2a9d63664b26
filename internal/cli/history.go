package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// historyOutput is the history for programs.
type historyOutput struct {
	History  []v1alpha1.HistoryEntry `json:"history"`
	Rejected []v1alpha1.Rejection    `json:"rejected"`
}

func historyCommand() *cobra.Command {
	var f clusterFlags
	var output outputFormat
	command := &cobra.Command{
		Use:               "history NAME",
		Short:             "List a track's pins and rejections, newest first",
		Example:           `  imagetrack history dashboard -n dev`,
		Args:              arguments(1, 1),
		ValidArgsFunction: f.completeTracks,
		RunE: func(command *cobra.Command, args []string) error {
			c, err := f.connect()
			if err != nil {
				return err
			}
			track, err := c.track(command.Context(), args[0])
			if err != nil {
				return err
			}
			status, out := &track.Status, newPrinter(command.OutOrStdout())
			if output != "" {
				return encode(out.out, output, historyOutput{append([]v1alpha1.HistoryEntry{}, status.History...), append([]v1alpha1.Rejection{}, status.Rejected...)})
			}
			if rows := historyRows(track, time.Now()); len(rows) > 1 {
				out.table(rows)
			} else {
				out.printf("No pin has been delivered yet: imagetrack status %s says why.\n", track.Name)
			}
			return nil
		},
	}
	f.addTo(command)
	output.addTo(command)
	return command
}

func historyRows(track *v1alpha1.ImageTrack, now time.Time) [][]cell {
	status := &track.Status
	rows := [][]cell{cells("DIGEST", "TAG", "AGE", "OUTCOME", "VERSION", "REVISION", "NOTE")}
	for i, e := range status.History {
		row := cells(e.Digest.Short(), e.Tag, age(e.Since, now), string(e.Outcome), orDash(plaintext.Line(e.Version, 40)), orDash(fmt.Sprintf("%.12s", plaintext.Line(e.Revision, 40))))
		row[3].colour = map[v1alpha1.Outcome]colour{v1alpha1.OutcomeHealthy: green, v1alpha1.OutcomeFailed: red}[e.Outcome]
		rows = append(rows, append(row, historyNote(track, e.Digest, i == 0)))
	}
	for _, r := range status.Rejected {
		if !slices.ContainsFunc(status.History, func(e v1alpha1.HistoryEntry) bool { return e.Digest == r.Digest }) {
			rows = append(rows, append(cells(r.Digest.Short(), "-", age(r.At, now), "-", "-", "-"), historyNote(track, r.Digest, false)))
		}
	}
	return rows
}

func historyNote(track *v1alpha1.ImageTrack, digest image.Digest, current bool) cell {
	status := &track.Status
	switch i := slices.IndexFunc(status.Rejected, func(r v1alpha1.Rejection) bool { return r.Digest == digest }); {
	case current && track.Spec.Hold == digest:
		return cell{"current, held", bold}
	case i >= 0:
		return cell{plaintext.Line("rejected: "+status.Rejected[i].Message, 200), red}
	case slices.Contains(track.Spec.Reject, digest):
		return cell{"rejected: spec.reject lists it", red}
	case slices.Contains(status.Missing, digest):
		return cell{"missing from the registry", red}
	case current:
		return cell{"current", bold}
	default:
		return cell{}
	}
}
