apiVersion: v1
kind: Namespace
metadata:
  name: imagetrack-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
