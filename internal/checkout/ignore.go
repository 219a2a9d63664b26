package checkout

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"imagetrack.dev/imagetrack/internal/plaintext"
)

// ignores are the rules in force in a folder, weakest first. go-git's matcher is
// not used: it lets a rule that brings a folder back bring back all within it.
type ignores []rule

// rule is a line of an ignore file.
type rule struct {
	// folder is the Name of the ignore file's folder with a slash, or empty at the top.
	folder, glob string
	// anchored globs match the path from folder, and the others a base name.
	anchored, negated, foldersOnly bool
}

// with adds the rules of an ignore file. Like Git, it takes an unreadable one for empty.
func (rules ignores) with(file, folder string) ignores {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return rules
	}
	data, _ := os.ReadFile(file)
	rules = slices.Clip(rules)
	for line := range strings.Lines(string(plaintext.Decode(data))) {
		if r := parseRule(strings.TrimRight(line, "\r\n"), folder); r.glob != "" && line[0] != '#' && doublestar.ValidatePattern(r.glob) {
			rules = append(rules, r)
		}
	}
	return rules
}

// toDoublestar escapes the braces that Git takes literally, and spells out the usual character classes.
var toDoublestar = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z")

func parseRule(line, folder string) rule {
	r := rule{folder: strings.TrimPrefix(folder+"/", "/"), glob: strings.TrimRight(line, " ")}
	if strings.HasSuffix(r.glob, `\`) && r.glob != line {
		r.glob += " "
	}
	r.glob, r.negated = strings.CutPrefix(r.glob, "!")
	r.glob, r.foldersOnly = strings.CutSuffix(r.glob, "/")
	r.anchored = strings.Contains(r.glob, "/")
	if strings.HasSuffix(r.glob, "/**") {
		// To Git this is what the folder holds, and not the folder itself.
		r.glob += "/*"
	}
	r.glob = toDoublestar.Replace(strings.TrimPrefix(r.glob, "/"))
	return r
}

// match reports whether the rules ignore a Name itself, whatever they say of the folders above it.
func (rules ignores) match(name string, isFolder bool) bool {
	for _, r := range slices.Backward(rules) {
		subject := path.Base(name)
		if r.anchored {
			subject = name[len(r.folder):]
		}
		if (isFolder || !r.foldersOnly) && doublestar.MatchUnvalidated(r.glob, subject) {
			return !r.negated
		}
	}
	return false
}
