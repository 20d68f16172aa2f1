package behaviour

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
)

// A Request is sent to both sides.
type Request struct {
	Message
	// Doors are the front doors that may serve it. On each side it goes to those that are there and name its host most closely.
	Doors []provider.Object
	// Edge says how it departs from a route's plain request. It is "" for that one.
	Edge Topic
	// Range, if valid, is the one that its client stands for.
	Range netip.Prefix
	// Count is how often it is sent.
	Count int
}

// A Message is what is sent, and from where. Host and Path are empty for a whole port.
type Message struct {
	Client
	Kind               traffic.Kind
	Port               uint16
	Host, Path, Header string
	// Method is GET if it is empty, or POST with a body.
	Method string
	Body   int
	// Delay is how long the application is asked to take.
	Delay time.Duration
}

// Describe leaves out the client.
func (m Message) Describe() string {
	if m.Kind != traffic.HTTP && m.Kind != traffic.HTTPS {
		return strings.TrimSuffix(fmt.Sprintf("%s to port %d for %s", m.Kind, m.Port, m.Host+m.Path), " for ")
	}
	method, scheme, port := "GET", strings.ToLower(string(m.Kind)), fmt.Sprint(":", m.Port)
	if m.Body > 0 {
		method = "POST"
	}
	if m.Kind == traffic.HTTP && m.Port == 80 || m.Kind == traffic.HTTPS && m.Port == 443 {
		port = ""
	}
	text := fmt.Sprintf("%s %s://%s%s%s", cmp.Or(m.Method, method), scheme, cmp.Or(m.Host, ownAddress), port, cmp.Or(m.Path, "/"))
	if m.Header != "" {
		text += fmt.Sprintf(" with the header %q", m.Header)
	}
	if m.Body > 1 {
		text += fmt.Sprintf(" with a body of %d bytes", m.Body)
	}
	if m.Delay > 0 {
		text += fmt.Sprintf(", which takes %.0f seconds to answer", m.Delay.Seconds())
	}
	return text
}

// ownAddress stands for a load balancer's, which differs between worlds.
const ownAddress = "ADDRESS"

const (
	// plainCount shows a route that fails now and then, and sharedCount the weights of one with several backends.
	plainCount, sharedCount = 6, 100
	// mostBodies bounds the front doors that get a large body for one pair of limits.
	mostBodies = 10
	// longestDelay bounds the virtual time of a comparison.
	longestDelay = 15 * time.Minute
	strangeHost  = "unknown.invalid"
)

type deriver struct {
	requests []Request
	index    map[string]int
	// limited holds the limits that have been tried on each front door.
	limited map[string]bool
	// bodies counts the large ones by the limits that they tell apart.
	bodies map[string]int
	blocks []netip.Prefix
	// methods are tried on every rule.
	methods []string
	// beyond says what could not be tried.
	beyond []Untried
}

// Untried is a limit that differs, and that no request of lbsim's can reach.
type Untried struct {
	Door provider.Object
	What string
}

// Derive returns the requests that tell two surfaces apart, each route's plain one ahead of its edges.
func Derive(old, new Surface) ([]Request, []Untried) {
	d := &deriver{index: map[string]int{}, limited: map[string]bool{}, bodies: map[string]int{}, blocks: differing(old.blocks, new.blocks)}
	if named := slices.Concat(old.methods, new.methods); len(named) > 0 {
		d.methods = slices.Compact(slices.Sorted(slices.Values(append(named, http.MethodDelete))))
	}
	for _, sides := range [][2]Surface{{old, new}, {new, old}} {
		own, other := indexOf(sides[0]), indexOf(sides[1])
		for _, o := range sides[0].offers {
			peers := other.peersOf(o, own)
			doors := []provider.Object{o.door}
			for _, peer := range slices.Concat(own.byHost[host(o.Route)], peers) {
				if !slices.Contains(doors, peer.door) {
					doors = append(doors, peer.door)
				}
			}
			// Where a rule is served with TLS too, its plain port may only redirect.
			o.secondary = o.Rule != nil && o.kind == traffic.HTTP && slices.ContainsFunc(own.byDoor[o.door], func(twin offer) bool {
				return twin.kind == traffic.HTTPS && twin.Sample == o.Sample
			})
			d.derive(o, closest(o, peers), doors)
		}
	}
	return d.requests, d.beyond
}

