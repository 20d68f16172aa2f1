Feature: Counts, latency, spread, zones and exposure

  Background:
    Given a cluster with 3 nodes
    And pods "web" on "node-1, node-2, node-3" listening on port 8080
    And I apply "manifests/web.yaml"

  Scenario: Requests are spread over the pods of a public Service
    When an internet client sends 150 requests to service "web" on port 80 for "/cart?id=7" at 10 per second
    Then at most 0 requests fail
    And no pod gets more than 55% of the requests
    And service "web" gets between 100% and 100% of the requests
    And the pods see the path "/cart"
    And service "web" is public

  @needs-virtual-time
  Scenario: A slow path is slow, and the others are not
    Given pods "web" take 2 seconds to answer "/report"
    When an internet client sends 10 requests to service "web" on port 80
    Then 100% of requests take less than 100 milliseconds
    When an internet client sends 10 requests to service "web" on port 80 for "/report"
    Then 100% of requests take less than 2.1 seconds

  Scenario: Two streams are both judged
    When an internet client keeps sending 5 requests per second to service "web" on port 80 for "/a"
    And an internet client at "198.51.100.7" keeps sending 5 requests per second to service "web" on port 80 for "/b"
    And 2 seconds pass
    Then every request succeeds

  @needs-virtual-time
  Scenario: A rollout is timed until it has settled, and not for as long as the scenario waits
    When I roll out "web" without waiting
    And 20 minutes pass
    Then the change takes less than 2 minutes
