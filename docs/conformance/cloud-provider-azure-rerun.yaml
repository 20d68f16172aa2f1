apiVersion: lbsim/v1
date: "2026-12-25T16:09:24Z"
implementation:
  project: sigs.k8s.io/cloud-provider-azure
  version: v1.37.6
kind: ConformanceReport
profiles:
- name: core
  result: success
  statistics:
    failed: 0
    passed: 4
    skipped: 0
- name: quirks
  result: success
  statistics:
    failed: 0
    passed: 2
    skipped: 0
reproduce: lbsim conformance --cloud azure --preset cloud-provider-azure --retries
  2 portable/controller.feature:143 azure/floating-ip.feature:128 azure/floating-ip.feature:151
  azure/probes.feature:317 azure/refusals.feature:46 azure/refusals.feature:193
suite:
  cloud: azure
  cluster: envtest v1.34.3
  partial: true
  seed: 1
  speed: 20
  version: (devel)