// differing returns what only one of two lists has.
func differing[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Concat(a, b), func(item T) bool { return slices.Contains(a, item) && slices.Contains(b, item) })
}

type surfaceIndex struct {
	Surface
	byDoor map[provider.Object][]offer
	// byHost lacks the routes that name none.
	byHost map[string][]offer
}

func indexOf(s Surface) surfaceIndex {
	x := surfaceIndex{s, map[provider.Object][]offer{}, map[string][]offer{}}
	for _, o := range s.offers {
		if x.byDoor[o.door] = append(x.byDoor[o.door], o); host(o.Route) != "" {
			x.byHost[host(o.Route)] = append(x.byHost[host(o.Route)], o)
		}
	}
	return x
}

// peersOf returns the offers that stand here for one on the other side: those for its host, or else
// those of the same front door, or else those of a door that only this side has and that leads to the same pods.
func (x surfaceIndex) peersOf(o offer, there surfaceIndex) []offer {
	where := func(is func(offer) bool) (found []offer) {
		for _, other := range x.offers {
			if is(other) {
				found = append(found, other)
			}
		}
		return found
	}
	if host(o.Route) != "" {
		if exact := x.byHost[host(o.Route)]; exact != nil {
			return exact
		} else if wild := where(func(other offer) bool { return closeness(other.Route, o.Sample.Host) > 0 }); wild != nil {
			return wild
		}
	}
	if same := x.byDoor[o.door]; same != nil {
		return same
	}
	return where(func(other offer) bool {
		return there.byDoor[other.door] == nil &&
			(overlap(o.workloads, other.workloads) || overlap(o.services, other.services) || overlap(o.selectors, other.selectors))
	})
}

func (d *deriver) add(r Request) {
	// A request with no host means something else at each front door.
	key := fmt.Sprint(r.Client.String(), r.Kind, r.Port, r.Host, r.Path, r.Header, r.Method, r.Body, r.Delay)
	if r.Host == "" || r.Edge == UnknownHost {
		key += fmt.Sprint(slices.SortedFunc(slices.Values(r.Doors), func(a, b provider.Object) int {
			return cmp.Compare(a.String(), b.String())
		}))
	}
	at, seen := d.index[key]
	if !seen {
		d.index[key], d.requests = len(d.requests), append(d.requests, r)
		return
	}
	known := &d.requests[at]
	if known.Count = max(known.Count, r.Count); r.Edge == "" {
		known.Edge = ""
	}
	for _, door := range r.Doors {
		if !slices.Contains(known.Doors, door) {
			known.Doors = append(slices.Clip(known.Doors), door)
		}
	}
}

func (d *deriver) derive(o offer, peers []offer, doors []provider.Object) {
	var audiences []audience
	for _, peer := range peers {
		same := func(a audience) bool {
			return a.internal == peer.internal && slices.Equal(a.sources, peer.sources) && slices.Equal(a.denied, peer.denied)
		}
		if !slices.ContainsFunc(audiences, same) {
			audiences = append(audiences, peer.audience)
		}
	}
	clients := castFor(o.audience, audiences, d.blocks)
	plain := Request{Doors: doors, Count: plainCount}
	plain.Message = Message{Client: clients.welcome, Kind: o.kind, Port: o.Port, Host: o.Sample.Host, Path: o.Sample.Path, Header: o.Header}
	if o.Post {
		plain.Body = 1
	}
	if len(o.services) > 1 {
		plain.Count = sharedCount
	}
	d.add(plain)
	vary := func(edge Topic, change func(*Request)) {
		r := plain
		r.Edge, r.Count = edge, 1
		change(&r)
		d.add(r)
	}
	for _, c := range clients.others {
		vary(Clients, func(r *Request) { r.Client, r.Range = c.Client, c.within })
	}
	if o.kind != traffic.HTTP && o.kind != traffic.HTTPS {
		return
	}
	if o.Answer == 0 && !o.secondary && len(peers) > 0 {
		d.tryLimits(o, peers, vary)
	}
	if o.Rule == nil {
		return
	}
	for _, e := range edgesOf(o.Sample.Path) {
		vary(e.topic, func(r *Request) { r.Path = e.path })
		// A list on one path must not be got round by another spelling of it.
		if clients.unwelcome != nil {
			vary(e.topic, func(r *Request) { r.Path, r.Client = e.path, *clients.unwelcome })
		}
	}
	for _, method := range d.methods {
		if method != http.MethodGet || o.Post {
			vary(Method, func(r *Request) { r.Method, r.Body = method, 0 })
		}
	}
	if o.kind == traffic.HTTPS {
		vary(PlainHTTP, func(r *Request) { r.Kind, r.Port = traffic.HTTP, 80 })
	}
	if host(o.Route) != "" {
		vary(UnknownHost, func(r *Request) { r.Host, r.Path, r.Header, r.Body = strangeHost, "/", "", 0 })
	}
	if strings.HasPrefix(host(o.Route), "*.") {
		vary(Subdomain, func(r *Request) { r.Host = "deeper." + r.Host })
	}
}

