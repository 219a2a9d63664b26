# Adds the webhook receiver to config/default. It needs a Secret named
# imagetrack-receiver, with the key token.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service.yaml
patches:
  - target: {kind: Deployment, name: imagetrack}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--receiver-bind-address=:9292"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --receiver-secret-file=/etc/receiver/token}
      - {op: add, path: /spec/template/spec/containers/0/ports/-, value: {name: receiver, containerPort: 9292}}
      - {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: receiver, mountPath: /etc/receiver, readOnly: true}}
      - {op: add, path: /spec/template/spec/volumes/-, value: {name: receiver, secret: {secretName: imagetrack-receiver}}}
