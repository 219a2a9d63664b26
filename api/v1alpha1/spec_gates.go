package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TagOrder says how tags that match a pattern are ranked.
//
// +kubebuilder:validation:Enum=Numerical;Alphabetical
type TagOrder string

// The tag orders.
const (
	OrderNumerical    TagOrder = "Numerical"
	OrderAlphabetical TagOrder = "Alphabetical"
)

// Select chooses the highest of a repository's tags.
//
// +kubebuilder:validation:XValidation:rule="has(self.semver) || has(self.pattern)",message="select needs semver, pattern or both"
// +kubebuilder:validation:XValidation:rule="!(has(self.semver) && has(self.order))",message="semver already orders the tags: remove order"
type Select struct {
	// Semver is a version range such as ">=1.4 <2". Pre-releases count only if
	// the range names one, as in ">=1.4.0-0".
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Semver string `json:"semver,omitempty"`

	// Pattern is a regular expression (RE2) that tags must match. Its group named
	// order, if it has one, is the part that is ranked.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Pattern string `json:"pattern,omitempty"`

	// Order ranks tags when there is no semver: Numerical or Alphabetical. The
	// highest wins. By default numbers rank as numbers, below any other text.
	// +optional
	Order TagOrder `json:"order,omitempty"`
}

// Gates are the checks that a new digest passes before it becomes the pin.
type Gates struct {
	// MinAge is how long ago the operator must first have seen the digest.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('0s')",message="write a duration such as 30s, 5m or 1h30m"
	MinAge *metav1.Duration `json:"minAge,omitempty"`

	// Platforms must all be in the image, each written OS/ARCH[/VARIANT].
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.all(p, p.matches('^[a-z0-9]+/[a-z0-9_]+(/[a-z0-9.]+)?$'))",message="write each platform as OS/ARCH or OS/ARCH/VARIANT, such as linux/arm64"
	Platforms []string `json:"platforms,omitempty"`

	// Signers are the accepted cosign signers. A signature by any one suffices.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Signers []Signer `json:"signers,omitempty"`

	// Windows are the times at which a new pin may be made. They never hold a rollback.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Windows []Window `json:"windows,omitempty"`

	// Approval makes each digest wait until the imagetrack.dev/approve annotation names it.
	// +optional
	Approval bool `json:"approval,omitempty"`
}

// Signer is a cosign public key or a keyless identity.
//
// +kubebuilder:validation:XValidation:rule="has(self.keySecretRef) != has(self.keyless)",message="a signer has either keySecretRef or keyless"
type Signer struct {
	// KeySecretRef names a Secret whose keys ending in .pub hold PEM public keys.
	// +optional
	KeySecretRef *SecretRef `json:"keySecretRef,omitempty"`

	// Keyless accepts a certificate issued to an identity.
	// +optional
	Keyless *Keyless `json:"keyless,omitempty"`
}

// Keyless is the identity in a Sigstore signing certificate.
//
// +kubebuilder:validation:XValidation:rule="has(self.subject) != has(self.subjectPattern)",message="keyless has either subject or subjectPattern"
type Keyless struct {
	// Issuer is the exact OIDC issuer.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Issuer string `json:"issuer"`

	// Subject is the exact subject, such as an email address or a workflow URL.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Subject string `json:"subject,omitempty"`

	// SubjectPattern is a regular expression (RE2) that the whole subject must match.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	SubjectPattern string `json:"subjectPattern,omitempty"`

	// TrustedRootSecretRef names a Secret with trusted_root.json. The default is
	// the public Sigstore instance.
	// +optional
	TrustedRootSecretRef *SecretRef `json:"trustedRootSecretRef,omitempty"`
}

// Window is a recurring span of time.
type Window struct {
	// Schedule is a five-field cron expression for when the window opens.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Schedule string `json:"schedule"`

	// Duration is how long the window stays open.
	// +required
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('0s')",message="write a duration such as 30s, 5m or 1h30m"
	Duration metav1.Duration `json:"duration"`

	// TimeZone is the schedule's IANA time zone. The default is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}
