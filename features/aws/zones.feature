Feature: Zones
  A load balancer has one node, with one address, in each of its subnets. Unless
  cross-zone load balancing is on, each node keeps to the targets in its own zone.

  Background:
    Given a cluster on AWS with 2 nodes in 2 zones

  Scenario Outline: A target in a zone that is not enabled gets nothing, even with cross-zone
    Given pods "web" on "node-1, node-2" listening on port 8080
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-type: <type>
          service.beta.kubernetes.io/aws-load-balancer-subnets: nodes-a
          service.beta.kubernetes.io/aws-load-balancer-cross-zone-load-balancing-enabled: "true"
      spec:
        type: LoadBalancer
        externalTrafficPolicy: Local
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then the targets of service "web" are:
      | target | health  |
      | node-1 | healthy |
      | node-2 | unused  |
    When an internet client sends 20 requests to service "web" on port 80
    Then every request succeeds
    And the requests reach exactly "web-1"

    Examples:
      | type    |
      | nlb     |
      | classic |

  Scenario: Enabling the zone by hand brings its targets into use, once its node may probe them
    Given pods "web" on "node-1, node-2" listening on port 8080
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-type: nlb
          service.beta.kubernetes.io/aws-load-balancer-subnets: nodes-a
      spec:
        type: LoadBalancer
        externalTrafficPolicy: Local
        healthCheckNodePort: 32000
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    When subnet "nodes-b" is enabled on every Network Load Balancer
    Then the targets of service "web" are:
      | target | health    |
      | node-1 | healthy   |
      | node-2 | unhealthy |
    And the diagnosis includes "firewall-blocks-health-check"
    When a firewall rule allows "10.0.8.0/21" to port 32000
    And an internet client sends 40 requests to service "web" on port 80
    Then the requests reach exactly "web-1, web-2"

  Scenario: A zone without a healthy target leaves DNS
    Given pods "web" on "node-1" listening on port 8080
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-type: nlb
      spec:
        type: LoadBalancer
        externalTrafficPolicy: Local
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    And an internet client sends 40 requests to service "web" on port 80
    Then every request succeeds

  Scenario: With cross-zone, that zone's address stays in DNS and its node forwards to the other zone
    The ACL shows which address the clients are using.

    Given pods "web" on "node-1" listening on port 8080
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-type: nlb
          service.beta.kubernetes.io/aws-load-balancer-cross-zone-load-balancing-enabled: "true"
      spec:
        type: LoadBalancer
        externalTrafficPolicy: Local
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    When an internet client sends 40 requests to service "web" on port 80
    Then every request succeeds
    When the network ACL of subnet "nodes-b" denies inbound TCP traffic from "0.0.0.0/0" on port 80 as rule 10
    And an internet client sends 40 requests to service "web" on port 80
    Then some requests time out
    When I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-cross-zone-load-balancing-enabled: "false"
      """
    And an internet client sends 40 requests to service "web" on port 80
    Then every request succeeds

  Scenario: An IP target is in the zone of its node
    Given pods "web" on "node-1, node-2" listening on port 8080
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-type: external
          service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip
          service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing
          service.beta.kubernetes.io/aws-load-balancer-subnets: nodes-b
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then the targets of service "web" are:
      | target | health  |
      | web-1  | unused  |
      | web-2  | healthy |

  Scenario: A public load balancer in a private subnet is created, and nobody reaches it
    Given pods "web" on "node-1, node-2" listening on port 8080
    And a private subnet "apps" in zone "us-east-1a"
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-type: nlb
          service.beta.kubernetes.io/aws-load-balancer-subnets: apps
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "web" has an address
    And the targets of service "web" are:
      | target | health  |
      | node-1 | healthy |
      | node-2 | unused  |
    When an internet client sends 5 requests to service "web" on port 80
    Then every request times out
    And the diagnosis includes "firewall-blocks-client" saying "no default route to an internet gateway"
    When subnet "apps" is public
    And an internet client sends 5 requests to service "web" on port 80
    Then every request succeeds

  Scenario: A VPC without an internet gateway cannot have a public load balancer
    Given the VPC has no internet gateway
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-type: nlb
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "web" has a Warning event containing "has no internet gateway"
    When the VPC has an internet gateway
    Then service "web" has an address

  Scenario: Without cross-zone balancing, pod targets keep each request in its zone
    Given a cluster on AWS with 3 nodes in 3 zones
    And pods "zonal" on "node-1, node-2, node-3" listening on port 8080
    When I apply:
      """
      apiVersion: v1
      kind: Service
      metadata:
        name: zonal
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-type: external
          service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip
      spec: {type: LoadBalancer, selector: {app: zonal}, ports: [{port: 80, targetPort: 8080}]}
      """
    And a VPC client sends 30 requests to service "zonal" on port 80
    Then service "zonal" is internal
    And the requests reach 3 pods
    And no request crosses a zone
