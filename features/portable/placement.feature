Feature: Where pods may run

  Background:
    Given a cluster with 2 nodes
    And I apply "manifests/three-pods.yaml"
    And I scale "web" to 0 replicas
    And I apply "manifests/web.yaml"

  Scenario: Pods wait for a node with their label
    Given I patch deployment "web" with:
      """yaml
      spec:
        replicas: 2
        template:
          spec:
            nodeSelector: {pool: edge}
      """
    And "node-1" has the label "pool=batch"
    Then the diagnosis includes "no-endpoints" saying "2 nodes did not match the nodeSelector pool=edge"
    When "node-2" has the label "pool=edge"
    And an internet client sends 40 requests to service "web" on port 80
    Then every request succeeds
    And the requests reach 2 pods

  Scenario: A label can take every node out of the load balancer
    Given I scale "web" to 2 replicas
    And "node-1, node-2" have the label "node.kubernetes.io/exclude-from-external-load-balancers=true"
    Then service "web" has a Warning event containing "no available nodes"

  Scenario: A pod that anti-affinity keeps off every node starts when one is added
    Given I patch deployment "web" with:
      """yaml
      spec:
        replicas: 3
        template:
          spec:
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
      """
    When an internet client sends 60 requests to service "web" on port 80
    Then the requests reach 2 pods
    When I add a node
    And an internet client sends 60 requests to service "web" on port 80
    Then the requests reach 3 pods
