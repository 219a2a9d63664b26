# An operator for the one namespace that it runs in, with nothing cluster-wide.
# Name that namespace in a kustomization of your own. The CRD is installed apart.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../rbac
  - ../manager
patches:
  - patch: |
      {$patch: delete, apiVersion: v1, kind: Namespace, metadata: {name: imagetrack-system}}
  - patch: |
      {$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: imagetrack-view}}
  - patch: |
      {$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: imagetrack-edit}}
  - target: {kind: ClusterRole, name: imagetrack}
    patch: |
      - {op: replace, path: /kind, value: Role}
      - {op: add, path: /metadata/namespace, value: imagetrack-system}
  - target: {kind: ClusterRoleBinding, name: imagetrack}
    patch: |
      - {op: replace, path: /kind, value: RoleBinding}
      - {op: add, path: /metadata/namespace, value: imagetrack-system}
      - {op: replace, path: /roleRef/kind, value: Role}
  - target: {kind: Deployment, name: imagetrack}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --watch-namespaces=$(POD_NAMESPACE)}
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}}
