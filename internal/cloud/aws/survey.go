package aws

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/provider"
)

// controllerKinds are those of the AWS Load Balancer Controller and of Auto Mode.
func controllerKinds() (all []kinds.Custom) {
	for _, auto := range []bool{false, true} {
		version := settings.APIVersion(auto)
		binding := kinds.NewCustom(kinds.FrontDoor, version.Group, settings.BindingKind, version.Version)
		binding.Installed, binding.Generated = true, settings.Generated
		binding.Plain = []string{"targetGroupARN", "targetGroupName", "targetType", "targetGroupProtocol",
			"ipAddressType", "vpcID", "serviceRef", "networking", "nodeSelector"}
		params := kinds.NewCustom(kinds.Setting, version.Group, settings.ParamsKind, version.Version)
		params.Installed = true
		params.Plain = []string{
			"loadBalancerName", "namespaceSelector", "group", "scheme", "ipAddressType", "targetType", "subnets", "inboundCIDRs", "prefixListsIDs",
			"PrefixListsIDs", "certificateArn", "certificateARNs", "sslPolicy", "sslRedirectPort", "key", "loadBalancerAttributes", "listeners",
			"wafv2AclArn", "wafv2AclName",
		}
		all = append(all, binding, params)
	}
	return all
}

// A survey is the cluster's Ingresses and bindings as the controller takes them. It never changes.
type survey struct {
	alb.Cluster
	groups     map[alb.GroupID]*alb.Group
	members    map[provider.Object]*alb.Member
	routes     map[*alb.Member][]frontdoor.Route
	unsendable map[*alb.Member][]alb.Path
	bindings   []*unstructured.Unstructured
}

// surveyed is what an account knows of its cluster, and of what it has been given by steps.
type surveyed struct {
	latest atomic.Pointer[survey]
	// prefixLists holds the ranges of each, by its ID.
	prefixLists sync.Map
	// gateways holds the latest reading of each Gateway, by its ID.
	gateways sync.Map
}

func (a *account) newSurvey(objects []runtime.Object) *survey {
	s := &survey{
		Cluster: alb.NewCluster(a.cluster(), a.ClusterName(), objects),
		members: map[provider.Object]*alb.Member{}, routes: map[*alb.Member][]frontdoor.Route{}, unsendable: map[*alb.Member][]alb.Path{},
	}
	s.groups = s.Groups()
	for _, g := range s.groups {
		routes, unsendable := s.Routes(g)
		maps.Copy(s.routes, routes)
		maps.Copy(s.unsendable, unsendable)
		for _, m := range g.Members {
			s.members[provider.ObjectOf("ingress", m)] = m
		}
	}
	for _, o := range objects {
		if u, ok := o.(*unstructured.Unstructured); ok && settings.IsKind(u, settings.BindingKind) {
			s.bindings = append(s.bindings, u)
		}
	}
	return s
}

// survey returns the latest, or that of an empty cluster.
func (a *account) survey() *survey {
	if s := a.latest.Load(); s != nil {
		return s
	}
	return a.newSurvey(nil)
}

func (a *account) Survey(doors []frontdoor.FrontDoor, others []runtime.Object) []frontdoor.FrontDoor {
	objects := slices.Clone(others)
	for _, door := range doors {
		if o, ok := door.Object.(runtime.Object); ok && door.Unmodelled == "" {
			objects = append(objects, o)
		}
	}
	s := a.newSurvey(objects)
	a.latest.Store(s)
	doors = slices.Clone(doors)
	for i, door := range doors {
		if m := s.members[door.ID]; m != nil && door.Kind == "Ingress" {
			doors[i].Routes, doors[i].Pools = s.routes[m], []string{}
			for _, p := range s.unsendable[m] {
				doors[i].Unsampled = append(doors[i].Unsampled, p.Field)
			}
			for _, t := range m.Targets() {
				for _, b := range s.Bindings {
					if t.Names(b) || t.ServiceName != nil && b.Namespace == m.Namespace && settings.Generated(b) &&
						b.Spec.Service == (settings.ServiceRef{Name: *t.ServiceName, Port: *t.ServicePort}) {
						doors[i].Pools = append(doors[i].Pools, poolOf(b))
					}
				}
			}
		} else if a.bindingIn(door.Object) != nil {
			doors[i] = a.bindingDoor(door, s)
		}
	}
	return doors
}

// poolOf returns the name of a binding's target group on the network.
func poolOf(b *settings.Binding) string { return "targetgroup/" + b.GroupName() }

// behindIngress reports whether an Ingress forwards to a binding's target group. That Ingress is then its front door.
func (s *survey) behindIngress(b *settings.Binding) bool {
	for _, m := range s.members {
		if slices.ContainsFunc(m.Targets(), func(t alb.Target) bool { return t.Names(b) }) {
			return true
		}
	}
	return false
}

// candidacyOf judges a node as a target of an Ingress, a Gateway, a route or a binding. One target group of nodes is enough.
func (a *account) candidacyOf(o metav1.Object, node *corev1.Node) settings.Candidacy {
	var selectors []labels.Selector
	s := a.survey()
	if b := a.bindingIn(o); b != nil && b.Spec.TargetType != "ip" {
		if selector, err := metav1.LabelSelectorAsSelector(cmp.Or(b.Spec.NodeSelector, &metav1.LabelSelector{})); err == nil {
			selectors = append(selectors, selector)
		}
	} else if gateway.Is(o) {
		selectors = a.nodeSelectorsOf(o)
	} else if m := s.members[provider.ObjectOf("ingress", o)]; b == nil && m != nil {
		for _, name := range m.Services() {
			if wanted, _ := s.Over(m, name).Pairs(alb.NodeLabels); s.Service(m.Namespace, name) != nil && s.TargetTypeOf(m, name) != "ip" {
				selectors = append(selectors, labels.SelectorFromValidatedSet(wanted))
			}
		}
	}
	c := settings.Candidacy{PodTargets: len(selectors) == 0, Excluded: settings.Exclusion(node)}
	if len(selectors) > 0 && !slices.ContainsFunc(selectors, func(s labels.Selector) bool { return s.Matches(labels.Set(node.Labels)) }) {
		c.Lacks = selectors[0].String()
	}
	if id, ok := settings.InstanceID(node.Spec.ProviderID); ok {
		c.Instance = id
	}
	return c
}
