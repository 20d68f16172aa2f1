Feature: Idle timeouts

  Background:
    Given a cluster on AWS with 2 nodes
    And pods "web" on "node-1, node-2" listening on port 8080

  Scenario Outline: A silent connection is lost
    Given I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-type: <type>
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    And an internet client opens a connection to service "web" on port 80
    When <less> seconds pass
    Then the connection still works
    When <less> seconds pass
    Then the connection still works
    When <more> seconds pass
    Then the connection no longer works
    And the diagnosis includes "idle-timeout"

    @needs-virtual-time
    Examples: to the second
      | type    | less | more |
      | classic | 59   | 61   |
      | nlb     | 349  | 351  |

    Examples: with room for a real clock
      | type    | less | more |
      | classic | 40   | 80   |
      | nlb     | 300  | 400  |

  Scenario: A Classic HTTP listener answers 504 for a pod that is slower than the idle timeout
    Given pods "web" take 45 seconds to answer "/slow"
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-backend-protocol: http
          service.beta.kubernetes.io/aws-load-balancer-connection-idle-timeout: "30"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    When an internet client sends 3 requests to service "web" on port 80 for "/slow"
    Then every request gets status 504
    When I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-connection-idle-timeout: "50"
      """
    And an internet client sends 3 requests to service "web" on port 80 for "/slow"
    Then every request succeeds
