# The balancer ends TLS and sends plain HTTP to a port that is probed with HTTPS.
# cloud: aws
# finding: error tls-mismatch Plain text reaches
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {service.beta.kubernetes.io/aws-load-balancer-backend-protocol: http, service.beta.kubernetes.io/aws-load-balancer-ssl-cert: 'arn:aws:acm:us-east-1:123456789012:certificate/12345678-1234-1234-1234-123456789012'}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports:
  - {port: 443, targetPort: 8080}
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
          httpGet: {path: /, port: 8080, scheme: HTTPS}
  replicas: 3
