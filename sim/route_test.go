package sim_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lbsim/lbsim/sim"
)

// whatWasAsked answers with the host, the URL and the header X-Set that it received.
func whatWasAsked(c *sim.Conn) {
	in := bufio.NewReader(c)
	for {
		req, err := http.ReadRequest(in)
		if err != nil {
			return
		}
		c.Trace().Arrive(&sim.Arrival{Pod: "application", Peer: c.Remote(), Request: req})
		body := strings.TrimSpace(req.Host + req.RequestURI + " " + req.Header.Get("X-Set"))
		_, _ = fmt.Fprintf(c, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	}
}

// ask sends "METHOD host/path [Header:value]" on a new connection, and returns "status body-or-location".
func (r *rig) ask(request string) (answer string, trace *sim.Trace) {
	r.Helper()
	conn, trace, err := r.dial()
	if err != nil {
		r.Fatalf("%s: %v", request, err)
	}
	words := strings.Fields(request)
	host, path, _ := strings.Cut(words[1], "/")
	r.run(func() {
		defer conn.Close()
		_ = conn.SetDeadline(r.Time().Add(time.Minute))
		_, _ = fmt.Fprintf(conn, "%s /%s HTTP/1.1\r\n%s\r\n\r\n", words[0], path, strings.Join(append(words[2:], "Host: "+host), "\r\n"))
		if resp, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
			body, _ := io.ReadAll(resp.Body)
			answer = strings.TrimSpace(fmt.Sprint(resp.StatusCode, " ", string(body), resp.Header.Get("Location")))
		}
	})
	return answer, trace
}

func podPool(name string, pod int) sim.Pool {
	return sim.Pool{Name: name, Targets: []sim.Target{{Address: ip(fmt.Sprintf("10.240.%d.2", pod)), Port: podPort}}}
}

// proxyIn adds a pod on the first node, and sends the balancer's TCP to it.
func (r *rig) proxyIn(routes []sim.Route, pools ...sim.Pool) (proxy *sim.Host) {
	r.Do(func() {
		proxy = r.nodes[0].AddPod("proxy-1", ip("10.240.1.3"))
		proxy.ServeProxy([]sim.Listener{{Ports: sim.Port(8000), Proxy: &sim.Proxy{HTTP: &sim.HTTP{Routes: routes}}}}, pools)
	})
	r.configure(sim.Listener{Proxy: &sim.Proxy{}}, sim.Pool{Targets: []sim.Target{{Address: proxy.Address(), Port: 8000}}})
	return proxy
}

