---
# From Application argocd/shop, image registry.example.com:5000/web.
# - Copy the Secret argocd/pull into the track's namespace: a track reads no other.
# - For SSH, the Secret git-creds needs identity and known_hosts in place of sshPrivateKey.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: shop-web
  namespace: shop
spec:
  gates:
    platforms:
    - linux/amd64
    - linux/arm64
  git:
    branch: release
    paths:
    - apps/values/shop.yaml
    secretRef:
      name: git-creds
    url: https://git.example.com/team/deploy.git
  image: registry.example.com:5000/web:dev
  registry:
    secretRef:
      name: pull
---
# From Application argocd/shop, image team/api.
# - For SSH, the Secret git-creds needs identity and known_hosts in place of sshPrivateKey.
# - Not carried over: argocd-image-updater.argoproj.io/api.ignore-tags.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: shop-api
  namespace: shop
spec:
  git:
    branch: release
    paths:
    - apps/values/shop.yaml
    secretRef:
      name: git-creds
    url: https://git.example.com/team/deploy.git
  image: team/api
  select:
    semver: '>=1.2 <2'
---
# From Application argocd/shop, image team/nightly.
# - For SSH, the Secret git-creds needs identity and known_hosts in place of sshPrivateKey.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: shop-nightly
  namespace: shop
spec:
  git:
    branch: release
    paths:
    - apps/values/shop.yaml
    secretRef:
      name: git-creds
    url: https://git.example.com/team/deploy.git
  image: team/nightly
  select:
    order: Alphabetical
    pattern: ^2[0-9-]+$
---
# From Application argocd/blog, image nginx.
# - The credentials in the repository's URL were left out: put them in the Secret that git.secretRef
#   names.
# - Not carried over: Argo CD's own credentials for the repository. Create the Secret git-auth, with
#   push rights.
# - Delete .argocd-source-blog.yaml, which would mask the pins, once the manifests name the tag that
#   it holds.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: blog
  namespace: blog
spec:
  git:
    secretRef:
      name: git-auth
    url: https://git.example.com/team/blog.git
  image: nginx
  select:
    semver: '>=1.27'
