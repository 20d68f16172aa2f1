package grpc_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	"github.com/lbsim/lbsim/internal/support/certs"
	"github.com/lbsim/lbsim/sim"
	"github.com/lbsim/lbsim/sim/h2"
)

// join copies bytes between a simulated connection and a real one. It blocks the calling process.
func join(n *sim.Network, simulated *sim.Conn, socket net.Conn) {
	defer socket.Close()
	go func() {
		for written, buffer := make(chan error, 1), make([]byte, 32<<10); ; {
			size, err := socket.Read(buffer)
			n.Do(func() {
				n.Go(func() {
					_, failed := simulated.Write(buffer[:size])
					if written <- failed; err != nil {
						_ = simulated.Close()
					}
				})
			})
			if err != nil || <-written != nil {
				return
			}
		}
	}()
	_, _ = io.Copy(socket, simulated)
}

// balanced puts a simulated balancer, which ends TLS and probes by gRPC, in front of a real server. It returns a way in.
func balanced(t *testing.T, server string, alpn ...string) string {
	began, healthy := time.Now(), make(chan struct{}, 1)
	n := sim.NewNetwork(sim.Config{
		Clock: func() time.Duration { return time.Since(began) },
		OnHealth: func(_ string, target sim.TargetHealth) {
			if target.Health == sim.Healthy {
				healthy <- struct{}{}
			}
		},
	})
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(func() { stop(); n.Close() })
	front, target := netip.MustParseAddrPort("198.18.0.1:443"), netip.MustParseAddr("10.0.0.1")
	var client *sim.Host
	n.Do(func() {
		client = must(n.AddHost("client", netip.MustParseAddr("203.0.113.10"), sim.OnInternet))
		must(n.AddHost("server", target, sim.InRegion)).Listen(9000, func(c *sim.Conn) { join(n, c, must(net.Dial("tcp", server))) })
	})
	source := netip.MustParseAddr("10.0.9.9")
	n.Reconfigure(func() sim.Plan {
		proxy := &sim.Proxy{Certificates: []tls.Certificate{must(certs.New("api.example"))}, ALPN: alpn, HTTP: &sim.HTTP{}}
		return sim.Plan{
			Balancers: []sim.Balancer{{
				Name: "lb", Frontends: []sim.Frontend{{Address: front.Addr(), Sources: []netip.Addr{source}}},
				Listeners: []sim.Listener{{Protocol: sim.TCP, Ports: sim.Port(front.Port()), Pool: "pool", Proxy: proxy}},
			}},
			Pools: []sim.Pool{{
				Name: "pool", Targets: []sim.Target{{Address: target, Port: 9000}}, Version: sim.GRPC, Reuse: sim.Reuse{Idle: time.Minute},
				Check: &sim.HealthCheck{
					HTTP: true, Version: sim.GRPC, Path: h2.HealthPath, Probers: []sim.Prober{{Address: source}},
					Interval: time.Hour, Timeout: time.Minute, FirstPassAdmits: true,
				},
			}},
		}
	})
	go n.Run(ctx)
	select {
	case <-healthy:
	case <-patience(t).Done():
		t.Fatalf("the real server never passed the gRPC health check: %+v", n.Health("pool")[0].Probe)
	}
	return accept(t, func(socket net.Conn) {
		n.Do(func() { n.Go(func() { join(n, must(client.Dial(front, time.Minute, nil)), socket) }) })
	})
}

func TestRealPeersTalkThroughTheProxy(t *testing.T) {
	client := dial(t, balanced(t, realServer(t), h2.ALPN), trustingAll())
	for _, text := range []string{"hello", strings.Repeat("a", large), "again"} {
		var trailer metadata.MD
		reply, code := client.call(t, "/test.Echo/Say", text, grpc.Trailer(&trailer))
		if seen := strings.Join(trailer["client"], " "); reply != text || code != codes.OK || seen != "203.0.113.10" {
			t.Errorf("sent %d bytes, and got %d with %v; the server saw the client %q", len(text), len(reply), code, seen)
		}
	}
	if _, code := client.call(t, "/test.Echo/Say", "fail 5"); code != codes.NotFound {
		t.Errorf("an error came back as %v", code)
	}
}

// lbsim's own client gives up here too.
func TestRealClientNeedsALPN(t *testing.T) {
	if _, code := dial(t, balanced(t, realServer(t)), trustingAll()).call(t, "/test.Echo/Say", ""); code != codes.Unavailable {
		t.Errorf("got %v", code)
	}
}
