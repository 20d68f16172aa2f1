package sim

import (
	"net/netip"
	"time"

	"github.com/lbsim/lbsim/sim/internal/loop"
	"github.com/lbsim/lbsim/sim/internal/tcp"
)

// A forwarded flow is pinned to one target of a pass-through balancer. A proxy
// that keeps the client's address uses one too, with no frontend, to get its answers.
type forwarded struct {
	life
	frontend *frontend
	settings *PassThrough
	lease    *lease
	// client is the flow as it arrives; onward is as it leaves source for exit.
	client, onward flow
	source, exit   *nic
	trace          *Trace
	// next is the sequence number that each side sends next, for resets in their names.
	next [2]tcp.Seq
	// header goes ahead of the client's bytes, until the target has acknowledged it.
	header    []byte
	headerEnd tcp.Seq
	// cut, if it has a Cause, is why the balancer has given the flow up.
	cut   Hop
	timer *loop.Timer
}

func (f *forwarded) expired(now time.Duration) bool {
	if !f.life.expired(now) {
		return false
	}
	f.release()
	return true
}

func (f *forwarded) release() {
	if f.lease != nil {
		f.lease.release()
	}
	if f.timer != nil {
		f.source.net.loop.Stop(f.timer)
	}
}

func (f *frontend) passThrough(l *Listener, p *packet) {
	n := f.balancer.net
	fw, ok := f.flows.get(p.key(), n.Now())
	if ok && fw.supersededBy(p) {
		fw.release()
		ok = false
	}
	switch {
	case ok && fw.cut.Cause != "":
		f.turnAway(p, fw.cut, fw.cut.Cause != IdleTimeout || fw.settings.OnIdle != DropLater)
	case ok:
		fw.noteChoice(p)
		fw.forward(p)
	case p.starts() || l.PassThrough.OnIdle == HashAgain && p.icmp == nil:
		if fw = f.open(l, p); fw != nil {
			fw.forward(p)
		}
	default:
		f.turnAway(p, Hop{Where: f.balancer.Name, Cause: NoConnection, format: "dropped: it knows no such flow"},
			l.PassThrough.OnIdle != DropLater)
	}
}

// supersededBy reports whether p must be balanced afresh. It also notices that the flow has idled out.
func (f *forwarded) supersededBy(p *packet) bool {
	idle := f.idledOut()
	if f.udp {
		return idle || !f.lease.target.keepsUDP()
	}
	return p.Opens() && (f.ended || f.cut.Cause != "" || p.End() != f.next[0]) || idle && f.settings.OnIdle == HashAgain
}

func (f *forwarded) idledOut() bool {
	n := f.source.net
	if f.cut.Cause == "" && f.settings.Idle > 0 && n.Now()-f.seen >= n.scaled(f.settings.Idle) {
		f.cut = Hop{
			Where:   f.frontend.balancer.Name,
			Cause:   IdleTimeout,
			Subject: f.settings.Idle.String(),
			format:  "forgot the connection after %s of silence",
		}
		f.release()
	}
	return f.cut.Cause == IdleTimeout
}

func (f *frontend) turnAway(p *packet, why Hop, reset bool) {
	f.balancer.net.drop(p, why)
	if reset {
		f.nic.host.send(p.refusal(), nil)
	}
}

// open chooses a target for p's flow, or drops p.
func (f *frontend) open(l *Listener, p *packet) *forwarded {
	n := f.balancer.net
	choice, refusal := f.balancer.choose(l.Pool, f.Zone, request{flow: p.flow, seq: p.Seq}, p.trace)
	if choice.target == nil {
		n.drop(p, refusal)
		return nil
	}
	t := choice.target
	fw := &forwarded{
		frontend: f, settings: l.PassThrough, client: p.flow, onward: p.flow, source: f.source(p.flow), exit: n.lookup(t.Address),
	}
	if !fw.settings.KeepDestination {
		fw.onward.dst = t.addressFor(p.dst.Port())
	}
	if fw.exit == nil {
		n.drop(p, Hop{Where: f.balancer.Name, Cause: NoRoute, Subject: t.name(), format: "dropped: nothing has the address of target %s"})
		return nil
	}
	if fw.settings.RewriteSource {
		fw.onward.src = fw.freeSource()
	}
	if p.Opens() {
		fw.header = proxyHeader(t.pool.ProxyProtocol, p.src, p.dst)
	}
	fw.lease = t.lease(fw.reset)
	fw.seen = n.Now()
	f.flows.put(fw.client.key(), fw, n.Now())
	fw.exit.returns.put(fw.onward.replyKey(), fw, n.Now())

	hop := choice.hop(&f.balancer.site)
	hop.Src, hop.Dst = fw.onward.src, fw.onward.dst
	if fw.settings.KeepDestination {
		hop.format += ", still addressed to the load balancer"
	}
	n.passed(p, hop)
	return fw
}

