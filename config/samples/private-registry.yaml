# Reach a registry that has a private CA, and that the operator knows by another
# name than the nodes do.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: private-registry
spec:
  image: registry.example.com/team/dashboard:development
  registry:
    endpoint: registry.infra.svc:5000
    secretRef:
      name: pull
    certSecretRef:
      name: registry-tls
  workloads:
    - kind: Deployment
      name: dashboard
