package check_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lbsim/lbsim/internal/check"
)

// service is a LoadBalancer whose annotations, given as "key: value", lack the prefix service.beta.kubernetes.io/ unless they
// have a domain.
func service(name, spec string, annotations ...string) string {
	for i, a := range annotations {
		if key, _, _ := strings.Cut(a, ":"); !strings.Contains(key, "/") {
			annotations[i] = "service.beta.kubernetes.io/" + a
		}
	}
	return fmt.Sprintf("---\napiVersion: v1\nkind: Service\nmetadata: {name: %s, annotations: {%s}}\nspec: {type: "+
		"LoadBalancer, selector: {app: web}, ports: [{port: 80}], %s}\n",
		name, strings.Join(annotations, ", "), spec)
}

func ingress(annotations, spec string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {selector: {app: web}, ports: [{port: 80}]}\n"+
		"---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: web, annotations: {%s}}\n"+
		"spec: {defaultBackend: {service: {name: web, port: {number: 80}}}, %s}\n", annotations, spec)
}

// assumedSteps returns those between the making of the cluster and the first apply.
func assumedSteps(t *testing.T, r *check.Report) (steps []string) {
	t.Helper()
	feature, err := r.Feature()
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(feature), "at the worst moment\n")
	for _, match := range regexp.MustCompile(`(?m)^    And (.*)$`).FindAllStringSubmatch(strings.Split(rest, "    When ")[0], -1) {
		steps = append(steps, match[1])
	}
	return steps
}

func TestOnlyWhatIsNamedAndWellFormedIsAssumed(t *testing.T) {
	const (
		aws      = "aws-load-balancer-"
		internal = "azure-load-balancer-internal: 'true'"
		gke      = "networking.gke.io/load-balancer-type: Internal"
		linode   = "linode-loadbalancer-"
		arn      = "arn:aws:acm:us-east-1:123456789012:certificate/12345678-1234-1234-1234-123456789012"
	)
	controller := func(more ...string) []string {
		return append([]string{aws + "type: external", aws + "nlb-target-type: instance"}, more...)
	}
	for i, c := range []struct {
		cloud, manifest string
		// count is the number of steps, where they are not given.
		count       int
		steps       []string
		provisioned bool
	}{
		{"aws", service("a", "", aws+"ssl-cert: '"+arn+"'"), 1, nil, true},
		{"aws", service("a", "", aws+"ssl-cert: 'arn:aws:iam::123456789012:server-certificate/web'"), 1, nil, true},
		{"aws", service("a", "", aws+"ssl-cert: 'arn:aws:acm:us-west-2:XXXXXXXX:certificate/XXXXXX'"), 0, nil, false},
		{"aws", service("a", "", aws+"security-groups: sg-0123abcd", aws+"extra-security-groups: sg-0123456789abcdef0"), 3, nil, true},
		{"aws", service("a", "", aws+"security-groups: sg-xxxxxxxx"), 0, nil, false},
		{"aws", service("a", "", aws+"subnets: subnet-xxxx"), 0, nil, false},
		{"aws", service("a", "", aws+"type: nlb", aws+"subnets: 'subnet-0123abcd, edge-b'",
			aws+"eip-allocations: 'eipalloc-0123abcd,eipalloc-0123abce'"), 4, nil, true},
		{"aws", service("a", "", controller(aws+"security-groups: edge")...), 3, nil, true},
		{"aws", service("a", "", controller(aws+"subnets: 'subnet-0123abcd,subnet-0123abce'",
			aws+"private-ipv4-addresses: '10.0.200.15, 10.0.201.15'")...), 0, nil, true},

		{"azure", service("a", "", "azure-pip-name: shop", "azure-load-balancer-resource-group: edge") +
			service("b", "", "azure-load-balancer-ipv4: 203.0.113.4") +
			service("c", "", "azure-load-balancer-resource-group: other") +
			service("d", "", "azure-pip-prefix-id: /subscriptions/0/resourceGroups/net/providers/Microsoft.Network/publicIPPrefixes/block") +
			service("e", "", internal, "azure-load-balancer-internal-subnet: apps") +
			service("f", "", internal, "azure-load-balancer-internal-subnet: data", "azure-load-balancer-ipv4: 172.16.9.9") +
			service("g", "", internal, "azure-load-balancer-ipv4: 10.224.0.42") +
			service("h", "", "azure-allowed-service-tags: AzureFrontDoor.Backend"), 8, nil, true},

		{"gce", ingress("kubernetes.io/ingress.class: gce-internal, kubernetes.io/ingress.regional-static-ip-name: vip",
			"tls: [{secretName: tls, hosts: [a.example]}]"), 3,
			[]string{`the VPC has a proxy-only subnet "10.129.0.0/23"`, `a reserved shared internal address "vip"`,
				`a TLS secret "tls" for "a.example"`}, true},
		{"gce", ingress("kubernetes.io/ingress.global-static-ip-name: "+
			"192.0.2.1, ingress.gcp.kubernetes.io/pre-shared-cert: 'a, Not_A_Name'", ""), 1,
			[]string{`a cloud certificate "a" for "example.com"`}, false},
		{"gce", service("a", "loadBalancerIP: 192.0.2.1") + service("b", "loadBalancerIP: 192.0.2.1"), 1,
			[]string{`a reserved external address "address-1" at "192.0.2.1"`}, false},
		{"gce", service("a", "loadBalancerIP: 10.1.2.3"), 0, nil, false},
		{"gce", service("a", "loadBalancerIP: 10.50.1.1", gke, "networking.gke.io/internal-load-balancer-subnet: front"), 1,
			[]string{`the VPC has a subnet "front" at "10.50.0.0/23"`}, true},
		{"gce", service("a", "loadBalancerIP: 10.128.0.50", gke), 1, []string{`the VPC has a subnet "subnet-1" at "10.128.0.0/24"`}, true},
		{"gce", service("a", "", gke, "networking.gke.io/internal-load-balancer-subnet: x") +
			service("b", "", gke, "networking.gke.io/internal-load-balancer-subnet: z"), 2, nil, true},
		{"gce", "apiVersion: networking.gke.io/v1beta1\nkind: FrontendConfig\nmetadata: {name: web}\nspec: {sslPolicy: modern}\n" +
			ingress("networking.gke.io/v1beta1.FrontendConfig: web", ""), 1, []string{`an SSL policy "modern"`}, true},

		{"linode", service("a", "", linode+`port-80: '{"protocol": "https", "tls-secret-name": "site"}'`,
			linode+"firewall-id: '7'", linode+"reserved-ipv4: 192.0.2.9"), 3, nil, true},
		{"linode", service("a", "", linode+"nodebalancer-id: '12'", linode+`tls: '[{"tls-secret-name": "unread", "port": 80}]'`), 1, nil, true},
	} {
		t.Run(fmt.Sprint(c.cloud, i), func(t *testing.T) {
			t.Parallel()
			// As its own predecessor, each object is seen twice, and nothing may be made twice.
			r := run(t, []byte(c.manifest), func(o *check.Options) { o.From = parse(t, []byte(c.manifest)) }, c.cloud)
			steps := assumedSteps(t, r)
			if len(steps) != c.count || c.steps != nil && !slices.Equal(steps, c.steps) {
				t.Errorf("want %d steps (-want +got):\n%s", c.count, cmp.Diff(c.steps, steps))
			}
			lacking := slices.ContainsFunc(r.Clouds[0].Results, func(r check.Result) bool { return !r.Provisioned })
			if lacking == c.provisioned {
				t.Errorf("provisioned is %t, with %+v", !lacking, r.Clouds[0].Findings)
			}
		})
	}
}
