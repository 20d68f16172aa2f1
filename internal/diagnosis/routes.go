package diagnosis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/proxies"
	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/internal/world"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
	"github.com/lbsim/lbsim/sim"
)

// readRoutes compares what each route declares with the Services that exist, and with where its requests ended.
func (s *subject) readRoutes() {
	if s.Service() != nil {
		return
	}
	for i := 0; s.verdict != nil && i < len(s.Unsampled); i++ {
		f := finding.Warn(finding.NotModelled, s.Unsampled[i],
			fmt.Sprintf("No request was sent for the rule at %s. It asks for a source address, several headers "+
				"or a method other than GET, or it forwards to something outside the cluster.", strings.Join(s.Unsampled[i], ".")),
			"try that rule in a scenario.")
		if s.Via != "" || s.Gateway.Name != "" {
			// It touches no rule that has a result.
			f.Message = fmt.Sprintf("No request was sent for the rule at %s. "+
				"It leads out of the cluster, or lbsim cannot make up a request that it takes.",
				strings.Join(s.Unsampled[i], "."))
			f.Rules = []string{""}
		}
		s.report(s.ID, f)
	}
	reported := map[provider.Object]bool{}
	shadowed := map[frontdoor.Rule]bool{}
	for _, r := range s.Routes {
		for _, b := range r.Backends {
			if !reported[b.Service] {
				reported[b.Service] = true
				s.readBackendOf(r, b.Service)
			}
		}
		for _, b := range s.batches {
			if r.Rule != nil && b.Calls(r) {
				shadowed[*r.Rule] = shadowed[*r.Rule] || s.readShadow(r, b)
				s.readLogin(r, b)
			}
		}
	}
}

// NearService returns a Service that no front door sends to, and whose name is near that of one that is missing.
func NearService(missing provider.Object, doors []frontdoor.FrontDoor) (name string, found bool) {
	used := map[provider.Object]bool{}
	for _, door := range doors {
		for _, id := range door.Backends() {
			used[id] = used[id] || door.Service() == nil || door.Exposed
		}
	}
	var unused []string
	for _, door := range doors {
		if door.Service() != nil && door.ID.Namespace == missing.Namespace && !used[door.ID] {
			unused = append(unused, door.ID.Name)
		}
	}
	return suggest.Nearest(missing.Name, unused)
}

func (s *subject) readBackendOf(r frontdoor.Route, id provider.Object) {
	if svc := s.world.FrontDoor(id).Service(); svc != nil {
		if slices.Contains(strings.Split(svc.Annotations[ReplacedAnnotation], ","), ReplacedService) {
			s.say(finding.Warning, finding.BackendMissing,
				fmt.Sprintf("A route names Service %q, which the files lack. A stand-in answers for it.", id.Name),
				"add the Service and its workload to the files, to check them too.", r.Field...)
		}
		return
	}
	f := finding.Finding{
		Severity: finding.Error, Code: finding.BackendMissing, Field: r.Field,
		Message: fmt.Sprintf("A route names Service %q, and namespace %q has none of that name.", id.Name, id.Namespace),
		Fix:     "create the Service in that namespace, or correct the name.",
	}
	near, found := NearService(id, s.doors)
	switch failing := s.failures[s.ID].Err != nil; {
	case failing && !found:
		return // the controller's own error says as much
	case found:
		f.Fix, f.Edits = fmt.Sprintf("did you mean %q, which no route uses?",
			near), append(s.renames(id.Name, near), s.renameBackends(id, near)...)
	}
	s.report(s.ID, f)
}

// renames returns the edits that give an Ingress's backends another Service.
func (s *subject) renames(from, to string) (edits []finding.Edit) {
	ing, ok := s.Object.(*networkingv1.Ingress)
	if !ok {
		return nil
	}
	rename := func(backend *networkingv1.IngressBackend, path ...string) {
		if backend != nil && backend.Service != nil && backend.Service.Name == from {
			edits = append(edits, finding.Set(append(path, "service", "name"), to))
		}
	}
	rename(ing.Spec.DefaultBackend, "spec", "defaultBackend")
	for i, rule := range ing.Spec.Rules {
		for j := 0; rule.HTTP != nil && j < len(rule.HTTP.Paths); j++ {
			rename(&rule.HTTP.Paths[j].Backend, "spec", "rules", strconv.Itoa(i), "http", "paths", strconv.Itoa(j), "backend")
		}
	}
	return edits
}

