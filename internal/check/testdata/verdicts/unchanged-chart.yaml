# The class in the dump came from a webhook, and kubectl apply leaves it alone.
# cloud: aws
# flags: --from unchanged-chart.old
apiVersion: v1
kind: Service
metadata:
  name: checkout
  namespace: shop
  annotations:
    service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing
    service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: instance
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  selector: {app: checkout}
  ports: [{name: http, port: 80, targetPort: http}]
