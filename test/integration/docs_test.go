package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/policy"
	"imagetrack.dev/imagetrack/test/lab"
)

var (
	// codeBlock captures a fenced block's indentation, language and text.
	codeBlock = regexp.MustCompile("(?ms)^( *)```(\\w*)[^\n]*\n(.*?)^ *```")
	heredoc   = regexp.MustCompile(`(?ms)<<-?['"]?EOF['"]?[^\n]*\n(.*?)^EOF`)
	separator = regexp.MustCompile(`(?m)^---.*$`)
	trackKind = regexp.MustCompile(`(?m)^kind: ImageTrack\b`)
	// specAlone matches an excerpt that has nothing but a spec.
	specAlone = regexp.MustCompile(`\A(?:#.*\n|\n)*spec:.*\n(?:(?:[ #].*)?\n)*\z`)
	// elidedDigest matches a digest that prose has shortened.
	elidedDigest = regexp.MustCompile(`sha256:[0-9a-f]*(…|\.\.\.)`)
)

// trackHead holds what an excerpt of a track may leave out.
type trackHead struct {
	APIVersion string                     `json:"apiVersion"`
	Kind       string                     `json:"kind"`
	Metadata   map[string]json.RawMessage `json:"metadata"`
	Spec       map[string]json.RawMessage `json:"spec"`
	Status     json.RawMessage            `json:"status,omitempty"`
}

// tracksIn returns the ImageTracks of a YAML stream, and the excerpts of a track's spec made whole.
func tracksIn(t *testing.T, stream string) []string {
	t.Helper()
	var tracks []string
	for _, document := range separator.Split(elidedDigest.ReplaceAllString(stream, "sha256:"+strings.Repeat("0", 64)), -1) {
		var excerpt trackHead
		switch {
		case trackKind.MatchString(document):
			tracks = append(tracks, document)
		case !specAlone.MatchString(document):
		case yaml.Unmarshal([]byte(document), &excerpt) != nil:
			t.Errorf("this is no YAML:\n%s", document)
		case excerpt.Spec["containers"] == nil && excerpt.Spec["template"] == nil && excerpt.Spec["updateStrategy"] == nil &&
			excerpt.Spec["values"] == nil:
			head := "apiVersion: imagetrack.dev/v1alpha1\nkind: ImageTrack\nmetadata: {name: excerpt}\n"
			if excerpt.Spec["image"] == nil {
				excerpt.Spec["image"] = json.RawMessage(`"registry.example.com/app"`)
			}
			spec, err := json.Marshal(excerpt.Spec)
			if err != nil {
				t.Fatal(err)
			}
			tracks = append(tracks, head+"spec: "+string(spec))
		}
	}
	return tracks
}

// admit creates a track as a dry run with strict field validation, and compiles it as the operator does.
func admit(t *testing.T, ns *lab.Namespace, manifest string) error {
	t.Helper()
	var head trackHead
	if err := yaml.UnmarshalStrict([]byte(manifest), &head); err != nil {
		return err
	}
	delete(head.Metadata, "namespace")
	body, err := json.Marshal(head)
	if err != nil {
		return err
	}
	result := cluster.Clientset.Discovery().RESTClient().Post().AbsPath("/apis", head.APIVersion, "namespaces", ns.Name, "imagetracks").
		Param("dryRun", "All").Param("fieldValidation", "Strict").SetHeader("Content-Type", "application/json").Body(body).Do(t.Context())
	answer, err := result.Raw()
	if err != nil {
		return fmt.Errorf("%w: %s", err, answer)
	}
	_, err = policy.Compile(new(fromJSON[v1alpha1.ImageTrack](t, string(answer)).Spec))
	return err
}

func yamlBlocks(page string) string {
	var stream []string
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		text := strings.ReplaceAll("\n"+block[3], "\n"+block[1], "\n")
		if block[2] == "yaml" {
			stream = append(stream, text)
			continue
		}
		for _, document := range heredoc.FindAllStringSubmatch(text, -1) {
			stream = append(stream, document[1])
		}
	}
	return strings.Join(stream, "---\n")
}

func TestEveryTrackInTheDocsAndSamplesIsAccepted(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	for _, pattern := range []string{"README.md", "docs/*.md", "config/samples/*.yaml"} {
		files, _ := filepath.Glob(lab.Root(pattern))
		tried := 0
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			text := string(data)
			if filepath.Ext(file) == ".md" {
				text = yamlBlocks(text)
			}
			for _, track := range tracksIn(t, text) {
				tried++
				if err := admit(t, ns, track); err != nil {
					t.Errorf("%s: %v:\n%s", file, err, track)
				}
			}
		}
		if t.Logf("%s: %d tracks", pattern, tried); tried == 0 {
			t.Errorf("found no track in %s", pattern)
		}
	}
}

func TestAFaultyTrackInAPageIsCaught(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	const whole = "apiVersion: imagetrack.dev/v1alpha1\nkind: ImageTrack\nmetadata: {name: a}\n"
	for fault, page := range map[string]string{
		"unknown field": "1. Step\n   ```yaml\n   spec:\n     retention: {kept: 3}\n   ```\n",
		"at least 1s":   "```sh\nkubectl apply -f - <<EOF\n" + whole + "spec: {image: a, interval: 1ms}\nEOF\n```\n",
		"pattern":       "```yaml\nkind: Secret\n---\n" + whole + "spec: {image: a, select: {pattern: '(', order: Numerical}}\n```\n",
	} {
		tracks := tracksIn(t, yamlBlocks(page))
		if len(tracks) != 1 {
			t.Fatalf("found %d tracks in:\n%s", len(tracks), page)
		}
		if err := admit(t, ns, tracks[0]); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %q", err, fault)
		}
	}
}
