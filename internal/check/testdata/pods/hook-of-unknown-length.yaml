# No error rests on how long an unknown command waits.
# cloud: aws
# flags: --rollout
# finding: warning not-modelled The manifest does not say how long the preStop hook of container "web"
# finding: warning requests-lost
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
          lifecycle: {preStop: {exec: {command: [/wait-shutdown]}}}
