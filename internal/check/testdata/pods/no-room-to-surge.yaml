# The surge pod fits on none of the user's nodes.
# cloud: azure
# flags: --rollout --nodes 3
# finding: (?s)error change-stalled .*3 nodes did not match the required pod anti-affinity on kubernetes.io/hostname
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
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
