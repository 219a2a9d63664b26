package doctor_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/doctor"
)

func TestHelmReleaseIsToldWhatItLacks(t *testing.T) {
	t.Parallel()
	annotated := func(key string) *appsv1.StatefulSet {
		return &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{key: "x"}}}
	}
	plain, rendered, seen := &appsv1.StatefulSet{}, annotated("kept.imagetrack.dev/app"), annotated(v1alpha1.AnnotationPartitionDeclared)
	partitioned := plain.DeepCopy()
	partitioned.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(0))}
	for name, c := range map[string]struct {
		policy       doctor.Policy
		live, stored metav1.Object
		git          bool
		want         string
	}{
		"neither":               {doctor.PolicyMissing, plain, plain, false, "has neither the admission policy nor the post-renderer"},
		"an old cluster":        {doctor.PolicyUnserved, plain, plain, false, "cannot run the admission policy: pass"},
		"no right to look":      {doctor.PolicyUnknown, plain, nil, false, "Unless the release shop has"},
		"the policy":            {doctor.PolicyInstalled, plain, plain, false, ""},
		"the post-renderer":     {doctor.PolicyUnserved, plain, rendered, false, ""},
		"a track with git":      {doctor.PolicyMissing, plain, plain, true, ""},
		"a declared partition":  {doctor.PolicyMissing, plain, partitioned, true, "partition: 0"},
		"one that was seen":     {doctor.PolicyInstalled, seen, nil, false, "Helm was seen to reset it"},
		"one that was mended":   {doctor.PolicyInstalled, seen, plain, false, ""},
		"one to mend and clear": {doctor.PolicyInstalled, seen, partitioned, false, "imagetrack.dev/partition-declared-"},
	} {
		track := &v1alpha1.ImageTrack{}
		if c.git {
			track.Spec.Git = &v1alpha1.Git{}
		}
		findings := doctor.Examine(&doctor.Workload{
			Kind: "StatefulSet", Name: "db", Tracks: []*v1alpha1.ImageTrack{track},
			Release: &doctor.Release{Name: "shop", Policy: c.policy, Live: c.live, Stored: c.stored},
		}, now)
		if got := fmt.Sprint(findings); !strings.Contains(got, c.want) || len(findings) != min(len(c.want), 1) {
			t.Errorf("%s: want %q, and got %s", name, c.want, got)
		}
	}
}
