package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Phase is where a workload is on its way to the pin.
type Phase string

// The phases of a workload.
const (
	PhasePending    Phase = "Pending"
	PhasePrePulling Phase = "PrePulling"
	PhaseRolling    Phase = "Rolling"
	PhaseHealthy    Phase = "Healthy"
	PhaseFailed     Phase = "Failed"
)

// WorkloadStatus is one workload and its rollout.
type WorkloadStatus struct {
	// Kind is the workload's kind.
	Kind WorkloadKind `json:"kind"`
	// Name is the workload's name.
	Name string `json:"name"`
	// Digest is the digest that the pod template holds.
	// +optional
	Digest Digest `json:"digest,omitempty"`
	// Prepared is the digest that it is safe to deliver to this workload.
	// +optional
	Prepared Digest `json:"prepared,omitempty"`
	// Running lists other digests of the image that its pods still run.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=4
	Running []Digest `json:"running,omitempty"`
	// Phase is Pending, PrePulling, Rolling, Healthy or Failed.
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// Reason is set when something is broken, and becomes the reason of Ready.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message says what the rollout waits for, or what is broken and how to mend it.
	// +optional
	Message string `json:"message,omitempty"`
	// Updated is how many pods are on the template's revision.
	// +optional
	Updated int32 `json:"updated"`
	// Ready is how many pods are Ready.
	// +optional
	Ready int32 `json:"ready"`
	// Replicas is how many pods there should be.
	// +optional
	Replicas int32 `json:"replicas"`
	// Since is when the current rollout began.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// Repinned are the recent times at which the pin was removed and put back.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Repinned []metav1.Time `json:"repinned,omitempty"`
	// NodeCache is set when the workload's pods contact the registry at every start.
	// +optional
	NodeCache *Finding `json:"nodeCache,omitempty"`
}

// Finding is a reason with its explanation.
type Finding struct {
	// Reason is one word in CamelCase.
	Reason string `json:"reason"`
	// Message gives the cause and the remedy.
	Message string `json:"message"`
}
