Feature: Distribution and idle connections
  The behaviour is that of "Azure Load Balancer distribution modes" and "Load Balancer
  TCP Reset and Idle Timeout". Local policy keeps kube-proxy's own choice out of the way.

  Background:
    Given a cluster on Azure with 3 nodes in 3 zones
    And pods "web" on "node-1, node-2, node-3" listening on port 8080
    And I apply:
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
          - {port: 80, targetPort: 8080}
      """

  Scenario: One client's connections are hashed over every zone
    When an internet client sends 60 requests to service "web" on port 80
    Then the requests reach exactly "web-1, web-2, web-3"

  Scenario: ClientIP affinity hashes the addresses alone
    When I patch service "web" with:
      """yaml
      spec:
        sessionAffinity: ClientIP
      """
    And an internet client sends 60 requests to service "web" on port 80
    Then every request succeeds
    And the requests reach 1 pod

  @needs-virtual-time
  Scenario: A silent connection lasts almost four minutes
    Given an internet client opens a connection to service "web" on port 80
    When 230 seconds pass
    Then the connection still works

  Scenario: Use starts the four minutes again
    Given an internet client opens a connection to service "web" on port 80
    When 3 minutes pass
    Then the connection still works
    When 3 minutes pass
    Then the connection still works

  Scenario: TCP keep-alives count as use
    Given an internet client opens a connection to service "web" on port 80 with keep-alives every 120 seconds
    When 9 minutes pass
    Then the connection still works

  Scenario: A connection that is silent for four minutes is reset
    Given an internet client opens a connection to service "web" on port 80
    When 250 seconds pass
    Then the connection no longer works
    And the diagnosis includes "idle-timeout"

  Scenario: Without TCP reset it is forgotten in silence
    Given I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-disable-tcp-reset: "true"
      """
    And an internet client opens a connection to service "web" on port 80
    When 250 seconds pass
    Then the connection no longer works
    And the diagnosis includes "idle-timeout"

  Scenario: The annotation lengthens the timeout
    Given I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-tcp-idle-timeout: "10"
      """
    And an internet client opens a connection to service "web" on port 80
    When 9 minutes pass
    Then the connection still works
    When 11 minutes pass
    Then the connection no longer works

  Scenario: A UDP flow ends when every node is down
    Given I patch service "web" with:
      """yaml
      spec:
        ports: [{port: 53, targetPort: 8080, protocol: UDP}]
      """
    And an internet client opens a UDP flow to service "web" on port 53
    Then the connection still works
    When a firewall rule denies health checks to the health check node port of service "web"
    Then the connection no longer works
