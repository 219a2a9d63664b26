# Two images that are released together, in one pull request that a person merges.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: dashboard
spec:
  image: registry.example.com/team/dashboard:stable
  git:
    url: https://github.com/team/deploy.git
    paths: [apps/prod]
    secretRef: {name: git-auth}
    pullRequest:
      batch: release
      labels: [release]
      reviewers: [team/release-managers]
      # A return to an earlier pin does not wait for a review.
      rollback: Push
---
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: api
spec:
  image: registry.example.com/team/api:stable
  git:
    url: https://github.com/team/deploy.git
    paths: [apps/prod]
    secretRef: {name: git-auth}
    pullRequest:
      batch: release
      rollback: Push
