package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// MaxOverruled is the bound of status.overruled.
	MaxOverruled = 32

	defaultCheckInterval = 10 * time.Second
	defaultCheckFailures = 3
)

// Check is a test that each step of a rollout must pass.
//
// +kubebuilder:validation:XValidation:rule="has(self.prometheus) != has(self.job)",message="a check has either prometheus or job"
type Check struct {
	// Name names the check in status and in messages.
	// +required
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Prometheus holds a query's result within bounds.
	// +optional
	Prometheus *PrometheusCheck `json:"prometheus,omitempty"`

	// Job runs a test once for each pin.
	// +optional
	Job *JobCheck `json:"job,omitempty"`
}

// PrometheusCheck holds a query's result within bounds.
//
// +kubebuilder:validation:XValidation:rule="has(self.min) || has(self.max)",message="a query needs min, max or both"
// +kubebuilder:validation:XValidation:rule="!has(self.min) || !has(self.max) || double(self.min) <= double(self.max)",message="min must not be above max"
type PrometheusCheck struct {
	// URL is the server's address, without /api/v1.
	// +required
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule=`self.matches('^https?://[^/@?#\\s]+(/[^?#\\s]*)?$') && !self.matches('/api/v1(/query)?/?$')`,message="write url as http[s]://HOST[:PORT][/PATH], without credentials or /api/v1"
	URL string `json:"url"`

	// Query is PromQL that gives a scalar or a vector. In it, $pods is a pattern of
	// the pods that run the new pin; there are also $namespace and $workload.
	// +required
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule=`self.matches('\\S')`,message="query must not be empty"
	// +kubebuilder:validation:XValidation:rule=`self.contains('label_replace') || !self.replace('$pods', '').replace('$namespace', '').replace('$workload', '').matches('[$][a-zA-Z_{]')`,message="the variables of a query are $pods, $namespace and $workload"
	Query string `json:"query"`

	// Min is the lowest value that passes, as a number in quotes.
	// +optional
	Min Bound `json:"min,omitempty"`
	// Max is the highest value that passes, as a number in quotes.
	// +optional
	Max Bound `json:"max,omitempty"`

	// Interval is the time between two samples. At least 1s.
	// +optional
	// +kubebuilder:default="10s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="interval must be a duration of at least 1s, such as 10s or 1m"
	Interval *metav1.Duration `json:"interval,omitempty"`

	// Failures is how many bad samples in a row fail the check.
	// +optional
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Failures *int32 `json:"failures,omitempty"`

	// SecretRef names a Secret with bearerToken, or username and password, and with
	// ca.crt, tls.crt and tls.key if the server needs them.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// SampleInterval is Interval or its default.
func (c *PrometheusCheck) SampleInterval() time.Duration {
	return durationOr(c.Interval, defaultCheckInterval)
}

// FailureCount is Failures or its default.
func (c *PrometheusCheck) FailureCount() int {
	if c.Failures == nil {
		return defaultCheckFailures
	}
	return int(*c.Failures)
}

// Bound is a decimal number, such as 0.01 or 1e-3.
//
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^[-+]?([0-9]+([.][0-9]*)?|[.][0-9]+)([eE][-+]?[0-9]{1,2})?$')",message="write a plain number, such as 0.01, without a unit"
type Bound string

// JobCheck runs a test once for each pin.
type JobCheck struct {
	// CronJob names the CronJob whose template is run. It must have the annotation imagetrack.dev/check: "true".
	// +required
	// +kubebuilder:validation:MaxLength=52
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	CronJob string `json:"cronJob"`
}

// CheckVerdict is what a check says of a pin.
type CheckVerdict string

// The verdicts of a check. Only Passed and Overruled let a step end.
const (
	CheckPending   CheckVerdict = "Pending"
	CheckPassed    CheckVerdict = "Passed"
	CheckFailed    CheckVerdict = "Failed"
	CheckUnknown   CheckVerdict = "Unknown"
	CheckOverruled CheckVerdict = "Overruled"
)

// CheckStatus is a check's verdict on the digest in one workload.
type CheckStatus struct {
	// Name is the check's name.
	Name string `json:"name"`
	// ID identifies the digest and the settings that the verdict is about.
	ID string `json:"id"`
	// Verdict is Pending, Passed, Failed, Unknown or Overruled.
	Verdict CheckVerdict `json:"verdict"`
	// Value is the query's result: of several series, the one nearest to a bound or furthest past it.
	// +optional
	Value string `json:"value,omitempty"`
	// At is when a query's verdict and value were taken. Not every sample is written here.
	// +optional
	At *metav1.Time `json:"at,omitempty"`
	// Message explains a verdict other than Passed.
	// +optional
	Message string `json:"message,omitempty"`
	// Baseline is the query's verdict from before the pin arrived, once it has been needed.
	// +optional
	Baseline CheckVerdict `json:"baseline,omitempty"`
	// Job is the name of the check's Job, until that is deleted.
	// +optional
	Job string `json:"job,omitempty"`
}

// Overruling is a check that a person has set aside for one digest.
type Overruling struct {
	// Digest is the approved digest.
	Digest Digest `json:"digest"`
	// Check is the check's name.
	Check string `json:"check"`
}
