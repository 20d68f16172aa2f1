package gateways

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/sim"
)

// pushLag is how long a controller takes to tell its proxy of a change of endpoints, unless its dialect says otherwise.
const pushLag = 100 * time.Millisecond

// mostTries bounds what a route asks for.
const mostTries = 10

// pool is for a backend that has a Service.
func (b *Builder) pool(e gateway.Entry, to gateway.Backend) sim.Pool {
	p := sim.Pool{
		Name:    fmt.Sprintf("%s/%s:%d", to.Namespace, to.Name, to.Number),
		Targets: b.Cluster.Targets(to.Service, to.Port), Algorithm: sim.RoundRobin,
		AddLag: pushLag, RemoveLag: pushLag, ResponseTimeout: proxies.Never, Reuse: sim.Reuse{Idle: time.Hour, Width: 1},
	}
	if e.Route.Kind == gateway.GRPCRoute || to.AppProtocol() == "kubernetes.io/h2c" {
		p.Version = sim.HTTP2
	}
	if policy := to.TLS; policy != nil {
		p.TLS, p.Verify = true, &sim.Verify{ServerName: string(policy.Spec.Validation.Hostname), Roots: policy.Roots, Names: policy.Names()}
		if own := e.Listener.Gateway.ClientCertificate; own != nil {
			p.Verify.Certificate = b.Cluster.Certificate(own.Namespace, own.Name)
		}
	}
	if s := e.Rule.SessionPersistence; s != nil && ptr.Deref(s.Type, v1.CookieBasedSessionPersistence) == v1.CookieBasedSessionPersistence {
		p.Affinity = sim.Cookie{Name: ptr.Deref(s.SessionName, "session")}
	}
	if b.Pool != nil {
		b.Pool(e, to, &p)
	}
	return p
}

// HeedRule gives a pool its rule's timeouts and retries, for a proxy that supports those.
func HeedRule(rule *gateway.Rule, p *sim.Pool) {
	if limit, given := rule.Timeout(); given {
		p.ResponseTimeout = cmp.Or(limit, proxies.Never)
	}
	if r := rule.Retry; r != nil {
		p.Tries = Tries(ptr.Deref(r.Attempts, 2))
		for _, code := range r.Codes {
			p.Tries.Statuses = append(p.Tries.Statuses, int(code))
		}
	}
}

// Tries is for so many after the first, when a connection fails.
func Tries(retries int) sim.Tries {
	return sim.Tries{Count: min(max(retries, 0), mostTries-1) + 1, Broken: true, AnyMethod: true}
}

// use returns the name of a pool like p, which it adds if there is none yet.
func (b *Builder) use(p sim.Pool) string {
	if b.pools == nil {
		b.pools = map[string]int{}
		for i, there := range b.Config.Pools {
			b.pools[there.Name] = i
		}
	}
	for n, base := 2, p.Name; ; n++ {
		i, taken := b.pools[p.Name]
		if !taken {
			b.pools[p.Name], b.Config.Pools = len(b.Config.Pools), append(b.Config.Pools, p)
		}
		if !taken || reflect.DeepEqual(b.Config.Pools[i], p) {
			return p.Name
		}
		p.Name = fmt.Sprintf("%s (%d)", base, n)
	}
}

// Stream returns the pool of an entry of a TCPRoute, a TLSRoute or a UDPRoute, and notes how it is tried.
func (b *Builder) Stream(e gateway.Entry) string {
	// Each backend's weight is spread over its targets.
	const grain = 1000
	all := sim.Pool{Name: e.Route.ID.String()}
	for _, to := range e.Rule.Backends {
		if to.Service == nil || to.Weight == 0 {
			continue
		}
		p := b.pool(e, to)
		for i := range p.Targets {
			p.Targets[i].Weight = max(to.Weight*grain/len(p.Targets), 1)
		}
		p.Name, p.Targets, p.Algorithm = all.Name, slices.Concat(all.Targets, p.Targets), sim.RoundRobin
		all = p
	}
	if !e.Listener.EndsTLS() {
		all.TLS, all.Verify = false, nil
	}
	b.note(e, b.tried(e, sim.Route{Name: nameOf(e)}), nil)
	return b.use(all)
}
