package doctor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/doctor"
)

const tagged = "registry.example.com/app:dev"

var (
	now    = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	pinned = tagged + "@sha256:" + strings.Repeat("a", 64)
)

func ago(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }

type podChange = func(*doctor.Pod)

// pod returns a pod that has been Ready for an hour on the template's revision, and then applies the changes.
func pod(ordinal int, changes ...podChange) doctor.Pod {
	p := doctor.Pod{Pod: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprint("web-", ordinal), CreationTimestamp: ago(time.Hour),
			Labels: map[string]string{appsv1.StatefulSetRevisionLabel: "new"},
		},
		Spec: corev1.PodSpec{
			NodeName: "node", Containers: []corev1.Container{{Name: "app", Image: pinned, ImagePullPolicy: corev1.PullIfNotPresent}},
		},
		Status: corev1.PodStatus{
			Phase:      corev1.PodRunning,
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: ago(time.Hour)}},
			ContainerStatuses: []corev1.ContainerStatus{
				{Name: "app", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(time.Hour)}}},
			},
		},
	}}
	for _, change := range changes {
		change(&p)
	}
	return p
}

func unreadyFor(d time.Duration) podChange {
	return func(p *doctor.Pod) {
		p.Status.Conditions[0].Status, p.Status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, ago(d)
		p.Status.ContainerStatuses[0].Ready = false
	}
}

func waits(reason, message string) podChange {
	return func(p *doctor.Pod) {
		unreadyFor(time.Second)(p)
		p.Status.ContainerStatuses[0].State = corev1.ContainerState{
			Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message},
		}
	}
}

func runs(ref, imageID string) podChange {
	return func(p *doctor.Pod) { p.Spec.Containers[0].Image, p.Status.ContainerStatuses[0].ImageID = ref, imageID }
}

func event(reason, message string) podChange {
	return func(p *doctor.Pod) {
		p.Events = append(p.Events, corev1.Event{
			Reason: reason, Message: message, LastTimestamp: ago(time.Hour - time.Duration(len(p.Events))*time.Second),
		})
	}
}

func overdueBy(d time.Duration) podChange {
	return func(p *doctor.Pod) { p.DeletionTimestamp = new(ago(d)) }
}

func outdated(p *doctor.Pod)    { p.Labels[appsv1.StatefulSetRevisionLabel] = "old" }
func completed(p *doctor.Pod)   { p.Status.Phase = corev1.PodSucceeded }
func pullsAlways(p *doctor.Pod) { p.Spec.Containers[0].ImagePullPolicy = corev1.PullAlways }

func statefulSet(change func(*appsv1.StatefulSetSpec)) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{Status: appsv1.StatefulSetStatus{UpdateRevision: "new"}}
	change(&set.Spec)
	return set
}

// check compares the findings' severities and problems, and looks for a text in them.
func check(t *testing.T, findings []doctor.Finding, want, says string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, string(f.Severity)+" "+f.Problem)
	}
	if diff := cmp.Diff(want, strings.Join(got, ", ")); diff != "" || !strings.Contains(fmt.Sprint(findings), says) {
		t.Errorf("want %q in %+v; problems (-want +got):\n%s", says, findings, diff)
	}
}

