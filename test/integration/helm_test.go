package integration

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// installChart installs the lab's chart, and lets the track web pin the first build in it.
func (s *rolloutStage) installChart(program, declared string, changes ...func(*v1alpha1.ImageTrackSpec)) *lab.Helm {
	s.t.Helper()
	helm := s.Helm(program)
	helm.Install(declared)
	s.WaitForPods("db", 3, declared)
	track := s.track(v1alpha1.KindDeployment)
	track.Spec.Workloads = lab.HelmWorkloads()
	for _, change := range changes {
		change(&track.Spec)
	}
	s.Create(track)
	s.waitHealthy(s.first)
	s.WaitForHelmNotes(declared)
	return helm
}

func (s *rolloutStage) waitChartOn(digest image.Digest) {
	s.t.Helper()
	s.waitDeployed(s.pinned(digest))
	s.waitHealthy(digest)
	s.WaitForPods("db", 3, s.pinned(digest))
	s.WaitForRelease("db", lab.Partition(0))
}

func (s *rolloutStage) wantDoctor(problem string, found bool, words ...string) {
	s.t.Helper()
	out, _ := s.Command("doctor", "deployment/web", "--output=json").Output()
	if err := lacksWords(string(out), append(words, `"examined"`)...); err != nil || strings.Contains(string(out), problem) != found {
		s.t.Errorf("want %s found=%t (%v), and doctor says:\n%s", problem, found, err, out)
	}
}

func TestHelm3KeepsThePinThroughThePostRenderer(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	helm := s.installChart("helm3", s.pinned(s.first))
	second := s.push(lab.Good())
	s.waitChartOn(second)
	s.wantDoctor("HelmUndoesPin", true, "neither the admission policy nor the post-renderer", "config/admission", "config/helm")
	helm.Upgrade()
	s.waitChartOn(second)

	pods := cluster.LogPods(t, s.Name, "")
	helm.Upgrade(helm.PostRenderer()...)
	helm.Upgrade(helm.PostRenderer()...)
	s.waitChartOn(second)
	if created := pods.Created(); len(created) > 0 {
		t.Errorf("%d pods were created", len(created))
	}
	s.wantDoctor("HelmUndoesPin", false)

	// A revision stores the pin of its day, and returning to it is no word on the image.
	third := s.push(lab.Good())
	s.waitChartOn(third)
	helm.Rollback()
	s.waitChartOn(third)
	s.WaitForHelmNotes(s.pinned(s.first))
	s.wantRejected()
	s.wantQuiet()
}

func TestHelmUpgradesInTheMiddleOfContainedRollouts(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	bare := s.registry.Ref(devTag)
	helm := s.installChart("helm", bare, func(spec *v1alpha1.ImageTrackSpec) { spec.Rollout.Contain = true })
	s.KeepPins("web")
	second := s.push(lab.NeverReady())
	s.WaitForWorkloads("web", "the first new pods", func(w *v1alpha1.WorkloadStatus) bool { return w.Digest == second && w.Updated == 1 })
	s.WaitForHelmNotes(bare)

	pods := cluster.LogPods(t, s.Name, "")
	helm.Upgrade()
	helm.Rollback()
	s.waitDeployed(s.pinned(second))
	expectSame(t, "the number of new pods", 0, len(pods.Created()))
	nodes.Behave(second, lab.Good())
	s.waitChartOn(second)
	s.wantRejected()
}

func TestHelmPostRendererGivesAFirstInstallThePinAndNoRejectedDigest(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	track := s.track(v1alpha1.KindDeployment)
	track.Spec.Workloads, track.Spec.Hold = lab.HelmWorkloads(), s.first
	track.Spec.Reject = []image.Digest{s.push(lab.Good())}
	s.Create(track)
	s.waitFault(v1alpha1.ReasonWorkloadNotFound)

	helm, pods := s.Helm("helm"), cluster.LogPods(t, s.Name, "app=db")
	helm.Install(s.registry.Ref(devTag), helm.PostRenderer()...)
	s.waitChartOn(s.first)
	s.WaitForHelmNotes(s.registry.Ref(devTag))
	s.wantCreated(pods, s.first, "db-0", "db-1", "db-2")
}

