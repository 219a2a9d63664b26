package controllers

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// Slim returns the cache's transform. Cached workloads only trigger passes and match
// tracks, so it keeps their labels, images, pull secrets and counts, and drops
// the rest. Never write a cached workload back.
func Slim() toolscache.TransformFunc {
	return func(object any) (any, error) {
		slim(object)
		return object, nil
	}
}

func slim(object any) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
		var kept map[string]string
		for key, value := range meta.GetAnnotations() {
			if strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") || key == v1alpha1.AnnotationRequestedAt {
				if kept == nil {
					kept = map[string]string{}
				}
				kept[key] = value
			}
		}
		meta.SetAnnotations(kept)
	}
	switch w := object.(type) {
	case *appsv1.Deployment:
		w.Spec = appsv1.DeploymentSpec{Template: slimTemplate(&w.Spec.Template)}
		w.Status.Conditions = nil
	case *appsv1.StatefulSet:
		w.Spec = appsv1.StatefulSetSpec{Template: slimTemplate(&w.Spec.Template)}
	case *appsv1.DaemonSet:
		w.Spec = appsv1.DaemonSetSpec{Template: slimTemplate(&w.Spec.Template)}
	case *batchv1.CronJob:
		template := slimTemplate(&w.Spec.JobTemplate.Spec.Template)
		w.Spec, w.Status = batchv1.CronJobSpec{}, batchv1.CronJobStatus{}
		w.Spec.JobTemplate.Spec.Template = template
	}
}

func slimTemplate(template *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	spec := &template.Spec
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{Name: c.Name, Image: c.Image}
		}
	}
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		InitContainers: spec.InitContainers, Containers: spec.Containers,
		ImagePullSecrets: spec.ImagePullSecrets, ServiceAccountName: spec.ServiceAccountName,
	}}
}
