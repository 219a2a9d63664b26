# Pin a build once it has both platforms and is half an hour old, and only from
# Monday to Thursday, between nine and three in Berlin.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: gates
spec:
  image: registry.example.com/team/dashboard:stable
  gates:
    platforms: [linux/amd64, linux/arm64]
    minAge: 30m
    windows:
      - schedule: "0 9 * * 1-4"
        duration: 6h
        timeZone: Europe/Berlin
  workloads:
    - kind: Deployment
      name: dashboard
