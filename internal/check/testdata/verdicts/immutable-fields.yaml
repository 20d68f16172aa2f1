# The API server refuses changes to fields that the scenario leaves out.
# cloud: gce
# flags: --from immutable-fields.old
# finding: (?s)error provisioning-failed .*pod updates may not change
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  containers: [{name: web, image: web, ports: [{containerPort: 80}], env: [{name: TOKEN, value: hunter2}]}]
