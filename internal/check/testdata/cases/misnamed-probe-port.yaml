# The kubelet cannot run the probe, so the pod is never ready.
# cloud: gce
# finding: error no-endpoints .*names the port "htp"
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {}
spec:
  type: LoadBalancer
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
      - {name: app, image: app, ports: [{name: http, containerPort: 8080}], readinessProbe: {tcpSocket: {port: htp}}}
