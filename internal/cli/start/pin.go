// Package start holds the commands with which a user begins: pin, init and migrate.
package start

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/cli/output"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/pinning"
)

// Commands returns the family.
func Commands() []*cobra.Command {
	return []*cobra.Command{pinCommand(), initCommand(), migrateCommand()}
}

type pinFlags struct {
	stream                streamFlags
	set, images           []string
	check, diff, insecure bool
	format                output.Format
}

func pinCommand() *cobra.Command {
	var f pinFlags
	command := &cobra.Command{
		Use:   "pin [PATH...]",
		Short: "Pin the image references in files, with no cluster",
		Long: `Pin the image references in files and folders (default: the current folder),
changing no other byte. Tags are looked up with your Docker credentials. .git,
ignored files, symbolic links and submodules are skipped. A place where a digest
would break a chart is left alone. A reference in a form that is not edited, such
as an argument or Terraform, gets a note.

With - it filters manifests from standard input, and prints nothing unless all of
them could be pinned. With --tracks - it is Helm's post-renderer.

The exit status is 0 when done, 1 if --check found work, and 2 for an error or a
matching place that could not be edited.`,
		Example: `  # Pin every image below the current folder
  imagetrack pin

  # Show what would change for one image
  imagetrack pin --diff --image registry.example.com/team/app:dev deploy/

  # Write the digest that a build just pushed, with no network
  imagetrack pin --set "registry.example.com/team/app:dev@$DIGEST"

  # Pin rendered manifests on their way to the cluster
  kubectl kustomize overlays/dev | imagetrack pin - | kubectl apply -f -

  # Fail a CI job if a pin is missing or stale
  imagetrack pin --check`,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.StringArrayVar(&f.images, "image", nil, "Pin only this `REPO[:TAG]`; without a tag, each of its tags in the files (repeatable)")
	flags.StringArrayVar(&f.set, "set", nil, "Pin only this `REPO:TAG@DIGEST`, without a look-up (repeatable)")
	flags.BoolVar(&f.check, "check", false, "Write nothing, and exit with 1 if something would change")
	flags.BoolVar(&f.diff, "diff", false, "Write nothing, and print a unified diff")
	flags.BoolVar(&f.insecure, "insecure", false, "Allow plain HTTP to registries")
	f.format.AddTo(command)
	f.stream.addTo(command)
	return command
}

func (f *pinFlags) run(command *cobra.Command, paths []string) error {
	if err := f.stream.check(command, paths); err != nil {
		return err
	}
	if f.stream.tracks {
		return f.stream.cluster.Connected(postRender)(command, paths)
	}
	options, err := f.options(paths)
	if err != nil {
		return err
	}
	if slices.Contains(paths, standardInput) {
		return f.filter(command, options)
	}
	return f.pin(command, options, paths)
}

func (f *pinFlags) pin(command *cobra.Command, options pinning.Options, paths []string) error {
	out, notes := output.Printers(command)
	options.Progress = func(done, total int) {
		if notes.Terminal {
			notes.Printf("\rLooking up images: %d of %d", done, total)
		}
	}
	report := pinning.Run(command.Context(), options)
	if notes.Terminal {
		notes.Printf("\r\x1b[K")
	}
	if f.format != "" {
		if err := output.Encode(out.Writer, f.format, report); err != nil {
			return err
		}
	} else {
		f.print(out, report)
		f.printNotes(notes, report, paths)
	}
	switch {
	case len(report.Errors)+len(report.Skipped) > 0:
		return output.ExitError{Status: 2}
	case f.check && len(report.Changes) > 0:
		return output.ExitError{Status: 1}
	default:
		return nil
	}
}

func (f *pinFlags) options(paths []string) (pinning.Options, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	o := pinning.Options{Paths: paths, DryRun: f.check || f.diff, Diff: f.diff, Resolve: resolver(f.insecure)}
	for _, text := range f.set {
		ref, err := image.Parse(strings.TrimSpace(text))
		if err != nil {
			return o, fmt.Errorf("--set: %w", err)
		}
		if ref.Tag == "" || ref.Digest == "" {
			return o, fmt.Errorf("--set %s lacks a tag or a digest: write REPO:TAG@DIGEST, or use --image to look the digest up", text)
		}
		if slices.ContainsFunc(o.Set, func(other image.Ref) bool {
			return other.Repository == ref.Repository && other.Tag == ref.Tag && other.Digest != ref.Digest
		}) {
			return o, fmt.Errorf("--set gives %s two digests: keep one", ref.With(ref.Tag, ""))
		}
		o.Set = append(o.Set, ref)
	}
	for _, text := range f.images {
		ref, err := image.Parse(strings.TrimSpace(text))
		if err != nil {
			return o, fmt.Errorf("--image: %w", err)
		}
		if ref.Digest != "" {
			return o, fmt.Errorf("--image %s has a digest: remove it, or use --set to write that digest", text)
		}
		o.Images = append(o.Images, ref)
	}
	return o, nil
}

func (f *pinFlags) print(out output.Printer, report pinning.Report) {
	if f.diff {
		for line := range strings.Lines(report.Diff) {
			out.Printf("%s\n",
				out.Paint(map[byte]output.Colour{'+': output.Green, '-': output.Red}[line[0]], strings.TrimSuffix(line, "\n")))
		}
		return
	}
	spell := func(d image.Digest) string {
		if out.Terminal {
			return d.Short()
		}
		return string(d)
	}
	var rows [][]output.Cell
	for _, c := range report.Changes {
		row := output.Cells(fmt.Sprintf("%s:%d", c.File, c.Line), c.Image, cmp.Or(spell(c.OldDigest), "unpinned"))
		rows = append(rows, append(row, output.Green.In("-> "+spell(c.NewDigest))))
	}
	out.Table(rows)
}

func (f *pinFlags) printNotes(notes output.Printer, report pinning.Report, paths []string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !edit.Searches(filepath.ToSlash(path)) {
			notes.Printf("note: %s is not read: by its name it is no YAML, JSON, Helm template or Dockerfile\n", path)
		}
	}
	for _, ref := range report.Unmatched {
		notes.Printf("note: no file refers to %s\n", ref)
	}
	for _, p := range report.Mentions {
		notes.Printf("note: %s:%d: %s: %s\n", p.File, p.Line, p.Image, p.Message)
	}
	for _, p := range report.Skipped {
		notes.Warnf("%s:%d: %s", p.File, p.Line, p.Message)
	}
	for _, p := range report.Errors {
		if p.File != "" {
			p.Message = fmt.Sprintf("%s:%d: %s: %s", p.File, p.Line, p.Image, p.Message)
		}
		notes.Printf("%s %s\n", notes.Paint(output.Red, "error:"), p.Message)
	}
	files := len(slices.CompactFunc(slices.Clone(report.Changes), func(a, b pinning.Change) bool { return a.File == b.File }))
	switch {
	case files == 0:
		notes.Printf("No file changed.\n")
	case f.check || f.diff:
		notes.Printf("Would pin %s in %s.\n", output.Counted(len(report.Changes), "reference"), output.Counted(files, "file"))
	default:
		notes.Printf("Pinned %s in %s.\n", output.Counted(len(report.Changes), "reference"), output.Counted(files, "file"))
	}
}
