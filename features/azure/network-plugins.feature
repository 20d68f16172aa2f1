Feature: What the network plugins do differently
  After AKS's "Migrate from Network Policy Manager (NPM) to Cilium Network Policy" and Cilium's "Kubernetes Without kube-proxy".

  Scenario Outline: Default deny and a load balancer
    Given a cluster like this:
      """yaml
      apiVersion: lbsim.io/v1
      kind: Environment
      spec: {cloud: azure, network: {plugin: <plugin>}}
      """
    And pods "web" on "node-1, node-2" listening on port 8080
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec:
        type: LoadBalancer
        externalTrafficPolicy: <traffic>
        selector: {app: web}
        ports: [{name: http, port: 80, targetPort: 8080}]
      ---
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: default-deny}
      spec:
        podSelector: {}
        policyTypes: [Ingress]
      """
    When an internet client sends 6 requests to service "web" on port 80
    Then every request <outcome>

    Examples:
      | plugin    | traffic | outcome   |
      | azure-npm | Cluster | succeeds  |
      | azure-npm | Local   | times out |
      | cilium    | Cluster | times out |
      | calico    | Cluster | times out |
      | none      | Local   | succeeds  |

  Scenario: With no plugin stated, a policy is stored and the diagnosis says so
    Given a cluster on Azure with 3 nodes
    And pods "web" on "node-1, node-2" listening on port 8080
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports: [{name: http, port: 80, targetPort: 8080}]
      ---
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: default-deny}
      spec:
        podSelector: {}
        policyTypes: [Ingress]
      """
    When an internet client sends 10 requests to service "web" on port 80
    Then every request succeeds
    And the diagnosis includes "not-modelled" saying "network.plugin"

  Scenario Outline: An ipBlock of all addresses and a pod
    Given a cluster like this:
      """yaml
      apiVersion: lbsim.io/v1
      kind: Environment
      spec: {cloud: azure, network: {plugin: <plugin>}}
      """
    And pods "web" on "node-1, node-2" listening on port 8080
    And pods "job" on "node-3" listening on port 9000
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec:
        type: LoadBalancer
        externalTrafficPolicy: Local
        selector: {app: web}
        ports: [{name: http, port: 80, targetPort: 8080}]
      ---
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: web}
      spec:
        podSelector: {matchLabels: {app: web}}
        ingress: [{from: [{ipBlock: {cidr: 0.0.0.0/0}}]}]
      """
    When pod "job-1" sends 3 requests to service "web" on port 80
    Then every request <outcome>

    Examples:
      | plugin    | outcome   |
      | calico    | succeeds  |
      | azure-npm | succeeds  |
      | cilium    | times out |

  Scenario Outline: The nodes' range under the Cluster policy
    Given a cluster like this:
      """yaml
      apiVersion: lbsim.io/v1
      kind: Environment
      spec: {cloud: azure, network: {plugin: <plugin>}}
      """
    And pods "web" on "node-1, node-2" listening on port 8080
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports: [{name: http, port: 80, targetPort: 8080}]
      ---
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: web}
      spec:
        podSelector: {matchLabels: {app: web}}
        ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]
      """
    # Under Calico a node with a pod fails some of its probes, so it comes and goes. A short burst could miss it.
    When an internet client keeps sending 2 requests per second to service "web" on port 80
    And 2 minutes pass
    Then <outcome>

    Examples:
      | plugin    | outcome                 |
      | calico    | some requests succeed   |
      | azure-npm | every request succeeds  |
      | cilium    | every request times out |

  Scenario Outline: A pod with no egress calls its own node
    Given a cluster like this:
      """yaml
      apiVersion: lbsim.io/v1
      kind: Environment
      spec: {cloud: azure, network: {plugin: <plugin>}}
      """
    And pods "job" on "node-3" listening on port 9000
    And I apply:
      """yaml
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: no-egress}
      spec:
        podSelector: {}
        policyTypes: [Egress]
      """
    When pod "job-1" sends 3 requests to node "node-3" on port 10256 for "/healthz"
    Then every request <outcome>

    Examples:
      | plugin    | outcome   |
      | azure-npm | succeeds  |
      | cilium    | times out |
      | calico    | times out |

  Scenario Outline: Under the Cluster policy Cilium keeps the client's address only for a pod on the node that it enters
    Given a cluster like this:
      """yaml
      apiVersion: lbsim.io/v1
      kind: Environment
      spec: {cloud: azure, network: {plugin: <plugin>}}
      """
    And pods "web" on "node-1" listening on port 8080
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec:
        type: LoadBalancer
        selector: {app: web}
        ports: [{name: http, port: 80, targetPort: 8080}]
      """
    When a VPC client sends 5 requests to node "<node>" on the node port of service "web"
    Then the pods see <whose> address

    Examples:
      | plugin | node   | whose        |
      | cilium | node-1 | the client's |
      | cilium | node-2 | a node's     |
      | calico | node-1 | a node's     |

  Scenario Outline: Cilium lets pods past the source ranges
    Given a cluster like this:
      """yaml
      apiVersion: lbsim.io/v1
      kind: Environment
      spec: {cloud: azure, network: {plugin: <plugin>}}
      """
    And pods "web" on "node-1, node-2" listening on port 8080
    And pods "job" on "node-3" listening on port 9000
    And I apply:
      """yaml
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec:
        type: LoadBalancer
        loadBalancerSourceRanges: [198.51.100.0/24]
        selector: {app: web}
        ports: [{name: http, port: 80, targetPort: 8080}]
      """
    When pod "job-1" sends 3 requests to service "web" on port 80
    Then every request <outcome>
    When an internet client sends 3 requests to service "web" on port 80
    Then every request times out

    Examples:
      | plugin | outcome   |
      | cilium | succeeds  |
      | calico | times out |