func TestHelmValuesThatNameAnUnknownDigestStandUntilTheNextPin(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	helm := s.installChart("helm", s.registry.Ref(devTag))
	own := s.registry.Push("team/app:hotfix", lab.Image{})
	helm.Upgrade("--set=image=" + s.pinned(own))
	s.waitFault(v1alpha1.ReasonConflict, "newly name", "until the next pin")
	s.WaitForPods("db", 3, s.pinned(own))
	s.WaitForRelease("db", lab.Partition(0))
	s.WaitForWorkloads("web", "rest", func(w *v1alpha1.WorkloadStatus) bool {
		return w.Finished && w.Reason == v1alpha1.ReasonConflict && w.Ready == w.Replicas && w.Updated == w.Replicas && len(w.Running) == 0
	})
	s.wantQuiet()
	s.waitDeployed(s.pinned(own))

	s.waitChartOn(s.push(lab.Good()))
	s.wantRejected()
}

func TestHelmValuesThatNameAnEarlierVersionAreARevert(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	s.registry.Tag("team/app:1.1.0", s.first)
	s.registry.Tag("team/app:1.0.0", s.registry.Push("team/app:old", lab.Image{}))
	helm := s.installChart("helm", s.registry.Ref("team/app:1.0.0"), func(spec *v1alpha1.ImageTrackSpec) {
		spec.Image, spec.Select = s.registry.Ref("team/app"), &v1alpha1.Select{Semver: "1.x"}
	})
	second := s.registry.Push("team/app:1.2.0", lab.Image{})
	s.waitHealthy(second)
	helm.Upgrade()
	s.waitDeployed(s.registry.Pinned("team/app:1.2.0", second))
	s.WaitForPods("db", 3, s.registry.Pinned("team/app:1.2.0", second))
	s.WaitForHelmNotes(s.registry.Ref("team/app:1.0.0"))

	helm.Upgrade("--set=image=" + s.registry.Ref("team/app:1.1.0"))
	s.waitDeployed(s.registry.Pinned("team/app:1.1.0", s.first))
	s.waitHealthy(s.first)
	s.wantRejected(second)
}

func TestAdmissionPolicyTouchesOnlyWhatHelmWritesOverATracksPin(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	bare := s.registry.Ref(devTag)
	ofHelm := func(object client.Object) client.Object {
		object.GetLabels()["app.kubernetes.io/managed-by"] = "Helm"
		return object
	}
	nightly := lab.CronJob("nightly", bare)
	spec := &nightly.Spec.JobTemplate.Spec.Template.Spec
	spec.InitContainers = []corev1.Container{{Name: "migrate", Image: bare}}
	spec.Volumes = []corev1.Volume{{Name: "scratch"}, {Name: "app"}}
	spec.Volumes[1].Image = &corev1.ImageVolumeSource{Reference: bare}
	s.Create(ofHelm(lab.Deployment("untracked", s.pinned(s.first), 0)), ofHelm(nightly))
	helm := s.installChart("helm3", bare, func(spec *v1alpha1.ImageTrackSpec) {
		spec.Workloads = append(spec.Workloads, v1alpha1.WorkloadSelector{Kind: v1alpha1.KindCronJob, Name: "nightly"})
		spec.Rollout.PullPolicy = corev1.PullIfNotPresent
	})
	// Neither a track without a status nor one that picks nothing gets in the way.
	s.operator.Kill()
	s.Create(lab.Track("new", bare))
	s.KeepPins("web")

	generation := lab.Get[appsv1.StatefulSet](s.Namespace, "db").Generation
	helm.Upgrade()
	if now := lab.Get[appsv1.StatefulSet](s.Namespace, "db").Generation; now != generation {
		t.Errorf("with no operator running, an upgrade took the StatefulSet from generation %d to %d", generation, now)
	}
	s.Kubectl("set", "image", "cronjob/nightly", "*="+bare, "--field-manager=helm")
	s.Kubectl("patch", "cronjob/nightly", "--field-manager=helm", "--type=json", fmt.Sprintf(`--patch=[
		{"op": "replace", "path": "/spec/jobTemplate/spec/template/spec/volumes/1/image/reference", "value": %q},
		{"op": "replace", "path": "/spec/jobTemplate/spec/template/spec/containers/0/imagePullPolicy", "value": "Always"}]`, bare))
	kept := lab.Get[batchv1.CronJob](s.Namespace, "nightly").Spec.JobTemplate.Spec.Template.Spec
	expectSame(t, "the CronJob's images", slices.Repeat([]string{s.pinned(s.first)}, 3),
		[]string{kept.InitContainers[0].Image, kept.Containers[0].Image, kept.Volumes[1].Image.Reference})
	expectSame(t, "its pull policy", corev1.PullIfNotPresent, kept.Containers[0].ImagePullPolicy)
	expectSame(t, "keeping the pin from a person", false, s.KeepsPin("web", "kubectl-set"))
	expectSame(t, "keeping the digest of a workload with no track", false, s.KeepsPin("untracked", "helm"))

	s.operator.Start()
	s.Kubectl("delete", "imagetrack", "web", "--timeout=2m")
	lab.Eventually(t, "the policy to let go", func() error {
		if s.KeepsPin("web", "helm") {
			return errors.New("it keeps the pin")
		}
		return nil
	})
	helm.Upgrade()
	s.waitDeployed(bare)
}

