# Where the balancer leaves the bytes alone, the client speaks as the probe does.
# cloud: aws,azure,gce,linode
# finding: note assumed Port 8080 of "web" speaks only HTTPS
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: web, ports: [{containerPort: 8080}], readinessProbe: {httpGet: {path: /, port: 8080, scheme: HTTPS}}}]
