# Pin only what the team's cosign key or its release workflow has signed.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: signers
spec:
  image: registry.example.com/team/dashboard:stable
  gates:
    signers:
      - keySecretRef:
          name: cosign
      - keyless:
          issuer: https://token.actions.githubusercontent.com
          subjectPattern: 'https://github\.com/example/dashboard/\.github/workflows/release\.yaml@refs/tags/.+'
  workloads:
    - kind: Deployment
      name: dashboard
