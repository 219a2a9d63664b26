package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"imagetrack.dev/imagetrack/internal/doctor"
)

// doctorOutput is the findings for programs.
type doctorOutput struct {
	Examined int              `json:"examined"`
	Findings []doctor.Finding `json:"findings"`
}

func doctorCommand() *cobra.Command {
	var f clusterFlags
	var output outputFormat
	command := &cobra.Command{
		Use:   "doctor [KIND/NAME]",
		Short: "Explain what is wrong with a workload or a track",
		Long: `Explain what is wrong with a Deployment, StatefulSet, DaemonSet, CronJob, pod or
track, or with all workloads and tracks of a namespace: the problem, the evidence
and the remedy. It needs no operator and changes nothing; it submits a pod as a
dry run to see what admission does.

It recognises pulls at every start (PullPolicyAlways, OverriddenByAdmission), images
that cannot be pulled (DigestMissing, TagNotFound, PullPolicyNever), pods that hang
(TerminatingDuringPull, StuckTerminating) or fail (PodFailing), StatefulSets that do
not update (StatefulSetStuck, UpdateHeld), and pods that run different builds under
one tag (MixedBuilds).

The exit status is 1 if something is broken, and 0 if there are only warnings.`,
		Example: `  # Why does the new image not roll out?
  imagetrack doctor statefulset/dashboard -n dev

  # Examine the whole cluster
  imagetrack doctor -A`,
		Args:              arguments(0, 2),
		ValidArgsFunction: f.completePatients,
		RunE: func(command *cobra.Command, args []string) error {
			kind, name := kindAndName(args, kindTrack)
			if kind == "" {
				return fmt.Errorf("%s is of no kind that doctor knows: write deployment, statefulset, daemonset, cronjob, pod or imagetrack before /NAME", strings.Join(args, "/"))
			}
			c, err := f.connect()
			if err != nil {
				return err
			}
			v := visit{cluster: c, notes: newPrinter(command.ErrOrStderr()), doctorOutput: doctorOutput{Findings: []doctor.Finding{}}}
			if err := v.examine(command.Context(), kind, name); err != nil {
				return err
			}
			if output == "" {
				printFindings(newPrinter(command.OutOrStdout()), v.doctorOutput, f.allNamespaces)
			} else if err := encode(command.OutOrStdout(), output, v.doctorOutput); err != nil {
				return err
			}
			if slices.ContainsFunc(v.Findings, func(f doctor.Finding) bool { return f.Severity == doctor.Error }) {
				return exitError{status: 1}
			}
			return nil
		},
	}
	f.addTo(command)
	f.addAllNamespaces(command)
	output.addTo(command)
	return command
}

func printFindings(p printer, report doctorOutput, withNamespace bool) {
	for _, f := range report.Findings {
		tint := yellow
		if f.Severity == doctor.Error {
			tint = red
		}
		if withNamespace {
			f.Object += " in " + f.Namespace
		}
		p.printf("%s %s: %s\n  %s\n", p.paint(tint, string(f.Severity)), p.paint(bold, f.Object), f.Problem, f.Summary)
		for _, evidence := range f.Evidence {
			p.printf("  Evidence: %s\n", evidence)
		}
		if f.Remedy != "" {
			p.printf("  Remedy: %s\n", f.Remedy)
		}
		p.printf("\n")
	}
	p.printf("Examined %s and found %s.\n", counted(report.Examined, "object"), counted(len(report.Findings), "problem"))
}
