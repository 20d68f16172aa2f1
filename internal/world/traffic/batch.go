package traffic

import (
	"cmp"
	"crypto/x509"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/sim"
)

// A Batch is the tally of some requests. Its counts are complete; it keeps one
// full result of each kind, so its size does not grow with their number.
type Batch struct {
	Client  *Client
	Request Request

	Sent, Succeeded int
	// FirstFailure and LastFailure are when the first and last failed requests began.
	FirstFailure, LastFailure time.Duration
	// Groups sorts the requests by how they ended, in order of first appearance.
	Groups []*Group
	// FailureRuns sorts the failed ones by when and where they failed, in order of first appearance.
	FailureRuns []FailureRun
	// Seconds counts them by the second in which they began.
	Seconds map[int]Second

	// Arrived counts the requests that a pod received, and the rest says what the pods saw.
	Arrived int
	Pods    map[string]int
	// Served counts the successful ones by the pod that answered, and Statuses all HTTP responses by their status.
	Served       map[types.NamespacedName]int
	Statuses     map[int]int
	Peers        map[netip.Addr]int
	ProxySources map[netip.Addr]int
	PodHeaders   Headers
	// PodPaths counts the paths of HTTP requests, and Courses the ways that requests took.
	PodPaths map[string]int
	Courses  map[Course]int
	// Entries counts the destinations that the first node saw.
	Entries map[netip.AddrPort]int
	// Responses counts HTTP responses, and Handshakes TLS handshakes.
	Responses, Handshakes int
	ResponseHeaders       Headers
	Certificates          []*x509.Certificate

	// took counts the successful requests by their time, rounded down so that there are few.
	took   map[time.Duration]int
	groups map[groupKey]*Group
	// runs holds the index of the latest of each kind.
	runs map[runKey]int
}

// A Course is the address that a request called, the node that it entered, if it came from outside, and the pod that it reached.
type Course struct {
	// Frontend is not valid unless a load balancer took the request.
	Frontend netip.Addr
	Node     string
	Pod      types.NamespacedName
}

// A Second counts the requests that began in it.
type Second struct{ Succeeded, Failed int }

// A Group is the requests that ended alike, for the same reason at the same place.
type Group struct {
	Count int
	// Sample is the first of them; Last is when the latest began.
	Sample *Result
	Last   time.Duration
	// Fault is the hop that explains a failure. Its Cause is empty if none does.
	Fault sim.Hop
	// Index is its place in Groups.
	Index int
}

type groupKey struct {
	outcome            Outcome
	status, grpcStatus int
	cause              sim.Cause
	where              string
	failedOpen         bool
}

// Headers counts the values of each HTTP header, up to 64 different ones.
type Headers map[string]map[string]int

func (h Headers) add(header http.Header) {
	const mostValues = 64
	for name, values := range header {
		seen := h[name]
		if seen == nil {
			seen = map[string]int{}
			h[name] = seen
		}
		value := values[0]
		for _, more := range values[1:] {
			value += ", " + more
		}
		if len(seen) < mostValues || seen[value] > 0 {
			seen[value]++
		} else {
			seen["(other values)"]++
		}
	}
}

// NewBatch returns an empty tally.
func NewBatch(c *Client, r Request) *Batch {
	return &Batch{
		Client: c, Request: r, Seconds: map[int]Second{}, Pods: map[string]int{}, Peers: map[netip.Addr]int{},
		ProxySources: map[netip.Addr]int{}, Entries: map[netip.AddrPort]int{}, PodHeaders: Headers{}, ResponseHeaders: Headers{},
		Served: map[types.NamespacedName]int{}, Statuses: map[int]int{}, PodPaths: map[string]int{}, Courses: map[Course]int{},
		took:   map[time.Duration]int{},
		groups: map[groupKey]*Group{}, runs: map[runKey]int{},
	}
}

// Clone returns a copy to read while b goes on counting.
func (b *Batch) Clone() *Batch {
	c := *b
	c.Seconds, c.Pods, c.Entries = maps.Clone(b.Seconds), maps.Clone(b.Pods), maps.Clone(b.Entries)
	c.Peers, c.ProxySources = maps.Clone(b.Peers), maps.Clone(b.ProxySources)
	c.PodPaths, c.Courses, c.took = maps.Clone(b.PodPaths), maps.Clone(b.Courses), maps.Clone(b.took)
	c.Served, c.Statuses = maps.Clone(b.Served), maps.Clone(b.Statuses)
	c.PodHeaders, c.ResponseHeaders = b.PodHeaders.clone(), b.ResponseHeaders.clone()
	c.FailureRuns, c.runs = slices.Clone(b.FailureRuns), nil
	c.Groups, c.groups = make([]*Group, len(b.Groups)), nil
	for i, g := range b.Groups {
		c.Groups[i] = new(*g)
	}
	return &c
}

