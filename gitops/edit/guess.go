package edit

import (
	"iter"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/image"
)

// guesses tells which images an unreadable text names, so that the fault is
// reported to their tracks and to no others.
func guesses(text, message string) []leftAlone {
	text = strings.ReplaceAll(text, `\/`, "/")
	var found []leftAlone
	type identity struct {
		repository image.Repository
		policy     string
		guessed    bool
	}
	seen := map[identity]bool{}
	lines := lineCounter{text: text}
	add := func(offset int, id identity) {
		if !seen[id] {
			seen[id] = true
			place := Place{Line: lines.at(offset), Ref: detach(image.Ref{Repository: id.repository}), Policy: strings.Clone(id.policy)}
			found = append(found, leftAlone{Place: place, message: message, guessed: id.guessed})
		}
	}
	registries := registriesIn(text)
	for w := range words(text) {
		if w.key == "imagepolicy" {
			policy, _ := splitPolicy(w.text)
			add(w.offset, identity{policy: policy})
		}
		keyed := isImageKey(w.key) || w.key == "repository" || w.key == "newName" || strings.EqualFold(w.key, "from")
		if !keyed && !strings.ContainsAny(w.text, "/:@") {
			continue
		}
		ref, ok := parseRef(strings.TrimPrefix(w.text, dockerScheme))
		if !ok {
			continue
		}
		add(w.offset, identity{repository: ref.Repository, guessed: !keyed || ref.Tag == "" && !strings.Contains(w.text, "/")})
		for _, registry := range registries {
			if repo, err := image.ParseRepository(registry + "/" + ref.Name); keyed && err == nil {
				add(w.offset, identity{repository: repo, guessed: true})
			}
		}
	}
	return found
}

// registriesIn returns the first few values of registry keys.
func registriesIn(text string) []string {
	var registries []string
	if !strings.Contains(text, "registry") {
		return nil
	}
	for w := range words(text) {
		if w.key == "registry" && len(registries) < 8 && !slices.Contains(registries, w.text) {
			registries = append(registries, w.text)
		}
	}
	return registries
}

// word is a run of the characters of a reference; key is the one before it.
type word struct {
	key, text string
	offset    int
}

func words(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		key, start := "", 0
		for i := 0; i <= len(text); i++ {
			if i < len(text) && inReference(text[i]) {
				continue
			}
			if run := strings.Trim(text[start:i], ":/"); run != "" {
				if !yield(word{key, run, start}) {
					return
				}
				key = run
			}
			start = i + 1
		}
	}
}

func inReference(c byte) bool {
	return inSegment(c) || 'A' <= c && c <= 'Z' || c == '/' || c == ':' || c == '@'
}
