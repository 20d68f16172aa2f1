# An NLB probes a UDP node port with TCP.
# cloud: aws
# finding: warning nothing-listening .*takes only UDP
# finding: warning failing-open
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {service.beta.kubernetes.io/aws-load-balancer-type: nlb}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{port: 53, protocol: UDP}]
