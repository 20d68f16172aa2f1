Feature: What the Ingress controller makes, reports and removes

  Background:
    Given a cluster on GCE with 3 nodes
    And the VPC has a proxy-only subnet "10.129.0.0/23"
    And I apply "manifests/ingress-backend.yaml"

  Scenario: Annotations name the cloud's resources
    When I apply "manifests/ingress-internal.yaml"
    Then ingress "web" has the annotation "ingress.kubernetes.io/url-map" containing "k8s2-um-"
    And ingress "web" has the annotation "ingress.kubernetes.io/target-proxy" containing "k8s2-tp-"
    And ingress "web" has the annotation "ingress.kubernetes.io/forwarding-rule" containing "k8s2-fr-"
    And ingress "web" has the finalizer "networking.gke.io/ingress-finalizer-V2"
    And ingress "web" has a Normal event containing "IP is now 10.0."

  Scenario: A backend service has the name of its NEGs
    When I apply "manifests/ingress-internal.yaml"
    Then ingress "web" has the annotation "ingress.kubernetes.io/backends" containing "-default-web-80-"
    And service "web" has the annotation "cloud.google.com/neg-status" containing "-default-web-80-"

  @quirk @needs-virtual-time
  Scenario: The backends annotation is only as fresh as the last sync
    Given I apply "manifests/ingress-internal.yaml"
    And 10 minutes pass
    When pods "web" answer "/" with status 500
    Then the diagnosis includes "no-healthy-targets"
    When 10 minutes pass
    Then ingress "web" has the annotation "ingress.kubernetes.io/backends" containing "UNHEALTHY"

  Scenario: An address does not mean that anything is healthy
    Given pods "web" answer "/" with status 500
    When I apply "manifests/ingress-internal.yaml"
    Then ingress "web" has an address
    When a VPC client sends 5 requests to ingress "web" on port 80
    Then every request gets status 503

  Scenario: Deleting the Ingress removes everything, the NEGs included
    Given I apply "manifests/ingress-internal.yaml"
    When I delete ingress "web"
    And 3 minutes pass
    Then the cloud holds nothing that the cluster created

  Scenario: A backend stays while another Ingress sends to it
    Given I apply "manifests/ingress-internal.yaml"
    And I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: other
        annotations:
          kubernetes.io/ingress.class: gce-internal
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    When I delete ingress "web"
    And a VPC client sends 10 requests to ingress "other" on port 80
    Then every request succeeds
    When I delete ingress "other"
    And 3 minutes pass
    Then the cloud holds nothing that the cluster created

  @quirk @needs-virtual-time
  Scenario: A deleted Service is reported only at the Ingress's next sync
    Given I apply "manifests/ingress-external.yaml"
    When I delete service "web"
    Then ingress "web" has no Warning events
    When 10 minutes pass
    Then ingress "web" has a Warning event containing "could not find service"

  Scenario: Deleting the Service first leaves nothing behind either
    Given I apply "manifests/ingress-external.yaml"
    When I delete service "web"
    And I patch ingress "web" with:
      """yaml
      metadata: {labels: {edited: "true"}}
      """
    Then ingress "web" has a Warning event containing "could not find service"
    And the cloud still holds "network endpoint group"
    When I delete ingress "web"
    And 3 minutes pass
    Then the cloud holds nothing that the cluster created

  Scenario: Deleting the cluster first orphans the load balancer
    Given I apply "manifests/ingress-internal.yaml"
    When I delete the cluster
    Then the cloud still holds "forwarding rule"
    And the cloud still holds "URL map"
    And the cloud still holds "backend service"
    And the cloud still holds "network endpoint group"

  Scenario: A missing Service is a Translate warning, until it appears
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        defaultBackend:
          service: {name: late, port: {number: 80}}
      """
    Then ingress "web" has no address
    And ingress "web" has a Warning event containing "Translation failed: invalid ingress spec: could not find service"
    And the diagnosis includes "provisioning-failed" saying "create the Service default/late"
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: late
      spec:
        selector: {app: web}
        ports:
          - {name: http, port: 80, targetPort: 8080}
      """
    And an internet client sends 10 requests to ingress "web" on port 80
    Then every request succeeds

  Scenario: A backend names the Service's port, not the pods'
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        defaultBackend:
          service: {name: web, port: {number: 8080}}
      """
    Then ingress "web" has a Warning event containing "could not find port"
    And the diagnosis includes "provisioning-failed" saying "not its targetPort"
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        defaultBackend:
          service: {name: web, port: {name: http}}
      """
    Then ingress "web" has an address

  Scenario: One bad path stops the whole update, and the old routes go on serving
    Given pods "api" on "node-1" listening on port 8080
    And I apply "manifests/ingress-external.yaml"
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: api
      spec:
        selector: {app: api}
        ports:
          - {name: http, port: 80, targetPort: 8080}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: gce
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
        rules:
          - http:
              paths:
                - path: /api
                  pathType: Prefix
                  backend:
                    service: {name: api, port: {number: 80}}
                - path: /shop
                  pathType: Prefix
                  backend:
                    service: {name: missing, port: {number: 80}}
      """
    Then ingress "web" has a Warning event containing "could not find service"
    When an internet client sends 60 requests to ingress "web" on port 80 for "/api"
    Then the requests reach exactly "web-1, web-2, web-3"

  Scenario: A refusal by the cloud is reported and retried
    Given the cloud refuses "backendServices.insert" with "quotaExceeded" 2 times
    When I apply "manifests/ingress-external.yaml"
    Then ingress "web" has a Warning event containing "Quota"
    When 5 minutes pass
    Then ingress "web" has an address
