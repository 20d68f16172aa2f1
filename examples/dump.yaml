# A small cluster as kubectl get prints it, cut down. The Service has no address.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: ip-10-0-1-7}
    spec: {providerID: aws:///us-east-1a/i-0123456789abcdef0}
    status: {conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-0, namespace: default, labels: {app: web}}
    spec: {nodeName: ip-10-0-1-7, containers: [{name: web, image: registry.example.com/web:1, ports: [{containerPort: 8080}]}]}
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Service
    metadata: {name: web, namespace: default, uid: 6f1d7c1e-5b0a-4c53-9d0e-2a7b8c9d0e1f, creationTimestamp: "2026-01-05T09:00:00Z"}
    spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80, targetPort: 8080, nodePort: 31080}]}
    status: {loadBalancer: {}}
