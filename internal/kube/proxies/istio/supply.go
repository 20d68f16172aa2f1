package istio

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lbsim/lbsim/internal/kube/proxies"
)

// supply makes the Gateways that VirtualServices name, and the subsets of each Service that has no DestinationRule with any.
func supply(cluster *proxies.Cluster) (supplied []proxies.Supplied) {
	o := read(cluster)
	add := func(kind, key string, vs *virtualService, what string, build func(schema.GroupVersionKind, string, string) proxies.Supplied) {
		namespace, name, _ := strings.Cut(key, "/")
		made := func(s proxies.Supplied) bool { return s.GetKind() == kind && keyOf(s) == key }
		if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) == 0 && !slices.ContainsFunc(supplied, made) {
			s := build(schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind}, namespace, name)
			s.For, s.What = vs.Object, what
			supplied = append(supplied, s)
		}
	}
	for _, vs := range o.virtualServices {
		for _, key := range vs.gatewayKeys() {
			if cmp.Or(o.gateway(key), o.nearGateway(key)) == nil && len(vs.HTTP) > 0 {
				add(gatewayKind, key, vs, fmt.Sprintf("Gateway %s exists, and serves HTTP for every host on port 80.", key), o.assumedGateway)
			}
		}
		for _, host := range vs.subsetHosts() {
			defines := func(r *destinationRule) bool {
				return len(r.Subsets) > 0 && within(host, qualified(r.Host, r.GetNamespace()))
			}
			name, namespace, _ := strings.Cut(strings.TrimSuffix(host, clusterDomain), ".")
			if len(vs.gatewayKeys()) > 0 && !slices.ContainsFunc(o.destinationRules, defines) {
				add(destinationRuleKind, namespace+"/"+name+"-stand-in", vs,
					"", func(kind schema.GroupVersionKind, namespace, name string) proxies.Supplied {
						return proxies.Supplied{Unstructured: proxies.StandIn(kind, namespace, name, o.assumedSubsets(host))}
					})
			}
		}
	}
	return supplied
}

func (o objects) assumedGateway(kind schema.GroupVersionKind, namespace, name string) proxies.Supplied {
	g := gateway{Selector: map[string]string{"istio": "ingressgateway"}, Servers: []server{{Hosts: []string{"*"}}}}
	g.Servers[0].Port.Number, g.Servers[0].Port.Name, g.Servers[0].Port.Protocol = 80, "http", "HTTP"
	if all := o.instances(); len(all) > 0 {
		g.Selector = all[0].Template.Labels
	}
	return proxies.Supplied{Unstructured: proxies.StandIn(kind, namespace, name, g)}
}

// subsets returns, by host, those that its routes name.
func (vs *virtualService) subsets() map[string][]string {
	var all []weighted
	for _, r := range vs.HTTP {
		all = append(all, r.Route...)
	}
	for _, r := range slices.Concat(vs.TLS, vs.TCP) {
		all = append(all, r.Route...)
	}
	named := map[string][]string{}
	for _, to := range all {
		if host := qualified(to.Destination.Host, vs.GetNamespace()); to.Destination.Subset != "" {
			named[host] = append(named[host], to.Destination.Subset)
		}
	}
	return named
}

func (vs *virtualService) subsetHosts() []string { return slices.Sorted(maps.Keys(vs.subsets())) }

type (
	assumedRule struct {
		Host    string          `json:"host"`
		Subsets []assumedSubset `json:"subsets"`
	}
	assumedSubset struct {
		Name string `json:"name"`
	}
)

// assumedSubsets has each hold all the Service's pods.
func (o objects) assumedSubsets(host string) assumedRule {
	rule := assumedRule{Host: host}
	for _, vs := range o.virtualServices {
		for _, name := range vs.subsets()[host] {
			if !slices.Contains(rule.Subsets, assumedSubset{name}) {
				rule.Subsets = append(rule.Subsets, assumedSubset{name})
			}
		}
	}
	return rule
}
