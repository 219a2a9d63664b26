{{- range $name, $kind := dict "db" "StatefulSet" "web" "Deployment" }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  annotations:
    example.com/unrelated: {{ $.Values.unrelated | quote }}
spec:
  {{- if eq $kind "StatefulSet" }}
  serviceName: {{ $name }}
  replicas: 3
  {{- if $.Values.partition }}
  updateStrategy:
    rollingUpdate: {partition: 0}
  {{- end }}
  {{- end }}
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels: {app: {{ $name }}}
    spec:
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      containers:
        - name: app
          image: {{ $.Values.image | quote }}
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 1
            timeoutSeconds: 10
{{- end }}
