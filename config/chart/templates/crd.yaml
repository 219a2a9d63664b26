{{- if .Values.installCRD }}
{{- /* A template, because Helm never upgrades what is in crds/. */}}
{{- $crd := .Files.Get "generated/crd.yaml" | trimPrefix "---" | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{ toYaml $crd }}
---
{{ .Files.Get "generated/user_roles.yaml" }}
{{- end }}
