# Neither the requests that made-up pods lose nor their budget is an error.
# cloud: aws
# flags: --drain
# finding: warning not-modelled Pods that lbsim made up were replaced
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
          lifecycle: {preStop: {sleep: {seconds: 20}}}
---
apiVersion: example.com/v1
kind: Database
metadata: {name: orders}
spec: {instances: 3}
---
apiVersion: v1
kind: Service
metadata: {name: orders}
spec:
  type: LoadBalancer
  selector: {cluster: orders}
  ports: [{port: 8000}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: orders}
spec: {minAvailable: 2, selector: {matchLabels: {cluster: orders}}}
