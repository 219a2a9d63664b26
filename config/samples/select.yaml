# Follow the highest build of the main branch: main-9, then main-10.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: select
spec:
  image: registry.example.com/team/dashboard
  select:
    pattern: '^main-(?P<order>\d+)$'
    order: Numerical
  workloads:
    - kind: Deployment
      name: dashboard
