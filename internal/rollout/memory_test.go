package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/memory"
	"imagetrack.dev/imagetrack/internal/policy"
	"imagetrack.dev/imagetrack/internal/rollout"
)

// shared is a workload without pods that a track, Helm and a person all write.
type shared struct {
	t     *testing.T
	story []string
	track *v1alpha1.ImageTrack
	tag   image.Digest

	image       image.Ref
	manager     string
	annotations map[string]string
	values      image.Ref
}

func (s *shared) newTrack() {
	s.track = newTrack(0, setup{})
	s.track.Spec.Workloads[0].Kind, s.track.Status.Workloads[0].Kind = v1alpha1.KindCronJob, v1alpha1.KindCronJob
}

func (s *shared) poll() {
	rules, _ := policy.Compile(&s.track.Spec)
	in := policy.Input{Track: s.track, Rules: rules, Tag: "dev", Digest: s.tag, Now: epoch, Answers: map[policy.Question]policy.Answer{}}
	for {
		decision, question := policy.Decide(in)
		if question == nil {
			s.track = decision.Track
			ledger.Settle(s.track, epoch)
			return
		}
		in.Answers[*question] = policy.Answer{Verdict: policy.Yes}
	}
}

// pass applies a step, and records it unless the operator is killed on a patch of the image.
func (s *shared) pass(killed bool) (step rollout.Step) {
	container := rollout.Container{Name: "app", Image: s.image}
	if s.manager != "" {
		container.Managers = []string{s.manager}
	}
	step = rollout.Next(&rollout.Snapshot{Tracks: []*v1alpha1.ImageTrack{s.track.DeepCopy()}, Workload: rollout.Workload{
		Kind: v1alpha1.KindCronJob, Name: "web", UID: "1", Podless: true, Containers: []rollout.Container{container},
		Sharing: rollout.Sharing{Memory: memory.Read(s.annotations), Helm: true},
	}}, epoch)
	if step.Remember != nil {
		s.annotations = step.Remember.Write(s.annotations)
	}
	for _, edit := range step.Edits {
		s.image, s.manager = edit.Image, ""
	}
	if !killed || len(step.Edits) == 0 {
		step.Reports[0].Record(s.track, epoch)
		ledger.Settle(s.track, epoch)
	}
	return step
}

func (s *shared) settleOn(want image.Digest) {
	s.t.Helper()
	var step rollout.Step
	for range 5 {
		s.poll()
		step = s.pass(false)
	}
	ready := ledger.Condition(s.track, v1alpha1.ConditionReady)
	if s.image.Digest != want || step.Remember != nil || len(step.Edits) > 0 || ready.Reason != v1alpha1.ReasonSucceeded {
		lately := strings.Join(s.story[max(len(s.story)-8, 0):], "\n")
		s.t.Fatalf("it has %s and should rest on %s: %+v\n%+v\n%s", s.image, want, ready, s.annotations, lately)
	}
	if size := len(s.annotations[v1alpha1.AnnotationPins]); size > 2500 {
		s.t.Fatalf("the annotation has grown to %d bytes", size)
	}
}

// helmWrites writes the values, through the admission policy or not.
func (s *shared) helmWrites(admission bool) {
	declared := memory.Read(s.annotations).Declared["app"]
	if s.manager = "helm"; admission && declared == s.values.String() && s.image != s.values {
		s.annotations[v1alpha1.AnnotationPrefixKept+"app"] = memory.Kept{Pin: s.image.String(), For: declared}.String()
	} else {
		s.image = s.values
	}
}

func TestOnlyANewBuildOrAPersonMovesAPatchedWorkload(t *testing.T) {
	t.Parallel()
	for seed := range uint64(20) {
		random, builds := rand.New(rand.NewPCG(seed, 2)), 0
		s := &shared{t: t, tag: build(good, 0), manager: "helm"}
		want, earlier := s.tag, image.Digest("")
		s.values = reference(0, []image.Digest{"", s.tag}[seed%2])
		s.image = s.values
		s.newTrack()
		s.settleOn(want)
		for range 40 {
			tell := func(what string) { s.story = append(s.story, fmt.Sprint("seed ", seed, ": ", what)) }
			switch random.IntN(6) {
			case 0, 1:
				builds++
				s.tag = build(good, builds)
				want, earlier = s.tag, want
				killed := random.IntN(2) == 0
				tell(fmt.Sprint("a push of ", want.Short(), "; killed: ", killed))
				s.poll()
				s.pass(killed)
			case 2:
				tell("Helm writes again")
				s.helmWrites(random.IntN(2) == 0)
			}
			switch choice := random.IntN(6); {
			case earlier == "":
			case choice == 0 && s.image.Digest == want:
				tell("a person returns to " + earlier.Short())
				s.image, s.manager = reference(0, earlier), "kubectl"
				want, earlier = earlier, ""
			case choice == 1 && s.values.Digest != earlier:
				tell("the values return to " + earlier.Short())
				s.values = reference(0, earlier)
				s.helmWrites(random.IntN(2) == 0)
				want, earlier = earlier, ""
			}
			if random.IntN(4) == 0 {
				tell("a new track")
				s.newTrack()
			}
			s.settleOn(want)
		}
	}
}
