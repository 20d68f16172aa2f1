package azure

import (
	"fmt"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

const internal = "azure-load-balancer-internal"

func TestEveryRefusalHasARemedy(t *testing.T) {
	inCluster(t, 1, func(c *cluster) {
		for i, want := range []struct {
			remedy      string
			annotations []string
		}{
			{"4 to 100", []string{"azure-load-balancer-tcp-idle-timeout", "4m"}},
			{"5 or more", []string{"port_80_health-probe_interval", "1"}},
			{"2 or more", []string{"azure-load-balancer-health-probe-num-of-probe", "1"}},
			{"under 120", []string{"azure-load-balancer-health-probe-num-of-probe", "24"}},
			{"one of the Service's ports", []string{"port_80_health-probe_port", "admin"}},
			{"one of the Service's ports", []string{"port_80_health-probe_port", "70000"}},
			{"path such as", []string{"port_80_health-probe_protocol", "http", "port_80_health-probe_request-path", ""}},
			{`group "rg"`, []string{"azure-pip-name", "missing"}},
			{`create resource group "missing"`, []string{"azure-load-balancer-resource-group", "missing"}},
			{"public IP prefix", []string{"azure-pip-prefix-id", "missing"}},
			{"DNS label of 3 to 63", []string{"azure-dns-label-name", "A"}},
			{"only service tags", []string{"azure-allowed-service-tags", "FrontDoor"}},
			{"only service tags", []string{"azure-allowed-service-tags", ""}},
			{"10.0.0.0/17", []string{internal, "true", "azure-load-balancer-ipv4", "192.168.0.9"}},
			{"one IPv4 address", []string{internal, "true", "azure-load-balancer-ipv4", "ten"}},
			{`create subnet "edge"`, []string{internal, "true", internal + "-subnet", "edge"}},
		} {
			svc := c.apply(service(fmt.Sprint("s", i), want.annotations...))
			err := c.ensure(svc)
			if got := c.Remedy(remedy.Failure{Object: svc, Text: fmt.Sprint(err)}).Text; !strings.Contains(got, want.remedy) {
				t.Errorf("%v: the remedy for %q is %q, want %q in it", want.annotations, err, got, want.remedy)
			}
		}
		svc := c.apply(service("web"))
		for _, code := range fake.ErrorCodes() {
			c.faults.Refuse("LoadBalancers_CreateOrUpdate", code, -1)
			if err := c.ensure(svc); !strings.Contains(fmt.Sprint(err), code) ||
				c.Remedy(remedy.Failure{Object: svc, Text: err.Error()}).Text == "" {
				t.Errorf("%s: no remedy for %v", code, err)
			}
		}
	})
}

func TestIntent(t *testing.T) {
	inCluster(t, 0, func(c *cluster) {
		for _, want := range []struct {
			annotations []string
			private     bool
			sources     string
		}{
			{nil, false, "[]"},
			{[]string{internal, "True"}, true, "[]"},
			{[]string{internal, "false", internal + "-subnet", "apps"}, false, "[]"},
			{[]string{internal + "-subnet", "apps"}, true, "[]"},
			{[]string{"azure-loadbalancer-internal", "true"}, true, "[]"},
			{[]string{"aws-load-balancer-internal", "true"}, false, "[]"},
			{[]string{"azure-load-balancer-ipv4", "203.0.113.4", "azure-load-balancer-mode", "auto"}, false, "[]"},
			{[]string{"azure-allowed-ip-ranges", "198.51.100.7/24,203.0.113.9"}, false, "[198.51.100.0/24 203.0.113.9/32]"},
			{[]string{"azure-allowed-ip-ranges", "198.51.100.0/24,0.0.0.0/0"}, false, "[]"},
			{[]string{"azure-allowed-service-tags", "AzureCloud,VirtualNetwork"}, false, "[192.0.2.0/24 10.0.0.0/16 10.1.0.0/16]"},
		} {
			got := c.Intent(service("web", want.annotations...))
			if !got.Claimed || (got.Private != "") != want.private || fmt.Sprint(got.Sources) != want.sources {
				t.Errorf("%v: got %+v", want.annotations, got)
			}
		}
		for class, want := range map[string]finding.Code{"azure-alb-external": finding.NotModelled, "nginx": ""} {
			if got := c.Intent(&networkingv1.Ingress{Spec: networkingv1.IngressSpec{IngressClassName: &class}}); got.Claimed ||
				got.Unclaimed.Code != want {
				t.Errorf("Ingress class %s: got %+v", class, got)
			}
		}
	})
}

func TestMisspeltRefusalsGetTheNearestName(t *testing.T) {
	inCluster(t, 0, func(c *cluster) {
		c.ok(c.CheckRefusal("Microsoft.Network/loadBalancers/write", "AuthorizationFailed"))
		if err := c.CheckRefusal("loadBalancer/write", "AuthorizationFailed"); !strings.Contains(fmt.Sprint(err), "loadBalancers/write") {
			t.Errorf("got %v", err)
		}
		if err := c.CheckRefusal("*", "AuthorisationFailed"); !strings.Contains(fmt.Sprint(err), "AuthorizationFailed") {
			t.Errorf("got %v", err)
		}
	})
}
