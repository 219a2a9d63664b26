package helmvalues

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// call tells where the values in a function's arguments go.
func (f *frame) call(name string, args []term) term {
	if rest, must := strings.CutPrefix(name, "must"); must && rest != "" {
		name = strings.ToLower(rest[:1]) + rest[1:]
	}
	if name == "dict" {
		return dict(args)
	}
	if len(args) == 0 {
		return term{}
	}
	for _, family := range []func(string, []term) (term, bool){f.choose, f.collect, f.spell, f.test} {
		if result, known := family(name, args); known {
			return result
		}
	}
	// Sprig puts the subject last, for the sake of pipelines.
	result := args[len(args)-1]
	result.truth = either
	return result
}

func dict(args []term) term {
	result := term{fields: map[string]term{}}
	for i := 0; i+1 < len(args); i += 2 {
		key := args[i].literal()
		result.fields[key] = args[i+1]
	}
	return result
}

// choose knows the functions that yield one of their arguments.
func (f *frame) choose(name string, args []term) (term, bool) {
	switch name {
	case "default":
		return f.firstSet([]term{args[len(args)-1], args[0]}), true
	case "or", "coalesce":
		return f.firstSet(args), true
	case "ternary":
		if len(args) == 3 && args[2].truth != either {
			return args[args[2].truth-isTrue], true
		}
		return f.union(args[:min(len(args), 2)]...), true
	case "tpl", "pick", "omit", "unset", "without":
		return args[0], true
	case "merge", "mergeOverwrite", "concat":
		return f.union(args...), true
	default:
		return term{}, false
	}
}

func (e *evaluator) firstSet(terms []term) term {
	if i := slices.IndexFunc(terms, func(t term) bool { return t.truth == isTrue }); i >= 0 {
		terms = terms[:i+1]
	}
	return e.union(terms...)
}

// collect knows the functions on lists and dicts.
func (f *frame) collect(name string, args []term) (term, bool) {
	last := args[len(args)-1]
	switch name {
	case "list", "tuple":
		return term{items: args}, true
	case "append", "prepend":
		return f.union(args[0], term{items: args[1:]}), true
	case "first":
		return f.lookUp(last, []term{text("0")}), true
	case "last":
		return f.field(last, anyKey), true
	case "index", "get":
		return f.lookUp(args[0], args[1:]), true
	case "dig":
		keys := args[:max(len(args)-2, 0)]
		return f.union(f.lookUp(last, keys), args[len(keys)]), true
	case "set":
		// Only texts are kept, so that no dict comes to hold itself.
		if key := args[len(args)/2].literal(); args[0].fields != nil {
			args[0].fields[key] = f.union(args[0].fields[key], text(last.texts...))
		}
		return args[0], true
	default:
		return term{}, false
	}
}

func (e *evaluator) lookUp(t term, keys []term) term {
	for _, key := range keys {
		name := key.literal()
		switch i, err := strconv.Atoi(name); {
		case err != nil:
			t = e.fields(t, []string{cmp.Or(name, anyKey)})
		case i >= 0 && i < len(t.items):
			t = t.items[i]
		default:
			t = e.fields(t, []string{anyKey})
		}
	}
	return t
}

// spell knows the functions that make text.
func (f *frame) spell(name string, args []term) (term, bool) {
	first := args[0].literal()
	last := args[len(args)-1]
	switch name {
	case "include":
		return f.include(first, last), true
	case "print":
		return f.concat(args...), true
	case "printf":
		return f.printf(first, args[1:]), true
	case "join":
		var parts []term
		for _, item := range last.items {
			parts = append(parts, args[0], item)
		}
		return f.concat(parts[min(len(parts), 1):]...), len(parts) > 0
	case "indent", "nindent":
		width, _ := strconv.Atoi(first)
		lead := strings.Repeat(" ", min(max(width, 0), 100))
		if name == "nindent" {
			lead = "\n" + lead
		}
		return f.concat(text(lead), last), true
	case "toYaml", "toJson", "toPrettyJson":
		return term{texts: last.texts, lines: f.linesOf("", last)}, true
	case "split", "splitn", "splitList", "regexSplit":
		return f.split(name, args), true
	case "regexReplaceAll", "regexReplaceAllLiteral", "regexFind":
		return f.rewrite(name, args), true
	case "sha256sum", "sha1sum", "adler32sum", "b64enc", "lookup", "len", "typeOf", "kindOf", "keys":
		return term{}, true
	case "fail":
		return text(""), true
	default:
		return term{}, false
	}
}

