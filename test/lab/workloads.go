package lab

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// Track returns a track that polls a plain HTTP registry every second, and has
// no destination yet.
func Track(name, image string) *v1alpha1.ImageTrack {
	return &v1alpha1.ImageTrack{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: v1alpha1.ImageTrackSpec{
			Image:    image,
			Interval: &metav1.Duration{Duration: time.Second},
			Registry: &v1alpha1.Registry{RegistryAccess: v1alpha1.RegistryAccess{Insecure: true}},
		},
	}
}

// PodTemplate returns a template labelled app=NAME, with one container, "app",
// whose readiness probe suits a runnable [Image].
func PodTemplate(name, image string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}},
		Spec: corev1.PodSpec{
			TerminationGracePeriodSeconds: new(int64(1)),
			AutomountServiceAccountToken:  new(false),
			Containers: []corev1.Container{{
				Name:  "app",
				Image: image,
				ReadinessProbe: &corev1.Probe{
					ProbeHandler:   corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(8080)}},
					PeriodSeconds:  1,
					TimeoutSeconds: 10,
				},
			}},
		},
	}
}

// Deployment returns a Deployment of PodTemplate.
func Deployment(name, image string, replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: labelled(name),
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector(name), Template: PodTemplate(name, image)},
	}
}

// StatefulSet returns a StatefulSet of PodTemplate.
func StatefulSet(name, image string, replicas int32) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"},
		ObjectMeta: labelled(name),
		Spec: appsv1.StatefulSetSpec{
			ServiceName: name, Replicas: &replicas, Selector: selector(name), Template: PodTemplate(name, image),
		},
	}
}

// DaemonSet returns a DaemonSet of PodTemplate.
func DaemonSet(name, image string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"},
		ObjectMeta: labelled(name),
		Spec:       appsv1.DaemonSetSpec{Selector: selector(name), Template: PodTemplate(name, image)},
	}
}

// CronJob returns a CronJob of PodTemplate that runs once in four years.
func CronJob(name, image string) *batchv1.CronJob {
	template := PodTemplate(name, image)
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.CronJob{
		TypeMeta:   metav1.TypeMeta{APIVersion: "batch/v1", Kind: "CronJob"},
		ObjectMeta: labelled(name),
		Spec: batchv1.CronJobSpec{
			Schedule: "0 0 29 2 *", JobTemplate: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: template}},
		},
	}
}

// PodReady reports whether the pod is Ready and not terminating.
func PodReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func labelled(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}
}

func selector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}
