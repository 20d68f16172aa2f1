package traffic

import (
	"cmp"
	"errors"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/lbsim/lbsim/internal/support/readers"
	"github.com/lbsim/lbsim/sim"
	"github.com/lbsim/lbsim/sim/h2"
)

// A Client is one host that sends requests.
type Client struct {
	Host *sim.Host
	// Name is as steps write it, such as "an internet client".
	Name  string
	Place sim.Place
	// InCluster is true for a pod or a node.
	InCluster bool
	// Timeout is how long it waits for each request.
	Timeout time.Duration

	net     *sim.Network
	answers *rand.Rand // picks among DNS answers
	cookies map[string]string
	parsed  readers.Memo[response]
	// spare holds the emptied lists of traces that no batch has kept.
	spare []spareTrace
}

type spareTrace struct {
	hops []sim.Hop
	legs []sim.Leg
}

func (c *Client) newTrace(prefer netip.Addr) *sim.Trace {
	t := &sim.Trace{Prefer: prefer}
	if last := len(c.spare) - 1; last >= 0 {
		t.Hops, t.Legs, c.spare = c.spare[last].hops, c.spare[last].legs, c.spare[:last]
	}
	return t
}

// reuse takes a trace's lists. One with a fault stays whole, since its connection's next request may begin with that.
func (c *Client) reuse(t *sim.Trace) {
	if _, faulty := t.Fault(); !faulty {
		c.spare = append(c.spare, spareTrace{t.Hops[:0], t.Legs[:0]})
		t.Hops, t.Legs = nil, nil
	}
}

// NewClient returns a client on host.
func NewClient(net *sim.Network, host *sim.Host, seed uint64) *Client {
	name := fnv.New64a()
	name.Write(host.Address().AsSlice())
	return &Client{Host: host, Timeout: Timeout, net: net, answers: rand.New(rand.NewPCG(seed, name.Sum64())), cookies: map[string]string{}}
}

// Owns reports whether a is the client's own address, private or public.
func (c *Client) Owns(a netip.Addr) bool {
	all := c.Host.Addresses()
	return a == all[0] || a == all[len(all)-1]
}

func (c *Client) resolve(r *Request) (netip.AddrPort, bool) {
	if r.aim.via.IsValid() {
		return netip.AddrPortFrom(r.aim.via, r.Port), true
	}
	if answers := r.cache.resolve(c.net, r.Address); len(answers) > 0 {
		return netip.AddrPortFrom(answers[c.answers.IntN(len(answers))], r.Port), true
	}
	address, err := netip.ParseAddr(r.Address)
	return netip.AddrPortFrom(address, r.Port), err == nil
}

// Send makes one request on a new connection. It blocks the calling process.
func (c *Client) Send(r Request) *Result {
	began := c.net.Now()
	for redirects := 0; ; redirects++ {
		conn := &Connection{client: c, request: r, single: true}
		result := conn.Exchange()
		conn.Close()
		if result.Began = began; !r.goesOn(result, redirects) {
			return result
		}
	}
}

// goesOn turns r into the request that a result redirects to, if the client follows it there.
func (r *Request) goesOn(result *Result, followed int) bool {
	const mostRedirects = 10
	result.Redirected = followed > 0
	if !r.FollowRedirects || !r.follow(result.Response) {
		return false
	}
	if followed == mostRedirects {
		result.Outcome = Looped
	}
	return followed < mostRedirects
}

// follow turns r into the request that a redirect asks for, if resp is one.
func (r *Request) follow(resp *http.Response) bool {
	if resp == nil || resp.StatusCode/100 != 3 {
		return false
	}
	to, err := url.Parse(resp.Header.Get("Location"))
	if err != nil || to.String() == "" {
		return false
	}
	r.Path = to.RequestURI()
	if to.Host == "" {
		return true
	}
	kind := HTTP
	if r.Host, r.Port, r.TLS = to.Hostname(), 80, to.Scheme == "https"; r.TLS {
		kind, r.Port = HTTPS, 443
	}
	if r.Kind == HTTP || r.Kind == HTTPS {
		r.Kind = kind
	}
	port, _ := strconv.ParseUint(to.Port(), 10, 16)
	r.Port = cmp.Or(uint16(port), r.Port)
	return true
}

// outcomeOf names an error of the network, or returns otherwise for any other.
func outcomeOf(err error, otherwise Outcome) Outcome {
	var icmp *sim.ICMPError
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, sim.ErrTimedOut):
		return TimedOut
	case errors.Is(err, sim.ErrRefused):
		return Refused
	case errors.As(err, &icmp):
		return NoRoute
	case errors.Is(err, h2.ErrProtocol):
		return WrongAnswer
	case errors.Is(err, sim.ErrReset), errors.Is(err, h2.ErrStreamReset):
		return Reset
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return Closed
	}
	return otherwise
}
