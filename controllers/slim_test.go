package controllers

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

func decodedTrack(t *testing.T, i int) *v1alpha1.ImageTrack {
	t.Helper()
	text := strings.NewReplacer("NAME", fmt.Sprint("app-", i), "DIGEST", fmt.Sprintf("sha256:%064x", i)).Replace(`{
		"metadata": {"namespace": "dev", "name": "NAME"},
		"spec": {"image": "example.com/NAME:dev", "git": {"url": "https://example.com/deploy.git"}},
		"status": {
			"conditions": [{"type": "Ready", "status": "True", "reason": "Succeeded", "message": "NAME is pinned"}],
			"latest": {"digest": "DIGEST"},
			"pin": {"digest": "DIGEST", "version": "NAME", "platforms": ["linux/amd64", "linux/arm64"]},
			"history": [{"tag": "dev", "digest": "DIGEST", "outcome": "Healthy"}],
			"git": {"branch": "main", "digest": "DIGEST"},
			"workloads": [{"kind": "Deployment", "name": "NAME", "digest": "DIGEST"}]}}`)
	track := &v1alpha1.ImageTrack{}
	if err := json.Unmarshal([]byte(text), track); err != nil {
		t.Fatal(err)
	}
	return track
}

func TestCachedTracksStayEqualAndShareTheirText(t *testing.T) {
	transform := Slim()
	// So many tracks overwrite each place in the table several times.
	const tracks = 2000
	digests := 0
	for i := range tracks {
		track := decodedTrack(t, i)
		if _, err := transform(track); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(decodedTrack(t, i), track); diff != "" {
			t.Fatalf("the track changed (-want +got):\n%s", diff)
		}
		if unsafe.StringData(string(track.Status.Pin.Digest)) == unsafe.StringData(string(track.Status.Latest.Digest)) {
			digests++
		}
	}
	if digests != tracks {
		t.Errorf("%d of %d tracks hold their digest once", digests, tracks)
	}
}
