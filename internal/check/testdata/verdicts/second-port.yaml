# Port 80 leads to pods that stop gently, and port 81 to others that do not.
# cloud: gce
# flags: --rollout
# finding: error requests-lost During the rollout, .* to port 81 fail
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{name: a, port: 80, targetPort: gentle}, {name: b, port: 81, targetPort: abrupt}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gentle}
spec:
  replicas: 2
  selector: {matchLabels: {app: web, part: gentle}}
  template:
    metadata: {labels: {app: web, part: gentle}}
    spec:
      containers:
        - {name: web, image: web, ports: [{name: gentle, containerPort: 8080}], lifecycle: {preStop: {sleep: {seconds: 10}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: abrupt}
spec:
  replicas: 2
  selector: {matchLabels: {app: web, part: abrupt}}
  template:
    metadata: {labels: {app: web, part: abrupt}}
    spec:
      containers:
        - {name: web, image: web, ports: [{name: abrupt, containerPort: 8081}]}
