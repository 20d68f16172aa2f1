package azure

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"github.com/lbsim/lbsim/fakecloud"
)

func addressOf(svc *corev1.Service) string { return svc.Status.LoadBalancer.Ingress[0].IP }

func (c *cluster) hasRules(want ...string) {
	c.t.Helper()
	if diff := cmp.Diff(want, c.securityRules()); diff != "" {
		c.t.Errorf("security rules (-want +got):\n%s", diff)
	}
}

func TestWritesAndNamesAreUpstreams(t *testing.T) {
	inCluster(t, 2, func(c *cluster) {
		var writes []string
		c.onCall = func(call fakecloud.Call) {
			if call.Write {
				writes = append(writes, strings.TrimPrefix(call.Action, "Microsoft.Network/")+" "+call.Resource)
			}
		}
		svc := c.apply(service("web"))
		base := cloudprovider.DefaultLoadBalancerName(svc)
		c.ok(c.ensure(svc))
		c.ok(c.ensure(svc)) // writes nothing
		c.shows("loadBalancers/kubernetes/loadBalancingRules/"+base+"-TCP-80", `"enableFloatingIP":true`, `"enableTcpReset":true`,
			"/frontendIPConfigurations/"+base+`"`, "/backendAddressPools/kubernetes")
		c.shows("loadBalancers/kubernetes/probes/"+base+"-TCP-80", `"intervalInSeconds":5`, `"probeThreshold":2`)
		c.shows("publicIPAddresses/kubernetes-"+base, `"k8s-azure-service":"default/web"`, `"k8s-azure-cluster-name":"kubernetes"`)
		// The digest is that of "Tcp_Internet_80".
		c.shows("networkSecurityGroups/nsg", "k8s-azure-lb_allow_IPv4_d39272f7f57ed937951650d93992ad77")
		c.ok(c.cleanUp(svc))

		want := []string{
			"publicIPAddresses/write kubernetes-" + base, "loadBalancers/write kubernetes",
			"networkInterfaces/write node-1-nic", "networkInterfaces/write node-2-nic", "networkSecurityGroups/write nsg",
			"networkSecurityGroups/write nsg", "loadBalancers/delete kubernetes", "publicIPAddresses/delete kubernetes-" + base,
		}
		if diff := cmp.Diff(want, writes); diff != "" {
			t.Errorf("writes (-want +got):\n%s", diff)
		}
	})
}

func TestSecurityRulesAreShared(t *testing.T) {
	inCluster(t, 1, func(c *cluster) {
		for i, name := range []string{"a", "b"} {
			c.ok(c.AddPublicIP("", name, netip.AddrFrom4([4]byte{203, 0, 113, byte(i + 1)})))
			c.ok(c.ensure(c.apply(service(name, "azure-pip-name", name))))
		}
		c.hasRules("500 Internet > 203.0.113.1,203.0.113.2 80")

		b := c.apply(service("b", "azure-pip-name", "b", "azure-allowed-ip-ranges", "198.51.100.0/25,198.51.100.128/25,192.0.2.0/24",
			"azure-allowed-service-tags", "AzureCloud", "azure-deny-all-except-load-balancer-source-ranges", "true"))
		c.ok(c.ensure(b))
		c.hasRules("500 Internet > 203.0.113.1 80", "501 AzureCloud > 203.0.113.2 80",
			"502 192.0.2.0/24,198.51.100.0/24 > 203.0.113.2 80", "4095 * > 203.0.113.2 *")

		c.ok(c.ensure(c.apply(service("internal", "azure-load-balancer-internal", "true"))))
		c.ok(c.cleanUp(b))
		c.hasRules("500 Internet > 203.0.113.1 80")
	})
}

func TestAdditionalAddressesReachOnlyTheStatusAndTheGroup(t *testing.T) {
	inCluster(t, 1, func(c *cluster) {
		svc := c.apply(service("web", "azure-additional-public-ips", "203.0.113.7"))
		c.ok(c.ensure(svc))
		c.hasRules("500 Internet > " + addressOf(svc) + ",203.0.113.7 80")
		if _, found := c.Balancer(svc.Status.LoadBalancer.Ingress[1].IP); found {
			t.Error("the additional address has a frontend")
		}
		if err := c.ensure(c.apply(service("other", "azure-additional-public-ips", addressOf(svc)))); !strings.Contains(fmt.Sprint(err),
			"conflict with frontends") {
			t.Errorf("another Service's address was taken as additional: %v", err)
		}
	})
}

func TestOwnAddressIsSharedUntilItsLastUserGoes(t *testing.T) {
	inCluster(t, 1, func(c *cluster) {
		first := c.apply(service("first", "azure-dns-label-name", "shop", "azure-pip-tags", "team=web"))
		c.ok(c.ensure(first))
		second := service("second", "azure-load-balancer-ipv4", addressOf(first))
		second.Spec.Ports[0].Port = 443
		second = c.apply(second)
		c.ok(c.ensure(second))
		c.shows("publicIPAddresses", `"default/first,default/second"`, `"team":"web"`, "shop.eastus.cloudapp.azure.com")

		c.ok(c.cleanUp(first))
		c.shows("publicIPAddresses", `"k8s-azure-service":"default/second"`)
		c.hasRules("501 Internet > " + addressOf(first) + " 443")
		c.ok(c.cleanUp(second))
		if left := c.Created(); len(left) > 0 {
			t.Errorf("left %v", left)
		}
	})
}

