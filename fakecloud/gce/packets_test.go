package gce_test

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/sim"
)

// A server answers with its name, and tells in headers what it saw. The path /slow takes 45 seconds.
type server struct {
	health int
	// probed is the address that the last probe was sent to.
	probed netip.Addr
}

func (r *rig) serve(host *sim.Host, ports ...uint16) *server {
	s := &server{health: http.StatusOK}
	handle := func(c *sim.Conn) {
		req, err := http.ReadRequest(bufio.NewReader(c))
		if err != nil {
			return
		}
		resp := &http.Response{StatusCode: http.StatusOK, ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{
			"Name": {host.Name()}, "Peer": {c.Remote().Addr().String()}, "Local": {c.Local().String()},
		}}
		for name, values := range req.Header {
			resp.Header["Saw-"+name] = values
		}
		switch req.URL.Path {
		case "/healthz":
			resp.StatusCode, s.probed = s.health, c.Local().Addr()
		case "/slow":
			r.net.Sleep(45 * time.Second)
		}
		_ = resp.Write(c)
	}
	for _, port := range ports {
		r.net.Do(func() { host.Listen(port, handle) })
	}
	return s
}

func (r *rig) pod(host int) *server {
	var pod *sim.Host
	r.net.Do(func() {
		pod = r.nodes[0].AddPod("pod-"+strconv.Itoa(host), netip.MustParseAddr(podEndpoint(host)[0].IpAddress))
	})
	return r.serve(pod, 8080)
}

func (r *rig) host(address string, place sim.Place) (host *sim.Host) {
	var err error
	r.net.Do(func() { host, err = r.net.AddHost("client", netip.MustParseAddr(address), place) })
	r.ok(err)
	return host
}

// fetch lets probes settle, then sends one request. Status 0 means no answer.
func (r *rig) fetch(from *sim.Host, address, url string) *http.Response {
	r.net.Advance(time.Minute)
	req, err := http.NewRequest(http.MethodGet, url, nil)
	r.ok(err)
	resp := &http.Response{}
	exchange := func() {
		conn, err := from.Dial(netip.MustParseAddrPort(address), 5*time.Second, nil)
		if err != nil {
			return
		}
		var stream io.ReadWriter = conn
		secure := tls.Client(conn, &tls.Config{ServerName: req.Host, InsecureSkipVerify: true})
		if req.URL.Scheme == "https" {
			stream = secure
		}
		_ = req.Write(stream)
		if got, err := http.ReadResponse(bufio.NewReader(stream), req); err == nil {
			resp, got.TLS = got, new(secure.ConnectionState())
		}
	}
	r.net.Do(func() { r.net.Go(exchange) })
	r.net.Advance(2 * time.Minute)
	return resp
}

func (r *rig) healthAt(address string) (states []sim.Health) {
	r.net.Advance(time.Minute)
	balancer, _ := r.cloud.Balancer(address)
	for _, target := range balancer.Targets {
		states = append(states, target.Health)
	}
	return states
}

func (r *rig) admitProbes() {
	r.do(r.Firewalls.Insert(project, allow("probes", "8080-8081", "35.191.0.0/16", "130.211.0.0/22")))
}

func TestPassThroughKeepsBothAddressesAndFailsOpen(t *testing.T) {
	run(t, func(r *rig) {
		first, second := r.serve(r.nodes[0].Host(), 80, 8081), r.serve(r.nodes[1].Host(), 80, 8081)
		r.targetPool()
		r.do(r.ForwardingRules.Insert(project, region, externalRule("web", "", "80")), r.Firewalls.Insert(project, allow("web", "80")))
		vip, client := get(r, r.ForwardingRules.Get(project, region, "web")).IPAddress, r.host("198.51.100.7", sim.OnInternet)

		r.equal("health with probes kept out", r.healthAt(vip), "[unhealthy unhealthy]")
		resp := r.fetch(client, vip+":80", "http://web/")
		r.equal("what the node saw", []string{resp.Header.Get("Peer"), resp.Header.Get("Local")}, "[198.51.100.7 "+vip+":80]")

		r.admitProbes()
		first.health = http.StatusNoContent
		r.equal("health", r.healthAt(vip), "[unhealthy healthy]")
		r.equal("address probed", second.probed, vip)
		r.equal("getHealth", get(r, r.TargetPools.GetHealth(project, region, "web", instances("node-2")[0])).
			HealthStatus[0].HealthState, "HEALTHY")
		for range 8 {
			r.equal("served by", r.fetch(client, vip+":80", "http://web/").Header.Get("Name"), "node-2")
		}
	})
}

