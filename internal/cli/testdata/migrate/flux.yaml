apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: deploy, namespace: flux-system}
spec:
  url: ssh://git@git.example.com/team/deploy.git
  ref: {branch: main}
  secretRef: {name: git-auth}
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
metadata: {name: deploy, namespace: dev}
spec:
  sourceRef: {kind: GitRepository, name: deploy, namespace: flux-system}
  policySelector:
    matchExpressions: [{key: manual, operator: DoesNotExist}]
  update: {path: ./apps/dev/}
  git:
    commit:
      author: {name: bot, email: bot@example.com}
      messageTemplate: "{{ range .Changed.Changes }}{{ .NewValue }}{{ end }}"
    push: {branch: image-updates}
---
apiVersion: image.toolkit.fluxcd.io/v1beta2
kind: ImageRepository
metadata: {name: app, namespace: dev}
spec:
  image: registry.example.com/team/app
  interval: 5m
  secretRef: {name: pull}
  provider: generic
  exclusionList: ['^.*\.sig$']
---
apiVersion: v1
kind: List
items:
  - apiVersion: image.toolkit.fluxcd.io/v1
    kind: ImagePolicy
    metadata: {name: app-dev, namespace: dev}
    spec:
      imageRepositoryRef: {name: app}
      filterTags: {pattern: '^dev$'}
      policy: {alphabetical: {}}
      digestReflectionPolicy: Always
      interval: 30s
  - apiVersion: image.toolkit.fluxcd.io/v1
    kind: ImagePolicy
    metadata: {name: app-main, namespace: dev, labels: {manual: "true"}}
    spec:
      imageRepositoryRef: {name: app}
      filterTags: {pattern: '^main-([a-f0-9(]+)-(?P<ts>\d+)$', extract: $ts}
      policy: {numerical: {order: asc}}
  - apiVersion: image.toolkit.fluxcd.io/v1
    kind: ImagePolicy
    metadata: {name: app, namespace: prod}
    spec:
      imageRepositoryRef: {name: app, namespace: dev}
      policy: {semver: {range: 1.4.x}}
  - apiVersion: image.toolkit.fluxcd.io/v1
    kind: ImagePolicy
    metadata: {name: lowest, namespace: dev}
    spec:
      imageRepositoryRef: {name: app}
      policy: {numerical: {order: desc}}
  - apiVersion: image.toolkit.fluxcd.io/v1
    kind: ImagePolicy
    metadata: {name: composite, namespace: dev}
    spec:
      imageRepositoryRef: {name: app}
      filterTags: {pattern: '^(\d+)-(\d+)$', extract: '$1.$2'}
      policy: {numerical: {}}
  - apiVersion: image.toolkit.fluxcd.io/v1
    kind: ImagePolicy
    metadata: {name: orphan, namespace: dev}
    spec:
      imageRepositoryRef: {name: absent}
      policy: {semver: {range: '*'}}
