package start

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/checkout"
	"imagetrack.dev/imagetrack/internal/cli/cluster"
	"imagetrack.dev/imagetrack/internal/cli/output"
	"imagetrack.dev/imagetrack/internal/helm"
	"imagetrack.dev/imagetrack/internal/pinning"
	"imagetrack.dev/imagetrack/internal/plaintext"
)

// standardInput is the path that makes pin a filter.
const standardInput = "-"

// streamFlags are the flags of pin as a filter.
type streamFlags struct {
	cluster cluster.Flags
	tracks  bool
}

func (f *streamFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&f.tracks, "tracks", false, "With -, write the pins of the cluster's tracks and look nothing up")
	f.cluster.AddTo(command)
}

// check refuses the flags that make no sense together.
func (f *streamFlags) check(command *cobra.Command, paths []string) (err error) {
	given := func(names ...string) string {
		if i := slices.IndexFunc(names, command.Flags().Changed); i >= 0 {
			return "--" + names[i]
		}
		return ""
	}
	filters := slices.Contains(paths, standardInput)
	lookUpFlag, clusterFlag := given("set", "image", "insecure", "check", "diff", "output"), given("namespace", "context", "kubeconfig")
	switch {
	case filters && len(paths) > 1:
		err = errors.New("- stands for standard input, and takes no other PATH beside it")
	case f.tracks && !filters:
		err = errors.New("--tracks filters standard input: write imagetrack pin --tracks -")
	case f.tracks && lookUpFlag != "":
		err = fmt.Errorf("%s does not go with --tracks, which prints the manifests with the tracks' pins: leave one out", lookUpFlag)
	case !f.tracks && clusterFlag != "":
		err = fmt.Errorf("%s is for --tracks: without that, pin uses no cluster", clusterFlag)
	}
	return err
}

func readInput(command *cobra.Command, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(command.InOrStdin(), int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("standard input is longer than %d MiB: pin it in parts", limit>>20)
	}
	return data, err
}

// postRender is Helm's post-renderer. It prints all of the manifest or nothing.
func postRender(command *cobra.Command, c *cluster.Client, _ []string) error {
	manifest, err := readInput(command, helm.MaxManifest)
	if err != nil {
		return err
	}
	renderer := helm.Renderer{Cluster: c, Namespace: c.Namespace}
	rendered, tracked, err := renderer.Render(command.Context(), plaintext.Decode(manifest))
	if err != nil {
		return err
	}
	out, notes := output.Printers(command)
	switch {
	case tracked > 0:
	case !command.Flags().Changed("namespace"):
		// Helm does not say which namespace it works in, and hides the notes of a post-renderer that succeeds.
		return fmt.Errorf("no track in %s patches any of these workloads: name the release's namespace, "+
			"which for Helm is --post-renderer-args=--namespace=NAMESPACE", c.Where())
	default:
		notes.Printf("note: no track in %s patches any of these workloads, so nothing is pinned\n", c.Where())
	}
	_, err = out.Writer.Write(rendered)
	return err
}

// filter pins standard input as one file. It prints nothing if some of that could
// not be pinned, since the next command in a pipe would apply it all the same.
func (f *pinFlags) filter(command *cobra.Command, options pinning.Options) error {
	manifests, err := readInput(command, edit.MaxFileSize)
	if err != nil {
		return err
	}
	options.Paths, options.Files = nil, []checkout.File{checkout.InMemory(standardInput, "manifests.yaml", &manifests)}
	if options.DryRun || f.format != "" {
		return f.pin(command, options, nil)
	}
	// The list of changes joins the notes.
	out := command.OutOrStdout()
	command.SetOut(command.ErrOrStderr())
	if err := f.pin(command, options, nil); err != nil {
		return err
	}
	_, err = out.Write(manifests)
	return err
}
