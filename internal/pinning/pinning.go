// Package pinning pins the references in a working copy.
package pinning

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"imagetrack.dev/imagetrack/gitops/edit"
	"imagetrack.dev/imagetrack/internal/checkout"
	"imagetrack.dev/imagetrack/internal/image"
)

// Options say what to pin. With neither Set nor Images, that is every image.
type Options struct {
	Paths []string
	// Files are pinned besides those at Paths.
	Files []checkout.File
	// Set are pins that need no look-up.
	Set []image.Ref
	// Images are looked up. One without a tag stands for each of its tags in the files.
	Images []image.Ref
	// DryRun writes nothing, and Diff adds a diff of each file to the report.
	DryRun, Diff bool
	Resolve      func(context.Context, image.Ref) (image.Digest, error)
	// Progress is told of each finished look-up, one call at a time.
	Progress func(done, total int)
}

func (o Options) everything() bool { return len(o.Set)+len(o.Images) == 0 }

// Report is what a run did, or would do.
type Report struct {
	Changes []Change  `json:"changes"`
	Skipped []Problem `json:"skipped"`
	Errors  []Problem `json:"errors"`
	// Mentions are references to the images in a form that is not edited.
	Mentions []Problem `json:"mentions,omitempty"`
	// Unmatched are the given images that no file refers to.
	Unmatched []string `json:"unmatched,omitempty"`
	Diff      string   `json:"diff,omitempty"`
}

// Change is one pinned reference.
type Change struct {
	File      string       `json:"file"`
	Line      int          `json:"line"`
	Image     string       `json:"image"`
	OldDigest image.Digest `json:"oldDigest,omitempty"`
	NewDigest image.Digest `json:"newDigest"`
}

// Problem is a place that was left alone, or an error.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Image   string `json:"image,omitempty"`
	Message string `json:"message"`
}

// Run pins the files. A file or an image that fails is reported, and the others finish.
func Run(ctx context.Context, o Options) Report {
	// Parsing makes much garbage and keeps little, so the collector would run all the
	// time. Memory that is never touched spaces its runs out, and costs no pages.
	defer runtime.KeepAlive(make([]byte, 64<<20))
	report := Report{Changes: []Change{}, Skipped: []Problem{}, Errors: []Problem{}}
	files, errs := checkout.List(o.Paths, edit.Searches)
	files = append(files, o.Files...)
	for _, err := range errs {
		report.Errors = append(report.Errors, Problem{Message: err.Error()})
	}
	r := run{Options: o}
	if !o.everything() {
		var repositories []image.Repository
		for _, ref := range slices.Concat(o.Set, o.Images) {
			repositories = append(repositories, ref.Repository)
		}
		r.screen = new(edit.NewScreen(repositories))
	}
	for _, ref := range o.Set {
		r.targets = append(r.targets, edit.Target{Repository: ref.Repository, Tag: ref.Tag, Digest: ref.Digest})
	}
	if len(o.Set) == 0 || len(o.Images) > 0 {
		files = r.lookUp(ctx, files, &report)
	}
	matched := map[image.Ref]bool{}
	var diffs []byte
	for _, outcome := range inParallel(ctx, runtime.GOMAXPROCS(0)*2, files, r.pinFile) {
		report.Changes = append(report.Changes, outcome.Changes...)
		report.Skipped = append(report.Skipped, outcome.Skipped...)
		report.Errors = append(report.Errors, outcome.Errors...)
		report.Mentions = append(report.Mentions, outcome.Mentions...)
		diffs = append(diffs, outcome.Diff...)
		for _, ref := range outcome.found {
			matched[image.Ref{Repository: ref.Repository, Tag: ref.Tag}] = true
			matched[image.Ref{Repository: ref.Repository}] = true
		}
	}
	report.Diff = string(diffs)
	// Several files can point to one that overrides them.
	slices.SortStableFunc(report.Mentions, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	report.Mentions = slices.CompactFunc(report.Mentions, func(a, b Problem) bool {
		return a.File == b.File && a.Line == b.Line && a.Image == b.Image
	})
	if ctx.Err() != nil {
		report.Errors = append(report.Errors,
			Problem{Message: "interrupted: each file is either pinned or unchanged; run the command again"})
		return report
	}
	for _, ref := range slices.Concat(o.Set, o.Images) {
		if !matched[image.Ref{Repository: ref.Repository, Tag: ref.Tag}] && len(report.Skipped) == 0 {
			report.Unmatched = append(report.Unmatched, ref.With(ref.Tag, "").String())
		}
	}
	return report
}

type run struct {
	Options
	// screen is nil when every image is wanted.
	screen  *edit.Screen
	targets []edit.Target
}

// inParallel returns do's result for each item, and the zero value for those that an ended context leaves out.
func inParallel[In, Out any](ctx context.Context, workers int, items []In, do func(In) Out) []Out {
	results := make([]Out, len(items))
	var group sync.WaitGroup
	var next atomic.Int64
	// Neighbours go to one worker, since writers in one folder wait for each other.
	batch := max(1, len(items)/(16*workers))
	// Lasting workers grow their stacks once, which a goroutine for each file would do again.
	for range workers {
		group.Go(func() {
			for ctx.Err() == nil {
				start := int(next.Add(1)-1) * batch
				if start >= len(items) {
					return
				}
				for i := start; i < min(start+batch, len(items)) && ctx.Err() == nil; i++ {
					results[i] = do(items[i])
				}
			}
		})
	}
	group.Wait()
	return results
}
