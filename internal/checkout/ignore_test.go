package checkout_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"imagetrack.dev/imagetrack/internal/checkout"
	"imagetrack.dev/imagetrack/test/lab"
)

func TestListIgnoresWhatGitIgnores(t *testing.T) {
	dir := t.TempDir()
	lab.Git(t, dir, "init", "--quiet")
	for _, name := range []string{
		"a.yaml", "b.gen.yaml", "#a.yaml", "!a.yaml", "{a,b}.yaml", "1.yaml", "end ", "apps/a.yaml", "apps/b.gen.yaml", "apps/s.json",
		"apps/dev/a.yaml", "apps/dev/b.gen.yaml", "apps/build/a.yaml", "apps/apps/a.yaml", "build/a.yaml", "build/keep.yaml",
		"build/x/a.yaml", "x/y/x/z/a.yaml", "x/x/z/a.yaml", "charts/c/charts/d/v.yaml", "charts/c/v.yaml",
	} {
		lab.WriteFile(t, dir, name, nil)
	}
	for _, rules := range []string{
		"*\n!*/\n!*.json", "*.gen.yaml\n/*/\n!/apps/", "*.gen.yaml\n!apps", "/*\n!/apps\n/apps/*\n!/apps/dev", "build/\n!build/keep.yaml",
		"build/**\n!build/keep.yaml", "build/*\n!build/keep.yaml", "**/build/", "**/x/z", "apps/**/a.yaml", "apps/**/", "apps/*/", "**",
		"/**",
		"**/dev/**", "charts/**/charts", "apps/**.yaml", "a**.yaml", "[!a]*.yaml", "[[:digit:]].yaml", "?.yaml", "[a.yaml", "{a,b}.yaml",
		"#a.yaml", "\\#a.yaml\n\\!a.yaml", "a.yaml  ", "end\\ ", "a.yaml/", "/a.yaml", "dev/a.yaml", "/\n!\n \n",
		"\ufeffa.yaml\r\nbuild/\r\n",
	} {
		for _, files := range [][2]string{{rules, ""}, {"b.gen.yaml", rules}} {
			lab.WriteFile(t, dir, ".gitignore", []byte(files[0]))
			lab.WriteFile(t, dir, "apps/.gitignore", []byte(files[1]))
			want := strings.FieldsFunc(lab.Git(t, dir, "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"),
				func(c rune) bool { return c == 0 })
			listed, errs := checkout.List([]string{dir}, func(string) bool { return true })
			var got []string
			for _, file := range listed {
				got = append(got, file.Name)
			}
			slices.Sort(got)
			if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || len(errs) > 0 {
				t.Errorf("%q: errors %v, files (-git +got):\n%s", files, errs, diff)
			}
		}
	}
}
