package sim_test

import (
	"fmt"
	"io"
	"net/netip"
	"time"

	"github.com/lbsim/lbsim/sim"
)

// A proxy in front of one server. Its probes and the client's connection are packets on the same network.
func Example() {
	network := sim.NewNetwork(sim.Config{Seed: 1})
	defer network.Close()
	frontend, backend := netip.MustParseAddr("203.0.113.1"), netip.MustParseAddr("10.0.0.1")
	proxy := netip.MustParseAddr("10.0.0.200")

	network.Reconfigure(func() sim.Plan {
		return sim.Plan{
			Balancers: []sim.Balancer{{
				Name:      "lb",
				Frontends: []sim.Frontend{{Address: frontend, Sources: []netip.Addr{proxy}}},
				Listeners: []sim.Listener{{Protocol: sim.TCP, Ports: sim.Port(80), Pool: "web", Proxy: &sim.Proxy{}}},
			}},
			Pools: []sim.Pool{{
				Name:    "web",
				Targets: []sim.Target{{Address: backend, Port: 8080}},
				Check: &sim.HealthCheck{
					Probers:  []sim.Prober{{Address: proxy}},
					Interval: 10 * time.Second, Timeout: 5 * time.Second, HealthyAfter: 2, UnhealthyAfter: 2,
				},
			}},
		}
	})
	network.Do(func() {
		server := network.AddNode(sim.NodeConfig{Name: "server", Address: backend, Pods: netip.MustParsePrefix("10.240.0.0/24")})
		server.Host().Listen(8080, func(c *sim.Conn) { fmt.Fprint(c, "hello, ", c.Remote().Addr()) })
	})
	network.Advance(time.Minute)
	fmt.Println(network.Health("web")[0].Health)

	network.Do(func() {
		client, _ := network.AddHost("client", netip.MustParseAddr("198.51.100.7"), sim.OnInternet)
		network.Go(func() {
			conn, err := client.Dial(netip.AddrPortFrom(frontend, 80), time.Second, nil)
			if err != nil {
				panic(err)
			}
			defer conn.Close()
			answer, _ := io.ReadAll(conn)
			fmt.Println(string(answer))
		})
	})
	network.Advance(time.Minute)
	// Output:
	// healthy
	// hello, 10.0.0.200
}

// A trace says where a connection ended, and why.
func ExampleTrace_Fault() {
	network := sim.NewNetwork(sim.Config{})
	defer network.Close()
	server := netip.MustParseAddrPort("10.0.0.1:80")
	network.Reconfigure(func() sim.Plan {
		return sim.Plan{Firewalls: []sim.Firewall{{
			Name:    "servers",
			Guards:  []netip.Prefix{netip.MustParsePrefix("10.0.0.0/24")},
			Inbound: []sim.Rule{{Name: "https", Protocol: sim.TCP, Ports: []sim.PortRange{sim.Port(443)}}},
		}}}
	})
	var trace sim.Trace
	network.Do(func() {
		_, _ = network.AddHost("server", server.Addr(), sim.InRegion)
		client, _ := network.AddHost("client", netip.MustParseAddr("10.0.1.1"), sim.InRegion)
		network.Go(func() { _, _ = client.Dial(server, 30*time.Second, &trace) })
	})
	network.Advance(time.Minute)
	hop, _ := trace.Fault()
	fmt.Println(hop.Where, hop.Cause)
	// Output: servers no-rule
}
