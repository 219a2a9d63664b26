package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kubeinformers "k8s.io/client-go/informers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// checkedStage has a real Prometheus, which scrapes a gauge for each simulated pod:
// errors{pod, image}. It is a little above 0, or above 1 for an erring build, and never the same twice.
type checkedStage struct {
	*rolloutStage
	prometheus *lab.Prometheus
	erring     sync.Map
	scrapes    atomic.Int64
}

func newCheckedStage(t *testing.T) *checkedStage {
	s := &checkedStage{rolloutStage: newRolloutStage(t)}
	// The pods come from a watch, so that a busy API server cannot make a scrape time out.
	informers := kubeinformers.NewSharedInformerFactoryWithOptions(cluster.Clientset, 0, kubeinformers.WithNamespace(s.Name))
	lister := informers.Core().V1().Pods().Lister()
	informers.Start(t.Context().Done())
	s.prometheus = lab.StartPrometheus(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		pods, _ := lister.List(labels.Everything())
		noise := float64(s.scrapes.Add(1)) / 1e6
		for _, pod := range pods {
			value, ref := noise, pod.Spec.Containers[0].Image
			if _, erring := s.erring.Load(ref); erring {
				value++
			}
			_, _ = fmt.Fprintf(w, "errors{pod=%q,image=%q} %g\n", pod.Name, ref, value)
		}
	}))
	return s
}

func (s *checkedStage) pushErring() image.Digest {
	digest := s.registry.Push("team/app:next", lab.Image{})
	s.erring.Store(s.pinned(digest), true)
	s.registry.Tag(devTag, digest)
	return digest
}

// begin lets a track with one check adopt a workload whose pods Prometheus knows.
func (s *checkedStage) begin(kind v1alpha1.WorkloadKind, workload client.Object, check v1alpha1.Check) *lab.PodLog {
	s.t.Helper()
	s.Create(workload)
	s.prometheus.WaitForSeries("errors")
	track := s.track(kind)
	track.Spec.Rollout.Soak, track.Spec.Rollout.OnFailure = &metav1.Duration{Duration: 3 * time.Second}, v1alpha1.OnFailureRollback
	s.Create(track)
	s.waitHealthy(s.first)
	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.Checks = &[]v1alpha1.Check{check} })
	return cluster.LogPods(s.t, s.Name, "app=web")
}

func (s *checkedStage) errorsCheck() v1alpha1.Check {
	return v1alpha1.Check{Name: "errors", Prometheus: &v1alpha1.PrometheusCheck{
		URL: s.prometheus.URL, Query: `errors{pod=~"$pods"}`, Max: "0.5", Interval: &metav1.Duration{Duration: time.Second},
	}}
}

func (s *rolloutStage) waitRejection(part string) {
	s.t.Helper()
	c := s.WaitForCondition("web", v1alpha1.ConditionUpToDate, metav1.ConditionFalse, v1alpha1.ReasonRejected)
	if err := lacksWords(c.Message, part); err != nil {
		s.t.Error(err)
	}
}

func TestAFailedCheckRejectsUntilApproveOverrulesItForThatDigest(t *testing.T) {
	t.Parallel()
	s := newCheckedStage(t)
	pods := s.begin(v1alpha1.KindStatefulSet, s.statefulSet(2), s.errorsCheck())

	bad := s.pushErring()
	s.waitRejection("check errors failed: 1.0")
	s.WaitForPods("web", 2, s.pinned(s.first))
	s.waitHealthy(s.first)
	s.wantCreated(pods, bad, "web-1")

	imagetrack(t, s.Namespace, "approve", "web", bad.Short()).expect(0, "overruling check errors", "pinned and healthy")
	imagetrack(t, s.Namespace, "status", "web").expect(0, "CHECK", "errors", "Overruled")

	// The next digest is checked again. As the pods now err, that holds it and rejects nothing.
	next := s.pushErring()
	s.waitFault(v1alpha1.ReasonCheckUnknown, "was so before the pin arrived", "imagetrack approve web "+next.Short())
	s.wantCreated(pods, next, "web-1")
	s.wantRejected()

	// A fix passes, though the check failed before it.
	s.waitHealthy(s.push(lab.Good()))
	s.prometheus.Reset()
	s.wantQuiet()
	if asked := s.prometheus.Requests(); len(asked) > 0 {
		t.Errorf("after the rollout Prometheus was asked %v", asked)
	}
}

