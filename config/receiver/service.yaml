apiVersion: v1
kind: Service
metadata:
  name: imagetrack-receiver
  namespace: imagetrack-system
spec:
  selector:
    app.kubernetes.io/name: imagetrack
    app.kubernetes.io/instance: imagetrack
  ports:
    - name: receiver
      port: 80
      targetPort: receiver
