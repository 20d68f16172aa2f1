package aws

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/internal/environment"
)

const (
	wellFormedARN  = "arn:aws:acm:us-west-2:123456789012:certificate/0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"
	placeholderARN = "arn:aws:acm:us-west-2:XXXXXXXX:certificate/XXXXXX-XXXXXXX-XXXXXXX-XXXXXXXX"
)

func forController(settings ...string) []string {
	return append([]string{"type", "external", "nlb-target-type", "instance"}, settings...)
}

// The refusals are the ones that the controllers and the API really give.
func TestRemedyNamesWhatToChange(t *testing.T) {
	for _, c := range []struct {
		settings []string
		want     string
	}{
		{[]string{"connection-idle-timeout", "7200"}, "between 1 and 4000"},
		{[]string{"connection-draining-enabled", "true", "connection-draining-timeout", "9000"}, "between 1 and 3600"},
		{[]string{"healthcheck-timeout", "10"}, "shorter than the interval"},
		{[]string{"healthcheck-protocol", "grpc"}, "healthcheck-protocol"},
		{[]string{"healthcheck-port", "http"}, "no port names"},
		{[]string{"access-log-enabled", "true"}, "S3 bucket"},
		{[]string{"ssl-cert", placeholderARN}, "replace " + placeholderARN},
		{[]string{"ssl-cert", wellFormedARN}, "issued"},
		{[]string{"ssl-negotiation-policy", "modern"}, "predefined policies"},
		{[]string{"security-groups", "edge"}, "IDs only"},
		{[]string{"subnets", "subnet-0123abcd"}, "aws-load-balancer-subnets"},
		{[]string{"additional-resource-tags", "aws:team=web"}, "additional-resource-tags"},
		{[]string{"type", "nlb", "ssl-cert", placeholderARN}, "replace " + placeholderARN},
		{[]string{"type", "nlb", "healthcheck-interval", "1"}, "interval of 5 to 300"},
		{[]string{"type", "nlb", "healthcheck-protocol", "http", "healthcheck-path", "ready"}, "healthcheck-path"},
		{[]string{"type", "nlb", "eip-allocations", "eipalloc-0123abcd"}, "one for each"},
		{[]string{"type", "nlb", "subnets", "nodes-a", "eip-allocations", "eipalloc-0123abcd"}, "Elastic IPs of this account"},
		{[]string{"type", "nlb", "internal", "true", "subnets", "nodes-a", "private-ipv4-addresses", "10.9.9.9"}, "private-ipv4-addresses"},
		{forController("scheme", "public"), "internet-facing"},
		{forController("name", "internal-web"), "aws-load-balancer-name"},
		{forController("attributes", "idle_timeout.timeout_seconds=60"), "attribute that the message names"},
		{forController("target-group-attributes", "deregistration_delay.timeout_seconds=9999"), "attribute that the message names"},
		{forController("listener-attributes.TCP-80", "tcp.idle_timeout.seconds=10"), "between 60 and 6000"},
		{forController("healthcheck-protocol", "http", "healthcheck-success-codes", "ok"), "success-codes"},
	} {
		withControlPlane(t, func(p *controlPlane) {
			svc := p.create(annotated("web", c.settings...))
			if _, err := p.sync(svc); err == nil {
				p.Errorf("%q is not refused", c.settings)
			} else if fix := p.account.Remedy(remedy.Failure{Object: svc, Text: err.Error()}).Text; !strings.Contains(fix, c.want) {
				p.Errorf("%q fails with %v\nremedy %q, want one with %q", c.settings, err, fix, c.want)
			}
		})
	}
}

func TestEitherAnnotationMeansPrivate(t *testing.T) {
	for _, c := range []struct {
		settings []string
		private  bool
	}{
		{nil, false},
		{[]string{"scheme", "internal"}, true},
		{[]string{"internal", "0.0.0.0/0"}, true},
		{[]string{"internal", "False"}, false},
		{forController(), false},
		{forController("scheme", "internet-facing", "internal", "true"), true},
	} {
		if intent := new(account).Intent(annotated("web", c.settings...)); (intent.Private != "") != c.private || !intent.Claimed {
			t.Errorf("%q: %+v", c.settings, intent)
		}
	}
}

func TestAnnotationsAreUnreadOnlyWhereTheControllerSkipsThem(t *testing.T) {
	for _, c := range []struct {
		settings []string
		unread   string
	}{
		{[]string{"type", "nlb", "backend-protocol", "tcp", "cross-zone-load-balancing-enabled", "true"}, ""},
		{[]string{"proxy-protocol", "*", "connection-idle-timeout", "90", "backend-protocol", "http"}, ""},
		{forController("scheme", "internal", "proxy-protocol", "*", "healthcheck-timeout", "5"), ""},
		{[]string{"type", "nlb", "backend-protocol", "http"}, "backend-protocol"},
		{[]string{"type", "alb"}, "type"},
		{[]string{"ssl-cert", wellFormedARN, "ssl-ports", "https"}, "ssl-ports"},
		{[]string{"connection-draining-timeout", "30"}, "connection-draining-timeout"},
		{forController("scheme", "internet-facing", "internal", "true"), "internal"},
	} {
		svc := annotated("web", c.settings...)
		var got []string
		for _, a := range Definition().Annotations {
			if _, set := svc.Annotations[a.Key]; set {
				if unread := a.UnreadIn(svc, environment.Spec{}); unread.Why != "" && unread.Fix != "" {
					got = append(got, strings.TrimPrefix(a.Key, keyPrefix))
				}
			}
		}
		if strings.Join(got, " ") != c.unread {
			t.Errorf("%q: unread %q, want %q", c.settings, got, c.unread)
		}
	}
}

func TestWhyUnregistered(t *testing.T) {
	withControlPlane(t, func(p *controlPlane) {
		p.must(tagInstance(p.account, []string{"node-2", "no"}))
		stranger := &corev1.Node{Spec: corev1.NodeSpec{ProviderID: "kind://docker/kind/worker"}}
		for _, c := range []struct {
			settings []string
			node     *corev1.Node
			why      string
		}{
			{nil, p.nodes[0], ""},
			{nil, p.nodes[1], "lacks the tag"},
			{forController(), p.nodes[1], ""},
			{nil, &corev1.Node{}, "no spec.providerID"},
			{nil, stranger, "names no EC2 instance"},
			{[]string{"target-node-labels", "pool=edge"}, p.nodes[0], "lacks the label pool=edge"},
		} {
			if got := p.account.WhyUnregistered(annotated("web", c.settings...), c.node).Why; !strings.Contains(got, c.why) ||
				(got == "") != (c.why == "") {
				p.Errorf("%q, node %q: %q, want %q", c.settings, c.node.Name, got, c.why)
			}
		}
	})
}
