image:
  repository: imagetrack
  # Default: the chart's appVersion.
  tag: ""
  # sha256:…, written after the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica works at a time; the others stand by.
replicas: 1

# Install the CRD, and the roles that let a namespace's viewers and editors use
# it. Leave this to one release in a cluster. Uninstalling keeps the CRD.
installCRD: true

# Serve only these namespaces, with a Role in each and no ClusterRole.
watchNamespaces: []
# Serve only the tracks with these labels, e.g. shard=a.
watchLabelSelector: ""
# Reach only these hosts: HOST, HOST:PORT or *.DOMAIN.
allowedHosts: []
# Lend the operator's cloud identity to tracks that set registry.provider.
cloudAuth: false

admissionPolicy:
  # Keep pins through the upgrades and rollbacks of other Helm releases. It needs
  # Kubernetes 1.36, or 1.34 with a feature gate. Leave this to one release in a cluster.
  enabled: false

receiver:
  # A Secret with the key token. Naming one turns the webhook receiver on.
  secretName: ""

serviceMonitor:
  enabled: false
  labels: {}

serviceAccount:
  annotations: {}

extraArgs: []
# E.g. HTTPS_PROXY.
extraEnv: []
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 1Gi
