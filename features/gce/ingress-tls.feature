Feature: HTTPS on an Ingress

  Background:
    Given a cluster on GCE with 3 nodes
    And the VPC has a proxy-only subnet "10.129.0.0/23"
    And I apply "manifests/ingress-backend.yaml"
    And a TLS secret "shop-tls" for "shop.example.com"

  Scenario: An external Ingress serves HTTP and HTTPS on one address
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has the annotation "ingress.kubernetes.io/static-ip" containing "k8s2-fr-"
    When an internet client sends 3 requests to ingress "web" on port 80
    Then every request succeeds
    When an internet client sends 3 HTTPS requests to ingress "web" on port 443 for "shop.example.com/"
    Then every request succeeds
    And the client sees a certificate for "shop.example.com"
    When I delete ingress "web"
    And 3 minutes pass
    Then the cloud holds nothing that the cluster created

  Scenario: Pre-shared certificates come first, and the client's SNI picks among them all
    Given a cloud certificate "api-cert" for "api.example.com"
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: gce-internal
          kubernetes.io/ingress.allow-http: "false"
          ingress.gcp.kubernetes.io/pre-shared-cert: api-cert
      spec:
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    And a VPC client sends 1 HTTPS request to ingress "web" on port 443 for "shop.example.com/"
    Then the client sees a certificate for "shop.example.com"
    When a VPC client sends 1 HTTPS request to ingress "web" on port 443 for "other.example.com/"
    Then the client sees a certificate for "api.example.com"

  Scenario: Turning allow-http off closes port 80
    Given I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.allow-http: "false"
      spec:
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    And an internet client sends 3 requests to ingress "web" on port 80
    Then every request fails
    When an internet client sends 3 HTTPS requests to ingress "web" on port 443 for "shop.example.com/"
    Then every request succeeds

  Scenario: Neither HTTP nor a certificate is an error
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.allow-http: "false"
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has a Warning event containing "both HTTP and HTTPS are disabled"
    And the diagnosis includes "provisioning-failed" saying "add spec.tls"

  Scenario: A missing Secret stops the whole load balancer until it appears
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        tls:
          - secretName: late-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has no address
    And ingress "web" has a Warning event containing "error initializing translator env"
    And the diagnosis includes "provisioning-failed" saying "kubectl create secret tls late-tls"
    When a TLS secret "late-tls" for "late.example.com"
    Then ingress "web" has an address

  Scenario: A Secret that is not PEM is refused by the cloud
    When I apply:
      """yaml
      apiVersion: v1
      kind: Secret
      metadata:
        name: junk
      type: kubernetes.io/tls
      stringData: {tls.crt: junk, tls.key: junk}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.allow-http: "false"
      spec:
        tls:
          - secretName: junk
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has a Warning event containing "could not be parsed"
    And the diagnosis includes "provisioning-failed" saying "PEM certificate"

  @quirk @needs-virtual-time
  Scenario: A renewed Secret is noticed only at the next sync
    Given I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
      spec:
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    When a TLS secret "shop-tls" for "new.example.com"
    And an internet client sends 1 HTTPS request to ingress "web" on port 443
    Then the client sees a certificate for "shop.example.com"
    When 10 minutes pass
    And an internet client sends 1 HTTPS request to ingress "web" on port 443
    Then the client sees a certificate for "new.example.com"

  @needs-virtual-time
  Scenario: A certificate that is set by hand is overwritten
    Given a cloud certificate "by-hand" for "hand.example.com"
    And I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: gce-internal
          kubernetes.io/ingress.allow-http: "false"
      spec:
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    When someone sets the certificate of every HTTPS proxy to "by-hand"
    And a VPC client sends 1 HTTPS request to ingress "web" on port 443
    Then the client sees a certificate for "hand.example.com"
    When 10 minutes pass
    And a VPC client sends 1 HTTPS request to ingress "web" on port 443
    Then the client sees a certificate for "shop.example.com"

  Scenario: An internal Ingress cannot use a global certificate
    Given a cloud certificate "api-cert" for "api.example.com"
    And the cloud certificate "api-cert" exists only globally
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: gce-internal
          kubernetes.io/ingress.allow-http: "false"
          ingress.gcp.kubernetes.io/pre-shared-cert: api-cert
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has no address
    And ingress "web" has a Warning event containing "sslCertificates/api-cert"
    And the diagnosis includes "provisioning-failed" saying "needs a regional certificate"

  Scenario: An internal Ingress cannot use a managed certificate
    Given a cloud certificate "managed" for "api.example.com"
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: gce-internal
          networking.gke.io/managed-certificates: managed
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    And a VPC client sends 1 HTTPS request to ingress "web" on port 443
    Then every request fails
    And the diagnosis includes "annotation-ignored"

  Scenario: On an external Ingress a cloud certificate stands in for a managed one
    Given a cloud certificate "managed" for "api.example.com"
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          networking.gke.io/managed-certificates: managed
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    And an internet client sends 1 HTTPS request to ingress "web" on port 443
    Then the client sees a certificate for "api.example.com"
    And the diagnosis includes "assumed" saying "has been issued"

  Scenario: A ManagedCertificate is taken to be issued, and follows its domains
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations: {networking.gke.io/managed-certificates: shop-cert}
      spec:
        defaultBackend: {service: {name: web, port: {number: 80}}}
      """
    Then ingress "web" has a Warning event containing "MissingCertificate"
    When I apply:
      """yaml
      apiVersion: networking.gke.io/v1
      kind: ManagedCertificate
      metadata: {name: shop-cert}
      spec: {domains: [shop.example.com]}
      """
    And an internet client sends 3 HTTPS requests to ingress "web" on port 443
    Then the client sees a certificate for "shop.example.com"
    And the diagnosis does not include "not-modelled"
    When I patch managedcertificate "shop-cert" with:
      """yaml
      spec: {domains: [store.example.com]}
      """
    And an internet client sends 3 HTTPS requests to ingress "web" on port 443
    Then the client sees a certificate for "store.example.com"

  Scenario: An internal Ingress serves both ports only on a shared address
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: gce-internal
      spec:
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has a Warning event containing "WillNotConfigureFrontend"

  # A new Ingress, since client-go drops an object's events after 25 and ingress-gce's quick retries use those up.
  Scenario: An address that is not shared serves only one port of an internal Ingress
    Given a reserved internal address "web-vip"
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
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has a Warning event containing "IP_IN_USE_BY_ANOTHER_RESOURCE"
    And the diagnosis includes "provisioning-failed" saying "SHARED_LOADBALANCER_VIP"
    When a reserved shared internal address "web-vip"
    And a VPC client sends 3 requests to ingress "web" on port 80
    Then every request succeeds
    When a VPC client sends 3 HTTPS requests to ingress "web" on port 443
    Then every request succeeds

  Scenario: A FrontendConfig redirects HTTP to HTTPS, until it is turned off
    When I apply:
      """yaml
      apiVersion: networking.gke.io/v1beta1
      kind: FrontendConfig
      metadata:
        name: web
      spec:
        redirectToHttps: {enabled: true, responseCodeName: PERMANENT_REDIRECT}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          networking.gke.io/v1beta1.FrontendConfig: web
      spec:
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    And an internet client sends 3 requests to ingress "web" on port 80
    Then every request gets status 308
    When I apply:
      """yaml
      apiVersion: networking.gke.io/v1beta1
      kind: FrontendConfig
      metadata:
        name: web
      spec:
        redirectToHttps: {enabled: false}
      """
    And an internet client sends 3 requests to ingress "web" on port 80
    Then every request gets status 200

  Scenario: An internal Ingress cannot redirect
    When I apply:
      """yaml
      apiVersion: networking.gke.io/v1beta1
      kind: FrontendConfig
      metadata:
        name: web
      spec:
        redirectToHttps: {enabled: true}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          kubernetes.io/ingress.class: gce-internal
          networking.gke.io/v1beta1.FrontendConfig: web
      spec:
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has a Warning event containing "cannot enable HTTPS Redirects with L7 ILB"

  Scenario: An SSL policy must exist, and is not modelled
    When I apply:
      """yaml
      apiVersion: networking.gke.io/v1beta1
      kind: FrontendConfig
      metadata:
        name: web
      spec:
        sslPolicy: modern
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          networking.gke.io/v1beta1.FrontendConfig: web
      spec:
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has a Warning event containing "sslPolicies/modern"
    And the diagnosis includes "provisioning-failed" saying "ssl-policies create modern"
    When an SSL policy "modern"
    Then ingress "web" has an address
    And the diagnosis includes "not-modelled"

  Scenario: A missing FrontendConfig is only a warning
    When I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web
        annotations:
          networking.gke.io/v1beta1.FrontendConfig: missing
      spec:
        tls:
          - secretName: shop-tls
        defaultBackend:
          service: {name: web, port: {number: 80}}
      """
    Then ingress "web" has an address
    And ingress "web" has a Warning event containing "no FrontendConfig for Ingress exists"
    And the diagnosis includes "annotation-ignored"
