at: "2026-12-29T04:53:59Z"
items:
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:54Z"
    name: committed
    namespace: dev
    resourceVersion: "462"
    uid: d1deda21-16a9-43d8-b8a5-c43c475ac447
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
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T04:53:49Z"
      message: 'StatefulSet/committed: 1d70c7c59ec2 is in Git, and waits for whoever
        applies the repository. If nobody does, check that this workload''s manifest
        is among status.git.files'
      observedGeneration: 1
      reason: Progressing
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-29T04:53:54Z"
      message: 'The latest digest is pinned: committed@1d70c7c59ec2'
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Branch main was read
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: GitSynced
    - lastTransitionTime: "2026-12-29T04:53:49Z"
      message: 'StatefulSet/committed: 1d70c7c59ec2 is in Git, and waits for whoever
        applies the repository. If nobody does, check that this workload''s manifest
        is among status.git.files'
      observedGeneration: 1
      reason: Progressing
      status: "True"
      type: Reconciling
    git:
      branch: main
      commit: c3afaeac70292ee910f9d5367e2fa7ccb349090f
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      files:
      - committed.yaml
      tag: committed
    history:
    - digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      outcome: Delivered
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:54Z"
      size: 131
      tag: committed
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:47Z"
      size: 130
      tag: committed
    image: registry.invalid/team/app:committed
    latest:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:49Z"
      tag: committed
    observedGeneration: 1
    pin:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:49Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: 1d70c7c59ec2
      since: "2026-12-29T04:53:49Z"
      size: 131
      tag: committed
    workloads:
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      finished: true
      kind: StatefulSet
      message: 1d70c7c59ec2 is in Git, and waits for whoever applies the repository.
        If nobody does, check that this workload's manifest is among status.git.files
      name: committed
      nodeCacheChecked: 02beed2e06f7
      phase: Pending
      prepared: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      ready: 3
      replicas: 3
      uid: 7ca4d785-2516-404c-9b79-2b31a4e0d215
      updated: 3
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T04:53:47Z"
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
      time: "2026-12-29T04:53:48Z"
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
      time: "2026-12-29T04:53:48Z"
    name: held
    namespace: dev
    resourceVersion: "341"
    uid: 10013703-0b1d-4bd9-892a-ad901f08dedf
  spec:
    hold: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
    - digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:48Z"
      message: the track is held
      tag: held
      waitingFor: hold
    conditions:
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: The registry answers
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T04:53:48Z"
      message: Pinned held@79875e8a58b6; held@1d70c7c59ec2 is not pinned while the
        track is held at 79875e8a58b6
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T04:53:48Z"
      message: 'held@1d70c7c59ec2 is not pinned while the track is held at 79875e8a58b6:
        remove spec.hold'
      observedGeneration: 2
      reason: Held
      status: "False"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Every digest in use can be pulled
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    history:
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:48Z"
      size: 130
      tag: held
    image: registry.invalid/team/app:held
    latest:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:48Z"
      tag: held
    observedGeneration: 2
    pin:
      digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      firstSeen: "2026-12-29T04:53:47Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: 79875e8a58b6
      since: "2026-12-29T04:53:47Z"
      size: 130
      tag: held
    workloads:
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      finished: true
      kind: Deployment
      name: held
      nodeCacheChecked: 566d5a310ade
      phase: Healthy
      prepared: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      ready: 1
      replicas: 1
      uid: 2ec3dc74-5d98-421a-99f8-e9b1acb28e39
      updated: 1
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:53Z"
    name: proposed
    namespace: dev
    resourceVersion: "458"
    uid: 7fb0a1e0-f48f-4013-9ae8-5fe98e0b72d1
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
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Pinned proposed@79875e8a58b6; proposed@1d70c7c59ec2 waits for a merge
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T04:53:49Z"
      message: 'proposed@1d70c7c59ec2 waits for a merge: http://GITEA_ADDRESS/team/deploy/pulls/1'
      observedGeneration: 1
      reason: PullRequestOpen
      status: "False"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Branch main was read
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: GitSynced
    git:
      branch: main
      commit: 57b26eb1e7699b36df6ee69b5b20233c8c534efc
      digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      files:
      - proposed.yaml
      pullRequest:
        branch: imagetrack/dev/proposed-87c970d6
        commit: a47cef3d2755fc1a1e318e71bc451c535a3435fb
        digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
        number: 1
        state: Open
        url: http://GITEA_ADDRESS/team/deploy/pulls/1
      tag: proposed
    history:
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:47Z"
      size: 130
      tag: proposed
    image: registry.invalid/team/app:proposed
    latest:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:49Z"
      tag: proposed
    observedGeneration: 1
    pin:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:49Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: 1d70c7c59ec2
      since: "2026-12-29T04:53:49Z"
      size: 131
      tag: proposed
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T04:53:47Z"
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
      time: "2026-12-29T04:53:47Z"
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
      time: "2026-12-29T04:53:49Z"
    name: retained
    namespace: dev
    resourceVersion: "371"
    uid: ca424f0b-02da-44a8-9479-38a7ab4d3669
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
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: The digests in use, those that wait and the earlier pins are held by
        tags
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Retained
    - lastTransitionTime: "2026-12-29T04:53:49Z"
      message: Pinned retained@1d70c7c59ec2
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T04:53:49Z"
      message: 'The latest digest is pinned: retained@1d70c7c59ec2'
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    history:
    - digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      outcome: Healthy
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:49Z"
      size: 131
      tag: retained
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:48Z"
      size: 130
      tag: retained
    image: registry.invalid/team/app:retained
    latest:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:48Z"
      tag: retained
    observedGeneration: 1
    pin:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:48Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: 1d70c7c59ec2
      since: "2026-12-29T04:53:48Z"
      size: 131
      tag: retained
    workloads:
    - digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      finished: true
      kind: Deployment
      name: retained
      nodeCacheChecked: 6f26c4525981
      phase: Healthy
      prepared: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      ready: 1
      replicas: 1
      uid: bee5e053-31ad-4207-876c-96cbca478a82
      updated: 1
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:58Z"
    name: reverted
    namespace: dev
    resourceVersion: "466"
    uid: 06648221-f171-4ee3-8bdb-0334159f6fcc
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
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T04:53:56Z"
      message: Pinned reverted@79875e8a58b6; reverted@1d70c7c59ec2 is rejected
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T04:53:58Z"
      message: 'reverted@1d70c7c59ec2 is rejected: it was reverted in branch main
        by commit d4e0763e72ff. The next digest proceeds; to pin this one after all,
        run: kubectl -n dev annotate imagetrack reverted imagetrack.dev/approve=sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b'
      observedGeneration: 1
      reason: Rejected
      status: "False"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Branch main was read
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: GitSynced
    git:
      branch: main
      commit: d4e0763e72ff854027123be0a85c88e6c43a3da8
      digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      files:
      - reverted.yaml
      tag: reverted
    history:
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:58Z"
      size: 130
      tag: reverted
    - digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      outcome: Delivered
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:56Z"
      size: 131
      tag: reverted
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:47Z"
      size: 130
      tag: reverted
    image: registry.invalid/team/app:reverted
    latest:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:54Z"
      tag: reverted
    observedGeneration: 1
    pin:
      digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      origin: Rollback
      platforms:
      - linux/amd64
      short: 79875e8a58b6
      since: "2026-12-29T04:53:58Z"
      size: 130
      tag: reverted
    rejected:
    - at: "2026-12-29T04:53:58Z"
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      message: it was reverted in branch main by commit d4e0763e72ff
      reason: Reverted
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:50Z"
    name: rolling
    namespace: dev
    resourceVersion: "426"
    uid: fcf25924-63c4-40de-af7e-3595f818e4f5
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
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T04:53:49Z"
      message: 'StatefulSet/rolling: waiting for pod rolling-2 to stay Ready for 0s'
      observedGeneration: 1
      reason: Progressing
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-29T04:53:50Z"
      message: 'The latest digest is pinned: rolling@1d70c7c59ec2'
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T04:53:46Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    - lastTransitionTime: "2026-12-29T04:53:49Z"
      message: 'StatefulSet/rolling: waiting for pod rolling-2 to stay Ready for 0s'
      observedGeneration: 1
      reason: Progressing
      status: "True"
      type: Reconciling
    history:
    - digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      outcome: Delivered
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:50Z"
      size: 131
      tag: rolling
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:46Z"
      size: 130
      tag: rolling
    image: registry.invalid/team/app:rolling
    latest:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:49Z"
      tag: rolling
    observedGeneration: 1
    pin:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:49Z"
      origin: Tag
      platforms:
      - linux/amd64
      short: 1d70c7c59ec2
      since: "2026-12-29T04:53:49Z"
      size: 131
      tag: rolling
    workloads:
    - digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      kind: StatefulSet
      message: waiting for pod rolling-2 to stay Ready for 0s
      name: rolling
      nodeCacheChecked: 868a3d78fdff
      phase: Rolling
      prepared: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      ready: 2
      replicas: 3
      running:
      - sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      since: "2026-12-29T04:53:50Z"
      uid: e73b669b-8554-43c2-aa65-85b4286d1475
      updated: 1
      waitingFor: pod rolling-2 to stay Ready for 0s
