{{/* Short enough for the longest suffix of a Service. */}}
{{- define "imagetrack.name" -}}
{{- ternary .Release.Name (printf "%s-imagetrack" .Release.Name) (contains "imagetrack" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "imagetrack.labels" -}}
app.kubernetes.io/name: imagetrack
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "imagetrack.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "imagetrack.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end -}}
