package image

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var digest = Digest("sha256:" + strings.Repeat("9f2c41d7", 8))

func TestParseNormalisesAndKeepsTheSpelling(t *testing.T) {
	nginx := Repository{DockerHub, "library/nginx"}
	for text, want := range map[string]Ref{
		"nginx":                              {Name: "nginx", Repository: nginx},
		"library/nginx:1.27":                 {Name: "library/nginx", Repository: nginx, Tag: "1.27"},
		"index.docker.io/nginx":              {Name: "index.docker.io/nginx", Repository: nginx},
		"nginx@" + string(digest):            {Name: "nginx", Repository: nginx, Digest: digest},
		"localhost/a":                        {Name: "localhost/a", Repository: Repository{"localhost", "a"}},
		"Reg.example:5000/a/b":               {Name: "Reg.example:5000/a/b", Repository: Repository{"reg.example:5000", "a/b"}},
		"[::1]:5000/a:V_1@" + string(digest): {Name: "[::1]:5000/a", Repository: Repository{"[::1]:5000", "a"}, Tag: "V_1", Digest: digest},
	} {
		got, err := Parse(text)
		if err != nil {
			t.Errorf("Parse(%q): %v", text, err)
		}
		if diff := cmp.Diff(want, got); diff != "" || got.String() != text {
			t.Errorf("Parse(%q) prints as %q (-want +got):\n%s", text, got, diff)
		}
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                      "empty",
		"https://reg.example/a": "without a scheme",
		"team/App":              "lower-case",
		"a//b":                  "repository name",
		"app:":                  "not a tag",
		"app:{{ .Tag }}":        "not a tag",
		"app@sha256:abc":        "not a digest",
		"app@sha256:a" + strings.Repeat("X", 62) + "a": "not a digest",
		strings.Repeat("a", 300):                       "longer",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"nginx", "a.b:1/c:d@" + string(digest), "[::1]/a", "A/b", "a__b--c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := Parse(text)
		if err != nil {
			return
		}
		if ref.String() != text {
			t.Fatalf("%q prints as %q", text, ref)
		}
		pinned := ref.With("dev", digest)
		if again, err := Parse(pinned.String()); err != nil || again != pinned {
			t.Fatalf("%q pinned parses as %+v, %v", text, again, err)
		}
	})
}
