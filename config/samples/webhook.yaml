# A track needs no setting for webhooks. Once the registry calls the receiver,
# polling only has to make up for lost calls.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: webhook
spec:
  image: registry.example.com/team/dashboard:development
  interval: 1h
  workloads:
    - kind: Deployment
      name: dashboard
