package sim

import (
	"crypto/tls"
	"net/netip"
	"time"
)

// A Plan is everything that a cloud has put on the network. The network keeps
// the running state (flows, health, rotation) of whatever keeps its name from
// one plan to the next. A plan must not be changed once it is handed over.
type Plan struct {
	Balancers []Balancer
	Pools     []Pool
	// Firewalls are met in this order on the way in, and in reverse on the way out.
	Firewalls []Firewall
}

// A Balancer takes connections on its frontends and passes them to pools.
type Balancer struct {
	// Name is unique in the plan and is shown in traces.
	Name string
	// Hostname, if set, resolves to the addresses of the frontends.
	Hostname string
	// DNSFailover leaves out of DNS answers each frontend that has no healthy
	// target for some listener, unless that is true of all of them.
	DNSFailover bool
	// TTL is how long a client may keep a DNS answer.
	TTL       time.Duration
	Frontends []Frontend
	Listeners []Listener
	// RefuseClosedPorts answers a port that has no listener with a reset. Otherwise it is silent.
	RefuseClosedPorts bool
}

// A Frontend is one address of a balancer. No two balancers share an address.
type Frontend struct {
	Address netip.Addr
	Reach   Reach
	// Zone limits the frontend to that zone's targets in a Zonal pool.
	Zone string
	// Sources are the addresses it connects to targets from. They may be shared
	// with other balancers and with probers. None means Address.
	Sources []netip.Addr
}

// Reach says which clients have a route to an address.
type Reach uint8

// The reaches, from the widest to the narrowest.
const (
	Internet   Reach = iota // everybody; private hosts arrive from their public address
	AnyRegion               // private hosts in any region
	SameRegion              // private hosts in the cluster's region
)

// A Listener serves a range of ports. Exactly one of PassThrough and Proxy is set.
type Listener struct {
	// Protocol is TCP, UDP or AnyProtocol. A cloud's Proxy is always TCP, and a host's may be UDP.
	Protocol Protocol
	Ports    PortRange
	// Pool takes whatever no HTTP route claims.
	Pool        string
	PassThrough *PassThrough
	Proxy       *Proxy
}

// PassThrough forwards packets: the client's TCP peer is the target.
type PassThrough struct {
	// KeepDestination delivers packets still addressed to the frontend and its
	// port, and the target answers from that address (floating IP, direct return).
	KeepDestination bool
	// RewriteSource shows the target one of the frontend's Sources instead of the client.
	RewriteSource bool
	// Idle is how long a silent flow is remembered. Zero is for ever.
	Idle   time.Duration
	OnIdle IdleAction
}

// An IdleAction is what becomes of a TCP flow that a pass-through balancer has forgotten.
type IdleAction uint8

// The idle actions.
const (
	DropLater  IdleAction = iota // later packets vanish
	ResetLater                   // the next packet is answered with a reset
	ResetNow                     // both ends get a reset at the moment of expiry
	HashAgain                    // later packets are hashed afresh, and may find the same target
)

// A Proxy ends the client's connection and opens its own to a target.
type Proxy struct {
	// Certificates, if any, make the listener speak TLS. SNI picks among them by
	// the names in each; the first is the default.
	Certificates []tls.Certificate
	// ServerNames make it speak TLS too, and are tried in order ahead of Certificates. A name that neither takes is reset.
	ServerNames []ServerName
	// Clients, if not nil, asks those that speak TLS for their certificates.
	Clients *ClientCheck
	// PlainToo also serves connections without TLS, where it speaks that.
	PlainToo bool
	// AcceptProxy, if not nil, reads a PROXY header ahead of all else.
	AcceptProxy *AcceptProxy
	// ALPN lists the protocols that a TLS handshake may choose, the best first. With "h2" an HTTP proxy takes HTTP/2 from clients.
	ALPN []string
	// HTTP, if set, makes it forward requests rather than bytes.
	HTTP *HTTP
	// KeepSource connects from the client's own address and port.
	KeepSource bool
	// Idle closes a connection that has carried no data for so long; TCP
	// keep-alives do not count. Zero is for ever.
	Idle time.Duration
	// ConnectTimeout bounds each connection to a target. Zero means 10 seconds.
	ConnectTimeout time.Duration
	// Throttle resets new connections beyond this many a second from one client
	// address, counted over the whole balancer. Zero is no limit.
	Throttle int
}