type edge struct {
	topic Topic
	path  string
}

// edgesOf returns the spellings of a path on which proxies are known to disagree.
func edgesOf(url string) []edge {
	path, query, hasQuery := strings.Cut(cmp.Or(url, "/"), "?")
	bare := strings.TrimSuffix(path, "/")
	edges := []edge{{OtherPath, bare + "/lbsim"}, {OtherPath, "/"}, {OtherPath, "/lbsim"},
		{DotsAndSlashes, "/lbsim/.." + path}, {DotsAndSlashes, "/" + path}}
	if bare != "" {
		otherCase := strings.ToUpper(path)
		if otherCase == path {
			otherCase = strings.ToLower(path)
		}
		edges = append([]edge{{TrailingSlash, bare}, {TrailingSlash, bare + "/"}, {LetterCase, otherCase}, {LongerWord, bare + "s"}}, edges...)
	}
	if !hasQuery {
		return append(edges, edge{Query, path + "?lbsim=1"})
	}
	for i := range edges {
		edges[i].path += "?" + query
	}
	return edges
}

// tryLimits goes just over each that only one side has.
func (d *deriver) tryLimits(o offer, peers []offer, vary func(Topic, func(*Request))) {
	first := func(limit string) bool {
		key := fmt.Sprint(o.door, o.Backends, limit)
		defer func() { d.limited[key] = true }()
		return !d.limited[key]
	}
	var bodies []int64
	var waits []time.Duration
	for _, peer := range peers {
		if peer.Answer == 0 {
			bodies, waits = append(bodies, differing(o.bodies, peer.bodies)...), append(waits, differing(o.waits, peer.waits)...)
		}
	}
	if len(bodies) > 0 {
		// Only the lower of two limits tells them apart.
		switch limit := slices.Min(bodies); {
		case !slices.Contains(o.bodies, limit) || !first(fmt.Sprint(limit)):
		case limit >= traffic.MaxBody:
			d.beyond = append(d.beyond, Untried{o.door,
				fmt.Sprintf("its limit on bodies differs, and lbsim sends none over %d MiB", traffic.MaxBody>>20)})
		case d.bodies[fmt.Sprint(bodies)] < mostBodies:
			d.bodies[fmt.Sprint(bodies)]++
			vary(BodySize, func(r *Request) { r.Body = int(limit) + 1 })
		}
	}
	for _, wait := range waits {
		switch hidden := slices.ContainsFunc(o.waits, func(own time.Duration) bool { return own < wait }); {
		case !slices.Contains(o.waits, wait) || hidden && wait > longestDelay || !first(wait.String()):
		case wait > longestDelay:
			d.beyond = append(d.beyond, Untried{o.door,
				fmt.Sprintf("its timeout differs, and lbsim tries no answer slower than %.0f minutes", longestDelay.Minutes())})
		default:
			vary(SlowAnswer, func(r *Request) { r.Delay = wait.Truncate(time.Second) + time.Second })
		}
	}
}
