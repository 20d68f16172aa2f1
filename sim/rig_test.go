package sim_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"time"

	"github.com/pires/go-proxyproto"

	"github.com/lbsim/lbsim/sim"
)

var (
	ip     = netip.MustParseAddr
	cidr   = netip.MustParsePrefix
	vip    = ip("198.18.0.1")
	source = ip("10.0.9.9")
	port80 = netip.AddrPortFrom(vip, 80)
)

const nodePort, podPort = 30080, 8080

// failer is what a rig needs of a test, be it testing's or rapid's.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// A rig is two nodes with a pod each, a client on the internet, and a balancer in front of the node port.
type rig struct {
	failer
	*sim.Network
	client *sim.Host
	nodes  []*sim.Node
	pods   []*sim.Host
}

func newRig(t failer, seed uint64, local bool, serve func(*sim.Conn)) *rig {
	r := &rig{failer: t, Network: sim.NewNetwork(sim.Config{Seed: seed})}
	t.Cleanup(r.Close)
	r.Do(func() {
		r.client, _ = r.AddHost("client", ip("203.0.113.10"), sim.OnInternet)
		var endpoints []sim.Endpoint
		for i := 1; i <= 2; i++ {
			name := fmt.Sprintf("node-%d", i)
			node := r.AddNode(sim.NodeConfig{Name: name, Address: ip(fmt.Sprintf("10.0.0.%d", i)), Pods: cidr(fmt.Sprintf("10.240.%d.0/24", i))})
			pod := node.AddPod(fmt.Sprintf("pod-%d", i), ip(fmt.Sprintf("10.240.%d.2", i)))
			pod.Listen(podPort, serve)
			pod.ListenUDP(podPort, func(sim.Datagram) []byte { return []byte(pod.Name()) })
			r.nodes, r.pods = append(r.nodes, node), append(r.pods, pod)
			endpoints = append(endpoints, sim.Endpoint{
				Address: netip.AddrPortFrom(pod.Address(), podPort), Pod: pod.Name(), Node: name, Ready: true, Serving: true,
			})
		}
		rules := sim.CompileServices([]sim.Service{{Name: "default/web", LoadBalancerIPs: []netip.Addr{vip},
			ExternalLocal: local, Ports: []sim.ServicePort{
				{Protocol: sim.TCP, Port: 80, NodePort: nodePort, Endpoints: endpoints},
				{Protocol: sim.UDP, Port: 80, NodePort: nodePort, Endpoints: endpoints},
			}}})
		for _, node := range r.nodes {
			node.Program(rules)
		}
	})
	return r
}

// configure puts the balancer on the network, and lets its targets settle.
func (r *rig) configure(l sim.Listener, pool sim.Pool, firewalls ...sim.Firewall) {
	l.Ports, l.Pool, pool.Name = sim.Port(80), "pool", "pool"
	if pool.Targets == nil {
		pool.Targets = []sim.Target{{Address: ip("10.0.0.1"), Port: nodePort}, {Address: ip("10.0.0.2"), Port: nodePort}}
	}
	balancer := sim.Balancer{
		Name: "lb", Frontends: []sim.Frontend{{Address: vip, Sources: []netip.Addr{source}}}, Listeners: []sim.Listener{l},
	}
	r.Reconfigure(func() sim.Plan {
		return sim.Plan{Balancers: []sim.Balancer{balancer}, Pools: []sim.Pool{pool}, Firewalls: firewalls}
	})
	r.settle()
}

func (r *rig) settle() {
	r.Helper()
	for seconds := 0; seconds == 0 || !r.Settled(); seconds++ {
		if r.Advance(time.Second); seconds == 600 {
			r.Fatalf("unsettled: %v", r.Unsettled())
		}
	}
}

// run runs f as a process, to its end.
func (r *rig) run(f func()) {
	r.Helper()
	done := false
	r.Do(func() { r.Go(func() { f(); done = true }) })
	for step := time.Millisecond; !done; step = min(2*step, time.Second) {
		if r.Advance(step); r.Now() > 24*time.Hour {
			r.Fatalf("the process never ends")
		}
	}
}

func (r *rig) dial() (conn *sim.Conn, trace *sim.Trace, err error) {
	trace = &sim.Trace{}
	r.run(func() { conn, err = r.client.Dial(port80, 10*time.Second, trace) })
	return conn, trace, err
}

// get makes one request on conn, and returns the status and the body.
func (r *rig) get(conn *sim.Conn, path string) (status int, body string, err error) {
	r.run(func() {
		conn.Begin(&sim.Trace{})
		_ = conn.SetDeadline(r.Time().Add(30 * time.Second))
		if _, err = fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: a.example.com\r\n\r\n", path); err != nil {
			return
		}
		var resp *http.Response
		if resp, err = http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
			content, _ := io.ReadAll(resp.Body)
			status, body = resp.StatusCode, string(content)
		}
	})
	return status, body, err
}

// whoIsThere answers each HTTP request with the peer's address, and the PROXY header's if there is one.
func whoIsThere(c *sim.Conn) {
	in := bufio.NewReader(c)
	body := c.Remote().Addr().String()
	if header, err := proxyproto.Read(in); err == nil {
		body += " for " + header.SourceAddr.String()
	}
	for {
		if _, err := http.ReadRequest(in); err != nil {
			return
		}
		_, _ = fmt.Fprintf(c, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	}
}

func causeOf(t *sim.Trace) sim.Cause {
	fault, _ := t.Fault()
	return fault.Cause
}

func tcpCheck() *sim.HealthCheck {
	return &sim.HealthCheck{
		Probers: []sim.Prober{{Address: source}}, Interval: 10 * time.Second, Timeout: 2 * time.Second, HealthyAfter: 2, UnhealthyAfter: 3,
	}
}

func onNodes(rules ...sim.Rule) sim.Firewall {
	inside := sim.Rule{Name: "inside", Peers: []netip.Addr{ip("10.0.0.1"), ip("10.0.0.2")}}
	return sim.Firewall{Name: "nodes", Guards: []netip.Prefix{cidr("10.0.0.0/24")}, Inbound: append(rules, inside)}
}
