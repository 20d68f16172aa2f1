package behaviour

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lbsim/lbsim/internal/kube/echo"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// A Side is how one world answered some requests. It outlasts the world.
type Side struct {
	requests []Request
	answers  []answer
	settings *settings
}

// mostBalancers bounds those that get one request. Several may serve a host, such as an internal and a public one.
const mostBalancers = 3

// Send sends each request to the front doors that serve it, and keeps the answer that goes furthest. They count as no step's traffic.
func Send(w *world.World, requests []Request) (*Side, error) {
	r, err := newReader(w)
	if err != nil {
		return nil, err
	}
	side := &Side{requests: requests, answers: make([]answer, len(requests)), settings: newSettings(w.Sources(), r.doors)}
	// A slow answer can have a balancer eject its target, so those go last.
	for _, slow := range []bool{false, true} {
		var inquiries []world.Inquiry
		var asked []int
		var doors []world.Provision
		for i, request := range requests {
			if request.Delay > 0 != slow {
				continue
			}
			place := sim.OnInternet
			if request.InVPC {
				place = sim.InRegion
			}
			client, err := w.OutsideClient(place, request.Address)
			if side.answers[i].unsent = err != nil; err != nil {
				continue
			}
			for _, door := range r.doorsFor(request) {
				inquiries, asked, doors = append(inquiries, inquiry(w, request, client, door)), append(asked, i), append(doors, door)
			}
		}
		batches, err := w.Ask(inquiries)
		if err != nil {
			return nil, err
		}
		for n, b := range batches {
			if a, kept := r.read(requests[asked[n]], doors[n], b), &side.answers[asked[n]]; a.rank() > kept.rank() {
				*kept = a
			}
		}
	}
	return side, nil
}

// doorsFor returns one for each load balancer that is to get a request.
func (r *reader) doorsFor(request Request) (chosen []world.Provision) {
	best := -2
	for _, id := range request.Doors {
		door, near := r.doors[id], -1
		for _, route := range door.Routes {
			near = max(near, closeness(route, request.Host))
		}
		if !door.Provisioned || near < best {
			continue
		}
		if near > best {
			best, chosen = near, nil
		}
		if len(chosen) < mostBalancers &&
			!slices.ContainsFunc(chosen, func(other world.Provision) bool { return other.Address() == door.Address() }) {
			chosen = append(chosen, door)
		}
	}
	return chosen
}

func inquiry(w *world.World, r Request, client *traffic.Client, door world.Provision) world.Inquiry {
	q := world.Inquiry{Client: client, Pace: traffic.Pace{Count: r.Count, PerSecond: 100}}
	q.Request = traffic.Request{
		Kind: r.Kind, Address: door.Address(), Port: r.Port, Host: r.Host, Path: r.Path, BodySize: r.Body, Header: http.Header{},
	}
	q.Request.Method, q.Request.TLS = r.Method, r.Kind.Multiplexed() && w.NeedsTLS(door.ID, r.Port)
	if name, value, found := strings.Cut(r.Header, ":"); found {
		q.Request.Header.Set(name, strings.TrimSpace(value))
	}
	if r.Delay > 0 {
		// Proxies try a request that has timed out up to three times.
		q.Request.Header.Set(echo.DelayHeader, r.Delay.String())
		q.Request.Patience = 3 * r.Delay
	}
	// One large body at a time is in memory.
	if r.Body > 1 {
		q.Lasts = 250 * time.Millisecond
	}
	if r.Path != "" && r.Count > 1 {
		q.Pace.KeptAlive, q.Pace.PerSecond = 1, 5
	}
	if throttle := door.Balancer.Throttle(); throttle > 0 {
		q.Pace.PerSecond = float64(throttle) / 2
		q.Lasts = time.Duration(r.Count) * 2 * time.Second / time.Duration(throttle)
	}
	return q
}

// A place is a route of a front door.
type place struct {
	door  provider.Object
	route frontdoor.Route
}

// placeOf guesses which of the routes on a load balancer took a request, in order to name it. No comparison rests on that.
func (r *reader) placeOf(request Request, door world.Provision, served provider.Object) place {
	best, most := place{door: door.ID}, -1
	path := strings.ToLower(strings.TrimPrefix(strings.TrimPrefix(request.Path, "/lbsim/.."), "/"))
	for _, id := range request.Doors {
		if r.doors[id].Address() != door.Address() {
			continue
		}
		for _, route := range r.doors[id].Routes {
			score := 1000 * closeness(route, request.Host)
			if own := strings.ToLower(strings.Trim(route.Sample.Path, "/")); strings.HasPrefix(strings.TrimPrefix(path, "/"), own) {
				score += 2 * min(len(own)+1, 400)
			}
			if slices.Contains(route.Services(), served) {
				score += 10_000
			}
			if route.Port == request.Port {
				score++
			}
			if score > most {
				best, most = place{id, route}, score
			}
		}
	}
	return best
}

// name is what sentences call whatever routes a front door's requests.
func name(door world.Provision) string { return cmp.Or(door.Via, "the "+door.Balancer.Kind) }
