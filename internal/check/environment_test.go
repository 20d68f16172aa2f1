package check_test

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/check"
	"github.com/lbsim/lbsim/internal/cloud/all"
	"github.com/lbsim/lbsim/internal/environment"
	envload "github.com/lbsim/lbsim/internal/environment/load"
)

// A fieldCase is a spec with "<a|b>" in one place. What it wants is in the outcome with b, and not with a.
type fieldCase struct {
	field, spec, manifest, want string
	rollout                     bool
}

func workload(more string) string {
	return "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: " +
		"2\n  selector: {matchLabels: {app: web}}\n" +
		"  template:\n    metadata: {labels: {app: web}}\n    spec: {containers: [{name: app, image: " +
		"app, ports: [{containerPort: 80}]}], " + more + "}\n"
}

func fieldCases() []fieldCase {
	const (
		aws      = "aws-load-balancer-"
		class    = "loadBalancerClass: service.k8s.aws/nlb"
		fails    = `"severity":"error"`
		gke      = "networking.gke.io/load-balancer-type: Internal"
		lbc      = "preset: eks, controllers: {aws-load-balancer-controller: {"
		private  = "{name: a, zone: us-east-1a, cidr: 10.0.0.0/24}"
		tolerant = "tolerations: [{key: gpu, value: a, effect: NoSchedule}]"
	)
	gateway := func(text string) string {
		return "cloud: azure, controllers: {application-gateway-kubernetes-ingress: {" + text + "}}"
	}
	const gatewayRule, served = "rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: " +
		"{name: web, port: {number: 80}}}}]}}]", `"succeeded":100`
	behindGateway := func(annotation string) string {
		return ingress("kubernetes.io/ingress.class: azure/application-gateway, "+annotation, gatewayRule) + workload("")
	}
	plain, public := service("web", ""), service("web", "", aws+"scheme: internet-facing")
	app := plain + workload("")
	subnets := func(list string) string { return "preset: eks, network: {subnets: [" + list + "]}" }
	named := service("web", "", aws+"subnets: subnet-0123abcd", aws+"private-ipv4-addresses: 10.0.1.99")
	rule := func(text string) string {
		return "preset: eks, network: {firewalls: [{name: sg-0123abcd, rules: [{" + text + "}]}]}"
	}
	guarded := service("web", "", aws+"security-groups: sg-0123abcd", aws+"manage-backend-security-group-rules: 'true'")
	pool := func(text string) string { return "cloud: linode, nodePools: [{" + text + "}]" }
	application := func(text string) string { return "cloud: linode, applications: [{name: web, " + text + "}]" }
	address := func(cloud, text string) string { return "cloud: " + cloud + ", network: {addresses: [{" + text + "}]}" }
	graceful := plain + strings.Replace(workload(""), "image: app", "image: app, lifecycle: {preStop: {sleep: {seconds: 20}}}", 1)
	direct := service("web", "", aws+"nlb-target-type: ip", aws+"attributes: load_balancing.cross_zone.enabled=true") +
		strings.Replace(graceful, plain, "", 1)
	udp := strings.Replace(plain, "port: 80", "port: 53, protocol: UDP", 1)
	policy := "---\napiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: shut}\nspec: {podSelector: {}}\n"

	return []fieldCase{
		{field: "preset", spec: "preset: <lke|eks>", manifest: plain, want: `"exposure":"internal"`},
		{field: "cloud", spec: "cloud: <linode|azure>", manifest: plain, want: `"pods_see":"node","targets":\[[^]]*\],"via":\[\]`},
		{field: "region", spec: "preset: eks, region: <us-east-1|eu-west-1>", want: "CertificateNotFound.*region",
			manifest: service("web", "", aws+"ssl-cert: 'arn:aws:acm:us-east-1:123456789012:certificate/12345678-1234-1234-1234-123456789012'")},
		{field: "kubernetes", spec: "cloud: linode, kubernetes: <1.36|1.30>", manifest: service("2048-game", ""), want: "is invalid"},
		{field: "ignore", spec: "cloud: linode, ignore: [<throttled|annotation-unknown>]", want: `"ignored":true`,
			manifest: service("web", "", "linode-loadbalancer-nonsense: x")},
		{field: "quotas", spec: "cloud: aws, quotas: {classic-load-balancers: <2|1>}",
			manifest: plain + service("b", ""), want: "TooManyLoadBalancers"},

		{field: "network.cidr", spec: "preset: eks, network: {cidr: <10.0.0.0/16|10.42.0.0/16>}", manifest: named, want: fails},
		{field: "network.secondaryCIDRs", manifest: named, want: `"succeeded":100`,
			spec: "preset: eks, network: {cidr: 10.42.0.0/16, secondaryCIDRs: [<10.1.0.0/16|10.0.0.0/16>]}"},
		{field: "network.pods", spec: "cloud: linode, network: {pods: <100.64.0.0/16|100.64.0.0/22>}", want: "room for 3 nodes",
			manifest: plain + strings.Replace(workload(""), "replicas: 2", "replicas: 601", 1)},
		{field: "network.plugin", spec: "cloud: linode, network: {plugin: <none|calico>}", manifest: app + policy, want: "policy-blocks"},
		{field: "network.subnets.name", spec: subnets("{name: <subnet-0123abcd|subnet-0123abce>, zone: us-east-1a, cidr: 10.0.1.0/24}"),
			manifest: named, want: fails},
		{field: "network.subnets.cidr", spec: subnets("{name: subnet-0123abcd, zone: us-east-1a, cidr: <10.0.1.0/24|10.0.2.0/24>}"),
			manifest: named, want: fails},
		{field: "network.subnets.zone", spec: subnets(private + ", {name: b, public: true, cidr: 10.0.1.0/24, zone: <us-east-1a|us-east-1b>}"),
			manifest: public, want: fails},
		{field: "network.subnets.public", spec: subnets("{name: a, zone: us-east-1a, cidr: 10.0.0.0/24, public: <true|false>}"),
			manifest: public, want: fails},
		{field: "network.subnets.nodes", spec: subnets(private + ", {name: b, zone: us-east-1b, cidr: 10.0.1.0/24, nodes: <false|true>}"),
			manifest: plain, want: "in 1 zones"},
		{field: "network.subnets.tags", spec: subnets(private[:len(private)-1] + ", tags: {<a|kubernetes.io/role/elb>: '1'}}"),
			manifest: public, want: `"provisioned":true`},
		{field: "network.subnets.proxyOnly", manifest: ingress("kubernetes.io/ingress.class: gce-internal", ""), want: `"succeeded":100`,
			spec: "cloud: gce, network: {subnets: [{name: a, cidr: 10.0.0.0/20}, {name: b, cidr: 10.0.16.0/23, proxyOnly: <false|true>}]}"},
		{field: "network.firewalls.name", spec: strings.Replace(rule("from: 0.0.0.0/0"), "sg-0123abcd", "<sg-0123abcd|sg-0123abce>", 1),
			manifest: guarded, want: fails},
		{field: "network.firewalls.nodes", spec: "preset: eks, network: {firewalls: [{name: shut, nodes: <false|true>}]}",
			manifest: app, want: "firewall-blocks"},
		{field: "network.firewalls.tags", manifest: plain, want: `"succeeded":100`,
			spec: "preset: eks, network: {firewalls: [{name: b, nodes: true}, {name: a, nodes: true, rules: " +
				"[{from: a}], tags: {<a|kubernetes.io/cluster/prod>: owned}}]}"},
		{field: "network.firewalls.rules.from", spec: rule("from: <10.0.0.0/16|192.0.2.0/24>"),
			manifest: guarded, want: "firewall-blocks-client"},
		{field: "network.firewalls.rules.protocol", spec: rule("from: 0.0.0.0/0, protocol: <TCP|UDP>"),
			manifest: guarded, want: "firewall-blocks-client"},
		{field: "network.firewalls.rules.ports", spec: rule("from: 0.0.0.0/0, ports: <70-90|443>"),
			manifest: guarded, want: "firewall-blocks-client"},
		{field: "network.firewalls.rules.deny", manifest: plain, want: "firewall-blocks",
			spec: "cloud: azure, network: {firewalls: [{name: a, nodes: true, rules: [{from: 0.0.0.0/0, deny: <false|true>}]}]}"},
		{field: "network.addresses.name", spec: address("aws", "name: <eipalloc-0123abcd|eipalloc-0123abce>"), want: fails,
			manifest: service("web", class, aws+"scheme: internet-facing", aws+"eip-allocations: eipalloc-0123abcd")},
		{field: "network.addresses.address", spec: address("gce", "name: a, address: <192.0.2.1|192.0.2.2>"),
			manifest: service("web", "loadBalancerIP: 192.0.2.1"), want: fails},
		{field: "network.addresses.internal", spec: address("gce", "name: vip, internal: <false|true>"), want: fails,
			manifest: service("web", "loadBalancerClass: networking.gke.io/l4-regional-external",
				"networking.gke.io/load-balancer-ip-addresses: vip")},
		{field: "network.addresses.shared", spec: address("gce",
			"name: vip, internal: true, address: 10.0.0.99, shared: <true|false>"), want: fails,
			manifest: service("web", "loadBalancerIP: 10.0.0.99", gke) +
				strings.Replace(service("b", "loadBalancerIP: 10.0.0.99", gke), "80", "81", 1)},
		{field: "network.addresses.standardTier", spec: address("gce", "name: a, address: 192.0.2.1, standardTier: <false|true>"), want: fails,
			manifest: service("web", "loadBalancerIP: 192.0.2.1")},
		{field: "network.addresses.global", spec: address("gce", "name: vip, global: <true|false>"), want: fails,
			manifest: ingress("kubernetes.io/ingress.global-static-ip-name: vip", "")},
		{field: "network.addresses.resourceGroup", spec: address("azure", "name: vip, resourceGroup: <edge|shop>"), want: fails,
			manifest: service("web", "", "azure-pip-name: vip", "azure-load-balancer-resource-group: edge", "azure-load-balancer-ipv4: ''")},

		{field: "nodePools.name", spec: pool("name: <a|b>"), manifest: plain + workload("nodeSelector: {lke.linode.com/pool-id: a}"),
			want: "no-endpoints"},
		{field: "nodePools.count", spec: pool("name: a, count: <3|5>"), manifest: plain, want: "node-5"},
		{field: "nodePools.labels", spec: pool("name: a, labels: {disk: <ssd|hdd>}"),
			manifest: plain + workload("nodeSelector: {disk: ssd}"), want: "no-endpoints"},
		{field: "nodePools.zones", spec: "cloud: aws, nodePools: [{name: a, zones: [<us-east-1a|us-east-1d>]}]", want: "no-endpoints",
			manifest: plain + workload("nodeSelector: {topology.kubernetes.io/zone: us-east-1a}")},
		{field: "nodePools.taints.key", spec: pool("name: a, taints: [{key: <gpu|spot>, value: a, effect: NoSchedule}]"),
			manifest: plain + workload(tolerant), want: "no-endpoints"},
		{field: "nodePools.taints.value", spec: pool("name: a, taints: [{key: gpu, value: <a|b>, effect: NoSchedule}]"),
			manifest: plain + workload(tolerant), want: "no-endpoints"},
		{field: "nodePools.taints.effect", spec: pool("name: a, taints: [{key: gpu, effect: <PreferNoSchedule|NoSchedule>}]"),
			manifest: app, want: "no-endpoints"},

		{field: "controllers.aws-load-balancer-controller.installed", spec: lbc + "installed: <true|false>}}",
			manifest: service("web", class), want: "no-controller"},
		{field: "controllers.aws-load-balancer-controller.serviceWebhook", spec: lbc + "serviceWebhook: <true|false>}}",
			manifest: plain, want: `"exposure":"internet"`},
		{field: "controllers.aws-load-balancer-controller.defaultScheme", spec: lbc + "defaultScheme: <internal|internet-facing>}}",
			manifest: plain, want: `"exposure":"internet"`},
		{field: "controllers.aws-load-balancer-controller.defaultTargetType", spec: lbc + "defaultTargetType: <instance|ip>}}",
			manifest: app, want: `"name":"web-1"`},
		{field: "controllers.aws-load-balancer-controller.clusterName", manifest: plain, want: "unable to resolve",
			spec: lbc + "clusterName: <prod|test>}}, network: {subnets: [" + private[:len(private)-1] +
				", tags: {kubernetes.io/cluster/prod: owned}}]}"},
		{field: "controllers.eks-auto-mode.enabled", spec: "preset: eks-auto, controllers: {eks-auto-mode: {enabled: <true|false>}}",
			want:     "no-controller",
			manifest: service("web", "loadBalancerClass: eks.amazonaws.com/nlb")},
		{field: "controllers.eks-auto-mode.claimsServices",
			spec: "preset: eks-auto, controllers: {eks-auto-mode: {claimsServices: <true|false>}}", manifest: plain, want: `"exposure":"internet"`},
		{field: "controllers.ingress-gce.httpLoadBalancing", spec: "cloud: gce, controllers: {ingress-gce: {httpLoadBalancing: <true|false>}}",
			manifest: ingress("", ""), want: fails},
		{field: "controllers.ingress-gce.sharedVPC", spec: "cloud: gce, controllers: {ingress-gce: {sharedVPC: <false|true>}}",
			manifest: plain, want: fails},
		{field: "controllers.ingress-gce.subsetting", spec: "cloud: gce, controllers: {ingress-gce: {subsetting: <true|false>}}",
			want:     `"name":"node-3"`,
			manifest: service("web", "externalTrafficPolicy: Local", gke) + workload("")},
		{field: "controllers.ingress-gce.backendServicesByDefault",
			spec: "preset: gke, controllers: {ingress-gce: {backendServicesByDefault: <true|false>}}", want: fails,
			manifest: strings.Replace(plain, "{port: 80}", "{name: a, port: 80}, {name: b, port: 80, protocol: UDP}", 1)},
		{field: "controllers.application-gateway-kubernetes-ingress.installed", spec: gateway("installed: <true|false>"),
			manifest: behindGateway(""), want: "no-controller"},
		{field: "controllers.application-gateway-kubernetes-ingress.ingressClass",
			spec:     gateway("ingressClass: <azure/other|azure/application-gateway>"),
			manifest: behindGateway(""), want: served},
		{field: "controllers.application-gateway-kubernetes-ingress.className", spec: gateway("className: <a|b>"),
			manifest: ingress("", "ingressClassName: b, "+gatewayRule), want: served},
		{field: "controllers.application-gateway-kubernetes-ingress.defaultClass", spec: gateway("defaultClass: <false|true>"),
			manifest: ingress("", gatewayRule), want: served},
		{field: "controllers.application-gateway-kubernetes-ingress.usePrivateIP", spec: gateway("usePrivateIP: <true|false>"),
			manifest: behindGateway(""), want: `"exposure":"internet"`},
		{field: "controllers.application-gateway-kubernetes-ingress.privateFrontend",
			spec: gateway("privateFrontend: <true|false>"), want: "NoPrivateIP",
			manifest: behindGateway("appgw.ingress.kubernetes.io/use-private-ip: 'true'")},
		{field: "controllers.application-gateway-kubernetes-ingress.subnet", want: "policy-blocks",
			spec: gateway("subnet: <b|c>") + ", network: {plugin: calico, subnets: [{name: a, cidr: 10.0.0.0/24}, {name: " +
				"b, cidr: 10.0.1.0/24}, {name: c, cidr: 10.0.2.0/24}]}",
			manifest: behindGateway("") + "---\n{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, " +
				"spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: 10.0.1.0/24}}]}]}}\n"},
		{field: "controllers.cloud-provider-azure.sharedHealthProbe",
			spec: "cloud: azure, controllers: {cloud-provider-azure: {sharedHealthProbe: <false|true>}}", manifest: plain, want: "/healthz"},
		{field: "controllers.linode-cloud-controller-manager.typeLimits", manifest: udp, want: fails,
			spec: "cloud: linode, controllers: {linode-cloud-controller-manager: {typeLimits: <false|true>}}"},
		{field: "controllers.linode-cloud-controller-manager.vpc", manifest: plain, want: fails,
			spec: "preset: lke, controllers: {linode-cloud-controller-manager: {defaultNodeBalancerType: premium, vpc: <true|false>}}"},
		{field: "controllers.linode-cloud-controller-manager.defaultNodeBalancerType", manifest: udp, want: fails,
			spec: "preset: lke, controllers: {linode-cloud-controller-manager: {vpc: true, defaultNodeBalancerType: <premium|common>}}"},

		{field: "lags.registration", spec: "preset: eks, lags: {deregistration: 1s, registration: <0s|60s>}",
			manifest: direct, rollout: true, want: "requests-lost"},
		{field: "lags.deregistration", spec: "preset: eks, lags: {registration: 0s, deregistration: <1s|60s>}",
			manifest: direct, rollout: true, want: "requests-lost"},
		{field: "lags.endpoints", spec: "cloud: linode, lags: {endpoints: <1s|25s>}", manifest: graceful, rollout: true, want: "requests-lost"},

		{field: "applications.name", spec: "cloud: linode, applications: [{name: <api|default/web>, answers: {/: 500}}]",
			manifest: app, want: `"500":100`},
		{field: "applications.answers", spec: application("answers: {/: <200|503>}"), manifest: app, want: `"503":100`},
		{field: "applications.proxyProtocol", spec: application("proxyProtocol: [<|80>]"), manifest: app, want: "proxy-protocol-mismatch"},
		{field: "applications.tls", spec: application("tls: [<|80>]"), want: "tls-mismatch",
			manifest: service("web", "", "linode-loadbalancer-default-protocol: http") + workload("")},
		{field: "applications.grpc", spec: application("grpc: [<|80>]"), want: fails,
			manifest: service("web", "", "linode-loadbalancer-default-protocol: http") + workload("")},
		{field: "applications.startsIn", spec: application("startsIn: <0s|40s>"), manifest: graceful, rollout: true, want: "requests-lost"},
		{field: "applications.keepsServing", spec: application("keepsServing: <20s|0s>"), manifest: app, rollout: true, want: "requests-lost"},
		{field: "applications.keepAlive", spec: "cloud: gce, applications: [{name: web, keepAlive: <700s|5s>}]",
			manifest: ingress("", "") + workload(""), want: "keep-alive-race"},
	}
}

