package kubeproxy

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/sim"
)

// patience is how long the recorder waited for an answer, unless a case says otherwise.
const patience = 1400 * time.Millisecond

// An observation is how one exchange ended, in the recording's terms.
type observation struct {
	result, by, pod string
	// address is the peer that the pod saw, the source of an ICMP error, or that of a packet that left.
	address  netip.Addr
	portKept bool
}

func (o observation) String() string {
	text := strings.Join(strings.Fields(o.result+" "+o.by+" "+o.pod), " ")
	if o.address.IsValid() {
		text += " from " + o.address.String()
	}
	if o.portKept {
		text += " with its own port"
	}
	return text
}

// A flow is one socket.
type flow struct {
	entry
	from *sim.Host
	tcp  *sim.Conn
	udp  *sim.UDPConn
	net  *sim.Network
}

func (l *lab) open(e entry) *flow { return &flow{entry: e, from: l.source(e.SrcIP), net: l.net} }

func (f *flow) close() {
	if f.tcp != nil {
		_ = f.tcp.Close()
	}
}

// exchange sends one message, connecting first if need be.
func (f *flow) exchange(wait time.Duration) observation {
	trace := &sim.Trace{}
	reply, local, err := f.roundTrip(wait, trace)
	if err != nil {
		return f.failure(err, trace)
	}
	pod, text, _ := strings.Cut(strings.TrimSpace(reply), " ")
	peer, _ := netip.ParseAddrPort(text)
	return observation{result: "delivered", pod: pod, address: peer.Addr(), portKept: peer.Port() == local.Port()}
}

func (f *flow) roundTrip(wait time.Duration, trace *sim.Trace) (reply string, local netip.AddrPort, err error) {
	if f.Protocol == corev1.ProtocolUDP {
		if f.udp == nil {
			f.udp = f.from.DialUDP(f.target())
		}
		payload, err := f.udp.Exchange([]byte("?"), wait, trace)
		return string(payload), f.udp.Local(), err
	}
	if f.tcp != nil {
		f.tcp.Begin(trace)
	} else if f.tcp, err = f.from.Dial(f.target(), wait, trace); err != nil {
		return "", local, err
	}
	_ = f.tcp.SetDeadline(f.net.Time().Add(wait))
	if _, err = io.WriteString(f.tcp, "?\n"); err == nil {
		reply, err = bufio.NewReaderSize(f.tcp, 64).ReadString('\n')
	}
	return reply, f.tcp.Local(), err
}

func (f *flow) failure(err error, trace *sim.Trace) observation {
	var icmp *sim.ICMPError
	switch fault, _ := trace.Fault(); {
	case errors.As(err, &icmp) && icmp.Code == sim.PortUnreachable:
		return observation{result: "refused", by: "icmp-port-unreachable", address: icmp.From}
	case icmp != nil:
		return observation{result: "icmp-error", by: "icmp-host-unreachable", address: icmp.From}
	case errors.Is(err, sim.ErrRefused):
		return observation{result: "refused", by: "tcp-rst"}
	case errors.Is(err, sim.ErrReset):
		return observation{result: "reset", by: "tcp-rst"}
	case f.tcp != nil && errors.As(f.tcp.SoftError(), &icmp) && icmp.Code == sim.HostUnreachable:
		return observation{result: "local-error", by: "EHOSTUNREACH"}
	case fault.Cause == sim.NoRoute && fault.Dst == f.target():
		return observation{result: "forwarded-untranslated", address: fault.Src.Addr()}
	}
	return observation{result: "dropped"}
}

// once makes one exchange from a new port.
func (l *lab) once(e entry, wait time.Duration) observation {
	f := l.open(e)
	defer f.close()
	return f.exchange(wait)
}

// burst makes n exchanges, each from a new port, within 0.2 s.
func (l *lab) burst(e entry, n int, wait time.Duration) sample {
	seen := sample{}
	for range n {
		l.net.Go(func() { seen[l.once(e, wait)]++ })
		l.net.Sleep(200 * time.Millisecond / time.Duration(n))
	}
	for seen.size() < n {
		l.net.Sleep(10 * time.Millisecond)
	}
	return seen
}

// request makes the case's HTTP request. Such cases do not say how one was refused or lost.
func (l *lab) request() (outcome, error) {
	e := *l.Entry
	conn, err := l.source(e.SrcIP).Dial(e.target(), patience, nil)
	if errors.Is(err, sim.ErrRefused) {
		return outcome{Result: "refused"}, nil
	} else if err != nil {
		return outcome{Result: "dropped"}, nil
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(l.net.Time().Add(patience))
	req := &http.Request{Method: cmp.Or(e.Method, http.MethodGet)}
	_, _ = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: %v\r\nConnection: close\r\n\r\n", req.Method, cmp.Or(e.Path, "/"), e.target())
	resp, err := http.ReadResponse(bufio.NewReader(conn), req)
	if err != nil {
		return outcome{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	got := outcome{Result: "http", Status: resp.StatusCode, Body: string(body), Headers: map[string]string{}}
	for name := range resp.Header {
		got.Headers[name] = resp.Header.Get(name)
	}
	return got, err
}
