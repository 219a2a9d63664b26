package rollout_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/internal/rollout"
)

func TestDiagnoseNamesTheCauseAndTheContainer(t *testing.T) {
	t.Parallel()
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(epoch)}}
	waiting := func(reason, message string) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}},
		}
	}
	exited := func(code int32, reason string, at time.Time) corev1.ContainerState {
		return corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, FinishedAt: metav1.NewTime(at)},
		}
	}
	app := func(kind rollout.FaultKind, cause string) rollout.Fault {
		return rollout.Fault{Kind: kind, Containers: []string{"app"}, Cause: "container app " + cause}
	}
	const reset = `failed to pull and unpack image "r/app": Head "https://r/v2/": read tcp 10.0.0.1:41234->10.0.0.2:443: connection reset`
	for name, test := range map[string]struct {
		status corev1.ContainerStatus
		want   rollout.Fault
	}{
		"working": {status: corev1.ContainerStatus{Ready: true, State: running}},
		"one crash": {
			status: corev1.ContainerStatus{Ready: true, State: running, RestartCount: 1, LastTerminationState: exited(1, "Error", epoch)},
		},
		"crashes long ago": {
			status: corev1.ContainerStatus{
				Ready: true, State: running, RestartCount: 9, LastTerminationState: exited(1, "Error", epoch.Add(-time.Hour)),
			},
		},
		"between crashes": {
			corev1.ContainerStatus{Ready: true, State: running, RestartCount: 2, LastTerminationState: exited(137, "OOMKilled", epoch)},
			app(rollout.FaultCrashLoop, "keeps crashing (OOMKilled, exit code 137)"),
		},
		"second crash": {
			corev1.ContainerStatus{State: exited(1, "Error", epoch), RestartCount: 1},
			app(rollout.FaultCrashLoop, "keeps crashing (exit code 1)"),
		},
		"unready": {corev1.ContainerStatus{State: running}, app(rollout.FaultNotReady, "runs but does not become Ready")},
		"deleted image": {
			waiting("ErrImagePull", `rpc error: code = NotFound desc = failed to resolve reference "r/app": r/app: not found`),
			app(rollout.FaultImageMissing, "cannot pull its image: the registry does not have it"),
		},
		"failed pull": {
			waiting("ErrImagePull", reset), app(rollout.FaultPull, "cannot pull its image: read tcp 10.0.0.2:443: connection reset"),
		},
		"unknown host": {
			waiting("ErrImagePull", `failed to resolve reference "r/app": lookup r: host not found`),
			app(rollout.FaultPull, "cannot pull its image: lookup r: host not found"),
		},
		"no credential helper": {
			waiting("ErrImagePull", `exec: "docker-credential-x": executable file not found`),
			app(rollout.FaultPull, "cannot pull its image: executable file not found"),
		},
		"a layer lost on the node": {
			waiting("ErrImagePull", `rpc error: code = NotFound desc = failed to unpack "r/app": content digest sha256:1: not found`),
			app(rollout.FaultPull, "cannot pull its image: content digest sha256:1: not found"),
		},
		"a full disk": {
			waiting("CreateContainerError", "no space left on device"),
			app(rollout.FaultOther, "cannot start on its node: no space left on device"),
		},
		"its back-off": {
			waiting("ImagePullBackOff", `Back-off pulling image "r/app": ErrImagePull: `+reset),
			app(rollout.FaultPull, "cannot pull its image: read tcp 10.0.0.2:443: connection reset"),
		},
		"never pulled": {
			waiting("ErrImageNeverPull", ""), app(rollout.FaultNeverPull, "has the pull policy Never, and its image is not on the node"),
		},
		"root image": {
			waiting("CreateContainerConfigError", "container has runAsNonRoot and image will run as root"),
			app(rollout.FaultCannotStart, "cannot start: runAsNonRoot is set, and the image has no numeric non-root user"),
		},
		"missing Secret": {
			waiting("CreateContainerConfigError", `secret "db" not found`),
			rollout.Fault{Kind: rollout.FaultOther, Cause: `container app cannot be configured: secret "db" not found`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.status.Name = "app"
			pod := &corev1.Pod{
				Spec: corev1.PodSpec{InitContainers: []corev1.Container{{Name: "setup"}}, Containers: []corev1.Container{{Name: "app"}}},
				Status: corev1.PodStatus{
					InitContainerStatuses: []corev1.ContainerStatus{
						{Name: "setup", Ready: true, RestartCount: 3, State: exited(0, "Completed", epoch)},
					},
					ContainerStatuses: []corev1.ContainerStatus{test.status},
				},
			}
			if test.status.Ready {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			}
			got, faulty := rollout.Diagnose(new(rollout.NewPod(pod)), epoch.Add(-time.Minute))
			if diff := cmp.Diff(test.want, got); diff != "" || faulty != (test.want.Kind != "") {
				t.Errorf("faulty: %t (-want +got):\n%s", faulty, diff)
			}
		})
	}
}
