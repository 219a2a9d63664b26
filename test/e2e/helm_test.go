package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/test/lab"
)

// helmStage is a release of the lab's chart, whose workloads the track web patches.
type helmStage struct {
	*rolloutStage
	helm *lab.Helm
}

func newHelmStage(t *testing.T) *helmStage {
	t.Helper()
	s := &helmStage{rolloutStage: newRolloutStage(t)}
	s.helm = s.Helm("helm")
	return s
}

func (s *helmStage) install(declared string, flags ...string) {
	s.t.Helper()
	s.helm.Install(declared, flags...)
	s.WaitForPods("db", 3, declared)
	track := s.track(0)
	track.Spec.Workloads = lab.HelmWorkloads()
	s.Create(track)
	s.settle(s.first)
	s.WaitForHelmNotes(declared)
}

// settle waits until all pods run a digest, and the operator has let go of the StatefulSet.
func (s *helmStage) settle(digest image.Digest) {
	s.t.Helper()
	lab.WaitFor(s.Namespace, "db", "the pin in the template", func(set *appsv1.StatefulSet) error {
		if has := set.Spec.Template.Spec.Containers[0].Image; has != s.pinned(digest) || set.Status.ObservedGeneration < set.Generation {
			return fmt.Errorf("it has %s", has)
		}
		return nil
	})
	s.WaitForHealthy("web", digest)
	s.WaitForPods("db", 3, s.pinned(digest))
	s.WaitForPods("web", 1, s.pinned(digest))
	s.WaitForRelease("db", lab.Partition(0))
}

func (s *helmStage) advance() image.Digest {
	s.t.Helper()
	digest := s.push(lab.Good())
	s.settle(digest)
	return digest
}

func (s *helmStage) wantRejected(want ...image.Digest) {
	s.t.Helper()
	var got []image.Digest
	for _, r := range s.Track("web").Status.Rejected {
		got = append(got, r.Digest)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("rejected (-want +got):\n%s", diff)
	}
}

// writeInEveryWay has Helm write the release five times, and calls after each time.
func (s *helmStage) writeInEveryWay(upgradeFlags []string, after func()) {
	for _, mode := range []string{"--server-side=true", "--force-conflicts"} {
		s.helm.Upgrade(append(upgradeFlags, mode)...)
		after()
	}
	s.helm.Rollback()
	after()
	s.helm.Upgrade(append(upgradeFlags, "--server-side=false")...)
	after()
	s.helm.Rollback("--server-side=false")
	after()
}

// chooseInValues checks that an earlier digest, and then another tag, stand.
func (s *helmStage) chooseInValues(flags []string, earlier, newer image.Digest) {
	s.t.Helper()
	s.helm.Upgrade(append(flags, "--set=image="+s.pinned(earlier))...)
	s.waitFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected, "by helm")
	s.settle(earlier)
	s.wantRejected(newer)

	s.registry.Tag("team/app:stable", s.first)
	stable := s.registry.Ref("team/app:stable")
	s.helm.Upgrade(append(flags, "--set=image="+stable)...)
	s.waitFalse(v1alpha1.ConditionReady, v1alpha1.ReasonNoMatch, "")
	s.WaitForPods("db", 3, stable)
	s.WaitForPods("web", 1, stable)
}

func TestHelmAloneNeverFailsAndSpreadsNoRejectedImage(t *testing.T) {
	t.Parallel()
	s := newHelmStage(t)
	bare := s.registry.Ref(stageImage)
	s.install(bare)
	// It works, so that nothing but the operator would stop it on its way through the pods.
	rejected := s.registry.Push("team/app:next", lab.Image{Runnable: true})
	s.Kubectl("annotate", "imagetrack", "web", v1alpha1.AnnotationReject+"="+string(rejected))
	s.registry.Tag(stageImage, rejected)
	s.waitFalse(v1alpha1.ConditionUpToDate, v1alpha1.ReasonRejected, "")

	pods := cluster.LogPods(t, s.Name, "app=db")
	s.writeInEveryWay(nil, func() {
		s.settle(s.first)
		s.WaitForHelmNotes(bare)
	})
	if reached := pods.CreatedOn(bare); slices.ContainsFunc(reached, func(pod string) bool { return pod != "db-2" }) {
		t.Errorf("the bare tag reached %v", reached)
	}
	s.wantRejected(rejected)
}