func TestTheFirstRouteThatMatchesDecidesOnABalancerAndInAPod(t *testing.T) {
	paths := func(kind sim.PatternKind, text string) []sim.Pattern { return []sim.Pattern{{Kind: kind, Text: text}} }
	say := func(body string) sim.Action { return sim.Action{Respond: &sim.Response{Body: body}} }
	forward := func(rewrite sim.Rewrite) sim.Action {
		return sim.Action{Forward: []sim.Backend{{Pool: "pool"}}, Rewrite: rewrite, RequestHeaders: []sim.Header{{Name: "X-Set", Value: "set"}}}
	}
	routes := []sim.Route{
		{Match: sim.Match{Paths: paths(sim.Regexp, "(")}, Action: say("never")},
		{Match: sim.Match{Sources: []netip.Prefix{cidr("192.0.2.0/24")}}, Action: say("never")},
		{Match: sim.Match{Paths: paths(sim.Exact, "/a"), Methods: []string{"DELETE"}}, Action: say("method")},
		{Match: sim.Match{Headers: []sim.FieldMatch{{Name: "x-canary", Values: []sim.Pattern{{Text: "YES", IgnoreCase: true}}}}},
			Action: say("header")},
		{Match: sim.Match{Query: []sim.FieldMatch{{Name: "debug"}}}, Action: say("query")},
		{Match: sim.Match{Hosts: paths(sim.Glob, "?.*.org")}, Action: say("glob")},
		{Match: sim.Match{Paths: paths(sim.PathPrefix, "/api/")}, Action: forward(sim.Rewrite{Path: "/"})},
		{Match: sim.Match{Paths: paths(sim.Prefix, "/ap")}, Action: say("prefix")},
		{Match: sim.Match{Paths: paths(sim.Regexp, `/v(\d)/(.*)`)}, Action: forward(sim.Rewrite{Host: "in", Path: "/$2/$1"})},
		{Match: sim.Match{Paths: paths(sim.PathPrefix, "/old")},
			Action: sim.Action{Redirect: &sim.Redirect{Status: 301, Scheme: "https", Rewrite: sim.Rewrite{Path: "/new"}}}},
		{Match: sim.Match{Paths: paths(sim.Exact, "/port")}, Action: sim.Action{Redirect: &sim.Redirect{Port: 81}}},
		{Action: sim.Action{Respond: &sim.Response{Status: 404}}},
	}
	onBalancer, inPod := newRig(t, 1, false, whatWasAsked), newRig(t, 1, false, whatWasAsked)
	onBalancer.configure(sim.Listener{Proxy: &sim.Proxy{HTTP: &sim.HTTP{Routes: routes}}}, sim.Pool{})
	inPod.proxyIn(routes, podPool("pool", 2))
	for request, want := range map[string]string{
		"DELETE h/a":            "200 method",
		"GET h/a":               "404",
		"GET h/a X-Canary:yes":  "200 header",
		"GET h/a X-Canary:no":   "404",
		"GET h/a?debug":         "200 query",
		"GET A.b.c.org:80/":     "200 glob",
		"GET aa.b.org/":         "404",
		"GET h/api":             "200 h/ set",
		"GET h/api/users?id=1":  "200 h/users?id=1 set",
		"GET h/apis":            "200 prefix",
		"GET h/v2/cart":         "200 in/cart/2 set",
		"GET h/x/v2/cart":       "404",
		"GET h:80/old/page?q=1": "301 https://h/new/page?q=1",
		"GET h/port":            "302 http://h:81/port",
	} {
		for where, r := range map[string]*rig{"on a balancer": onBalancer, "in a pod": inPod} {
			if got, _ := r.ask(request); got != want {
				t.Errorf("%s %s: got %q, want %q", request, where, got, want)
			}
		}
	}
}

func TestBackendsShareByWeight(t *testing.T) {
	r := newRig(t, 1, false, whatWasAsked)
	split := sim.Action{Forward: []sim.Backend{{Pool: "off"}, {Pool: "old", Weight: 3}, {Pool: "new", Weight: 1}}}
	r.proxyIn([]sim.Route{{Action: split}}, podPool("old", 1), podPool("new", 2))
	got := map[string]int{}
	for range 20 {
		_, trace := r.ask("GET h/")
		got[trace.Legs[len(trace.Legs)-1].Pool]++
	}
	if len(got) != 2 || got["old"] != 15 || got["new"] != 5 {
		t.Errorf("got %v", got)
	}
}

func TestATraceHasALegForEachConnection(t *testing.T) {
	r := newRig(t, 1, false, whatWasAsked)
	route := sim.Route{Name: "shop", Action: sim.Action{Forward: []sim.Backend{{Pool: "web"}}, Rewrite: sim.Rewrite{Path: "/inner"}}}
	r.proxyIn([]sim.Route{route}, podPool("web", 2))
	_, trace := r.ask("GET h/outer")
	var legs []string
	for _, leg := range trace.Legs {
		text := fmt.Sprint(leg.From, " ", leg.Dst, " ", leg.Route, "/", leg.Pool, "/", leg.Target, " ", trace.Hops[leg.FirstHop].Where)
		if a := leg.Arrival; a != nil {
			text += fmt.Sprint(" ", a.Pod, " ", a.Peer.Addr(), " ", a.Request.URL.Path)
		}
		legs = append(legs, text)
	}
	want := []string{
		"client 198.18.0.1:80 // client",
		"lb 10.240.1.3:8000 /pool/proxy-1 lb proxy-1 10.0.9.9 /outer",
		"proxy-1 10.240.2.2:8080 shop/web/pod-2 proxy-1 application 10.240.1.3 /inner",
	}
	if !slices.Equal(legs, want) || !slices.Equal(trace.Via(), []string{"lb", "proxy-1"}) {
		t.Errorf("via %v, with the legs:\n%s", trace.Via(), strings.Join(legs, "\n"))
	}
	if trace.Balancer != "lb" || trace.Pool != "pool" || trace.Target != "proxy-1" || trace.Arrival.Pod != "application" {
		t.Errorf("the cloud's choice or the application's arrival is lost: %+v", trace)
	}
}

