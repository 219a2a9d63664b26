# Keep the pins in use and two earlier ones safe from registry clean-up, and copy
# them to a second registry. Both Secrets need push rights.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: retention
spec:
  image: registry.example.com/team/dashboard:development
  registry:
    secretRef:
      name: push
  retention:
    keep: 2
    mirror:
      repository: backup.example.com/dashboard
      secretRef:
        name: backup
  workloads:
    - kind: Deployment
      name: dashboard
