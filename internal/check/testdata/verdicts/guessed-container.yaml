# Either container may be the server.
# cloud: azure
# flags: --rollout
# finding: warning not-modelled No container declares port 8080
# finding: warning requests-lost
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports:
  - {name: http, port: 80, targetPort: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: log
        image: web:1
        ports: []
        readinessProbe: null
      - name: app
        image: x
        lifecycle:
          preStop:
            sleep: {seconds: 20}
  replicas: 3