func TestAProxyInAPodProbesItsTargetsAndGoesWithThePod(t *testing.T) {
	r := newRig(t, 1, false, whatWasAsked)
	pool := podPool("web", 2)
	pool.Check = &sim.HealthCheck{Interval: time.Second, Timeout: time.Second}
	proxy := r.proxyIn([]sim.Route{{Action: sim.Action{Forward: []sim.Backend{{Pool: "web"}}}}}, pool)
	if got, _ := r.ask("GET h/"); got != "200 h/" {
		t.Errorf("with a healthy target: %s", got)
	}
	r.Do(func() { r.pods[1].Listen(podPort, nil) })
	r.settle()
	if got, trace := r.ask("GET h/"); got != "503" || causeOf(trace) != sim.NoHealthyTarget {
		t.Errorf("with none: %s, %s", got, causeOf(trace))
	}
	r.Do(func() { r.nodes[0].RemovePod(proxy) })
	r.Advance(time.Hour)
	sent := r.Counters().Sent
	if r.Advance(time.Minute); r.Counters().Sent != sent {
		t.Error("a pod that is gone still probes")
	}
}

func TestAProxyThatCallsItselfStops(t *testing.T) {
	r := newRig(t, 1, false, whatWasAsked)
	itself := sim.Pool{Name: "self", Targets: []sim.Target{{Address: ip("10.240.1.3"), Port: 8000}}}
	r.proxyIn([]sim.Route{{Action: sim.Action{Forward: []sim.Backend{{Pool: "self"}}}}}, itself)
	if got, trace := r.ask("GET h/"); got != "503" || causeOf(trace) != sim.HopLimit || len(trace.Hops) > 128 {
		t.Errorf("got %s, by %q after %d hops", got, causeOf(trace), len(trace.Hops))
	}
}

// A node sends a packet for the balancer's address back to it, once kube-proxy has no rule for the port.
func TestAPacketInALoopIsDropped(t *testing.T) {
	r := newRig(t, 1, false, whatWasAsked)
	r.configure(sim.Listener{PassThrough: &sim.PassThrough{KeepDestination: true}}, sim.Pool{})
	r.Do(func() {
		for _, node := range r.nodes {
			node.Program(sim.CompileServices(nil))
		}
	})
	if _, trace, err := r.dial(); err == nil || causeOf(trace) != sim.HopLimit || len(trace.Hops) > 10 {
		t.Errorf("got %v, by %q after %d hops", err, causeOf(trace), len(trace.Hops))
	}
}

func TestLateProbesTakeTheLongestOnEverySeed(t *testing.T) {
	for seed := range uint64(10) {
		r := newRig(t, seed, false, whatWasAsked)
		r.Do(func() { r.SetLateProbes(true) })
		pool := podPool("", 1)
		pool.Check = tcpCheck()
		r.configure(sim.Listener{Proxy: &sim.Proxy{}}, pool)
		r.Advance(time.Duration(seed) * 937 * time.Millisecond)
		r.Do(func() { r.pods[0].Listen(podPort, nil) })
		r.Advance(30*time.Second - 100*time.Millisecond)
		before := r.Health("pool")[0].Health
		if r.Advance(200 * time.Millisecond); before != sim.Healthy || r.Health("pool")[0].Health != sim.Unhealthy {
			t.Errorf("seed %d: %s just before three intervals, and %s just after", seed, before, r.Health("pool")[0].Health)
		}
	}
}

func TestARequestThatPrefersAPodReachesIt(t *testing.T) {
	r := newRig(t, 1, false, whatWasAsked)
	r.configure(sim.Listener{PassThrough: &sim.PassThrough{}}, sim.Pool{})
	for i := range 20 {
		pod := r.pods[i%2]
		trace := &sim.Trace{Prefer: pod.Address()}
		r.run(func() { _, _ = r.client.Dial(port80, time.Second, trace) })
		if last := trace.Hops[len(trace.Hops)-1]; last.Where != pod.Name() {
			t.Fatalf("a request for %s ends at %s", pod.Name(), last.Where)
		}
	}
}