func TestAWorkloadsProblemsAreNamed(t *testing.T) {
	pods := func(pods ...doctor.Pod) []doctor.Pod { return pods }
	template := func(policy corev1.PullPolicy) []*corev1.Container {
		return []*corev1.Container{{Name: "app", Image: pinned, ImagePullPolicy: policy}}
	}
	crashes, creating, pulling := waits("CrashLoopBackOff", ""), waits("ContainerCreating", ""), event("Pulling", "Pulling image")
	ordered := statefulSet(func(*appsv1.StatefulSetSpec) {})
	parallel := statefulSet(func(spec *appsv1.StatefulSetSpec) { spec.PodManagementPolicy = appsv1.ParallelPodManagement })
	onDelete := statefulSet(func(spec *appsv1.StatefulSetSpec) { spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType })
	partitioned := statefulSet(func(spec *appsv1.StatefulSetSpec) {
		spec.Ordinals, spec.UpdateStrategy.RollingUpdate = &appsv1.StatefulSetOrdinals{Start: 5},
			&appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(1))}
	})
	var crowd []doctor.Pod
	for i := range 50 {
		crowd = append(crowd, pod(i, crashes))
	}

	for name, test := range map[string]struct {
		workload   doctor.Workload
		want, says string
	}{
		"healthy":  {doctor.Workload{Containers: template(corev1.PullIfNotPresent), Set: ordered, Pods: pods(pod(0))}, "", ""},
		"starting": {doctor.Workload{Pods: pods(pod(0, creating), pod(1, unreadyFor(time.Minute)))}, "", ""},
		"unready":  {doctor.Workload{Pods: pods(pod(0, unreadyFor(10*time.Minute)))}, "Error PodFailing", "does not become Ready"},
		"many":     {doctor.Workload{Pods: crowd}, "Error PodFailing", "web-5: container app keeps crashing and more of the same]"},

		"Always": {
			doctor.Workload{
				Containers: template(corev1.PullAlways), Pods: pods(pod(0, pullsAlways)),
			}, "Warning PullPolicyAlways", "IfNotPresent",
		},
		"Never": {doctor.Workload{Pods: pods(pod(0, waits("ErrImageNeverPull", "")))}, "Error PullPolicyNever", "prePull"},
		"admission": {
			doctor.Workload{
				Containers: template(corev1.PullNever), Admitted: map[string]corev1.PullPolicy{"app": corev1.PullAlways},
			}, "Warning OverriddenByAdmission", "dry run",
		},
		"dry run refused": {
			doctor.Workload{
				Containers: template(corev1.PullNever), Pods: pods(pod(0, pullsAlways)),
			}, "Warning OverriddenByAdmission", "in pod web-0",
		},
		"policy just mended": {
			doctor.Workload{
				Containers: template(corev1.PullNever), Admitted: map[string]corev1.PullPolicy{"app": corev1.PullNever},
				Pods: pods(pod(0, pullsAlways)),
			}, "", "",
		},

		"deleted digest": {
			doctor.Workload{
				Pods: pods(pod(0, pullsAlways, waits("ErrImagePull", "manifest unknown"))),
			}, "Error DigestMissing", "copy on the node does not help",
		},
		"deleted tag": {
			doctor.Workload{Pods: pods(pod(0, runs(tagged, ""), waits("ErrImagePull", "r/x: not found")))}, "Error TagNotFound", tagged,
		},
		"told by events": {
			doctor.Workload{
				Pods: pods(pod(0, waits("ImagePullBackOff", "Back-off"), event("Failed", pinned+": not found"))),
			}, "Error DigestMissing", "retention",
		},
		"denied pull": {doctor.Workload{Pods: pods(pod(0, waits("ErrImagePull", "401 Unauthorized")))}, "Error PodFailing", "401"},
		"wrong platform": {
			doctor.Workload{
				Pods: pods(pod(0, waits("ErrImagePull", "no match for platform in manifest: not found"))),
			}, "Error PodFailing", "platform",
		},

		"terminating in a pull": {
			doctor.Workload{Pods: pods(pod(0, creating, pulling, overdueBy(0)))}, "Error TerminatingDuringPull", "Pulling image",
		},
		"the same without events": {
			doctor.Workload{Pods: pods(pod(0, creating, overdueBy(5*time.Second)))}, "Error TerminatingDuringPull", "5s past",
		},
		"terminating in time": {doctor.Workload{Pods: pods(pod(0, pulling, event("Pulled", ""), overdueBy(-time.Second)))}, "", ""},
		"terminating over a mount": {
			doctor.Workload{
				Pods: pods(pod(0, creating, event("FailedMount", ""), overdueBy(time.Minute))),
			}, "Error StuckTerminating", "volume",
		},

		"stuck": {
			doctor.Workload{
				Set: ordered, Pods: pods(pod(0, outdated, crashes), pod(1, outdated)),
			}, "Error StatefulSetStuck", "Run kubectl delete pod web-0",
		},
		"failing on the template": {
			doctor.Workload{Set: ordered, Pods: pods(pod(0, outdated), pod(1, crashes))}, "Error PodFailing", "web-1",
		},
		"Parallel recovers": {doctor.Workload{Set: parallel, Pods: pods(pod(0, outdated, crashes))}, "Error PodFailing", ""},
		"stuck below a partition": {
			doctor.Workload{Set: partitioned, Pods: pods(pod(5, outdated, crashes))}, "Error StatefulSetStuck", "lower the partition first",
		},
		"held by a partition": {
			doctor.Workload{
				Set: partitioned, Pods: pods(pod(5, outdated), pod(6, outdated)),
			}, "Warning UpdateHeld", "[pod web-5 runs " + pinned + "]",
		},
		"held by OnDelete": {doctor.Workload{Set: onDelete, Pods: pods(pod(0, outdated))}, "Warning UpdateHeld", "OnDelete"},
		"steered by a track": {
			doctor.Workload{Set: partitioned, Steered: true, Tracks: []*v1alpha1.ImageTrack{{}}, Pods: pods(pod(5, outdated))}, "", "",
		},
		"steered by no track": {doctor.Workload{Set: partitioned, Steered: true}, "Warning UpdateHeld", "imagetrack release"},
		"mixed builds": {
			doctor.Workload{
				Pods: pods(pod(0, runs(tagged, "docker-pullable://app@sha256:1")), pod(1, runs(tagged, "app@sha256:2"))),
			}, "Error MixedBuilds", "sha256:2 in web-1",
		},
		"the other build crashes": {
			doctor.Workload{
				Pods: pods(pod(0, runs(tagged, "app@sha256:1")), pod(1, runs(tagged, "app@sha256:2"), crashes)),
			}, "Error PodFailing, Error MixedBuilds", "sha256:2 in web-1",
		},
		"the other build has ended": {
			doctor.Workload{Pods: pods(pod(0, runs(tagged, "app@sha256:1")), pod(1, runs(tagged, "app@sha256:2"), completed))}, "", "",
		},
		"one build, two spellings": {
			doctor.Workload{
				Pods: pods(pod(0, runs(tagged, "docker-pullable://app@sha256:1")), pod(1, runs(tagged, "app@sha256:1"))),
			}, "", "",
		},
		"one pin, two IDs": {
			doctor.Workload{Pods: pods(pod(0, runs(pinned, "app@sha256:1")), pod(1, runs(pinned, "app@sha256:2")))}, "", "",
		},
		"two tags": {
			doctor.Workload{Pods: pods(pod(0, runs("app:1", "app@sha256:1")), pod(1, runs("app:2", "app@sha256:2")))}, "", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.workload.Namespace, test.workload.Kind, test.workload.Name = "dev", "StatefulSet", "web"
			check(t, doctor.Examine(&test.workload, now), test.want, test.says)
		})
	}
}

