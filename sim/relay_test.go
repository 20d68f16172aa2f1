package sim

import (
	"errors"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// A scriptedKernel stands in for a real machine.
type scriptedKernel struct {
	t    *testing.T
	node *Node
	act  func(k *scriptedKernel, p *packet, id uint16)
}

func (k *scriptedKernel) Own([]netip.Addr) {}

func (k *scriptedKernel) Inject(data []byte, _ bool) {
	p, id, err := decode(slices.Clone(data))
	if err != nil {
		k.t.Error(err)
		return
	}
	k.node.net.After(time.Millisecond, func() { k.act(k, p, id) })
}

func (k *scriptedKernel) emit(p *packet, id uint16) {
	if err := k.node.Emit(bytesOf(k.t, p, id), false); err != nil {
		k.t.Error(err)
	}
}

// deliver hands p to the pod, masqueraded, and returns it as the pod sees it.
func (k *scriptedKernel) deliver(p packet, id uint16) flow {
	p.src, p.dst = netip.MustParseAddrPort("10.240.1.1:5555"), netip.MustParseAddrPort("10.240.1.2:8080")
	if err := k.node.Delivered(bytesOf(k.t, &p, id)); err != nil {
		k.t.Error(err)
	}
	return p.flow
}

func TestRealNodeIsReadOffItsPackets(t *testing.T) {
	tests := map[string]struct {
		act     func(k *scriptedKernel, p *packet, id uint16)
		err     error
		cause   Cause
		where   string
		arrives bool
	}{
		"a pod answers": {arrives: true, act: func(k *scriptedKernel, p *packet, id uint16) {
			seen := k.deliver(*p, id)
			k.node.TraceOf(UDP, seen.src, netip.AddrPortFrom(netip.IPv4Unspecified(), seen.dst.Port())).Arrival = &Arrival{Pod: "web-1"}
			k.emit(p.answer(), 0)
		}},
		"silence": {err: os.ErrDeadlineExceeded, cause: DroppedInNode, where: "node-1", act: func(*scriptedKernel, *packet, uint16) {}},
		"the node refuses": {err: ErrRefused, cause: ClosedPort, where: "node-1", act: func(k *scriptedKernel, p *packet, _ uint16) {
			k.emit(p.refusal(), 0)
		}},
		"the pod refuses": {err: ErrRefused, cause: ClosedPort, where: "web-1", act: func(k *scriptedKernel, p *packet, id uint16) {
			k.deliver(*p, id)
			k.emit(p.refusal(), 0)
		}},
		"no rule takes it": {err: os.ErrDeadlineExceeded, cause: NoRoute, where: "node-1", act: (*scriptedKernel).emit},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			n := NewNetwork(Config{})
			defer n.Close()
			trace, err := &Trace{}, errors.New("the exchange did not end")
			n.Do(func() {
				node := n.AddNode(NodeConfig{Name: "node-1", Address: netip.MustParseAddr("10.0.0.4"), Pods: netip.MustParsePrefix("10.240.1.0/24")})
				node.SetRelay(&scriptedKernel{t, node, test.act})
				node.AddPod("web-1", netip.MustParseAddr("10.240.1.2"))
				client, _ := n.AddHost("client", netip.MustParseAddr("10.0.200.5"), InRegion)
				n.Go(func() {
					_, err = client.DialUDP(netip.MustParseAddrPort("10.0.0.4:30053")).Exchange([]byte("hello"), 2*time.Second, trace)
				})
			})
			n.Advance(3 * time.Second)

			fault, _ := trace.Fault()
			if !errors.Is(err, test.err) || fault.Cause != test.cause || fault.Where != test.where || (trace.Arrival != nil) != test.arrives {
				t.Errorf("got error %v, fault %+v and arrival %+v", err, fault, trace.Arrival)
			}
			if !slices.ContainsFunc(trace.Hops, func(h Hop) bool { return strings.Contains(h.What(), "enters the real node") }) {
				t.Errorf("the trace does not say where the real node begins: %+v", trace.Hops)
			}
		})
	}
}

// FuzzNodeAnswer has a node answer a SYN and a datagram with damaged packets. Both clients must still come to an end.
func FuzzNodeAnswer(f *testing.F) {
	for at := range uint8(12) {
		f.Add(at%4 == 1, at%3 == 1, 4*at, []byte{at})
	}
	f.Fuzz(func(t *testing.T, refuse, toPod bool, at uint8, damage []byte) {
		n := NewNetwork(Config{})
		defer n.Close()
		answers, ended := 0, 0
		act := func(k *scriptedKernel, p *packet, id uint16) {
			reply := &packet{flow: p.reversed()}
			if reply.Flags, reply.Ack = tcp.SYN|tcp.ACK, p.Seq+1; refuse {
				reply = p.refusal()
			}
			// Two ends that each answer what they did not expect would never stop.
			if answers++; answers > 50 {
				return
			}
			data := bytesOf(t, reply, id)
			copy(data[int(at)%len(data):], damage)
			_, _, malformed := decode(slices.Clone(data))
			if toPod {
				_ = k.node.Delivered(slices.Clone(data))
			}
			if err := k.node.Emit(data, toPod); (err == nil) != (malformed == nil) {
				t.Errorf("Emit says %v of a packet that decodes with %v", err, malformed)
			}
		}
		n.Do(func() {
			node := n.AddNode(NodeConfig{Name: "node-1", Address: netip.MustParseAddr("10.0.0.4"), Pods: netip.MustParsePrefix("10.240.1.0/24")})
			node.SetRelay(&scriptedKernel{t, node, act})
			node.AddPod("web-1", netip.MustParseAddr("10.240.1.2"))
			client, _ := n.AddHost("client", netip.MustParseAddr("10.0.200.5"), InRegion)
			port := netip.MustParseAddrPort("10.0.0.4:30080")
			n.Go(func() {
				_, _ = client.DialUDP(port).Exchange([]byte("hello"), 2*time.Second, &Trace{})
				ended++
			})
			n.Go(func() {
				if c, err := client.Dial(port, 2*time.Second, &Trace{}); err == nil {
					c.Close()
				}
				ended++
			})
		})
		if n.Advance(3 * time.Second); ended != 2 {
			t.Errorf("%d of 2 clients came to an end", ended)
		}
	})
}
