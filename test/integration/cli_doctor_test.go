package integration

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"imagetrack.dev/imagetrack/internal/doctor"
	"imagetrack.dev/imagetrack/test/lab"
)

// diagnosis waits until doctor finds exactly these problems, checks its exit status, and returns its text.
func diagnosis(t *testing.T, ns *lab.Namespace, object string, status int, problems ...string) string {
	t.Helper()
	lab.Eventually(t, "the diagnosis of "+object, func() error {
		out, err := ns.Command("doctor", object, "-o", "json").Output()
		if len(out) == 0 {
			return fmt.Errorf("it printed nothing: %w", err)
		}
		var got []string
		for _, f := range fromJSON[struct{ Findings []doctor.Finding }](t, string(out)).Findings {
			got = append(got, f.Problem)
		}
		if !slices.Equal(got, problems) {
			return fmt.Errorf("want %v, got %s", problems, out)
		}
		return nil
	})
	return imagetrack(t, ns, "doctor", object).expect(status, problems...)
}

// unattended returns a StatefulSet on a node that nothing serves, whose pods have the status that the test writes.
func unattended(name, ref string, replicas int32) *appsv1.StatefulSet {
	set := lab.StatefulSet(name, ref, replicas)
	set.Spec.PodManagementPolicy, set.Spec.Template.Spec.NodeName = appsv1.ParallelPodManagement, "unattended"
	return set
}

func reportContainer(t *testing.T, ns *lab.Namespace, name string, container corev1.ContainerStatus) *corev1.Pod {
	t.Helper()
	return lab.WaitFor(ns, name, "its status to be written", func(pod *corev1.Pod) error {
		container.Name, container.Image = "app", pod.Spec.Containers[0].Image
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{container}
		if container.Ready {
			pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{
				{Type: corev1.PodReady, Status: corev1.ConditionTrue},
			}
		}
		return ns.Client.Status().Update(t.Context(), pod)
	})
}

func TestCLIDoctorNamesEachFailureWithNoOperator(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	// Behaviours hold in all namespaces, so the images are this one's own.
	repository := "registry.example.com/" + ns.Name
	digest := func(digit string) string { return "sha256:" + strings.Repeat(digit, 64) }
	pinned := func(digit string) string { return repository + ":dev@" + digest(digit) }
	nodes.BehaveAs(pinned("d"), lab.Unpullable())
	nodes.BehaveAs(pinned("c"), lab.Crash())
	ns.Create(
		lab.Deployment("sound", pinned("a"), 1), lab.Deployment("always", repository+":latest@"+digest("a"), 1),
		lab.Deployment("deleted", pinned("d"), 1),
		unattended("hanging", pinned("a"), 1), unattended("mixed", repository+":dev", 3), lab.StatefulSet("stuck", pinned("c"), 2),
		&policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "budget"}, Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "stuck"}},
		}},
	)

	ns.WaitForPods("sound", 1, pinned("a"))
	diagnosis(t, ns, "deployment/sound", 0)
	wantRow(t, diagnosis(t, ns, "deploy/always", 0, "PullPolicyAlways"), "Remedy", "IfNotPresent")
	wantRow(t, diagnosis(t, ns, "deployments.apps/deleted", 1, "DigestMissing"), "Remedy", "retention")

	pod := reportContainer(t, ns, "hanging-0",
		corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}})
	ns.Create(&corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: "pulling"}, Reason: "Pulling", Message: "Pulling image", LastTimestamp: metav1.Now(),
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: ns.Name, Name: pod.Name, UID: pod.UID},
	})
	ns.Delete(pod)
	wantRow(t, diagnosis(t, ns, "statefulset/hanging", 1, "TerminatingDuringPull"), "Evidence", "hanging-0", "Pulling image")

	for i, digit := range []string{"a", "b", "a"} {
		reportContainer(t, ns, fmt.Sprint("mixed-", i), corev1.ContainerStatus{
			Ready: true, ImageID: repository + "@" + digest(digit),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}},
		})
	}
	wantRow(t, diagnosis(t, ns, "sts/mixed", 1, "MixedBuilds"), "Evidence", digest("a")+" in mixed-0, mixed-2")

	diagnosis(t, ns, "pod/stuck-0", 1, "PodFailing")
	lab.Update(ns, "stuck", func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image = pinned("a") })
	wantRow(t, diagnosis(t, ns, "sts/stuck", 1, "StatefulSetStuck"), "Remedy", "kubectl delete pod stuck-0", "PodDisruptionBudget budget")
	// The remedy works.
	ns.Kubectl("delete", "pod", "stuck-0", "--wait=false")
	ns.WaitForPods("stuck", 2, pinned("a"))

	state := func() map[string]int64 {
		generations := map[string]int64{}
		for _, pod := range ns.Pods("") {
			generations[string(pod.UID)] = pod.Generation
		}
		return generations
	}
	before := state()
	imagetrack(t, ns, "doctor").expect(1, "Examined 6 objects and found 4 problems")
	if !maps.Equal(before, state()) {
		t.Errorf("doctor changed the pods (-before +after):\n%s", cmp.Diff(before, state()))
	}
	imagetrack(t, ns, "doctor", "deploy/absent").expect(2, "not found")
}

func TestCLIInAClusterWithoutImagetrackWhoseAdmissionPullsAlways(t *testing.T) {
	t.Parallel()
	bare := lab.StartCluster(t, lab.ClusterOptions{NoInstall: true, NoControllers: true, AdmissionPlugins: []string{"AlwaysPullImages"}})
	ns := bare.Namespace(t)
	job := lab.CronJob("report", "report:1")
	job.Spec.JobTemplate.Spec.Template.Spec.Containers[0].ImagePullPolicy = corev1.PullNever
	ns.Create(job)

	wantRow(t, diagnosis(t, ns, "cronjob/report", 0, "OverriddenByAdmission"), "Evidence", "Never in the template", "Always in a dry run")
	if pods := ns.Pods(""); len(pods) > 0 {
		t.Errorf("doctor created the pod %s", pods[0].Name)
	}
	imagetrack(t, ns, "status").expect(2, "install imagetrack")
	imagetrack(t, ns, "reconcile", "app").expect(2, "install imagetrack")
	imagetrack(t, ns, "init", "-A").expect(0, "image: report:1")
	imagetrack(t, ns, "migrate").expect(0, "No settings")

	// This API server is the test's own, so a command's wait can be tried across its restart.
	bare.Kubectl(t, "apply", "--server-side", "-k", lab.Root("config/crd"))
	lab.Eventually(t, "a track", func() error { return ns.Client.Create(t.Context(), lab.Track("app", "registry.example.com/app:dev")) })
	waiting := imagetrack(t, ns, "suspend", "app")
	waiting.waitFor("Suspending")
	bare.KillAPIServer()
	waiting.waitFor("Trying again")
	bare.StartAPIServer(t)
	lab.Eventually(t, "the answer that an operator would give", func() error {
		return bare.KubectlCommand(t, "patch", "itrack/app", "-n", ns.Name, "--subresource=status",
			"--type=merge", "-p", `{"status": {"observedGeneration": 2}}`).Run()
	})
	waiting.expect(0, "Suspended")
}
