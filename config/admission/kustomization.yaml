# Keeps pins through helm upgrade and helm rollback. This is for Kubernetes 1.34
# and 1.35, where the API server needs
#   --feature-gates=MutatingAdmissionPolicy=true
#   --runtime-config=admissionregistration.k8s.io/v1beta1=true
# From 1.36, apply config/admission/v1.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - v1beta1
