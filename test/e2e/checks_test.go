package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/test/lab"
)

// sendTraffic asks each of the stage's pods a few times a second, until the test ends.
func (s *rolloutStage) sendTraffic() {
	var sender sync.WaitGroup
	s.t.Cleanup(sender.Wait)
	sender.Go(func() {
		ctx, browser := s.t.Context(), &http.Client{Timeout: time.Second}
		for ticks := time.Tick(300 * time.Millisecond); ctx.Err() == nil; <-ticks {
			for _, ip := range s.readyAddresses(ctx) {
				if response, err := browser.Get("http://" + ip + ":8080/"); err == nil {
					_ = response.Body.Close()
				}
			}
		}
	})
}

func (s *rolloutStage) readyAddresses(ctx context.Context) (addresses []string) {
	var pods corev1.PodList
	_ = s.Client.List(ctx, &pods, client.MatchingLabels{"app": "web"})
	for i := range pods.Items {
		if pod := &pods.Items[i]; lab.PodReady(pod) && pod.Status.PodIP != "" {
			addresses = append(addresses, pod.Status.PodIP)
		}
	}
	return addresses
}

func TestAnImageThatAnswers500ReachesOnePodAndAnOutageOfPrometheusRejectsNothing(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	prometheus := s.StartPrometheus()
	s.sendTraffic()
	track := s.track(2 * time.Second)
	track.Spec.Rollout.OnFailure = v1alpha1.OnFailureRollback
	track.Spec.Rollout.Checks = &[]v1alpha1.Check{{Name: "errors", Prometheus: &v1alpha1.PrometheusCheck{
		URL: prometheus.DirectURL(), Max: "0.01", Interval: &metav1.Duration{Duration: time.Second},
		Query: `sum by (pod) (rate(http_requests_total{pod=~"$pods",code="500"}[5s])) / ` +
			`sum by (pod) (rate(http_requests_total{pod=~"$pods"}[5s]))`,
	}}}
	track.Spec.Workloads[0].Kind, track.Spec.Rollout.Contain = v1alpha1.KindDeployment, true
	s.Create(lab.Deployment("web", s.pinned(s.first), 3))
	s.WaitForPods("web", 3, s.pinned(s.first))
	s.Create(track)
	s.WaitForHealthy("web", s.first)
	pods := cluster.LogPods(t, s.Name, "app=web")

	bad := s.push(lab.FailRequests())
	s.waitFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected, "check errors failed: 1 is above max, 0.01")
	s.WaitForPods("web", 3, s.pinned(s.first))
	s.WaitForHealthy("web", s.first)
	if created := pods.CreatedOn(s.pinned(bad)); len(created) != 1 {
		t.Errorf("the bad image reached %v", created)
	}

	prometheus.Kill()
	good := s.push(lab.Good())
	s.waitFalse(v1alpha1.ConditionReady, v1alpha1.ReasonCheckUnknown, "refused the connection")
	time.Sleep(6 * time.Second) // More than the soak, and than three samples.
	if created, rejected := pods.CreatedOn(s.pinned(good)), s.Track("web").Status.Rejected; len(created) != 1 || len(rejected) != 1 {
		t.Errorf("during the outage the image reached %v, and rejected are %+v", created, rejected)
	}
	prometheus.Start()
	s.WaitForHealthy("web", good)
}

// smokeTest is a CronJob that may serve as a check, and runs a command of the lab's program.
func (s *rolloutStage) smokeTest(args ...string) *batchv1.CronJob {
	s.registry.Push("team/smoke:1", lab.Image{Runnable: true})
	cronJob := lab.CronJob("smoke", s.registry.Ref("team/smoke:1"))
	cronJob.Annotations = map[string]string{v1alpha1.AnnotationCheck: "true"}
	container := &cronJob.Spec.JobTemplate.Spec.Template.Spec.Containers[0]
	container.Args, container.ReadinessProbe = args, nil
	return cronJob
}

func (s *rolloutStage) waitForNoJob() {
	s.t.Helper()
	lab.Eventually(s.t, "the Jobs and their pods to be gone", func() error {
		if left := s.Kubectl("get", "jobs,pods", "--selector=app!=web", "--output=name"); left != "" {
			return fmt.Errorf("there are %s", left)
		}
		return nil
	})
}

func TestASmokeTestRunsOnceForEachPinAndItsFailureIsQuoted(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.Create(lab.StatefulSet("web", s.pinned(s.first), 2), s.smokeTest("smoke"))
	track := s.track(time.Second)
	track.Spec.Rollout.OnFailure = v1alpha1.OnFailureRollback
	pods := s.adopt(2, track)
	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) {
		track.Spec.Rollout.Checks = &[]v1alpha1.Check{{Name: "smoke", Job: &v1alpha1.JobCheck{CronJob: "smoke"}}}
	})
	runs := cluster.LogPods(t, s.Name, "app=smoke")

	good := s.push(lab.Good())
	lab.Eventually(t, "the smoke test to start", func() error {
		if len(runs.Created()) == 0 {
			return fmt.Errorf("status is %+v", s.Track("web").Status.Workloads)
		}
		return nil
	})
	s.operator.Kill()
	s.operator.Start()
	s.waitHealthy(good)
	s.waitForNoJob()

	bad := s.push(lab.FailRequests())
	s.waitFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected, "check smoke failed: its container app exited with 3")
	if why := s.Track("web").Status.Rejected[0].Message; !strings.Contains(why, "the database is on fire") ||
		strings.Contains(why, "\x1b") {
		t.Errorf("the rejection says %q", why)
	}
	s.WaitForPods("web", 2, s.pinned(good))
	s.waitHealthy(good)
	s.waitForNoJob()
	s.wantCreated(pods, bad, "web-1")

	var tested []string
	for _, pod := range runs.Created() {
		tested = append(tested, pod.Spec.Containers[0].Env[0].Value)
	}
	if want := []string{s.pinned(good), s.pinned(bad)}; !slices.Equal(tested, want) {
		t.Errorf("the smoke test ran for %v, want %v", tested, want)
	}
}

func TestASmokeTestThatHangsFailsAndOneThatCannotStartDoesNot(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	// Without arguments the program serves for ever.
	cronJob := s.smokeTest()
	cronJob.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Command = []string{"/absent"}
	s.Create(lab.StatefulSet("web", s.pinned(s.first), 1), cronJob)
	s.adopt(1, s.track(time.Second))
	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) {
		track.Spec.Rollout.Checks = &[]v1alpha1.Check{{Name: "smoke", Job: &v1alpha1.JobCheck{CronJob: "smoke"}}}
	})

	s.push(lab.Good())
	s.waitFalse(v1alpha1.ConditionReady, v1alpha1.ReasonInvalidCheck, "container app does not start")
	lab.Update(s.Namespace, "smoke", func(cronJob *batchv1.CronJob) {
		cronJob.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Command = nil
		cronJob.Spec.JobTemplate.Spec.ActiveDeadlineSeconds = new(int64(8))
	})
	s.waitFalse(v1alpha1.ConditionReady, v1alpha1.ReasonRolloutFailed, "check smoke failed: its test did not end within 8s")
	s.waitForNoJob()
}
