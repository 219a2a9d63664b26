apiVersion: apps/v1
kind: Deployment
metadata:
  name: imagetrack
  namespace: imagetrack-system
  labels:
    app.kubernetes.io/name: imagetrack
    app.kubernetes.io/instance: imagetrack
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: imagetrack
      app.kubernetes.io/instance: imagetrack
  template:
    metadata:
      labels:
        app.kubernetes.io/name: imagetrack
        app.kubernetes.io/instance: imagetrack
    spec:
      serviceAccountName: imagetrack
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: imagetrack:dev
          imagePullPolicy: IfNotPresent
          args:
            - operator
            - --leader-elect
            - --cache-dir=/tmp/git
          env:
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef:
                  resource: limits.memory
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir: {}
