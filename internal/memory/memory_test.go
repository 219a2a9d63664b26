package memory_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
	"imagetrack.dev/imagetrack/internal/memory"
)

var (
	a = "sha256:" + strings.Repeat("a", 64)
	b = "sha256:" + strings.Repeat("b", 64)
)

// Workloads keep these annotations for ever: add a case for a new form, and keep this one.
func TestStoredAnnotationsOpen(t *testing.T) {
	t.Parallel()
	stored := map[string]string{
		"imagetrack.dev/pins": `{"serial":3,"revision":2,"tracks":[{"track":"web","image":"example.com/app:dev",` +
			`"pins":[{"tag":"dev","digest":"` + a + `"},{"tag":"dev","digest":"` + b + `","good":true}],` +
			`"rejected":[{"digest":"` + b + `","reason":"Reverted"}],"overruled":"` + a + `"}]}`,
		"imagetrack.dev/partition-declared":  "true",
		"declared.imagetrack.dev/app":        "example.com/app:dev",
		"kept.imagetrack.dev/app":            "example.com/app:dev@" + a + " for example.com/app:dev",
		"volume.declared.imagetrack.dev/app": "example.com/data:dev",
		"example.com/note":                   "stays",
	}
	want := memory.Memory{
		Serial: 3, Revision: 2, PartitionDeclared: true,
		Records: []memory.Record{{
			Track: "web", Image: "example.com/app:dev", Overruled: image.Digest(a),
			Pins:     []memory.Pin{{Tag: "dev", Digest: image.Digest(a)}, {Tag: "dev", Digest: image.Digest(b), Good: true}},
			Rejected: []memory.Rejection{{Digest: image.Digest(b), Reason: v1alpha1.RejectedByRevert}},
		}},
		Declared: map[string]string{"app": "example.com/app:dev", "volume/app": "example.com/data:dev"},
		Kept:     map[string]memory.Kept{"app": {Pin: "example.com/app:dev@" + a, For: "example.com/app:dev"}},
	}
	if diff := cmp.Diff(want, memory.Read(stored)); diff != "" {
		t.Errorf("read (-want +got):\n%s", diff)
	}
	before := map[string]string{"example.com/note": "stays", "kept.imagetrack.dev/gone": "x for y"}
	if diff := cmp.Diff(stored, want.Write(before)); diff != "" {
		t.Errorf("written (-want +got):\n%s", diff)
	}
}

func TestWhatIsMalformedOrTooMuchIsLeftOut(t *testing.T) {
	t.Parallel()
	read := func(text string) []memory.Record {
		return memory.Read(map[string]string{v1alpha1.AnnotationPins: text}).Records
	}
	for _, text := range []string{"", "null", "[", `{"tracks":7}`, `{"tracks":[{"track":"web"}],"serial":"x"}`} {
		if records := read(text); len(records) > 0 {
			t.Errorf("%q gives %+v", text, records)
		}
	}
	pins := `{"tag":"a b","digest":"` + a + `"},{"tag":"dev","digest":"nope"}` + strings.Repeat(`,{"tag":"dev","digest":"`+b+`"}`, 50)
	record := `{"pins":[` + pins + `],"rejected":[{"digest":"\n"},{"digest":"` + a + `","reason":"<b>"}]}`
	records := read(`{"tracks":[` + record + strings.Repeat(","+record, 50) + `]}`)
	if len(records) != memory.MaxRecords || len(records[0].Pins) != memory.MaxPins-2 || records[0].Last() != image.Digest(b) {
		t.Errorf("there are %d records, and the first has %+v", len(records), records[0].Pins)
	}
	want := []memory.Rejection{{Digest: image.Digest(a), Reason: v1alpha1.RejectedByAnnotation}}
	if diff := cmp.Diff(want, records[0].Rejected); diff != "" {
		t.Errorf("rejected (-want +got):\n%s", diff)
	}
}
