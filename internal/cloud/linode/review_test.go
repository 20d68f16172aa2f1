package linode

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/certs"
)

func TestEveryRefusalHasItsRemedy(t *testing.T) {
	const udp = "default-protocol=udp"
	https := func(secret string) string {
		return `port-80={"protocol": "https", "tls-secret-name": "` + secret + `"}`
	}
	for _, c := range []struct {
		legacy   bool
		settings []string
		change   func(*rig, *corev1.Service)
		want     string
	}{
		{settings: []string{"default-protocol=h2"}, want: "default-protocol"},
		{settings: []string{"default-protocol=https"}, want: "tls-secret-name"},
		{settings: []string{"default-proxy-protocol=v3"}, want: "none, v1 or v2"},
		{settings: []string{"default-algorithm=random"}, want: "leastconn"},
		{settings: []string{"default-protocol=http", "default-stickiness=ip"}, want: "http_cookie"},
		{settings: []string{"default-protocol=http", "proxy-protocol=v1"}, want: "only on tcp ports"},
		{settings: []string{udp, "proxy-protocol=v1"}, want: "off for each UDP port"},
		{settings: []string{udp, "udp-check-port=0"}, want: "1 to 65535"},
		{settings: []string{udp, `port-80={"udp-check-port": "x"}`}, want: "udp-check-port in"},
		{settings: []string{udp, `port-80={"tls-secret-name": "x"}`}, want: "remove tls-secret-name"},
		{settings: []string{`port-80={"udp-check-port": 80}`}, want: "port-80 as a JSON object"},
		{settings: []string{"check-type=tcp"}, want: "check-type"},
		{settings: []string{"check-type=http_body"}, want: "check-body"},
		{settings: []string{"check-type=http", "check-path=/a b"}, want: "percent-encoded"},
		{settings: []string{"check-interval=9", "check-timeout=3s"}, want: "check-timeout to a whole number"},
		{settings: []string{"check-interval=1"}, want: "2-3600"},
		{settings: []string{"check-interval=3"}, want: "below"},
		{settings: []string{"check-timeout=31"}, want: "1-30 seconds"},
		{settings: []string{"check-attempts=31"}, want: "check-attempts"},
		{settings: []string{"check-passive=on"}, want: "check-passive"},
		{settings: []string{"tags=a"}, want: "3-50"},
		{settings: []string{"nodebalancer-id=5"}, want: "nodebalancer-id"},
		{settings: []string{"reserved-ipv4=198.18.0.9"}, want: "reserved-ipv4"},
		{settings: []string{"firewall-id=5"}, want: "number of a Cloud Firewall"},
		{settings: []string{"firewall-id=five"}, want: "firewall-id to a whole number"},
		{settings: []string{"firewall-acl="}, want: "firewall-acl as JSON"},
		{settings: []string{"firewall-acl={}"}, want: "exactly one"},
		{settings: []string{`firewall-acl={"allowList": {}}`}, want: "at least one network"},
		{settings: []string{`firewall-acl={"allowList": {"ipv4": ["203.0.113.9"]}}`}, want: "as a CIDR"},
		{settings: []string{"frontend-vpc-name=prod"}, want: "or both"},
		{settings: []string{"frontend-subnet-id=x"}, want: "subnet's number"},
		{settings: []string{"frontend-ipv4-range=x"}, want: "frontend range"},
		{settings: []string{https("missing")}, want: "create the Secret"},
		{settings: []string{https("empty")}, want: "under tls.crt and tls.key"},
		{settings: []string{https("bad-key")}, want: "as PEM"},
		{change: func(_ *rig, s *corev1.Service) { s.Spec.Ports[0].Protocol = "SCTP" }, want: "SCTP"},
		{change: func(_ *rig, s *corev1.Service) { s.Spec.AllocateLoadBalancerNodePorts = new(false) }, want: "allocateLoadBalancerNodePorts"},
		{change: func(r *rig, _ *corev1.Service) { r.nodes = nil }, want: "add a node"},
		{change: func(r *rig, _ *corev1.Service) { r.nodes[0].Annotations, r.nodes[0].Status.Addresses = nil, nil }, want: "private IPv4"},
		{change: func(r *rig, _ *corev1.Service) { r.nodes[0].Annotations[settings.NodePrivateIP] = "203.0.113.1" }, want: "private IPv4"},
		{change: func(r *rig, _ *corev1.Service) { _ = r.SetQuota("nodebalancers", 0) }, want: "higher limit"},
		{change: func(r *rig, _ *corev1.Service) { r.faults.Refuse("*", "401", -1) }, want: "valid API token"},
		{change: func(r *rig, _ *corev1.Service) { r.faults.Refuse("*", "500", -1) }, want: "wait"},
		{legacy: true, settings: []string{"protocol=HTTP"}, want: "lower case"},
		{legacy: true, settings: []string{"protocol=https"}, want: "loadbalancer-tls, as in"},
		{legacy: true, settings: []string{"protocol=https", "tls=[{}. {}]"}, want: "a comma between"},
		{legacy: true, settings: []string{"protocol=https", "tls=[]"}, want: "move port 80"},
		{legacy: true, settings: []string{"check-type=tcp"}, want: "empty config"},
		{legacy: true, change: func(r *rig, _ *corev1.Service) { r.nodes[0].Status.Addresses = nil }, want: "private IPv4"},
	} {
		t.Run(c.want, func(t *testing.T) {
			r, svc := newRig(t, c.legacy), service(c.settings...)
			badKey, _ := certs.Secret("default", "bad-key", certificate())
			badKey.Data[corev1.TLSPrivateKeyKey] = []byte("hunter2")
			for _, secret := range []*corev1.Secret{badKey, {ObjectMeta: metav1.ObjectMeta{Name: "empty"}}} {
				must(r.api.Client().CoreV1().Secrets("default").Create(t.Context(), secret, metav1.CreateOptions{}))
			}
			if c.change != nil {
				c.change(r, svc)
			}
			svc = r.create(svc)
			failure := fmt.Sprint(r.ensure(svc))
			if fix := r.Remedy(remedy.Failure{Object: svc, Text: failure}).Text; !strings.Contains(fix, c.want) ||
				strings.Contains(failure, "hunter2") {
				t.Errorf("%s\nhas the remedy %q", failure, fix)
			}
		})
	}
}

