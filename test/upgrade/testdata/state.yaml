at: "2026-12-29T05:41:27Z"
items:
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T05:41:10Z"
    finalizers:
    - imagetrack.dev/finalizer
    generation: 1
    managedFields:
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"imagetrack.dev/finalizer": {}
      manager: imagetrack
      operation: Update
      time: "2026-12-29T05:41:10Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:image: {}
          f:interval: {}
          f:registry:
            .: {}
            f:endpoint: {}
            f:insecure: {}
          f:rollout:
            .: {}
            f:onFailure: {}
            f:repair: {}
            f:repairAfter: {}
            f:soak: {}
            f:timeout: {}
          f:workloads: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:10Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"NodeCacheUsed"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"PinAvailable"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Resolved"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"UpToDate"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"WorkloadsFound"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:history: {}
          f:image: {}
          f:latest:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:tag: {}
          f:observedGeneration: {}
          f:pin:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:origin: {}
            f:platforms: {}
            f:short: {}
            f:since: {}
            f:size: {}
            f:tag: {}
          f:workloads: {}
      manager: imagetrack
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:19Z"
    name: charted
    namespace: dev
    resourceVersion: "550"
    uid: 9e271f74-5839-4736-964f-90e3b41d00df
  spec:
    image: registry.invalid/team/app:charted
    interval: 1s
    registry:
      endpoint: REGISTRY_ADDRESS
      insecure: true
    rollout:
      onFailure: Pause
      repair: true
      repairAfter: 30s
      soak: 0s
      timeout: 1h0m0s
    workloads:
    - kind: StatefulSet
      name: db
    - kind: Deployment
      name: web
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:10Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T05:41:10Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T05:41:19Z"
      message: Pinned charted@08952407efb6
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T05:41:13Z"
      message: 'The latest digest is pinned: charted@08952407efb6'
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T05:41:10Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T05:41:10Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    history:
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      outcome: Healthy
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:13Z"
      size: 132
      tag: charted
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:11Z"
      size: 131
      tag: charted
    image: registry.invalid/team/app:charted
    latest:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:12Z"
      tag: charted
    observedGeneration: 1
    pin:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:12Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: 08952407efb6
      since: "2026-12-29T05:41:12Z"
      size: 132
      tag: charted
    workloads:
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      finished: true
      kind: StatefulSet
      name: db
      nodeCacheChecked: 0f8e3a49b853
      phase: Healthy
      prepared: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      ready: 3
      replicas: 3
      uid: 21b7d259-3c04-445e-9af8-cb06be652edd
      updated: 3
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      finished: true
      kind: Deployment
      name: web
      nodeCacheChecked: 0f8e3a49b853
      phase: Healthy
      prepared: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      ready: 1
      replicas: 1
      uid: de164b90-efaf-4b7b-8100-b353f8ca21d5
      updated: 1
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T05:41:06Z"
    finalizers:
    - imagetrack.dev/finalizer
    generation: 1
    managedFields:
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"imagetrack.dev/finalizer": {}
      manager: imagetrack
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:git:
            .: {}
            f:paths: {}
            f:secretRef:
              .: {}
              f:name: {}
            f:url: {}
          f:image: {}
          f:interval: {}
          f:registry:
            .: {}
            f:endpoint: {}
            f:insecure: {}
          f:rollout:
            .: {}
            f:onFailure: {}
            f:repair: {}
            f:repairAfter: {}
            f:soak: {}
            f:timeout: {}
          f:workloads: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"GitSynced"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"NodeCacheUsed"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"PinAvailable"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Reconciling"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Resolved"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"UpToDate"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"WorkloadsFound"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:git:
            .: {}
            f:branch: {}
            f:commit: {}
            f:digest: {}
            f:files: {}
            f:tag: {}
          f:history: {}
          f:image: {}
          f:latest:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:tag: {}
          f:observedGeneration: {}
          f:pin:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:origin: {}
            f:platforms: {}
            f:short: {}
            f:since: {}
            f:size: {}
            f:tag: {}
          f:workloads: {}
      manager: imagetrack
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:22Z"
    name: committed
    namespace: dev
    resourceVersion: "584"
    uid: 958af3af-25ef-405e-bbf9-f6abfc84aef0
  spec:
    git:
      paths:
      - committed.yaml
      secretRef:
        name: git-auth
      url: http://GITEA_ADDRESS/team/deploy.git
    image: registry.invalid/team/app:committed
    interval: 1s
    registry:
      endpoint: REGISTRY_ADDRESS
      insecure: true
    rollout:
      onFailure: Pause
      repair: true
      repairAfter: 30s
      soak: 0s
      timeout: 1h0m0s
    workloads:
    - kind: StatefulSet
      name: committed
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T05:41:12Z"
      message: 'StatefulSet/committed: 08952407efb6 is in Git, and waits for whoever
        applies the repository. If nobody does, check that this workload''s manifest
        is among status.git.files'
      observedGeneration: 1
      reason: Progressing
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-29T05:41:22Z"
      message: 'The latest digest is pinned: committed@08952407efb6'
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Branch main was read
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: GitSynced
    - lastTransitionTime: "2026-12-29T05:41:12Z"
      message: 'StatefulSet/committed: 08952407efb6 is in Git, and waits for whoever
        applies the repository. If nobody does, check that this workload''s manifest
        is among status.git.files'
      observedGeneration: 1
      reason: Progressing
      status: "True"
      type: Reconciling
    git:
      branch: main
      commit: 7778566b08c92842689222a67b4db5e2d8c11a0f
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      files:
      - committed.yaml
      tag: committed
    history:
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      outcome: Delivered
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:22Z"
      size: 132
      tag: committed
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:07Z"
      size: 131
      tag: committed
    image: registry.invalid/team/app:committed
    latest:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:12Z"
      tag: committed
    observedGeneration: 1
    pin:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:12Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: 08952407efb6
      since: "2026-12-29T05:41:12Z"
      size: 132
      tag: committed
    workloads:
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      finished: true
      kind: StatefulSet
      message: 08952407efb6 is in Git, and waits for whoever applies the repository.
        If nobody does, check that this workload's manifest is among status.git.files
      name: committed
      nodeCacheChecked: 14d0e8fd40b5
      phase: Pending
      prepared: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      ready: 3
      replicas: 3
      uid: 955487f0-a4f7-4f08-9204-f735df6f355c
      updated: 3
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T05:41:07Z"
    generation: 2
    managedFields:
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:candidates: {}
          f:conditions:
            .: {}
            k:{"type":"NodeCacheUsed"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"PinAvailable"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Resolved"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"UpToDate"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"WorkloadsFound"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:history: {}
          f:image: {}
          f:latest:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:tag: {}
          f:observedGeneration: {}
          f:pin:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:origin: {}
            f:platforms: {}
            f:short: {}
            f:since: {}
            f:size: {}
            f:tag: {}
          f:workloads: {}
      manager: imagetrack
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:11Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:hold: {}
          f:image: {}
          f:interval: {}
          f:registry:
            .: {}
            f:endpoint: {}
            f:insecure: {}
          f:rollout:
            .: {}
            f:onFailure: {}
            f:repair: {}
            f:repairAfter: {}
            f:soak: {}
            f:timeout: {}
          f:workloads: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:11Z"
    name: held
    namespace: dev
    resourceVersion: "385"
    uid: 16432e5d-ab5a-4dc0-96c8-a48ab7927398
  spec:
    hold: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
    image: registry.invalid/team/app:held
    interval: 1s
    registry:
      endpoint: REGISTRY_ADDRESS
      insecure: true
    rollout:
      onFailure: Pause
      repair: true
      repairAfter: 30s
      soak: 0s
      timeout: 1h0m0s
    workloads:
    - kind: Deployment
      name: held
  status:
    candidates:
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:11Z"
      message: the track is held
      tag: held
      waitingFor: hold
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: The registry answers
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T05:41:08Z"
      message: Pinned held@b1c08b8a118b; held@08952407efb6 is not pinned while the
        track is held at b1c08b8a118b
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T05:41:11Z"
      message: 'held@08952407efb6 is not pinned while the track is held at b1c08b8a118b:
        remove spec.hold'
      observedGeneration: 2
      reason: Held
      status: "False"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Every digest in use can be pulled
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    history:
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:08Z"
      size: 131
      tag: held
    image: registry.invalid/team/app:held
    latest:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:11Z"
      tag: held
    observedGeneration: 2
    pin:
      digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      firstSeen: "2026-12-29T05:41:07Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: b1c08b8a118b
      since: "2026-12-29T05:41:07Z"
      size: 131
      tag: held
    workloads:
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      finished: true
      kind: Deployment
      name: held
      nodeCacheChecked: 49ddb7fb7a49
      phase: Healthy
      prepared: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      ready: 1
      replicas: 1
      uid: 8c0cb9b0-e4bb-42c8-be46-03ae422efc3b
      updated: 1
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T05:41:06Z"
    finalizers:
    - imagetrack.dev/finalizer
    generation: 1
    managedFields:
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"imagetrack.dev/finalizer": {}
      manager: imagetrack
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:git:
            .: {}
            f:paths: {}
            f:pullRequest:
              .: {}
              f:provider: {}
              f:rollback: {}
            f:secretRef:
              .: {}
              f:name: {}
            f:url: {}
          f:image: {}
          f:interval: {}
          f:registry:
            .: {}
            f:endpoint: {}
            f:insecure: {}
          f:rollout:
            .: {}
            f:onFailure: {}
            f:repair: {}
            f:repairAfter: {}
            f:soak: {}
            f:timeout: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"GitSynced"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"PinAvailable"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Resolved"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"UpToDate"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:git:
            .: {}
            f:branch: {}
            f:commit: {}
            f:digest: {}
            f:files: {}
            f:pullRequest:
              .: {}
              f:branch: {}
              f:commit: {}
              f:digest: {}
              f:number: {}
              f:state: {}
              f:url: {}
            f:tag: {}
          f:history: {}
          f:image: {}
          f:latest:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:tag: {}
          f:observedGeneration: {}
          f:pin:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:origin: {}
            f:platforms: {}
            f:short: {}
            f:since: {}
            f:size: {}
            f:tag: {}
      manager: imagetrack
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:21Z"
    name: proposed
    namespace: dev
    resourceVersion: "579"
    uid: 5b18be5a-54da-4b0c-95c4-f665f4ec7b62
  spec:
    git:
      paths:
      - proposed.yaml
      pullRequest:
        provider: gitea
        rollback: Propose
      secretRef:
        name: git-auth
      url: http://GITEA_ADDRESS/team/deploy.git
    image: registry.invalid/team/app:proposed
    interval: 1s
    registry:
      endpoint: REGISTRY_ADDRESS
      insecure: true
    rollout:
      onFailure: Pause
      repair: true
      repairAfter: 30s
      soak: 0s
      timeout: 1h0m0s
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Pinned proposed@b1c08b8a118b; proposed@08952407efb6 waits for a merge
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T05:41:12Z"
      message: 'proposed@08952407efb6 waits for a merge: http://GITEA_ADDRESS/team/deploy/pulls/1'
      observedGeneration: 1
      reason: PullRequestOpen
      status: "False"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Branch main was read
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: GitSynced
    git:
      branch: main
      commit: 7beb337f243e02a2dc02bafc21cf6146fa443e1a
      digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      files:
      - proposed.yaml
      pullRequest:
        branch: imagetrack/dev/proposed-87c970d6
        commit: f0cf70701b3777d48f7a3ee9302b8128b27e5fbc
        digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
        number: 1
        state: Open
        url: http://GITEA_ADDRESS/team/deploy/pulls/1
      tag: proposed
    history:
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:07Z"
      size: 131
      tag: proposed
    image: registry.invalid/team/app:proposed
    latest:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:12Z"
      tag: proposed
    observedGeneration: 1
    pin:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:12Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: 08952407efb6
      since: "2026-12-29T05:41:12Z"
      size: 132
      tag: proposed
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T05:41:07Z"
    generation: 1
    managedFields:
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:image: {}
          f:interval: {}
          f:registry:
            .: {}
            f:endpoint: {}
            f:insecure: {}
          f:retention:
            .: {}
            f:keep: {}
          f:rollout:
            .: {}
            f:onFailure: {}
            f:repair: {}
            f:repairAfter: {}
            f:soak: {}
            f:timeout: {}
          f:workloads: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:07Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"NodeCacheUsed"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"PinAvailable"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Resolved"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Retained"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"UpToDate"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"WorkloadsFound"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:history: {}
          f:image: {}
          f:latest:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:tag: {}
          f:observedGeneration: {}
          f:pin:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:origin: {}
            f:platforms: {}
            f:short: {}
            f:since: {}
            f:size: {}
            f:tag: {}
          f:workloads: {}
      manager: imagetrack
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:14Z"
    name: retained
    namespace: dev
    resourceVersion: "451"
    uid: e7e955dc-7064-4749-9265-a73eae0974f5
  spec:
    image: registry.invalid/team/app:retained
    interval: 1s
    registry:
      endpoint: REGISTRY_ADDRESS
      insecure: true
    retention:
      keep: 3
    rollout:
      onFailure: Pause
      repair: true
      repairAfter: 30s
      soak: 0s
      timeout: 1h0m0s
    workloads:
    - kind: Deployment
      name: retained
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: The digests in use, those that wait and the earlier pins are held by
        tags
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Retained
    - lastTransitionTime: "2026-12-29T05:41:14Z"
      message: Pinned retained@08952407efb6
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T05:41:12Z"
      message: 'The latest digest is pinned: retained@08952407efb6'
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    history:
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      outcome: Healthy
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:12Z"
      size: 132
      tag: retained
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:08Z"
      size: 131
      tag: retained
    image: registry.invalid/team/app:retained
    latest:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:11Z"
      tag: retained
    observedGeneration: 1
    pin:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:11Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: 08952407efb6
      since: "2026-12-29T05:41:11Z"
      size: 132
      tag: retained
    workloads:
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      finished: true
      kind: Deployment
      name: retained
      nodeCacheChecked: 9f77cceee135
      phase: Healthy
      prepared: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      ready: 1
      replicas: 1
      uid: 6e08d7e3-0ee3-4ebd-9e28-604fed6bab53
      updated: 1
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T05:41:06Z"
    generation: 1
    managedFields:
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:git:
            .: {}
            f:paths: {}
            f:secretRef:
              .: {}
              f:name: {}
            f:url: {}
          f:image: {}
          f:interval: {}
          f:registry:
            .: {}
            f:endpoint: {}
            f:insecure: {}
          f:rollout:
            .: {}
            f:onFailure: {}
            f:repair: {}
            f:repairAfter: {}
            f:soak: {}
            f:timeout: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"GitSynced"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"PinAvailable"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Resolved"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"UpToDate"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:git:
            .: {}
            f:branch: {}
            f:commit: {}
            f:digest: {}
            f:files: {}
            f:tag: {}
          f:history: {}
          f:image: {}
          f:latest:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:tag: {}
          f:observedGeneration: {}
          f:pin:
            .: {}
            f:digest: {}
            f:origin: {}
            f:platforms: {}
            f:short: {}
            f:since: {}
            f:size: {}
            f:tag: {}
          f:rejected: {}
      manager: imagetrack
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:26Z"
    name: reverted
    namespace: dev
    resourceVersion: "587"
    uid: 0b734b2c-b197-4bc5-964b-be5b7ddf9d86
  spec:
    git:
      paths:
      - reverted.yaml
      secretRef:
        name: git-auth
      url: http://GITEA_ADDRESS/team/deploy.git
    image: registry.invalid/team/app:reverted
    interval: 1s
    registry:
      endpoint: REGISTRY_ADDRESS
      insecure: true
    rollout:
      onFailure: Pause
      repair: true
      repairAfter: 30s
      soak: 0s
      timeout: 1h0m0s
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T05:41:24Z"
      message: Pinned reverted@b1c08b8a118b; reverted@08952407efb6 is rejected
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T05:41:26Z"
      message: 'reverted@08952407efb6 is rejected: it was reverted in branch main
        by commit 4c43fd8463ce. The next digest proceeds; to pin this one after all,
        run: kubectl -n dev annotate imagetrack reverted imagetrack.dev/approve=sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad'
      observedGeneration: 1
      reason: Rejected
      status: "False"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Branch main was read
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: GitSynced
    git:
      branch: main
      commit: 4c43fd8463ce082cec346e29355ad15b25adec6e
      digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      files:
      - reverted.yaml
      tag: reverted
    history:
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:26Z"
      size: 131
      tag: reverted
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      outcome: Delivered
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:24Z"
      size: 132
      tag: reverted
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:07Z"
      size: 131
      tag: reverted
    image: registry.invalid/team/app:reverted
    latest:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:21Z"
      tag: reverted
    observedGeneration: 1
    pin:
      digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      origin: Rollback
      platforms:
      - linux/amd64
      short: b1c08b8a118b
      since: "2026-12-29T05:41:26Z"
      size: 131
      tag: reverted
    rejected:
    - at: "2026-12-29T05:41:26Z"
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      message: it was reverted in branch main by commit 4c43fd8463ce
      reason: Reverted
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T05:41:06Z"
    finalizers:
    - imagetrack.dev/finalizer
    generation: 1
    managedFields:
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"imagetrack.dev/finalizer": {}
      manager: imagetrack
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:image: {}
          f:interval: {}
          f:registry:
            .: {}
            f:endpoint: {}
            f:insecure: {}
          f:rollout:
            .: {}
            f:onFailure: {}
            f:repair: {}
            f:repairAfter: {}
            f:soak: {}
            f:timeout: {}
          f:workloads: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"NodeCacheUsed"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"PinAvailable"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Reconciling"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Resolved"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"UpToDate"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"WorkloadsFound"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:history: {}
          f:image: {}
          f:latest:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:tag: {}
          f:observedGeneration: {}
          f:pin:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:origin: {}
            f:platforms: {}
            f:short: {}
            f:since: {}
            f:size: {}
            f:tag: {}
          f:workloads: {}
      manager: imagetrack
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:18Z"
    name: rolling
    namespace: dev
    resourceVersion: "516"
    uid: fb6c3a4b-093d-44d0-b2d0-6d34ecc49f27
  spec:
    image: registry.invalid/team/app:rolling
    interval: 1s
    registry:
      endpoint: REGISTRY_ADDRESS
      insecure: true
    rollout:
      onFailure: Pause
      repair: true
      repairAfter: 30s
      soak: 0s
      timeout: 1h0m0s
    workloads:
    - kind: StatefulSet
      name: rolling
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T05:41:12Z"
      message: 'StatefulSet/rolling: waiting for pod rolling-2 to stay Ready for 0s'
      observedGeneration: 1
      reason: Progressing
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-29T05:41:13Z"
      message: 'The latest digest is pinned: rolling@08952407efb6'
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    - lastTransitionTime: "2026-12-29T05:41:12Z"
      message: 'StatefulSet/rolling: waiting for pod rolling-2 to stay Ready for 0s'
      observedGeneration: 1
      reason: Progressing
      status: "True"
      type: Reconciling
    history:
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      outcome: Delivered
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:13Z"
      size: 132
      tag: rolling
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:06Z"
      size: 131
      tag: rolling
    image: registry.invalid/team/app:rolling
    latest:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:12Z"
      tag: rolling
    observedGeneration: 1
    pin:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:12Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: 08952407efb6
      since: "2026-12-29T05:41:12Z"
      size: 132
      tag: rolling
    workloads:
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      kind: StatefulSet
      message: waiting for pod rolling-2 to stay Ready for 0s
      name: rolling
      nodeCacheChecked: b8955b5875be
      phase: Rolling
      prepared: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      ready: 2
      replicas: 3
      running:
      - sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      since: "2026-12-29T05:41:18Z"
      uid: 0360f6f4-6d01-4dec-9651-3142104d6634
      updated: 1
      waitingFor: pod rolling-2 to stay Ready for 0s
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T05:41:06Z"
    generation: 1
    managedFields:
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:image: {}
          f:interval: {}
          f:registry:
            .: {}
            f:endpoint: {}
            f:insecure: {}
          f:rollout:
            .: {}
            f:onFailure: {}
            f:repair: {}
            f:repairAfter: {}
            f:soak: {}
            f:timeout: {}
          f:workloads: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: imagetrack.dev/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            .: {}
            k:{"type":"NodeCacheUsed"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"PinAvailable"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Resolved"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"UpToDate"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"WorkloadsFound"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:observedGeneration: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:history: {}
          f:image: {}
          f:latest:
            .: {}
            f:digest: {}
            f:firstSeen: {}
            f:tag: {}
          f:observedGeneration: {}
          f:pin:
            .: {}
            f:digest: {}
            f:origin: {}
            f:platforms: {}
            f:short: {}
            f:since: {}
            f:size: {}
            f:tag: {}
          f:rejected: {}
          f:workloads: {}
      manager: imagetrack
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:20Z"
    name: undone
    namespace: dev
    resourceVersion: "578"
    uid: e35ef444-54a1-401f-a564-e9fc7506044d
  spec:
    image: registry.invalid/team/app:undone
    interval: 1s
    registry:
      endpoint: REGISTRY_ADDRESS
      insecure: true
    rollout:
      onFailure: Pause
      repair: true
      repairAfter: 30s
      soak: 0s
      timeout: 1h0m0s
    workloads:
    - kind: Deployment
      name: undone
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T05:41:20Z"
      message: Pinned undone@b1c08b8a118b; undone@08952407efb6 is rejected
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T05:41:19Z"
      message: 'undone@08952407efb6 is rejected: Deployment/undone was set back to
        b1c08b8a118b by kubectl. The next digest proceeds; to pin this one after all,
        run: kubectl -n dev annotate imagetrack undone imagetrack.dev/approve=sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad'
      observedGeneration: 1
      reason: Rejected
      status: "False"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    history:
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:19Z"
      size: 131
      tag: undone
    - digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      outcome: Healthy
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:13Z"
      size: 132
      tag: undone
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T05:41:08Z"
      size: 131
      tag: undone
    image: registry.invalid/team/app:undone
    latest:
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      firstSeen: "2026-12-29T05:41:12Z"
      tag: undone
    observedGeneration: 1
    pin:
      digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      origin: Rollback
      platforms:
      - linux/amd64
      short: b1c08b8a118b
      since: "2026-12-29T05:41:19Z"
      size: 131
      tag: undone
    rejected:
    - at: "2026-12-29T05:41:19Z"
      digest: sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      message: Deployment/undone was set back to b1c08b8a118b by kubectl
      reason: Reverted
    workloads:
    - digest: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      finished: true
      kind: Deployment
      name: undone
      nodeCacheChecked: c29330565a92
      phase: Healthy
      prepared: sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      ready: 1
      replicas: 1
      uid: 0957d5e3-68fc-42e9-850e-aec7d43bfd41
      updated: 1
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      imagetrack.dev/saved-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      imagetrack.dev/steering: '{"track":"committed","partition":2147483647}'
    creationTimestamp: "2026-12-29T05:41:06Z"
    generation: 2
    labels:
      app: committed
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:persistentVolumeClaimRetentionPolicy:
            .: {}
            f:whenDeleted: {}
            f:whenScaled: {}
          f:podManagementPolicy: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:serviceName: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
          f:updateStrategy:
            f:rollingUpdate: {}
            f:type: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:imagetrack.dev/saved-strategy: {}
            f:imagetrack.dev/steering: {}
        f:spec:
          f:updateStrategy:
            f:rollingUpdate:
              f:partition: {}
      manager: imagetrack
      operation: Update
      time: "2026-12-29T05:41:13Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:availableReplicas: {}
          f:collisionCount: {}
          f:currentReplicas: {}
          f:currentRevision: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updateRevision: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:13Z"
    name: committed
    namespace: dev
    resourceVersion: "429"
    uid: 955487f0-a4f7-4f08-9204-f735df6f355c
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 3
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: committed
    serviceName: committed
    template:
      metadata:
        labels:
          app: committed
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
    updateStrategy:
      rollingUpdate:
        partition: 2147483647
      type: RollingUpdate
  status:
    availableReplicas: 3
    collisionCount: 0
    currentReplicas: 3
    currentRevision: committed-b44c9bd4f
    observedGeneration: 2
    readyReplicas: 3
    replicas: 3
    updateRevision: committed-b44c9bd4f
    updatedReplicas: 3
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      example.com/unrelated: ""
      meta.helm.sh/release-name: shop
      meta.helm.sh/release-namespace: dev
    creationTimestamp: "2026-12-29T05:41:09Z"
    generation: 5
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:example.com/unrelated: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:serviceName: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:name: {}
                  f:readinessProbe:
                    f:periodSeconds: {}
                    f:tcpSocket:
                      f:port: {}
                    f:timeoutSeconds: {}
              f:terminationGracePeriodSeconds: {}
      manager: helm
      operation: Apply
      time: "2026-12-29T05:41:09Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  f:image: {}
      manager: imagetrack
      operation: Update
      time: "2026-12-29T05:41:18Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:availableReplicas: {}
          f:collisionCount: {}
          f:currentReplicas: {}
          f:currentRevision: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updateRevision: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:19Z"
    name: db
    namespace: dev
    resourceVersion: "547"
    uid: 21b7d259-3c04-445e-9af8-cb06be652edd
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 3
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: db
    serviceName: db
    template:
      metadata:
        labels:
          app: db
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
    updateStrategy:
      rollingUpdate:
        partition: 0
      type: RollingUpdate
  status:
    availableReplicas: 3
    collisionCount: 0
    currentReplicas: 3
    currentRevision: db-7857dbf4b
    observedGeneration: 5
    readyReplicas: 3
    replicas: 3
    updateRevision: db-7857dbf4b
    updatedReplicas: 3
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      imagetrack.dev/saved-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      imagetrack.dev/steering: '{"track":"rolling","partition":2}'
    creationTimestamp: "2026-12-29T05:41:05Z"
    generation: 3
    labels:
      app: rolling
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:persistentVolumeClaimRetentionPolicy:
            .: {}
            f:whenDeleted: {}
            f:whenScaled: {}
          f:podManagementPolicy: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:serviceName: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
          f:updateStrategy:
            f:rollingUpdate: {}
            f:type: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:05Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:imagetrack.dev/saved-strategy: {}
            f:imagetrack.dev/steering: {}
        f:spec:
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  f:image: {}
          f:updateStrategy:
            f:rollingUpdate:
              f:partition: {}
      manager: imagetrack
      operation: Update
      time: "2026-12-29T05:41:15Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:availableReplicas: {}
          f:collisionCount: {}
          f:currentReplicas: {}
          f:currentRevision: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updateRevision: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:18Z"
    name: rolling
    namespace: dev
    resourceVersion: "512"
    uid: 0360f6f4-6d01-4dec-9651-3142104d6634
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 3
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: rolling
    serviceName: rolling
    template:
      metadata:
        labels:
          app: rolling
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:rolling@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
    updateStrategy:
      rollingUpdate:
        partition: 2
      type: RollingUpdate
  status:
    availableReplicas: 2
    collisionCount: 0
    currentReplicas: 2
    currentRevision: rolling-57d65c7c7c
    observedGeneration: 3
    readyReplicas: 2
    replicas: 3
    updateRevision: rolling-b5b6c8dd5
    updatedReplicas: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: committed
        spec:
          automountServiceAccountToken: false
          containers:
          - image: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
            imagePullPolicy: IfNotPresent
            name: app
            readinessProbe:
              failureThreshold: 3
              periodSeconds: 1
              successThreshold: 1
              tcpSocket:
                port: 8080
              timeoutSeconds: 10
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 1
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-29T05:41:06Z"
    labels:
      app: committed
      controller.kubernetes.io/hash: b44c9bd4f
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:labels:
            .: {}
            f:app: {}
            f:controller.kubernetes.io/hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"955487f0-a4f7-4f08-9204-f735df6f355c"}: {}
        f:revision: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:06Z"
    name: committed-b44c9bd4f
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: committed
      uid: 955487f0-a4f7-4f08-9204-f735df6f355c
    resourceVersion: "245"
    uid: 1f6ce37c-9d83-42d2-9882-31748826456d
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
        spec:
          automountServiceAccountToken: false
          containers:
          - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
            imagePullPolicy: IfNotPresent
            name: app
            readinessProbe:
              failureThreshold: 3
              periodSeconds: 1
              successThreshold: 1
              tcpSocket:
                port: 8080
              timeoutSeconds: 10
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 1
  kind: ControllerRevision
  metadata:
    annotations:
      example.com/unrelated: ""
      imagetrack.dev/saved-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      imagetrack.dev/steering: '{"track":"charted","partition":2147483647}'
      meta.helm.sh/release-name: shop
      meta.helm.sh/release-namespace: dev
    creationTimestamp: "2026-12-29T05:41:13Z"
    labels:
      app: db
      controller.kubernetes.io/hash: 7857dbf4b
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:annotations:
            .: {}
            f:example.com/unrelated: {}
            f:imagetrack.dev/saved-strategy: {}
            f:imagetrack.dev/steering: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app: {}
            f:controller.kubernetes.io/hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"21b7d259-3c04-445e-9af8-cb06be652edd"}: {}
        f:revision: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:13Z"
    name: db-7857dbf4b
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 21b7d259-3c04-445e-9af8-cb06be652edd
    resourceVersion: "419"
    uid: 33212548-0457-405a-810e-24455c6dfd37
  revision: 2
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: db
        spec:
          automountServiceAccountToken: false
          containers:
          - image: registry.invalid/team/app:charted@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
            imagePullPolicy: IfNotPresent
            name: app
            readinessProbe:
              failureThreshold: 3
              periodSeconds: 1
              successThreshold: 1
              tcpSocket:
                port: 8080
              timeoutSeconds: 10
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 1
  kind: ControllerRevision
  metadata:
    annotations:
      example.com/unrelated: ""
      meta.helm.sh/release-name: shop
      meta.helm.sh/release-namespace: dev
    creationTimestamp: "2026-12-29T05:41:09Z"
    labels:
      app: db
      controller.kubernetes.io/hash: c74ff689d
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:annotations:
            .: {}
            f:example.com/unrelated: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app: {}
            f:controller.kubernetes.io/hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"21b7d259-3c04-445e-9af8-cb06be652edd"}: {}
        f:revision: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:09Z"
    name: db-c74ff689d
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 21b7d259-3c04-445e-9af8-cb06be652edd
    resourceVersion: "346"
    uid: 2fbf7787-29c4-4fff-9350-ba5e7384c1b3
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: rolling
        spec:
          automountServiceAccountToken: false
          containers:
          - image: registry.invalid/team/app:rolling@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
            imagePullPolicy: IfNotPresent
            name: app
            readinessProbe:
              failureThreshold: 3
              periodSeconds: 1
              successThreshold: 1
              tcpSocket:
                port: 8080
              timeoutSeconds: 10
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 1
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-29T05:41:05Z"
    labels:
      app: rolling
      controller.kubernetes.io/hash: 57d65c7c7c
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:labels:
            .: {}
            f:app: {}
            f:controller.kubernetes.io/hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"0360f6f4-6d01-4dec-9651-3142104d6634"}: {}
        f:revision: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:05Z"
    name: rolling-57d65c7c7c
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: 0360f6f4-6d01-4dec-9651-3142104d6634
    resourceVersion: "223"
    uid: 4f2c2dfc-fb93-4897-9255-1ec208d13fee
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: rolling
        spec:
          automountServiceAccountToken: false
          containers:
          - image: registry.invalid/team/app:rolling@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
            imagePullPolicy: IfNotPresent
            name: app
            readinessProbe:
              failureThreshold: 3
              periodSeconds: 1
              successThreshold: 1
              tcpSocket:
                port: 8080
              timeoutSeconds: 10
            resources: {}
            terminationMessagePath: /dev/termination-log
            terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          terminationGracePeriodSeconds: 1
  kind: ControllerRevision
  metadata:
    annotations:
      imagetrack.dev/saved-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      imagetrack.dev/steering: '{"track":"rolling","partition":2147483647}'
    creationTimestamp: "2026-12-29T05:41:14Z"
    labels:
      app: rolling
      controller.kubernetes.io/hash: b5b6c8dd5
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:annotations:
            .: {}
            f:imagetrack.dev/saved-strategy: {}
            f:imagetrack.dev/steering: {}
          f:labels:
            .: {}
            f:app: {}
            f:controller.kubernetes.io/hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"0360f6f4-6d01-4dec-9651-3142104d6634"}: {}
        f:revision: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:14Z"
    name: rolling-b5b6c8dd5
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: 0360f6f4-6d01-4dec-9651-3142104d6634
    resourceVersion: "446"
    uid: 7cd60c1e-f84d-4595-8b66-a5dad4b9c3ca
  revision: 2
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-29T05:41:06Z"
    generation: 1
    labels:
      app: held
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:progressDeadlineSeconds: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:strategy:
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:type: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:availableReplicas: {}
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:08Z"
    name: held
    namespace: dev
    resourceVersion: "320"
    uid: 8c0cb9b0-e4bb-42c8-be46-03ae422efc3b
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: held
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: held
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:held@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 1
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      lastUpdateTime: "2026-12-29T05:41:07Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      lastUpdateTime: "2026-12-29T05:41:07Z"
      message: ReplicaSet "held-c95bc5df4" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "2"
    creationTimestamp: "2026-12-29T05:41:07Z"
    generation: 2
    labels:
      app: retained
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:progressDeadlineSeconds: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:strategy:
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:type: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:07Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  f:image: {}
      manager: imagetrack
      operation: Update
      time: "2026-12-29T05:41:12Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:availableReplicas: {}
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:13Z"
    name: retained
    namespace: dev
    resourceVersion: "425"
    uid: 6e08d7e3-0ee3-4ebd-9e28-604fed6bab53
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: retained
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: retained
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:retained@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 1
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:08Z"
      lastUpdateTime: "2026-12-29T05:41:08Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-29T05:41:07Z"
      lastUpdateTime: "2026-12-29T05:41:13Z"
      message: ReplicaSet "retained-6c6785f6c6" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 2
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "3"
    creationTimestamp: "2026-12-29T05:41:06Z"
    generation: 3
    labels:
      app: undone
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:app: {}
        f:spec:
          f:progressDeadlineSeconds: {}
          f:replicas: {}
          f:revisionHistoryLimit: {}
          f:selector: {}
          f:strategy:
            f:rollingUpdate:
              .: {}
              f:maxSurge: {}
              f:maxUnavailable: {}
            f:type: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: lab
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  f:image: {}
      manager: kubectl
      operation: Update
      time: "2026-12-29T05:41:19Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:availableReplicas: {}
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:20Z"
    name: undone
    namespace: dev
    resourceVersion: "576"
    uid: 0957d5e3-68fc-42e9-850e-aec7d43bfd41
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: undone
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: undone
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:undone@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 1
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:08Z"
      lastUpdateTime: "2026-12-29T05:41:08Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-29T05:41:06Z"
      lastUpdateTime: "2026-12-29T05:41:20Z"
      message: ReplicaSet "undone-697994d8f8" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 3
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "2"
      example.com/unrelated: ""
      meta.helm.sh/release-name: shop
      meta.helm.sh/release-namespace: dev
    creationTimestamp: "2026-12-29T05:41:09Z"
    generation: 2
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:example.com/unrelated: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
        f:spec:
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:name: {}
                  f:readinessProbe:
                    f:periodSeconds: {}
                    f:tcpSocket:
                      f:port: {}
                    f:timeoutSeconds: {}
              f:terminationGracePeriodSeconds: {}
      manager: helm
      operation: Apply
      time: "2026-12-29T05:41:09Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:template:
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  f:image: {}
      manager: imagetrack
      operation: Update
      time: "2026-12-29T05:41:12Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:availableReplicas: {}
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
          f:updatedReplicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:15Z"
    name: web
    namespace: dev
    resourceVersion: "468"
    uid: de164b90-efaf-4b7b-8100-b353f8ca21d5
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 1
    conditions:
    - lastTransitionTime: "2026-12-29T05:41:10Z"
      lastUpdateTime: "2026-12-29T05:41:10Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-29T05:41:09Z"
      lastUpdateTime: "2026-12-29T05:41:15Z"
      message: ReplicaSet "web-5f4b6bc8d7" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 2
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-29T05:41:07Z"
    generation: 1
    labels:
      app: held
      pod-template-hash: c95bc5df4
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"8c0cb9b0-e4bb-42c8-be46-03ae422efc3b"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:07Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:availableReplicas: {}
          f:fullyLabeledReplicas: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:07Z"
    name: held-c95bc5df4
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: held
      uid: 8c0cb9b0-e4bb-42c8-be46-03ae422efc3b
    resourceVersion: "309"
    uid: fae2b6ed-7e4b-4668-a67a-67219082b157
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: held
        pod-template-hash: c95bc5df4
    template:
      metadata:
        labels:
          app: held
          pod-template-hash: c95bc5df4
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:held@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 1
    fullyLabeledReplicas: 1
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-29T05:41:07Z"
    generation: 2
    labels:
      app: retained
      pod-template-hash: 65f688f888
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"6e08d7e3-0ee3-4ebd-9e28-604fed6bab53"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:12Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:observedGeneration: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:13Z"
    name: retained-65f688f888
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: retained
      uid: 6e08d7e3-0ee3-4ebd-9e28-604fed6bab53
    resourceVersion: "415"
    uid: 6f43901e-8130-42b8-8f14-9fe64a1170c7
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: retained
        pod-template-hash: 65f688f888
    template:
      metadata:
        labels:
          app: retained
          pod-template-hash: 65f688f888
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:retained@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    observedGeneration: 2
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "2"
    creationTimestamp: "2026-12-29T05:41:12Z"
    generation: 1
    labels:
      app: retained
      pod-template-hash: 6c6785f6c6
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"6e08d7e3-0ee3-4ebd-9e28-604fed6bab53"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:12Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:availableReplicas: {}
          f:fullyLabeledReplicas: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:12Z"
    name: retained-6c6785f6c6
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: retained
      uid: 6e08d7e3-0ee3-4ebd-9e28-604fed6bab53
    resourceVersion: "403"
    uid: e238b8af-895e-45e0-bf67-8bc3ea47ed9c
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: retained
        pod-template-hash: 6c6785f6c6
    template:
      metadata:
        labels:
          app: retained
          pod-template-hash: 6c6785f6c6
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:retained@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 1
    fullyLabeledReplicas: 1
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "3"
      deployment.kubernetes.io/revision-history: "1"
    creationTimestamp: "2026-12-29T05:41:06Z"
    generation: 3
    labels:
      app: undone
      pod-template-hash: 697994d8f8
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
            f:deployment.kubernetes.io/revision-history: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"0957d5e3-68fc-42e9-850e-aec7d43bfd41"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:19Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:availableReplicas: {}
          f:fullyLabeledReplicas: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:20Z"
    name: undone-697994d8f8
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: undone
      uid: 0957d5e3-68fc-42e9-850e-aec7d43bfd41
    resourceVersion: "565"
    uid: baf87b45-b2bd-4285-9692-55b8882b5d14
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: undone
        pod-template-hash: 697994d8f8
    template:
      metadata:
        labels:
          app: undone
          pod-template-hash: 697994d8f8
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:undone@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 1
    fullyLabeledReplicas: 1
    observedGeneration: 3
    readyReplicas: 1
    replicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "2"
    creationTimestamp: "2026-12-29T05:41:13Z"
    generation: 2
    labels:
      app: undone
      pod-template-hash: 79cc98688b
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"0957d5e3-68fc-42e9-850e-aec7d43bfd41"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:20Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:observedGeneration: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:20Z"
    name: undone-79cc98688b
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: undone
      uid: 0957d5e3-68fc-42e9-850e-aec7d43bfd41
    resourceVersion: "575"
    uid: efbc5176-70c1-41ee-9e17-8815c2325edf
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: undone
        pod-template-hash: 79cc98688b
    template:
      metadata:
        labels:
          app: undone
          pod-template-hash: 79cc98688b
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:undone@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    observedGeneration: 2
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "1"
      example.com/unrelated: ""
      meta.helm.sh/release-name: shop
      meta.helm.sh/release-namespace: dev
    creationTimestamp: "2026-12-29T05:41:09Z"
    generation: 2
    labels:
      app: web
      pod-template-hash: 56889b5b95
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
            f:example.com/unrelated: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"de164b90-efaf-4b7b-8100-b353f8ca21d5"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:14Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:observedGeneration: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:15Z"
    name: web-56889b5b95
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: de164b90-efaf-4b7b-8100-b353f8ca21d5
    resourceVersion: "465"
    uid: 9ac502cd-bd79-4a0a-afde-5431c2e5524f
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: web
        pod-template-hash: 56889b5b95
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 56889b5b95
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:charted@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    observedGeneration: 2
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: "1"
      deployment.kubernetes.io/max-replicas: "2"
      deployment.kubernetes.io/revision: "2"
      example.com/unrelated: ""
      meta.helm.sh/release-name: shop
      meta.helm.sh/release-namespace: dev
    creationTimestamp: "2026-12-29T05:41:13Z"
    generation: 1
    labels:
      app: web
      pod-template-hash: 5f4b6bc8d7
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:deployment.kubernetes.io/desired-replicas: {}
            f:deployment.kubernetes.io/max-replicas: {}
            f:deployment.kubernetes.io/revision: {}
            f:example.com/unrelated: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"de164b90-efaf-4b7b-8100-b353f8ca21d5"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
                f:pod-template-hash: {}
            f:spec:
              f:automountServiceAccountToken: {}
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:readinessProbe:
                    .: {}
                    f:failureThreshold: {}
                    f:periodSeconds: {}
                    f:successThreshold: {}
                    f:tcpSocket:
                      .: {}
                      f:port: {}
                    f:timeoutSeconds: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext: {}
              f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:13Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:availableReplicas: {}
          f:fullyLabeledReplicas: {}
          f:observedGeneration: {}
          f:readyReplicas: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:13Z"
    name: web-5f4b6bc8d7
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: de164b90-efaf-4b7b-8100-b353f8ca21d5
    resourceVersion: "433"
    uid: 93ac03e9-cf1f-4f6e-ab6e-40776b50b430
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: web
        pod-template-hash: 5f4b6bc8d7
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 5f4b6bc8d7
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
          imagePullPolicy: IfNotPresent
          name: app
          readinessProbe:
            failureThreshold: 3
            periodSeconds: 1
            successThreshold: 1
            tcpSocket:
              port: 8080
            timeoutSeconds: 10
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 1
    fullyLabeledReplicas: 1
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:06Z"
    generateName: committed-
    generation: 1
    labels:
      app: committed
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: committed-b44c9bd4f
      statefulset.kubernetes.io/pod-name: committed-0
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"955487f0-a4f7-4f08-9204-f735df6f355c"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:subdomain: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:06Z"
    name: committed-0
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: committed
      uid: 955487f0-a4f7-4f08-9204-f735df6f355c
    resourceVersion: "252"
    uid: 5324d144-b4c7-451a-8c0e-8688495b9cff
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: committed-0
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: committed
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imageID: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:06Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:06Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:06Z"
    generateName: committed-
    generation: 1
    labels:
      app: committed
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: committed-b44c9bd4f
      statefulset.kubernetes.io/pod-name: committed-1
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"955487f0-a4f7-4f08-9204-f735df6f355c"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:subdomain: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:06Z"
    name: committed-1
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: committed
      uid: 955487f0-a4f7-4f08-9204-f735df6f355c
    resourceVersion: "257"
    uid: 624a3223-017a-49da-911e-0c8b46eadfe4
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: committed-1
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: committed
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imageID: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:06Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:06Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:06Z"
    generateName: committed-
    generation: 1
    labels:
      app: committed
      apps.kubernetes.io/pod-index: "2"
      controller-revision-hash: committed-b44c9bd4f
      statefulset.kubernetes.io/pod-name: committed-2
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"955487f0-a4f7-4f08-9204-f735df6f355c"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:subdomain: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:06Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:06Z"
    name: committed-2
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: committed
      uid: 955487f0-a4f7-4f08-9204-f735df6f355c
    resourceVersion: "262"
    uid: 639aa587-bef9-43b3-b422-eb1eff472a1c
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: committed-2
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: committed
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:06Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imageID: registry.invalid/team/app:committed@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:06Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:06Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:19Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: db-7857dbf4b
      statefulset.kubernetes.io/pod-name: db-0
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"21b7d259-3c04-445e-9af8-cb06be652edd"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:subdomain: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:19Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:19Z"
    name: db-0
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 21b7d259-3c04-445e-9af8-cb06be652edd
    resourceVersion: "542"
    uid: 6da922e1-d4ab-496a-8af7-5468454cbbef
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-0
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: db
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:19Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:19Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:19Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:19Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imageID: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:19Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:19Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:18Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: db-7857dbf4b
      statefulset.kubernetes.io/pod-name: db-1
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"21b7d259-3c04-445e-9af8-cb06be652edd"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:subdomain: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:18Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:18Z"
    name: db-1
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 21b7d259-3c04-445e-9af8-cb06be652edd
    resourceVersion: "528"
    uid: 76fd3e24-f349-465c-a395-54f9ca1c4a81
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-1
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: db
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:18Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:18Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:18Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:18Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imageID: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:18Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:18Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:16Z"
    generateName: db-
    generation: 1
    labels:
      app: db
      apps.kubernetes.io/pod-index: "2"
      controller-revision-hash: db-7857dbf4b
      statefulset.kubernetes.io/pod-name: db-2
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"21b7d259-3c04-445e-9af8-cb06be652edd"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:subdomain: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:16Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:17Z"
    name: db-2
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 21b7d259-3c04-445e-9af8-cb06be652edd
    resourceVersion: "503"
    uid: 281721fe-9b58-432a-b79b-da950786d840
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-2
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: db
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:16Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:17Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:17Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:17Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imageID: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:17Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:17Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:07Z"
    generateName: held-c95bc5df4-
    generation: 1
    labels:
      app: held
      pod-template-hash: c95bc5df4
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"fae2b6ed-7e4b-4668-a67a-67219082b157"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:07Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:07Z"
    name: held-c95bc5df4-hzbqw
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: held-c95bc5df4
      uid: fae2b6ed-7e4b-4668-a67a-67219082b157
    resourceVersion: "297"
    uid: e6eff257-957a-498d-8ae1-8fb489aa68cf
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:held@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:07Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:07Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:07Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:07Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:held@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imageID: registry.invalid/team/app:held@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:07Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:07Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:12Z"
    generateName: retained-6c6785f6c6-
    generation: 1
    labels:
      app: retained
      pod-template-hash: 6c6785f6c6
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"e238b8af-895e-45e0-bf67-8bc3ea47ed9c"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:12Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:12Z"
    name: retained-6c6785f6c6-djszh
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: retained-6c6785f6c6
      uid: e238b8af-895e-45e0-bf67-8bc3ea47ed9c
    resourceVersion: "399"
    uid: 339b8f1a-b3cc-4afe-b570-3deaf94efd5f
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:retained@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:12Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:12Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:12Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:12Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:retained@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imageID: registry.invalid/team/app:retained@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:12Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:12Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:05Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: rolling-57d65c7c7c
      statefulset.kubernetes.io/pod-name: rolling-0
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"0360f6f4-6d01-4dec-9651-3142104d6634"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:subdomain: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:05Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:05Z"
    name: rolling-0
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: 0360f6f4-6d01-4dec-9651-3142104d6634
    resourceVersion: "228"
    uid: 57b1859f-592c-4e1b-8bb6-a1ab028e6728
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:rolling@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-0
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: rolling
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:05Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:05Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:05Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:05Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:rolling@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imageID: registry.invalid/team/app:rolling@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:05Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:05Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:05Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: rolling-57d65c7c7c
      statefulset.kubernetes.io/pod-name: rolling-1
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"0360f6f4-6d01-4dec-9651-3142104d6634"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:subdomain: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:05Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:05Z"
    name: rolling-1
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: 0360f6f4-6d01-4dec-9651-3142104d6634
    resourceVersion: "234"
    uid: e6e067d8-4822-47d0-b7fc-a76e09cd0dc7
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:rolling@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-1
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: rolling
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:05Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:05Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:05Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:05Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:rolling@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imageID: registry.invalid/team/app:rolling@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:05Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:05Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:17Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "2"
      controller-revision-hash: rolling-b5b6c8dd5
      statefulset.kubernetes.io/pod-name: rolling-2
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:apps.kubernetes.io/pod-index: {}
            f:controller-revision-hash: {}
            f:statefulset.kubernetes.io/pod-name: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"0360f6f4-6d01-4dec-9651-3142104d6634"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:hostname: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:subdomain: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:17Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:17Z"
    name: rolling-2
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: 0360f6f4-6d01-4dec-9651-3142104d6634
    resourceVersion: "509"
    uid: d6e2b599-053a-42a9-8871-ac2a2955b256
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:rolling@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: rolling-2
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    subdomain: rolling
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:17Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:17Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:17Z"
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:17Z"
      status: "False"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:rolling@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imageID: registry.invalid/team/app:rolling@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:17Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:17Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:19Z"
    generateName: undone-697994d8f8-
    generation: 1
    labels:
      app: undone
      pod-template-hash: 697994d8f8
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"baf87b45-b2bd-4285-9692-55b8882b5d14"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:19Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:19Z"
    name: undone-697994d8f8-xh9k8
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: undone-697994d8f8
      uid: baf87b45-b2bd-4285-9692-55b8882b5d14
    resourceVersion: "562"
    uid: b6ab85cc-e404-4fb5-ac1a-0631045d720f
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:undone@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:19Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:19Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:19Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:19Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:undone@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      imageID: registry.invalid/team/app:undone@sha256:b1c08b8a118b752818280eaa4048d3a2e38a176a0dc2b020ba8bc68585c1ab1f
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:19Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:19Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T05:41:13Z"
    generateName: web-5f4b6bc8d7-
    generation: 1
    labels:
      app: web
      pod-template-hash: 5f4b6bc8d7
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:generateName: {}
          f:labels:
            .: {}
            f:app: {}
            f:pod-template-hash: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"93ac03e9-cf1f-4f6e-ab6e-40776b50b430"}: {}
        f:spec:
          f:automountServiceAccountToken: {}
          f:containers:
            k:{"name":"app"}:
              .: {}
              f:image: {}
              f:imagePullPolicy: {}
              f:name: {}
              f:readinessProbe:
                .: {}
                f:failureThreshold: {}
                f:periodSeconds: {}
                f:successThreshold: {}
                f:tcpSocket:
                  .: {}
                  f:port: {}
                f:timeoutSeconds: {}
              f:resources: {}
              f:terminationMessagePath: {}
              f:terminationMessagePolicy: {}
          f:dnsPolicy: {}
          f:enableServiceLinks: {}
          f:restartPolicy: {}
          f:schedulerName: {}
          f:securityContext: {}
          f:terminationGracePeriodSeconds: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T05:41:13Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions:
            k:{"type":"ContainersReady"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Initialized"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
            k:{"type":"Ready"}:
              .: {}
              f:lastProbeTime: {}
              f:lastTransitionTime: {}
              f:status: {}
              f:type: {}
          f:containerStatuses: {}
          f:phase: {}
          f:startTime: {}
      manager: upgrade.test
      operation: Update
      subresource: status
      time: "2026-12-29T05:41:13Z"
    name: web-5f4b6bc8d7-ln7hh
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-5f4b6bc8d7
      uid: 93ac03e9-cf1f-4f6e-ab6e-40776b50b430
    resourceVersion: "431"
    uid: 68ad12de-1b52-4add-bf60-a9c5cc9a5b41
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imagePullPolicy: IfNotPresent
      name: app
      readinessProbe:
        failureThreshold: 3
        periodSeconds: 1
        successThreshold: 1
        tcpSocket:
          port: 8080
        timeoutSeconds: 10
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: simulated-0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:13Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:13Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:13Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T05:41:13Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      imageID: registry.invalid/team/app:charted@sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T05:41:13Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T05:41:13Z"
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLyt4VzczT3FPaHIrVjVqc1Y5c0dyQmI1dEVxUGlLZTFwMXBCV0hmdWhDUUNOUWtNQ1ZqdDlIL2ZDUjYxM1h2djdNL1oyUStYb1VNaDcvTzh2eDdmNUIwSXhDbHdnTXlLRW5SQUxqWUZjTjdCSnEraytvWFFraFY3U29BRExHajFyMHpyeWhxOHdKNXphenJRdmg1MExmdk9OTTErRERxQW9YOFJRS2pFVlY2cXZCREFBYjZRQ2pGbTRJS1hqQ29LT2tBcXBHb0pISEJtL2VnQW5LRks2UWc1VllnZ2hmVC9YM05vYUNXUHBPWTF2SWFnQTFDWkIrZVBqYVY1V0lHM3dCRTFZeDJnS0M4WlVsUUM1eTluc3ZQSG0xMVJiVm1CaUx6ZUk4NTA1SzFiUUx0UytaTnBsbkRDZkhkZVI2SEpIdHpoRmxtc2p0MWgvOGRpdEVYaERQcnVkQnZsZnVxekdZeFdjeGFMUUM2dEFQcjVNQ2RXa092bjNBdDJpVGZvSldGUUU5ZFBOeXY0L1dFQmxjdkhPeFRFREl0Wm1WaTNmZDhiNy9Ea3NTR3YzNzYzZnU2TGxIWmxPdlZVbWZEbkZwZUVBWXpDZVVhOGIzMDNINllKSDZ2NDVXVFh5NUp3MmRyNTdpaExlSzhoM2hpaWNGRGpRL0hkZDRlcDd3VzNVV2p1RW05WlI5WkFQWFNER3ZOQXRyR2YvTG05TUFyZnpIajFXSk93dDQvRHQ0eDR3ZGFmN0ZLOENocmlIWDNnN29oRkxlL29qdTVoaXNJb2pWZmZ6dkgrdWlhandlYTVTUDNKakdFUmw1RVZQT202UHVVYVA5eTJ1U3hPTmxPR3ZiY3lzc2FIcDN4NDBMbTJQZkVZOTkzbk91QmpTY0xnOENCR0dSYnprbmlzU2M3OHdTNzJ4akFPWmhEek1ZeEQwbnRLaTFUbmovbEFKaDZyWS9PblRWdTdUeHl2UmZvNGdlZWM0ckMzOVNmbTRPSS9xR1Aza2tmaUJhL0VHK3hQL0VrNGhwR1ZQVWJobENXVHg3NC9VUm1lRFBYejdxUWp6WGZFejFteUdyVzF2K0MvOXZmWXM3Y3M0b0hFaHlLbDFuaUg3LysrMzhmNGZIZDB3Rjd3ZXVMeTNSR01WMU9Gd2w3VzVyWWwreWljc2FVWDdGRTQyQzZ0NERXeGVsdk4rL2g4eG1Sa05XK1NjR0FtWXY0U3I2WVdDbWZzT1p5OUp0MmdKdU41ZzZ5Z2ZzcEhQQXJmRHZFRnA3bGdGTEk2WGswUGx4ajBIenpyTkZxTmR1ZThqcmd5Q2NmaXJPRlAya09obWNYV010MjRvemNTRHVCWkcrNEZqM21ReGJxZnE5bGhPWmsyRVYvMnYvSVBkWjFmOFhqV1JKWmlwSzNkcU1IaXVlL2ZwN3VuKzlIZzEvWWpoamxyNHZHTVJkYWdqblVmNzc5OS8yTGpEbFBpTVJXSEE1Tjh0ZHU1UXQwOUxFYnM5SnNGSGNBTG92SjI5SHdkblYzYmdmM3JXOHUyN042dDFZdkJ4MTg3b0VHczF2UHFIZVFjcFJvRU9xQkVsY3FQODNTRG1LUWRVSXVLNmlHbUI3S2VlaEpubEtQVDNEdStYZnhDQ00ycjluNkIwR2x2UGFnM09kT3VqcGgvR0tYWjdadmRmdHpPNmtKczh2UnprQlZOYzZtcS9YVXVHc1J5Y3FNbzRqZW9MSjEycmxQeVo1a2hxOWQzRWhORE83R1JhZHJKWGMreVRkdXlJVVhvRnQ3YXBJc3MycldSZWRkSGtHQXJnUlpNa0ozZ3Z0MnplOWhFaWJuUjdqa1MrWVpLQlJ4d2RYVzFGbjh5RmtWZFllb1llcU80K2IwQnZ4YVg3Y0l4VUZuS204WmNpMjB1aUdQY3Qxc1JwMEt0eFdrSGN0YkNNUFN1NFJnN211Z1hKRVNoa082RWJCY05nNzRodmE5ZDQ0TGZuSnZpR0d1d0Jtc2hTNHBiTzBrWnhhcW9mb0k0VWpoN1FBbGwwakhlZFpXMGd3KzllQXIrWlBrNUZIMngzMFFaeHRtVnZoU3RlQzdhT0wwS1lmcURWbmxCRmhRWGdrakhNRTkycUZZRkwycWhGclJxY2t5SEdPdTNsMkpMaFdPMFVqdVo0a0lvbEF0YXliTVh3N2o2V1IxVWxwZVBodEdLUXRmZ2Y2WUtYZXlMLzRvaWtnc3E1WStxU0tqemVja3dGQzRYQmQ1UzVSanZaVkVweDdDaERUKytHcFcvVTdDZkZEbW5SYTB1eTNBdDF1Sy9Kc1dGUW9wdWFyYWd2NjFGOGg5S3NXMzE3Qk5WUlV1V1l5UWRvL3ZQaVpYOE8xb2xmMGoxLzBPcW4wL1NacWM5RnNzU1lkb2V5SnYyVkYyeS9TK2NxcXpRKzR1VUNIejhMUUFBLy8rbjBrVEdVQXdBQUE9PQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-29T05:41:09Z"
    labels:
      modifiedAt: "1798522869"
      name: shop
      owner: helm
      status: deployed
      version: "1"
    name: sh.helm.release.v1.shop.v1
    namespace: dev
    resourceVersion: "347"
    uid: 7f860455-e6d1-461c-879c-3314e9be90cf
  type: helm.sh/release.v1
request:
  body: |-
    ### `registry.invalid/team/app:proposed`

    | | Now | Proposed |
    |---|---|---|
    | Digest | `b1c08b8a118b` | `08952407efb6` |
    | Platforms | `linux/amd64` | `linux/amd64` |
    | Size | 131 B | 132 B (+1 B) |

    - **Gates passed:** none are set
    - **Files:** `proposed.yaml`
    - **Track:** `dev/proposed`
    - **Full digest:** `sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad`


    #### Your choices

    - **Merge** to put this on `main`.
    - **Approve** to freeze it. Until then a newer digest updates this request; afterwards it waits for the next one.
    - **Close** to reject `08952407efb6`. It is not proposed again, nor is anything older; the next new digest opens a new request. Reopen to take that back.

    <!-- imagetrack
    Imagetrack-Commit: f0cf70701b3777d48f7a3ee9302b8128b27e5fbc
    Imagetrack-Proposes: proposed registry.invalid/team/app:proposed proposed sha256:08952407efb69819def46673672977e1f87b4120c2420f018e0e3b55891a52ad update
    -->
  branch: imagetrack/dev/proposed-87c970d6
  title: Pin app:proposed to 08952407efb6 in dev
