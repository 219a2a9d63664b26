package pinning

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/checkout"
	"imagetrack.dev/imagetrack/internal/image"
)

const concurrentLookUps = 16

// sighting is an image and the first place that refers to it.
type sighting struct {
	edit.Place
	file string
}

type scanned struct {
	index edit.Index
	// concerned is false for a file that needs no second reading.
	concerned bool
}

// lookUp adds a target for each wanted image in the files, and returns the files
// that are worth reading again. They are read again so that what a person saves
// during the look-ups is not overwritten.
func (r *run) lookUp(ctx context.Context, files []checkout.File, report *Report) []checkout.File {
	scans := inParallel(ctx, runtime.GOMAXPROCS(0), files, func(file checkout.File) scanned {
		data, err := r.read(file)
		index, reviewErr := file.Tree.Editor.Review(file.Name, edit.Scan(file.Name, data))
		return scanned{index, err != nil || reviewErr != nil || len(index.Repositories())+len(index.AllSkipped()) > 0}
	})
	var concerned []checkout.File
	var sightings []sighting
	for i, scan := range scans {
		if scan.concerned {
			concerned = append(concerned, files[i])
		}
		for _, place := range scan.index.Places {
			sightings = append(sightings, sighting{place, files[i].Path})
		}
	}
	wanted, guards := r.wanted(sightings)
	r.targets = append(r.targets, guards...)
	for i, answer := range r.resolve(ctx, wanted) {
		s := wanted[i]
		if answer.err != nil && ctx.Err() == nil {
			report.Errors = append(report.Errors, Problem{s.file, s.Line, s.Ref.With(s.Ref.Tag, "").String(), answer.err.Error()})
		}
		r.targets = append(r.targets, edit.Target{Repository: s.Ref.Repository, Tag: s.Ref.Tag, Digest: answer.digest})
	}
	// What is left alone is reported also for an image that has no other place.
	for _, ref := range r.Images {
		anyTag := func(string) bool { return ref.Tag == "" }
		r.targets = append(r.targets, edit.Target{Repository: ref.Repository, Tag: ref.Tag, Follows: anyTag})
	}
	return concerned
}

// wanted returns the images to look up, each once. The guards have no tag, and
// keep a marked reference without one from taking any of several.
func (r *run) wanted(sightings []sighting) (wanted []sighting, guards []edit.Target) {
	seen := map[image.Ref]bool{}
	for _, ref := range r.Set {
		seen[image.Ref{Repository: ref.Repository, Tag: ref.Tag}] = true
	}
	tags := map[image.Repository]int{}
	var tagless []image.Repository
	for _, s := range sightings {
		i := slices.IndexFunc(r.Images, func(ref image.Ref) bool {
			return ref.Repository == s.Ref.Repository && (ref.Tag == "" || s.Ref.Tag == "" || ref.Tag == s.Ref.Tag)
		})
		if s.Ref.Name == "" || i < 0 && !r.everything() || s.Ref.Tag == "" && s.Policy != "" {
			continue
		}
		if s.Ref.Tag == "" && i >= 0 {
			s.Ref.Tag = r.Images[i].Tag
		}
		key := image.Ref{Repository: s.Ref.Repository, Tag: s.Ref.Tag}
		switch {
		case seen[key]:
		case key.Tag == "":
			tagless = append(tagless, key.Repository)
		default:
			wanted = append(wanted, s)
			tags[key.Repository]++
		}
		seen[key] = true
	}
	for _, repository := range tagless {
		if tags[repository] != 1 {
			guards = append(guards, edit.Target{Repository: repository})
		}
	}
	return wanted, guards
}

type answer struct {
	digest image.Digest
	err    error
}

func (r *run) resolve(ctx context.Context, wanted []sighting) []answer {
	var mutex sync.Mutex
	done := 0
	if len(wanted) > 0 {
		r.Progress(done, len(wanted))
	}
	return inParallel(ctx, concurrentLookUps, wanted, func(s sighting) answer {
		digest, err := r.Resolve(ctx, s.Ref)
		mutex.Lock()
		defer mutex.Unlock()
		done++
		r.Progress(done, len(wanted))
		return answer{digest, err}
	})
}