func TestAdmissionPolicyBlocksNothingWhenItCannotBeEvaluatedAndDoctorFindsIt(t *testing.T) {
	t.Parallel()
	own := lab.StartCluster(t, lab.ClusterOptions{NoControllers: true})
	s := &rolloutStage{Namespace: own.Namespace(t), t: t, registry: lab.StartRegistry(t, lab.RegistryOptions{})}
	s.first = s.registry.Push(devTag, lab.Image{})
	helm, bare := s.Helm("helm"), s.registry.Ref(devTag)
	helm.Install(bare)
	s.Kubectl("set", "image", "deployment/web", "app="+s.pinned(s.first), "--field-manager="+v1alpha1.FieldManager)
	s.wantDoctor("HelmConflict", true, "--force-conflicts")

	s.Create(s.track(v1alpha1.KindDeployment))
	operator := s.StartOperator()
	s.Kubectl("apply", "-k", lab.Root("config", "admission"))
	ours := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == v1alpha1.FieldManager }
	lab.WaitFor(s.Namespace, "web", "the operator to give up its fields", func(web *appsv1.Deployment) error {
		if slices.ContainsFunc(web.ManagedFields, ours) || !s.KeepsPin("web", "helm") {
			return fmt.Errorf("it has %v", web.ManagedFields)
		}
		return nil
	})
	helm.Upgrade()
	s.wantDoctor("HelmUndoesPin", false)
	s.wantDoctor("HelmConflict", false)

	// Without the CRD the policy has no kind to take its parameters from.
	operator.Kill()
	s.Kubectl("delete", "crd", "imagetracks.imagetrack.dev", "--timeout=2m")
	lab.Eventually(t, "an upgrade to go through unchanged", func() error {
		if helm.Upgrade(); s.deployedImage() != bare {
			return errors.New("the pin is kept")
		}
		return nil
	})
}

func TestPinFiltersStandardInput(t *testing.T) {
	t.Parallel()
	s := newRolloutStage(t)
	manifest := func(ref string) string {
		return "# Source: a.yaml\r\n" + strings.ReplaceAll(podManifest(ref), "\n", "\r\n") + "---\r\na: 1"
	}
	pin := func(input string, args ...string) (stdout, stderr string, status int) {
		var out, notes strings.Builder
		cmd := s.Command(append([]string{"pin"}, args...)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &notes
		_ = cmd.Run()
		return out.String(), notes.String(), cmd.ProcessState.ExitCode()
	}
	bare, pinned := manifest(s.registry.Ref(devTag)), manifest(s.pinned(s.first))
	for name, c := range map[string]struct {
		input, args, stdout, stderr string
		status                      int
	}{
		"a look-up":          {bare, "--insecure -", pinned, "", 0},
		"a given digest":     {bare, "--set=" + s.pinned(s.first) + " -", pinned, "", 0},
		"nothing to pin":     {pinned, "--insecure -", pinned, "", 0},
		"no input":           {"", "-", "", "", 0},
		"an unknown tag":     {manifest(s.registry.Ref("team/app:nope")), "--insecure -", "", "nope", 2},
		"two sources":        {bare, "- other.yaml", "", "no other PATH", 2},
		"tracks in files":    {bare, "--tracks", "", "--tracks -", 2},
		"tracks and a set":   {bare, "--tracks --check -", "", "--check does not go with --tracks", 2},
		"a needless cluster": {bare, "-n dev -", "", "--namespace is for --tracks", 2},
		"no track":           {"kind: Secret\n", "--tracks -n dev -", "---\nkind: Secret\n", "no track in namespace dev", 0},
		"no namespace":       {"kind: Secret\n", "--tracks -", "", "--post-renderer-args=--namespace", 2},
		"no manifests":       {"a: [\n", "--tracks -", "", "document 1", 2},
	} {
		stdout, stderr, status := pin(c.input, strings.Fields(c.args)...)
		if stdout != c.stdout || !strings.Contains(stderr, c.stderr) || status != c.status {
			t.Errorf("%s: status %d, output %q, notes %q", name, status, stdout, stderr)
		}
	}
	if stdout, _, status := pin(bare, "--insecure", "--check", "-"); status != 1 || strings.Contains(stdout, "kind: Pod") {
		t.Errorf("--check: status %d, output %q", status, stdout)
	}
}
