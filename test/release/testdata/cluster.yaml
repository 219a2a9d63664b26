apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: "example.com/app:dev", imagePullPolicy: Always}]
status: {observedGeneration: 1}
---
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata: {name: web}
spec:
  image: example.com/app:dev
  workloads: [{kind: Deployment, name: web}]
status:
  observedGeneration: 1
  image: example.com/app:dev
  conditions:
    - {type: Ready, status: "False", reason: RolloutFailed, message: A pod fails, lastTransitionTime: "2026-01-03T00:00:00Z"}
  latest: {tag: dev, digest: &c "sha256:cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc", firstSeen: "2026-01-03T00:00:00Z"}
  pin: {tag: dev, digest: &b "sha256:bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb", since: "2026-01-02T00:00:00Z"}
  history:
    - tag: dev
      digest: *b
      since: "2026-01-02T00:00:00Z"
      outcome: Failed
      version: "2.0"
      revision: 4f2a
      source: https://git.example.com/team/app
      created: "2026-01-02T00:00:00Z"
      platforms: [linux/amd64]
      size: 1000
    - {tag: dev, digest: "sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", since: "2026-01-01T00:00:00Z", outcome: Healthy}
  rejected:
    - {digest: *c, reason: Reverted, message: It was set back, at: "2026-01-03T00:00:00Z"}
  workloads:
    - {kind: Deployment, name: web, digest: *b, phase: Failed, updated: 1, ready: 0, replicas: 1}
