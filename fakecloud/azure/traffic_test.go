package azure_test

import (
	"io"
	"net/netip"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/lbsim/lbsim/sim"
)

// These tests cover the settings that a Service cannot ask for.

const front = "10.0.100.1"

// behind puts two machines that listen on port 8080 behind an internal balancer, and returns the first of them and a client.
func (a *account) behind(edit func(*armnetwork.LoadBalancerPropertiesFormat)) (backend, client *sim.Host) {
	lb := balancer("lb", privateFrontend("front", front))
	edit(lb.Properties)
	a.ok(failure(a.putBalancer(lb)))
	for i, name := range []string{"vm-2", "vm-1"} {
		m := a.addMachine(name)
		a.ok(a.join(name, "lb"))
		a.network.Do(func() {
			backend = a.network.AddNode(sim.NodeConfig{
				Name: name, Address: m.Address, Pods: netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 240, byte(i), 0}), 24),
			}).Host()
			backend.Listen(8080, func(c *sim.Conn) {
				_, _ = c.Write([]byte(name))
				_ = c.Close()
			})
		})
	}
	var err error
	a.network.Do(func() { client, err = a.network.AddHost("client", netip.MustParseAddr("10.0.200.5"), sim.InRegion) })
	a.ok(err)
	a.network.Advance(time.Minute)
	return backend, client
}

// outcomes connects forty times, and counts the machines that answered and the causes of failure.
func (a *account) outcomes(from *sim.Host, to string) map[string]int {
	counts := map[string]int{}
	a.network.Do(func() {
		a.network.Go(func() {
			for range 40 {
				var trace sim.Trace
				c, err := from.Dial(netip.MustParseAddrPort(to+":80"), 3*time.Second, &trace)
				if err != nil {
					hop, _ := trace.Fault()
					counts[string(hop.Cause)]++
					continue
				}
				name, _ := io.ReadAll(c)
				counts[string(name)]++
				_ = c.Close()
			}
		})
	})
	a.network.Advance(3 * time.Minute)
	return counts
}

func TestDistributionModes(t *testing.T) {
	for mode, machines := range map[armnetwork.LoadDistribution]int{"Default": 2, "SourceIP": 1, "SourceIPProtocol": 1} {
		inAccount(t, func(a *account) {
			_, client := a.behind(func(p *armnetwork.LoadBalancerPropertiesFormat) {
				p.LoadBalancingRules[0].Properties.LoadDistribution = &mode
			})
			counts := a.outcomes(client, front)
			a.equal(string(mode)+": the answers", counts["vm-1"]+counts["vm-2"], 40)
			a.equal(string(mode)+": the machines reached", len(counts), machines)
		})
	}
}

func TestBackendCannotReachItselfThroughItsFrontend(t *testing.T) {
	inAccount(t, func(a *account) {
		backend, _ := a.behind(func(*armnetwork.LoadBalancerPropertiesFormat) {})
		counts := a.outcomes(backend, front)
		if lost := counts[string(sim.Hairpin)]; lost == 0 || lost == 40 || lost+counts["vm-2"] != 40 {
			t.Errorf("want vm-2 to answer some and the rest lost to the hairpin, got %v", counts)
		}
	})
}

func TestAllProbedDown(t *testing.T) {
	for behaviour, answers := range map[armnetwork.ProbeNoHealthyBackendsBehavior]int{"AllProbedDown": 0, "AllProbedUp": 40} {
		inAccount(t, func(a *account) {
			_, client := a.behind(func(p *armnetwork.LoadBalancerPropertiesFormat) {
				p.Probes[0].Properties.Port, p.Probes[0].Properties.NoHealthyBackendsBehavior = new(int32(9)), &behaviour
			})
			counts := a.outcomes(client, front)
			a.equal(string(behaviour)+": the answers", counts["vm-1"]+counts["vm-2"], answers)
			health, err := await(a.NewLoadBalancerLoadBalancingRulesClient().BeginHealth(a.ctx, rg, "lb", "rule", nil))
			a.ok(err)
			a.equal("the backends that the API calls down", *health.Down, int32(2))
		})
	}
}

func TestWithoutASecurityGroupOnlyTheInternetIsShutOut(t *testing.T) {
	inAccount(t, func(a *account) {
		_, inside := a.behind(func(*armnetwork.LoadBalancerPropertiesFormat) {})
		a.ok(a.AddPublicIP("", "ip", netip.MustParseAddr("203.0.113.40")))
		a.ok(failure(a.putBalancer(balancer("public", publicFrontend("front", "ip")))))
		for _, name := range []string{"vm-1", "vm-2"} {
			a.ok(a.join(name, "lb", "public"))
			nic, err := a.NewInterfacesClient().Get(a.ctx, rg, name+"-nic", nil)
			a.ok(err)
			nic.Properties.NetworkSecurityGroup = nil
			a.ok(failure(await(a.NewInterfacesClient().BeginCreateOrUpdate(a.ctx, rg, name+"-nic", nic.Interface, nil))))
		}
		a.network.Advance(time.Minute)
		counts := a.outcomes(inside, front)
		a.equal("the answers through the internal frontend", counts["vm-1"]+counts["vm-2"], 40)
		a.equal("the drops behind the public one", a.outcomes(inside, "203.0.113.40")[string(sim.NoRule)], 40)
	})
}
