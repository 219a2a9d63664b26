package controllers

import (
	"strings"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
	"imagetrack.dev/imagetrack/internal/ledger"
	"imagetrack.dev/imagetrack/internal/workload"
)

// Slim returns the cache's transform, which drops what no reconciler reads from the cache.
func Slim() toolscache.TransformFunc {
	return func(item any) (any, error) {
		object, ok := item.(client.Object)
		if !ok {
			return item, nil
		}
		object.SetManagedFields(nil)
		object.SetAnnotations(ourAnnotations(object))
		return workload.Slim(object), nil
	}
}

func ourAnnotations(object client.Object) (kept map[string]string) {
	for key, value := range object.GetAnnotations() {
		ours := strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") && key != v1alpha1.AnnotationPins
		if ours || key == v1alpha1.AnnotationRequestedAt || key == ledger.AnnotationArgoCD {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = value
		}
	}
	return kept
}
