@needs-virtual-time
Feature: Each container stops by itself
  The kubelet runs a container's own preStop hook, and a port closes with the container that serves it.

  Background:
    Given a cluster with 3 nodes
    And I apply "manifests/three-pods.yaml"
    And I apply "manifests/web.yaml"

  Scenario: Another container's hook does not keep the server up
    Given I patch deployment "web" with:
      """yaml
      spec:
        template:
          spec:
            containers:
              - name: web
                image: echo
                ports: [{containerPort: 8080}]
              - name: exporter
                image: echo
                ports: [{containerPort: 9113}]
                lifecycle: {preStop: {sleep: {seconds: 20}}}
      """
    When an internet client keeps sending 20 requests per second to service "web" on port 80
    And I roll out "web"
    Then some requests fail
    And the diagnosis includes "requests-lost" saying "give container "web" in the pods of web a preStop sleep"

  Scenario: The server's hook does, whatever the others do
    Given I patch deployment "web" with:
      """yaml
      spec:
        template:
          spec:
            containers:
              - name: exporter
                image: echo
                ports: [{containerPort: 9113}]
              - name: web
                image: echo
                lifecycle: {preStop: {sleep: {seconds: 20}}}
      """
    And all pods accept whatever they are sent
    When an internet client keeps sending 20 requests per second to service "web" on port 80
    And I roll out "web"
    Then every request succeeds
    And the diagnosis includes "assumed" saying "No container declares port 8080/TCP"

  Scenario: A sidecar serves until the main container has exited
    Given I patch deployment "web" with:
      """yaml
      spec:
        template:
          spec:
            initContainers:
              - name: proxy
                image: echo
                restartPolicy: Always
                ports: [{containerPort: 8080}]
            containers:
              - name: web
                image: echo
                ports: [{containerPort: 3000}]
                lifecycle: {preStop: {sleep: {seconds: 20}}}
      """
    When an internet client keeps sending 20 requests per second to service "web" on port 80
    And I roll out "web"
    Then every request succeeds

  Scenario: A proxy that outlasts the application leaves the result open
    Given I patch deployment "web" with:
      """yaml
      spec:
        template:
          spec:
            containers:
              - name: web
                image: echo
                ports: [{containerPort: 3000}]
              - name: proxy
                image: echo
                ports: [{containerPort: 8080}]
                lifecycle: {preStop: {sleep: {seconds: 20}}}
      """
    When an internet client keeps sending 20 requests per second to service "web" on port 80
    And I roll out "web"
    Then every request succeeds
    And the diagnosis includes "not-modelled" saying "which outlasts "web""

  Scenario: A sleep action cannot be longer than the grace period
    Then applying this is refused with "less than terminationGracePeriodSeconds (30)":
      """yaml
      apiVersion: v1
      kind: Pod
      metadata: {name: slow}
      spec:
        containers:
          - {name: web, image: echo, lifecycle: {preStop: {sleep: {seconds: 31}}}}
      """
