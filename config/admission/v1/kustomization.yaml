# The policy for Kubernetes 1.36 and later.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../v1beta1
patches:
  - target: {group: admissionregistration.k8s.io}
    patch: |
      - {op: replace, path: /apiVersion, value: admissionregistration.k8s.io/v1}
