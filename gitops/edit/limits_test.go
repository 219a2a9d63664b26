package edit_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"imagetrack.dev/imagetrack/gitops/edit"
)

func TestFilesBeyondALimitAreRefused(t *testing.T) {
	const head = "image: APP:dev\n"
	bomb, merges, blocks := head+"a0: &a0 [x]\n", head+"a0: &a0 {x: 1}\n", head
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
		blocks = "a: |\n " + strings.ReplaceAll(blocks, "\n", "\n ")
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	checkForms(t, devAndLatest(t), []form{
		{name: "size", text: head + strings.Repeat("#", edit.MaxFileSize), skipped: []string{"16 MiB"}},
		{name: "aliases", text: bomb, skipped: []string{"aliases expand"}},
		{name: "merges", text: merges, skipped: []string{"aliases expand"}},
		{name: "cycle", text: head + "a: &a {<<: *a}\n", skipped: []string{"names itself"}},
		{name: "blocks", text: blocks, skipped: []string{"nest deeper"}},
		{name: "depth", text: head + "a: " + nested(2000), skipped: []string{"nests deeper"}},
		{name: "depth beyond the parser's", text: head + "a: " + nested(100_000), skipped: []string{"nests deeper"}},
		{name: "depth in JSON", path: "a.json", text: `{"image": "APP:dev", "a": ` + nested(100_000) + "}",
			skipped: []string{"nests deeper"}},
		{name: "depth within the limit", text: "image: APP:dev«@NEW»\na: " + nested(900)},
		{name: "binary", text: head + "\x00"},
		{name: "UTF-16 without a mark", text: string(inUTF16(binary.LittleEndian, "image: "+app+":dev\n"))},
	})
}

// BenchmarkApply shows that throughput does not fall with size, whatever the shape.
func BenchmarkApply(b *testing.B) {
	ref := app + ":dev"
	for _, shape := range []struct{ name, path, head, unit, tail string }{
		{"documents", "a.yaml", "", "---\nspec:\n  containers:\n  - name: a\n    image: " + ref + " # imagetrack: pin\n", ""},
		{"one-line", "a.yaml", "a: [", "{é: ü, image: " + ref + "}, ", "] # imagetrack: pin\n"},
		{"keys", "a.yaml", "", "aImage: " + ref + "\n", ""},
		{"block", "a.yaml", "a: |\n", "  - {repository: " + app + ", tag: dev}\n", ""},
		{"json", "a.json", "[", `{"image":"` + ref + `"},`, "1]"},
		{"template", "a.tpl", "", "{{ if .x }}\n- image: " + ref + "\n", ""},
		{"template-line", "a.tpl", "a: [", "{image: " + ref + "}, ", "]\n"},
		{"dockerfile", "Dockerfile", "", "FROM " + ref + "\n", ""},
	} {
		for _, size := range []int{1 << 19, 4 << 20} {
			b.Run(fmt.Sprintf("%s/%dKiB", shape.name, size>>10), func(b *testing.B) {
				count := size / len(shape.unit)
				data := []byte(shape.head + strings.Repeat(shape.unit, count) + shape.tail)
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					if result := edit.Apply(shape.path, data, devAndLatest(b)); len(result.Changes) != count {
						b.Fatalf("%d changes, want %d; reports %v", len(result.Changes), count, result.Skipped)
					}
				}
			})
		}
	}
}
