package sim_test

import (
	"errors"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/lbsim/lbsim/sim"
)

func passThrough(settings sim.PassThrough) sim.Listener { return sim.Listener{PassThrough: &settings} }

func TestWhatThePodSees(t *testing.T) {
	for name, c := range map[string]struct {
		listener sim.Listener
		entry    uint16
		peer     netip.Addr
	}{
		"destination rewritten": {passThrough(sim.PassThrough{}), nodePort, ip("203.0.113.10")},
		"floating IP":           {passThrough(sim.PassThrough{KeepDestination: true}), 80, ip("203.0.113.10")},
		"source rewritten":      {passThrough(sim.PassThrough{RewriteSource: true}), nodePort, source},
		"proxy":                 {sim.Listener{Proxy: &sim.Proxy{}}, nodePort, source},
		"proxy that keeps it":   {sim.Listener{Proxy: &sim.Proxy{KeepSource: true}}, nodePort, ip("203.0.113.10")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1, true, whoIsThere)
			r.configure(c.listener, sim.Pool{})
			conn, trace, err := r.dial()
			if err != nil {
				t.Fatal(err)
			}
			r.Advance(time.Second)
			if _, peer, err := r.get(conn, "/"); err != nil || peer != c.peer.String() || trace.NodeSaw.Port() != c.entry {
				t.Errorf("the node saw %s and the pod %q (%v)", trace.NodeSaw, peer, err)
			}
		})
	}
}

func TestIdleFlows(t *testing.T) {
	for name, c := range map[string]struct {
		action    sim.IdleAction
		keepAlive time.Duration
		toldFirst bool
		want      error
	}{
		"dropped":     {action: sim.DropLater, want: os.ErrDeadlineExceeded},
		"reset later": {action: sim.ResetLater, want: sim.ErrReset},
		"reset now":   {action: sim.ResetNow, toldFirst: true, want: sim.ErrReset},
		"hashed anew": {action: sim.HashAgain},
		"kept alive":  {action: sim.ResetNow, keepAlive: 50 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1, false, whoIsThere)
			r.configure(passThrough(sim.PassThrough{Idle: time.Minute, OnIdle: c.action}), sim.Pool{})
			conn, _, _ := r.dial()
			r.Do(func() { conn.SetKeepAlive(c.keepAlive) })
			r.Advance(5 * time.Minute)
			if conn.PeerClosed() != c.toldFirst {
				t.Errorf("closed before its next packet: %v", conn.PeerClosed())
			}
			if _, _, err := r.get(conn, "/"); !errors.Is(err, c.want) || err != nil && causeOf(conn.Trace()) != sim.IdleTimeout {
				t.Errorf("got %v, because of %q", err, causeOf(conn.Trace()))
			}
		})
	}
}

func TestHealthFollowsThresholds(t *testing.T) {
	r := newRig(t, 1, true, whoIsThere)
	r.configure(passThrough(sim.PassThrough{}), sim.Pool{Check: tcpCheck()})
	expect := func(after time.Duration, want sim.Health) {
		t.Helper()
		if r.Advance(after); r.Health("pool")[0].Health != want {
			t.Fatalf("at %s it is %s, want %s", r.Now(), r.Health("pool")[0].Health, want)
		}
	}
	expect(0, sim.Healthy)
	r.Do(func() { r.nodes[0].SetDown(true) })
	expect(25*time.Second, sim.Healthy)
	expect(10*time.Second, sim.Unhealthy)
	if cause := causeOf(r.Health("pool")[0].Probe.Trace); cause != sim.MachineDown {
		t.Errorf("the probe failed because of %q", cause)
	}
	r.Do(func() { r.nodes[0].SetDown(false) })
	expect(10*time.Second, sim.Unhealthy)
	expect(10*time.Second, sim.Healthy)
}

func TestWithNoHealthyTarget(t *testing.T) {
	for _, failOpen := range []bool{true, false} {
		r := newRig(t, 1, false, whoIsThere)
		clientsOnly := sim.Rule{Name: "clients", Sources: []netip.Prefix{cidr("203.0.113.0/24")}}
		r.configure(passThrough(sim.PassThrough{}), sim.Pool{Check: tcpCheck(), FailOpen: failOpen}, onNodes(clientsOnly))
		_, trace, err := r.dial()
		if (err == nil) != failOpen || trace.FailedOpen != failOpen || !failOpen && causeOf(trace) != sim.NoHealthyTarget {
			t.Errorf("fail open %v: got %v, %+v", failOpen, err, trace)
		}
	}
}

