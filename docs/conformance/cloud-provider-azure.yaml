apiVersion: lbsim/v1
date: "2026-12-25T14:28:44Z"
implementation:
  project: sigs.k8s.io/cloud-provider-azure
  version: v1.37.6
kind: ConformanceReport
profiles:
- failedTests:
  - name: The finalizer holds a Service until its balancer is gone on Azure
    place: portable/controller.feature:143
    seen: there is no service "web"; the cluster has kubernetes
    step: service "web" has the finalizer "service.kubernetes.io/load-balancer-cleanup"
  - name: Without floating IP, a new node is added to the security rule
    place: azure/floating-ip.feature:128
    seen: |-
      The cloud still holds:
        Microsoft.Network/networkSecurityGroups/securityRules nsg/k8s-azure-lb_allow_IPv4_d39272f7f57ed937951650d93992ad77
    step: the cloud holds nothing that the cluster created
  - name: In shared mode Services with Cluster policy share one probe of kube-proxy
    place: azure/probes.feature:317
    seen: |-
      The listeners are:
        | port | health check    |
        | 80   | HTTP nodePort / |
    step: 'the listeners of service "web" are:'
  - name: azure-additional-public-ips "none"
    place: azure/refusals.feature:46
    seen: |-
      it has 1 Warning event:
        SyncLoadBalancerFailed: Error syncing load balancer: failed to ensure load balancer: invalid service annotation service.beta.kubernetes.io/azure-additional-public-ips:none: invalid CIDR `none`: ParseAddr("none"): unable to parse IP
    step: service "web" has a Warning event containing "invalid IP address"
  name: core
  result: failure
  skippedTests:
  - places:
    - portable/api-faults.feature:23
    - portable/api-faults.feature:24
    - portable/api-faults.feature:25
    - portable/api-faults.feature:26
    - portable/api-faults.feature:28
    - portable/api-faults.feature:36
    - portable/api-faults.feature:47
    - portable/api-faults.feature:57
    - portable/faults.feature:4
    - portable/faults.feature:20
    - portable/faults.feature:32
    - portable/faults.feature:52
    - portable/faults.feature:58
    - portable/faults.feature:67
    - portable/faults.feature:72
    - portable/lags.feature:5
    - portable/lags.feature:17
    - portable/lags.feature:27
    - portable/lags.feature:43
    - portable/lost-requests.feature:8
    - portable/lost-requests.feature:23
    - portable/lost-requests.feature:34
    - portable/lost-requests.feature:44
    - azure/health.feature:103
    - azure/health.feature:120
    reason: it needs virtual time, and envtest runs on the real clock
  - places:
    - portable/lifecycle.feature:104
    reason: under Cluster policy Azure's controller probes the node port, and Azure
      refuses a probe of port 0
  - places:
    - portable/nodes.feature:52
    - portable/nodes.feature:68
    reason: 'Azure''s controller judges nodes for itself: any value of the exclusion
      label takes one out, and the autoscaler''s taint does not'
  statistics:
    failed: 4
    passed: 163
    skipped: 28
- name: quirks
  result: success
  statistics:
    failed: 0
    passed: 12
    skipped: 0
reproduce: lbsim conformance --cloud azure -- azure-cloud-controller-manager
  '--kubeconfig={kubeconfig}' '--cloud-config={cloud-config}' --controllers=service-lb-controller
  --leader-elect=false --configure-cloud-routes=false --secure-port=0 --v=2
suite:
  cloud: azure
  cluster: envtest v1.34.3
  seed: 1
  speed: 20
  version: (devel)
