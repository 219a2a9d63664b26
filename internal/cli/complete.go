package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/action"
	"imagetrack.dev/imagetrack/internal/workload"
)

// Completion is silent about errors, since the shell would show them in the middle of a line.

func offer(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
}

func (f *clusterFlags) completeContexts(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	config, _ := f.config().RawConfig()
	return offer(slices.Sorted(maps.Keys(config.Contexts)), typed)
}

func (f *clusterFlags) completeNamespaces(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var list corev1.NamespaceList
	if c, err := f.connect(); err == nil {
		_ = c.List(command.Context(), &list)
	}
	var names []string
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
	}
	return offer(names, typed)
}

func (f *clusterFlags) completeTracks(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if c, err := f.connect(); err == nil && len(args) == 0 {
		tracks, _ := c.tracks(command.Context())
		for i := range tracks {
			names = append(names, tracks[i].Name)
		}
	}
	return offer(names, typed)
}

// completeDigests offers the digests of the track that the first argument names.
func (f *clusterFlags) completeDigests(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if c, err := f.connect(); err == nil && len(args) == 1 {
		if track, err := c.track(command.Context(), args[0]); err == nil {
			for _, digest := range action.Digests(track) {
				names = append(names, digest.Short())
			}
		}
	}
	return offer(names, typed)
}

func (f *clusterFlags) completeWorkloads(kinds ...v1alpha1.WorkloadKind) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		var names []string
		if c, err := f.connect(); err == nil && len(args) == 0 {
			workloads, _ := c.workloads(command.Context(), kinds...)
			for _, w := range workloads {
				names = append(names, strings.ToLower(string(w.kind))+"/"+w.object.GetName())
			}
		}
		return offer(names, typed)
	}
}

// completePatients offers what doctor examines.
func (f *clusterFlags) completePatients(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	names, _ := f.completeWorkloads(workload.Kinds()...)(command, args, typed)
	tracks, _ := f.completeTracks(command, args, "")
	for _, track := range tracks {
		names = append(names, "imagetrack/"+track)
	}
	return offer(names, typed)
}
