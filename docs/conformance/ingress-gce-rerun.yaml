apiVersion: lbsim/v1
date: "2026-12-25T15:54:44Z"
implementation:
  project: k8s.io/ingress-gce
  version: v1.37.1
kind: ConformanceReport
profiles:
- name: core
  result: success
  skippedTests:
  - places:
    - scenarios/basics/gce-internal-ingress.feature:34
    reason: it needs the legacy controller
  statistics:
    failed: 0
    passed: 9
    skipped: 1
- name: quirks
  result: untested
  statistics:
    failed: 0
    passed: 0
    skipped: 0
reproduce: lbsim conformance --cloud gce --preset ingress-gce --retries 2 scenarios/basics/gce-internal-ingress.feature
  gce/ingress-classes.feature:102 gce/ingress-lifecycle.feature:43 gce/ingress-lifecycle.feature:72
  gce/ingress-tls.feature:9 gce/negs.feature:177
suite:
  cloud: gce
  cluster: envtest v1.34.3
  partial: true
  seed: 1
  speed: 20
  version: (devel)
