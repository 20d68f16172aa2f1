# No hook can close the gap between the old pods and the new.
# cloud: aws
# flags: --rollout
# finding: (?s)error requests-lost .*no pod was ready
# finding: warning not-modelled The manifest does not say how long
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
  strategy: {type: Recreate}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: echo
          ports: [{containerPort: 8080}]
          lifecycle: {preStop: {httpGet: {path: /drain, port: 8080}}}