func (h Headers) clone() Headers {
	c := Headers{}
	for name, values := range h {
		c[name] = maps.Clone(values)
	}
	return c
}

// Add counts a result, and reports whether it may have kept it as a sample.
func (b *Batch) Add(r *Result) (kept bool) {
	key := groupKey{outcome: r.Outcome, status: r.Status, grpcStatus: r.GRPCStatus, failedOpen: r.Trace.FailedOpen}
	second := b.Seconds[int(r.Began/time.Second)]
	var fault sim.Hop
	if r.Outcome == Succeeded {
		b.Succeeded++
		second.Succeeded++
		took, step := r.Ended-r.Began, 100*time.Microsecond
		if took > time.Second {
			step = time.Millisecond
		}
		b.took[took.Truncate(step)]++
	} else {
		if b.Failed() == 0 {
			b.FirstFailure = r.Began
		}
		b.FirstFailure, b.LastFailure = min(b.FirstFailure, r.Began), max(b.LastFailure, r.Began)
		second.Failed++
		fault, _ = r.Trace.Fault()
		key.cause, key.where = fault.Cause, fault.Where
	}
	b.Sent++
	b.Seconds[int(r.Began/time.Second)] = second
	g := b.groups[key]
	if g == nil {
		g = &Group{Sample: r, Fault: fault, Index: len(b.Groups)}
		b.groups[key], b.Groups = g, append(b.Groups, g)
	}
	g.Count, g.Last = g.Count+1, max(g.Last, r.Began)
	if r.Outcome != Succeeded {
		b.addFailure(r, g, fault)
	}
	b.addSightings(r)
	return g.Sample == r || r.Outcome != Succeeded
}

func (b *Batch) addSightings(r *Result) {
	if r.Trace.Node != "" {
		b.Entries[r.Trace.NodeSaw]++
	}
	if a := r.Trace.Arrival; a != nil {
		b.Arrived++
		b.Pods[a.Pod]++
		course := Course{Node: r.Trace.Node, Pod: types.NamespacedName{Namespace: a.Namespace, Name: a.Pod}}
		if r.Trace.Balancer != "" && len(r.Trace.Legs) > 0 {
			course.Frontend = r.Trace.Legs[0].Dst.Addr()
		}
		if b.Courses[course]++; r.Outcome == Succeeded {
			b.Served[course.Pod]++
		}
		b.Peers[a.Peer.Addr()]++
		if a.ProxySource.IsValid() {
			b.ProxySources[a.ProxySource.Addr()]++
		}
		if a.Request != nil {
			b.PodHeaders.add(a.Request.Header)
			b.PodPaths[a.Request.URL.Path]++
		}
	}
	if r.Response != nil {
		b.Responses++
		b.Statuses[r.Status]++
		b.ResponseHeaders.add(r.Response.Header)
	}
	if r.Certificate != nil {
		b.Handshakes++
		if !slices.ContainsFunc(b.Certificates, r.Certificate.Equal) {
			b.Certificates = append(b.Certificates, r.Certificate)
		}
	}
}

// Failed counts the requests that did not succeed.
func (b *Batch) Failed() int { return b.Sent - b.Succeeded }

// QuickerThan counts the requests that succeeded in less than a time, and returns how long the slowest success took.
func (b *Batch) QuickerThan(limit time.Duration) (count int, slowest time.Duration) {
	for took, n := range b.took {
		if slowest = max(slowest, took); took < limit {
			count += n
		}
	}
	return count, slowest
}

// Outage is the time from the first failed request to the last, rounded up to a tenth of a second.
func (b *Batch) Outage() time.Duration {
	const tenth = 100 * time.Millisecond
	if b.Failed() == 0 {
		return 0
	}
	return (b.LastFailure - b.FirstFailure).Truncate(tenth) + tenth
}

// Count returns how many requests are like the results for which is returns true.
func (b *Batch) Count(is func(*Result) bool) int {
	count := 0
	for _, g := range b.Groups {
		if is(g.Sample) {
			count += g.Count
		}
	}
	return count
}

// Failures returns the groups of failed requests, largest first.
func (b *Batch) Failures() []*Group {
	failures := slices.DeleteFunc(slices.Clone(b.Groups), func(g *Group) bool { return g.Sample.Outcome == Succeeded })
	slices.SortStableFunc(failures, func(a, b *Group) int { return cmp.Compare(b.Count, a.Count) })
	return failures
}
