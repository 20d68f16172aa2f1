# GKE carries on without what it cannot match.
# cloud: gce
# finding: warning annotation-ignored .*sets spec.healthcheck and spec.timeoutSecs,
# finding: warning annotation-ignored .*names the port "8080"
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {cloud.google.com/backend-config: '{"default": "web", "ports": {"8080": "other"}}'}
spec:
  type: NodePort
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: app, image: app, ports: [{containerPort: 8080}], readinessProbe: {httpGet: {path: /, port: 8080}}}
---
apiVersion: cloud.google.com/v1
kind: BackendConfig
metadata: {name: web}
spec: {timeoutSecs: 300, healthcheck: {port: 1}, cdn: {enabled: false, cacheMode: CACHE_ALL_STATIC}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