var verb = regexp.MustCompile(`%[-+# 0-9.]*[a-zA-Z]`)

func (e *evaluator) printf(format string, args []term) term {
	var parts []term
	if e.spend(stepCost * len(format)) {
		for i, between := range verb.Split(format, -1) {
			parts = append(parts, text(between))
			parts = append(parts, args[min(i, len(args)):min(i+1, len(args))]...)
		}
	}
	return e.concat(parts...)
}

// linesOf returns the lines that a dict has as YAML.
func (f *frame) linesOf(section string, t term) []line {
	if !f.spend(stepCost*(len(t.lines)+len(t.fields))) || !f.enter() {
		return nil
	}
	defer f.leave()
	lines := slices.Clone(t.lines)
	for _, key := range slices.Sorted(maps.Keys(t.fields)) {
		for _, text := range f.product([]string{key + ": "}, t.fields[key].printed()) {
			if f.spend(keepCost * (stepCost + len(text))) {
				lines = append(lines, line{text, section, f.at})
			}
		}
		if below := f.linesOf(key, t.fields[key]); f.spend(keepCost * stepCost * len(below)) {
			lines = append(lines, below...)
		}
	}
	return lines
}

// split at @ is how charts part a digest from its tag.
func (e *evaluator) split(name string, args []term) term {
	if separator := args[0].literal(); strings.HasPrefix(separator, "@") {
		return term{}
	}
	if name == "regexSplit" {
		args = args[:min(len(args), 2)]
	}
	return term{items: args[len(args)-1:]}
}

// rewrite tries a regular expression on a tag with and without a digest.
func (e *evaluator) rewrite(name string, args []term) term {
	subject := args[min(len(args)-1, 1)]
	subject.truth = either
	pattern := args[0].literal()
	// Counted repeats make a short pattern costly to compile.
	if len(pattern) > 200 || !e.spend(patternCost*(1+100*strings.Count(pattern, "{"))) {
		return subject
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return subject
	}
	try := func(tag string) string {
		if name == "regexFind" {
			return re.FindString(tag)
		}
		return re.ReplaceAllString(tag, "$1")
	}
	const sample = "1.2.3"
	if plain := try(sample); plain != "" && plain == try(sample+"@sha256:"+strings.Repeat("9f", 32)) {
		return term{}
	}
	return subject
}

// test knows the functions that decide, and answers for a tag that holds a digest.
func (f *frame) test(name string, args []term) (term, bool) {
	first := args[0].literal()
	last := args[len(args)-1]
	paths := f.pathsIn(last)
	aboutTag := slices.ContainsFunc(paths, isTagPath)
	switch name {
	case "semverCompare", "semver":
		f.note(last, use{role: inVersionTest, at: f.at})
	case "eq", "ne", "hasSuffix":
		for _, arg := range args {
			if literal := arg.literal(); literal != "" {
				f.note(f.union(args[0], last), use{role: inComparison, at: f.at, text: literal})
			}
		}
	case "contains":
		if aboutTag && (strings.HasPrefix(first, "@") || strings.HasPrefix(first, "sha256")) {
			f.chart.partial = true
			return term{truth: isTrue}, true
		}
	case "hasPrefix":
		if aboutTag && strings.HasPrefix(first, "sha256") {
			return term{truth: isFalse}, true
		}
	case "not", "empty":
		return term{truth: map[truth]truth{isTrue: isFalse, isFalse: isTrue}[last.truth]}, true
	case "lt", "le", "gt", "ge", "has", "hasKey", "kindIs", "typeIs", "regexMatch":
	default:
		return term{}, false
	}
	return term{}, true
}
