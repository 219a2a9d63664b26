package edit

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// groups yields the sets of keys in a mapping that could each spell one reference, under the usual
// names: first the mapping itself, and then each stem that has a tag, such as worker for workerTag.
func (w *walker) groups(es entries, r role) iter.Seq2[string, entries] {
	return func(yield func(string, entries) bool) {
		if !yield("", w.usualNames(es, r)) {
			return
		}
		var stems map[string]entries
		for _, e := range es {
			if stem, isTag := cutWord(e.name(), "Tag"); isTag && stem != "" && stem != "new" {
				if stems == nil {
					stems = map[string]entries{}
				}
				stems[stem] = entries{e.as("tag")}
			}
		}
		if stems == nil {
			return
		}
		for _, e := range es {
			addToStems(stems, e)
		}
		for _, stem := range slices.Sorted(maps.Keys(stems)) {
			if !yield(stem, stems[stem]) {
				return
			}
		}
	}
}

// stemmedKeys are the last words of keys such as imageRepository, and what they stand for.
var stemmedKeys = [][2]string{
	{"Registry", "registry"}, {"Repository", "repository"}, {"Repo", "repository"}, {"Image", "image"},
	{"Digest", "digest"}, {"Sha", "sha"},
}

func addToStems(stems map[string]entries, e entry) {
	add := func(stem, name string) {
		if stems[stem] != nil {
			stems[stem] = append(stems[stem], e.as(name))
		}
	}
	key := e.name()
	for _, word := range stemmedKeys {
		if stem, found := cutWord(key, word[0]); found {
			add(stem, word[1])
		}
	}
	if stem, found := cutWord(key, "Name"); found && isImageKey(stem) {
		add(stem, "image")
	}
	if isImageKey(key) {
		add(key, "image")
	}
	if key == "registry" || key == "repository" {
		add("image", key)
	}
}

// usualNames renames the keys that some charts use in place of registry, repository and tag.
func (w *walker) usualNames(es entries, r role) entries {
	rename := func(from, to string) {
		if e := es.get(from); e.value.isScalar() && !es.has(to) {
			es = append(slices.Clip(es), e.as(to))
		}
	}
	if r == inImage && w.marker(es.get("version")).part == "" {
		rename("version", "tag")
	}
	if !es.has("tag") {
		return es
	}
	if !strings.Contains(es.text("repo"), "://") {
		rename("repo", "repository")
	}
	rename("hub", "registry")
	// Beside a repository, a name is the image's only if the repository is just a host.
	if repository := es.text("repository"); r == inImage && (repository == "" || isHost(repository)) {
		rename("name", "image")
	}
	return es
}
