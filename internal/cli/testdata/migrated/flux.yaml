---
# From ImagePolicy dev/app-dev.
# - Copy the Secret flux-system/git-auth into the track's namespace: a track reads no other.
# - Not carried over: messageTemplate. Rewrite it over .Subject, .Body and .Pins as
#   git.commit.messageTemplate.
# - Pushes to the branch image-updates become pull requests from a branch of imagetrack's own. The
#   Git Secret needs a token for the forge's API, and a self-hosted forge needs
#   pullRequest.provider.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: app-dev
  namespace: dev
spec:
  git:
    branch: main
    commit:
      author:
        email: bot@example.com
        name: bot
    paths:
    - apps/dev
    pullRequest: {}
    secretRef:
      name: git-auth
    url: ssh://git@git.example.com/team/deploy.git
  image: registry.example.com/team/app:dev
  interval: 30s
  registry:
    secretRef:
      name: pull
---
# From ImagePolicy dev/app-main.
# - No ImageUpdateAutomation in the input applies this policy, so the track only reports its pin:
#   add spec.git.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: app-main
  namespace: dev
spec:
  image: registry.example.com/team/app
  interval: 5m0s
  registry:
    secretRef:
      name: pull
  select:
    order: Numerical
    pattern: ^main-([a-f0-9(]+)-(?P<order>\d+)$
---
# From ImagePolicy prod/app.
# - Copy the Secret dev/pull into the track's namespace: a track reads no other.
# - No ImageUpdateAutomation in the input applies this policy, so the track only reports its pin:
#   add spec.git.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: app
  namespace: prod
spec:
  image: registry.example.com/team/app
  interval: 5m0s
  registry:
    secretRef:
      name: pull
  select:
    semver: 1.4.x
