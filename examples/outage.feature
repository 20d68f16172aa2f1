Feature: An outage, as lbsim explains it

  This scenario fails on purpose. Remove the step about the hostname, and it passes.

  Scenario: Customers reach the shop
    Given a cluster on AWS with 3 nodes
    And pods "web" on "node-1" listening on port 8080
    And kube-proxy on "node-1" has the wrong hostname
    When I apply "local.yaml"
    And an internet client sends 50 requests to service "web" on port 80
    Then every request succeeds
