# Each port closes with its own container, and the fix names that one.
# cloud: azure
# flags: --rollout
# finding: (?s)error requests-lost .*to port 9000 fail.*give container "admin" in the pods of web a preStop sleep
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{name: web, port: 80, targetPort: 8080}, {name: admin, port: 9000}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: echo
          ports: [{containerPort: 8080}]
          lifecycle: {preStop: {sleep: {seconds: 20}}}
        - name: admin
          image: echo
          ports: [{containerPort: 9000}]
