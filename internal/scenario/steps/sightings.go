package steps

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
)

// sightingOutcomes judge what the pods, the nodes and the client saw of the latest batch.
func sightingOutcomes() []*Definition {
	return []*Definition{{
		Group:   Outcomes,
		Usage:   `the requests reach exactly "pods"`,
		Meaning: "Each of them, and no other.",
		Example: `the requests reach exactly "web-1, web-2"`,
		pattern: `the requests reach exactly Q(pods)`,
		run: judge(func(_ *world.World, c Call, b world.Batch) error {
			wanted := map[string]bool{}
			for _, name := range c.names("pods") {
				wanted[bare(name)] = true
			}
			if maps.EqualFunc(wanted, b.Pods, func(bool, int) bool { return true }) {
				return nil
			}
			return reached(b)
		}),
	}, {
		Group:   Outcomes,
		Usage:   "the requests reach N pods",
		Meaning: "Exactly so many different ones.",
		Example: "the requests reach 3 pods",
		pattern: `the requests reach N(count) pods?`,
		run: judge(func(_ *world.World, c Call, b world.Batch) error {
			if len(b.Pods) == c.number("count", "the number of pods", 0, maxRequests) {
				return nil
			}
			return reached(b)
		}),
	}, {
		Group: Outcomes,
		Usage: "the pods see the client's|a node's|the load balancer's address",
		Meaning: "The TCP or UDP peer of every request that arrived; at least one must have. " +
			"A node's includes its pod-network gateway; the load balancer's is any that it connects from.",
		Example: "the pods see the client's address",
		pattern: `the pods see (?P<whose>the client's|a node's|the load balancer's) address`,
		run: judgeArrivals(func(w *world.World, c Call, b world.Batch) error {
			whose := map[world.Role]string{world.ClientRole: "the client's", world.NodeRole: "a node's", world.BalancerRole: "the load balancer's"}
			var others []string
			for role, words := range whose {
				for _, a := range slices.SortedFunc(maps.Keys(b.Peers), netip.Addr.Compare) {
					if words == c.text("whose") && !w.Is(role, b.Client, a) {
						others = append(others,
							fmt.Sprintf("%s (%s address, %s)", a, cmp.Or(whose[w.RoleOf(b.Client, a)], "another"), prose.Count(b.Peers[a], "request")))
					}
				}
			}
			if len(others) > 0 {
				return errors.New("the pods saw " + prose.List(others))
			}
			return nil
		}),
	}, {
		Group:   Outcomes,
		Usage:   `the pods see the client's address in "Header"|the PROXY header`,
		Meaning: "In every request that arrived.",
		Example: `the pods see the client's address in "X-Forwarded-For"`,
		pattern: `the pods see the client's address in (?:Q(header)|(?P<proxy>the PROXY header))`,
		run: judgeArrivals(func(_ *world.World, c Call, b world.Batch) error {
			what, values := "the header "+c.text("header"), b.PodHeaders[http.CanonicalHeaderKey(c.text("header"))]
			if c.has("proxy") {
				what, values = "a PROXY header", map[string]int{}
				for a, count := range b.ProxySources {
					values[a.String()] = count
				}
			}
			return everyValue(what, values, b.Arrived, "request", func(value string) bool {
				return slices.ContainsFunc(strings.Split(value, ","), func(item string) bool {
					a, err := netip.ParseAddr(strings.TrimSpace(item))
					return err == nil && b.Client.Owns(a)
				})
			})
		}),
	}, {
		Group:   Outcomes,
		Usage:   `the pods see the header "Name" containing "text"`,
		Meaning: "In every request that arrived.",
		Example: `the pods see the header "X-Forwarded-Proto" containing "https"`,
		pattern: `the pods see the header Q(header) containing TEXT(text)`,
		run: judgeArrivals(func(_ *world.World, c Call, b world.Batch) error {
			return c.everyHeader(b.PodHeaders, b.Arrived, "request")
		}),
	}, {
		Group:   Outcomes,
		Usage:   `the pods see the path "/x"`,
		Meaning: "Exactly that one, whatever the query, in every request that arrived.",
		Example: `the pods see the path "/cart"`,
		pattern: `the pods see the path Q(path)`,
		run: judgeArrivals(func(_ *world.World, c Call, b world.Batch) error {
			return everyValue("a path", b.PodPaths, b.Arrived, "request", func(path string) bool { return path == c.path() })
		}),
	}, {
		Group:   Outcomes,
		Usage:   `the responses have the header "Name" containing "text"`,
		Meaning: "Every HTTP response; there must be one.",
		Example: `the responses have the header "Location" containing "https://"`,
		pattern: `the responses have the header Q(header) containing TEXT(text)`,
		run: judge(func(_ *world.World, c Call, b world.Batch) error {
			if b.Responses == 0 {
				return errors.New("no HTTP response came back: " + b.Summary())
			}
			return c.everyHeader(b.ResponseHeaders, b.Responses, "response")
		}),
	}, {
		Group:   Outcomes,
		Usage:   "the nodes receive packets for the load balancer's|their own address on PORT",
		Meaning: "The destination at the first node that each request enters.",
		Example: "the nodes receive packets for the load balancer's address on port 80",
		pattern: `the nodes receive packets for (?:(?P<balancer>the load balancer's)|their own) address on {port}`,
		run: judge(func(w *world.World, c Call, b world.Batch) error {
			if len(b.Entries) == 0 {
				return errors.New("no request entered a node: " + b.Summary())
			}
			role, port := world.NodeRole, c.port(w)
			if c.has("balancer") {
				role = world.BalancerRole
			}
			others := slices.DeleteFunc(slices.SortedFunc(maps.Keys(b.Entries), netip.AddrPort.Compare), func(dst netip.AddrPort) bool {
				return dst.Port() == port && w.Is(role, b.Client, dst.Addr())
			})
			if len(others) > 0 {
				return errors.New("the nodes received packets for " + prose.List(prose.Strings(others)))
			}
			return nil
		}),
	}, {
		Group:   Outcomes,
		Usage:   `the client sees a certificate for "host"`,
		Meaning: "In every TLS handshake; there must be one.",
		Example: `the client sees a certificate for "www.example.com"`,
		pattern: `the client sees a certificate for Q(host)`,
		run: judge(func(_ *world.World, c Call, b world.Batch) error {
			if b.Handshakes == 0 {
				return errors.New("no TLS handshake succeeded: " + b.Summary())
			}
			for _, cert := range b.Certificates {
				names := append(slices.Clone(cert.DNSNames), cert.Subject.CommonName)
				if !slices.Contains(names, c.text("host")) && cert.VerifyHostname(c.text("host")) != nil {
					return errors.New("the client saw a certificate for " + prose.List(slices.Compact(names)))
				}
			}
			return nil
		}),
	}}
}