func TestHelmAloneRevertsOnlyWhenItsValuesChange(t *testing.T) {
	t.Parallel()
	s := newHelmStage(t)
	s.install(s.pinned(s.first))
	second, third := s.advance(), s.advance()
	s.WaitForHelmNotes(s.pinned(s.first))

	s.helm.Upgrade()
	s.settle(third)
	s.WaitForHelmNotes(s.pinned(s.first))
	s.wantRejected()
	s.chooseInValues(nil, second, third)
}

func TestHelmRestartsNoPodWith(t *testing.T) {
	t.Parallel()
	for name, protect := range map[string]func(*helmStage) (flags []string){
		"ThePolicy":       func(s *helmStage) []string { s.KeepPins("web"); return nil },
		"ThePostRenderer": func(s *helmStage) []string { return s.helm.PostRenderer() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newHelmStage(t)
			s.install(s.pinned(s.first))
			flags := protect(s)
			second, third := s.advance(), s.advance()
			s.WaitForHelmNotes(s.pinned(s.first))

			pods, generation := cluster.LogPods(t, s.Name, ""), lab.Get[appsv1.StatefulSet](s.Namespace, "db").Generation
			s.writeInEveryWay(flags, func() { s.settle(third) })
			if now := lab.Get[appsv1.StatefulSet](s.Namespace, "db").Generation; now != generation || len(pods.Created()) > 0 {
				t.Fatalf("the StatefulSet went from generation %d to %d, and %d pods were created", generation, now, len(pods.Created()))
			}
			s.wantRejected()
			s.chooseInValues(flags, second, third)
		})
	}
}

func TestHelmChartThatDeclaresAPartitionClientSide(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]bool{"Alone": false, "WithThePolicy": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newHelmStage(t)
			s.install(s.pinned(s.first), "--set=partition=true", "--server-side=false")
			if out := lab.Output(t, s.Command("doctor", "statefulset/db")); !strings.Contains(out, "partition: 0") {
				t.Errorf("doctor does not find the partition:\n%s", out)
			}
			if policy {
				s.KeepPins("web")
			}
			setSoak := func(soak time.Duration) {
				lab.Update(s.Namespace, "web", func(track *v1alpha1.ImageTrack) { track.Spec.Rollout.Soak.Duration = soak })
			}
			setSoak(time.Hour)
			pods := cluster.LogPods(t, s.Name, "app=db")
			second := s.push(lab.Good())
			pods.WantCreatedOn(t, s.pinned(second), "db-2")

			s.helm.Upgrade("--server-side=false")
			lab.WaitFor(s.Namespace, "db", "the operator to notice", func(set *appsv1.StatefulSet) error {
				if set.Annotations[v1alpha1.AnnotationPartitionDeclared] == "" {
					return fmt.Errorf("it has %v", set.Annotations)
				}
				return nil
			})
			if policy {
				partition := *lab.Get[appsv1.StatefulSet](s.Namespace, "db").Spec.UpdateStrategy.RollingUpdate.Partition
				if created := pods.Created(); partition != 2 || len(created) != 1 {
					t.Errorf("the partition is %d, and %d pods were created", partition, len(created))
				}
			}
			setSoak(0)
			s.settle(second)
			s.WaitForWorkloads("web", "the explanation", func(w *v1alpha1.WorkloadStatus) bool {
				return w.Name != "db" || strings.Contains(w.Message, "remove partition from the chart")
			})
			s.wantRejected()
		})
	}
}
