package controllers

import (
	"hash/maphash"
	"slices"
	"sync"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// recentTexts lets equal strings share their bytes. It is a table of fixed size
// in which a new string takes the place of an old one.
type recentTexts struct {
	mutex sync.Mutex
	seed  maphash.Seed
	table [1024]string
}

func share[Text ~string](recent *recentTexts, texts ...*Text) {
	for _, text := range texts {
		if known := &recent.table[maphash.String(recent.seed, string(*text))%uint64(len(recent.table))]; *known == string(*text) {
			*text = Text(*known)
		} else {
			*known = string(*text)
		}
	}
}

// compact makes a decoded track smaller and leaves it equal. Most of its
// text is repeated, either within it or from one track to the next, and the
// decoder leaves spare room in lists.
func (r *recentTexts) compact(track *v1alpha1.ImageTrack) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	status := &track.Status
	status.Conditions, status.History = slices.Clone(status.Conditions), slices.Clone(status.History)

	share(r, &track.APIVersion, &track.Kind, &track.Namespace, &track.Spec.Image, &status.Image)
	if git := track.Spec.Git; git != nil {
		share(r, &git.URL, &git.Branch)
	}
	for i := range status.Conditions {
		c := &status.Conditions[i]
		share(r, &c.Type, &c.Reason, &c.Message)
		share(r, &c.Status)
	}
	if latest := status.Latest; latest != nil {
		share(r, &latest.Digest)
	}
	if pin := status.Pin; pin != nil {
		share(r, &pin.Digest)
		r.compactBuild(&pin.Build)
	}
	for i := range status.History {
		entry := &status.History[i]
		share(r, &entry.Tag)
		share(r, &entry.Digest)
		share(r, &entry.Outcome)
		r.compactBuild(&entry.Build)
	}
	if git := status.Git; git != nil {
		share(r, &git.Branch, &git.Commit)
		share(r, &git.Digest)
	}
	for i := range status.Workloads {
		share(r, &status.Workloads[i].Digest, &status.Workloads[i].Prepared)
	}
}

func (r *recentTexts) compactBuild(build *v1alpha1.Build) {
	share(r, &build.Version, &build.Revision, &build.Source)
	build.Platforms = slices.Clone(build.Platforms)
	for i := range build.Platforms {
		share(r, &build.Platforms[i])
	}
}