func TestChecksJudgeWorkloadsThatKubernetesRolls(t *testing.T) {
	t.Parallel()
	for _, kind := range []v1alpha1.WorkloadKind{v1alpha1.KindDeployment, v1alpha1.KindDaemonSet} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := newCheckedStage(t)
			var workload client.Object = lab.Deployment("web", s.pinned(s.first), 2)
			if kind == v1alpha1.KindDaemonSet {
				workload = lab.DaemonSet("web", s.pinned(s.first))
			}
			s.begin(kind, workload, s.errorsCheck())
			bad := s.pushErring()
			s.waitRejection("check errors failed")
			s.waitHealthy(s.first)
			s.wantRejected(bad)

			s.waitHealthy(s.push(lab.Good()))
			if c := s.Track("web").Status.Workloads[0].Checks; len(c) != 1 || c[0].Verdict != v1alpha1.CheckPassed || c[0].Value == "" {
				t.Errorf("the checks are %+v", c)
			}
		})
	}
}

func TestAnUnknownCheckHoldsPastTheTimeoutAndSamplesAreNotWritten(t *testing.T) {
	t.Parallel()
	s := newCheckedStage(t)
	check := s.errorsCheck()
	check.Prometheus.Query = "errors{"
	pods := s.begin(v1alpha1.KindStatefulSet, s.statefulSet(2), check)
	good := s.push(lab.Good())
	s.waitFault(v1alpha1.ReasonInvalidCheck, "check errors", "parse error")

	s.prometheus.Intercept(lab.Fail(http.StatusServiceUnavailable))
	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) {
		rollout := track.Spec.Rollout
		(*rollout.Checks)[0], rollout.Timeout = s.errorsCheck(), &metav1.Duration{Duration: 5 * time.Second}
	})
	s.waitFault(v1alpha1.ReasonCheckUnknown, "answered 503")
	s.wantSamplesWithoutWrites(7)
	s.wantRejected()
	s.wantCreated(pods, good, "web-1")

	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) {
		track.Spec.Rollout.Soak, track.Spec.Rollout.Timeout = &metav1.Duration{Duration: time.Hour}, nil
	})
	s.prometheus.Intercept(nil)
	s.WaitForWorkloads("web", "a good sample", func(w *v1alpha1.WorkloadStatus) bool {
		return len(w.Checks) == 1 && w.Checks[0].Verdict == v1alpha1.CheckPassed && w.Reason == ""
	})
	s.wantSamplesWithoutWrites(5)
}

// wantSamplesWithoutWrites allows for one write, as a value is refreshed each minute.
func (s *checkedStage) wantSamplesWithoutWrites(count int) {
	s.t.Helper()
	s.prometheus.Reset()
	s.operator.API.Reset()
	lab.Eventually(s.t, "more samples", func() error {
		if asked := len(s.prometheus.Requests()); asked < count {
			return fmt.Errorf("there were %d", asked)
		}
		return nil
	})
	// Events follow from status, and that of the last change may still be on its way.
	writes := slices.DeleteFunc(s.operator.Writes(), func(r lab.Request) bool { return strings.Contains(r.URI, "/events") })
	if len(writes) > 1 {
		s.t.Errorf("%d samples took the writes %v", count, writes)
	}
}

func TestAPrometheusThatHangsHoldsUpNoOtherWorkloadAndNoRollback(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	var waiting atomic.Int64
	_, host := lab.StartTap(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		waiting.Add(1)
		_ = r.ParseForm() // A request's end is noticed only once its body is read.
		lab.Hang(w, r, nil)
	}), nil)
	// There are more of them than the operator has workers.
	const slow = 10
	track := s.track(v1alpha1.KindDeployment)
	track.Spec.Workloads = nil
	for i := range slow {
		name := fmt.Sprint("slow", i)
		s.Create(lab.Deployment(name, s.pinned(s.first), 1))
		track.Spec.Workloads = append(track.Spec.Workloads, v1alpha1.WorkloadSelector{Kind: v1alpha1.KindDeployment, Name: name})
	}
	s.Create(track)
	s.waitHealthy(s.first)
	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) {
		track.Spec.Rollout.Checks = &[]v1alpha1.Check{
			{Name: "errors", Prometheus: &v1alpha1.PrometheusCheck{URL: "http://" + host, Query: "1", Max: "1"}},
		}
	})
	s.push(lab.Good())
	lab.Eventually(t, "a query for each workload", func() error {
		if count := waiting.Load(); count < slow {
			return fmt.Errorf("there are %d", count)
		}
		return nil
	})
	imagetrack(t, s.Namespace, "rollback", "web").expect(0, "pinned and healthy")
}

