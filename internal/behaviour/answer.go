package behaviour

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// An answer is what became of a request on one side, without what differs between any two worlds, such as addresses.
type answer struct {
	// unsent is true if its client's address is taken in that world.
	unsent bool
	// place is zero if no front door serves it.
	place
	// by names the proxy or the load balancer.
	by       string
	internal bool

	// served is true if the application answered. Failures counts the copies that ended worse than most.
	served   bool
	failures int
	outcome  traffic.Outcome
	status   int
	cause    sim.Cause
	location string
	hsts     string
	// certificate is nil without a TLS handshake.
	certificate *certificate

	// shares, and the rest, are about requests that were served.
	shares []share
	// url and host are as the application saw them, and client where it finds the client's address. That is "" if it rests on a guess.
	url, host, client string
	speech            []Speech
}

// A share is the percentage of a request's copies that a backend served.
type share struct {
	backend
	percent int
}

// A backend is a port of a Service, with enough of what is behind it to know it under another name.
type backend struct {
	service          provider.Object
	selector, images string
	workloads        []provider.Object
	port, targetPort int
	// alone is true if the other side has no Service of its name.
	alone bool
}

func (b backend) same(other backend) bool {
	pods := overlap(b.workloads, other.workloads) && (b.service == other.service || len(b.workloads) == len(other.workloads)) ||
		b.selector == other.selector || b.images == other.images &&
		(b.service == other.service || b.alone && other.alone && b.images != proxies.StandInImage)
	return pods && (b.port == other.port || b.targetPort == other.targetPort)
}

// A certificate is known by its Secret, since each world makes its own keys.
type certificate struct {
	secret string
	fits   bool
}

// Speech is how a pod's port was called.
type Speech struct {
	Workload provider.Object
	Port     uint16
	// Proxy is true if a PROXY header came first.
	Proxy bool
	// TLS counts only if Chosen, which is true if a proxy that reads HTTP chose it, and not lbsim's own client.
	TLS, Chosen bool
}

// Speech returns each way in which an application was called, and answered.
func (s *Side) Speech() (all []Speech) {
	for _, a := range s.answers {
		for _, speech := range a.speech {
			if !slices.Contains(all, speech) {
				all = append(all, speech)
			}
		}
	}
	return all
}

// rank puts the application's answer first, then a redirect, then any other status.
func (a answer) rank() int {
	switch {
	case a.served:
		return 4
	case a.location != "":
		return 3
	case a.status != 0:
		return 2
	case a.door.Name != "":
		return 1
	}
	return 0
}

func (a answer) String() string {
	var text string
	switch {
	case a.door.Name == "":
		return "no front door serves it"
	case a.served && a.status == 0:
		text = "an answer from " + a.backends()
	case a.served:
		text = fmt.Sprintf("%d from %s", a.status, a.backends())
	case a.location != "":
		return fmt.Sprintf("%d from %s, to %s", a.status, a.by, a.location)
	case a.status != 0:
		return fmt.Sprintf("%d from %s", a.status, a.by)
	case a.cause == sim.Unreachable && a.internal:
		return "no answer: the load balancer is internal"
	default:
		return "no answer: it " + traffic.Agree(1, string(a.outcome))
	}
	if a.url != "" {
		text += ", as " + a.url
	}
	if a.failures > 0 {
		text += ", and some fail"
	}
	return text
}

func (a answer) backends() string {
	var parts []string
	for _, s := range a.shares {
		if parts = append(parts, s.service.String()); len(a.shares) > 1 {
			parts[len(parts)-1] += fmt.Sprintf(" (%d%%)", s.percent)
		}
	}
	return cmp.Or(prose.List(parts), a.by)
}

// A reader turns a world's results into answers.
type reader struct {
	world *world.World
	doors map[provider.Object]world.Provision
	// behind holds the backends at each load balancer's address, by the pod and the port that they lead to.
	behind map[string]map[server][]backend
	// secrets names each certificate by its bytes.
	secrets map[string]string
}

type server struct {
	pod  types.NamespacedName
	port uint16
}

