package diagnosis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

const (
	aws  = "service.beta.kubernetes.io/aws-load-balancer-"
	send = `an internet client sends 12 requests to service "web" on port 80`
)

func service(annotations, spec string) string {
	if !strings.Contains(spec, "selector") {
		spec += ", selector: {app: web}"
	}
	if !strings.Contains(spec, "ports") {
		spec += ", ports: [{port: 80, targetPort: 8080}]"
	}
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {%s}}, spec: {type: LoadBalancer, %s}}",
		annotations, strings.TrimPrefix(spec, ", "))
}

const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: " +
	"{replicas: 3, selector: {matchLabels: {app: web}}, " +
	"template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, image: i, ports: [{containerPort: 8080}], lifecycle: {}}]}}}}"

func policy(rules string) string {
	return "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}, " + rules + "}}"
}

func TestTheFirstFindingIsTheCause(t *testing.T) {
	local := service("", "externalTrafficPolicy: Local")
	for _, c := range []struct {
		name, cloud string
		steps       []string
		// want is every error and warning, and says is in the first of them.
		want, says string
	}{
		{"nothing is wrong", "azure", []string{apply(deployment, service("", "")), send}, "", ""},
		{"a selector matches no pod", "gce", []string{apply(deployment, service("", "selector: {app: wbe}")), send},
			"error no-endpoints", "wbe"},
		{"a port is closed", "azure", []string{apply(deployment, service("", "ports: [{port: 80, targetPort: 9090}]")), send},
			"error nothing-listening, error no-healthy-targets", "9090"},
		{"kube-proxy has another name", "azure",
			[]string{`pods "web" on "node-1" listening on port 8080`, `kube-proxy on "node-1" has the wrong hostname`, apply(local), send},
			"error kube-proxy-hostname-mismatch, error no-healthy-targets", "node-1.corp"},
		{"only the balancer speaks PROXY", "aws", []string{apply(deployment, service(aws+"proxy-protocol: '*'", "")), send},
			"error proxy-protocol-mismatch", "PROXY"},
		{"privacy is asked of another cloud", "gce", []string{apply(deployment, service(aws+"internal: 'true'", "")), send},
			"error publicly-exposed", "aws-load-balancer-internal"},
		{"a client is meant to be kept out", "gce", []string{
			apply(deployment, service("", "loadBalancerSourceRanges: [198.51.100.0/24]")), send,
			`an internet client at "198.51.100.7" sends 12 requests to service "web" on port 80`}, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			v := judge(t, c.cloud, c.steps)
			if got := failing(v); got != c.want {
				t.Fatalf("it finds %q, not %q: %+v", got, c.want, v.Findings)
			}
			if c.want != "" && (!strings.Contains(v.Findings[0].Message, c.says) || v.Findings[0].Object != "service/default/web") {
				t.Errorf("the first finding should be about the Service and say %q: %+v", c.says, v.Findings[0])
			}
			if c.want == "" && (v.Path != nil || len(v.Open()) > 0) {
				t.Errorf("a clean verdict shows a failed packet or a gap: %+v", v)
			}
		})
	}
}

