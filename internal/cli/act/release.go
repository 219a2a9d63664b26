package act

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/cli/cluster"
	"imagetrack.dev/imagetrack/internal/cli/output"
	"imagetrack.dev/imagetrack/internal/rollout"
	"imagetrack.dev/imagetrack/internal/workload"
)

func releaseCommand() *cobra.Command {
	var f cluster.Flags
	steered := []v1alpha1.WorkloadKind{v1alpha1.KindStatefulSet, v1alpha1.KindDeployment, v1alpha1.KindDaemonSet}
	command := &cobra.Command{
		Use:   "release KIND/NAME",
		Short: "Give a workload its own update strategy back",
		Long: `Give a StatefulSet, Deployment or DaemonSet its own update strategy back. This needs
no operator. Kubernetes then rolls the current template out by itself, so mend a
failing image first.`,
		Example:           `  imagetrack release statefulset/dashboard -n dev`,
		Args:              output.Arguments(1, 2),
		ValidArgsFunction: f.CompleteWorkloads(steered...),
		RunE: func(command *cobra.Command, args []string) error {
			kind, name := cluster.KindAndName(args, string(v1alpha1.KindStatefulSet))
			if !slices.Contains(steered, v1alpha1.WorkloadKind(kind)) {
				return fmt.Errorf("%s is of no kind that is steered: write statefulset/NAME, deployment/NAME or daemonset/NAME",
					strings.Join(args, "/"))
			}
			c, err := f.Connect()
			if err != nil {
				return err
			}
			key := workload.Key{Namespace: c.Namespace, Kind: v1alpha1.WorkloadKind(kind), Name: name}
			released, err := workload.Release(command.Context(), c, key)
			if err != nil {
				return err
			}
			out, notes := output.Printers(command)
			if !released {
				out.Printf("%s already has its own update strategy\n", key)
				return nil
			}
			out.Printf("%s has its own update strategy back\n", key)
			// The warning is a courtesy: the CRD may be gone already.
			tracks, _ := c.Tracks(command.Context())
			for i := range tracks {
				track := &tracks[i]
				if !track.Spec.Suspend && track.DeletionTimestamp == nil && rollout.Entry(track, key.Kind, name) != nil {
					notes.Warnf("a running operator steers it again unless the track %s is suspended or deleted", track.Name)
				}
			}
			return nil
		},
	}
	f.AddTo(command)
	return command
}
