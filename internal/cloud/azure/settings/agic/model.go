package agic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
)

// Input is all that the controller reads.
type Input struct {
	Flags
	// Ingresses are those that it takes.
	Ingresses []*networkingv1.Ingress
	// Services and Secrets are by "namespace/name". Secrets holds those with a certificate that can be used.
	Services map[string]Service
	Secrets  map[string]bool
	// HasPrivate, Certificates and Roots describe the gateway as it is.
	HasPrivate          bool
	Certificates, Roots []string
}

// A Model is the configuration that takes the place of the gateway's own. Its maps are by name.
type Model struct {
	// Rules are sorted by name.
	Rules    []*Rule
	Pools    map[string][]string
	Settings map[string]Settings
	Probes   map[string]Probe
	// Owners holds the Ingress that each part was made for.
	Owners map[string]*networkingv1.Ingress
	// Problems holds the first of each Ingress that has one.
	Problems map[*networkingv1.Ingress]Problem
}

// A Rule is a listener with its paths.
type Rule struct {
	Listener
	Priority int32
	Paths    []Path
	Default  Target
}

// A Path is one rule of a path map.
type Path struct {
	Name, Pattern string
	Target
}

// A Target is a pool and its settings, or else the listener that a redirect leads to.
type Target struct {
	Pool, Settings string
	RedirectTo     *Site
}

// A Problem is a warning event. If Dropped, nothing of the Ingress is on the gateway.
type Problem struct {
	Reason, Message string
	Dropped         bool
}

func (p Problem) Error() string { return p.Reason + ": " + p.Message }

type builder struct {
	Input
	Model
	listeners map[Site]Listener
	rules     map[Site]*Rule
}

// Build makes the whole configuration. Where Ingresses disagree, the first in order of name has a path, and the last a listener
// and its default.
func Build(in Input) Model {
	b := &builder{Input: in, listeners: map[Site]Listener{}, rules: map[Site]*Rule{}, Model: Model{
		Pools:    map[string][]string{DefaultPool: nil},
		Settings: map[string]Settings{DefaultSettings: {Name: DefaultSettings, Port: 80, Timeout: 30, Probe: defaultProbe(false).Name}},
		Probes:   map[string]Probe{defaultProbe(false).Name: defaultProbe(false), defaultProbe(true).Name: defaultProbe(true)},
		Owners:   map[string]*networkingv1.Ingress{}, Problems: map[*networkingv1.Ingress]Problem{},
	}}
	kept := slices.DeleteFunc(slices.Clone(in.Ingresses), b.drops)
	slices.SortFunc(kept, func(x, y *networkingv1.Ingress) int {
		return cmp.Compare(x.Namespace+"/"+x.Name, y.Namespace+"/"+y.Name)
	})
	for _, ing := range kept {
		b.addListeners(ing)
	}
	if len(b.listeners) == 0 {
		b.listeners[b.defaultSite()] = Listener{Site: b.defaultSite()}
	}
	for site, l := range b.listeners {
		b.rules[site] = &Rule{Listener: l, Default: Target{Pool: DefaultPool, Settings: DefaultSettings}}
	}
	for _, ing := range kept {
		b.addRules(ing)
	}
	b.Rules = slices.SortedFunc(maps.Values(b.rules), func(x, y *Rule) int { return cmp.Compare(x.Name("rr"), y.Name("rr")) })
	b.prioritise()
	return b.Model
}

func (b *builder) defaultSite() Site { return b.site(&networkingv1.Ingress{}, 80, nil) }

func (b *builder) warn(ing *networkingv1.Ingress, dropped bool, reason, format string, args ...any) {
	if _, has := b.Problems[ing]; !has {
		b.Problems[ing] = Problem{reason, fmt.Sprintf(format, args...), dropped}
	}
}

// drops follows pkg/controller/prune.go.
func (b *builder) drops(ing *networkingv1.Ingress) bool {
	const ignored = "the whole Ingress is ignored, because "
	if b.IsPrivate(ing) && !b.HasPrivate {
		b.warn(ing, true, "NoPrivateIP", ignored+"it is private and the gateway has no private frontend")
	}
	if Redirect.On(ing) && len(ing.Spec.TLS) == 0 && Certificate.Get(ing) == "" {
		b.warn(ing, true, "RedirectWithNoTLS", ignored+"it has %s and neither spec.tls nor %s", Redirect.Short(), Certificate.Short())
	}
	if certificate, set := Certificate.Text(ing); set && !slices.Contains(b.Certificates, certificate) {
		b.warn(ing, true, "NoPreInstalledSslCertificate", ignored+"the gateway has no certificate %q", certificate)
	}
	for _, root := range RootNames(ing) {
		if !slices.Contains(b.Input.Roots, root) {
			b.warn(ing, true, "NoPreInstalledRootCertificate", ignored+"the gateway has no trusted root certificate %q", root)
		}
	}
	return b.Problems[ing].Dropped
}

func (b *builder) listenersOf(ing *networkingv1.Ingress, rule networkingv1.IngressRule) []Listener {
	if rule.HTTP == nil {
		return nil
	}
	return b.Listeners(ing, rule.Host, func(secret string) bool { return b.Secrets[ing.Namespace+"/"+secret] })
}

