apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: imagetrack
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: imagetrack
subjects:
  - kind: ServiceAccount
    name: imagetrack
    namespace: imagetrack-system
