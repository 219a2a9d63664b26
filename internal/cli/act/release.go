package act

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/cli/cluster"
	"imagetrack.dev/imagetrack/internal/cli/output"
	"imagetrack.dev/imagetrack/internal/rollout"
	"imagetrack.dev/imagetrack/internal/workload"
)

func releaseCommand() *cobra.Command {
	var f cluster.Flags
	command := &cobra.Command{
		Use:   "release KIND/NAME",
		Short: "Give a StatefulSet its own update strategy back",
		Long: `Give a StatefulSet its own update strategy back. This needs no operator.
Kubernetes then rolls the current template out by itself, so mend a failing
image first.`,
		Example:           `  imagetrack release statefulset/dashboard -n dev`,
		Args:              output.Arguments(1, 2),
		ValidArgsFunction: f.CompleteWorkloads(v1alpha1.KindStatefulSet),
		RunE: func(command *cobra.Command, args []string) error {
			kind, name := cluster.KindAndName(args, string(v1alpha1.KindStatefulSet))
			if kind != string(v1alpha1.KindStatefulSet) {
				return fmt.Errorf("%s is no StatefulSet, and only those are steered: write statefulset/NAME", strings.Join(args, "/"))
			}
			c, err := f.Connect()
			if err != nil {
				return err
			}
			released, err := workload.Release(command.Context(), c, client.ObjectKey{Namespace: c.Namespace, Name: name})
			if err != nil {
				return err
			}
			out, notes := output.Printers(command)
			if !released {
				out.Printf("StatefulSet/%s already has its own update strategy\n", name)
				return nil
			}
			out.Printf("StatefulSet/%s has its own update strategy back\n", name)
			// The warning is a courtesy: the CRD may be gone already.
			tracks, _ := c.Tracks(command.Context())
			for i := range tracks {
				track := &tracks[i]
				if !track.Spec.Suspend && track.DeletionTimestamp == nil && rollout.Entry(track, v1alpha1.KindStatefulSet, name) != nil {
					notes.Warnf("a running operator steers it again unless the track %s is suspended or deleted", track.Name)
				}
			}
			return nil
		},
	}
	f.AddTo(command)
	return command
}
