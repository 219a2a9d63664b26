apiVersion: v1
kind: ServiceAccount
metadata:
  name: imagetrack
  namespace: imagetrack-system
