package helmvalues

import (
	"maps"
	"slices"
	"strings"
)

const (
	// unknown stands for text that only a real rendering could tell.
	unknown = "?"
	// firstSymbol starts the private-use characters, each of which stands for the value at one path.
	firstSymbol = '\U000F0000'
	// maxAlternatives is how many of the texts that an expression may yield are followed.
	maxAlternatives = 64
)

type truth uint8

const (
	either truth = iota
	isTrue
	isFalse
)

// term is all that a template expression may yield, whichever branches are taken.
type term struct {
	// texts are the alternatives. They hold symbols in place of values.
	texts []string
	// fields are those of a dict, and items those of a list.
	fields map[string]term
	items  []term
	// lines are the finished lines of a text that has several.
	lines []line
	truth truth
}

func text(alternatives ...string) term { return term{texts: alternatives} }

func isSymbol(c rune) bool { return c >= firstSymbol }

func hasSymbol(text string) bool { return strings.ContainsFunc(text, isSymbol) }

func (e *evaluator) isRelevant(c rune) bool { return isSymbol(c) && e.relevant[c-firstSymbol] }

// withoutSymbols keeps a chart's own text from passing for a value.
func withoutSymbols(text string) string {
	return strings.Map(func(c rune) rune { return min(c, firstSymbol-1) }, text)
}

// literal returns the term's text if it has only one, which is known, and else nothing.
func (t term) literal() string {
	if len(t.texts) != 1 || t.texts[0] == unknown || hasSymbol(t.texts[0]) {
		return ""
	}
	return t.texts[0]
}

func (t term) printed() []string {
	if len(t.texts) == 0 {
		return []string{unknown}
	}
	return t.texts
}

// value returns the term for a path such as image.tag.
func (e *evaluator) value(path string) term {
	symbol, known := e.symbols[path]
	if !known {
		if !e.spend(pathCost + len(path)) {
			return term{}
		}
		symbol = firstSymbol + rune(len(e.paths))
		e.symbols[path] = symbol
		e.paths = append(e.paths, path)
		e.relevant = append(e.relevant, aboutImages.MatchString(path))
	}
	return term{texts: []string{string(symbol)}, truth: e.truthOf(path)}
}

// truthOf settles a condition only where other values files hardly change it: on a text that is
// set, and on an image's own options, such as a suffix for its tag.
func (e *evaluator) truthOf(path string) truth {
	value, isSet := e.values[path]
	parent, key := splitPath(path)
	switch {
	case !isSet || isDigestKey(key) || value == "true":
		return either
	case value != "" && value != "false":
		return isTrue
	case strings.HasSuffix(strings.ToLower(parent), "image") && !aboutImages.MatchString(key) && key != "enabled" && key != "name":
		return isFalse
	default:
		return either
	}
}

// pathsIn returns the paths whose values the term may be, unchanged.
func (e *evaluator) pathsIn(t term) []string {
	var paths []string
	for _, text := range t.texts {
		if runes := []rune(text[:min(len(text), 5)]); len(runes) == 1 && isSymbol(runes[0]) {
			paths = append(paths, e.paths[runes[0]-firstSymbol])
		}
	}
	return paths
}

// field returns what a key selects. The key anyKey selects every item.
func (e *evaluator) field(t term, key string) term {
	found := slices.Clone(t.items)
	if key == anyKey {
		for _, name := range slices.Sorted(maps.Keys(t.fields)) {
			found = append(found, t.fields[name])
		}
	} else if field, ok := t.fields[key]; ok {
		found = append(found, field)
	}
	for _, path := range e.pathsIn(t) {
		found = append(found, e.value(joinPath(path, key)))
	}
	return e.union(found...)
}

func (e *evaluator) union(terms ...term) term {
	if len(terms) == 1 {
		return terms[0]
	}
	var all term
	if !e.enter() {
		return all
	}
	defer e.leave()
	for _, t := range terms {
		if !e.spend(stepCost * (1 + len(t.texts) + len(t.items) + len(t.lines) + len(t.fields))) {
			break
		}
		all.texts = distinct(append(all.texts, t.texts...))
		all.items = append(all.items, t.items...)
		all.lines = append(all.lines, t.lines...)
		for key, field := range t.fields {
			if other, both := all.fields[key]; both {
				field = e.union(other, field)
			} else if all.fields == nil {
				all.fields = map[string]term{}
			}
			all.fields[key] = field
		}
	}
	all.texts = all.texts[:min(len(all.texts), maxAlternatives)]
	all.items = all.items[:min(len(all.items), maxAlternatives)]
	all.lines = distinct(all.lines)
	return all
}

// concat returns the terms' texts one after the other.
func (e *evaluator) concat(terms ...term) term {
	all := text("")
	for _, t := range terms {
		all.texts = e.product(all.texts, t.printed())
		if e.spend(stepCost * len(t.lines)) {
			all.lines = append(all.lines, t.lines...)
		}
	}
	for _, text := range all.texts {
		e.spend(keepCost * len(text))
	}
	return all
}

// product joins each head to each tail. Of too many pairs, it keeps enough for each part to stand in one.
func (e *evaluator) product(heads, tails []string) []string {
	count := len(heads) * len(tails)
	stride := len(heads)
	if count > maxAlternatives {
		count, stride = max(len(heads), len(tails)), 1
	}
	joined := make([]string, count)
	for i := range joined {
		head, tail := heads[i%len(heads)], tails[i/stride%len(tails)]
		if e.spend(stepCost + len(head) + len(tail)) {
			joined[i] = head + tail
		}
	}
	return distinct(joined)
}

// distinct removes repeats in place, and keeps the order.
func distinct[T comparable](list []T) []T {
	if len(list) < 2 {
		return list
	}
	seen := map[T]bool{}
	return slices.DeleteFunc(list, func(item T) bool {
		again := seen[item]
		seen[item] = true
		return again
	})
}

// describe writes a text that is equal for equal terms.
func (e *evaluator) describe(to *strings.Builder, t term) {
	if !e.enter() {
		return
	}
	defer e.leave()
	write := func(text string) {
		if e.spend(stepCost + keepCost*len(text)) {
			to.WriteString(text + "\x00")
		}
	}
	write(string(rune('0' + t.truth)))
	for _, text := range t.texts {
		write(text)
	}
	for _, l := range t.lines {
		write(l.text)
	}
	for _, key := range slices.Sorted(maps.Keys(t.fields)) {
		write(key)
		e.describe(to, t.fields[key])
	}
	for _, item := range t.items {
		e.describe(to, item)
	}
	write("}")
}
