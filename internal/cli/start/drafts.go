package start

import (
	"github.com/spf13/cobra"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/cli/cluster"
	"imagetrack.dev/imagetrack/internal/cli/output"
	"imagetrack.dev/imagetrack/internal/scaffold"
)

// printDrafts writes the tracks to standard output, and all that needs attention
// to standard error as well, since the tracks may go straight into kubectl.
func printDrafts(command *cobra.Command, format output.Format, set *scaffold.Set, none string) error {
	out, notes := output.Printers(command)
	if format == "json" {
		var tracks []v1alpha1.ImageTrack
		for _, d := range set.Drafts {
			tracks = append(tracks, d.Track)
		}
		if err := output.Encode(out.Writer, format, cluster.TrackList(tracks)); err != nil {
			return err
		}
	} else {
		text, err := set.YAML()
		if err != nil {
			return err
		}
		out.Printf("%s", text)
	}
	if !out.Terminal || format == "json" {
		printNotes(notes, set.Drafts)
	}
	for _, why := range set.LeftOut {
		notes.Printf("%s %s\n", notes.Paint(output.Yellow, "no track:"), why)
	}
	if len(set.Drafts)+len(set.LeftOut) == 0 {
		notes.Printf("%s\n", none)
	}
	return nil
}

// printNotes prints each note once, with the tracks that it is about.
func printNotes(p output.Printer, drafts []*scaffold.Draft) {
	var notes []string
	about := map[string]string{}
	for _, d := range drafts {
		for _, note := range d.Notes {
			if about[note] == "" {
				notes, about[note] = append(notes, note), d.Track.Name
			} else {
				about[note] += ", " + d.Track.Name
			}
		}
	}
	for _, note := range notes {
		p.Printf("note: %s: %s\n", about[note], note)
	}
}
