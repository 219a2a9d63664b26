---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: imagetrack
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  - serviceaccounts
  verbs:
  - get
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - imagetrack.dev
  resources:
  - imagetracks
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - imagetrack.dev
  resources:
  - imagetracks/status
  verbs:
  - update
