# Propose each signed 1.x release as a pull request, once it is a day old, and
# judge its rollout after Flux or Argo CD has applied it.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: billing
spec:
  image: registry.example.com/team/billing
  interval: 10m
  select:
    semver: ">=1.0 <2"
  gates:
    minAge: 24h
    signers:
      - keySecretRef:
          name: cosign
  git:
    url: https://github.com/example/deploy.git
    paths: [apps/production]
    secretRef:
      name: git-auth
    pullRequest: {}
  workloads:
    - kind: Deployment
      name: billing
  retention:
    keep: 3
