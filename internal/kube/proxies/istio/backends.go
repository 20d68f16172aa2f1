package istio

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/sim"
)

// pushLag is how long istiod takes to tell a gateway of a change of endpoints (PILOT_DEBOUNCE_AFTER).
const pushLag = 100 * time.Millisecond

// backends returns a pool for each destination of a rule, and puts their Services in meant.
func (c *controller) backends(vs *virtualService, s *boundServer, rule httpRoute, meant *proxies.Route) (backends []sim.Backend) {
	for _, to := range rule.Route {
		if len(rule.Route) == 1 {
			to.Weight = 1
		} else if to.Weight == 0 {
			continue
		}
		p := c.pool(vs, s, to, meant)
		p.Tries, p.ResponseTimeout = rule.tries(), durationOf(rule.Timeout, proxies.Never)
		if rule.Retries != nil && rule.Retries.Attempts > 0 {
			p.ResponseTimeout = min(p.ResponseTimeout, durationOf(rule.Retries.PerTryTimeout, proxies.Never))
		}
		backends = append(backends, sim.Backend{Pool: c.use(p), Weight: to.Weight})
	}
	return backends
}

// use returns the name of a pool like p, which it adds if there is none yet.
func (c *controller) use(p sim.Pool) string {
	for n, base := 2, p.Name; ; n++ {
		if there := c.Pool(p.Name); there.Name == "" {
			c.Pools = append(c.Pools, p)
			return p.Name
		} else if reflect.DeepEqual(there, p) {
			return p.Name
		}
		p.Name = fmt.Sprintf("%s (%d)", base, n)
	}
}

// tries follows retry.ConvertPolicy. By default only a failure to connect is tried again, twice.
func (r httpRoute) tries() sim.Tries {
	const most = 10
	if r.Retries == nil {
		return sim.Tries{Count: 3}
	}
	t := sim.Tries{Count: min(r.Retries.Attempts+1, most), AnyMethod: true}
	for on := range strings.SplitSeq(r.Retries.RetryOn, ",") {
		switch status, err := strconv.Atoi(strings.TrimSpace(on)); {
		case err == nil:
			t.Statuses = append(t.Statuses, status)
		case strings.TrimSpace(on) == "5xx":
			t.Broken, t.Statuses = true, append(t.Statuses, 500, 502, 503, 504)
		case strings.TrimSpace(on) == "gateway-error":
			t.Broken, t.Statuses = true, append(t.Statuses, 502, 503, 504)
		case strings.TrimSpace(on) == "reset":
			t.Broken = true
		}
	}
	return t
}

// pool follows GetDestinationCluster. One that Envoy has no cluster for is empty, and so gives 503 too.
func (c *controller) pool(vs *virtualService, s *boundServer, to weighted, meant *proxies.Route) sim.Pool {
	d := to.Destination
	host := qualified(d.Host, vs.GetNamespace())
	p := sim.Pool{
		Name: host, Algorithm: sim.LeastConnections, AddLag: pushLag, RemoveLag: pushLag, Reuse: sim.Reuse{Idle: time.Hour, Width: 1},
	}
	short, inCluster := strings.CutSuffix(host, clusterDomain)
	name, namespace, _ := strings.Cut(strings.TrimSuffix(short, ".svc"), ".")
	svc := c.cluster.Service(namespace, name)
	if !inCluster && svc != nil {
		c.tell(vs, finding.Finding{
			Severity: finding.Error,
			Code:     finding.BackendMissing,
			Field:    meant.Field,
			Fix:      "write " + name + "." + namespace + clusterDomain + ".",
			Message:  fmt.Sprintf("Istio takes the destination %q as a whole name, because it has a dot, and no Service has that name.", d.Host),
		})
		return p
	}
	if !inCluster || svc != nil && svc.Spec.Type == corev1.ServiceTypeExternalName {
		meant.Untried = true
		return p
	}
	number := d.Port.Number
	if number == 0 && svc != nil && len(svc.Spec.Ports) == 1 {
		number = svc.Spec.Ports[0].Port
	}
	number = cmp.Or(number, s.Port.Number)
	meant.Backends = append(meant.Backends, frontdoor.Backend{
		Service: proxies.ServiceID(namespace, name), Port: intstr.FromInt32(number), Weight: to.Weight,
	})
	p.Name = strings.TrimSuffix(fmt.Sprintf("%s/%s:%d %s", namespace, name, number, d.Subset), " ")
	if svc == nil {
		return p
	}
	i := slices.IndexFunc(svc.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == number })
	if i < 0 {
		return p
	}
	rules := c.rulesFor(host, namespace)
	if p.Targets = c.cluster.Targets(svc, svc.Spec.Ports[i]); speaksHTTP2(svc.Spec.Ports[i]) {
		p.Version = sim.HTTP2
	}
	if len(rules) > 0 {
		rules[0].TrafficPolicy.apply(&p, number)
	}
	if d.Subset != "" {
		c.keepToSubset(vs, &p, d.Subset, svc, rules, meant).apply(&p, number)
	}
	meant.Speaks = frontdoor.Speaks{TLS: p.TLS, GRPC: p.Version != sim.HTTP1 && proxies.IsGRPC(svc.Spec.Ports[i])}
	return p
}