func TestGlobalAccess(t *testing.T) {
	run(t, func(r *rig) {
		r.serve(r.nodes[0].Host(), 80, 8081)
		r.internalService()
		r.admitProbes()
		r.do(r.ForwardingRules.Insert(project, region, internalRule("web", "10.0.9.9", "80")), r.Firewalls.Insert(project, allow("web", "80")))
		clients := []*sim.Host{r.host("10.0.200.5", sim.InRegion), r.host("10.132.0.5", sim.OtherRegion), r.host("198.51.100.7", sim.OnInternet)}
		statuses := func() (s []int) {
			for _, client := range clients {
				s = append(s, r.fetch(client, "10.0.9.9:80", "http://web/").StatusCode)
			}
			return s
		}
		r.equal("near, far and outside", statuses(), "[200 0 0]")
		r.do(r.ForwardingRules.Patch(project, region, "web", &compute.ForwardingRule{AllowGlobalAccess: true}))
		r.equal("with global access", statuses(), "[200 200 0]")
	})
}

func TestFirewallOrder(t *testing.T) {
	deny := func(priority int64, change func(*compute.Firewall)) *compute.Firewall {
		rule := &compute.Firewall{Name: "zz-deny", Priority: priority, Denied: []*compute.FirewallDenied{{IPProtocol: "all"}}}
		change(rule)
		return rule
	}
	plain := func(*compute.Firewall) {}
	for name, c := range map[string]struct {
		rule *compute.Firewall
		want int
	}{
		"a lower number wins":   {deny(999, plain), 0},
		"deny wins a tie":       {deny(1000, plain), 0},
		"a higher number loses": {deny(1001, plain), 200},
		"disabled":              {deny(1, func(f *compute.Firewall) { f.Disabled = true }), 200},
		"another tag":           {deny(1, func(f *compute.Firewall) { f.TargetTags = []string{"db"} }), 200},
		"the node's tag":        {deny(1, func(f *compute.Firewall) { f.TargetTags = []string{"db", "lbsim-node"} }), 0},
		"another destination":   {deny(1, func(f *compute.Firewall) { f.DestinationRanges = []string{"10.0.9.9"} }), 200},
		"a source tag":          {deny(1, func(f *compute.Firewall) { f.SourceTags = []string{"lbsim-node"} }), 200},
		"an unused source tag":  {deny(1, func(f *compute.Firewall) { f.SourceTags = []string{"db"} }), 200},
		"egress spares replies": {deny(1, func(f *compute.Firewall) { f.Direction = "EGRESS" }), 200},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(r *rig) {
				r.serve(r.nodes[0].Host(), 80)
				client, node := r.host("10.0.200.5", sim.InRegion), net.JoinHostPort(r.nodes[0].Host().Address().String(), "80")
				r.equal("status for a node", r.fetch(r.nodes[1].Host(), node, "http://node/").StatusCode, 200)
				r.equal("status without a rule", r.fetch(client, node, "http://node/").StatusCode, 0)
				r.do(r.Firewalls.Insert(project, allow("web", "80")), r.Firewalls.Insert(project, c.rule))
				r.equal("status", r.fetch(client, node, "http://node/").StatusCode, c.want)
			})
		})
	}
}

func TestClassicProxy(t *testing.T) {
	run(t, func(r *rig) {
		pod, client := r.pod(10), r.host("198.51.100.7", sim.OnInternet)
		vip := r.classicBalancer()
		endpointHealth := func() string {
			show := &compute.NetworkEndpointGroupsListEndpointsRequest{HealthStatus: "SHOW"}
			health := get(r, r.NetworkEndpointGroups.ListNetworkEndpoints(project, zone, "web", show)).Items[0].Healths[0]
			r.equal("health is of the backend service",
				strings.HasSuffix(health.BackendService.BackendService, "/global/backendServices/web"), true)
			return health.HealthState
		}
		r.equal("before any probe", endpointHealth(), "UNKNOWN")
		r.equal("status with probes kept out", r.fetch(client, vip+":80", "http://web/").StatusCode, 502)
		r.equal("with probes kept out", endpointHealth(), "UNHEALTHY")

		r.admitProbes()
		r.do(r.BackendServices.Patch(project, "web", &compute.BackendService{
			CustomRequestHeaders: []string{"X-Client: {client_ip_address}"}, CustomResponseHeaders: []string{"X-Frame-Options:DENY"},
			SessionAffinity: "GENERATED_COOKIE",
		}))
		resp := r.fetch(client, vip+":80", "http://web/")
		for name, want := range map[string]string{
			"Saw-X-Forwarded-For": "198.51.100.7," + vip, "Saw-X-Forwarded-Proto": "http", "Saw-Via": "1.1 google",
			"Saw-X-Client": "198.51.100.7", "Via": "1.1 google", "X-Frame-Options": "DENY",
		} {
			r.equal(name, resp.Header.Get(name), want)
		}
		r.equal("cookie", resp.Cookies()[0].Name, "GCLB")
		r.equal("address probed", pod.probed, "10.240.1.10")
		r.equal("health", endpointHealth(), "HEALTHY")
		group := &compute.ResourceGroupReference{Group: zonal + "networkEndpointGroups/web"}
		r.equal("getHealth", get(r, r.BackendServices.GetHealth(project, "web", group)).HealthStatus[0].HealthState, "HEALTHY")

		r.equal("status of a slow answer", r.fetch(client, vip+":80", "http://web/slow").StatusCode, 502)
		r.do(r.BackendServices.Patch(project, "web", &compute.BackendService{TimeoutSec: 60}))
		r.equal("status with a longer timeout", r.fetch(client, vip+":80", "http://web/slow").StatusCode, 200)
	})
}