func (b *builder) addListeners(ing *networkingv1.Ingress) {
	for _, rule := range ing.Spec.Rules {
		for _, l := range b.listenersOf(ing, rule) {
			b.listeners[l.Site], b.Owners[l.Name("fl")], b.Owners[l.Name("rr")], b.Owners[l.Name("url")] = l, ing, ing, ing
		}
		secret := SecretFor(ing, rule.Host, func(string) bool { return true })
		if secret != "" && !b.Secrets[ing.Namespace+"/"+secret] && Certificate.Get(ing) == "" {
			b.warn(ing, false, "SecretNotFound",
				"Secret %q is missing or holds no TLS certificate, so its hosts are served over plain HTTP", secret)
		}
	}
}

func (b *builder) addRules(ing *networkingv1.Ingress) {
	fallback := Target{Pool: DefaultPool, Settings: DefaultSettings}
	if backend := ing.Spec.DefaultBackend; backend != nil {
		fallback = b.target(ing, "", networkingv1.HTTPIngressPath{Backend: *backend}, false)
		// Without rules it gets the default settings, and only a listener that is there anyway.
		if r := b.rules[b.defaultSite()]; len(ing.Spec.Rules) == 0 && r != nil && backend.Service != nil {
			r.Paths, r.Default = nil, Target{Pool: fallback.Pool, Settings: DefaultSettings}
		}
	}
	for i, rule := range ing.Spec.Rules {
		for _, l := range b.listenersOf(ing, rule) {
			b.addPaths(ing, i, l, fallback)
		}
	}
}

func (b *builder) addPaths(ing *networkingv1.Ingress, index int, l Listener, fallback Target) {
	rule, r, secure := ing.Spec.Rules[index], b.rules[l.Site], l.Site
	secure.FrontendPort = 443
	redirects := l.Redirects && l.Certificate == "" && b.listeners[secure].Redirects && b.listeners[secure].Certificate != ""
	for j, path := range rule.HTTP.Paths {
		to := b.target(ing, rule.Host, path, true)
		if redirects {
			to = Target{RedirectTo: &secure}
		}
		added := Path{name("pr", ing.Namespace, ing.Name, "rule", strconv.Itoa(index), "path", strconv.Itoa(j)), Pattern(path), to}
		if IsCatchAll(path) {
			fallback = to
		} else if !slices.ContainsFunc(r.Paths, func(p Path) bool { return p.Pattern == added.Pattern }) {
			r.Paths, b.Owners[added.Name] = append(r.Paths, added), ing
		}
	}
	if redirects {
		r.Default = Target{RedirectTo: &secure}
	}
	// The pool and the settings are merged one by one, and a redirect outranks both.
	if r.Default.RedirectTo == nil && fallback.Pool != DefaultPool {
		r.Default.Pool = fallback.Pool
	}
	if r.Default.RedirectTo == nil && fallback.Settings != DefaultSettings {
		r.Default.Settings = fallback.Settings
	}
}

// target adds a backend's pool, settings and probe. A default backend has no probe of its own.
func (b *builder) target(ing *networkingv1.Ingress, host string, path networkingv1.HTTPIngressPath, ownProbe bool) Target {
	backend := path.Backend.Service
	if backend == nil {
		return Target{Pool: DefaultPool, Settings: DefaultSettings}
	}
	svc := b.Services[ing.Namespace+"/"+backend.Name]
	port := svc.backendPort(backend)
	settings, probe := settingsFor(ing, backend, port), defaultProbe(statedTLS(ing, false))
	if ownProbe && svc.Service != nil {
		probe = svc.probeFor(ing, host, path)
		b.Owners[probe.Name] = ing
	}
	// Paths that share a backend share its probe. The controller keeps any one of theirs, and lbsim the first.
	if _, has := b.Probes[probe.Name]; !has {
		b.Probes[probe.Name] = probe
	}
	if was, has := b.Settings[settings.Name]; !has || strings.HasPrefix(was.Probe, "default") {
		settings.Probe = probe.Name
		b.Settings[settings.Name], b.Owners[settings.Name] = settings, ing
	}
	to := Target{Pool: DefaultPool, Settings: settings.Name}
	if addresses := svc.addresses(port); len(addresses) > 0 {
		to.Pool = poolName(ing.Namespace, backend, port)
		b.Pools[to.Pool], b.Owners[to.Pool] = addresses, ing
	} else if svc.Service != nil && len(ServicePorts(svc.Service, PortText(backend))) == 0 {
		b.warn(ing, false, "PortResolutionError", "Service %q has no TCP port %s, so its paths lead to an empty pool",
			backend.Name, PortText(backend))
	}
	return to
}

// prioritise numbers the rules that have no priority in the order of their names, those with hosts first.
func (b *builder) prioritise() {
	used := map[int32]bool{}
	for _, r := range b.Rules {
		if ing := b.Owners[r.Name("fl")]; ing != nil {
			r.Priority = Priority.within(ing, lastPriority, 0)
			used[r.Priority] = true
		}
	}
	for _, r := range b.Rules {
		if r.Priority != 0 {
			continue
		}
		if r.Priority = 19000; len(r.Hosts()) == 0 {
			r.Priority = 19500
		}
		for used[r.Priority] && r.Priority < lastPriority {
			r.Priority += 5
		}
		used[r.Priority] = true
	}
}
