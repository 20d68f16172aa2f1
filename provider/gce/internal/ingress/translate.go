package ingress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/cloud/gce/settings"
	"github.com/lbsim/lbsim/provider/gce/internal/api"
)

// A backend is a port of a Service that an Ingress sends to.
type backend struct {
	// name is that of its backend service, health check and NEGs.
	name     string
	svc      *corev1.Service
	port     corev1.ServicePort
	protocol string
	// neg is false for instance groups, which are reached at the node port.
	neg    bool
	config settings.BackendConfig
}

// A routing is an Ingress in the terms of a URL map. With problems, it holds what could be understood.
type routing struct {
	ing      *networkingv1.Ingress
	internal bool
	hosts    []hostRule
	// fallback names the default backend.
	fallback string
	backends []backend
	problems []string
}

type hostRule struct {
	host  string
	paths []pathRule
}

type pathRule struct{ pattern, backend string }

func (r routing) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	return errors.New("invalid ingress spec: " + strings.Join(r.problems, "; "))
}

// A translator follows pkg/controller/translator in ingress-gce.
type translator struct {
	*Controller
	seen map[settings.Ref]resolved
}

// resolved may have both a backend and an error: then its settings are wrong, but it is still in use.
type resolved struct {
	backend *backend
	err     error
}

func (t translator) translate(ctx context.Context, ing *networkingv1.Ingress) routing {
	r := routing{ing: ing, internal: settings.ClassOf(ing) == settings.ClassInternal}
	use := func(b networkingv1.IngressBackend) string {
		if b.Service == nil {
			r.complain(errors.New("Ingress Backend is not a service"))
			return ""
		}
		name, err := t.use(ctx, &r, settings.Ref{Namespace: ing.Namespace, Name: b.Service.Name, Port: b.Service.Port})
		r.complain(err)
		return name
	}
	for _, rule := range ing.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		// The later of two equal patterns wins whatever their types, and so does the later of two rules for a host.
		host := hostRule{host: cmp.Or(rule.Host, "*")}
		for _, path := range rule.HTTP.Paths {
			to := use(path.Backend)
			patterns, err := patternsOf(path)
			r.complain(err)
			for _, pattern := range patterns {
				host.paths = slices.DeleteFunc(host.paths, func(p pathRule) bool { return p.pattern == pattern })
				host.paths = append(host.paths, pathRule{pattern, to})
			}
		}
		r.hosts = append(slices.DeleteFunc(r.hosts, func(h hostRule) bool { return h.host == host.host }), host)
	}
	if ing.Spec.DefaultBackend != nil {
		r.fallback = use(*ing.Spec.DefaultBackend)
	} else {
		var err error
		system := settings.SystemDefault()
		if r.fallback, err = t.use(ctx, &r, system); err != nil {
			r.complain(fmt.Errorf("failed to retrieve the system default backend service %q with port %q: %w",
				system.Service(), portText(system), err))
		}
	}
	r.dropUnrouted()
	return r
}

func (r *routing) complain(err error) {
	if err != nil && !slices.Contains(r.problems, err.Error()) {
		r.problems = append(r.problems, err.Error())
	}
}

// dropUnrouted forgets backends whose every path was replaced by a later one.
func (r *routing) dropUnrouted() {
	routed := map[string]bool{r.fallback: true}
	for _, host := range r.hosts {
		for _, path := range host.paths {
			routed[path.backend] = true
		}
	}
	r.backends = slices.DeleteFunc(r.backends, func(b backend) bool { return !routed[b.name] })
}

// use adds a backend to r and returns its name.
func (t translator) use(ctx context.Context, r *routing, ref settings.Ref) (string, error) {
	found, ok := t.seen[ref]
	if !ok {
		found.backend, found.err = t.resolve(ctx, ref)
		t.seen[ref] = found
	}
	if found.backend == nil {
		return "", found.err
	}
	b := *found.backend
	// An internal Ingress takes NEGs for granted, and fails later if the Service did not ask for any.
	if b.neg = b.neg || r.internal; b.neg {
		b.name = settings.NEGName(t.cloud.ClusterID, ref.Namespace, ref.Name, b.port.Port)
	} else {
		b.name = fmt.Sprintf("k8s-be-%d--%s", b.port.NodePort, t.cloud.ClusterID)
	}
	if !slices.ContainsFunc(r.backends, func(other backend) bool { return other.name == b.name }) {
		r.backends = append(r.backends, b)
	}
	return b.name, found.err
}

func asksForNEGs(svc *corev1.Service) bool {
	request, _ := settings.NEGsOf(svc)
	return request.Ingress
}

