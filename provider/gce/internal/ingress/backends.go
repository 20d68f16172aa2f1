package ingress

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
	"github.com/lbsim/lbsim/provider/internal/control"
)

// negPatience is how long a backend waits for the NEG controller, which starts at the same moment.
const negPatience = 30 * time.Second

func (p *pass) syncBackends(ctx context.Context) error {
	var ports []*compute.NamedPort
	for _, b := range p.routing.backends {
		if !b.neg {
			ports = append(ports, &compute.NamedPort{Name: b.portName(), Port: int64(b.port.NodePort)})
		}
	}
	if len(ports) == 0 {
		return p.ensureBackends(ctx, nil)
	}
	var nodes []string
	for _, node := range p.nodes() {
		if takesTraffic(node) {
			nodes = append(nodes, node.Name)
		}
	}
	return p.cloud.Shared.While(ctx, func() error {
		groups, err := p.cloud.EnsureGroups(ctx, nodes, ports...)
		if err != nil {
			return err
		}
		return p.ensureBackends(ctx, groups)
	})
}

func (b backend) portName() string { return fmt.Sprintf("port%d", b.port.NodePort) }

func (p *pass) ensureBackends(ctx context.Context, instanceGroups []string) error {
	for _, b := range p.routing.backends {
		if err := p.ensureCheck(ctx, b); err != nil {
			return fmt.Errorf("error ensuring health check: %w", err)
		}
		groups := instanceGroups
		if b.neg {
			var err error
			if groups, err = p.negsOf(ctx, b); err != nil {
				return err
			}
		}
		if err := p.ensureBackendService(ctx, b, groups); err != nil {
			return err
		}
		if err := p.ensureSecurityPolicy(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) ensureSecurityPolicy(ctx context.Context, b backend) error {
	policy := b.config.SecurityPolicy
	if policy == nil {
		return nil
	}
	if p.routing.internal {
		return fmt.Errorf("cloud armor security policies not supported for regional backend service %s", b.name)
	}
	service, err := p.cloud.Global.BackendServices.Get(ctx, b.name)
	want := p.policyLink("securityPolicies", policy.Name)
	if err != nil || api.SameLink(service.SecurityPolicy, want) {
		return err
	}
	err = api.Do(ctx, p.cloud, p.cloud.Compute.BackendServices.SetSecurityPolicy(p.cloud.Project,
		b.name, &compute.SecurityPolicyReference{SecurityPolicy: want}))
	if err != nil {
		return fmt.Errorf("failed to set security policy to %q for backend service %s: %w", policy.Name, b.name, err)
	}
	return nil
}

// policyLink is empty for the empty name, which detaches a policy.
func (p *pass) policyLink(kind, name string) string {
	if name == "" {
		return ""
	}
	return p.cloud.Link("global", kind, name)
}

func (p *pass) negsOf(ctx context.Context, b backend) ([]string, error) {
	var links []string
	giveUp := time.Now().Add(negPatience)
	for _, zone := range settings.ZonesOf(p.nodes()) {
		negs := p.cloud.NEGs(zone)
		_, err := negs.Get(ctx, b.name)
		for api.HasCode(err, http.StatusNotFound) && asksForNEGs(b.svc) && time.Now().Before(giveUp) && control.Sleep(ctx, time.Second) {
			_, err = negs.Get(ctx, b.name)
		}
		if err != nil {
			return nil, err
		}
		links = append(links, negs.Link(b.name))
	}
	return links, nil
}

func (p *pass) ensureBackendService(ctx context.Context, b backend, groups []string) error {
	scope := p.scope(p.routing.internal)
	fresh := &compute.BackendService{
		Name: b.name, LoadBalancingScheme: "EXTERNAL",
		Description: fmt.Sprintf(`{"kubernetes.io/service-name":"%s/%s","kubernetes.io/service-port":"%d"}`,
			b.svc.Namespace, b.svc.Name, b.port.Port),
		LogConfig: &compute.BackendServiceLogConfig{Enable: true, SampleRate: 1},
	}
	if p.routing.internal {
		fresh.LoadBalancingScheme = "INTERNAL_MANAGED"
	}
	if !b.neg {
		fresh.PortName = b.portName()
	}
	check := scope.HealthChecks.Link(b.name)
	b.configure(fresh, check, groups)
	return scope.BackendServices.Ensure(ctx, b.name, fresh, func(have *compute.BackendService) *compute.BackendService {
		revised := *have
		if b.configure(&revised, check, groups); reflect.DeepEqual(&revised, have) {
			return nil
		}
		return &revised
	})
}

// configure sets what the controller has an opinion on. So a field that is removed from a BackendConfig keeps its last value.
func (b backend) configure(s *compute.BackendService, check string, groups []string) {
	s.Protocol = b.protocol
	if !api.SameLinks(s.HealthChecks, []string{check}) {
		s.HealthChecks = []string{check}
	}
	if !api.SameLinks(api.GroupLinks(s.Backends), groups) {
		// With a rate this low every backend is over capacity, so requests spread evenly.
		s.Backends = api.Map(groups, func(group string) *compute.Backend {
			if b.neg {
				return &compute.Backend{Group: group, BalancingMode: "RATE", MaxRatePerEndpoint: 1}
			}
			return &compute.Backend{Group: group, BalancingMode: "RATE", MaxRatePerInstance: 1}
		})
	}
	set(&s.TimeoutSec, b.config.TimeoutSec)
	if d := b.config.ConnectionDraining; d != nil {
		s.ConnectionDraining = &compute.ConnectionDraining{DrainingTimeoutSec: d.DrainingTimeoutSec}
	}
	if a := b.config.SessionAffinity; a != nil {
		s.SessionAffinity, s.AffinityCookieTtlSec = cmp.Or(a.AffinityType, "NONE"), a.AffinityCookieTTLSec
	}
	if h := b.config.CustomRequestHeaders; h != nil && !slices.Equal(s.CustomRequestHeaders, h.Headers) {
		s.CustomRequestHeaders = h.Headers
	}
	if h := b.config.CustomResponseHeaders; h != nil && !slices.Equal(s.CustomResponseHeaders, h.Headers) {
		s.CustomResponseHeaders = h.Headers
	}
	if iap := b.config.IAP; iap != nil && iap.Enabled != (s.Iap != nil && s.Iap.Enabled) {
		s.Iap = &compute.BackendServiceIAP{Enabled: iap.Enabled}
	}
	if cdn := b.config.CDN; cdn != nil {
		s.EnableCDN = cdn.Enabled
	}
	if l := b.config.Logging; l != nil {
		s.LogConfig = &compute.BackendServiceLogConfig{Enable: l.Enable}
		if l.Enable {
			s.LogConfig.SampleRate = 1
			set(&s.LogConfig.SampleRate, l.SampleRate)
		}
	}
}

// health is HEALTHY if any one endpoint is.
func (p *pass) health(ctx context.Context, name string) string {
	scope, state := p.scope(p.routing.internal), "Unknown"
	service, err := scope.BackendServices.Get(ctx, name)
	if err != nil {
		return state
	}
	for _, b := range service.Backends {
		group, err := scope.Health(ctx, name, b.Group)
		if err != nil {
			return "Unknown"
		}
		for _, status := range group.HealthStatus {
			if state = status.HealthState; state == "HEALTHY" {
				return state
			}
		}
	}
	return state
}

// collectBackends deletes the backend services and health checks that no Ingress sends to.
func (p *pass) collectBackends(ctx context.Context) error {
	ours := fmt.Sprintf("name eq (%s.*|k8s-be-[0-9]+--%s)", settings.NEGPrefix(p.cloud.ClusterID), p.cloud.ClusterID)
	for _, internal := range []bool{false, true} {
		var wanted []string
		for _, r := range p.served {
			for _, b := range r.backends {
				if r.internal == internal {
					wanted = append(wanted, b.name)
				}
			}
		}
		// A check is made before its backend service and deleted after it, so the checks name them all.
		scope := p.scope(internal)
		checks, err := scope.HealthChecks.List(ctx, ours)
		if err != nil {
			return err
		}
		for _, name := range api.Without(api.Map(checks, func(h *compute.HealthCheck) string { return h.Name }), wanted) {
			if err = scope.BackendServices.Delete(ctx, name); err == nil {
				p.released()
				err = scope.HealthChecks.Delete(ctx, name)
			}
			if api.IgnoreInUse(err) != nil {
				return err
			}
		}
	}
	if len(p.served) > 0 {
		return nil
	}
	return p.cloud.Shared.While(ctx, func() error { return p.cloud.ReleaseGroups(ctx) })
}