// isAccountedFor reports whether a proxy's own answer is one that the route declares, or that backend-missing explains.
func (s *subject) isAccountedFor(b world.Batch, g *traffic.Group) bool {
	if (g.Fault.Cause == sim.FixedResponse || g.Fault.Cause == sim.Unrouted || g.Sample.Outcome == traffic.NoAddress) && s.isRefused() {
		return true
	}
	if own := s.Intent.Pools; own != nil && len(own) == 0 && s.failures[s.ID].Err != nil {
		return true // the controller's error has left it nothing on a load balancer that others share
	}
	return g.Fault.Cause == sim.FixedResponse && slices.ContainsFunc(s.Routes, func(r frontdoor.Route) bool {
		missing := func(b frontdoor.Backend) bool { return s.world.FrontDoor(b.Service).Object == nil }
		return b.Calls(r) && (world.AsDeclared(r, g) || slices.ContainsFunc(r.Backends, missing) && s.failures[s.ID].Err == nil)
	})
}

// readShadow reports a route whose requests were all served by pods that only another route leads to.
func (s *subject) readShadow(r frontdoor.Route, b world.Batch) bool {
	own := func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(r.Services(), func(id provider.Object) bool {
			svc := s.world.FrontDoor(id).Service()
			return svc != nil && world.Selects(svc, pod)
		})
	}
	served := 0
	var taker *corev1.Pod
	for _, name := range slices.SortedFunc(maps.Keys(b.Served),
		func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }) {
		pod, err := s.world.Fleet.Pod(name.String())
		if err != nil || own(pod.Object) {
			return false
		}
		served, taker = served+b.Served[name], pod.Object
	}
	// A redirect is meant to end elsewhere, and a controller that is stuck has not made the rule yet.
	if served < b.Sent || r.IsDefault() || r.Answer/100 == 3 || s.failures[s.ID].Err != nil ||
		b.Groups[0].Sample.Redirected && s.Via == "" && !sameTarget(r, b) {
		return false
	}
	for _, door := range append([]frontdoor.FrontDoor{s.FrontDoor}, s.doors...) {
		services := s.world.BackendServices(door)
		i := slices.IndexFunc(services, func(svc *corev1.Service) bool { return world.Selects(svc, taker) })
		if i < 0 || door.Service() != nil || door.Address() != s.Address() {
			continue
		}
		whose, fix := "Another of its rules", s.Intent.Fix(cloud.ReorderRules,
			"remove one of the two rules, or give them different hosts or paths.")
		if door.ID != s.ID {
			whose, fix = "A rule of "+door.ID.String(), s.Intent.Fix(cloud.OutrankOthers,
				"remove one of the two rules, or give them different hosts or paths.")
		}
		if s.Via != "" {
			fix = s.Advice(proxies.MatchPath, "")
			if fix.Text == "" {
				fix = s.Advice(proxies.Reorder, "remove one of the two rules, or give them different hosts or paths.")
			}
		}
		s.report(s.ID, finding.Finding{Severity: finding.Error, Code: finding.RouteShadowed, Field: r.Field, Message: fmt.Sprintf(
			"The rule for %s%s gets no requests. %s is tried first, "+
				"and sends them all to Service %q.", r.Rule.Host, r.Rule.Path, whose, services[i].Name)}.With(fix))
		return true
	}
	return false
}

// sameTarget reports whether the pods saw the path that the route's sample has, as after a redirect to HTTPS.
func sameTarget(r frontdoor.Route, b world.Batch) bool {
	path, _, _ := strings.Cut(r.Sample.Path, "?")
	a := b.Groups[0].Sample.Trace.Arrival
	return b.PodPaths[path] > 0 && a != nil && a.Request != nil && (r.Sample.Host == "" || a.Request.Host == r.Sample.Host)
}

// readLogin reports requests that reached a pod on a port where the controller drops the login.
func (s *subject) readLogin(r frontdoor.Route, b world.Batch) {
	arrived := 0
	for _, g := range b.Groups {
		if t := g.Sample.Trace; t.Arrival != nil && len(t.Legs) > 0 && t.Legs[0].Dst.Port() == r.Port {
			arrived += g.Count
		}
	}
	if r.Unguarded == "" || arrived == 0 {
		return
	}
	c := &draft{
		code: finding.PubliclyExposed, severity: finding.Error, field: r.Field,
		cause: fmt.Sprintf("The manifest asks for a login (%s), and the controller drops it without a word on port %d, which is plain HTTP.",
			r.Unguarded, r.Port),
		effects: []string{fmt.Sprintf("%d of %s from %s reached the pods.", arrived, prose.Count(b.Sent, "request"), b.Client.Name)},
	}
	s.note(c.with(s.Intent.Fix(cloud.RequireLogin, "serve it over HTTPS alone.")))
}

func explainRedirects(r *traffic.Result) *draft {
	who := "The load balancer"
	if a := r.Trace.Arrival; a != nil {
		who = "Pod " + a.Pod
	}
	return &draft{
		code: finding.RedirectLoop, cause: fmt.Sprintf("%s redirects to %s, which leads to a redirect again.",
			who, r.Response.Header.Get("Location")),
		fix: "give that address a rule of its own, ahead of the rule that redirects; " +
			"or narrow the redirect so that it does not match its own target.",
	}
}
