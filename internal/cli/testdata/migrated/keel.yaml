---
# From StatefulSet dev/dashboard, container web.
# - Not carried over: 2 approvals. One imagetrack approve suffices; for more, use pull requests with
#   required reviews.
# - Not carried over: keel.sh/notify.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: dashboard
  namespace: dev
spec:
  gates:
    approval: true
  image: registry.example.com/team/dashboard:development
  interval: 5m0s
  workloads:
  - kind: StatefulSet
    name: dashboard
---
# From Deployment dev/api, container api.
# - Not carried over: the schedule "0 3 * * *". The track polls every minute unless you set
#   interval.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: api-api
  namespace: dev
spec:
  image: team/api
  select:
    semver: '>=1.4.2 <2.0.0'
  workloads:
  - kind: Deployment
    name: api
---
# From Deployment dev/api, container proxy.
# - Not carried over: the schedule "0 3 * * *". The track polls every minute unless you set
#   interval.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: api-proxy
  namespace: dev
spec:
  image: nginx
  select:
    pattern: -alpine$
    semver: '>=1.27.0 <2.0.0'
  workloads:
  - kind: Deployment
    name: api
---
# From CronJob dev/report, container report.
# - Of the matching tags, the last in alphabetical order wins. For build numbers, put them in a
#   group named order and set order to Numerical.
apiVersion: imagetrack.dev/v1alpha1
kind: ImageTrack
metadata:
  name: report
  namespace: dev
spec:
  image: team/report
  select:
    order: Alphabetical
    pattern: ^build-.*$
  workloads:
  - kind: CronJob
    name: report
