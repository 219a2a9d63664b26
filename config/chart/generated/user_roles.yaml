# Whoever may view or edit a namespace may do the same with its tracks.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: imagetrack-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [imagetrack.dev]
    resources: [imagetracks]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: imagetrack-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [imagetrack.dev]
    resources: [imagetracks]
    verbs: [create, delete, deletecollection, get, list, patch, update, watch]
