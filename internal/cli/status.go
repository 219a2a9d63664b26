package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/plaintext"
	"imagetrack.dev/imagetrack/internal/workload"
)

const watchPeriod = time.Second

type statusFlags struct {
	clusterFlags
	watch  bool
	output outputFormat
}

func statusCommand() *cobra.Command {
	var f statusFlags
	command := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show the tracks, or one track's way from the registry to each pod",
		Example: `  # List every track
  imagetrack status -A

  # Follow a rollout
  imagetrack status dashboard --watch`,
		Args:              arguments(0, 1),
		ValidArgsFunction: f.completeTracks,
		RunE:              f.run,
	}
	f.addTo(command)
	f.addAllNamespaces(command)
	f.output.addTo(command)
	command.Flags().BoolVarP(&f.watch, "watch", "w", false, "Keep showing changes until interrupted")
	return command
}

// A view prints what was read, with ages as of now.
type view func(p printer, now time.Time) error

func (f *statusFlags) run(command *cobra.Command, args []string) error {
	c, err := f.connect()
	if err != nil {
		return err
	}
	ctx, out := command.Context(), newPrinter(command.OutOrStdout())
	read := func() (view, error) {
		if len(args) == 1 {
			return f.readOne(ctx, c, args[0])
		}
		return f.readAll(ctx, c)
	}
	show, err := read()
	if err != nil {
		return err
	}
	if !f.watch {
		return show(out, time.Now())
	}
	return f.follow(ctx, out, show, read)
}

// follow redraws a terminal, and appends each changed view to anything else.
func (f *statusFlags) follow(ctx context.Context, out printer, show view, read func() (view, error)) (err error) {
	layout := map[outputFormat]string{"": "%s\n", "json": "%s", "yaml": "---\n%s"}[f.output]
	for start, last := time.Now(), ""; err == nil && ctx.Err() == nil; show, err = read() {
		// Ages that merely grow are no change.
		if frame := render(out, show, start); out.terminal && f.output == "" {
			out.printf("\x1b[H\x1b[J%s", render(out, show, time.Now()))
		} else if frame != last {
			out.printf(layout, render(out, show, time.Now()))
			last = frame
		}
		select {
		case <-ctx.Done():
		case <-time.After(watchPeriod):
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func render(like printer, show view, now time.Time) string {
	var text strings.Builder
	like.out = &text
	_ = show(like, now) // Only writing can fail, and a builder does not.
	return text.String()
}

// printable is a track as kubectl get shows it.
func printable(track *v1alpha1.ImageTrack) *v1alpha1.ImageTrack {
	track.ManagedFields = nil
	track.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kindTrack))
	return track
}

// trackList is a list that kubectl apply reads.
func trackList(tracks []v1alpha1.ImageTrack) *v1alpha1.ImageTrackList {
	list := &v1alpha1.ImageTrackList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: []v1alpha1.ImageTrack{}}
	for i := range tracks {
		list.Items = append(list.Items, *printable(&tracks[i]))
	}
	return list
}

func (f *statusFlags) readAll(ctx context.Context, c *cluster) (view, error) {
	tracks, err := c.tracks(ctx)
	return func(p printer, now time.Time) error {
		switch {
		case f.output != "":
			return encode(p.out, f.output, trackList(tracks))
		case len(tracks) == 0:
			p.printf("No tracks in %s: imagetrack init drafts some.\n", c.where())
		default:
			p.table(trackRows(tracks, f.allNamespaces, now))
		}
		return nil
	}, err
}

func trackRows(tracks []v1alpha1.ImageTrack, withNamespace bool, now time.Time) [][]cell {
	rows := [][]cell{cells("NAMESPACE", "NAME", "IMAGE", "PIN", "SINCE", "READY", "UP-TO-DATE", "MESSAGE")}
	for i := range tracks {
		track := &tracks[i]
		row := cells(track.Namespace, track.Name, track.Spec.Image, "-", "-")
		if pin := track.Status.Pin; pin != nil {
			row[3].text, row[4].text = pin.Digest.Short(), age(pin.Since, now)
		}
		ready, message := conditionCell(track, v1alpha1.ConditionReady)
		upToDate, _ := conditionCell(track, v1alpha1.ConditionUpToDate)
		rows = append(rows, append(row, ready, upToDate, cell{text: plaintext.Line(message, 120)}))
	}
	for i := range rows {
		if !withNamespace {
			rows[i] = rows[i][1:]
		}
	}
	return rows
}

func conditionCell(track *v1alpha1.ImageTrack, kind string) (cell, string) {
	c := ledger.Condition(track, kind)
	switch {
	case c == nil || !ledger.Observed(track):
		return cell{"Unknown", yellow}, "The operator has not seen this spec yet"
	case c.Status == metav1.ConditionTrue:
		return cell{"True", green}, c.Message
	case kind == v1alpha1.ConditionReady && c.Reason != v1alpha1.ReasonProgressing:
		return cell{"False", red}, c.Message
	default:
		return cell{"False", yellow}, c.Message
	}
}

func age(since metav1.Time, now time.Time) string {
	return duration.HumanDuration(max(now.Sub(since.Time), 0))
}

func (f *statusFlags) readOne(ctx context.Context, c *cluster, name string) (view, error) {
	track, err := c.track(ctx, name)
	if err != nil || f.output != "" {
		return func(p printer, _ time.Time) error { return encode(p.out, f.output, printable(track)) }, err
	}
	detail := trackDetail{track: track}
	for _, w := range track.Status.Workloads {
		var found workloadPods
		object := workload.New(w.Kind)
		found.err = c.Get(ctx, client.ObjectKey{Namespace: track.Namespace, Name: w.Name}, object)
		if found.err == nil {
			found.err = workload.EachPod(ctx, c, object, func(pod *corev1.Pod) { found.pods = append(found.pods, pod.DeepCopy()) })
		}
		detail.workloads = append(detail.workloads, found)
	}
	return func(p printer, now time.Time) error {
		detail.print(p, now)
		return nil
	}, nil
}

func orDash(text string) string { return cmp.Or(text, "-") }
