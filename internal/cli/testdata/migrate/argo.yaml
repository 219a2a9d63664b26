apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
  annotations:
    argocd-image-updater.argoproj.io/image-list: >-
      web=registry.example.com:5000/web:dev, api=team/api:>=1.2 <2,
      nightly=team/nightly, built=team/built
    argocd-image-updater.argoproj.io/web.update-strategy: digest
    argocd-image-updater.argoproj.io/web.pull-secret: pullsecret:argocd/pull
    argocd-image-updater.argoproj.io/web.platforms: linux/amd64,linux/arm64
    argocd-image-updater.argoproj.io/api.ignore-tags: 1.3.0
    argocd-image-updater.argoproj.io/nightly.update-strategy: alphabetical
    argocd-image-updater.argoproj.io/nightly.allow-tags: regexp:^2[0-9-]+$
    argocd-image-updater.argoproj.io/built.update-strategy: newest-build
    argocd-image-updater.argoproj.io/write-back-method: git:secret:shop/git-creds
    argocd-image-updater.argoproj.io/write-back-target: helmvalues:../values/shop.yaml
    argocd-image-updater.argoproj.io/git-branch: release
spec:
  source: {repoURL: "https://git.example.com/team/deploy.git", path: apps/shop, targetRevision: HEAD}
  destination: {namespace: shop}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: blog
  namespace: argocd
  annotations:
    argocd-image-updater.argoproj.io/image-list: nginx:>=1.27
    argocd-image-updater.argoproj.io/write-back-method: git
spec:
  sources:
    - {repoURL: "https://charts.example.com", chart: blog, targetRevision: 1.0.0}
    - {repoURL: "https://bot:hunter2@git.example.com/team/blog.git", path: ., targetRevision: HEAD}
  destination: {namespace: blog}
