# The stand-in's answer is no evidence of the application's.
# cloud: linode
# finding: warning not-modelled The health check refuses the answer
# finding: warning health-check-status
# finding: warning no-healthy-targets
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {service.beta.kubernetes.io/linode-loadbalancer-check-type: http_body, service.beta.kubernetes.io/linode-loadbalancer-check-body: pong,
    service.beta.kubernetes.io/linode-loadbalancer-check-path: /ping, service.beta.kubernetes.io/linode-loadbalancer-default-protocol: http}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports:
  - {name: http, port: 80, targetPort: 8080}
---
apiVersion: apps/v1
kind: Deployment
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
  replicas: 3
