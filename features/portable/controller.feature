Feature: What the service controller promises
  The rules are those of k8s.io/cloud-provider's service controller.

  Rule: It takes Services of type LoadBalancer that have no class

    Background:
      Given a cluster with 2 nodes
      And pods "web" on "node-1" listening on port 8080

    Scenario: A Service with a loadBalancerClass is left alone
      When I apply:
        """yaml
        apiVersion: v1
        kind: Service
        metadata: {name: web}
        spec:
          type: LoadBalancer
          loadBalancerClass: example.com/other
          selector: {app: web}
          ports: [{port: 80, targetPort: 8080}]
        """
      Then service "web" has no address
      And service "web" has no finalizers
      And service "web" has no Warning events
      And the cloud holds nothing that the cluster created

    Scenario: The finalizer follows the type
      When I apply "manifests/web.yaml"
      Then service "web" has the finalizer "service.kubernetes.io/load-balancer-cleanup"
      And service "web" has a Normal event containing "EnsuredLoadBalancer"
      When I patch service "web" with:
        """yaml
        spec: {type: ClusterIP}
        """
      Then service "web" has no finalizers
      And service "web" has a Normal event containing "DeletedLoadBalancer"
      When I patch service "web" with:
        """yaml
        spec: {type: LoadBalancer}
        """
      Then service "web" has the finalizer "service.kubernetes.io/load-balancer-cleanup"
      When an internet client sends 10 requests to service "web" on port 80
      Then every request succeeds

    Scenario: Deleting a Service removes its balancer and then the Service
      Given I apply "manifests/web.yaml"
      When I delete service "web"
      Then service "web" no longer exists
      And the cloud holds nothing that the cluster created

    Scenario: Deleting one Service leaves another's balancer working
      Given I apply "manifests/web.yaml"
      And I apply:
        """yaml
        apiVersion: v1
        kind: Service
        metadata: {name: other}
        spec:
          type: LoadBalancer
          selector: {app: web}
          ports: [{port: 80, targetPort: 8080}]
        """
      When I delete service "web"
      And an internet client sends 10 requests to service "other" on port 80
      Then every request succeeds

    Scenario: With every node excluded it warns
      Given I patch node "node-1" with:
        """yaml
        metadata:
          labels: {node.kubernetes.io/exclude-from-external-load-balancers: "true"}
        """
      And I patch node "node-2" with:
        """yaml
        metadata:
          labels: {node.kubernetes.io/exclude-from-external-load-balancers: "true"}
        """
      When I apply "manifests/web.yaml"
      Then service "web" has a Warning event containing "UnAvailableLoadBalancer"

    Scenario: Drift is repaired by the next change to the Service, and never by time
      Given I apply:
        """yaml
        apiVersion: v1
        kind: Service
        metadata:
          name: web
          annotations:
            service.beta.kubernetes.io/linode-loadbalancer-firewall-acl: '{"allowList": {"ipv4": ["0.0.0.0/0"]}}'
        spec:
          type: LoadBalancer
          selector: {app: web}
          ports: [{port: 80, targetPort: 8080}]
        """
      When the cloud firewall loses the client rules for service "web"
      And 10 minutes pass
      And an internet client sends 3 requests to service "web" on port 80
      Then every request times out
      When I patch service "web" with:
        """yaml
        metadata:
          annotations: {example.com/touched: "1"}
        """
      And an internet client sends 10 requests to service "web" on port 80
      Then every request succeeds

  Rule: It retries until the cloud gives in
    Each cloud has its own names for actions and errors, so these name the cloud.

    Scenario Outline: A refused creation is retried with back-off on <cloud>
      Given a cluster on <cloud> with 2 nodes
      And pods "web" on "node-1" listening on port 8080
      And the cloud refuses "<action>" with "<code>" 4 times
      When I apply "manifests/web.yaml"
      Then service "web" has no address
      And service "web" has a Warning event containing "SyncLoadBalancerFailed"
      And the diagnosis includes "provisioning-failed"
      When 3 minutes pass
      And an internet client sends 10 requests to service "web" on port 80
      Then every request succeeds

      Examples:
        | cloud  | action                       | code                |
        | AWS    | CreateLoadBalancer           | AccessDenied        |
        | Azure  | LoadBalancers_CreateOrUpdate | AuthorizationFailed |
        | GCE    | forwardingRules.insert       | forbidden           |
        | Linode | CreateNodeBalancer           | 403                 |

    Scenario Outline: The finalizer holds a Service until its balancer is gone on <cloud>
      Given a cluster on <cloud> with 2 nodes
      And pods "web" on "node-1" listening on port 8080
      And I apply "manifests/web.yaml"
      And the cloud refuses "<action>" with "<code>" 4 times
      When I delete service "web"
      Then service "web" has the finalizer "service.kubernetes.io/load-balancer-cleanup"
      When 3 minutes pass
      Then service "web" no longer exists
      And the cloud holds nothing that the cluster created

      Examples:
        | cloud  | action                 | code                |
        | AWS    | DeleteLoadBalancer     | AccessDenied        |
        | Azure  | LoadBalancers_Delete   | ScopeLocked         |
        | GCE    | forwardingRules.delete | forbidden           |
        | Linode | DeleteNodeBalancer     | 403                 |
