# A port that is left out on purpose is not called.
# cloud: azure
# finding: note assumed No client calls port 81
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {service.beta.kubernetes.io/port_81_no_lb_rule: "true"}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{name: a, port: 80}, {name: b, port: 81}]
