apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: dev
  annotations: {keel.sh/policy: force, keel.sh/matchTag: "true", keel.sh/trigger: poll, keel.sh/pollSchedule: "@every 5m"}
spec:
  template:
    spec:
      containers:
        - name: app
          image: example.com/app:dev
