package probe

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/check"
)

func parse[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestAJobKeepsItsPodAndItsOutputUntilTheyAreRead(t *testing.T) {
	cronJob := parse[batchv1.CronJob](t, `spec: {jobTemplate: {spec: {
activeDeadlineSeconds: 7, ttlSecondsAfterFinished: 0, template: {spec: {restartPolicy: OnFailure, containers: [
  {name: a, env: [{name: URL, value: "http://$(IMAGETRACK_POD_IP)"}, {name: IMAGETRACK_POD_IP, value: localhost}]}]}}}}}`)
	start := check.Start{Track: &v1alpha1.ImageTrack{}, Pod: check.Pod{Name: "web-1", IP: "10.0.0.2"}, Timeout: time.Minute}
	start.Image.Name, start.Image.Tag, start.Image.Digest = "app", "dev", "sha256:ab"
	want := parse[batchv1.JobSpec](t, `{backoffLimit: 0, template: {spec: {restartPolicy: Never, activeDeadlineSeconds: 7, containers: [
  {name: a, terminationMessagePolicy: FallbackToLogsOnError, env: [
    {name: IMAGETRACK_IMAGE, value: "app:dev@sha256:ab"}, {name: IMAGETRACK_DIGEST, value: "sha256:ab"},
    {name: IMAGETRACK_WORKLOAD, value: web}, {name: IMAGETRACK_POD, value: web-1}, {name: IMAGETRACK_POD_IP, value: 10.0.0.2},
    {name: URL, value: "http://$(IMAGETRACK_POD_IP)"}]}]}}}`)
	if diff := cmp.Diff(want, newJob(&cronJob, Workload{Name: "web"}, start).Spec); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyATestThatRanCanFail(t *testing.T) {
	const killed = `containerStatuses: [{name: a, state: {terminated: {exitCode: 137}}}]`
	for _, c := range []struct {
		job, pod string
		outcome  check.Outcome
		problem  string
	}{
		{"Complete", `{}`, check.Succeeded, ""},
		{"Failed", `{` + killed + `}`, check.Failed, "container a exited with 137"},
		{"Failed", `{initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 2}}}]}`, check.Failed, "setup exited with 2"},
		{"Failed", `{reason: DeadlineExceeded, ` + killed + `}`, check.Failed, "did not end within 9s"},
		{"Failed", `{reason: DeadlineExceeded, containerStatuses: [{name: a, state: {terminated: {}}}]}`, check.Failed, "within 9s"},
		{"Failed", `{reason: DeadlineExceeded, initContainerStatuses: [{name: setup, state: {terminated: {}}},
{name: proxy, state: {terminated: {exitCode: 143}}}], containerStatuses: [{name: a, image: x, state: {waiting: {reason: ErrImagePull}}}]}`,
			check.Void, "x cannot be pulled"},
		{"Failed", `{reason: Evicted, ` + killed + `}`, check.Void, "stopped from outside"},
		{"Failed", `{conditions: [{type: DisruptionTarget, status: "True"}], ` + killed + `}`, check.Void, "stopped from outside"},
		{"Failed", `{containerStatuses: [{name: a, state: {terminated: {exitCode: 128, reason: StartError}}}]}`, check.Void, "not start"},
		{"", `{containerStatuses: [{name: a, state: {waiting: {reason: ContainerCreating}}}]}`, check.Running, ""},
		{"", `{conditions: [{type: PodScheduled, reason: Unschedulable, message: full}]}`, check.Running, "cannot be scheduled (full)"},
	} {
		job := parse[batchv1.Job](t, `{metadata: {ownerReferences: [{}]}, status: {conditions: [{type: "`+c.job+`", status: "True"}]}}`)
		pod := parse[corev1.Pod](t, `{spec: {activeDeadlineSeconds: 9, containers: [{name: a}],
initContainers: [{name: setup}, {name: proxy, restartPolicy: Always}]}, status: `+c.pod+`}`)
		got := runOf(&job, []corev1.Pod{pod}, time.Time{})
		if got.Outcome != c.outcome || !strings.Contains(got.Problem.Message, c.problem) ||
			(c.problem == "") != (got.Problem.Message == "") {
			t.Errorf("%s gives %+v", c.pod, got)
		}
	}
}
