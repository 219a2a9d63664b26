package workload

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"imagetrack.dev/imagetrack/internal/rollout"
)

// Image is a place in a pod that names one: an init container, a container or an image volume.
type Image struct {
	// Name is the container's, or rollout.VolumeName of the volume's.
	Name       string
	Reference  *string
	PullPolicy *corev1.PullPolicy

	// The reference is the field of the item with this name in the list.
	list, item, field string
}

// Images returns the places in a pod that name an image. They point into spec.
func Images(spec *corev1.PodSpec) []Image {
	var all []Image
	for i, c := range Containers(spec) {
		list := "containers"
		if i < len(spec.InitContainers) {
			list = "initContainers"
		}
		all = append(all, Image{c.Name, &c.Image, &c.ImagePullPolicy, list, c.Name, "image"})
	}
	for _, v := range spec.Volumes {
		if v.Image != nil {
			all = append(all,
				Image{rollout.VolumeName(v.Name), &v.Image.Reference, &v.Image.PullPolicy, "volumes", v.Name, "image.reference"})
		}
	}
	return all
}

func (i Image) path(templatePath string) fieldpath.Path {
	item := fieldpath.PathElement{Key: fieldpath.KeyByFields("name", i.item)}
	return append(append(dotted(templatePath+".spec."+i.list), item), dotted(i.field)...)
}
