# The manifest gives the length of the sleep.
# cloud: aws
# flags: --rollout
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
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
          env: [{name: DRAIN, value: "20"}]
          lifecycle: {preStop: {exec: {command: [sh, -c, "sleep ${DRAIN:-1}"]}}}
