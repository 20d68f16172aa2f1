@needs-virtual-time
Feature: Faults in the cluster and the network

  Scenario: A dead node loses requests until it is noticed, and serves again once it recovers
    Given a cluster with 3 nodes
    And pods "web" on "node-1, node-2, node-3" listening on port 8080
    And I apply "manifests/web.yaml"
    When an internet client keeps sending 5 requests per second to service "web" on port 80
    And "node-2" fails
    Then some requests fail
    And the diagnosis includes "requests-lost" saying "node-2 failed"
    When an internet client sends 40 requests to service "web" on port 80
    Then the requests reach exactly "web-1, web-3"
    When "node-2" recovers
    And an internet client sends 60 requests to service "web" on port 80
    Then every request succeeds
    And the requests reach exactly "web-1, web-2, web-3"
    And the diagnosis is clean

  Scenario: The other zones carry the traffic of one that is lost
    Given a cluster with 4 nodes in 2 zones
    And pods "web" on "node-1, node-2, node-3, node-4" listening on port 8080
    And I apply "manifests/web.yaml"
    When the zone of "node-2" fails
    And an internet client sends 40 requests to service "web" on port 80
    Then every request succeeds
    And the requests reach exactly "web-1, web-3"
    When the zone of "node-2" recovers
    And an internet client sends 80 requests to service "web" on port 80
    Then the requests reach 4 pods

  Scenario: A frozen kube-proxy passes its health check and sends to pods that have gone
    Given a cluster with 2 nodes
    And I apply "manifests/three-pods.yaml"
    And I apply "manifests/web.yaml"
    When kube-proxy on "node-1" freezes
    And I roll out "web"
    And pod "web-4" sends 10 requests to node "node-1" on the node port of service "web"
    Then every request fails
    And the diagnosis includes "requests-lost" saying "was frozen"
    When kube-proxy on "node-1" catches up
    And an internet client sends 20 requests to service "web" on port 80
    Then every request succeeds

  Rule: A path may lose, delay and reorder packets

    Background:
      Given a cluster with 2 nodes
      And pods "web" on "node-1, node-2" listening on port 8080
      And I apply "manifests/web.yaml"

    Scenario: TCP makes up for some loss and for jitter
      When the path to internet clients loses 5% of packets
      And the path to internet clients delays packets by 80 milliseconds with 40 milliseconds of jitter
      And an internet client sends 50 requests to service "web" on port 80
      Then every request succeeds

    Scenario: Nothing crosses a path that loses everything
      When the path to service "web" from internet clients loses 100% of packets
      And an internet client sends 5 requests to service "web" on port 80
      Then every request times out
      And the diagnosis includes "packet-loss"
      When every path is mended
      And an internet client sends 5 requests to service "web" on port 80
      Then every request succeeds

    Scenario: A long delay outlasts the client
      When the path to internet clients delays packets by 40 seconds
      And an internet client sends 5 requests to service "web" on port 80
      Then every request times out

  Rule: Health checks cross the same paths

    # node-1 has the only pod. Otherwise kube-proxy would pass some probes of its node port on to node-2.
    Scenario: A node whose path loses everything is unhealthy
      Given a cluster with 2 nodes
      And pods "web" on "node-1" listening on port 8080
      And I apply "manifests/web.yaml"
      When the path to node "node-2" loses 100% of packets
      Then the targets of service "web" are:
        | target | health    |
        | node-1 | healthy   |
        | node-2 | unhealthy |
