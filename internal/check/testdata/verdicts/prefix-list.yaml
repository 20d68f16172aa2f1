# No client is known to be in the list, so that all are dropped proves nothing.
# cloud: aws
# finding: warning not-modelled .*prefix-lists
# finding: warning firewall-blocks-client .*only because of what lbsim does not model
# result: "inconclusive":true
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations:
    service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing
    service.beta.kubernetes.io/aws-load-balancer-security-group-prefix-lists: pl-0123456789abcdef0
spec:
  type: LoadBalancer
  selector:
    app: web
  ports:
  - name: http
    port: 80
    targetPort: 8080
  loadBalancerClass: service.k8s.aws/nlb
