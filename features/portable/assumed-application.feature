@needs-virtual-time
Feature: The application that lbsim check assumes

  Scenario Outline: What is said of the application holds against the assumption
    Given a cluster with 2 nodes
    And pods "web" on "node-1" listening on port 8080
    And all pods accept whatever they are sent
    And pods "web" <habit>
    And I apply "manifests/web.yaml"
    When an internet client sends 3 requests to service "web" on port 80
    Then every request fails
    And the diagnosis includes "<code>"

    Examples:
      | habit                                    | code                    |
      | expect the PROXY protocol                | proxy-protocol-mismatch |
      | serve TLS for "example.com"              | tls-mismatch            |
      | serve TLS for "example.com" on port 8080 | tls-mismatch            |
