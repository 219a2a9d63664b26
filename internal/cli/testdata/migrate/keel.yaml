apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: dashboard
  namespace: dev
  labels: {keel.sh/policy: force, keel.sh/trigger: poll}
  annotations: {keel.sh/matchTag: "true", keel.sh/pollSchedule: "@every 5m", keel.sh/approvals: "2", keel.sh/notify: ops}
spec:
  template:
    spec:
      initContainers: [{name: setup, image: "busybox:1"}]
      containers: [{name: web, image: "registry.example.com/team/dashboard:development"}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: dev
  annotations: {keel.sh/policy: minor, keel.sh/pollSchedule: "0 3 * * *"}
spec:
  template:
    spec:
      containers:
        - {name: api, image: "team/api:v1.4.2"}
        - {name: proxy, image: "nginx:1.27.0-alpine"}
        - {name: shell, image: "busybox"}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
  namespace: dev
  annotations: {keel.sh/policy: "glob:build-*"}
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{name: report, image: "team/report:build-17"}]
