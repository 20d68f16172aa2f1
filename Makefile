# Every routine command. Only Go is needed for build, test and replay.

CASES ?= internal/dev/replay/testdata
LINT  := go tool -modfile=$(CURDIR)/tools/go.mod golangci-lint

# With cgo, kustomize's loader of Go plugins makes the linker keep every function: twice the size and the time for each program.
TAGS  := kustomize_disable_go_plugin_support
export GOFLAGS := $(GOFLAGS) -tags=$(TAGS)
E2E   := -tags e2e,$(TAGS)

.PHONY: build test race race-core lint lint-workflows vet replay

build:
	go build -o bin/lbsim ./cmd/lbsim

test:
	go test -timeout 30m ./...

race:
	go test -race -timeout 100m ./...

# The network, and the guard around Kubernetes' service controller, which only this shows to be enough.
race-core:
	go test -race ./sim/... ./internal/kube/servicecontroller

lint:
	$(LINT) run --build-tags e2e,$(TAGS) ./...
	cd e2e/containers && $(LINT) run ./...
	cd e2e/grpc && $(LINT) run ./...
	cd e2e/policy && $(LINT) run ./...
	cd e2e/gateway && $(LINT) run ./...

# Needs micromamba, for actionlint and shellcheck.
lint-workflows:
	PATH="$$(e2e/conda actionlint shellcheck)/bin:$$PATH" && actionlint && shellcheck tools/action/*

vet:
	go vet $(E2E) ./...
	go -C e2e/containers vet ./...
	go -C e2e/grpc vet ./...
	go -C e2e/policy vet ./...
	go -C e2e/gateway vet ./...

# Holds the exported Go API to that of each released commit.
RELEASED := 5542f6d
.PHONY: apidiff
apidiff:
	tools/apidiff/run $(RELEASED)

# Replays what real kube-proxy and kube-apiserver did, from CASES, through the model.
replay:
	LBSIM_REPLAY_CASES=$(abspath $(CASES)) go test -count=1 -v -run '^TestReplay$$' ./internal/dev/replay/...

# Has tshark read lbsim's packet captures.
.PHONY: e2e-capture
e2e-capture: build
	e2e/capture/run bin/lbsim

# Runs the features of kubernetes-sigs/ingress-controller-conformance, from the folder SUITE, against GCE and ingress-nginx.
.PHONY: e2e-ingress
e2e-ingress:
	LBSIM_INGRESS_SUITE=$(abspath $(SUITE)) go test -count=1 -v $(E2E) ./e2e/ingress

# Runs the scenarios tagged @kind, or those under FEATURES, on a real cluster: see docs/kind.md.
.PHONY: agent e2e-kind
agent:
	CGO_ENABLED=0 GOOS=linux go build -ldflags='-s -w' -o bin/lbsim-agent ./cmd/lbsim-agent

e2e-kind: build agent
	go test -c -vet=off $(E2E) -o bin/kind.test ./internal/cluster/kind
	e2e/kind/run.sh bin $(FEATURES)

# Has lbsim check other projects' published manifests, from the folder MANIFESTS.
.PHONY: e2e-manifests
e2e-manifests: build
	e2e/manifests/run bin/lbsim $(MANIFESTS)

# Measures lbsim beside ns-3 and moto. ROWS picks from: requests api start scenarios suite nodes services pods time check.
NS3_BASELINE ?= e2e/bench/ns3/short-tcp.cc
MOTO         ?= moto_server
CLOUDS       ?= aws,azure,gce,linode
.PHONY: bench
bench: build
	go run ./e2e/bench -lbsim bin/lbsim -ns3 $(NS3_BASELINE) -moto $(MOTO) -clouds $(CLOUDS) $(ROWS)

# Writes an archive with a static binary for each of PLATFORMS, and their checksums, to dist/.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
.PHONY: dist
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=lbsim_$(VERSION)_$${os}_$$arch; \
		mkdir -p dist/$$name; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -gcflags=all=-dwarf=false \
			-ldflags='-s -w -X github.com/lbsim/lbsim/internal/cli.version=$(VERSION)' -o dist/$$name/ ./cmd/lbsim; \
		cp LICENSE README.md dist/$$name/; \
		if [ $$os = windows ]; then (cd dist/$$name && zip -q ../$$name.zip *); \
		else (cd dist/$$name && tar -czf ../$$name.tar.gz *); fi; \
		rm -r dist/$$name; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) lbsim_* > SHA256SUMS

# Regenerates the step, finding and annotation references.
.PHONY: docs
docs:
	go run ./internal/dev/docgen

# Builds an NLB with the real AWS CLI on lbsim serve, and has strace watch run and check: see docs/serve.md.
.PHONY: e2e-serve
e2e-serve: build
	e2e/serve/run bin/lbsim $(PARTS)

# Has OpenTofu create, change and destroy balancers on lbsim serve: see docs/serve.md.
.PHONY: e2e-tofu
e2e-tofu: build
	e2e/serve/run bin/lbsim tofu

# Compares the fake AWS with an emulator, and starts the Dockerfile's image, through testcontainers: see docs/serve.md.
# An image needs a static lbsim. Linking the ordinary build so takes seconds; compiling without cgo, minutes.
STATIC := $(if $(filter linux1,$(shell go env GOOS)$(shell go env CGO_ENABLED)),-linkmode external -extldflags -static)
.PHONY: e2e-containers
e2e-containers: build
	go build -ldflags='-s -w $(STATIC)' -o bin/containers/lbsim ./cmd/lbsim
	go -C e2e/containers test -c -vet=off -ldflags='-s -w' -o ../../bin/containers/containers.test
	e2e/containers/run bin/containers

# Has a real gRPC client and server talk to lbsim's pods, clients and proxy, over loopback.
.PHONY: e2e-grpc
e2e-grpc:
	go -C e2e/grpc test -count=1 -vet=off ./...

# Compares lbsim's packets with cyclonus's NetworkPolicy matcher, in a network namespace with no route out: see docs/network-policy.md.
.PHONY: e2e-policy
e2e-policy:
	go -C e2e/policy test -c -vet=off -ldflags='-s -w' -o ../../bin/policy.test
	unshare --net --map-root-user bin/policy.test -test.v >bin/policy.log || { cat bin/policy.log; exit 1; }
	grep -E ' (cases|flows: .*)$$' bin/policy.log | grep -v -e '=== ' -e '--- '

# Holds what lies between a load balancer and the application to outside programs.
.PHONY: e2e-proxies
e2e-proxies: e2e-policy
	go test -c -vet=off $(E2E) -o bin/proxies.test ./e2e/proxies
	e2e/proxies/run bin/proxies.test -test.v

# Holds lbsim to the Gateway API's CRDs, and each of CLASSES to its conformance suite: see docs/gateway-api.md. FLAGS may be -core or -only=TEST.
CLASSES ?= envoy gke
.PHONY: e2e-gateway
e2e-gateway:
	go -C e2e/gateway test -c -vet=off -ldflags='-s -w' -o ../../bin/gateway.test
	set -e; for part in '-test.run=TestCRDs' $(foreach class,$(CLASSES),'-test.run=TestConformance -class=$(class)'); do \
		e2e/gateway/run bin/gateway.test -test.v $$part $(FLAGS) >bin/gateway.log 2>&1 || { tail -n 300 bin/gateway.log; exit 1; }; \
		sed -n 's/.* result: //p' bin/gateway.log; \
	done

# Runs conformance on a real etcd and kube-apiserver, from the folder KUBEBUILDER_ASSETS: see docs/conformance.md.
.PHONY: e2e-envtest
e2e-envtest: build
	bin/lbsim conformance --cloud aws --cluster envtest portable/lifecycle.feature portable/source-ranges.feature

# Builds unmodified upstream controllers, and runs conformance against them: all of it, or the PATHS.
CONTROLLERS ?= aws lbc azure gce
.PHONY: e2e-upstream
e2e-upstream: build
	e2e/upstream/run bin/lbsim "$(CONTROLLERS)" $(PATHS)

# Gives generated Ingress groups and Gateways to the AWS Load Balancer Controller and to lbsim, and compares what they make: see docs/conformance.md.
INGRESS_GROUPS ?= 200
GATEWAYS       ?= 100
SEED           ?= 1
.PHONY: e2e-plans
e2e-plans:
	go test -c -vet=off $(E2E) -ldflags='-s -w' -o bin/plans.test ./e2e/upstream/plans
	e2e/upstream/plans/run bin/plans.test -groups $(INGRESS_GROUPS) -gateways $(GATEWAYS) -seed $(SEED)

# Fuzzes each target, or those that match TARGETS, for FUZZTIME. A failing input is left in testdata/fuzz, as a test.
FUZZTIME ?= 30s
.PHONY: fuzz
fuzz:
	e2e/fuzz $(FUZZTIME) '$(TARGETS)'
