// Package workload reads a workload and its pods from the API server, and
// carries out the steps that package rollout decides on.
package workload

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"imagetrack.dev/imagetrack/api/v1alpha1"
)

// kinds has all that differs between the kinds of workload.
var kinds = []kind{
	row[appsv1.DeploymentList](v1alpha1.KindDeployment, "deploy", func(d *appsv1.Deployment) parts {
		return parts{&d.ObjectMeta, &d.Spec.Template, "spec.template", d.Spec.Selector, deployment{d}}
	}),
	row[appsv1.StatefulSetList](v1alpha1.KindStatefulSet, "sts", func(s *appsv1.StatefulSet) parts {
		return parts{&s.ObjectMeta, &s.Spec.Template, "spec.template", s.Spec.Selector, statefulSet{s}}
	}),
	row[appsv1.DaemonSetList](v1alpha1.KindDaemonSet, "ds", func(d *appsv1.DaemonSet) parts {
		return parts{&d.ObjectMeta, &d.Spec.Template, "spec.template", d.Spec.Selector, daemonSet{d}}
	}),
	row[batchv1.CronJobList](v1alpha1.KindCronJob, "cj", func(c *batchv1.CronJob) parts {
		return parts{&c.ObjectMeta, &c.Spec.JobTemplate.Spec.Template, "spec.jobTemplate.spec.template", nil, nil}
	}),
}

type kind struct {
	name v1alpha1.WorkloadKind
	// short is kubectl's abbreviation.
	short   string
	new     func() client.Object
	newList func() client.ObjectList
	// open reports false for an object of another kind.
	open func(client.Object) (parts, bool)
}

// parts are the places in one workload that depend on its kind.
type parts struct {
	meta         *metav1.ObjectMeta
	template     *corev1.PodTemplateSpec
	templatePath string
	// selector and strategy are nil if it has no pods of its own.
	selector *metav1.LabelSelector
	strategy strategy
}

func row[List, Item any, L interface {
	*List
	client.ObjectList
}, I interface {
	*Item
	client.Object
}](name v1alpha1.WorkloadKind, short string, open func(I) parts) kind {
	return kind{
		name: name, short: short,
		new:     func() client.Object { return I(new(Item)) },
		newList: func() client.ObjectList { return L(new(List)) },
		open: func(object client.Object) (parts, bool) {
			if typed, ok := object.(I); ok {
				return open(typed), true
			}
			return parts{}, false
		},
	}
}

func kindNamed(name v1alpha1.WorkloadKind) *kind {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == name }); i >= 0 {
		return &kinds[i]
	}
	return nil
}

// open returns a nil kind for an object that is no workload.
func open(object client.Object) (*kind, parts) {
	for i := range kinds {
		if found, ok := kinds[i].open(object); ok {
			return &kinds[i], found
		}
	}
	return nil, parts{}
}

// Key names a workload.
type Key struct {
	Namespace string
	Kind      v1alpha1.WorkloadKind
	Name      string
}

func (k Key) String() string { return string(k.Kind) + "/" + k.Name }

// Kinds lists the kinds of workload.
func Kinds() (names []v1alpha1.WorkloadKind) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// Short is kubectl's abbreviation for one of Kinds.
func Short(name v1alpha1.WorkloadKind) string { return kindNamed(name).short }

// New returns an empty object of a kind, or nil if that is no kind of workload.
func New(name v1alpha1.WorkloadKind) client.Object {
	if k := kindNamed(name); k != nil {
		return k.new()
	}
	return nil
}

// List returns the workloads of one of Kinds, in the order of their namespaces and names.
func List(ctx context.Context, reader client.Reader, name v1alpha1.WorkloadKind, options ...client.ListOption) ([]client.Object, error) {
	list := kindNamed(name).newList()
	if err := reader.List(ctx, list, options...); err != nil {
		return nil, err
	}
	var all []client.Object
	err := apimeta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(client.Object); ok {
			all = append(all, object)
		}
		return nil
	})
	slices.SortFunc(all, func(a, b client.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return all, err
}

// Template returns a workload's pod template, or nil for any other object.
func Template(object client.Object) *corev1.PodTemplateSpec {
	_, found := open(object)
	return found.template
}

// Slim returns what a cache needs of a workload: its metadata, images and pull secrets.
// Never write that back. Any other object is returned as it is.
func Slim(object client.Object) client.Object {
	k, whole := open(object)
	if k == nil {
		return object
	}
	slim := k.new()
	kept, _ := k.open(slim)
	spec := &whole.template.Spec
	for _, c := range Containers(spec) {
		*c = corev1.Container{Name: c.Name, Image: c.Image}
	}
	var volumes []corev1.Volume
	for _, volume := range spec.Volumes {
		if volume.Image != nil {
			volumes = append(volumes, volume)
		}
	}
	*kept.meta = *whole.meta
	kept.template.Spec = corev1.PodSpec{
		InitContainers: spec.InitContainers, Containers: spec.Containers, Volumes: volumes,
		ImagePullSecrets: spec.ImagePullSecrets, ServiceAccountName: spec.ServiceAccountName,
	}
	return slim
}
