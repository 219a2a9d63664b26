# Needs the Prometheus Operator's CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: imagetrack-system
resources:
  - service_monitor.yaml
  - rules.yaml
configMapGenerator:
  - name: imagetrack-dashboard
    files: [imagetrack.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
