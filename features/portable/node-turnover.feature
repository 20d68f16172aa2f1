@needs-virtual-time
Feature: Nodes that are upgraded or taken away

  Background:
    Given a cluster with 3 nodes
    And I apply "manifests/three-pods.yaml"
    And I apply "manifests/web.yaml"

  Scenario: Draining every node loses requests to pods that stop at once
    When an internet client keeps sending 50 requests per second to service "web" on port 80
    And I drain every node in turn
    Then some requests fail
    And the diagnosis includes "requests-lost" saying "preStop sleep"

  Scenario: Pods that serve on lose none, and every node takes pods again
    Given pods "web" keep serving for 10 seconds after they are told to stop
    When an internet client keeps sending 20 requests per second to service "web" on port 80
    And I drain every node in turn
    Then every request succeeds
    When I apply:
      """yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 3
        strategy: {type: Recreate}
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - name: web
                image: echo
                ports: [{containerPort: 8080}]
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
      """
    And an internet client sends 60 requests to service "web" on port 80
    Then the requests reach 3 pods

  Scenario: A reclaimed node's pods move, and it leaves the load balancer
    When "node-2" is reclaimed after 120 seconds
    And 6 minutes pass
    Then the targets of service "web" are:
      | target | health  |
      | node-1 | healthy |
      | node-3 | healthy |
    When an internet client sends 60 requests to service "web" on port 80
    Then every request succeeds
    And the requests reach 3 pods

  Scenario: The machine goes although a budget holds its pod
    Given I apply:
      """yaml
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web}
      spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}
      """
    And changes come at the worst moment
    When an internet client keeps sending 20 requests per second to service "web" on port 80
    And "node-2" is reclaimed after 30 seconds
    Then some requests fail
    And the diagnosis includes "requests-lost" saying "node-2"
