apiVersion: lbsim/v1
date: "2026-12-25T14:40:08Z"
implementation:
  project: k8s.io/ingress-gce
  version: v1.37.1
kind: ConformanceReport
profiles:
- failedTests:
  - name: The class gce is reachable from the internet
    place: gce/ingress-classes.feature:8
    seen: |-
      it has 1 Warning event:
        Sync: Error syncing to GCP: error running backend syncing routine: googleapi: Error 404: The resource 'projects/lbsim-project/zones/us-central1-c/networkEndpointGroups/k8s1-895e1365-default-web-80-dbaa25be' was not found, notFound
    step: ingress "web" has no Warning events
  - name: Changing the class replaces the load balancer
    place: gce/ingress-classes.feature:102
    seen: |-
      The cloud still holds:
        network endpoint group k8s1-39ccfc16-default-web-80-4bf8ca05 in us-central1-a
        network endpoint group k8s1-39ccfc16-default-web-80-4bf8ca05 in us-central1-b
        network endpoint group k8s1-39ccfc16-default-web-80-4bf8ca05 in us-central1-c
    step: the cloud holds nothing that the cluster created
  - name: A backend stays while another Ingress sends to it
    place: gce/ingress-lifecycle.feature:42
    seen: |-
      The cloud still holds:
        network endpoint group k8s1-89dccfd1-default-web-80-a4d652a7 in us-central1-a
    step: the cloud holds nothing that the cluster created
  - name: Deleting the Service first leaves nothing behind either
    place: gce/ingress-lifecycle.feature:62
    seen: it has no Warning event
    step: ingress "web" has a Warning event containing "could not find service"
  - name: In a Shared VPC both rules are for an administrator to make
    place: gce/ingress-network.feature:23
    seen: |-
      it has 5 Normal events:
        Sync: Scheduled for sync
        Sync: UrlMap "k8s2-um-0jzboy2m-default-web-5u4vlz1c" created
        Sync: TargetProxy "k8s2-tp-0jzboy2m-default-web-5u4vlz1c" created
        Sync: ForwardingRule "k8s2-fr-0jzboy2m-default-web-5u4vlz1c" created
        IPChanged: IP is now 10.0.69.10
    step: ingress "web" has a Normal event containing "Firewall change required by
      security admin"
  - name: An external Ingress serves HTTP and HTTPS on one address
    place: gce/ingress-tls.feature:9
    seen: |-
      The cloud still holds:
        network endpoint group k8s1-39ccfc16-default-web-80-4bf8ca05 in us-central1-a
    step: the cloud holds nothing that the cluster created
  - name: On an external Ingress a cloud certificate stands in for a managed one,
      with a warning
    place: gce/ingress-tls.feature:232
    seen: 'no TLS handshake succeeded: 1 of 1 request timed out.'
    step: the client sees a certificate for "api.example.com"
  - name: An internal Ingress serves both ports only on a shared address
    place: gce/ingress-tls.feature:250
    seen: |-
      it has 2 Warning events:
        WillNotConfigureFrontend: gce-internal Ingress class must be configured with a static-ip to use both HTTP and HTTPS served on the same IP. Please configure a static-ip with Purpose=SHARED_LOADBALANCER_VIP and attach it to the ingress with the kubernetes.io/ingress.regional-static-ip-name annotation.
        Sync: Error syncing to GCP: error running load balancer syncing routine: loadbalancer 3te5atdn-default-web-v8qukxcw does not exist: error invalid internal ingress https config
    step: ingress "web" has a Warning event containing "IP_IN_USE_BY_ANOTHER_RESOURCE"
  - name: Endpoints follow the pods, into a new zone too
    place: gce/negs.feature:28
    seen: its value is "{\"network_endpoint_groups\":{\"80\":\"k8s1-39ccfc16-default-web-80-4bf8ca05\"},\"zones\":[\"us-central1-a\",\"us-central1-b\"]}"
    step: service "web" has the annotation "cloud.google.com/neg-status" containing
      "us-central1-c"
  - name: Standalone NEGs need no Ingress, and go with their Service
    place: gce/negs.feature:177
    seen: |-
      The cloud still holds:
        network endpoint group web-neg in us-central1-a
        network endpoint group web-neg in us-central1-b
    step: the cloud holds nothing that the cluster created
  - name: A GET that meets a failed node is tried again, and a POST is not
    place: gce/proxy-data-plane.feature:68
    seen: 5 of 10 requests succeeded and 5 got status 504.
    step: every request succeeds
  - name: An idle client connection is closed after 610 seconds
    place: gce/proxy-data-plane.feature:94
    seen: The request on it was closed without an answer.
    step: the connection still works
  name: core
  result: failure
  skippedTests:
  - places:
    - portable/affinity.feature:28
    - portable/affinity.feature:29
    - portable/affinity.feature:58
    - portable/affinity.feature:59
    - portable/api-faults.feature:23
    - portable/api-faults.feature:24
    - portable/api-faults.feature:25
    - portable/api-faults.feature:26
    - portable/api-faults.feature:28
    - portable/api-faults.feature:36
    - portable/api-faults.feature:47
    - portable/api-faults.feature:57
    - portable/client-address.feature:5
    - portable/controller.feature:27
    - portable/controller.feature:45
    - portable/controller.feature:51
    - portable/controller.feature:67
    - portable/controller.feature:81
    - portable/controller.feature:126
    - portable/controller.feature:144
    - portable/faults.feature:4
    - portable/faults.feature:20
    - portable/faults.feature:32
    - portable/faults.feature:52
    - portable/faults.feature:58
    - portable/faults.feature:67
    - portable/faults.feature:72
    - portable/findings.feature:30
    - portable/findings.feature:41
    - portable/lags.feature:5
    - portable/lags.feature:17
    - portable/lags.feature:27
    - portable/lags.feature:43
    - portable/lifecycle.feature:8
    - portable/lifecycle.feature:25
    - portable/lifecycle.feature:37
    - portable/lifecycle.feature:50
    - portable/lifecycle.feature:60
    - portable/lifecycle.feature:73
    - portable/lifecycle.feature:104
    - portable/local-policy.feature:9
    - portable/local-policy.feature:18
    - portable/local-policy.feature:25
    - portable/local-policy.feature:35
    - portable/local-policy.feature:44
    - portable/local-policy.feature:50
    - portable/lost-requests.feature:8
    - portable/lost-requests.feature:23
    - portable/lost-requests.feature:34
    - portable/nodes.feature:9
    - portable/nodes.feature:19
    - portable/nodes.feature:29
    - portable/nodes.feature:52
    - portable/nodes.feature:68
    - portable/nodes.feature:88
    - portable/rolling-update.feature:43
    - portable/rolling-update.feature:44
    - portable/source-ranges.feature:20
    - portable/source-ranges.feature:26
    - portable/source-ranges.feature:36
    - portable/udp.feature:17
    - portable/udp.feature:22
    - portable/udp.feature:40
    - portable/udp.feature:48
    - portable/udp.feature:58
    - portable/udp.feature:70
    - gce/firewall.feature:9
    - gce/firewall.feature:15
    - gce/firewall.feature:20
    - gce/firewall.feature:32
    - gce/firewall.feature:52
    - gce/firewall.feature:53
    - gce/firewall.feature:54
    - gce/firewall.feature:56
    - gce/firewall.feature:62
    - gce/firewall.feature:68
    - gce/internal-services.feature:11
    - gce/internal-services.feature:17
    - gce/internal-services.feature:22
    - gce/internal-services.feature:34
    - gce/internal-services.feature:43
    - gce/internal-services.feature:49
    - gce/internal-services.feature:58
    - gce/internal-services.feature:76
    - gce/internal-services.feature:93
    - gce/internal-services.feature:120
    - gce/services.feature:11
    - gce/services.feature:18
    - gce/services.feature:29
    - gce/services.feature:46
    - gce/services.feature:62
    - gce/services.feature:74
    - gce/services.feature:84
    - gce/services.feature:90
    - gce/services.feature:99
    - gce/services.feature:116
    - gce/services.feature:137
    - gce/services.feature:146
    - gce/services.feature:158
    - gce/services.feature:172
    - gce/services.feature:185
    reason: it needs the cloud controller manager
  - places:
    - portable/controller.feature:10
    - portable/lost-requests.feature:44
    - gce/ingress-classes.feature:86
    - gce/ingress-classes.feature:129
    reason: it gives the Ingress and NEG controllers nothing to do
  - places:
    - gce/ingress-network.feature:14
    reason: it needs the legacy controller
  - places:
    - gce/ingress-tls.feature:168
    - gce/negs.feature:42
    - gce/negs.feature:263
    reason: it needs virtual time, and envtest runs on the real clock
  statistics:
    failed: 12
    passed: 81
    skipped: 109
- name: quirks
  result: success
  skippedTests:
  - places:
    - gce/ingress-classes.feature:69
    reason: it gives the Ingress and NEG controllers nothing to do
  - places:
    - gce/ingress-health-checks.feature:127
    - gce/ingress-lifecycle.feature:22
    - gce/ingress-tls.feature:147
    reason: it needs virtual time, and envtest runs on the real clock
  - places:
    - gce/services.feature:127
    reason: it needs the cloud controller manager
  statistics:
    failed: 0
    passed: 5
    skipped: 5
reproduce: lbsim conformance --cloud gce --preset ingress-gce -- glbc
suite:
  cloud: gce
  cluster: envtest v1.34.3
  seed: 1
  speed: 20
  version: (devel)
