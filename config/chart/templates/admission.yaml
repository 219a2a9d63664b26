{{- /* helm upgrade --reuse-values from a chart without this value leaves it unset. */}}
{{- if (.Values.admissionPolicy).enabled }}
{{- $policy := .Files.Get "generated/admission.yaml" }}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}
{{- $policy = replace "admissionregistration.k8s.io/v1beta1" "admissionregistration.k8s.io/v1" $policy }}
{{- end }}
{{ $policy }}
{{- end }}
