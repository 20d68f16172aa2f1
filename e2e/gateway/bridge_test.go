package gateway

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/netip"
	"time"

	"golang.org/x/net/websocket"
	"sigs.k8s.io/gateway-api/conformance/utils/roundtripper"

	"github.com/lbsim/lbsim/sim"
)

// pump joins a simulated connection to one that any goroutine can use, which it hands over.
// It runs in the network, until the connection ends.
func pump(n *sim.Network, c *sim.Conn, hand func(net.Conn)) {
	inner, outer := net.Pipe()
	// Nothing in the network may wait for a goroutine outside it.
	arrived := make(chan []byte, 4096)
	defer close(arrived)
	go hand(outer)
	go func() {
		for data := range arrived {
			_, _ = inner.Write(data)
		}
		_ = inner.Close()
	}()
	go func() {
		inside := func(f func()) {
			done := make(chan struct{})
			n.Do(func() { n.Go(func() { defer close(done); f() }) })
			<-done
		}
		defer inside(func() { _ = c.Close() })
		for buffer := make([]byte, 16<<10); ; {
			size, err := inner.Read(buffer)
			if err != nil {
				return
			}
			inside(func() { _, _ = c.Write(buffer[:size]) })
		}
	}()
	for buffer := make([]byte, 16<<10); ; {
		size, err := c.Read(buffer)
		if size > 0 {
			arrived <- bytes.Clone(buffer[:size])
		}
		if err != nil {
			return
		}
	}
}

// An outsider is the suite's client, on the simulated internet. No address that it is given is ever dialled for real.
type outsider struct {
	network *sim.Network
	host    *sim.Host
	roundtripper.DefaultRoundTripper
}

func (o *outsider) dial(ctx context.Context, _, address string) (net.Conn, error) {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	opened, failed := make(chan net.Conn, 1), make(chan error, 1)
	o.network.Do(func() {
		o.network.Go(func() {
			if c, err := o.host.Dial(to, 2*time.Second, nil); err != nil {
				failed <- err
			} else {
				pump(o.network, c, func(outer net.Conn) { opened <- outer })
			}
		})
	})
	select {
	case c := <-opened:
		return c, nil
	case err := <-failed:
		return nil, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// CaptureRoundTrip gives the suite's HTTP/2 client, which takes no dialler, a port on loopback that leads to the address.
func (o *outsider) CaptureRoundTrip(r roundtripper.Request) (*roundtripper.CapturedRequest, *roundtripper.CapturedResponse, error) {
	if r.Protocol != roundtripper.H2CPriorKnowledgeProtocol && r.Protocol != roundtripper.H2Protocol {
		return o.DefaultRoundTripper.CaptureRoundTrip(r)
	}
	address := r.URL.Host
	if r.URL.Port() == "" {
		address = net.JoinHostPort(address, map[string]string{"http": "80", "https": "443"}[r.URL.Scheme])
	}
	far, err := o.dial(r.T.Context(), "tcp", address)
	if err != nil {
		return nil, nil, err
	}
	door := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _, _ = door.Close(), far.Close() }()
	go func() {
		if near, err := door.Accept(); err == nil {
			go func() { _, _ = io.Copy(far, near) }()
			_, _ = io.Copy(near, far)
			_ = near.Close()
		}
	}()
	if r.Host == "" {
		r.Host = r.URL.Host
	}
	r.URL.Host = door.Addr().String()
	return o.DefaultRoundTripper.CaptureRoundTrip(r)
}

// Dial opens a WebSocket.
func (o *outsider) Dial(url, _, origin string) (*websocket.Conn, error) {
	config := must(websocket.NewConfig(url, origin))
	c, err := o.dial(context.Background(), "tcp", config.Location.Host)
	if err != nil {
		return nil, err
	}
	return websocket.NewClient(config, c)
}
