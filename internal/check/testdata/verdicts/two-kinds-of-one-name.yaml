# Both workloads are rolled out.
# cloud: gce
# flags: --rollout
# finding: (?s)error requests-lost .*Likewise web-
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web, track: old}}
  template:
    metadata: {labels: {app: web, track: old}}
    spec:
      containers: [{name: web, image: web, ports: [{containerPort: 80}]}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web, track: new}}
  template:
    metadata: {labels: {app: web, track: new}}
    spec:
      containers: [{name: web, image: web, ports: [{containerPort: 80}]}]
