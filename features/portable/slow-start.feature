@needs-virtual-time
Feature: An application that is slow to start
  Kubernetes knows that it does not listen yet only if a probe says so.

  Background:
    Given a cluster with 3 nodes
    And I apply "manifests/three-pods.yaml"
    And I apply "manifests/web.yaml"

  Scenario: Without a readiness probe it gets requests too soon
    Given pods "web" take 30 seconds to start listening
    And pods "web" keep serving for 5 seconds after they are told to stop
    When an internet client keeps sending 20 requests per second to service "web" on port 80
    And I roll out "web"
    Then some requests fail
    And the diagnosis includes "requests-lost" saying "was Ready 30 seconds before it started listening"
    And the diagnosis includes "requests-lost" saying "give the pods of web a readinessProbe"

  Scenario: With one it is not Ready until it listens
    Given pods "web" take 30 seconds to start listening
    And pods "web" keep serving for 5 seconds after they are told to stop
    When an internet client keeps sending 20 requests per second to service "web" on port 80
    And I patch deployment "web" with:
      """yaml
      spec:
        template:
          spec:
            containers:
              - name: web
                image: echo
                ports: [{containerPort: 8080}]
                readinessProbe: {tcpSocket: {port: 8080}}
      """
    Then every request succeeds

  Scenario: A liveness probe that gives up first keeps it from ever starting
    Given I scale "web" to 0 replicas
    And pods "web" take 60 seconds to start listening
    And I patch deployment "web" with:
      """yaml
      spec:
        template:
          spec:
            containers:
              - name: web
                image: echo
                ports: [{containerPort: 8080}]
                livenessProbe: {tcpSocket: {port: 8080}}
      """
    When I scale "web" to 1 replica
    Then the diagnosis includes "no-endpoints" saying "its liveness probe restarts container web after 30s"
