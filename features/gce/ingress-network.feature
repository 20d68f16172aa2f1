Feature: The subnets, addresses and firewall rules of an Ingress

  Scenario: An internal Ingress waits for the proxy-only subnet, then lets the probes and the proxies in
    Given a cluster on GCE with 3 nodes
    And I apply "manifests/ingress-backend.yaml"
    When I apply "manifests/ingress-internal.yaml"
    Then ingress "web" has no address
    And ingress "web" has a Warning event containing "proxy-only subnetwork is required"
    And the diagnosis includes "provisioning-failed" saying "--purpose REGIONAL_MANAGED_PROXY"
    When the VPC has a proxy-only subnet "10.129.0.0/23"
    And a VPC client sends 10 requests to ingress "web" on port 80
    Then every request succeeds

  Scenario: The legacy controller lets in the probes but not the proxies
    Given a cluster on GCE with 3 nodes and the legacy controller
    And the VPC has a proxy-only subnet "10.129.0.0/23"
    And I apply "manifests/ingress-backend.yaml"
    When I apply "manifests/ingress-internal.yaml"
    And a VPC client sends 5 requests to ingress "web" on port 80
    Then every request fails
    And the diagnosis includes "firewall-blocks-proxy"

  Scenario: In a Shared VPC both rules are for an administrator to make
    Given a cluster on GCE with 3 nodes
    And the VPC has a proxy-only subnet "10.129.0.0/23"
    And I apply "manifests/ingress-backend.yaml"
    And the cluster is in a Shared VPC
    And the controller restarts
    When I apply "manifests/ingress-internal.yaml"
    Then ingress "web" has an address
    And ingress "web" has no Warning events
    And ingress "web" has a Normal event containing "Firewall change required by security admin"
    And the diagnosis includes "firewall-blocks-health-check"
    When a firewall rule allows health checks to port 8080
    And a VPC client sends 5 requests to ingress "web" on port 80
    Then the diagnosis includes "firewall-blocks-proxy"
    When a firewall rule allows "10.129.0.0/23" to port 8080
    And a VPC client sends 5 requests to ingress "web" on port 80
    Then every request succeeds

  Scenario: A static address is named, and must exist first
    Given a cluster on GCE with 3 nodes
    And I apply "manifests/ingress-backend.yaml"
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.global-static-ip-name: web-ip
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has no address
    And ingress "web" has a Warning event containing "doesn't translate to an existing static IP"
    And the diagnosis includes "provisioning-failed" saying "addresses create web-ip --global"
    When a reserved global external address "web-ip"
    Then ingress "web" has the address "web-ip"

  Scenario: An external Ingress cannot use a regional address
    Given a cluster on GCE with 3 nodes
    And a reserved external address "web-ip"
    And I apply "manifests/ingress-backend.yaml"
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.global-static-ip-name: web-ip
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has no address
    And the diagnosis includes "provisioning-failed" saying "web-ip is regional"

  Scenario: An internal address may be from any ordinary subnet, and outlives its Ingress
    Given a cluster on GCE with 3 nodes
    And the VPC has a proxy-only subnet "10.129.0.0/23"
    And the VPC has a subnet "frontends" at "10.0.128.0/24"
    And a reserved internal address "web-vip" in subnet "frontends"
    And I apply "manifests/ingress-backend.yaml"
    And I apply "manifests/ingress-internal.yaml"
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: gce-internal
          kubernetes.io/ingress.regional-static-ip-name: web-vip
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has the address "web-vip"
    When I delete ingress "web"
    And I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: next
        annotations:
          kubernetes.io/ingress.class: gce-internal
          kubernetes.io/ingress.regional-static-ip-name: web-vip
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "next" has the address "web-vip"
    When a VPC client sends 5 requests to ingress "next" on port 80
    Then every request succeeds