// speaksHTTP2 follows Istio's "Protocol Selection": appProtocol, or else the beginning of the port's name.
func speaksHTTP2(port corev1.ServicePort) bool {
	named, _, _ := strings.Cut(port.Name, "-")
	return slices.Contains([]string{"grpc", "grpc-web", "http2", "kubernetes.io/h2c"}, strings.ToLower(ptr.Deref(port.AppProtocol, named)))
}

// rulesFor returns the DestinationRules for a host from the first namespace that has any: the gateway's, the Service's, then the root.
func (c *controller) rulesFor(host, namespace string) []*destinationRule {
	for _, in := range []string{c.ID.Namespace, namespace, rootNamespace} {
		rules := slices.DeleteFunc(slices.Clone(c.destinationRules), func(r *destinationRule) bool {
			return r.GetNamespace() != in || !within(host, qualified(r.Host, in)) || !exported(r.ExportTo, in, c.ID.Namespace)
		})
		slices.SortStableFunc(rules, func(a, b *destinationRule) int { return narrowerFirst(a.Host, b.Host) })
		if len(rules) > 0 {
			return rules
		}
	}
	return nil
}

// keepToSubset leaves in a pool the pods of a subset, and returns that subset's own policy.
func (c *controller) keepToSubset(
	vs *virtualService, p *sim.Pool, name string, svc *corev1.Service, rules []*destinationRule, meant *proxies.Route,
) trafficPolicy {
	var names []string
	for _, r := range rules {
		for _, s := range r.Subsets {
			if names = append(names, s.Name); s.Name != name {
				continue
			}
			if proxies.IsMade(r) {
				c.tell(vs, finding.Warn(finding.BackendMissing, meant.Field,
					fmt.Sprintf("Routes name subsets of Service %q, and no DestinationRule in the files defines any. "+
						"All its pods stand in for each.", svc.Name),
					"add the DestinationRule to the files. Without it, Istio answers 503."))
			}
			wanted := labels.ValidatedSetSelector(s.Labels)
			outside := func(t sim.Target) bool {
				pod, known := c.cluster.PodLabels[t.Address]
				return known && !wanted.Matches(pod)
			}
			if all := len(p.Targets); all > 0 && !slices.ContainsFunc(p.Targets, func(t sim.Target) bool { return !outside(t) }) {
				c.tell(vs, finding.Finding{Severity: finding.Error, Code: finding.NoEndpoints, Field: meant.Field,
					Message: fmt.Sprintf("Subset %q of DestinationRule %s asks for %s, which no ready pod of Service %q has.",
						name, keyOf(r), wanted, svc.Name),
					Fix: "give the pods those labels, or correct the subset."})
			}
			p.Targets = slices.DeleteFunc(p.Targets, outside)
			return s.TrafficPolicy
		}
	}
	f := finding.Finding{
		Severity: finding.Error,
		Code:     finding.BackendMissing,
		Field:    meant.Field,
		Fix:      "add it, or name one of " + prose.List(names) + ".",
		Message:  fmt.Sprintf("A route names the subset %q of Service %q, which no DestinationRule defines. Istio answers 503.", name, svc.Name),
	}
	if p.Targets = nil; len(names) == 0 {
		f.Fix = "add a DestinationRule with that subset."
	}
	c.tell(vs, f)
	return trafficPolicy{}
}

func (t trafficPolicy) apply(p *sim.Pool, port int32) {
	if i := slices.IndexFunc(t.PortLevelSettings, func(own trafficPolicy) bool { return own.Port.Number == port }); i >= 0 {
		t = t.PortLevelSettings[i]
	}
	if t.TLS.Mode != "" {
		// ISTIO_MUTUAL ends at the pod's sidecar.
		p.TLS = t.TLS.Mode == "SIMPLE" || t.TLS.Mode == "MUTUAL"
	}
	if algorithm, known := map[string]sim.Algorithm{"ROUND_ROBIN": sim.RoundRobin, "RANDOM": sim.Random}[t.LoadBalancer.Simple]; known {
		p.Algorithm = algorithm
	}
	if hash := t.LoadBalancer.ConsistentHash; hash != nil {
		p.Affinity = sim.Cookie{Name: hash.Cookie.Name}
	}
	pool := t.ConnectionPool
	p.ConnectTimeout, p.Reuse.Idle = durationOf(pool.TCP.ConnectTimeout, p.ConnectTimeout), durationOf(pool.HTTP.IdleTimeout, p.Reuse.Idle)
	if pool.HTTP.MaxRequests == 1 {
		p.Reuse = sim.Reuse{}
	}
	if pool.HTTP.Upgrade == "UPGRADE" {
		p.Version = sim.HTTP2
	}
}