// judgeArrivals is judge for a test that needs a request to have reached a pod.
func judgeArrivals(test func(*world.World, Call, world.Batch) error) func(*world.World, Call) error {
	return judge(func(w *world.World, c Call, b world.Batch) error {
		if b.Arrived == 0 {
			return reached(b)
		}
		if err := test(w, c, b); err != nil {
			return &Mismatch{err.Error(), telling(b, func(r *traffic.Result) bool { return r.Trace.Arrival != nil })}
		}
		return nil
	})
}

func reached(b world.Batch) error {
	if b.Arrived == 0 {
		return errors.New("no request reached a pod: " + b.Summary())
	}
	var pods []string
	for _, name := range slices.Sorted(maps.Keys(b.Pods)) {
		pods = append(pods, fmt.Sprintf("%s (%d)", name, b.Pods[name]))
	}
	return fmt.Errorf("the requests reached %s: %s", prose.Count(len(pods), "pod"), prose.List(pods))
}

func (c Call) everyHeader(headers traffic.Headers, total int, noun string) error {
	return everyValue("the header "+c.text("header"), headers[http.CanonicalHeaderKey(c.text("header"))],
		total, noun, func(value string) bool {
			return strings.Contains(value, c.text("text"))
		})
}

// everyValue checks that each of total messages had a value, and that each value is right.
func everyValue(what string, values map[string]int, total int, noun string, right func(string) bool) error {
	present := 0
	for _, value := range slices.Sorted(maps.Keys(values)) {
		if !right(value) {
			return fmt.Errorf("%s had %s with %q", prose.Count(values[value], noun), what, value)
		}
		present += values[value]
	}
	if present < total {
		return fmt.Errorf("%d of %s came without %s", total-present, prose.Count(total, noun), what)
	}
	return nil
}