- apiVersion: imagetrack.dev/v1alpha1
  kind: ImageTrack
  metadata:
    creationTimestamp: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:52Z"
    name: undone
    namespace: dev
    resourceVersion: "457"
    uid: 8f1a73f3-ccea-4de9-9ac0-efd11305eb78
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
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Each entry of spec.workloads picks a workload that runs the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: WorkloadsFound
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: The registry answers
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Resolved
    - lastTransitionTime: "2026-12-29T04:53:52Z"
      message: Pinned undone@79875e8a58b6; undone@1d70c7c59ec2 is rejected
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-29T04:53:51Z"
      message: 'undone@1d70c7c59ec2 is rejected: Deployment/undone was set back to
        79875e8a58b6 by kubectl. The next digest proceeds; to pin this one after all,
        run: kubectl -n dev annotate imagetrack undone imagetrack.dev/approve=sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b'
      observedGeneration: 1
      reason: Rejected
      status: "False"
      type: UpToDate
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Every digest in use can be pulled
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: PinAvailable
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      message: Pods start from the node's copy of the image
      observedGeneration: 1
      reason: Succeeded
      status: "True"
      type: NodeCacheUsed
    history:
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:51Z"
      size: 130
      tag: undone
    - digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      outcome: Healthy
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:49Z"
      size: 131
      tag: undone
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      outcome: Adopted
      platforms:
      - linux/amd64
      since: "2026-12-29T04:53:47Z"
      size: 130
      tag: undone
    image: registry.invalid/team/app:undone
    latest:
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      firstSeen: "2026-12-29T04:53:49Z"
      tag: undone
    observedGeneration: 1
    pin:
      digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      origin: Rollback
      platforms:
      - linux/amd64
      short: 79875e8a58b6
      since: "2026-12-29T04:53:51Z"
      size: 130
      tag: undone
    rejected:
    - at: "2026-12-29T04:53:51Z"
      digest: sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      message: Deployment/undone was set back to 79875e8a58b6 by kubectl
      reason: Reverted
    workloads:
    - digest: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      finished: true
      kind: Deployment
      name: undone
      nodeCacheChecked: e634bb272e18
      phase: Healthy
      prepared: sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      ready: 1
      replicas: 1
      uid: d5bb0a8d-8a95-48d7-a9ea-08241ba90046
      updated: 1
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      imagetrack.dev/saved-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      imagetrack.dev/steering: '{"track":"committed","partition":2147483647}'
    creationTimestamp: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:49Z"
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
      time: "2026-12-29T04:53:49Z"
    name: committed
    namespace: dev
    resourceVersion: "374"
    uid: 7ca4d785-2516-404c-9b79-2b31a4e0d215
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
        - image: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
    currentRevision: committed-58bbc9c7b4
    observedGeneration: 2
    readyReplicas: 3
    replicas: 3
    updateRevision: committed-58bbc9c7b4
    updatedReplicas: 3
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      imagetrack.dev/saved-strategy: '{"type":"RollingUpdate","rollingUpdate":{"partition":0}}'
      imagetrack.dev/steering: '{"track":"rolling","partition":2}'
    creationTimestamp: "2026-12-29T04:53:45Z"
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
      time: "2026-12-29T04:53:45Z"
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
      time: "2026-12-29T04:53:50Z"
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
      time: "2026-12-29T04:53:50Z"
    name: rolling
    namespace: dev
    resourceVersion: "422"
    uid: e73b669b-8554-43c2-aa65-85b4286d1475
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
        - image: registry.invalid/team/app:rolling@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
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
    currentRevision: rolling-778f6b4556
    observedGeneration: 3
    readyReplicas: 2
    replicas: 3
    updateRevision: rolling-7796944ff4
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
          - image: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
    creationTimestamp: "2026-12-29T04:53:46Z"
    labels:
      app: committed
      controller.kubernetes.io/hash: 58bbc9c7b4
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
            k:{"uid":"7ca4d785-2516-404c-9b79-2b31a4e0d215"}: {}
        f:revision: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T04:53:46Z"
    name: committed-58bbc9c7b4
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: committed
      uid: 7ca4d785-2516-404c-9b79-2b31a4e0d215
    resourceVersion: "247"
    uid: 970a34d7-feeb-4681-8fb8-60426dd462a0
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
          - image: registry.invalid/team/app:rolling@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
    creationTimestamp: "2026-12-29T04:53:45Z"
    labels:
      app: rolling
      controller.kubernetes.io/hash: 778f6b4556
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
            k:{"uid":"e73b669b-8554-43c2-aa65-85b4286d1475"}: {}
        f:revision: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T04:53:45Z"
    name: rolling-778f6b4556
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: e73b669b-8554-43c2-aa65-85b4286d1475
    resourceVersion: "225"
    uid: 51a86b44-7eab-41a7-80c7-f80502ddb554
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
          - image: registry.invalid/team/app:rolling@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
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
    creationTimestamp: "2026-12-29T04:53:50Z"
    labels:
      app: rolling
      controller.kubernetes.io/hash: 7796944ff4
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
            k:{"uid":"e73b669b-8554-43c2-aa65-85b4286d1475"}: {}
        f:revision: {}
      manager: kube-controller-manager
      operation: Update
      time: "2026-12-29T04:53:50Z"
    name: rolling-7796944ff4
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: e73b669b-8554-43c2-aa65-85b4286d1475
    resourceVersion: "396"
    uid: 2f37f1d9-ac63-4988-afab-179379c047e0
  revision: 2
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-29T04:53:47Z"
    generation: 1
    labels:
      app: held
    managedFields:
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
      time: "2026-12-29T04:53:47Z"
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
      time: "2026-12-29T04:53:47Z"
    name: held
    namespace: dev
    resourceVersion: "316"
    uid: 2ec3dc74-5d98-421a-99f8-e9b1acb28e39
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
        - image: registry.invalid/team/app:held@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      lastUpdateTime: "2026-12-29T04:53:47Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      lastUpdateTime: "2026-12-29T04:53:47Z"
      message: ReplicaSet "held-7d6cffcd5" has successfully progressed.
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
    creationTimestamp: "2026-12-29T04:53:47Z"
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
      time: "2026-12-29T04:53:47Z"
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
      time: "2026-12-29T04:53:49Z"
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
      time: "2026-12-29T04:53:49Z"
    name: retained
    namespace: dev
    resourceVersion: "367"
    uid: bee5e053-31ad-4207-876c-96cbca478a82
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
        - image: registry.invalid/team/app:retained@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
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
    - lastTransitionTime: "2026-12-29T04:53:48Z"
      lastUpdateTime: "2026-12-29T04:53:48Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      lastUpdateTime: "2026-12-29T04:53:49Z"
      message: ReplicaSet "retained-76d9b67889" has successfully progressed.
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
    creationTimestamp: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:51Z"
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
      time: "2026-12-29T04:53:51Z"
    name: undone
    namespace: dev
    resourceVersion: "455"
    uid: d5bb0a8d-8a95-48d7-a9ea-08241ba90046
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
        - image: registry.invalid/team/app:undone@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      lastUpdateTime: "2026-12-29T04:53:47Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-29T04:53:47Z"
      lastUpdateTime: "2026-12-29T04:53:51Z"
      message: ReplicaSet "undone-7f5fbdccc" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 3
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
    creationTimestamp: "2026-12-29T04:53:47Z"
    generation: 1
    labels:
      app: held
      pod-template-hash: 7d6cffcd5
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
            k:{"uid":"2ec3dc74-5d98-421a-99f8-e9b1acb28e39"}: {}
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
      time: "2026-12-29T04:53:47Z"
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
      time: "2026-12-29T04:53:47Z"
    name: held-7d6cffcd5
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: held
      uid: 2ec3dc74-5d98-421a-99f8-e9b1acb28e39
    resourceVersion: "306"
    uid: 3b9c7d0a-2561-4de7-a854-3b66f836038e
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: held
        pod-template-hash: 7d6cffcd5
    template:
      metadata:
        labels:
          app: held
          pod-template-hash: 7d6cffcd5
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:held@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
    creationTimestamp: "2026-12-29T04:53:47Z"
    generation: 2
    labels:
      app: retained
      pod-template-hash: 57f8b84d47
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
            k:{"uid":"bee5e053-31ad-4207-876c-96cbca478a82"}: {}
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
      time: "2026-12-29T04:53:49Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:observedGeneration: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T04:53:49Z"
    name: retained-57f8b84d47
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: retained
      uid: bee5e053-31ad-4207-876c-96cbca478a82
    resourceVersion: "366"
    uid: de588f9a-d3ba-4956-8ca0-38642966f8db
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: retained
        pod-template-hash: 57f8b84d47
    template:
      metadata:
        labels:
          app: retained
          pod-template-hash: 57f8b84d47
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:retained@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
    creationTimestamp: "2026-12-29T04:53:49Z"
    generation: 1
    labels:
      app: retained
      pod-template-hash: 76d9b67889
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
            k:{"uid":"bee5e053-31ad-4207-876c-96cbca478a82"}: {}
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
      time: "2026-12-29T04:53:49Z"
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
      time: "2026-12-29T04:53:49Z"
    name: retained-76d9b67889
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: retained
      uid: bee5e053-31ad-4207-876c-96cbca478a82
    resourceVersion: "355"
    uid: 21018eed-83d1-46bb-a062-d49ec00fe68a
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: retained
        pod-template-hash: 76d9b67889
    template:
      metadata:
        labels:
          app: retained
          pod-template-hash: 76d9b67889
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:retained@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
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
      deployment.kubernetes.io/revision: "2"
    creationTimestamp: "2026-12-29T04:53:49Z"
    generation: 2
    labels:
      app: undone
      pod-template-hash: 7cbcffcfc9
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
            k:{"uid":"d5bb0a8d-8a95-48d7-a9ea-08241ba90046"}: {}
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
      time: "2026-12-29T04:53:51Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:observedGeneration: {}
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2026-12-29T04:53:51Z"
    name: undone-7cbcffcfc9
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: undone
      uid: d5bb0a8d-8a95-48d7-a9ea-08241ba90046
    resourceVersion: "454"
    uid: 7d879530-377b-40e4-ac0d-f87a2f5d9667
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: undone
        pod-template-hash: 7cbcffcfc9
    template:
      metadata:
        labels:
          app: undone
          pod-template-hash: 7cbcffcfc9
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:undone@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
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
      deployment.kubernetes.io/revision: "3"
      deployment.kubernetes.io/revision-history: "1"
    creationTimestamp: "2026-12-29T04:53:46Z"
    generation: 3
    labels:
      app: undone
      pod-template-hash: 7f5fbdccc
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
            k:{"uid":"d5bb0a8d-8a95-48d7-a9ea-08241ba90046"}: {}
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
      time: "2026-12-29T04:53:51Z"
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
      time: "2026-12-29T04:53:51Z"
    name: undone-7f5fbdccc
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: undone
      uid: d5bb0a8d-8a95-48d7-a9ea-08241ba90046
    resourceVersion: "444"
    uid: 4cbcc3d2-c702-4065-a37e-6442bdd85ae4
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: undone
        pod-template-hash: 7f5fbdccc
    template:
      metadata:
        labels:
          app: undone
          pod-template-hash: 7f5fbdccc
      spec:
        automountServiceAccountToken: false
        containers:
        - image: registry.invalid/team/app:undone@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T04:53:46Z"
    generateName: committed-
    generation: 1
    labels:
      app: committed
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: committed-58bbc9c7b4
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
            k:{"uid":"7ca4d785-2516-404c-9b79-2b31a4e0d215"}: {}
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
    name: committed-0
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: committed
      uid: 7ca4d785-2516-404c-9b79-2b31a4e0d215
    resourceVersion: "253"
    uid: c4907981-b9f3-4996-ade7-ae2a00c19bcd
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      imageID: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T04:53:46Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T04:53:46Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T04:53:46Z"
    generateName: committed-
    generation: 1
    labels:
      app: committed
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: committed-58bbc9c7b4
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
            k:{"uid":"7ca4d785-2516-404c-9b79-2b31a4e0d215"}: {}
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
    name: committed-1
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: committed
      uid: 7ca4d785-2516-404c-9b79-2b31a4e0d215
    resourceVersion: "260"
    uid: 3f9035db-cba3-4b35-aa59-e0048b2d9657
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      imageID: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T04:53:46Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T04:53:46Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T04:53:46Z"
    generateName: committed-
    generation: 1
    labels:
      app: committed
      apps.kubernetes.io/pod-index: "2"
      controller-revision-hash: committed-58bbc9c7b4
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
            k:{"uid":"7ca4d785-2516-404c-9b79-2b31a4e0d215"}: {}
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
      time: "2026-12-29T04:53:46Z"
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
      time: "2026-12-29T04:53:46Z"
    name: committed-2
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: committed
      uid: 7ca4d785-2516-404c-9b79-2b31a4e0d215
    resourceVersion: "265"
    uid: 7d8ce085-952b-4ab7-aca0-c7a2819d3e6d
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:46Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      imageID: registry.invalid/team/app:committed@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T04:53:46Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T04:53:46Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T04:53:47Z"
    generateName: held-7d6cffcd5-
    generation: 1
    labels:
      app: held
      pod-template-hash: 7d6cffcd5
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
            k:{"uid":"3b9c7d0a-2561-4de7-a854-3b66f836038e"}: {}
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
      time: "2026-12-29T04:53:47Z"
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
      time: "2026-12-29T04:53:47Z"
    name: held-7d6cffcd5-mnklh
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: held-7d6cffcd5
      uid: 3b9c7d0a-2561-4de7-a854-3b66f836038e
    resourceVersion: "304"
    uid: 33c74b08-7067-4e1d-a87f-ce932f810592
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:held@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
      lastTransitionTime: "2026-12-29T04:53:47Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:47Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:47Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:47Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:held@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      imageID: registry.invalid/team/app:held@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T04:53:47Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T04:53:47Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T04:53:49Z"
    generateName: retained-76d9b67889-
    generation: 1
    labels:
      app: retained
      pod-template-hash: 76d9b67889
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
            k:{"uid":"21018eed-83d1-46bb-a062-d49ec00fe68a"}: {}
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
      time: "2026-12-29T04:53:49Z"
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
      time: "2026-12-29T04:53:49Z"
    name: retained-76d9b67889-wq9mb
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: retained-76d9b67889
      uid: 21018eed-83d1-46bb-a062-d49ec00fe68a
    resourceVersion: "353"
    uid: b658487e-64cb-4eea-b0c4-4fcae41cb7c2
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:retained@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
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
      lastTransitionTime: "2026-12-29T04:53:49Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:49Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:49Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:49Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:retained@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      imageID: registry.invalid/team/app:retained@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T04:53:49Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T04:53:49Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T04:53:45Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: rolling-778f6b4556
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
            k:{"uid":"e73b669b-8554-43c2-aa65-85b4286d1475"}: {}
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
      time: "2026-12-29T04:53:45Z"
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
      time: "2026-12-29T04:53:45Z"
    name: rolling-0
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: e73b669b-8554-43c2-aa65-85b4286d1475
    resourceVersion: "231"
    uid: 46e0a58c-8751-4862-b4cb-e80d306c15b5
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:rolling@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
      lastTransitionTime: "2026-12-29T04:53:45Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:45Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:45Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:45Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:rolling@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      imageID: registry.invalid/team/app:rolling@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T04:53:45Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T04:53:45Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T04:53:45Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "1"
      controller-revision-hash: rolling-778f6b4556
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
            k:{"uid":"e73b669b-8554-43c2-aa65-85b4286d1475"}: {}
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
      time: "2026-12-29T04:53:45Z"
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
      time: "2026-12-29T04:53:45Z"
    name: rolling-1
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: e73b669b-8554-43c2-aa65-85b4286d1475
    resourceVersion: "236"
    uid: 046a554b-7a1d-4830-9996-88b033d3f824
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:rolling@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
      lastTransitionTime: "2026-12-29T04:53:45Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:45Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:45Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:45Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:rolling@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      imageID: registry.invalid/team/app:rolling@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T04:53:45Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T04:53:45Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T04:53:50Z"
    generateName: rolling-
    generation: 1
    labels:
      app: rolling
      apps.kubernetes.io/pod-index: "2"
      controller-revision-hash: rolling-7796944ff4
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
            k:{"uid":"e73b669b-8554-43c2-aa65-85b4286d1475"}: {}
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
      time: "2026-12-29T04:53:50Z"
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
      time: "2026-12-29T04:53:50Z"
    name: rolling-2
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: rolling
      uid: e73b669b-8554-43c2-aa65-85b4286d1475
    resourceVersion: "424"
    uid: 84cea6c2-b49a-4cb7-8c1e-158efcfe16bd
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:rolling@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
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
      lastTransitionTime: "2026-12-29T04:53:50Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:50Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:50Z"
      status: "False"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:50Z"
      status: "False"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:rolling@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      imageID: registry.invalid/team/app:rolling@sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b
      lastState: {}
      name: app
      ready: false
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T04:53:50Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T04:53:50Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-29T04:53:51Z"
    generateName: undone-7f5fbdccc-
    generation: 1
    labels:
      app: undone
      pod-template-hash: 7f5fbdccc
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
            k:{"uid":"4cbcc3d2-c702-4065-a37e-6442bdd85ae4"}: {}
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
      time: "2026-12-29T04:53:51Z"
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
      time: "2026-12-29T04:53:51Z"
    name: undone-7f5fbdccc-cmngl
    namespace: dev
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: undone-7f5fbdccc
      uid: 4cbcc3d2-c702-4065-a37e-6442bdd85ae4
    resourceVersion: "439"
    uid: 4f9d665b-b6c5-4263-92fb-6a4720d3d1f1
  spec:
    automountServiceAccountToken: false
    containers:
    - image: registry.invalid/team/app:undone@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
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
      lastTransitionTime: "2026-12-29T04:53:51Z"
      status: "True"
      type: PodScheduled
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:51Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:51Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-29T04:53:51Z"
      status: "True"
      type: Ready
    containerStatuses:
    - image: registry.invalid/team/app:undone@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      imageID: registry.invalid/team/app:undone@sha256:79875e8a58b61f8781837eefefca2f236f471147c80ad824b4a60ebe2ca0d1e8
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-29T04:53:51Z"
    phase: Running
    qosClass: BestEffort
    startTime: "2026-12-29T04:53:51Z"
request:
  body: |-
    ### `registry.invalid/team/app:proposed`

    | | Now | Proposed |
    |---|---|---|
    | Digest | `79875e8a58b6` | `1d70c7c59ec2` |
    | Platforms | `linux/amd64` | `linux/amd64` |
    | Size | 130 B | 131 B (+1 B) |

    - **Gates passed:** none are set
    - **Files:** `proposed.yaml`
    - **Track:** `dev/proposed`
    - **Full digest:** `sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b`


    #### Your choices

    - **Merge** to put this on `main`.
    - **Approve** to freeze it. Until then a newer digest updates this request; afterwards it waits for the next one.
    - **Close** to reject `1d70c7c59ec2`. It is not proposed again, nor is anything older; the next new digest opens a new request. Reopen to take that back.

    <!-- imagetrack
    Imagetrack-Commit: a47cef3d2755fc1a1e318e71bc451c535a3435fb
    Imagetrack-Proposes: proposed registry.invalid/team/app:proposed proposed sha256:1d70c7c59ec2b17a33618e678ddd41ced2c25b02df8b4d3e3b251fdbbabab33b update
    -->
  branch: imagetrack/dev/proposed-87c970d6
  title: Pin app:proposed to 1d70c7c59ec2 in dev
