apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: imagetrack-leader-election
  namespace: imagetrack-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: imagetrack-leader-election
  namespace: imagetrack-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: imagetrack-leader-election
subjects:
  - kind: ServiceAccount
    name: imagetrack
    namespace: imagetrack-system
