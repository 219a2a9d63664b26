package see

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/cli/cluster"
	"imagetrack.dev/imagetrack/internal/cli/output"
	"imagetrack.dev/imagetrack/internal/doctor"
	"imagetrack.dev/imagetrack/internal/rollout"
	"imagetrack.dev/imagetrack/internal/workload"
)

// visit gathers what the doctor looks at. Evidence that the user may not read is noted and done without.
type visit struct {
	doctorOutput
	cluster *cluster.Client
	notes   output.Printer
	tracks  []v1alpha1.ImageTrack
	events  map[types.UID][]corev1.Event
	budgets policyv1.PodDisruptionBudgetList
	// policy is looked for at the first Helm release.
	policy *doctor.Policy
	// dryRunRefused is set after the first note about that.
	dryRunRefused bool
}

func (v *visit) examine(ctx context.Context, kind, name string) error {
	c := v.cluster
	if name != "" && c.Namespace == "" {
		return cluster.ErrNameNeedsNamespace
	}
	workloads, tracks, err := v.subjects(ctx, kind, name)
	if err != nil {
		return err
	}
	v.gather(ctx)
	if name == "" {
		tracks = v.tracks
	}
	for _, w := range workloads {
		patient, err := v.patient(ctx, w)
		if err != nil {
			return err
		}
		v.add(doctor.Examine(patient, time.Now()))
		if name != "" && kind != cluster.KindTrack {
			for _, track := range patient.Tracks {
				tracks = append(tracks, *track)
			}
		}
	}
	for i := range tracks {
		v.add(doctor.ExamineTrack(&tracks[i], time.Now()))
	}
	return nil
}

func (v *visit) add(findings []doctor.Finding) {
	v.Examined++
	v.Findings = append(v.Findings, findings...)
}

// subjects returns what was asked about: everything, one workload or pod, or one track with its workloads.
func (v *visit) subjects(ctx context.Context, kind, name string) ([]cluster.Workload, []v1alpha1.ImageTrack, error) {
	c := v.cluster
	get := func(kind v1alpha1.WorkloadKind, name string) (cluster.Workload, error) {
		w := cluster.Workload{Kind: kind, Object: workload.New(kind)}
		if kind == cluster.KindPod {
			w.Object = &corev1.Pod{}
		}
		return w, c.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: name}, w.Object)
	}
	if name == "" {
		workloads, err := c.Workloads(ctx, workload.Kinds()...)
		return workloads, nil, err
	}
	if kind != cluster.KindTrack {
		w, err := get(v1alpha1.WorkloadKind(kind), name)
		if err != nil {
			return nil, nil, fmt.Errorf("in %s: %w", c.Where(), err)
		}
		return []cluster.Workload{w}, nil, nil
	}
	track, err := c.Track(ctx, name)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; for a workload, write KIND/NAME", err)
	}
	var workloads []cluster.Workload
	for _, entry := range track.Status.Workloads {
		if w, err := get(entry.Kind, entry.Name); err == nil {
			workloads = append(workloads, w)
		} else if client.IgnoreNotFound(err) != nil {
			return nil, nil, err
		}
	}
	return workloads, []v1alpha1.ImageTrack{*track}, nil
}

func (v *visit) gather(ctx context.Context) {
	c, in := v.cluster, client.InNamespace(v.cluster.Namespace)
	var events corev1.EventList
	var tracksErr error
	v.tracks, tracksErr = c.Tracks(ctx)
	eventsErr := c.List(ctx, &events, in, client.MatchingFields{"involvedObject.kind": cluster.KindPod})
	budgetsErr := c.List(ctx, &v.budgets, in)
	for _, err := range []error{tracksErr, eventsErr, budgetsErr} {
		if err != nil && !errors.Is(err, cluster.ErrNotInstalled) {
			v.notes.Printf("note: some evidence is missing: %v\n", err)
		}
	}
	v.events = map[types.UID][]corev1.Event{}
	for _, event := range events.Items {
		v.events[event.InvolvedObject.UID] = append(v.events[event.InvolvedObject.UID], event)
	}
}

func (v *visit) patient(ctx context.Context, w cluster.Workload) (*doctor.Workload, error) {
	p := &doctor.Workload{
		Namespace: w.Object.GetNamespace(), Kind: string(w.Kind), Name: w.Object.GetName(), Steered: workload.Steered(w.Object),
	}
	addPod := func(pod *corev1.Pod) {
		p.Pods = append(p.Pods, doctor.Pod{Pod: pod.DeepCopy(), Events: v.events[pod.UID]})
	}
	if pod, isPod := w.Object.(*corev1.Pod); isPod {
		p.Containers = workload.Containers(&pod.Spec)
		addPod(pod)
		return p, nil
	}
	p.Containers = workload.Containers(&workload.Template(w.Object).Spec)
	p.Set, _ = w.Object.(*appsv1.StatefulSet)
	described := workload.Describe(w.Object)
	p.Paced, p.Replicas = described.Paced, described.Replicas
	p.Budgets = slices.DeleteFunc(slices.Clone(v.budgets.Items),
		func(b policyv1.PodDisruptionBudget) bool { return b.Namespace != p.Namespace })
	for i := range v.tracks {
		if track := &v.tracks[i]; track.Namespace == p.Namespace && rollout.Entry(track, w.Kind, p.Name) != nil {
			p.Tracks = append(p.Tracks, track)
		}
	}
	p.Release = v.release(ctx, w, len(p.Tracks) > 0)
	var err error
	if p.Admitted, err = workload.DryRun(ctx, v.cluster, w.Object); err != nil && !v.dryRunRefused {
		v.dryRunRefused = true
		v.notes.Printf("note: admission is judged by the existing pods, after a refused %v\n", err)
	}
	if w.Kind == v1alpha1.KindCronJob {
		return p, v.eachJobPod(ctx, w.Object, addPod)
	}
	return p, workload.EachPod(ctx, v.cluster, w.Object, addPod)
}

// eachJobPod visits the pods of a CronJob's jobs.
func (v *visit) eachJobPod(ctx context.Context, cronJob client.Object, do func(*corev1.Pod)) error {
	var jobs batchv1.JobList
	in := client.InNamespace(cronJob.GetNamespace())
	if err := v.cluster.List(ctx, &jobs, in); err != nil {
		return err
	}
	for i := range jobs.Items {
		if !metav1.IsControlledBy(&jobs.Items[i], cronJob) {
			continue
		}
		var pods corev1.PodList
		if err := v.cluster.List(ctx, &pods, in, client.MatchingLabels{batchv1.ControllerUidLabel: string(jobs.Items[i].UID)}); err != nil {
			return err
		}
		for j := range pods.Items {
			do(&pods.Items[j])
		}
	}
	return nil
}