// HTTP is how a proxy routes and rewrites requests.
type HTTP struct {
	// Routes are tried in order, ahead of Hosts, and the first that matches decides.
	Routes []Route
	// Hosts are matched exactly, then by the longest wildcard. A request whose
	// host matches never falls back to another rule.
	Hosts []HostRule
	// RedirectToHTTPS, if not zero, answers every request with that status.
	RedirectToHTTPS int
	// ForwardedForFrontend appends the frontend's address to X-Forwarded-For,
	// after the client's. X-Forwarded-Proto is always set.
	ForwardedForFrontend bool
	// ForwardedFor is what else becomes of that header.
	ForwardedFor ForwardedFor
	Trust        Trust
	Paths        PathCleaning
	// RequestHeaders and ResponseHeaders are set on every request and response.
	RequestHeaders, ResponseHeaders []Header
	// DefaultRequestHeaders and DefaultResponseHeaders are set on those that lack them.
	DefaultRequestHeaders, DefaultResponseHeaders []Header
	// MatchOtherPorts leaves a port in the host that routes match, unless it is the listener's own.
	MatchOtherPorts bool
	// ListenerPortInHost sends Host on without a port from listeners on 80 and 443, and with one from the others.
	ListenerPortInHost bool
	Limits             Limits
	// The statuses that the proxy answers itself: when no target can be chosen,
	// when the target refuses, resets or talks nonsense, and when it is too slow
	// to connect or answer.
	NoTargetStatus, BadTargetStatus, TimeoutStatus int
	// StaleStatus, if not zero, takes BadTargetStatus's place when the target had closed a connection that was used again.
	StaleStatus int
	// MismatchStatus, if not zero, is the answer to a request that its pool's Version cannot carry as it is:
	// HTTP/1.1 unless that is HTTP1, gRPC if it is, and anything but a POST to GRPC. Otherwise the request is translated.
	MismatchStatus int
	// PlainHTTP2 takes HTTP/2 without TLS too. MaxStreams is how many one connection may have at once, or zero for any number.
	PlainHTTP2 bool
	MaxStreams uint32
	WebSockets WebSockets
	// Retry sends a request once more after a 502, 503 or 504, unless it is a POST,
	// has a body, or has used up its pool's ResponseTimeout.
	Retry bool
	// NoKeepAlive closes the client's connection after each response.
	NoKeepAlive bool
	// ClientLife closes it with the first response after it has been open for so long. Zero is never.
	ClientLife time.Duration
}

// WebSockets says how long an HTTP proxy keeps a WebSocket open.
type WebSockets uint8

// The ways to treat WebSockets.
const (
	NoWebSockets  WebSockets = iota // the request goes on without its Upgrade header
	WhileActive                     // until it has been silent for its pool's ResponseTimeout, or without one for the listener's Idle
	AsOneResponse                   // for its pool's ResponseTimeout, however busy it is
)

// ForwardedFor is how a proxy treats X-Forwarded-For. The zero value appends the client's address after a comma.
type ForwardedFor struct {
	// Keep passes the header on as it came, and Remove not at all.
	Keep, Remove bool
	// Port appends the client's port too, and Space puts a space after each comma.
	Port, Space bool
}

// Limits are the sizes in bytes that an HTTP proxy takes. Zero is no limit.
type Limits struct {
	// Line is for the request line and each header, and RequestHead for all of them. A larger request gets a 400.
	Line, RequestHead int
	// ResponseHead is for a target's headers. A larger response counts as nonsense.
	ResponseHead int
}

// A Header is an HTTP header field. In Value, {client_ip_address}, {client_port},
// {server_ip_address} and {server_port} stand for the ends of the client's connection,
// {unix_time} for the time in 8 hexadecimal digits and {request_id} for 24 that differ with each request.
// After a PROXY header, the ends are those that it names. {real_ip} and {scheme} are what the listener's [Trust] makes of
// a request, {host} is its Host as it came, {host_name} that without a port,
// {host_port} its port or else the scheme's, and {pod} the proxy's own name.
// {header:Name} is one of its headers, and {header:Name|other} the variable other if it has no such header.
// A header whose variables come to nothing is not set.
type Header struct{ Name, Value string }

// A HostRule routes the requests for some hosts.
type HostRule struct {
	// Hosts are names, "*.suffix" (any number of labels) or "*".
	Hosts []string
	// Paths are matched longest first, and an exact path ahead of a wildcard.
	Paths []PathRule
	// Pool takes the paths that match nothing. Empty means the listener's.
	Pool string
}

// A PathRule sends a path, or with a final "/*" everything under it, to a pool.
type PathRule struct{ Path, Pool string }
