package rollout

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"imagetrack.dev/imagetrack/internal/image"
)

// VolumeName is the name under which an image volume counts among the containers. No container can have it.
func VolumeName(volume string) string { return "volume/" + volume }

// addVolumes lists a pod's image volumes after its containers. A volume has no state of its own, so it takes
// that of a container that mounts it: what is in it can make that one crash, and the kubelet reports its pull there.
func (p *Pod) addVolumes(spec *corev1.PodSpec) {
	for _, volume := range spec.Volumes {
		if volume.Image == nil {
			continue
		}
		var state PodContainer
		for i, c := range slices.Concat(spec.InitContainers, spec.Containers) {
			mounts := slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume.Name })
			if own := p.Containers[i]; mounts && (state.Name == "" || state.Ready) && !pullsAnother(own, volume.Image.Reference) {
				state = own
			}
		}
		ref, _ := image.Parse(volume.Image.Reference) // An image that does not parse belongs to no track.
		state.Name, state.PullPolicy = VolumeName(volume.Name), volume.Image.PullPolicy
		state.Repository, state.Digest = ref.Repository, ref.Digest
		p.Containers = append(p.Containers, state)
	}
}

// pullsAnother reports whether a container waits for some other image than a volume's.
func pullsAnother(c PodContainer, reference string) bool {
	_, digest, _ := strings.Cut(reference, "@")
	pulls := strings.Contains(c.Waiting, "Image")
	return pulls && !strings.Contains(c.Message, reference) && (digest == "" || !strings.Contains(c.Message, digest))
}
