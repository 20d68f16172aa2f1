# A rollout that replaces no pod shows nothing.
# cloud: gce
# flags: --rollout
# finding: warning not-modelled StatefulSet "web" does not replace
# result: "inconclusive":true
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
kind: StatefulSet
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: web:1
        ports:
        - {containerPort: 8080}
        readinessProbe:
          httpGet: {path: /, port: 8080}
  updateStrategy:
    rollingUpdate: {partition: 3}
  replicas: 3
