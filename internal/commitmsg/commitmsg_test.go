package commitmsg

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/internal/image"
)

var (
	older = image.Digest("sha256:" + strings.Repeat("0b7e", 16))
	newer = image.Digest("sha256:" + strings.Repeat("9f2c", 16))
)

func TestAMessageNamesTheChangeAndKeepsLabelsInert(t *testing.T) {
	got, err := Render("", []Pin{{
		Track: "dev/app", Image: "team/app", Tag: "1.5", OldTag: "1.4", Digest: newer, OldDigest: older, Files: []string{"a\n.yaml"},
		Version: "1.5 [skip ci] @all", Revision: "x\n\nSigned-off-by: y", Source: "https://forge.example/team/app/issues/1",
	}})
	want := `Pin team/app:1.5 to 9f2c9f2c9f2c

team/app:1.5
  old tag   1.4
  old       ` + string(older) + `
  new       ` + string(newer) + `
  version   1.5__skip_ci___all
  revision  x__Signed-off-by__y
  source    forge.example/team/app
  file      a .yaml

Imagetrack-Pin: dev/app team/app:1.5@` + string(newer) + "\n"
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestTrailersOutliveATemplate(t *testing.T) {
	message, err := Render("chore:{{ range $pin := .Pins }} {{ $pin.Digest.Short }}{{ range .Files }} {{ . }}{{ end }}{{ end }}", []Pin{
		{Track: "dev/app", Image: "app", Tag: "dev", Digest: newer, Files: []string{"a.yaml"}},
		{Track: "dev/app2", Image: "app2", Tag: "dev", Digest: older},
	})
	if err != nil || !strings.HasPrefix(message, "chore: 9f2c9f2c9f2c a.yaml 0b7e0b7e0b7e\n\n") {
		t.Fatalf("%q, %v", message, err)
	}
	for track, want := range map[string]image.Digest{"dev/app": newer, "dev/app2": older, "dev/ap": ""} {
		if got := Pinned(message, track); got != want {
			t.Errorf("%s: got %q, want %q", track, got, want)
		}
	}
}

func TestATemplateThatIsBrokenOrCouldRunAwayIsRefused(t *testing.T) {
	for _, text := range []string{
		"{{", "{{ .Nope }}", " ", "{{ range 1000000000 }}{{ end }}x", "{{ range .Pins }}{{ range $.Pins }}{{ end }}{{ end }}x",
		`{{ define "a" }}{{ template "a" }}{{ end }}x`, `{{ $x := "a" }}x`, `{{ printf "%99999d" 1 }}`, `{{ len (printf "%999999d" 1) }}`,
	} {
		if err := Check(text); !errors.Is(err, ErrTemplate) {
			t.Errorf("Check(%q) = %v", text, err)
		}
	}
}
