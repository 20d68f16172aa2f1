apiVersion: lbsim/v1
date: "2026-12-25T16:21:57Z"
implementation:
  project: sigs.k8s.io/cloud-provider-azure
  version: v1.37.6
kind: ConformanceReport
profiles:
- name: core
  passedOnRetry:
  - name: A silent connection lasts almost four minutes
    place: azure/flows.feature:36
  result: success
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
    failed: 0
    passed: 167
    skipped: 28
- name: quirks
  result: success
  statistics:
    failed: 0
    passed: 14
    skipped: 0
reproduce: lbsim conformance --cloud azure --preset cloud-provider-azure --retries
  2
suite:
  cloud: azure
  cluster: envtest v1.34.3
  seed: 1
  speed: 20
  version: (devel)
