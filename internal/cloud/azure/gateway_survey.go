package azure

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/lbsim/lbsim/internal/cloud/azure/settings/agic"
	"github.com/lbsim/lbsim/internal/environment"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
)

func classesIn(all []runtime.Object) (classes []*networkingv1.IngressClass) {
	for _, o := range all {
		if class, ok := o.(*networkingv1.IngressClass); ok {
			classes = append(classes, class)
		}
	}
	return classes
}

func (a *account) classes() []*networkingv1.IngressClass {
	if classes := a.gateway.classes.Load(); classes != nil {
		return *classes
	}
	return nil
}

// gatewayIngress returns o if it is an Ingress that the Application Gateway serves.
func (a *account) gatewayIngress(o any) (*networkingv1.Ingress, bool) {
	ing, ok := o.(*networkingv1.Ingress)
	return ing, ok && environment.On(a.agic().Installed) && a.flags().Takes(ing, a.classes())
}

func (a *account) Survey(doors []frontdoor.FrontDoor, others []runtime.Object) []frontdoor.FrontDoor {
	a.gateway.classes.Store(new(classesIn(others)))
	surveyed := slices.Clone(doors)
	for i, door := range doors {
		if ing, ok := a.gatewayIngress(door.Object); ok {
			surveyed[i].Routes = a.gatewayRoutes(ing, door.Routes)
			nameServicePorts(surveyed[i].Routes, doors)
		}
	}
	return surveyed
}

func anySecret(string) bool { return true }

// gatewayRoutes puts each rule on the ports and the hosts that the Ingress asks for.
func (a *account) gatewayRoutes(ing *networkingv1.Ingress, plain []frontdoor.Route) (routes []frontdoor.Route) {
	for _, r := range plain {
		if r.TLS {
			continue // each rule is there once more, for port 80
		}
		if r.IsDefault() && r.Rule.Host == "" && len(ing.Spec.Rules) > 0 {
			// The default backend serves only the hosts of the rules.
			i := slices.IndexFunc(ing.Spec.Rules, func(rule networkingv1.IngressRule) bool { return leavesPaths(ing, rule.Host) })
			if i < 0 {
				continue
			}
			r = forHost(r, ing.Spec.Rules[i].Host)
		}
		for _, l := range a.flags().Listeners(ing, r.Rule.Host, anySecret) {
			r.Port, r.TLS, r.Optional, r.Answer = uint16(l.FrontendPort), l.Certificate != "", false, 0
			if !r.TLS && l.Redirects && l.FrontendPort == 80 &&
				(agic.SecretFor(ing, r.Rule.Host, anySecret) != "" || agic.Certificate.Get(ing) != "") {
				r.Answer = 301
			}
			for _, host := range append([]string{r.Rule.Host}, l.Hosts()...) {
				// More hosts narrow a rule that had none.
				if added := forHost(r, host); (host != "" || len(l.Hosts()) == 0) && !slices.ContainsFunc(routes, added.Same) {
					routes = append(routes, added)
				}
			}
		}
	}
	return routes
}

func forHost(r frontdoor.Route, host string) frontdoor.Route {
	r.Rule, r.Backends = &frontdoor.Rule{Host: host, Path: r.Rule.Path}, slices.Clone(r.Backends)
	r.Sample.Host = strings.NewReplacer("*", frontdoor.MadeUp, "?", "x").Replace(host)
	return r
}

// leavesPaths reports whether a host has paths, and none that takes every request.
func leavesPaths(ing *networkingv1.Ingress, host string) (has bool) {
	for _, rule := range ing.Spec.Rules {
		if rule.Host == host && rule.HTTP != nil {
			if has = true; slices.ContainsFunc(rule.HTTP.Paths, agic.IsCatchAll) {
				return false
			}
		}
	}
	return has
}

// nameServicePorts gives a backend that names a targetPort, as this controller allows, the port of the Service.
func nameServicePorts(routes []frontdoor.Route, doors []frontdoor.FrontDoor) {
	for _, r := range routes {
		for i, b := range r.Backends {
			at := slices.IndexFunc(doors, func(door frontdoor.FrontDoor) bool { return door.ID == b.Service })
			if at < 0 {
				continue
			}
			if ports := agic.ServicePorts(doors[at].Service(), b.Port.String()); len(ports) == 1 && ports[0].Name != b.Port.String() {
				r.Backends[i].Port = intstr.FromInt32(ports[0].Port)
			}
		}
	}
}