func TestAFlowOutlivesItsRuleOnlyBehindAStatefulFirewall(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		r := newRig(t, 1, true, whoIsThere)
		open, shut := onNodes(sim.Rule{Name: "web", Ports: []sim.PortRange{sim.Port(nodePort)}}), onNodes()
		open.Stateless, shut.Stateless = stateless, stateless
		r.configure(passThrough(sim.PassThrough{}), sim.Pool{}, open)
		conn, _, _ := r.dial()
		r.configure(passThrough(sim.PassThrough{}), sim.Pool{}, shut)
		if _, _, err := r.get(conn, "/"); (err != nil) != stateless {
			t.Errorf("stateless %v: the open connection gives %v", stateless, err)
		}
		if _, trace, err := r.dial(); err == nil || causeOf(trace) != sim.NoRule {
			t.Errorf("stateless %v: a new connection gives %v, because of %q", stateless, err, causeOf(trace))
		}
	}
}

func TestDrainingEndsFlowsOnlyAfterItsDelay(t *testing.T) {
	r := newRig(t, 1, false, whoIsThere)
	pool := sim.Pool{Drain: time.Minute, ResetDrained: true}
	r.configure(passThrough(sim.PassThrough{}), pool)
	conn, _, _ := r.dial()
	pool.Targets = []sim.Target{}
	r.configure(passThrough(sim.PassThrough{}), pool)
	if _, _, err := r.get(conn, "/"); err != nil || r.Health("pool")[0].Health != sim.Draining {
		t.Fatalf("while draining: %v, %+v", err, r.Health("pool"))
	}
	r.Advance(time.Minute)
	if _, _, err := r.get(conn, "/"); !errors.Is(err, sim.ErrReset) ||
		causeOf(conn.Trace()) != sim.TargetRemoved || len(r.Health("pool")) > 0 {
		t.Fatalf("afterwards: %v, because of %q", err, causeOf(conn.Trace()))
	}
}

func TestUDPLeavesAnUnhealthyTarget(t *testing.T) {
	r := newRig(t, 1, true, whoIsThere)
	r.configure(passThrough(sim.PassThrough{}), sim.Pool{Check: tcpCheck()})
	socket := r.client.DialUDP(port80)
	ask := func() (pod string) {
		r.run(func() {
			reply, _ := socket.Exchange([]byte("?"), time.Second, nil)
			pod = string(reply)
		})
		return pod
	}
	first := ask()
	r.Do(func() { r.nodes[map[string]int{"pod-1": 0, "pod-2": 1}[first]].SetDown(true) })
	r.settle()
	if second := ask(); first == "" || second == "" || second == first {
		t.Errorf("the flow reached %q and then %q", first, second)
	}
}

func TestAnHTTPProxyRoutesByHostThenLongestPath(t *testing.T) {
	r := newRig(t, 1, false, whoIsThere)
	r.configure(sim.Listener{Proxy: &sim.Proxy{HTTP: &sim.HTTP{Hosts: []sim.HostRule{
		{Hosts: []string{"*"}, Pool: "any-host"},
		{Hosts: []string{"*.example.com"}, Paths: []sim.PathRule{{Path: "/a/*", Pool: "under-a"},
			{Path: "/a/b", Pool: "exact"}, {Path: "/a/b/*", Pool: "under-b"}}},
	}}}}, sim.Pool{})
	conn, _, _ := r.dial()
	for path, want := range map[string]string{
		"/": "pool", "/a": "pool", "/a/": "under-a", "/a/b": "exact", "/a/b?c": "exact", "/a/bc": "under-a", "/a/b/c": "under-b",
	} {
		status, _, err := r.get(conn, path)
		// Only the listener's own pool exists.
		if got := conn.Trace().Pool; err != nil || got != want || (status == 200) != (want == "pool") {
			t.Errorf("%s went to %q with status %d (%v), want %q", path, got, status, err, want)
		}
	}
}

func BenchmarkConnection(b *testing.B) {
	r := newRig(b, 1, false, whoIsThere)
	r.configure(passThrough(sim.PassThrough{}), sim.Pool{})
	for b.Loop() {
		conn, _, _ := r.dial()
		if _, _, err := r.get(conn, "/"); err != nil {
			b.Fatal(err)
		}
		r.Do(func() { _ = conn.Close() })
	}
}
