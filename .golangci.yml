version: "2"

run:
  timeout: 40m

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - lll
    - misspell
    - nolintlint
    - unconvert
  settings:
    lll:
      line-length: 139
    staticcheck:
      # Errors quote the clouds' own capitalised messages, and steps' errors are sentences for people.
      checks: [all, -ST1005, -QF1008, -QF1001]
    depguard:
      rules:
        sim:
          files: ["${base-path}/sim/**"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/lbsim/lbsim/sim
            - github.com/gopacket/gopacket
            - github.com/pires/go-proxyproto
            - golang.org/x/net/http2
            - github.com/google/go-cmp
            - pgregory.net/rapid
        fakecloud:
          files: ["${base-path}/fakecloud/**"]
          deny:
            - {pkg: github.com/lbsim/lbsim/provider, desc: a fake must not know which client calls it}
            - {pkg: github.com/lbsim/lbsim/internal/cloud, desc: a fake must not know which client calls it}
            - {pkg: k8s.io, desc: a cloud knows nothing of Kubernetes}
        provider:
          files: ["${base-path}/provider/**", "${base-path}/internal/cloud/*/settings/**"]
          deny:
            - {pkg: github.com/lbsim/lbsim/sim, desc: a provider sees only the cloud's API}
            - {pkg: github.com/lbsim/lbsim/fakecloud, desc: a provider sees only the cloud's API}
        portable:
          files:
            - "${base-path}/internal/{scenario,diagnosis,world,report,check,kube,behaviour}/**"
            - "!$test"
          allow:
            - github.com/lbsim/lbsim/internal/cloud/annotation
            - github.com/lbsim/lbsim/internal/cloud/remedy
          list-mode: lax
          deny:
            - {pkg: github.com/lbsim/lbsim/internal/cloud/, desc: reach a cloud through internal/cloud}
            - {pkg: github.com/lbsim/lbsim/fakecloud/, desc: reach a cloud through internal/cloud}
            - {pkg: github.com/lbsim/lbsim/provider/, desc: reach a cloud through internal/cloud}
        module:
          deny:
            - {pkg: k8s.io/kubernetes, desc: it breaks go install}
  exclusions:
    presets: [std-error-handling]
    rules:
      # These fields are named by AWS's wire protocol, which is decoded by reflection.
      - {path: ^fakecloud/aws/, linters: [staticcheck], text: "ST1003: struct field"}
      # A table is easier to read with one row a line.
      - path: ^internal/(cloud/.*/([a-z]+_)?(remedy|table|annotations)|kube/proxies/.*/table|diagnosis/finding/catalogue)\.go$
        linters: [lll]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
