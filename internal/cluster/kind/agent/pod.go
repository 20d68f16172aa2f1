package agent

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http/httputil"
	"net/netip"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lbsim/lbsim/internal/kube/echo"
)

type pod struct {
	uid, host string
	node      *Stream
	name      atomic.Value
	behaviour atomic.Pointer[echo.Behaviour]
	// passed delivers when the node has passed a report on. It is closed when the node has gone.
	passed    chan struct{}
	reporting sync.Mutex

	sockets map[socketKey]io.Closer
	conns   sync.Map
}

type socketKey struct {
	udp  bool
	port uint16
}

// runPod serves on host until the node lets the pod go, or it has been terminated and its time is up.
func runPod(terminated context.Context, node *Stream, uid, host string) error {
	p := &pod{uid: uid, host: host, node: node, passed: make(chan struct{}, 1), sockets: map[socketKey]io.Closer{}}
	p.name.Store("")
	p.behaviour.Store(&echo.Behaviour{})
	orders := make(chan *App, 1)
	go p.listenToNode(orders)
	defer p.stop()
	p.report(Report{Kind: Started})

	var timeUp <-chan time.Time
	for signalled := terminated.Done(); ; {
		select {
		case <-signalled:
			signalled, timeUp = nil, time.After(p.behaviour.Load().KeepServing)
		case <-timeUp:
			return nil
		case app, ok := <-orders:
			if !ok {
				return nil
			}
			if err := p.obey(app); err != nil {
				return err
			}
			p.report(Report{Kind: Obeyed, Version: app.Version})
		}
	}
}

func (p *pod) listenToNode(orders chan *App) {
	defer close(orders)
	defer close(p.passed)
	for {
		m, err := p.node.Receive()
		switch {
		case err != nil:
			return
		case m.App == nil:
			p.passed <- struct{}{}
			continue
		}
		// Newer orders take the place of any that are still unread.
		select {
		case <-orders:
		default:
		}
		orders <- m.App
	}
}

func (p *pod) report(r Report) {
	p.reporting.Lock()
	defer p.reporting.Unlock()
	r.Pod, r.Name = p.uid, p.name.Load().(string)
	if p.node.Send(Message{Report: &r}) == nil {
		<-p.passed
	}
}

func (p *pod) obey(app *App) error {
	b, err := app.behaviour()
	if err != nil {
		return err
	}
	p.name.Store(app.Name)
	p.behaviour.Store(b)
	// On the node's network a port is its first taker's, so one that is in use is no error.
	for _, port := range app.TCP {
		_ = p.open(socketKey{port: port}, p.serve)
	}
	for _, port := range app.UDP {
		_ = p.open(socketKey{udp: true, port: port}, nil)
	}
	readiness := socketKey{port: ReadinessPort}
	if !b.Unready {
		_ = p.open(readiness, func(c net.Conn) { _ = c.Close() })
	} else if l := p.sockets[readiness]; l != nil {
		delete(p.sockets, readiness)
		return l.Close()
	}
	return nil
}

func (p *pod) open(key socketKey, serve func(net.Conn)) error {
	if p.sockets[key] != nil {
		return nil
	}
	address := net.JoinHostPort(p.host, strconv.Itoa(int(key.port)))
	if key.udp {
		conn, err := net.ListenPacket("udp4", address)
		if err == nil {
			p.sockets[key] = conn
			go p.respond(conn.(*net.UDPConn), key.port)
		}
		return err
	}
	// Go's default keep-alives would stop a balancer from ever finding a connection idle.
	l, err := (&net.ListenConfig{KeepAlive: -1}).Listen(context.Background(), "tcp4", address)
	if err != nil {
		return err
	}
	p.sockets[key] = l
	go func() {
		for {
			conn, err := l.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err == nil {
				go serve(conn)
			}
		}
	}()
	return nil
}

func about(conn net.Conn, kind ReportKind) Report {
	return Report{
		Kind: kind, Peer: plain(conn.RemoteAddr().(*net.TCPAddr).AddrPort()), Local: plain(conn.LocalAddr().(*net.TCPAddr).AddrPort()),
	}
}

func plain(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }

func (p *pod) serve(conn net.Conn) {
	p.conns.Store(conn, nil)
	defer p.conns.Delete(conn)
	server := echo.Server{
		Name: p.name.Load().(string), Behaviour: p.behaviour.Load,
		OnRequest: func(request echo.Request) {
			r := about(conn, Arrived)
			if r.ProxySource = request.ProxySource; request.HTTP != nil {
				// Without the body, only a broken writer could fail it.
				r.Head, _ = httputil.DumpRequest(request.HTTP, false)
			}
			p.report(r)
			if r.Kind, r.Mismatch = Mismatched, request.Mismatch; r.Mismatch != 0 {
				p.report(r)
			}
		},
		OnIdle: func() { p.report(about(conn, ClosedIdle)) },
		OnMismatch: func(m echo.Mismatch) {
			r := about(conn, Mismatched)
			r.Mismatch = m
			p.report(r)
		},
	}
	server.Serve(conn)
}

func (p *pod) respond(conn *net.UDPConn, port uint16) {
	server := echo.Server{OnRequest: func(r echo.Request) {
		p.report(Report{Kind: Arrived, UDP: true, Peer: r.Peer, Local: netip.AddrPortFrom(netip.IPv4Unspecified(), port)})
	}}
	buffer := make([]byte, 1<<16)
	for {
		n, peer, err := conn.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		_, _ = conn.WriteToUDPAddrPort(server.Datagram(plain(peer), buffer[:n]), peer)
	}
}

func (p *pod) stop() {
	for _, s := range p.sockets {
		_ = s.Close()
	}
	for conn := range p.conns.Range {
		p.report(about(conn.(net.Conn), CutOff))
		_ = conn.(net.Conn).Close()
	}
}
