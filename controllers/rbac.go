package controllers

// The rights that every reconciler needs. The role is generated from this package's markers.

// +kubebuilder:rbac:groups=imagetrack.dev,resources=imagetracks,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=imagetrack.dev,resources=imagetracks/status,verbs=update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create
// +kubebuilder:rbac:groups="",resources=secrets;serviceaccounts,verbs=get
