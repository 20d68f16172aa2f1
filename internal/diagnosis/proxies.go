package diagnosis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// linkEntries joins each door that a proxy takes to the door in front of that proxy.
func (d *diagnoser) linkEntries() {
	d.madeFor = map[provider.Object]*subject{}
	byID := map[provider.Object]*subject{}
	for _, s := range d.subjects {
		byID[s.ID] = s
	}
	for _, s := range d.subjects {
		if s.Via == "" {
			continue
		}
		if s.entry = byID[s.Entry]; s.entry != nil {
			welcome := func(b world.Batch) bool { return b.During == "" && !s.onRouteOf(b).ShouldBlock(b.Client) }
			s.entry.passing = append(s.entry.passing,
				slices.DeleteFunc(slices.Clone(s.batches), func(b world.Batch) bool { return !welcome(b) })...)
		}
		for _, id := range s.proxyObjects() {
			if s.Proxy.Made() != "" && (d.madeFor[id] == nil || d.madeFor[id].isIdleGateway() && !s.isIdleGateway()) {
				d.madeFor[id] = s
			}
		}
	}
}

// proxyObjects names those that set up the proxy which takes the door or is behind it.
func (s *subject) proxyObjects() (ids []provider.Object) {
	if s.Proxy == nil {
		return nil
	}
	ids = append(ids, s.Proxy.ID)
	if s.Entry.Name != "" {
		ids = append(ids, s.Entry)
	}
	if m := s.Proxy.ConfigMap; m != nil {
		ids = append(ids, provider.ObjectOf("configmap", m))
	}
	if s.Door == nil {
		for _, f := range s.Proxy.Findings {
			if !slices.Contains(ids, f.About) {
				ids = append(ids, f.About)
			}
		}
	}
	return ids
}

// reportMade takes a finding about an object that lbsim made for the door's proxy, and puts it at the door's place in the files.
// In a verdict, what rests on an assumed installation is no error, and its lesser findings are nobody's to mend.
func (s *subject) reportMade(f finding.Finding) {
	f.Candidates, f.Edits, f.Field = s.throughGateway(f), nil, nil
	if s.verdict != nil && s.Proxy.Made() == proxies.Installed {
		if f.Severity != finding.Error {
			return
		}
		f.Severity, f.Message = finding.Warning, f.Message+" That may be only because of how lbsim has installed "+s.Via+"."
		s.say(finding.Warning, finding.NotModelled, "How "+s.Via+
			" is really installed is not known, and as lbsim installs it, it fails here.", addProxyFix)
	} else if s.verdict != nil && f.Severity == finding.Note {
		return
	}
	f = about(f, s.world.Config.Cloud.Name, s.ID)
	if source, ok := s.world.Source(s.ID); ok {
		f.File, f.Line = source.File, source.Line
	}
	s.add(f)
}

const addProxyFix = "add the proxy's manifests to the files."

// readProxies reports what each proxy's own settings come to.
func (d *diagnoser) readProxies() {
	for _, p := range d.world.Proxies() {
		for _, f := range p.Review() {
			d.report(f.About, f.Finding)
		}
	}
}

// diagnoseProxied is for a door that a proxy takes. The load balancer is the entry's to explain.
func (s *subject) diagnoseProxied() {
	p := s.Proxy.Proxy
	for _, f := range slices.Concat(s.Door.Findings, p.ReviewAnnotations(proxies.Annotation, s.Object.GetAnnotations())) {
		s.report(s.ID, f)
	}
	for _, svc := range s.world.BackendServices(s.FrontDoor) {
		for _, f := range p.ReviewAnnotations(proxies.ServiceAnnotation, svc.Annotations) {
			s.report(provider.ObjectOf("service", svc), f)
		}
	}
	s.readCloudAnnotations()
	s.readEndpoints()
	s.readPorts()
	s.readBackends()
	s.readRoutes()
	s.readTraffic()
	s.excuseInstallation()
	s.reportDrafts()
	if s.verdict != nil {
		s.readObserved()
	}
	s.excuseGuesses()
}

// waitsForRoute reports whether a pool is only for ports that the proxy behind it keeps shut until a route needs them.
func (s *subject) waitsForRoute(pool sim.Pool) bool {
	return s.Proxy != nil && len(s.Proxy.Unopened) > 0 && !slices.ContainsFunc(s.Routes, func(r frontdoor.Route) bool {
		return slices.Contains(s.Balancer.Listener(r.Port, r.Protocol).Pools(), pool.Name)
	})
}

