package receiver

import (
	"slices"
	"strings"

	"imagetrack.dev/imagetrack/internal/image"
)

// Push is a hint that a tag has moved. An empty Host or Tag stands for any.
type Push struct{ Host, Path, Tag string }

// pushTo reads a full name such as ghcr.io/Owner/app:dev, as senders write it.
func pushTo(name string) (Push, bool) {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "https://"), "http://")
	name, _, _ = strings.Cut(name, "@")
	var tag string
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		name, tag = name[:colon], name[colon+1:]
	}
	repository, err := image.ParseRepository(strings.ToLower(name))
	return Push{repository.Host, repository.Path, tag}, err == nil
}

// pushAt is for senders that do not know the host by which others reach them.
func pushAt(path, tag string) (Push, bool) {
	repository, err := image.ParseRepository("any.invalid/" + strings.ToLower(path))
	return Push{Path: repository.Path, Tag: tag}, err == nil
}

// matters reports whether a track could follow the tag. Retention's own pushes
// would otherwise cause polls.
func (p Push) matters() bool {
	return p.Tag == "" || image.ValidTag(p.Tag) && !strings.HasPrefix(p.Tag, image.RetentionTagPrefix)
}

// pushes collects distinct pushes that matter.
type pushes []Push

func (list *pushes) add(p Push, valid bool) {
	if !valid || !p.matters() {
		return
	}
	// A signature may be what a track of any tag is waiting for.
	if strings.HasPrefix(p.Tag, "sha256-") {
		p.Tag = ""
	}
	if len(*list) < maxPushes && !slices.Contains(*list, p) {
		*list = append(*list, p)
	}
}