func TestNewIPTagsReplaceTheAddress(t *testing.T) {
	inCluster(t, 1, func(c *cluster) {
		before := c.apply(service("web"))
		c.ok(c.ensure(before))
		after := c.apply(service("web", "azure-pip-ip-tags", "RoutingPreference=Internet"))
		c.ok(c.ensure(after))
		c.shows("publicIPAddresses", `{"ipTagType":"RoutingPreference","tag":"Internet"}`)
		if addressOf(before) == addressOf(after) {
			t.Errorf("the address is still %s", addressOf(after))
		}
	})
}

func TestWhatOthersPutOnTheBalancerStays(t *testing.T) {
	inCluster(t, 1, func(c *cluster) {
		c.ok(c.AddPublicIP("", "egress", netip.Addr{}))
		const lb = networkPath + "loadBalancers/kubernetes"
		c.call("PUT", "loadBalancers/kubernetes", `{"location":"eastus","sku":{"name":"Standard"},"tags":{"owner":"aks"},"properties":{
			"frontendIPConfigurations":[{"name":"egress","properties":{"publicIPAddress":{"id":"`+networkPath+`publicIPAddresses/egress"}}}],
			"backendAddressPools":[{"name":"out"}],
			"outboundRules":[{"name":"aksOutboundRule","properties":{"protocol":"All","allocatedOutboundPorts":1024,
				"frontendIPConfigurations":[{"id":"`+lb+`/frontendIPConfigurations/egress"}],"backendAddressPool":{"id":"`+
			lb+`/backendAddressPools/out"}}}]}}`)
		for _, svc := range []*corev1.Service{service("own"), service("sharing", "azure-pip-name", "egress")} {
			svc = c.apply(svc)
			c.ok(c.ensure(svc))
			c.ok(c.cleanUp(svc))
			c.shows("loadBalancers/kubernetes", `"owner":"aks"`, `"name":"egress"`, `"allocatedOutboundPorts":1024`, `"loadBalancingRules":[]`)
		}
	})
}

// TestConvergesAfterACrashAtAnyCall kills the provider after the nth call of a
// Service's life, for every n, and compares each stage with that of a life without a crash.
func TestConvergesAfterACrashAtAnyCall(t *testing.T) {
	life := func(crashAt int) (stages []string, calls int) {
		inCluster(t, 2, func(c *cluster) {
			c.ok(c.AddPublicIP("", "fixed", netip.Addr{}))
			c.onCall = func(fakecloud.Call) {
				if calls++; calls == crashAt {
					c.crash()
				}
			}
			retry := func(attempt func(*corev1.Service) error, svc *corev1.Service) {
				for tries := 0; ; tries++ {
					err := attempt(svc)
					if crashAt > 0 && calls >= crashAt {
						crashAt = 0
						c.stop()
						c.start()
						continue
					}
					if err == nil || tries == 3 {
						c.ok(err)
						break
					}
					time.Sleep(5 * time.Second)
				}
				time.Sleep(time.Minute)
				balancer, _ := c.Balancer(addressOf(svc))
				// As upstream, the rule for an earlier address stays until the next reconcile, which a crash brings on.
				made := slices.DeleteFunc(c.Created(), func(r fakecloud.Resource) bool {
					return balancer.Internal && strings.HasSuffix(r.Kind, "/securityRules")
				})
				stages = append(stages, fmt.Sprint(made, balancer.Name, len(balancer.Listeners), len(balancer.Targets)))
			}
			var svc *corev1.Service
			for _, want := range []*corev1.Service{service("web"), service("web", "azure-pip-name", "fixed"),
				service("web", "azure-load-balancer-internal", "true"), service("web")} {
				svc = c.apply(want)
				retry(c.ensure, svc)
			}
			retry(c.cleanUp, svc)
		})
		return stages, calls
	}
	want, calls := life(0)
	if last := want[len(want)-1]; !strings.HasPrefix(last, "[]") {
		t.Fatalf("left %s", last)
	}
	for n := 1; n <= calls; n++ {
		if got, _ := life(n); !cmp.Equal(want, got) {
			t.Errorf("crash after call %d (-want +got):\n%s", n, cmp.Diff(want, got))
		}
	}
}

// TestCallsGrowWithNodesNotWithNodesTimesServices also takes the provider through ARM's throttling.
func TestCallsGrowWithNodesNotWithNodesTimesServices(t *testing.T) {
	const nodes = 300
	inCluster(t, nodes, func(c *cluster) {
		c.ok(c.ensure(c.apply(service("first"))))
		calls := 0
		c.onCall = func(fakecloud.Call) { calls++ }
		svc := c.apply(service("second"))
		c.ok(c.ensure(svc))
		if balancer, _ := c.Balancer(addressOf(svc)); len(balancer.Targets) != nodes || calls > 20 {
			t.Errorf("a second Service has %d targets after %d calls", len(balancer.Targets), calls)
		}
	})
}
