package steps

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// Limits well above real use, so that a slip of the finger is refused rather than run for hours.
const (
	maxRequests  = 10_000_000
	maxPerSecond = 100_000
)

func trafficSteps() []*Definition {
	const (
		requests = `(?:(?P<protocol>HTTP|HTTPS|POST|HTTP/2|gRPC|WebSocket|TCP|UDP) )?requests?`
		kept     = `(?: over N(kept) kept-alive connections?)?`
		where    = `to {target} on {port}(?: for Q(url))?(?: with a body of N(size) bytes?)?(?: with the header Q(header))?` +
			`(?P<cookies> with cookies)?(?P<follow> following redirects)?`
	)
	return []*Definition{{
		Group: Traffic,
		Usage: `CLIENT sends N [KIND] requests to TARGET on PORT [for "host/path"] [with a body of N bytes] [with the header "Name: ` +
			`value"] [with cookies] [following redirects] [at N per second] [over N kept-alive connections]`,
		Meaning: "HTTP GET, 10 a second, unless said. One client address; each request is a new connection from a new source port " +
			"with a fresh DNS answer, and waits up to 60 seconds. HTTPS clients send SNI and do not verify the certificate. " +
			"HTTP/2 and gRPC requests share one connection unless said. They and WebSockets use TLS where the port needs it. " +
			"A body makes a GET a POST. " +
			"Without waiting, it goes on in the background until it has sent them all.",
		background: true,
		Example:    `an internet client sends 100 requests to service "web" on port 80`,
		pattern:    `{client} sends N(count) ` + requests + ` ` + where + `(?: at N(rate) per second)?` + kept,
		run: func(w *world.World, c Call) error {
			pace := traffic.Pace{Count: c.number("count", "the number of requests", 1, maxRequests), PerSecond: 10, KeptAlive: c.keptAlive()}
			if c.has("rate") {
				pace.PerSecond = c.rate()
			}
			to, request := c.request(w)
			if !c.wait {
				w.KeepSending(c.client(w), to, request, pace)
				return nil
			}
			_, err := w.Send(c.client(w), to, request, pace)
			return err
		},
	}, {
		Group: Traffic,
		Usage: `CLIENT keeps sending N [KIND] requests per second to TARGET on PORT [for "host/path"] ` +
			`[with a body of N bytes] [over N kept-alive connections]`,
		Meaning:    "In the background, until the next step that judges requests. The client keeps each DNS answer for its TTL.",
		Example:    `an internet client keeps sending 10 requests per second to service "web" on port 80`,
		pattern:    `{client} keeps sending N(rate) ` + requests + ` per second ` + where + kept,
		background: true,
		run: func(w *world.World, c Call) error {
			to, request := c.request(w)
			w.KeepSending(c.client(w), to, request, traffic.Pace{PerSecond: c.rate(), KeptAlive: c.keptAlive()})
			if !c.wait {
				return nil
			}
			// The traffic is flowing before whatever the next step does to it.
			return w.Pass(time.Second)
		},
	}, {
		Group: Traffic,
		Usage: `CLIENT sends a [KIND] request to TARGET on PORT [for "host/path"] just as the pod closes an idle connection`,
		Meaning: "Earlier requests, which are not counted, leave connections open. " +
			"This one is timed to reach the pod a moment after its keep-alive has run out.",
		Example: `an internet client sends a request to ingress "web" on port 80 just as the pod closes an idle connection`,
		pattern: `{client} sends an? ` + requests + ` ` + where + ` just as the pod closes an idle connection`,
		run: func(w *world.World, c Call) error {
			to, request := c.request(w)
			return w.Race(c.client(w), to, request)
		},
	}, {
		Group:   Traffic,
		Usage:   "the clients stop sending",
		Meaning: "Ends the background traffic without judging it. Traffic that has a count is sent to its end.",
		Example: "the clients stop sending",
		pattern: `the clients stop sending`,
		run:     func(w *world.World, _ Call) error { return w.FinishTraffic() },
	}, {
		Group:   Traffic,
		Usage:   `CLIENT opens a connection|a TLS connection|a UDP flow to TARGET on PORT [with keep-alives every N seconds]`,
		Meaning: "Kept open and silent. A UDP flow begins with one datagram, and keeps its source port.",
		Example: `an internet client opens a connection to service "web" on port 80`,
		pattern: `{client} opens a (?:(?P<tls>TLS )?connection|(?P<protocol>UDP) flow) ` + where + `(?: with keep-?alives every {duration})?`,
		run: func(w *world.World, c Call) error {
			to, request := c.request(w)
			if c.has("tls") {
				request.Kind = traffic.HTTPS
			}
			var keepAlive time.Duration
			if c.has("amount") {
				keepAlive = c.duration()
			}
			return w.Open(c.client(w), to, request, keepAlive)
		},
	}, {
		Group:   Traffic,
		Usage:   `CLIENT opens a WebSocket to TARGET on PORT [for "host/path"]`,
		Meaning: "It sends one message, and is then kept open and silent. The steps about the connection send another.",
		Example: `an internet client opens a WebSocket to ingress "web" on port 80`,
		pattern: `{client} opens a (?P<protocol>WebSocket) ` + where,
		run: func(w *world.World, c Call) error {
			to, request := c.request(w)
			return w.Open(c.client(w), to, request, 0)
		},
	}}
}

