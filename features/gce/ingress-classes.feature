Feature: Which Ingresses GKE takes, and what it makes of them

  Background:
    Given a cluster on GCE with 3 nodes in 3 zones
    And the VPC has a proxy-only subnet "10.129.0.0/23"
    And I apply "manifests/ingress-backend.yaml"

  Scenario: The class gce is reachable from the internet
    When I apply "manifests/ingress-external.yaml"
    And an internet client sends 60 requests to ingress "web" on port 80
    Then every request succeeds
    And the requests reach 3 pods
    And the pods see the client's address in "X-Forwarded-For"
    And ingress "web" has no Warning events

  Scenario: The class gce-internal is reachable only from the VPC in the same region
    When I apply "manifests/ingress-internal.yaml"
    And a VPC client sends 10 requests to ingress "web" on port 80
    Then every request succeeds
    When an internet client sends 5 requests to ingress "web" on port 80
    Then every request fails
    When a VPC client in another region sends 5 requests to ingress "web" on port 80
    Then every request fails
    And the diagnosis includes "unreachable-from-client"

  Scenario: An Ingress without a class is public
    When I apply:
      """yaml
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

  Scenario: The annotation that makes a Service internal leaves an Ingress public
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          networking.gke.io/load-balancer-type: Internal
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    And an internet client sends 10 requests to ingress "web" on port 80
    Then every request succeeds
    And the diagnosis includes "publicly-exposed"
    And the diagnosis includes "annotation-ignored"

  Scenario: An organisation policy can stop the public one and allow the internal one
    Given the organisation policy forbids external load balancers
    When I apply "manifests/ingress-external.yaml"
    Then ingress "web" has no address
    And ingress "web" has a Warning event containing "restrictLoadBalancerCreationForTypes"
    And the diagnosis includes "provisioning-failed" saying "gce-internal"
    When I apply "manifests/ingress-internal.yaml"
    And a VPC client sends 10 requests to ingress "web" on port 80
    Then every request succeeds

  @quirk
  Scenario: ingressClassName alone keeps the controller away, without an event
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        ingressClassName: gce-internal
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has no address
    And ingress "web" has no Warning events
    And the diagnosis includes "no-controller"
    And the cloud holds nothing that the cluster created

  Scenario: The regional external class is not modelled
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: gce-regional-external
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has no address
    And the diagnosis includes "not-modelled"

  Scenario: Changing the class replaces the load balancer
    Given I apply "manifests/ingress-external.yaml"
    When I apply "manifests/ingress-internal.yaml"
    And a VPC client sends 10 requests to ingress "web" on port 80
    Then every request succeeds
    When an internet client sends 5 requests to ingress "web" on port 80
    Then every request fails
    When I delete ingress "web"
    And 3 minutes pass
    Then the cloud holds nothing that the cluster created

  Scenario: Handing an Ingress to another controller removes its load balancer
    Given I apply "manifests/ingress-external.yaml"
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: nginx
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    And 3 minutes pass
    Then the cloud holds nothing that the cluster created
    And ingress "web" has no finalizers

  Scenario: The v1beta1 API is gone
    Then applying this is refused with "networking.k8s.io/v1":
      """yaml
      apiVersion: networking.k8s.io/v1beta1
      kind: Ingress
      metadata:
        name: web
      spec:
        backend:
          serviceName: web
          servicePort: 80
      """