func newReader(w *world.World) (*reader, error) {
	r := &reader{world: w, doors: map[provider.Object]world.Provision{}}
	r.behind, r.secrets = map[string]map[server][]backend{}, map[string]string{}
	doors, err := w.Provisions()
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, door := range doors {
		r.doors[door.ID] = door
		for _, route := range door.Routes {
			for _, b := range route.Backends {
				if key := fmt.Sprint(door.Address(), b.Service, b.Port); !seen[key] {
					seen[key] = true
					r.learn(door.Address(), b)
				}
			}
		}
	}
	secrets, err := w.Client.CoreV1().Secrets("").List(w.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, secret := range secrets.Items {
		if block, _ := pem.Decode(secret.Data[corev1.TLSCertKey]); block != nil {
			r.secrets[string(block.Bytes)] = secret.Name
		}
	}
	return r, nil
}

func (r *reader) learn(address string, to frontdoor.Backend) {
	servers := r.world.Servers(to)
	if len(servers) == 0 {
		return
	}
	svc, images := r.world.FrontDoor(to.Service).Service(), map[string]bool{}
	for _, s := range servers {
		for _, c := range s.Pod.Object.Spec.Containers {
			images[c.Image] = true
		}
	}
	b := backend{service: to.Service, selector: selectorOf(svc), workloads: workloadsOf(servers)}
	b.images = strings.Join(slices.Sorted(maps.Keys(images)), " ")
	if r.behind[address] == nil {
		r.behind[address] = map[server][]backend{}
	}
	for _, s := range servers {
		at := server{types.NamespacedName{Namespace: s.Pod.Namespace, Name: s.Pod.Name}, s.Port}
		b.port, b.targetPort = int(s.Via.Port), int(s.Port)
		r.behind[address][at] = append(r.behind[address][at], b)
	}
}

func (r *reader) read(request Request, door world.Provision, b *traffic.Batch) answer {
	commonest := slices.MaxFunc(b.Groups, func(a, b *traffic.Group) int { return cmp.Or(a.Count-b.Count, b.Index-a.Index) })
	result := commonest.Sample
	a := answer{
		by: name(door), internal: door.Balancer.Internal, outcome: result.Outcome, status: result.Status, cause: commonest.Fault.Cause,
	}
	// What a proxy with no routes answers shows that it was reached.
	arrival := result.Trace.Arrival
	a.served = arrival != nil && a.cause == "" && (result.Outcome == traffic.Succeeded || result.Outcome == traffic.BadStatus) ||
		door.Reached(commonest)
	if result.Response != nil {
		a.hsts = result.Response.Header.Get("Strict-Transport-Security")
		a.location = strings.Replace(result.Response.Header.Get("Location"), door.Address(), ownAddress, 1)
		// An empty path is / (RFC 9110, 4.2.3).
		if to, err := url.Parse(a.location); err == nil && to.Host != "" && to.Path == "" {
			to.Path = "/"
			a.location = to.String()
		}
	}
	if result.Certificate != nil {
		a.certificate = r.certificate(result.Certificate, request.Host)
	}
	var service provider.Object
	if a.served && arrival != nil {
		if result.Outcome == traffic.Succeeded {
			a.failures = b.Failed()
		}
		if r.readArrival(&a, request, door, b, result); len(a.shares) > 0 {
			service = a.shares[0].service
		}
	}
	a.place = r.placeOf(request, door, service)
	return a
}

func (r *reader) certificate(c *x509.Certificate, host string) *certificate {
	return &certificate{r.secrets[string(c.Raw)], c.VerifyHostname(host) == nil}
}

func (r *reader) readArrival(a *answer, request Request, door world.Provision, b *traffic.Batch, result *traffic.Result) {
	arrival, counts := result.Trace.Arrival, map[provider.Object]int{}
	for course, n := range b.Courses {
		if to := r.backendsOf(door, course.Pod, arrival.Port); len(to) > 0 {
			if counts[to[0].service] == 0 {
				a.shares = append(a.shares, share{backend: to[0]})
			}
			counts[to[0].service] += n
		}
	}
	for i, s := range a.shares {
		a.shares[i].percent = 100 * counts[s.service] / b.Arrived
	}
	slices.SortFunc(a.shares, func(a, b share) int { return cmp.Compare(a.service.String(), b.service.String()) })
	if arrival.Request != nil && request.Path != "" {
		a.url, a.host = arrival.Request.RequestURI, strings.Replace(arrival.Request.Host, door.Address(), ownAddress, 1)
	}
	if entry := r.doors[door.Entry]; entry.Object == nil || entry.Object.GetAnnotations()[proxies.MadeAnnotation] != proxies.Installed {
		a.client = whereIsClient(b.Client, arrival)
	}
	for _, s := range a.shares {
		for _, workload := range s.workloads {
			chosen := slices.ContainsFunc(door.Routes, func(r frontdoor.Route) bool { return r.Rule != nil }) && arrival.Request != nil
			a.speech = append(a.speech, Speech{workload, uint16(s.targetPort), arrival.ProxySource.IsValid(), chosen &&
				r.sendsTLS(door, result.Trace), chosen})
		}
	}
}

// backendsOf returns those that lead to a pod, on a port if any does. The front door's own come first.
func (r *reader) backendsOf(door world.Provision, pod types.NamespacedName, port uint16) []backend {
	found := r.behind[door.Address()][server{pod, port}]
	if found == nil {
		for at, backends := range r.behind[door.Address()] {
			if at.pod == pod && (found == nil || backends[0].targetPort < found[0].targetPort) {
				found = backends
			}
		}
	}
	if own := door.Backends(); len(found) > 1 {
		if i := slices.IndexFunc(found, func(b backend) bool { return slices.Contains(own, b.service) }); i > 0 {
			return found[i:]
		}
	}
	return found
}

func (r *reader) sendsTLS(door world.Provision, t *sim.Trace) bool {
	pools, last := door.Balancer.Pools, t.Legs[len(t.Legs)-1]
	if door.Proxy != nil {
		pools = door.Proxy.Pools
	}
	return slices.ContainsFunc(pools, func(p sim.Pool) bool { return p.Name == last.Pool && p.TLS })
}

func whereIsClient(c *traffic.Client, a *sim.Arrival) string {
	var forwarded netip.Addr
	if a.Request != nil {
		first, _, _ := strings.Cut(a.Request.Header.Get("X-Forwarded-For"), ",")
		forwarded, _ = netip.ParseAddr(strings.TrimSpace(first))
		if withPort, err := netip.ParseAddrPort(strings.TrimSpace(first)); err == nil {
			forwarded = withPort.Addr()
		}
	}
	switch {
	case c.Owns(a.ProxySource.Addr()):
		return "the client's address in a PROXY header"
	case c.Owns(forwarded):
		return "the client's address in X-Forwarded-For"
	case c.Owns(a.Peer.Addr()):
		return "the client's address as its peer"
	}
	return "no sign of the client's address"
}