// readCloudAnnotations reports those that are meant for a cloud's controller, which does not take the door.
func (s *subject) readCloudAnnotations() {
	var passedOn map[string]string
	if entry := s.world.FrontDoor(s.Entry).Service(); entry != nil && proxies.IsMade(entry) {
		passedOn = entry.Annotations
	}
	for _, key := range slices.Sorted(maps.Keys(s.Object.GetAnnotations())) {
		if key != frontdoor.ClassAnnotation && passedOn[key] == "" &&
			slices.ContainsFunc(s.world.Config.Clouds, func(c cloud.Definition) bool { return c.HasPrefix(key) }) {
			s.say(finding.Warning, finding.AnnotationIgnored,
				fmt.Sprintf("%s has no effect: %s takes this %s, and no controller of a cloud's.", key, s.Via, s.Kind),
				"remove it, or put what it asks for on the proxy's Service.", finding.AnnotationField(key)...)
		}
	}
}

// readPorts reports a route that names a port which its Service lacks.
func (s *subject) readPorts() {
	for _, r := range s.Routes {
		for _, b := range r.Backends {
			svc := s.world.FrontDoor(b.Service).Service()
			if svc == nil || hasPort(svc, b, r.Protocol) {
				continue
			}
			var ports []string
			for _, port := range svc.Spec.Ports {
				ports = append(ports, strings.TrimSuffix(fmt.Sprintf("%d (%s)", port.Port, port.Name), " ()"))
			}
			s.say(finding.Error, finding.BackendMissing,
				fmt.Sprintf("A route names port %s of Service %q, which has no such %s port.", b.Port.String(), svc.Name, r.Protocol),
				"name one that it has: "+cmp.Or(prose.List(ports), "it has none")+".", r.Field...)
		}
	}
}

func hasPort(svc *corev1.Service, b frontdoor.Backend, protocol corev1.Protocol) bool {
	return slices.ContainsFunc(svc.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Protocol == protocol && (b.Port == intstr.FromInt32(port.Port) || b.Port == intstr.FromString(port.Name))
	})
}

// excuseInstallation keeps what an assumed proxy makes of its clients' addresses from being an error.
func (s *subject) excuseInstallation() {
	if s.verdict == nil || s.Proxy.Made() != proxies.Installed ||
		!s.has(finding.SourceRangeBlocksClient) && !s.has(finding.SourceRangeNotEnforced) {
		return
	}
	f := finding.Warn(finding.NotModelled, nil, "Which address "+s.Via+
		" sees for a client depends on how it is installed, and the files do not say.", addProxyFix)
	f.Explains = []finding.Code{finding.SourceRangeBlocksClient, finding.SourceRangeNotEnforced}
	s.report(s.ID, f)
}

// routeOf returns the one whose sample a batch's requests are, or else one with the host and the start of the path, or zero.
func (s *subject) routeOf(b world.Batch) frontdoor.Route {
	if i := slices.IndexFunc(s.Routes, b.Calls); i >= 0 {
		return s.Routes[i]
	}
	var best frontdoor.Route
	for _, r := range s.Routes {
		if r.Rule != nil && r.Rule.Host == b.Request.Host && strings.HasPrefix(cmp.Or(b.Request.Path, "/"), r.Rule.Path) &&
			(best.Rule == nil || len(r.Rule.Path) > len(best.Rule.Path)) {
			best = r
		}
	}
	return best
}

// onRouteOf is the provision with the lists of clients that hold for a batch.
func (s *subject) onRouteOf(b world.Batch) world.Provision {
	if s.Via == "" {
		return s.Provision
	}
	return s.On(s.routeOf(b))
}

// ownerOfFailure returns the entry for requests that failed before their proxy had read them, and else the door itself.
func (s *subject) ownerOfFailure(g *traffic.Group) *subject {
	if s.entry != nil && !pastProxy(g.Sample.Trace, g.Fault) && g.Fault.Cause != sim.UnknownServerName {
		return s.entry
	}
	return s
}

// pastProxy reports whether a request failed on what a proxy in a pod did with it, and not on the way there.
func pastProxy(t *sim.Trace, fault sim.Hop) bool {
	a := t.AtProxy()
	return a != nil && (fault.Where != a.Pod || fault.Cause != sim.PodStopped) && (fault.Cause == "" || fault.Where != t.Balancer)
}

// isFitted reports whether lbsim itself has put an annotation on the Service of a proxy that it installed.
func (s *subject) isFitted(key string) bool {
	svc, fit := s.Service(), s.world.Config.Cloud.FitProxy
	if svc == nil || fit == nil || svc.Annotations[proxies.MadeAnnotation] != proxies.Installed {
		return false
	}
	bare := &corev1.Service{Spec: svc.Spec}
	fit(bare, "")
	return bare.Annotations[key] != "" && bare.Annotations[key] == svc.Annotations[key]
}
