Feature: Network endpoint groups, instance groups and readiness gates

  Background:
    Given a cluster on GCE with 3 nodes in 2 zones
    And the VPC has a proxy-only subnet "10.129.0.0/23"

  Scenario: A new Service asks for NEGs, and none is made until an Ingress sends to it
    When I apply "manifests/ingress-backend.yaml"
    Then service "web" has the annotation "cloud.google.com/neg" containing "ingress"
    And the cloud holds nothing that the cluster created
    When I apply "manifests/ingress-internal.yaml"
    Then service "web" has the annotation "cloud.google.com/neg-status" containing "us-central1-a"
    And service "web" has the annotation "cloud.google.com/neg-status" containing "us-central1-b"

  @kind
  Scenario: Requests go straight to the pods, so kube-proxy plays no part
    Given I apply "manifests/ingress-backend.yaml"
    And I apply "manifests/ingress-internal.yaml"
    Then the targets of ingress "web" are:
      | target | port | health  |
      | web-1  | 8080 | healthy |
      | web-2  | 8080 | healthy |
      | web-3  | 8080 | healthy |
    When a VPC client sends 60 requests to ingress "web" on port 80
    Then the requests reach 3 pods
    And the pods see the load balancer's address

  Scenario: Endpoints follow the pods, into a new zone too
    Given I apply "manifests/ingress-backend.yaml"
    And I apply "manifests/ingress-external.yaml"
    When I scale "web" to 1 replica
    And an internet client sends 20 requests to ingress "web" on port 80
    Then every request succeeds
    And the requests reach 1 pod
    When I add a node in a new zone
    And I scale "web" to 4 replicas
    And 11 minutes pass
    Then service "web" has the annotation "cloud.google.com/neg-status" containing "us-central1-c"
    When an internet client sends 100 requests to ingress "web" on port 80
    Then the requests reach 4 pods

  @quirk @needs-virtual-time
  Scenario: A pod in a new zone gets no traffic until the controller's next sync
    Given I apply "manifests/ingress-backend.yaml"
    And I apply "manifests/ingress-external.yaml"
    When I add a node in a new zone
    And I scale "web" to 4 replicas
    And an internet client sends 100 requests to ingress "web" on port 80
    Then every request succeeds
    And the requests reach 3 pods

  @needs-virtual-time
  Scenario: A named target port is found through the endpoints
    When I apply:
      """yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        replicas: 2
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: web
                image: example.com/web:1
                ports: [{name: app, containerPort: 9000}]
      ---
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        selector: {app: web}
        ports:
          - {name: http, port: 80, targetPort: app}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    And an internet client sends 10 requests to ingress "web" on port 80
    Then every request succeeds

  @kind
  Scenario: Without NEGs an external Ingress goes through the node ports
    Given pods "web" on "node-1" listening on port 8080
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          cloud.google.com/neg: '{"ingress": false}'
      spec:
        type: NodePort
        selector: {app: web}
        ports:
          - {name: http, port: 80, targetPort: 8080}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then the targets of ingress "web" are:
      | target | health  |
      | node-1 | healthy |
      | node-2 | healthy |
      | node-3 | healthy |
    When an internet client sends 20 requests to ingress "web" on port 80
    Then every request succeeds
    And the pods see a node's address
    When I add a node
    And I delete node "node-2"
    Then the targets of ingress "web" are:
      | target | health  |
      | node-1 | healthy |
      | node-3 | healthy |
      | node-4 | healthy |
    When I delete ingress "web"
    Then the cloud holds nothing that the cluster created

  Scenario: In a Shared VPC a Service gets no annotation, so a ClusterIP one is refused
    Given the cluster is in a Shared VPC
    And I apply "manifests/ingress-backend.yaml"
    When I apply "manifests/ingress-internal.yaml"
    Then ingress "web" has a Warning event containing "when not using NEGs"
    And the diagnosis includes "provisioning-failed" saying "annotate the Service default/web"

  Scenario: An internal Ingress cannot use node ports
    Given pods "web" on "node-1" listening on port 8080
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          cloud.google.com/neg: '{"ingress": false}'
      spec:
        type: NodePort
        selector: {app: web}
        ports:
          - {name: http, port: 80, targetPort: 8080}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: gce-internal
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has no address
    And ingress "web" has a Warning event containing "networkEndpointGroups"
    And the diagnosis includes "provisioning-failed" saying "sends only to NEGs"
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          cloud.google.com/neg: '{"ingress": true}'
      spec:
        type: NodePort
        selector: {app: web}
        ports:
          - {name: http, port: 80, targetPort: 8080}
      """
    Then ingress "web" has an address

  Scenario: Standalone NEGs need no Ingress, and go with their Service
    Given pods "web" on "node-1" listening on port 8080
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          cloud.google.com/neg: '{"exposed_ports": {"80": {"name": "web-neg"}}}'
      spec:
        selector: {app: web}
        ports:
          - {name: http, port: 80, targetPort: 8080}
      """
    Then the cloud still holds "web-neg"
    When I delete service "web"
    And 3 minutes pass
    Then the cloud holds nothing that the cluster created

  Scenario: An annotation that is not JSON is reported on the Service
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          cloud.google.com/neg: "true"
      spec:
        selector: {app: web}
        ports:
          - {name: http, port: 80, targetPort: 8080}
      """
    Then service "web" has a Warning event containing "NEG annotation is invalid"

  Scenario: The readiness gate holds a rollout until the load balancer has the new pod
    Given I apply:
      """yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        replicas: 1
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: web
                image: example.com/web:1
                ports: [{containerPort: 8080}]
                lifecycle: {preStop: {sleep: {seconds: 25}}}
      ---
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        selector: {app: web}
        ports:
          - {name: http, port: 80, targetPort: 8080}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    And an internet client keeps sending 5 POST requests per second to ingress "web" on port 80
    When I roll out "web"
    Then every request succeeds
    And the requests reach exactly "web-1, web-2"

  Scenario: The gate does nothing for a pod that stops before it is detached
    Given I apply "manifests/ingress-backend.yaml"
    And I apply "manifests/ingress-external.yaml"
    And an internet client keeps sending 10 POST requests per second to ingress "web" on port 80
    When I roll out "web"
    Then some requests get status 502

  @needs-virtual-time
  Scenario: After ten minutes the gate opens for a pod that is still unhealthy
    Given I apply:
      """yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        replicas: 1
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: web
                image: example.com/web:1
                ports: [{containerPort: 8080}]
      ---
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        selector: {app: web}
        ports:
          - {name: http, port: 80, targetPort: 8080}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    And a firewall rule denies health checks to port 8080
    When I roll out "web"
    Then the targets of ingress "web" are:
      | target | health    |
      | web-2  | unhealthy |
