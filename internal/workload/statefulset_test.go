package workload

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"
)

// A steered set outlives an upgrade, so these annotations must always be understood.
func TestTheUsersStrategyIsReadFromWhatTheFirstReleaseSaved(t *testing.T) {
	const (
		saved    = `{"type":"RollingUpdate","rollingUpdate":{"partition":1}}`
		closed   = `{"track":"web","partition":2147483647}`
		onDelete = `{"track":"web","onDelete":true}`
	)
	for name, c := range map[string]struct{ saved, steering, live, want string }{
		"held back":         {saved, closed, `{type: RollingUpdate, rollingUpdate: {partition: 2147483647}}`, saved},
		"in a repair":       {saved, onDelete, `{type: OnDelete}`, saved},
		"type applied anew": {saved, onDelete, `{type: RollingUpdate}`, saved},
		"partition set anew": {
			saved, closed, `{type: RollingUpdate, rollingUpdate: {partition: 3}}`, `{type: RollingUpdate, rollingUpdate: {partition: 3}}`,
		},
		"switched to OnDelete": {saved, closed, `{type: OnDelete}`, `{type: OnDelete}`},
		"another field added": {
			saved, closed, `{type: RollingUpdate, rollingUpdate: {partition: 2147483647, maxUnavailable: 2}}`,
			`{type: RollingUpdate, rollingUpdate: {partition: 1, maxUnavailable: 2}}`,
		},
		"no rollingUpdate block": {
			`{"type":"RollingUpdate"}`, closed, `{type: RollingUpdate, rollingUpdate: {partition: 2147483647}}`, `{type: RollingUpdate}`,
		},
		"steering lost": {saved, "", `{type: RollingUpdate, rollingUpdate: {partition: 2}}`, saved},
		"both lost": {
			"", "", `{type: RollingUpdate, rollingUpdate: {partition: 2147483647}}`, `{type: RollingUpdate, rollingUpdate: {partition: 0}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			strategy := func(text string) (s appsv1.StatefulSetUpdateStrategy) {
				if err := yaml.UnmarshalStrict([]byte(text), &s); err != nil {
					t.Fatal(err)
				}
				return s
			}
			set := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{UpdateStrategy: strategy(c.live)}}
			set.Annotations = map[string]string{"imagetrack.dev/saved-strategy": c.saved, "imagetrack.dev/steering": c.steering}
			if diff := cmp.Diff(strategy(c.want), ownStrategy(set)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if steerer := Steerer(set); (steerer == "web") != (c.steering != "") {
				t.Errorf("it is steered by %q", steerer)
			}
		})
	}
}
