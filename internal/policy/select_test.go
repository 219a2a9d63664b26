package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
)

func selecting(t testing.TB, selection v1alpha1.Select) Rules {
	t.Helper()
	rules, err := Compile(&v1alpha1.ImageTrackSpec{Image: "app", Select: &selection})
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func TestSelectChoosesTheHighestAcceptedTag(t *testing.T) {
	for _, c := range []struct {
		selection  v1alpha1.Select
		tags, want string
	}{
		{v1alpha1.Select{Semver: ">=1.4 <2"}, "1.3.9 v1.10.0 1.9.0 2.0.0 1.11.0-rc.1 latest", "v1.10.0"},
		{v1alpha1.Select{Semver: ">=1.4.0-0"}, "1.10.0 1.11.0-rc.1 1.11.0-rc.2", "1.11.0-rc.2"},
		{v1alpha1.Select{Semver: ">=1"}, "1.4 1.4.0 20301225 1234567", "1.4.0"},
		{v1alpha1.Select{Semver: "1.x", Pattern: `^(?P<order>.*)-alpine$`}, "1.3.0 1.2.0-alpine 1.3.0-rc1-alpine", "1.2.0-alpine"},
		{v1alpha1.Select{Semver: "1.x", Pattern: `-alpine$`}, "1.3.0 1.2.0-alpine 1.3.0-rc1-alpine", "1.2.0-alpine"},
		{v1alpha1.Select{Semver: "1.x", Pattern: `^v`}, "1.3.0 v1.2.0 v1.3.0-rc1", "v1.2.0"},
		{v1alpha1.Select{Pattern: `^main-(?P<order>\d+)$`}, "main-9 main-10 dev-11", "main-10"},
		{v1alpha1.Select{Pattern: `^main-(?P<order>\d+)$`, Order: v1alpha1.OrderAlphabetical}, "main-9 main-10", "main-9"},
		{v1alpha1.Select{Pattern: `.`, Order: v1alpha1.OrderNumerical}, "zeta 99999999999999999998 99999999999999999999 010",
			"99999999999999999999"},
		{v1alpha1.Select{Pattern: `.`}, "alpha " + image.RetentionTagPrefix + "1 sha256-" + build(1).Hex() + ".sig", "alpha"},
		{v1alpha1.Select{Semver: "3.x"}, "1.0.0", ""},
	} {
		got := selecting(t, c.selection).TagsToTry(strings.Fields(c.tags), &v1alpha1.ImageTrackStatus{})
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v of %s: got %q, want %q", c.selection, c.tags, got, c.want)
		}
	}
}

func TestAKnownHigherTagIsTriedBeforeTheListing(t *testing.T) {
	rules := selecting(t, v1alpha1.Select{Semver: "1.x"})
	status := &v1alpha1.ImageTrackStatus{Image: rules.ID(), Latest: &v1alpha1.Sighting{Tag: "1.5.0"}}
	if diff := cmp.Diff([]string{"1.5.0", "1.2.0"}, rules.TagsToTry([]string{"1.1.0", "1.2.0"}, status)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func BenchmarkSelectAmong50000Tags(b *testing.B) {
	rules, tags := selecting(b, v1alpha1.Select{Semver: ">=1.4"}), make([]string, 50000)
	for i := range tags {
		tags[i] = fmt.Sprintf("%d.%d.%d", i/1000, i/10%100, i%10)
	}
	for b.Loop() {
		rules.TagsToTry(tags, &v1alpha1.ImageTrackStatus{})
	}
}
