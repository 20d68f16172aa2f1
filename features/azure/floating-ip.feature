Feature: Floating IP, and where a packet is addressed when it reaches a node
  The rule reads 80 to 80 and the probe names the node port. Both are literally true: the
  packet arrives addressed to the frontend, and kube-proxy sends it straight to a pod.

  Background:
    Given a cluster on Azure with 2 nodes
    And pods "web" on "node-1" listening on port 8080
    And I apply "manifests/web.yaml"

  Scenario: The rule uses the Service's port, not the node port or the target port
    Then the listeners of service "web" are:
      | port | protocol | backend port | health check |
      | 80   | TCP      | 80           | TCP nodePort |
    And the diagnosis is clean

  @kind
  Scenario: The packet reaches the node still addressed to the frontend
    When an internet client sends 20 requests to service "web" on port 80
    Then every request succeeds
    And the nodes receive packets for the load balancer's address on port 80

  @kind
  Scenario: Under Cluster policy kube-proxy hides the client
    When an internet client sends 20 requests to service "web" on port 80
    Then the pods see a node's address

  @kind
  Scenario: Under Local policy the client's address reaches the pod
    When I patch service "web" with:
      """yaml
      spec:
        externalTrafficPolicy: Local
      """
    And an internet client sends 20 requests to service "web" on port 80
    Then every request succeeds
    And the pods see the client's address

  @kind
  Scenario: Nothing listens on port 80 of a node
    When a VPC client sends 3 requests to node "node-1" on port 80
    Then every request is refused

  Scenario: The node port answers inside the virtual network
    When a VPC client sends 3 requests to node "node-2" on the node port of service "web"
    Then every request succeeds

  Scenario: The node port is not reachable from the internet
    When an internet client sends 3 requests to service "web" on the node port of service "web"
    Then every request times out
    When an internet client sends 3 requests to node "node-1" on the node port of service "web"
    Then every request fails

  @kind
  Scenario: The probe passes on a node without a pod, because kube-proxy forwards it
    Then the targets of service "web" are:
      | target | port | health  |
      | node-1 | 80   | healthy |
      | node-2 | 80   | healthy |

  Scenario: Clients do not use the node port
    When a firewall rule denies "198.51.100.0/24" to the node port of service "web"
    And an internet client at "198.51.100.7" sends 10 requests to service "web" on port 80
    Then every request succeeds

  Scenario: Clients do use port 80 of the nodes' interfaces
    When a firewall rule denies "198.51.100.0/24" to port 80
    And an internet client at "198.51.100.7" sends 3 requests to service "web" on port 80
    Then every request times out
    And the diagnosis includes "firewall-blocks-client"

  Scenario: Two Services use port 80 on the same nodes
    Given pods "shop" on "node-2" listening on port 8080
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: shop
      spec:
        type: LoadBalancer
        selector: {app: shop}
        ports:
          - {port: 80, targetPort: 8080}
      """
    And an internet client sends 10 requests to service "shop" on port 80
    Then the requests reach exactly "shop-1"
    When an internet client sends 10 requests to service "web" on port 80
    Then the requests reach exactly "web-1"

  @kind
  Scenario: Without floating IP the packet goes to the node's address and node port
    When I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/azure-disable-load-balancer-floating-ip: "true"
      """
    Then the listeners of service "web" are:
      | port | backend port | health check |
      | 80   | nodePort     | TCP nodePort |
    When an internet client sends 20 requests to service "web" on port 80
    Then every request succeeds
    And the nodes receive packets for their own address on the node port of service "web"

  Scenario: Without floating IP the client's address is still kept
    When I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/azure-disable-load-balancer-floating-ip: "true"
      spec:
        externalTrafficPolicy: Local
      """
    And an internet client sends 20 requests to service "web" on port 80
    Then the pods see the client's address

  Scenario: Without floating IP, closing the node port shuts clients out
    Given I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/azure-disable-load-balancer-floating-ip: "true"
      """
    When a firewall rule denies "198.51.100.0/24" to the node port of service "web"
    And an internet client at "198.51.100.7" sends 3 requests to service "web" on port 80
    Then every request times out

  Scenario: Without floating IP, a new node is added to the security rule
    Given I delete service "web"
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/azure-disable-load-balancer-floating-ip: "true"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    When I add a node
    And an internet client sends 40 requests to service "web" on port 80
    Then every request succeeds
    When I delete service "web"
    Then the cloud holds nothing that the cluster created

  @quirk
  Scenario: Turning floating IP off leaves the frontend's security rule, which outlives the Service
    Given I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/azure-disable-load-balancer-floating-ip: "true"
      """
    When I delete service "web"
    Then the diagnosis includes "leaked-resource"

  @needs-virtual-time
  Scenario: Packets for a port that kube-proxy has dropped go round until their time to live runs out
    Given I apply:
      """
      apiVersion: v1
      kind: Service
      metadata: {name: moved}
      spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
      """
    And the controller stops
    When I patch service "moved" with:
      """
      spec: {ports: [{port: 81, targetPort: 8080}]}
      """
    And an internet client sends 1 request to service "moved" on port 80
    Then every request times out
    And the diagnosis includes "packet-loop" saying "kube-proxy has no rule for that address and port"
