apiVersion: lbsim/v1
date: "2026-12-25T16:06:22Z"
implementation:
  project: k8s.io/cloud-provider-aws
  version: v1.37.1
kind: ConformanceReport
profiles:
- name: core
  passedOnRetry:
  - name: A network ACL sees a health check only if it comes from another subnet
    place: aws/firewalls.feature:190
  - name: A silent connection is lost
    place: aws/idle-timeouts.feature:39
  result: success
  skippedTests:
  - places:
    - portable/affinity.feature:28
    - portable/affinity.feature:29
    - portable/affinity.feature:58
    - portable/affinity.feature:59
    reason: 'cloud-provider-aws refuses sessionAffinity: ClientIP'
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
    - portable/lags.feature:68
    - portable/lags.feature:78
    - portable/lags.feature:84
    - portable/lost-requests.feature:8
    - portable/lost-requests.feature:23
    - portable/lost-requests.feature:34
    - portable/lost-requests.feature:44
    - aws/idle-timeouts.feature:34
    - aws/idle-timeouts.feature:35
    reason: it needs virtual time, and envtest runs on the real clock
  - places:
    - portable/client-address.feature:5
    reason: a Classic Load Balancer is a proxy, so pods never see the client's address
  - places:
    - portable/lifecycle.feature:73
    reason: cloud-provider-aws refuses spec.loadBalancerIP
  - places:
    - portable/lifecycle.feature:104
    reason: a Classic Load Balancer sends to node ports
  - places:
    - portable/local-policy.feature:44
    reason: status holds a hostname, which kube-proxy does not serve
  - places:
    - aws/client-address.feature:89
    - aws/draining.feature:100
    - aws/firewalls.feature:73
    - aws/health.feature:152
    - aws/health.feature:153
    - aws/lb-controller-security-groups.feature:9
    - aws/lb-controller-security-groups.feature:39
    - aws/lb-controller-security-groups.feature:56
    - aws/lb-controller-security-groups.feature:91
    - aws/lb-controller-security-groups.feature:124
    - aws/lb-controller-security-groups.feature:153
    - aws/lb-controller-security-groups.feature:176
    - aws/lb-controller-security-groups.feature:198
    - aws/lb-controller.feature:7
    - aws/lb-controller.feature:27
    - aws/lb-controller.feature:60
    - aws/lb-controller.feature:89
    - aws/lb-controller.feature:116
    - aws/lb-controller.feature:136
    - aws/lb-controller.feature:188
    - aws/lb-controller.feature:189
    - aws/lb-controller.feature:190
    - aws/lb-controller.feature:192
    - aws/lb-controller.feature:225
    - aws/lb-controller.feature:247
    - aws/lb-controller.feature:274
    - aws/lb-controller.feature:303
    - aws/lb-controller.feature:351
    - aws/lb-controller.feature:352
    - aws/lb-controller.feature:353
    - aws/lb-controller.feature:354
    - aws/lb-controller.feature:355
    - aws/lb-controller.feature:356
    - aws/lb-controller.feature:357
    - aws/lb-controller.feature:358
    - aws/lb-controller.feature:359
    - aws/lb-controller.feature:360
    - aws/lb-controller.feature:362
    - aws/nodes.feature:64
    - aws/nodes.feature:152
    - aws/nodes.feature:195
    - aws/ownership.feature:9
    - aws/ownership.feature:31
    - aws/ownership.feature:54
    - aws/ownership.feature:92
    - aws/ownership.feature:234
    - aws/ownership.feature:235
    - aws/ownership.feature:236
    - aws/ownership.feature:258
    - aws/ownership.feature:259
    - aws/readiness-gates.feature:9
    - aws/readiness-gates.feature:22
    - aws/readiness-gates.feature:33
    - aws/readiness-gates.feature:48
    - aws/readiness-gates.feature:61
    - aws/subnets.feature:207
    - aws/subnets.feature:234
    - aws/subnets.feature:254
    - aws/zones.feature:123
    reason: it needs a controller other than the cloud controller manager
  - places:
    - aws/health.feature:99
    reason: 'the length of an outage means nothing when only the cloud''s intervals
      are shortened: use --speed 1'
  statistics:
    failed: 0
    passed: 181
    skipped: 96
- name: quirks
  result: success
  skippedTests:
  - places:
    - aws/nodes.feature:217
    reason: it needs virtual time, and envtest runs on the real clock
  - places:
    - aws/nodes.feature:255
    - aws/ownership.feature:119
    reason: it needs a controller other than the cloud controller manager
  statistics:
    failed: 0
    passed: 12
    skipped: 3
reproduce: lbsim conformance --cloud aws --preset cloud-provider-aws --retries 2
suite:
  cloud: aws
  cluster: envtest v1.34.3
  seed: 1
  speed: 20
  version: (devel)
