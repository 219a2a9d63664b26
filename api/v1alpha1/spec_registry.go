package v1alpha1

// CloudProvider names a cloud whose workload identity opens its registries.
//
// +kubebuilder:validation:Enum=aws;gcp;azure
type CloudProvider string

// The cloud providers.
const (
	ProviderAWS   CloudProvider = "aws"
	ProviderGCP   CloudProvider = "gcp"
	ProviderAzure CloudProvider = "azure"
)

// RegistryAccess holds the credentials and transport settings for one registry.
type RegistryAccess struct {
	// SecretRef names a pull secret (kubernetes.io/dockerconfigjson).
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`

	// CertSecretRef names a Secret with ca.crt for a private CA, and tls.crt and
	// tls.key for a client certificate.
	// +optional
	CertSecretRef *SecretRef `json:"certSecretRef,omitempty"`

	// Insecure allows plain HTTP.
	// +optional
	Insecure bool `json:"insecure,omitempty"`

	// Provider signs in with the operator's cloud identity: aws, gcp or azure.
	// The operator must run with --cloud-auth.
	// +optional
	Provider CloudProvider `json:"provider,omitempty"`
}

// Registry says how the operator reaches the image's registry. Without secretRef,
// serviceAccountName or provider, it uses the pull secrets of the track's
// workloads and of their ServiceAccounts.
type Registry struct {
	RegistryAccess `json:",inline"`

	// ServiceAccountName names a ServiceAccount whose pull secrets are used.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// Endpoint is the HOST[:PORT] at which the operator reaches the registry,
	// if nodes know it by another name.
	// +optional
	// +kubebuilder:validation:MaxLength=260
	// +kubebuilder:validation:XValidation:rule=`self.matches('^([a-zA-Z0-9][a-zA-Z0-9.-]*|\\[[0-9a-fA-F:]+\\])(:[0-9]+)?$')`,message="write endpoint as HOST or HOST:PORT, without a scheme or path; for plain HTTP set insecure"
	Endpoint string `json:"endpoint,omitempty"`
}

// Retention keeps pins pullable by giving them tags that registry clean-up respects.
type Retention struct {
	// Keep is how many earlier pins are kept besides those in use.
	// +optional
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9
	Keep *int32 `json:"keep,omitempty"`

	// Mirror also copies the kept digests to a second repository, and restores
	// from it one that vanishes.
	// +optional
	Mirror *Mirror `json:"mirror,omitempty"`
}

// KeepCount is Keep or its default.
func (r *Retention) KeepCount() int {
	if r.Keep == nil {
		return 3
	}
	return int(*r.Keep)
}

// Mirror is a second repository for retained digests.
type Mirror struct {
	// Repository is the mirror's name, without a tag.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="!self.contains('@') && !self.contains('://') && !self.matches(':[^/]*$')",message="write repository as HOST/REPOSITORY, without a scheme, tag or digest"
	Repository string `json:"repository"`

	RegistryAccess `json:",inline"`
}
