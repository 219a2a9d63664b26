# Roll each new build through a StatefulSet, one pod at a time, and go back to
# the last good one if it fails.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: queue
spec:
  image: registry.example.com/team/queue:development
  workloads:
    - kind: StatefulSet
      name: queue
  rollout:
    soak: 1m
    prePull: true
    onFailure: Rollback