func TestInternalProxy(t *testing.T) {
	run(t, func(r *rig) {
		r.pod(10)
		r.ok(r.cloud.AddProxyOnlySubnet(netip.MustParsePrefix("10.129.0.0/23")))
		r.do(r.ForwardingRules.Insert(project, region, r.internalProxy()))
		vip, client := get(r, r.ForwardingRules.Get(project, region, "inner")).IPAddress, r.host("10.0.200.5", sim.InRegion)
		r.equal("status with no healthy endpoint", r.fetch(client, vip+":80", "http://web/").StatusCode, 503)
		r.admitProbes()
		r.equal("health", r.healthAt(vip), "[healthy]")
		r.equal("status with the proxies kept out", r.fetch(client, vip+":80", "http://web/").StatusCode, 504)
		r.do(r.Firewalls.Insert(project, allow("proxies", "8080", "10.129.0.0/23")))
		r.equal("peer", strings.HasPrefix(r.fetch(client, vip+":80", "http://web/").Header.Get("Peer"), "10.129.0."), true)
		r.equal("status of a slow answer", r.fetch(client, vip+":80", "http://web/slow").StatusCode, 504)
	})
}

func TestRoutesCertificatesAndRedirects(t *testing.T) {
	run(t, func(r *rig) {
		r.pod(10)
		r.pod(11)
		r.admitProbes()
		vip, client := r.classicBalancer(), r.host("198.51.100.7", sim.OnInternet)
		const web, api = global + "backendServices/web", global + "backendServices/api"
		r.do(
			r.BackendServices.Insert(project, r.podService(global, "api", 11)),
			r.UrlMaps.Insert(project, &compute.UrlMap{
				Name: "routes", DefaultService: web, HostRules: []*compute.HostRule{{Hosts: []string{"*.b.example"}, PathMatcher: "m"}},
				PathMatchers: []*compute.PathMatcher{
					{Name: "m", DefaultService: web, PathRules: []*compute.PathRule{{Paths: []string{"/api/*"}, Service: api}}},
				},
			}),
			r.SslCertificates.Insert(project, r.certificate("a", "a.example")),
			r.SslCertificates.Insert(project, r.certificate("b", "x.b.example")),
			r.TargetHttpsProxies.Insert(project, &compute.TargetHttpsProxy{
				Name: "web", UrlMap: global + "urlMaps/routes", SslCertificates: []string{global + "sslCertificates/a", global + "sslCertificates/b"},
			}),
			r.GlobalAddresses.Insert(project, &compute.Address{Name: "web", Address: vip}),
			r.GlobalForwardingRules.Insert(project, &compute.ForwardingRule{
				Name: "web-tls", IPAddress: vip, PortRange: "443", Target: global + "targetHttpsProxies/web",
			}),
			r.UrlMaps.Insert(project, &compute.UrlMap{
				Name: "redirect", DefaultUrlRedirect: &compute.HttpRedirectAction{HttpsRedirect: true, RedirectResponseCode: "PERMANENT_REDIRECT"},
			}),
			r.TargetHttpProxies.SetUrlMap(project, "web", &compute.UrlMapReference{UrlMap: global + "urlMaps/redirect"}),
		)
		for url, want := range map[string]string{
			"https://x.b.example/api/v1?q": "[pod-11 x.b.example]",
			"https://x.b.example/api":      "[pod-10 x.b.example]",
			"https://x.y.b.example/api/":   "[pod-11 a.example]",
			"https://b.example/api/v1":     "[pod-10 a.example]",
		} {
			resp := r.fetch(client, vip+":443", url)
			r.equal(url, []string{resp.Header.Get("Name"), resp.TLS.PeerCertificates[0].DNSNames[0]}, want)
		}
		resp := r.fetch(client, vip+":80", "http://a.example/x?y")
		r.equal("redirect", []any{resp.StatusCode, resp.Header.Get("Location")}, "[308 https://a.example/x?y]")
	})
}

func TestDetachedEndpointsDrain(t *testing.T) {
	run(t, func(r *rig) {
		r.pod(10)
		r.admitProbes()
		vip := r.classicBalancer()
		// The longest timeout counts, also that of another backend service with the same group.
		other := get(r, r.BackendServices.Get(project, "web"))
		other.Name, other.ConnectionDraining.DrainingTimeoutSec = "other", 90
		r.do(r.BackendServices.Insert(project, other))
		r.equal("health", r.healthAt(vip), "[healthy]")
		r.do(r.NetworkEndpointGroups.DetachNetworkEndpoints(project, zone, "web",
			&compute.NetworkEndpointGroupsDetachEndpointsRequest{NetworkEndpoints: podEndpoint(10)}))
		r.equal("after a minute", r.healthAt(vip), "[draining]")
		r.equal("after two", r.healthAt(vip), "[]")
	})
}