func TestAJobIsMadeOnlyFromAMarkedCronJobAndOnlyOnce(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	pods := s.start(s.statefulSet(2), s.track(v1alpha1.KindStatefulSet))
	lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) {
		track.Spec.Rollout.Checks = &[]v1alpha1.Check{{Name: "smoke", Job: &v1alpha1.JobCheck{CronJob: "smoke"}}}
	})
	runs := cluster.LogPods(t, s.Name, "app=smoke")
	endless := s.registry.Push("team/smoke:1", lab.Image{})
	nodes.Behave(endless, lab.NeverReady())
	s.Create(lab.CronJob("smoke", s.registry.Pinned("team/smoke:1", endless)))
	superseded := s.push(lab.Good())
	s.waitFault(v1alpha1.ReasonInvalidCheck, "annotate cronjob smoke imagetrack.dev/check=true")
	s.wantJobs(0)

	s.Kubectl("annotate", "cronjob", "smoke", "imagetrack.dev/check=true")
	s.wantJobs(1)
	s.operator.Kill()
	s.operator.Start()
	s.waitMessage("waiting for check smoke")
	s.wantCreated(pods, superseded, "web-1")

	// The next pin's Job replaces the one that still runs.
	lab.Update(s.Namespace, "smoke", func(cronJob *batchv1.CronJob) {
		cronJob.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Image = s.registry.Ref("team/smoke:2")
	})
	good := s.push(lab.Good())
	s.waitHealthy(good)
	s.wantJobs(0)
	var tested []string
	for _, pod := range runs.Created() {
		env := pod.Spec.Containers[0].Env
		tested = append(tested, env[1].Value+" on "+env[3].Value)
	}
	if got, want := strings.Join(tested, ", "), fmt.Sprintf("%s on web-1, %s on web-1", superseded, good); got != want {
		t.Errorf("the test ran for %s, want %s", got, want)
	}
	s.wantQuiet()
}

func (s *rolloutStage) wantJobs(want int) {
	s.t.Helper()
	lab.Eventually(s.t, fmt.Sprint(want, " Jobs"), func() error {
		var jobs batchv1.JobList
		if err := s.Client.List(s.t.Context(), &jobs); err != nil || len(jobs.Items) != want {
			return fmt.Errorf("there are %d: %w", len(jobs.Items), err)
		}
		return nil
	})
}

func TestAMalformedCheckIsRefusedAtAdmission(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	for check, want := range map[string]string{
		`prometheus: {url: "http://p", query: up, min: "1", max: "1e3"}`:                               "created",
		`prometheus: {url: "https://p:9/a/", query: 'up{pod=~"$pods",a=~"$workload$"}', min: ".5"}`:    "created",
		`prometheus: {url: "http://p", query: 'label_replace(up,"a","$x","b","(?P<x>.)")', max: "-1"}`: "created",
		`job: {cronJob: a}, prometheus: {url: "http://p", query: up, max: "1"}`:                        "either prometheus or job",
		`prometheus: {url: "http://p", query: up}`:                                                     "min, max or both",
		`prometheus: {url: "http://p", query: up, min: "10", max: "9"}`:                                "not be above max",
		`prometheus: {url: "http://p", query: up, max: "1%"}`:                                          "plain number",
		`prometheus: {url: "http://p", query: up, max: "NaN"}`:                                         "plain number",
		`prometheus: {url: "http://p", query: " ", max: "1"}`:                                          "not be empty",
		`prometheus: {url: "http://p", query: 'up{pod="$pod"}', max: "1"}`:                             "variables of a query",
		`prometheus: {url: "p:9090", query: up, max: "1"}`:                                             "write url as",
		`prometheus: {url: "http://me:pw@p", query: up, max: "1"}`:                                     "without credentials",
		`prometheus: {url: "http://p/api/v1", query: up, max: "1"}`:                                    "/api/v1",
		`prometheus: {url: "http://p", query: up, max: "1", interval: 10ms}`:                           "at least 1s",
		`prometheus: {url: "http://p", query: up, max: "1", failures: 0}`:                              "greater than or equal to 1",
		`job: {cronJob: a}}, {name: a, job: {cronJob: b}`:                                              "Duplicate value",
	} {
		command := cluster.KubectlCommand(t, "create", "-n", ns.Name, "--validate=false", "--dry-run=server", "-f", "-")
		command.Stdin = strings.NewReader("{apiVersion: imagetrack.dev/v1alpha1, kind: ImageTrack, metadata: {name: a}, " +
			"spec: {image: app, rollout: {checks: [{name: a, " + check + "}]}}}")
		if out, err := command.CombinedOutput(); (err == nil) != (want == "created") || !strings.Contains(string(out), want) {
			t.Errorf("%s: want %q, got %s", check, want, out)
		}
	}
}