// outcomeIn returns all that a check says in an Environment, or its refusal.
func outcomeIn(t *testing.T, spec string, c fieldCase) string {
	t.Helper()
	e, err := envload.Parse("env.yaml", []byte("{apiVersion: lbsim.io/v1, kind: Environment, spec: {"+spec+"}}"), 0, all.Clouds())
	if err != nil {
		t.Fatal(err)
	}
	options := check.Options{
		Known: all.Clouds(), Environment: e.Spec, Nodes: check.DefaultNodes, Zones: check.DefaultZones, Seed: 1, Rollout: c.rollout,
	}
	options.Clouds = append(options.Clouds, e.Cloud)
	r, err := check.Run(t.Context(), t, parse(t, []byte(c.manifest)), options)
	if err != nil {
		return err.Error()
	}
	o := r.Clouds[0]
	text, _ := json.Marshal(struct{ Results, Findings any }{o.Results, o.Findings})
	for _, result := range o.Results {
		text = append(text, result.Probe...)
	}
	return fmt.Sprintf("%s in %d zones", text, o.Zones)
}

func TestEachFieldOfAnEnvironmentChangesAnOutcome(t *testing.T) {
	choice := regexp.MustCompile(`<([^|]*)\|([^>]*)>`)
	for _, field := range fieldsOf("", reflect.TypeFor[environment.Spec]()) {
		t.Run(field, func(t *testing.T) {
			t.Parallel()
			i := slices.IndexFunc(fieldCases(), func(c fieldCase) bool { return c.field == field })
			if i < 0 {
				t.Fatal("no case changes it")
			}
			c := fieldCases()[i]
			for side, wanted := range map[string]bool{"$1": false, "$2": true} {
				spec := choice.ReplaceAllString(c.spec, side)
				if got := outcomeIn(t, spec, c); regexp.MustCompile(c.want).MatchString(got) != wanted {
					t.Errorf("with %s, it should be %t that this matches %s:\n%s", spec, wanted, c.want, got)
				}
			}
		})
	}
}

// fieldsOf returns the path of each field that holds a value of its own.
func fieldsOf(path string, t reflect.Type) (fields []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return []string{path[1:]}
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, fieldsOf(path+"."+name, field.Type)...)
	}
	return fields
}