func (t translator) resolve(ctx context.Context, ref settings.Ref) (*backend, error) {
	svc, err := t.cluster.Services.Services(ref.Namespace).Get(ref.Name)
	if err != nil {
		return nil, fmt.Errorf("could not find service %q", ref.Service())
	}
	port, ok := settings.PortOf(svc, ref.Port)
	if !ok {
		return nil, fmt.Errorf("could not find port %q in service %q", portText(ref), ref.Service())
	}
	b := &backend{svc: svc, port: port, neg: asksForNEGs(svc)}
	if !b.neg && svc.Spec.Type != corev1.ServiceTypeNodePort && svc.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return nil, fmt.Errorf(`service %q is type %q, expected "NodePort" or "LoadBalancer" when not using NEGs`, ref.Service(), svc.Spec.Type)
	}
	if b.protocol, err = settings.ProtocolOf(svc, port); err != nil {
		return b, fmt.Errorf("could not parse %q annotation on service %q, err: %w", settings.OldAppProtocols, ref.Service(), err)
	}
	b.config, err = t.backendConfig(ctx, ref, b)
	return b, err
}

func (t translator) backendConfig(ctx context.Context, ref settings.Ref, b *backend) (settings.BackendConfig, error) {
	unavailable := func(err error) (settings.BackendConfig, error) {
		return settings.BackendConfig{}, fmt.Errorf("error getting BackendConfig for port %q on service %q, err: %w",
			portText(ref), ref.Service(), err)
	}
	name, err := settings.BackendConfigOf(b.svc, b.port)
	if err != nil {
		return unavailable(err)
	}
	if name == "" {
		return settings.BackendConfig{}, nil
	}
	o, err := t.configs.follow(ctx, backendConfigs(), ref.Namespace, name)
	if err != nil {
		return unavailable(err)
	}
	if o == nil {
		return unavailable(errors.New("no BackendConfig for service port exists."))
	}
	config, err := settings.SpecOf[settings.BackendConfig](o)
	if err == nil {
		err = config.Validate()
	}
	if err != nil {
		return settings.BackendConfig{}, fmt.Errorf("BackendConfig %s/%s is not valid: %w", ref.Namespace, name, err)
	}
	return config, nil
}

// portText is how a port appears in ingress-gce's events.
func portText(ref settings.Ref) string {
	return fmt.Sprintf("&ServiceBackendPort{Name:%s,Number:%d,}", ref.Port.Name, ref.Port.Number)
}

// patternsOf turns a path into those of a URL map, where only a final "/*" matches more than itself.
func patternsOf(p networkingv1.HTTPIngressPath) ([]string, error) {
	if p.PathType == nil || *p.PathType == networkingv1.PathTypeImplementationSpecific {
		return []string{cmp.Or(p.Path, "/*")}, nil
	}
	kind := strings.ToLower(string(*p.PathType))
	switch {
	case p.Path == "":
		return nil, fmt.Errorf("failed to validate %s path type due to empty path", kind)
	case strings.Contains(p.Path, "*"):
		return nil, fmt.Errorf("failed to validate %s path %s due to invalid wildcard", kind, p.Path)
	case *p.PathType == networkingv1.PathTypeExact:
		return []string{p.Path}, nil
	case p.Path == "/":
		return []string{"/*"}, nil
	}
	bare := strings.TrimSuffix(p.Path, "/")
	return []string{bare, bare + "/*"}, nil
}

// ProbePaths returns the paths that the Ingress's BackendConfigs and its pods' readiness probes name.
func (c *Controller) ProbePaths(ctx context.Context, ing *networkingv1.Ingress) []string {
	var paths []string
	for _, ref := range settings.RefsOf(ing) {
		svc, err := c.cluster.Services.Services(ref.Namespace).Get(ref.Name)
		if err != nil {
			continue
		}
		if isSystemDefault(svc) {
			paths = append(paths, systemDefaultPath)
		}
		port, _ := settings.PortOf(svc, ref.Port)
		if name, _ := settings.BackendConfigOf(svc, port); name != "" {
			if o, _ := c.configs.get(ctx, backendConfigs(), ref.Namespace, name); o != nil {
				if config, _ := settings.SpecOf[settings.BackendConfig](o); config.HealthCheck.RequestPath != nil {
					paths = append(paths, *config.HealthCheck.RequestPath)
				}
			}
		}
		for _, pod := range c.cluster.PodsOf(svc) {
			for _, container := range pod.Spec.Containers {
				if probe := container.ReadinessProbe; probe != nil && probe.HTTPGet != nil {
					paths = append(paths, pathOf(probe))
				}
			}
		}
	}
	return api.Set(paths)
}