func TestAFindingsEditsMakeItGo(t *testing.T) {
	roll := []string{"changes come at the worst moment",
		`an internet client keeps sending 5 requests per second to service "web" on port 80`, `I try to roll out "web"`}
	inside := []string{`a VPC client sends 12 requests to service "web" on port 80`}
	for _, c := range []struct {
		cloud     string
		code      finding.Code
		manifests []string
		// before and after are the steps that follow the manifests and the edited ones.
		before, after []string
	}{
		{"linode", finding.NoEndpoints, []string{deployment, service("", "selector: {app: wbe}")}, []string{send}, []string{send}},
		{"aws", finding.ProvisioningFailed, []string{deployment, service("", "sessionAffinity: ClientIP")}, nil, []string{send}},
		{"azure", finding.PubliclyExposed, []string{deployment, service(aws+"internal: 'true'", "")}, []string{send}, inside},
		{"gce", finding.PubliclyExposed, []string{deployment, service(aws+"scheme: internal", "")}, []string{send}, inside},
		{"aws", finding.PubliclyExposed, []string{deployment, service("networking.gke.io/load-balancer-type: Internal", "")},
			[]string{send}, inside},
		{"gce", finding.PolicyBlocksClient, []string{deployment, service("", ""), policy("ingress: [{ports: [{port: 80}]}]")},
			[]string{send}, []string{send}},
		{"gce", finding.PolicyBlocksClient, []string{deployment, service("", ""), policy("egress: [{}]")}, []string{send}, []string{send}},
		{"linode", finding.PolicyBlocksHealthCheck, []string{deployment, service("", ""), policy("ingress: [{from: [{podSelector: {}}]}]")},
			[]string{send}, []string{send}},
		{"aws", finding.PolicyBlocksHealthCheck, []string{deployment, policy("ingress: []"),
			service(aws+"type: external, "+aws+"nlb-target-type: ip, "+
				aws+"scheme: internet-facing, "+aws+"target-group-attributes: preserve_client_ip.enabled=true", "")}, []string{send}, []string{send}},
		{"gce", finding.RequestsLost, []string{deployment, service("", "")}, roll, roll},
		{"azure", finding.RequestsLost, []string{deployment, service("", "externalTrafficPolicy: Local")}, roll, roll},
		{"aws", finding.RequestsLost, []string{deployment,
			service(aws+"type: external, "+aws+"nlb-target-type: ip, "+aws+"scheme: internet-facing, "+
				aws+"attributes: load_balancing.cross_zone.enabled=true", "")}, roll, roll},
	} {
		t.Run(c.cloud+" "+string(c.code), func(t *testing.T) {
			calico := "a cluster like this:\n{apiVersion: lbsim.io/v1, kind: Environment, spec: {cloud: " +
				c.cloud + ", network: {plugin: calico}}}"
			v := judge(t, c.cloud, append([]string{calico, apply(c.manifests...)}, c.before...))
			i := slices.IndexFunc(v.Findings, func(f finding.Finding) bool { return f.Code == c.code })
			if i < 0 || len(v.Findings[i].Edits) == 0 {
				t.Fatalf("no such finding has edits: %+v", v.Findings)
			}
			mended := edited(t, c.manifests, v.Findings[i].Edits)
			if v := judge(t, c.cloud, append([]string{calico, apply(mended...)}, c.after...)); strings.Contains(failing(v), "error") {
				t.Errorf("after the edits it finds %+v in\n%s", v.Findings, mended)
			}
		})
	}
}

func TestAFrontDoorWithoutASureVerdictIsAGap(t *testing.T) {
	const closed = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed}, spec: {podSelector: {}}}"
	web, accept := service("", ""), finding.Exemption{Code: finding.NotModelled, Object: "web"}
	for _, c := range []struct {
		name                         string
		steps                        []string
		ignore                       []finding.Exemption
		untested, inconclusive, open int
	}{
		{"it got requests", []string{apply(deployment, web), send}, nil, 0, 0, 0},
		{"it got none", []string{apply(deployment, web)}, nil, 1, 0, 1},
		{"its class is a third party's", []string{apply(deployment, service("", "loadBalancerClass: example.com/own"))}, nil, 1, 0, 1},
		{"a policy may guard it", []string{apply(deployment, web, closed), send}, nil, 0, 1, 1},
		{"its owner accepts that", []string{apply(deployment, web, closed), send}, []finding.Exemption{accept}, 0, 1, 0},
		{"accepting something else does not test it", []string{apply(deployment, web)}, []finding.Exemption{accept}, 1, 0, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			v := judge(t, "gce", c.steps, c.ignore...)
			if len(v.Untested) != c.untested || len(v.Inconclusive) != c.inconclusive || len(v.Open()) != c.open {
				t.Errorf("untested %v, inconclusive %v, open %v", v.Untested, v.Inconclusive, v.Open())
			}
		})
	}
}

func TestAFindingNamesTheLagThatItRestsOn(t *testing.T) {
	v := judge(t, "gce", []string{
		"endpoints take 7 seconds to reach kube-proxy", apply(deployment, service("", "")),
		`an internet client keeps sending 5 requests per second to service "web" on port 80`, `I try to roll out "web"`,
	})
	if failing(v) != "error requests-lost" || !strings.Contains(v.Findings[0].Message, "kube-proxy learns of endpoints within 7 seconds") {
		t.Errorf("%+v", v.Findings)
	}
}
