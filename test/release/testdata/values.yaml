image:
  repository: registry.example.com/imagetrack
  tag: "1.0"
  digest: sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
imagePullSecrets: [{name: pull}]
replicas: 2
watchNamespaces: [dev, system]
watchLabelSelector: shard in (a, b)
allowedHosts: ["*.example.com", "git.example.org:22"]
cloudAuth: true
receiver: {secretName: hooks}
serviceAccount: {annotations: {example.com/role: puller}}
extraArgs: [--log-level=debug]
extraEnv: [{name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}]
podLabels: {team: platform}
podAnnotations: {example.com/note: "yes"}
priorityClassName: system-cluster-critical
tolerations: [{operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector: {matchLabels: {team: platform}}
