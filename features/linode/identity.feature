Feature: Which NodeBalancer belongs to a Service

  Background:
    Given a cluster on Linode with 2 nodes
    And pods "web" on "node-1" listening on port 8080

  Scenario: Deleting the Service deletes the NodeBalancer
    Given I apply "manifests/web.yaml"
    When I delete service "web"
    Then the cloud holds nothing that the cluster created

  Scenario: A preserved NodeBalancer outlives its Service, and another Service can take it over
    Given a NodeBalancer with ID 1234 whose address is called "kept"
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-nodebalancer-id: "1234"
          service.beta.kubernetes.io/linode-loadbalancer-preserve: "true"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    When I delete service "web"
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: next
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-nodebalancer-id: "1234"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "next" has the address "kept"
    When an internet client sends 10 requests to service "next" on port 80
    Then every request succeeds

  @quirk
  Scenario: A NodeBalancer that was made by hand is deleted with the Service that took it over
    Given a NodeBalancer with ID 1234
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-nodebalancer-id: "1234"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    When I delete service "web"
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: next
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-nodebalancer-id: "1234"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "next" has a Warning event containing "LoadBalancer (1234) not found for service (default/next)"
    And the cloud holds nothing that the cluster created

  Scenario: Naming another NodeBalancer moves the Service and deletes the old one
    Given a NodeBalancer with ID 1234 whose address is called "new"
    And I apply "manifests/web.yaml"
    When I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-nodebalancer-id: "1234"
      """
    Then service "web" has the address "new"
    When an internet client sends 10 requests to service "web" on port 80
    Then every request succeeds
    When I delete service "web"
    Then the cloud holds nothing that the cluster created

  Scenario: A NodeBalancer that is deleted by hand comes back at the next change, at another address
    Given I apply "manifests/web.yaml"
    When every NodeBalancer is deleted by hand
    And an internet client sends 3 requests to service "web" on port 80
    Then every request fails
    And the diagnosis includes "no-route" saying "no load balancer has that address"
    When I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-tags: again
      """
    Then service "web" has another address than before
    When an internet client sends 10 requests to service "web" on port 80
    Then every request succeeds

  Scenario: A reserved address is used, and stays reserved for the next Service
    Given a reserved external address "front" at "198.18.7.7"
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-reserved-ipv4: "198.18.7.7"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    When I delete service "web"
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: next
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-reserved-ipv4: "198.18.7.7"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "next" has the address "front"
    When an internet client sends 10 requests to service "next" on port 80
    Then every request succeeds

  Scenario: A reserved address that is not retained goes with the Service
    Given a reserved external address "front" at "198.18.7.7"
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-reserved-ipv4: "198.18.7.7"
          service.beta.kubernetes.io/linode-loadbalancer-retain-reserved-ipv4: "false"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    When I delete service "web"
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: next
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-reserved-ipv4: "198.18.7.7"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "next" has a Warning event containing "[400] [ipv4]"

  Scenario: The address cannot be changed after creation
    Given a reserved external address "front" at "198.18.7.7"
    And I apply "manifests/web.yaml"
    When I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-reserved-ipv4: "198.18.7.7"
      """
    Then service "web" has the same address as before
    And service "web" has a Warning event containing "NodeBalancerIPChangeIgnored"

  @quirk
  Scenario: spec.loadBalancerIP is ignored
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        type: LoadBalancer
        loadBalancerIP: 198.18.7.7
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "web" has an address
    And the diagnosis includes "annotation-ignored"

  Scenario: Rate limiting delays a sync and does not fail it
    Given the cloud refuses "CreateNodeBalancer" with "429" 3 times
    When I apply "manifests/web.yaml"
    Then service "web" has an address
    And service "web" has no Warning events

  Scenario: A value that is no Boolean gives the reserved address up
    Given a cluster on Linode with 1 node
    And pods "web" on "node-1" listening on port 8080
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: kept
        annotations:
          service.beta.kubernetes.io/linode-loadbalancer-retain-reserved-ipv4: "yes"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports: [{port: 80, targetPort: 8080}]
      """
    Then the diagnosis includes "annotation-ignored" saying "released with the Service"
