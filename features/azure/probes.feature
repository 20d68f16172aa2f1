Feature: Which probe a Service gets
  The rules are those of cloud-provider-azure's azure_loadbalancer_healthprobe.go.

  Background:
    Given a cluster on Azure with 2 nodes
    And pods "web" on "node-1" listening on port 8080

  Scenario Outline: appProtocol <appProtocol> gives the probe <probe>
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080, appProtocol: <appProtocol>}
      """
    Then the listeners of service "web" are:
      | port | health check |
      | 80   | <probe>      |

    Examples:
      | appProtocol       | probe            |
      | http              | HTTP nodePort /  |
      | https             | HTTPS nodePort / |
      | tcp               | TCP nodePort     |
      | kubernetes.io/h2c | TCP nodePort     |

  Scenario: The annotations set the protocol and the path
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-health-probe-protocol: "http"
          service.beta.kubernetes.io/azure-load-balancer-health-probe-request-path: "/ready"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then the listeners of service "web" are:
      | port | health check         |
      | 80   | HTTP nodePort /ready |
    And the diagnosis is clean

  @quirk
  Scenario: A path alone does not make the probe HTTP
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-health-probe-request-path: "/ready"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then the listeners of service "web" are:
      | port | health check |
      | 80   | TCP nodePort |
    And the diagnosis includes "annotation-ignored"

  @quirk
  Scenario: appProtocol overrides the Service's protocol annotation
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-health-probe-protocol: "tcp"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080, appProtocol: http}
      """
    Then the listeners of service "web" are:
      | port | health check    |
      | 80   | HTTP nodePort / |
    And the diagnosis includes "annotation-ignored"

  Scenario: A port's own annotations override appProtocol and the Service's
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-health-probe-request-path: "/all"
          service.beta.kubernetes.io/port_80_health-probe_protocol: "tcp"
          service.beta.kubernetes.io/port_81_health-probe_request-path: "/own"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {name: a, port: 80, targetPort: 8080, appProtocol: http}
          - {name: b, port: 81, targetPort: 8080, appProtocol: http}
          - {name: c, port: 82, targetPort: 8080, appProtocol: http}
      """
    Then the listeners of service "web" are:
      | port | health check       |
      | 80   | TCP nodePort       |
      | 81   | HTTP nodePort /own |
      | 82   | HTTP nodePort /all |

  Scenario Outline: The probe's port <value> means <probe>
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/port_80_health-probe_port: "<value>"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {name: web, port: 80, targetPort: 8080, nodePort: 30080}
          - {name: admin, port: 9000, targetPort: 8080, nodePort: 30900}
      """
    Then the listeners of service "web" are:
      | port | health check |
      | 80   | <probe>      |
      | 9000 | TCP nodePort |

    Examples:
      | value | probe     |
      | admin | TCP 30900 |
      | 9000  | TCP 30900 |
      | 10256 | TCP 10256 |

  Scenario: A probe of the pods' own port finds nothing on the nodes
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/port_80_health-probe_port: "8080"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    And an internet client sends 3 requests to service "web" on port 80
    Then every request times out
    And the diagnosis includes "no-healthy-targets"

  Scenario: An annotation for a port that the Service lacks is reported
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/port_8080_health-probe_protocol: "http"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then the listeners of service "web" are:
      | port | health check |
      | 80   | TCP nodePort |
    And the diagnosis includes "annotation-ignored"

  Scenario: Local policy probes kube-proxy for every port, UDP too
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        type: LoadBalancer
        externalTrafficPolicy: Local
        selector: {app: web}
        ports:
          - {name: web, port: 80, targetPort: 8080, appProtocol: http}
          - {name: dns, port: 53, targetPort: 8080, protocol: UDP}
      """
    Then the listeners of service "web" are:
      | port | protocol | health check                      |
      | 80   | TCP      | HTTP healthCheckNodePort /healthz |
      | 53   | UDP      | HTTP healthCheckNodePort /healthz |

  Scenario: Local policy passes over the protocol and path annotations
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-health-probe-protocol: "https"
          service.beta.kubernetes.io/azure-load-balancer-health-probe-request-path: "/ready"
      spec:
        type: LoadBalancer
        externalTrafficPolicy: Local
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then the listeners of service "web" are:
      | port | health check                      |
      | 80   | HTTP healthCheckNodePort /healthz |
    And the diagnosis includes "annotation-ignored"

  Scenario: Naming a port gives it a probe of its own under Local policy
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/port_80_health-probe_port: "80"
          service.beta.kubernetes.io/port_80_health-probe_protocol: "http"
          service.beta.kubernetes.io/port_80_health-probe_request-path: "/ready"
      spec:
        type: LoadBalancer
        externalTrafficPolicy: Local
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then the listeners of service "web" are:
      | port | health check         |
      | 80   | HTTP nodePort /ready |
    And the targets of service "web" are:
      | target | health    |
      | node-1 | healthy   |
      | node-2 | unhealthy |

  Scenario: UDP under Cluster policy has no probe, so a dead node keeps its share
    Given I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 53, targetPort: 8080, protocol: UDP}
      """
    Then the listeners of service "web" are:
      | port | protocol | health check |
      | 53   | UDP      | none         |
    When "node-2" fails
    And an internet client sends 30 UDP requests to service "web" on port 53
    Then some requests time out

  Scenario: One port goes without a probe, and another without a rule
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/port_81_no_probe_rule: "true"
          service.beta.kubernetes.io/port_82_no_lb_rule: "true"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {name: a, port: 80, targetPort: 8080}
          - {name: b, port: 81, targetPort: 8080}
          - {name: c, port: 82, targetPort: 8080}
      """
    Then the listeners of service "web" are:
      | port | health check |
      | 80   | TCP nodePort |
      | 81   | none         |
    When an internet client sends 3 requests to service "web" on port 82
    Then every request times out

  Scenario: Without node ports, Local policy still works
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        type: LoadBalancer
        externalTrafficPolicy: Local
        allocateLoadBalancerNodePorts: false
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    And an internet client sends 10 requests to service "web" on port 80
    Then every request succeeds

  Scenario: In shared mode Services with Cluster policy share one probe of kube-proxy
    Given the controller uses the shared health probe
    And the controller restarts
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080, appProtocol: http}
      """
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: other
      spec:
        type: LoadBalancer
        allocateLoadBalancerNodePorts: false
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then the listeners of service "web" are:
      | port | health check        |
      | 80   | HTTP 10256 /healthz |
    When I delete service "web"
    And an internet client sends 10 requests to service "other" on port 80
    Then every request succeeds
    When I delete service "other"
    Then the cloud holds nothing that the cluster created
