Feature: Pods that speak TLS on one port

  Background:
    Given a cluster with 2 nodes
    And I apply "manifests/three-pods.yaml"
    And I patch deployment "web" with:
      """yaml
      spec:
        template:
          spec:
            containers:
              - name: web
                image: echo
                ports: [{containerPort: 8080}, {containerPort: 8443}]
      """
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {name: plain, port: 80, targetPort: 8080}
          - {name: secure, port: 443, targetPort: 8443}
      """
    And pods "web" serve TLS for "www.example.com" on port 8443

  Scenario: That port speaks TLS, and the other does not
    When an internet client sends 5 HTTPS requests to service "web" on port 443
    Then every request succeeds
    And the client sees a certificate for "www.example.com"
    When an internet client sends 5 requests to service "web" on port 80
    Then every request succeeds

  Scenario: TLS fails on the other port
    When an internet client sends 5 HTTPS requests to service "web" on port 80
    Then every request fails
    And the diagnosis includes "tls-mismatch"
