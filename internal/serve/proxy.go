package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/lbsim/lbsim/internal/report"
	"github.com/lbsim/lbsim/internal/serve/endpoint"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/sim"
)

const proxyEvent world.EventKind = "proxy"

// A proxy is an HTTP proxy whose only way out is the simulated network: it
// neither dials a real address nor asks a real resolver.
type proxy struct {
	world         *world.World
	internet, vpc *sim.Host
	// connectWait is on the real clock, as TCP's own timers are at any speed.
	connectWait time.Duration
	// lookups takes a hostname's addresses in turn.
	lookups atomic.Uint32
	// bound is the real address that it listens on.
	bound netip.Addr
}

func newProxy(w *world.World) (*proxy, error) {
	internet, err := w.OutsideClient(sim.OnInternet, netip.Addr{})
	if err != nil {
		return nil, err
	}
	vpc, err := w.OutsideClient(sim.InRegion, netip.Addr{})
	if err != nil {
		return nil, err
	}
	return &proxy{world: w, internet: internet.Host, vpc: vpc.Host, connectWait: max(w.Scaled(10*time.Second), 2*time.Second)}, nil
}

func (p *proxy) serve(l net.Listener) (stop func() error) {
	p.bound = endpoint.BoundTo(l)
	server := &http.Server{Handler: p, ReadTimeout: endpoint.Patience, MaxHeaderBytes: 128 << 10, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(l) }() // it ends only with stop
	return server.Close
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case endpoint.RefuseCrossSite(w, r):
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.Scheme == "http" && r.URL.Host != "":
		p.forward(w, r)
	// In a request that is to be forwarded, Host names a simulated address. Only here does it name this server.
	case endpoint.RefuseForeignHost(w, r, p.bound):
	default:
		http.Error(w, "lbsim: this port is a proxy into the simulated network: use it as curl -x http://"+
			r.Host+" http://ADDRESS/", http.StatusBadRequest)
	}
}

func (p *proxy) forward(w http.ResponseWriter, r *http.Request) {
	const answerWait = 5 * time.Minute
	target, trace := net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), "80")), &sim.Trace{}
	(&httputil.ReverseProxy{
		// The proxy stands for the client itself, so it neither adds to the request nor cleans it.
		Rewrite: func(pr *httputil.ProxyRequest) {
			pr.Out.URL.RawQuery = pr.In.URL.RawQuery
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				if values, ok := pr.In.Header[name]; ok {
					pr.Out.Header[name] = values
				}
			}
		},
		Transport: &http.Transport{
			DialContext: func(context.Context, string, string) (net.Conn, error) {
				conn, err := p.dial(target, trace)
				if err != nil {
					return nil, err
				}
				return conn, nil
			},
			DisableKeepAlives: true, DisableCompression: true, ResponseHeaderTimeout: answerWait,
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { p.explain(w, target, trace, err) },
		ErrorLog:     log.New(io.Discard, "", 0),
	}).ServeHTTP(w, r)
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	trace := &sim.Trace{}
	far, err := p.dial(r.Host, trace)
	if err != nil {
		p.explain(w, r.Host, trace, err)
		return
	}
	defer func() { _ = far.Close() }()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	hangUp := func() { _ = near.Close() }
	defer hangUp()
	defer context.AfterFunc(p.world.Context(), hangUp)()
	if _, err := io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	go func() {
		if _, err := io.Copy(far, buffered.Reader); err != nil {
			_ = far.Close()
		} else {
			far.closeWrite()
		}
	}()
	_, _ = io.Copy(near, far) // however it ends, the client sees its connection close
}

// dial connects from the internet, or from the VPC if only that can reach the target.
func (p *proxy) dial(target string, trace *sim.Trace) (*bridge, error) {
	host, portText, err := net.SplitHostPort(target)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 {
		return nil, errors.New("give a host and a port from 1 to 65535")
	}
	network := p.world.Network
	var conn *sim.Conn
	if closed := inside(p.world.Context(), network, func() {
		var to netip.Addr
		if to, err = p.resolve(host); err != nil {
			return
		}
		from := p.internet
		if to.IsPrivate() || isInternal(network.Plan(), to) {
			from = p.vpc
		}
		conn, err = from.Dial(netip.AddrPortFrom(to, uint16(port)), p.connectWait, trace)
	}); closed != nil {
		return nil, closed
	}
	if err != nil {
		return nil, err
	}
	return newBridge(p.world.Context(), network, conn), nil
}

func (p *proxy) resolve(host string) (netip.Addr, error) {
	if answers := p.world.Network.Resolve(host); len(answers) > 0 {
		return answers[p.lookups.Add(1)%uint32(len(answers))], nil
	}
	address, err := netip.ParseAddr(host)
	if err != nil {
		return address, errors.New("no load balancer has that name yet, and this proxy leads only into the simulated network")
	}
	if !address.Is4() || !address.IsGlobalUnicast() {
		return address, errors.New("this proxy leads only into the simulated network, which has no such address")
	}
	return address, nil
}

func isInternal(plan sim.Plan, address netip.Addr) bool {
	return slices.ContainsFunc(plan.Balancers, func(b sim.Balancer) bool {
		return slices.ContainsFunc(b.Frontends, func(f sim.Frontend) bool { return f.Address == address && f.Reach != sim.Internet })
	})
}

// explain answers for a connection that failed, with the way that its first packet took.
func (p *proxy) explain(w http.ResponseWriter, target string, trace *sim.Trace, err error) {
	// RFC 9209: Proxy-Status tells the proxy's own errors from a balancer's.
	status, kind, what := http.StatusBadGateway, "destination_unavailable", err.Error()
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, sim.ErrTimedOut) {
		status, kind, what = http.StatusGatewayTimeout, "connection_timeout", "the connection timed out"
	}
	var way []string
	p.world.Network.Do(func() {
		way = report.Palette(false).Path(trace)
		if hop, ok := trace.Fault(); ok {
			what += " (" + hop.Where + ": " + hop.What() + ")"
		}
	})
	p.world.Log(proxyEvent, target, what, true)
	w.Header().Set("Proxy-Status", "lbsim; error="+kind)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "lbsim: %s\n%s", prose.Line(target+": "+what), report.Indent("  ", way))
}
