# The fix is the manifest's, not the security group's.
# cloud: azure
# finding: error firewall-blocks-client .*write each source range as a CIDR without host bits
# finding: warning annotation-ignored
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {service.beta.kubernetes.io/azure-allowed-ip-ranges: 203.0.113.5/24}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
