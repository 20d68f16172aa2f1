Feature: What the proxies of an Ingress do with requests
  The class gce is a classic Application Load Balancer, made of Google's front ends.
  The class gce-internal is made of Envoy proxies in the proxy-only subnet.

  Background:
    Given a cluster on GCE with 3 nodes in 3 zones
    And the VPC has a proxy-only subnet "10.129.0.0/23"
    And pods "web" on "node-1, node-2" listening on port 8080
    And I apply "manifests/proxied-service.yaml"

  Scenario Outline: With <class>, pods see the proxy, and the client in a header
    Given I apply "manifests/proxy-<class>.yaml"
    When <client> sends 20 requests to ingress "web" on port 80
    Then every request succeeds
    And the requests reach exactly "web-1, web-2"
    And the pods see the load balancer's address
    And the pods see the client's address in "X-Forwarded-For"

    Examples:
      | class        | client             |
      | gce          | an internet client |
      | gce-internal | a VPC client       |

  Scenario Outline: With <class> and no healthy pod, the answer is <status>
    Given I apply "manifests/proxy-<class>.yaml"
    When pods "web" answer "/healthz" with status 500
    And <client> sends 5 requests to ingress "web" on port 80
    Then every request gets status <status>
    And the diagnosis includes "no-healthy-targets"

    Examples:
      | class        | client             | status |
      | gce          | an internet client | 502    |
      | gce-internal | a VPC client       | 503    |

  Scenario Outline: A health check fails on status <status>, as on anything but 200
    Given pods "web" answer "/healthz" with status <status>
    When I apply "manifests/proxy-gce.yaml"
    Then the targets of ingress "web" are:
      | target | health    |
      | web-1  | unhealthy |
      | web-2  | unhealthy |
    And the diagnosis includes "health-check-status"

    Examples:
      | status |
      | 204    |
      | 302    |

  Scenario Outline: With <class>, an answer that takes over 30 seconds becomes <status>
    Given I apply "manifests/proxy-<class>.yaml"
    And pods "web" take 45 seconds to answer "/slow"
    When <client> sends 3 requests to ingress "web" on port 80 for "/slow"
    Then every request gets status <status>
    And the diagnosis includes "backend-timeout" saying "spec.timeoutSec"
    When I patch backendconfig "web" with:
      """yaml
      spec: {timeoutSec: 50}
      """
    And <client> sends 3 requests to ingress "web" on port 80 for "/slow"
    Then every request succeeds

    Examples:
      | class        | client             | status |
      | gce          | an internet client | 502    |
      | gce-internal | a VPC client       | 504    |

  @needs-virtual-time
  Scenario: A GET that meets a failed node is tried again, and a POST is not
    Given I apply "manifests/proxy-gce-internal.yaml"
    When "node-2" fails without waiting
    And a VPC client sends 10 requests to ingress "web" on port 80
    Then every request succeeds
    When a VPC client sends 10 POST requests to ingress "web" on port 80
    Then some requests get status 504

  Scenario: Probes do not come from the proxy-only subnet, so healthy pods can be unreachable
    Given I apply "manifests/proxy-gce-internal.yaml"
    When a firewall rule denies "10.129.0.0/23" to port 8080
    Then the targets of ingress "web" are:
      | target | health  |
      | web-1  | healthy |
      | web-2  | healthy |
    When a VPC client sends 5 requests to ingress "web" on port 80
    Then every request gets status 504
    And the diagnosis includes "firewall-blocks-proxy" saying "allow 10.129.0.0/23 to port 8080"

  Scenario: The firewall does not filter the clients of a proxy
    Given I apply "manifests/proxy-gce.yaml"
    When a firewall rule denies "203.0.113.0/24" to port 80
    And a firewall rule denies "203.0.113.0/24" to port 8080
    And an internet client at "203.0.113.7" sends 5 requests to ingress "web" on port 80
    Then every request succeeds

  @needs-virtual-time
  Scenario: An idle client connection is closed after 610 seconds
    Given I apply "manifests/proxy-gce.yaml"
    And an internet client opens a connection to ingress "web" on port 80
    When 600 seconds pass
    Then the connection still works
    When 620 seconds pass
    Then the connection no longer works
    And the diagnosis includes "idle-timeout"

  Scenario: Client affinity holds a client to one pod
    Given I apply "manifests/proxy-gce.yaml"
    When I patch backendconfig "web" with:
      """yaml
      spec:
        sessionAffinity: {affinityType: CLIENT_IP}
      """
    And an internet client sends 20 requests to ingress "web" on port 80
    Then every request succeeds
    And the requests reach 1 pod

  Scenario Outline: With <class>, the cookie <cookie> holds a client to one pod
    Given I patch backendconfig "web" with:
      """yaml
      spec:
        sessionAffinity: {affinityType: GENERATED_COOKIE}
      """
    And I apply "manifests/proxy-<class>.yaml"
    When <client> sends 10 requests to ingress "web" on port 80
    Then the responses have the header "Set-Cookie" containing "<cookie>="
    And the requests reach 2 pods
    When <client> sends 10 requests to ingress "web" on port 80 with cookies
    Then the requests reach 1 pod

    Examples:
      | class        | client             | cookie |
      | gce          | an internet client | GCLB   |
      | gce-internal | a VPC client       | GCILB  |

  Scenario: What a client puts in X-Forwarded-For is kept, ahead of its real address
    Given I apply "manifests/proxy-gce.yaml"
    When an internet client at "203.0.113.7" sends 2 requests to ingress "web" on port 80 with the header "X-Forwarded-For: 192.0.2.1"
    Then the pods see the header "X-Forwarded-For" containing "192.0.2.1,203.0.113.7,198.18."
    And the pods see the header "X-Forwarded-Proto" containing "http"
    And the responses have the header "Via" containing "1.1 google"

  Scenario: A custom header can carry the client's address
    Given I apply "manifests/proxy-gce.yaml"
    When I patch backendconfig "web" with:
      """yaml
      spec:
        customRequestHeaders:
          headers: ["X-Client:{client_ip_address}"]
      """
    And an internet client sends 5 requests to ingress "web" on port 80
    Then the pods see the client's address in "X-Client"

  Scenario Outline: SNI for <host> gets the certificate for <certificate>
    Given a TLS secret "first" for "a.example.com"
    And a TLS secret "second" for "b.example.com"
    And I apply "manifests/proxy-gce.yaml"
    When I patch ingress "web" with:
      """yaml
      spec:
        tls:
          - secretName: first
          - {secretName: second, hosts: [c.example.com]}
      """
    And an internet client sends 2 HTTPS requests to ingress "web" on port 443 for "<host>/"
    Then every request succeeds
    And the client sees a certificate for "<certificate>"

    Examples:
      | host          | certificate   |
      | b.example.com | b.example.com |
      | c.example.com | a.example.com |

  @needs-virtual-time
  Scenario Outline: With <seconds> seconds of draining, when a pod leaves under slow requests, <outcome>
    Given I patch backendconfig "web" with:
      """yaml
      spec:
        connectionDraining: {drainingTimeoutSec: <seconds>}
      """
    And pods "web" take 10 seconds to answer "/slow"
    And pods "web" keep serving for 28 seconds after they are told to stop
    And I apply "manifests/proxy-gce.yaml"
    And an internet client keeps sending 1 POST request per second to ingress "web" on port 80 for "/slow"
    When I delete pod "web-2"
    Then <outcome>

    Examples:
      | seconds | outcome                      |
      | 0       | some requests get status 502 |
      | 15      | every request succeeds       |
