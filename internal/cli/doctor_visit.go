package cli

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
	"imagetrack.dev/imagetrack/internal/doctor"
	"imagetrack.dev/imagetrack/internal/rollout"
	"imagetrack.dev/imagetrack/internal/workload"
)

// visit gathers what the doctor looks at. Evidence that the user may not read is noted and done without.
type visit struct {
	doctorOutput
	cluster *cluster
	notes   printer
	tracks  []v1alpha1.ImageTrack
	events  map[types.UID][]corev1.Event
	budgets policyv1.PodDisruptionBudgetList
	// dryRunRefused is set after the first note about that.
	dryRunRefused bool
}

func (v *visit) examine(ctx context.Context, kind, name string) error {
	c := v.cluster
	if name != "" && c.namespace == "" {
		return errNameNeedsNamespace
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
		if name != "" && kind != kindTrack {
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
	v.Examined, v.Findings = v.Examined+1, append(v.Findings, findings...)
}

// subjects returns what was asked about: everything, one workload or pod, or one track with its workloads.
func (v *visit) subjects(ctx context.Context, kind, name string) ([]namedWorkload, []v1alpha1.ImageTrack, error) {
	c := v.cluster
	get := func(kind v1alpha1.WorkloadKind, name string) (namedWorkload, error) {
		w := namedWorkload{kind, workload.New(kind)}
		if kind == kindPod {
			w.object = &corev1.Pod{}
		}
		return w, c.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name}, w.object)
	}
	if name == "" {
		workloads, err := c.workloads(ctx, workload.Kinds()...)
		return workloads, nil, err
	}
	if kind != kindTrack {
		w, err := get(v1alpha1.WorkloadKind(kind), name)
		if err != nil {
			return nil, nil, fmt.Errorf("in %s: %w", c.where(), err)
		}
		return []namedWorkload{w}, nil, nil
	}
	track, err := c.track(ctx, name)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; for a workload, write KIND/NAME", err)
	}
	var workloads []namedWorkload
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
	c, in := v.cluster, client.InNamespace(v.cluster.namespace)
	var events corev1.EventList
	var err error
	v.tracks, err = c.tracks(ctx)
	for _, err := range []error{err, c.List(ctx, &events, in, client.MatchingFields{"involvedObject.kind": kindPod}), c.List(ctx, &v.budgets, in)} {
		if err != nil && !errors.Is(err, errNotInstalled) {
			v.notes.printf("note: some evidence is missing: %v\n", err)
		}
	}
	v.events = map[types.UID][]corev1.Event{}
	for _, event := range events.Items {
		v.events[event.InvolvedObject.UID] = append(v.events[event.InvolvedObject.UID], event)
	}
}

func (v *visit) patient(ctx context.Context, w namedWorkload) (*doctor.Workload, error) {
	p := &doctor.Workload{Namespace: w.object.GetNamespace(), Kind: string(w.kind), Name: w.object.GetName(), Steered: workload.Steered(w.object)}
	addPod := func(pod *corev1.Pod) {
		p.Pods = append(p.Pods, doctor.Pod{Pod: pod.DeepCopy(), Events: v.events[pod.UID]})
	}
	if pod, isPod := w.object.(*corev1.Pod); isPod {
		p.Containers = workload.Containers(&pod.Spec)
		addPod(pod)
		return p, nil
	}
	p.Containers = workload.Containers(&workload.Template(w.object).Spec)
	p.Set, _ = w.object.(*appsv1.StatefulSet)
	p.Budgets = slices.DeleteFunc(slices.Clone(v.budgets.Items), func(b policyv1.PodDisruptionBudget) bool { return b.Namespace != p.Namespace })
	for i := range v.tracks {
		if track := &v.tracks[i]; track.Namespace == p.Namespace && rollout.Entry(track, w.kind, p.Name) != nil {
			p.Tracks = append(p.Tracks, track)
		}
	}
	var err error
	if p.Admitted, err = workload.DryRun(ctx, v.cluster, w.object); err != nil && !v.dryRunRefused {
		v.dryRunRefused = true
		v.notes.printf("note: admission is judged by the existing pods, after a refused %v\n", err)
	}
	if w.kind == v1alpha1.KindCronJob {
		return p, v.eachJobPod(ctx, w.object, addPod)
	}
	return p, workload.EachPod(ctx, v.cluster, w.object, addPod)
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