func (c Call) keptAlive() int { return c.numberOr(0, "kept", "the number of connections", 1, 10_000) }

func (c Call) rate() float64 {
	return c.decimal("rate", "the requests per second", 0.001, maxPerSecond)
}

// client reads {client}.
func (c Call) client(w *world.World) *traffic.Client {
	switch c.text("client") {
	case "pod":
		return must(w.PodClient(c.text("from")))
	case "node":
		return must(w.NodeClient(c.text("from")))
	case "a VPC client":
		return must(w.OutsideClient(sim.InRegion, c.address("from")))
	case "a VPC client in another region":
		return must(w.OutsideClient(sim.OtherRegion, c.address("from")))
	}
	return must(w.OutsideClient(sim.OnInternet, c.address("from")))
}

// request reads what is sent where, and returns the object that it is for.
func (c Call) request(w *world.World) (provider.Object, traffic.Request) {
	r := c.message(w)
	to, address := c.target(w, r.Port)
	r.Address, r.TLS = address, (r.Kind.Multiplexed() || r.Kind == traffic.WebSocket) && w.NeedsTLS(to, r.Port)
	r.ToProxy = r.Host == "" && cmp.Or(r.Path, "/") == "/" && w.FrontDoor(to).Via == ""
	return to, r
}

func (c Call) message(w *world.World) traffic.Request {
	r := traffic.Request{
		Kind: traffic.Kind(cmp.Or(c.text("protocol"), "HTTP")), Port: c.port(w), Cookies: c.has("cookies"), FollowRedirects: c.has("follow"),
	}
	if r.Kind == http.MethodPost {
		r.Kind, r.Method = traffic.HTTP, http.MethodPost
	}
	if r.BodySize = c.numberOr(0, "size", "the size of a body", 0, traffic.MaxBody); c.has("size") &&
		(r.Kind == traffic.TCP || r.Kind == traffic.UDP) {
		reject("a %s request is one line, and has no body", r.Kind)
	}
	if c.has("url") {
		host, path, _ := strings.Cut(c.text("url"), "/")
		r.Host, r.Path = host, "/"+path
		if _, err := url.ParseRequestURI(r.Path); err != nil || strings.Contains(r.Path, " ") ||
			strings.HasSuffix(host, ":") || !httpguts.ValidHostHeader(host) {
			reject(`%q is not a host and a path: write it as "www.example.com/cart" or "/cart"`, c.text("url"))
		}
	}
	if c.has("header") {
		name, value, found := strings.Cut(c.text("header"), ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			reject(`%q is not a header: write it as "Name: value"`, c.text("header"))
		}
		r.Header = http.Header{}
		r.Header.Set(name, strings.TrimSpace(value))
	}
	return r
}

// target reads {target}, and returns the object that it is and its address.
func (c Call) target(w *world.World, port uint16) (provider.Object, string) {
	kind, name := c.text("kind"), c.text("name")
	switch {
	case c.has("former"):
		to, address, ok := w.FormerAddress(kind, name)
		if !ok {
			reject("%s %q had no address before the last change", kind, name)
		}
		return to, address
	case kind == "node":
		return ownerOfNodePort(w, name, port), must(w.Fleet.Node(name)).Address.String()
	}
	e := c.object(w)
	return e.ID, e.Address()
}

func ownerOfNodePort(w *world.World, node string, port uint16) provider.Object {
	for _, e := range must(w.FrontDoors()) {
		if e.Service() != nil && slices.ContainsFunc(e.Service().Spec.Ports,
			func(p corev1.ServicePort) bool { return p.NodePort == int32(port) }) {
			return e.ID
		}
	}
	return provider.Object{Kind: "node", Name: node}
}
