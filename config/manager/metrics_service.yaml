apiVersion: v1
kind: Service
metadata:
  name: imagetrack-metrics
  namespace: imagetrack-system
  labels:
    app.kubernetes.io/name: imagetrack
    app.kubernetes.io/instance: imagetrack
spec:
  selector:
    app.kubernetes.io/name: imagetrack
    app.kubernetes.io/instance: imagetrack
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
