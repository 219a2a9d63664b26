package edit

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/image"
)

func isTagKey(key string) bool { return key == "tag" || key == "newTag" }

// isPartKey reports whether a key holds only a part of a reference.
func isPartKey(key string) bool {
	return isTagKey(key) || slices.Contains([]string{"registry", "repository", "name", "newName", "digest", "sha"}, key)
}

// splits drafts the references that Helm values or a kustomize image spread over a
// mapping's keys. It returns the values that it accounts for.
func (w *walker) splits(mapping *node, es entries, at position) map[*node]bool {
	var parts map[*node]bool
	for stem, group := range w.groups(es, at.role) {
		for _, part := range w.split(mapping, stem, group, at) {
			if parts == nil {
				parts = map[*node]bool{}
			}
			parts[part] = true
		}
	}
	return parts
}

// split drafts one group of keys.
func (w *walker) split(mapping *node, stem string, es entries, at position) []*node {
	tag, digest := cmp.Or(es.get("newTag"), es.get("tag")), digestEntry(es)
	var name string
	var nameEntries []entry
	if tag.name() != "newTag" {
		name, nameEntries = helmName(es)
	}
	setting := w.setting(stem, es, name, nameEntries)
	if at.role == inImages && tag.name() != "tag" && name == "" {
		name, nameEntries = kustomizeName(es)
	}
	if tag.value == nil && digest.value == nil || tag.value != nil && !tag.value.isScalar() || at.role == inLabels {
		return nil
	}
	m := w.marker(tag).or(w.marker(digest))
	d := &draft{site: &site{}, tagNode: tag.value, digestNode: digest.value}
	if m.part != partName {
		d.Policy = m.policy
	}
	d.Ref, _ = parseRef(cmp.Or(m.repository.Name, name))
	named := d.Ref.Name != "" && d.Ref.Name == d.Ref.String()
	ignored := m.ignore || at.ignored || slices.ContainsFunc(nameEntries, func(e entry) bool { return w.marker(e).ignore })
	if !named {
		d.Ref = image.Ref{}
	}
	d.context = w.contextOfParts(d.site, setting, es, m)
	d.unnamed = !named && name == "" && d.Policy == "" && setting != nil && setting.Parameter
	if ignored || !named && d.Policy == "" && !d.unnamed || tag.value == nil && d.Policy == "" && digest.value.scalar() == "" {
		// These values serve an image that is not ours to edit, unless they only wait to be merged.
		for _, e := range []entry{tag, digest} {
			if e.value != nil && (ignored || e.merged && !mapping.anchored || name != "") {
				freeze(e.value)
			}
		}
		return nil
	}
	parts := []*node{tag.value, digest.value}
	for _, e := range nameEntries {
		if named {
			parts = append(parts, e.value)
			d.nameNodes = append(d.nameNodes, e.value)
			w.silence(e.value.resolve())
		}
	}
	w.addMarkedName(d, es)
	w.draft(d)
	return parts
}

// helmName joins registry, repository and image. The result need not be valid.
func helmName(es entries) (string, []entry) {
	var parts []string
	var used []entry
	for _, key := range []string{"registry", "repository", "image"} {
		e := es.get(key)
		text := strings.TrimSuffix(e.value.scalar(), "/")
		if text == "" {
			continue
		}
		if n := len(used); key == "image" && n > 0 && used[n-1].name() == "repository" {
			// Beside repository, image is the name's last segment or the whole name.
			if _, err := image.ParseRepository(text); err != nil {
				continue
			} else if strings.Contains(text, "/") && (!isHost(parts[n-1]) || isHost(strings.Split(text, "/")[0])) ||
				strings.Contains(parts[n-1], "://") {
				parts, used = parts[:n-1], used[:n-1]
			}
		}
		parts, used = append(parts, text), append(used, e)
	}
	if len(used) == 0 || used[len(used)-1].name() == "registry" {
		return "", nil
	}
	return strings.Join(parts, "/"), used
}

func isHost(name string) bool { return strings.Contains(name, ".") && !strings.Contains(name, "/") }

func kustomizeName(es entries) (string, []entry) {
	name := cmp.Or(es.text("newName"), es.text("name"))
	if ref, ok := parseRef(name); ok {
		name = ref.Name
	}
	used := slices.DeleteFunc([]entry{es.get("name"), es.get("newName")}, func(e entry) bool { return e.value == nil })
	return name, used
}

// digestEntry returns the key that takes the digest. A sha key counts only once
// it holds one, since it may as well be meant for a commit.
func digestEntry(es entries) entry {
	digest := es.get("digest")
	for _, e := range es {
		if digest.value == nil && slices.Contains(digestKeys, e.name()) {
			if held, _ := parseDigest(e.value.scalar()); held != "" {
				return e
			}
		}
	}
	if !digest.value.isScalar() {
		return entry{}
	}
	return digest
}

func parseDigest(text string) (digest image.Digest, bareHex bool) {
	// Most texts are far too short, and the error of a failed parse is costly.
	if len(text) < 2*sha256.Size || len(text) > maxReference {
		return "", false
	}
	if digest, err := image.ParseDigest("sha256:" + text); err == nil {
		return digest, true
	}
	digest, _ = image.ParseDigest(text)
	return digest, false
}

// isMarkedTag reports whether a marker says that the entry holds a tag.
func isMarkedTag(e entry, m marker) bool {
	tag, _, _ := strings.Cut(e.value.scalar(), "@")
	byRepository := m.repository.Name != "" && !strings.ContainsAny(tag, ":/")
	return (m.part == partTag || byRepository) && (!e.value.flow || strings.HasSuffix(strings.ToLower(e.name()), "tag"))
}

// markedParts drafts the tags and digests that only a marker identifies.
func (w *walker) markedParts(es entries, taken map[*node]bool, r role) {
	if len(w.markers.lines) == 0 {
		return
	}
	variable := strings.ToLower(es.text("name"))
	for _, e := range es {
		m := w.marker(e)
		if m.ignore || !e.value.isScalar() || taken[e.value] {
			continue
		}
		d := &draft{site: &site{Place: Place{Ref: m.repository, Policy: m.policy}}}
		switch {
		case isMarkedTag(e, m) && (e.value.aliases == 0 || m.repository.Name != "" || r == inLabels):
			d.tagNode = e.value
			// Flux users also mark version labels and chart versions, which a digest would break.
			key := strings.ToLower(e.written())
			if key == "value" {
				key = variable
			}
			d.tagOnly = !m.pin && !strings.Contains(e.value.scalar(), "@") &&
				(r == inLabels || !strings.Contains(key, "tag") && !strings.Contains(key, "image"))
		case m.part == partDigest && !e.value.flow:
			d.digestNode = e.value
		default:
			continue
		}
		w.draft(d)
	}
}

// addMarkedName lets a Flux name marker beside the tag supply and receive the name.
func (w *walker) addMarkedName(d *draft, es entries) {
	if d.Policy == "" {
		return
	}
	for _, e := range es {
		if m := w.marker(e); m.part == partName && m.policy == d.Policy && e.value.isScalar() && !e.value.flow {
			if ref, ok := parseRef(e.value.scalar()); ok && (d.Ref.Name == "" || d.Ref.Name == ref.Name) {
				d.Ref, d.name = ref.With("", ""), &e.value.resolve().value
			}
		}
	}
}