func TestIntendedSources(t *testing.T) {
	r, svc := newRig(t, false), service()
	svc.Spec.LoadBalancerSourceRanges = []string{" 198.51.100.0/25", "203.0.113.0/24"}
	if fix := r.Intent(svc).Fix(cloud.EnforceSources, "").Text; !strings.Contains(fix,
		`'{"allowList":{"ipv4":["198.51.100.0/25","203.0.113.0/24"]}}'`) {
		t.Errorf("the fix is %q", fix)
	}
	svc.Annotations = service(officeACL).Annotations
	if got := fmt.Sprint(r.Intent(svc).Sources); got != "[198.51.100.0/25]" {
		t.Errorf("with an ACL too, the sources are %s", got)
	}
	svc.Spec.LoadBalancerClass = new("linode.com/nodebalancer")
	if intent := r.Intent(svc); intent.Claimed || intent.Unclaimed.Code != finding.NoController {
		t.Errorf("with a class, the intent is %+v", intent)
	}
}

func TestReviewOfPortAnnotations(t *testing.T) {
	r := newRig(t, false)
	for setting, want := range map[string]finding.Code{
		`port-80={"Protocol": "https", "tls-secret-name": "x"}`: "",
		`port-8080={"protocol": "http"}`:                        finding.AnnotationIgnored,
		`port-80={"tls-secret-name": "x"}`:                      finding.AnnotationIgnored,
		`port-80={"stickiness": "table"}`:                       finding.AnnotationIgnored,
		`port-80={"proxy_protocol": "v2"}`:                      finding.AnnotationUnknown,
	} {
		var got finding.Code
		for _, f := range r.Review(service(setting), nil) {
			got += f.Code
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", setting, got, want)
		}
	}
}
