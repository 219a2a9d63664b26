// Package v1alpha1 holds the ImageTrack API.
//
// +kubebuilder:object:generate=true
// +groupName=imagetrack.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "imagetrack.dev", Version: "v1alpha1"}

// AddToScheme registers the API's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ImageTrack{}, &ImageTrackList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
