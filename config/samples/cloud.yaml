# Sign in to ECR with the operator's own identity. It must run with --cloud-auth.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: cloud
spec:
  image: 123456789012.dkr.ecr.eu-west-1.amazonaws.com/dashboard:development
  registry:
    provider: aws
  workloads:
    - kind: Deployment
      name: dashboard
