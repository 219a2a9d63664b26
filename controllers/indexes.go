package controllers

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/image"
)

// The indexes over cached tracks.
const (
	// byImagePath finds tracks by their repository's path, without the host.
	byImagePath = "imagePath"
	// byGitRepository finds tracks by gitops.Identify of their URL.
	byGitRepository = "gitRepository"
	// byWantedWorkload finds tracks by the workloadID of an entry of their spec; a selector has the name "*".
	byWantedWorkload = "wantedWorkload"
	// byWorkload finds tracks by the workloadID of an entry of their status.
	byWorkload = "workload"
)

// workloadID names a workload within its namespace.
func workloadID(kind v1alpha1.WorkloadKind, name string) string { return string(kind) + "/" + name }

func indexTracks(ctx context.Context, indexer client.FieldIndexer) error {
	for name, keys := range map[string]func(*v1alpha1.ImageTrack) []string{
		byImagePath: func(track *v1alpha1.ImageTrack) []string {
			ref, _ := image.Parse(track.Spec.Image)
			return []string{ref.Repository.Path}
		},
		byGitRepository: gitRepositoryOf,
		byWantedWorkload: func(track *v1alpha1.ImageTrack) (ids []string) {
			for _, w := range track.Spec.Workloads {
				ids = append(ids, workloadID(w.Kind, cmp.Or(w.Name, "*")))
			}
			return ids
		},
		byWorkload: func(track *v1alpha1.ImageTrack) (ids []string) {
			for _, w := range track.Status.Workloads {
				ids = append(ids, workloadID(w.Kind, w.Name))
			}
			return ids
		},
	} {
		err := indexer.IndexField(ctx, &v1alpha1.ImageTrack{}, name, func(object client.Object) []string {
			if track, ok := object.(*v1alpha1.ImageTrack); ok {
				return keys(track)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
