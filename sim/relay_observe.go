package sim

import (
	"bytes"
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/pires/go-proxyproto"

	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// What a real node does with a packet is read off what comes out of it. The
// Service rules, which follow the API, only put a name to a fault that has been seen.

// silence is how long a node may hold a packet before that counts as a drop. It ends before TCP sends a SYN again.
const silence = 900 * time.Millisecond

func (nd *Node) podName(a netip.Addr) string {
	if pod := nd.pods.get(a); pod != nil {
		return pod.name
	}
	return cmp.Or(nd.departed[a], a.String())
}

// passedOn records that a packet came out again as p, to the pod of that name or else to the network.
func (r *edge) passedOn(in *injected, p *packet, pod string) {
	in.visit.passed = true
	hop := Hop{Where: r.node.config.Name, Subject: pod, format: "the real kernel routes it"}
	if p.dst != in.flow.dst {
		hop.format = "the real kernel translates it"
	}
	if p.src.Addr() != in.flow.src.Addr() {
		hop.format += ", masqueraded"
	}
	if pod != "" {
		hop.format += ", and delivers it to %s"
	}
	r.node.net.moved(p, hop)
}

// awaitSign records a drop if nothing comes of p.
func (r *edge) awaitSign(p packet, v *visit) {
	nd, heard := r.node, v.heard
	nd.net.After(silence, func() {
		if v.heard != heard {
			return
		}
		hop := Hop{Where: nd.config.Name, Cause: DroppedInNode, format: "dropped: nothing came out of the real node"}
		if p.origin == fromWire && p.src.Addr() == nd.config.Address {
			hop.Cause, hop.format = Hairpin, "dropped: the source is the node's own address"
		} else if verdict := nd.judge(&p); verdict.refusal.Cause != "" && !verdict.reject && p.starts() {
			hop = verdict.refusal
		}
		r.fault(p.trace, p.flow, hop)
	})
}

func (r *edge) fault(t *Trace, f flow, hop Hop) {
	hop.Src, hop.Dst = f.src, f.dst
	r.node.net.record(t, hop)
}

// readAnswer records the fault, if any, in a packet that the node or one of its pods has made.
func (r *edge) readAnswer(v *visit, p *packet) {
	nd := r.node
	refused := p.icmp != nil && p.icmp.Code == PortUnreachable || p.Flags.Has(tcp.RST) && p.Flags.Has(tcp.ACK) && p.Seq == 0
	closed := func(where string, f flow) {
		r.fault(v.trace, f, Hop{
			Where: where, Cause: ClosedPort, Subject: strconv.Itoa(int(f.dst.Port())), format: "refused: nothing listens on port %s",
		})
	}
	switch {
	case refused && v.pod.IsValid():
		closed(nd.podName(v.pod.Addr()), flow{v.entered.src, v.pod, p.protocol})
	case refused:
		if verdict := nd.judge(&packet{flow: v.entered}); verdict.reject && p.icmp != nil {
			r.fault(v.trace, v.entered, verdict.refusal)
		} else {
			closed(nd.config.Name, v.entered)
		}
	case p.icmp != nil:
		r.fault(v.trace, v.entered, Hop{Where: nd.config.Name, Cause: NoSuchPod, format: "dropped: no pod has the address that it is sent to"})
	case p.Flags.Has(tcp.RST) && v.heard == 1:
		r.fault(v.trace, v.entered, Hop{Where: nd.config.Name, Cause: NoConnection, format: "reset: it has no such connection"})
	case !v.passed:
		r.readHealth(v, p.Payload)
	}
}

// readHealth explains an error status from one of kube-proxy's own ports.
func (r *edge) readHealth(v *visit, response []byte) {
	const tlsHandshakeRecord = 0x16
	nd, port := r.node, v.entered.dst.Port()
	if port != kubeProxyHealthPort && nd.rules.healthPorts[port] == nil || len(v.opening) == 0 {
		return
	}
	c := &Conn{host: nd.host, name: nd.config.Name, out: v.entered.reversed(), trace: v.trace}
	unavailable, bad := bytes.HasPrefix(response, []byte("HTTP/1.1 503 ")), bytes.HasPrefix(response, []byte("HTTP/1.1 400 "))
	switch {
	case unavailable && port == kubeProxyHealthPort:
		nd.answerProxyHealth(c, &http.Request{URL: &url.URL{Path: "/healthz"}})
	case unavailable:
		nd.answerServiceHealth(c, nil)
	case bad && v.opening[0] == tlsHandshakeRecord:
		c.Fault(UnexpectedTLS, "400: a TLS handshake came to a port that speaks plain HTTP")
	case bad && (bytes.HasPrefix(v.opening, proxyproto.SIGV2) || bytes.HasPrefix(v.opening, []byte("PROXY "))):
		c.Fault(UnexpectedProxyHeader, "400: a PROXY header came to a port that expects none")
	}
}