func (f *forwarded) freeSource() netip.AddrPort {
	var src netip.AddrPort
	for range ephemeralPorts {
		src = f.source.host.freePort(f.onward.dst, f.onward.protocol)
		reply := flow{f.onward.dst, src, f.onward.protocol}
		if old, taken := f.exit.returns.get(reply.key(), f.source.net.Now()); !taken || old.ended {
			break
		}
	}
	return src
}

// noteChoice tells the trace of a later request on the flow where it goes.
func (f *forwarded) noteChoice(p *packet) {
	if p.lead {
		t := f.lease.target
		p.trace.chose(&f.frontend.balancer.site, t.pool.Name, choice{target: t})
		f.source.net.passed(p, Hop{
			Where: f.frontend.balancer.Name, Src: f.onward.src, Dst: f.onward.dst, Subject: t.name(), format: "the flow is pinned to %s",
		})
	}
}

func (f *forwarded) note(p *packet, side int) {
	n := f.source.net
	f.observe(p, side == 1, n.Now())
	if p.trace != nil {
		f.trace = p.trace
	}
	if p.icmp == nil && (p.Flags.Has(tcp.SYN) || f.next[side] == 0 || p.End().Since(f.next[side]) > 0) {
		f.next[side] = p.End()
	}
	switch {
	case f.ended:
		f.release()
		f.trace = nil
	case f.settings.OnIdle == ResetNow && f.settings.Idle > 0 && f.answered && !f.udp:
		if f.timer == nil {
			f.timer = &loop.Timer{Task: loop.Func(func() {
				f.idledOut()
				f.reset(f.cut)
			})}
		}
		n.loop.Set(f.timer, n.scaled(f.settings.Idle))
	}
}

// forward sends a client's packet on to the target. A PROXY header takes the
// sequence numbers just before the client's first byte, so only the SYN moves.
func (f *forwarded) forward(p *packet) {
	f.note(p, 0)
	p.rewrite(f.onward)
	if f.header != nil && p.icmp == nil {
		if p.Opens() {
			f.headerEnd = p.End()
			p.Seq = p.Seq.Add(-len(f.header))
		} else if !p.Flags.Has(tcp.RST) {
			header := &packet{flow: f.onward, trace: p.trace}
			header.Segment = tcp.Segment{Seq: f.headerEnd.Add(-len(f.header)), Ack: p.Ack, Flags: tcp.ACK, Window: p.Window, Payload: f.header}
			f.source.host.send(header, f.exit)
		}
	}
	f.source.sendTo(f.exit, p)
}

// answer takes a target's packet back to the client.
func (f *forwarded) answer(p *packet) {
	n := f.source.net
	if f.frontend == nil {
		f.observe(p, true, n.Now())
		f.source.host.receive(p)
		return
	}
	if f.frontend.nic.frontend != f.frontend {
		n.drop(p, Hop{Where: "network", Cause: NoRoute, format: "dropped: the load balancer is gone"})
		return
	}
	if f.idledOut(); f.cut.Cause != "" {
		n.drop(p, f.cut)
		if f.settings.OnIdle != DropLater {
			f.source.host.send(p.refusal(), f.exit)
		}
		return
	}
	if f.header != nil && p.Flags.Has(tcp.ACK) {
		if p.Ack.Since(f.headerEnd) >= 0 {
			f.header = nil
		} else {
			p.Ack = f.headerEnd
		}
	}
	f.note(p, 1)
	p.rewrite(f.client.reversed())
	f.frontend.nic.send(p)
}

// reset ends a TCP flow with a RST to each side.
func (f *forwarded) reset(why Hop) {
	if f.udp {
		return
	}
	why.Where = f.frontend.balancer.Name
	f.cut, f.life.reset, f.ended = why, true, true
	f.seen = f.source.net.Now()
	f.release()
	f.source.net.record(f.trace, why)
	toClient := &packet{flow: f.client.reversed(), Segment: tcp.Segment{Seq: f.next[1], Ack: f.next[0], Flags: tcp.RST | tcp.ACK}}
	toTarget := &packet{flow: f.onward, Segment: tcp.Segment{Seq: f.next[0], Flags: tcp.RST}}
	f.frontend.nic.host.send(toClient, nil)
	f.source.host.send(toTarget, f.exit)
}