func TestATracksProblemsAreNamed(t *testing.T) {
	falseFor := func(reason string, kinds ...string) (track v1alpha1.ImageTrack) {
		for _, kind := range kinds {
			track.Status.Conditions = append(track.Status.Conditions, metav1.Condition{
				Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: "its message",
			})
		}
		return track
	}
	for name, test := range map[string]struct {
		track      v1alpha1.ImageTrack
		want, says string
	}{
		"under way": {falseFor(v1alpha1.ReasonProgressing, v1alpha1.ConditionReady), "", ""},
		"broken": {
			falseFor(v1alpha1.ReasonNoMatch, v1alpha1.ConditionReady, v1alpha1.ConditionUpToDate), "Error NoMatch", "its message",
		},
		"at a gate":  {falseFor(v1alpha1.ReasonWaitingForGate, v1alpha1.ConditionReady), "Warning WaitingForGate", ""},
		"unretained": {falseFor(v1alpha1.ReasonRetentionFailed, v1alpha1.ConditionRetained), "Warning RetentionFailed", ""},
		"unseen":     {v1alpha1.ImageTrack{ObjectMeta: metav1.ObjectMeta{Generation: 2}}, "Error OperatorSilent", "--watch-namespaces"},
		"undeletable": {
			v1alpha1.ImageTrack{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: new(ago(time.Hour))}}, "Error OperatorSilent", "finalizer",
		},
		"suspended": {v1alpha1.ImageTrack{Spec: v1alpha1.ImageTrackSpec{Suspend: true}}, "Warning Suspended", "imagetrack resume"},
		"left alone": {
			v1alpha1.ImageTrack{
				Status: v1alpha1.ImageTrackStatus{
					Git: &v1alpha1.GitStatus{Skipped: []v1alpha1.SkippedPlace{{File: "a.yaml", Line: 3, Message: "\x1b[2Jwhy"}}},
				},
			},
			"Warning LeftAlone", "a.yaml:3: ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			findings := doctor.ExamineTrack(&test.track, now)
			if check(t, findings, test.want, test.says); strings.Contains(fmt.Sprint(findings), "\x1b") {
				t.Errorf("an escape sequence got through: %q", findings)
			}
		})
	}
}
