@needs-virtual-time
Feature: A change at its worst timing

  Background:
    Given a cluster with 3 nodes
    And changes come at the worst moment
    And pods "web" on "node-1, node-2" listening on port 8080
    And I apply "manifests/web.yaml"

  Scenario: Sparse traffic still meets a short race
    When an internet client keeps sending 1 request per second to service "web" on port 80
    And I roll out "web"
    Then some requests fail
    And the diagnosis includes "requests-lost" saying "assumed lag"

  Scenario: A change that is tried is judged at the end
    When an internet client sends 10 requests to service "web" on port 80
    And an internet client keeps sending 1 request per second to service "web" on port 80
    And I try to roll out "web"
    Then the check finds no errors and leaves nothing untested apart from "requests-lost"
