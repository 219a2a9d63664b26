package v1alpha1

// Annotations on a workload that a track patches. They stay when the track goes.
const (
	// AnnotationPins holds the last pins that the workload was given, and the digests that were rejected.
	AnnotationPins = "imagetrack.dev/pins"
	// AnnotationPrefixDeclared, followed by a container's name, holds the image that Helm last declared for it.
	AnnotationPrefixDeclared = "declared.imagetrack.dev/"
	// AnnotationPrefixKept, followed by a container's name, holds "PIN for IMAGE" once
	// the admission policy or the post-renderer has written a pin in place of Helm's image.
	AnnotationPrefixKept = "kept.imagetrack.dev/"
	// AnnotationPartitionDeclared marks a StatefulSet whose partition Helm was seen to reset.
	AnnotationPartitionDeclared = "imagetrack.dev/partition-declared"
)
