# A VirtualService of another API needs no gateway to be a front door.
# cloud: aws
# finding: warning not-modelled lbsim does not model Gloo
# untested: virtualservice/default/p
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
---
apiVersion: gateway.solo.io/v1
kind: VirtualService
metadata: {name: p}
spec:
  virtualHost:
    domains: [shop.example.com]
    routes:
    - matchers:
      - {prefix: /}
      routeAction:
        single:
          kube:
            ref: {name: web, namespace: default}
            port: 80
