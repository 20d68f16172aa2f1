# Until Azure hears of it, packets for the old port go round between the balancer and a node.
# cloud: azure
# flags: --from changed-port.old
# finding: warning no-listener TCP port 80 is no longer served
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports:
  - {name: http, port: 81, targetPort: 8080}
  type: LoadBalancer
