Feature: What the controller or Azure refuses
  Each refusal is a Warning event with the reason, and is retried with back-off.

  Background:
    Given a cluster on Azure with 2 nodes
    And pods "web" on "node-1" listening on port 8080

  Scenario Outline: <key> "<value>"
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/<key>: "<value>"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "web" has no address
    And service "web" has a Warning event containing "<reason>"
    And the diagnosis includes "provisioning-failed"
    When I delete service "web"
    Then the cloud holds nothing that the cluster created

    Examples:
      | key                                           | value            | reason                                 |
      | azure-load-balancer-tcp-idle-timeout          | 3                | between 4 and 100                      |
      | azure-load-balancer-tcp-idle-timeout          | 101              | between 4 and 100                      |
      | azure-load-balancer-tcp-idle-timeout          | 10m              | must be a whole number                 |
      | azure-load-balancer-health-probe-interval     | 4                | the minimum value of interval is 5     |
      | azure-load-balancer-health-probe-num-of-probe | 1                | the minimum value of num-of-probe is 2 |
      | azure-load-balancer-health-probe-interval     | 60               | total probe should be less than 120    |
      | port_80_health-probe_port                     | admin            | port admin not found in service        |
      | azure-pip-name                                | missing          | doesn't exist                          |
      | azure-load-balancer-ipv4                      | 203.0.113.40     | cannot find public IP                  |
      | azure-load-balancer-ipv4                      | 10.0.100.10      | cannot use non-public LoadBalancer IP  |
      | azure-load-balancer-ipv4                      | 203.0.113.40/32  | invalid LoadBalancer IP                |
      | azure-load-balancer-resource-group            | missing          | ResourceGroupNotFound                  |
      | azure-load-balancer-resource-group            | /subscriptions/1 | invalid resource group annotations     |
      | azure-pip-prefix-id                           | missing          | InvalidResourceReference               |
      | azure-dns-label-name                          | shop.example.com | InvalidDomainNameLabel                 |
      | azure-additional-public-ips                   | none             | unable to parse IP                     |
      | azure-allowed-service-tags                    | FrontDoor        | SecurityRuleInvalidAddressPrefix       |

  Scenario Outline: <key> "<value>" on an internal Service
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-internal: "true"
          service.beta.kubernetes.io/<key>: "<value>"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "web" has no address
    And service "web" has a Warning event containing "<reason>"
    And the diagnosis includes "provisioning-failed"

    Examples:
      | key                                 | value        | reason                             |
      | azure-load-balancer-internal-subnet | missing      | failed to get subnet: vnet/missing |
      | azure-load-balancer-internal-subnet | 10.0.1.0/24  | invalid subnet annotations         |
      | azure-load-balancer-ipv4            | 192.168.0.10 | PrivateIPAddressNotInSubnet        |
      | azure-load-balancer-ipv4            | 10.0.0.3     | PrivateIPAddressInReservedRange    |

  Scenario: SCTP on a public Service
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, protocol: SCTP}
      """
    Then service "web" has a Warning event containing "SCTP is only supported"

  Scenario: No node ports under Cluster policy, so a probe of port 0
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
      spec:
        type: LoadBalancer
        allocateLoadBalancerNodePorts: false
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "web" has no address
    And service "web" has a Warning event containing "PortValueIsOutOfRange"

  Scenario: Ranges in both the field and the annotation
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/azure-allowed-ip-ranges: "203.0.113.0/24"
      spec:
        type: LoadBalancer
        loadBalancerSourceRanges: [198.51.100.0/24]
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "web" has no address
    And service "web" has a Warning event containing "cannot set both"

  Scenario: A DNS label that another public IP has
    Given I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/azure-dns-label-name: "shop"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: other
        annotations:
          service.beta.kubernetes.io/azure-dns-label-name: "shop"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then service "other" has a Warning event containing "DnsRecordInUse"

  Scenario: A refused change leaves the old rule working, and a corrected one is applied
    Given I apply "manifests/web.yaml"
    When I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-tcp-idle-timeout: "300"
      """
    And an internet client sends 5 requests to service "web" on port 80
    Then every request succeeds
    And the diagnosis includes "provisioning-failed"
    When I patch service "web" with:
      """yaml
      metadata:
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-tcp-idle-timeout: "5"
      """
    Then the diagnosis is clean

  Scenario Outline: Without permission for <action>, nothing is left behind
    Given the cloud refuses "<action>" with "AuthorizationFailed"
    When I apply "manifests/web.yaml"
    Then service "web" has no address
    And service "web" has a Warning event containing "AuthorizationFailed"
    When I delete service "web"
    Then the cloud holds nothing that the cluster created

    Examples:
      | action                                        |
      | Microsoft.Network/publicIPAddresses/write     |
      | Microsoft.Network/loadBalancers/write         |
      | Microsoft.Network/networkInterfaces/write     |
      | Microsoft.Network/networkSecurityGroups/write |

  @quirk
  Scenario: A delete that is forbidden lets the Service go, and leaks its load balancer
    Given I apply "manifests/web.yaml"
    And the cloud refuses "LoadBalancers_Delete" with "AuthorizationFailed"
    When I delete service "web"
    Then service "web" no longer exists
    And the diagnosis includes "leaked-resource"

  Scenario: The SDK rides out a passing fault
    Given the cloud refuses "Microsoft.Network/loadBalancers/write" with "InternalServerError" 2 times
    When I apply "manifests/web.yaml"
    Then service "web" has an address
    And service "web" has no Warning events

  Scenario: Private Link is reported as not modelled
    When I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata:
        name: web
        annotations:
          service.beta.kubernetes.io/azure-load-balancer-internal: "true"
          service.beta.kubernetes.io/azure-pls-create: "true"
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports:
          - {port: 80, targetPort: 8080}
      """
    Then the diagnosis includes "not-modelled"
