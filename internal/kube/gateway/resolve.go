package gateway

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/provider"
)

// An Implementation is how one controller differs from the rest. Its functions may be nil.
type Implementation struct {
	// Title is what sentences call it.
	Title      string
	Controller v1.GatewayController
	// Others, if not nil, picks the other controllers that it stands in for.
	Others func(v1.GatewayController) bool
	// Classes are the names that its guides give its class, as patterns for [path.Match].
	// Installed are those that a cluster has from the start.
	Classes, Installed []string
	// Groups are those of its own kinds, and Policies the kinds among those whose effect lbsim follows, or knows to be none.
	Groups, Policies []string
	// Parameters are the kinds that a Gateway's infrastructure may name. Nil takes any.
	Parameters []string
	// Protocols holds the kinds of route that each protocol takes.
	Protocols map[v1.ProtocolType][]string
	// Backends are the kinds other than Service that it sends to, which lbsim does not follow. "*" is any.
	Backends []string
	// LooselyNamed is true if a word such as "nlb" in the name of a class may only say what stands in front of another implementation.
	LooselyNamed bool
	// NoSets is true if it does not read ListenerSets.
	NoSets bool

	// CheckGateway may refuse a Gateway or its listeners, before any route attaches. The older Gateways are in its Resolution.
	CheckGateway func(*Gateway)
	// CheckRoute says why a Gateway does not accept a route that would attach to it. It may also mark rules as Broken or Followed.
	CheckRoute func(*Gateway, *Route) *Fault
}

// AllProtocols is for an implementation that takes every kind of route.
func AllProtocols() map[v1.ProtocolType][]string {
	return map[v1.ProtocolType][]string{
		v1.HTTPProtocolType: {HTTPRoute, GRPCRoute}, v1.HTTPSProtocolType: {HTTPRoute, GRPCRoute},
		v1.TLSProtocolType: {TLSRoute}, v1.TCPProtocolType: {TCPRoute}, v1.UDPProtocolType: {UDPRoute},
	}
}

// ClassOf returns a Gateway's class if that is the implementation's, and else nil.
func (i *Implementation) ClassOf(o *Objects, g *v1.Gateway) *v1.GatewayClass {
	class := o.Class(g.Spec.GatewayClassName)
	if class == nil && slices.Contains(i.Installed, string(g.Spec.GatewayClassName)) {
		return &v1.GatewayClass{
			ObjectMeta: metav1.ObjectMeta{Name: string(g.Spec.GatewayClassName)}, Spec: v1.GatewayClassSpec{ControllerName: i.Controller},
		}
	} else if class != nil && i.Controls(class.Spec.ControllerName) {
		return class
	}
	return nil
}

// Controls reports whether the classes with a controller's name are its own.
func (i *Implementation) Controls(name v1.GatewayController) bool {
	return name == i.Controller || i.Others != nil && i.Others(name)
}

// A Resolution is what one implementation makes of a cluster.
type Resolution struct {
	*Objects
	*Implementation
	// Served are its Gateways, and Taken the routes that name any. Both have the oldest first.
	Served []*Gateway
	Taken  []*Route

	// owners holds its Gateways by their own names and by those of their ListenerSets.
	owners   map[provider.Object]*Gateway
	policies []*TLSPolicy
}

// A Gateway is one that an implementation takes.
type Gateway struct {
	*v1.Gateway
	ID         provider.Object
	Resolution *Resolution
	Class      *v1.GatewayClass
	// Listeners are its own, and then those of the ListenerSets that it allows.
	Listeners []*Listener
	Sets      []*Set
	// ClientCertificate, if not nil, is what it shows to backends.
	ClientCertificate *corev1.Secret
	// Refused makes Accepted false, and Unresolved ResolvedRefs.
	Refused, Unresolved *Fault
	// Remarks are its implementation's findings that no condition gives.
	Remarks []finding.Finding
}

// A Set is a ListenerSet for one of those.
type Set struct {
	*v1.ListenerSet
	ID        provider.Object
	Listeners []*Listener
	Refused   *Fault
}

// Resolve does what the implementation's controller does before it programs anything.
func (o *Objects) Resolve(i *Implementation) *Resolution {
	r := &Resolution{Objects: o, Implementation: i, owners: map[provider.Object]*Gateway{}}
	for _, object := range o.Gateways {
		if class := i.ClassOf(o, object); class != nil {
			r.Served = append(r.Served, r.readGateway(object, class))
		}
	}
	if len(r.Served) == 0 {
		return r
	}
	r.readTLSPolicies()
	for _, object := range o.Routes {
		if route := r.readRoute(object); route != nil {
			r.Taken = append(r.Taken, route)
		}
	}
	return r
}

// Gateway returns nil unless it serves that one.
func (r *Resolution) Gateway(id provider.Object) *Gateway { return r.owners[id] }

func (r *Resolution) readGateway(object *v1.Gateway, class *v1.GatewayClass) *Gateway {
	g := &Gateway{Gateway: object, ID: provider.ObjectOf("gateway", object), Resolution: r, Class: class}
	r.owners[g.ID] = g
	g.addListeners(g.ID, GatewayKind, object.Spec.Listeners)
	for _, set := range r.Sets {
		if SetParent(set) == g.ID && !r.NoSets {
			g.addSet(set)
		}
	}
	if ref := g.ClientCertificateRef(); ref != nil {
		g.ClientCertificate, g.Unresolved = r.keyPair(*ref, string(v1.GatewayReasonInvalidClientCertificateRef))
	}
	g.checkParameters()
	if r.CheckGateway != nil {
		r.CheckGateway(g)
	}
	return g
}

// ClientCertificateRef is nil if it names none.
func (g *Gateway) ClientCertificateRef() *Reference {
	if g.Spec.TLS == nil || g.Spec.TLS.Backend == nil || g.Spec.TLS.Backend.ClientCertificateRef == nil {
		return nil
	}
	ref := g.Spec.TLS.Backend.ClientCertificateRef
	return new(referTo(ref.Group, ref.Kind, ref.Namespace, ref.Name, GatewayKind, g.Namespace, []string{"spec", "tls", "backend"}))
}

// Infrastructure is zero if it has none.
func (g *Gateway) Infrastructure() v1.GatewayInfrastructure {
	return ptr.Deref(g.Spec.Infrastructure, v1.GatewayInfrastructure{})
}

func (g *Gateway) checkParameters() {
	r, ref := g.Resolution, g.Infrastructure().ParametersRef
	if ref == nil || r.Parameters == nil {
		return
	}
	field := []string{"spec", "infrastructure", "parametersRef"}
	switch builtIn := ref.Group == "" && ref.Kind == "ConfigMap"; {
	case !slices.Contains(r.Parameters, string(ref.Kind)) || !builtIn && !slices.Contains(r.Groups, string(ref.Group)):
		g.Refused = NewFault(v1.GatewayReasonInvalidParameters, field,
			fmt.Sprintf("%s takes no parameters from a %s of the group %q.", r.Title, ref.Kind, ref.Group),
			"remove parametersRef, or name a kind that it reads.")
	case builtIn && r.ConfigMap(g.Namespace, ref.Name) == nil, !builtIn &&
		r.Find(string(ref.Group), string(ref.Kind), g.Namespace, ref.Name) == nil:
		g.Refused = NewFault(v1.GatewayReasonInvalidParameters, field, fmt.Sprintf("There is no %s %s/%s.", ref.Kind, g.Namespace, ref.Name),
			"create it in the Gateway's own namespace, or correct the name.")
	}
}

func (g *Gateway) addSet(object *v1.ListenerSet) {
	set := &Set{ListenerSet: object, ID: provider.ObjectOf("listenerset", object)}
	g.Sets, g.Resolution.owners[set.ID] = append(g.Sets, set), g
	allowed := ptr.Deref(ptr.Deref(g.Spec.AllowedListeners, v1.AllowedListeners{}).Namespaces,
		v1.ListenerNamespaces{From: new(v1.NamespacesFromNone)})
	if !g.Resolution.admits(allowed.From, allowed.Selector, g.Namespace, set.Namespace) {
		wanted := v1.AllowedListeners{Namespaces: &v1.ListenerNamespaces{From: new(v1.NamespacesFromSame)}}
		if set.Namespace != g.Namespace {
			wanted.Namespaces = &v1.ListenerNamespaces{From: new(v1.NamespacesFromSelector), Selector: byName(g.Namespace, set.Namespace)}
		}
		set.Refused = NewFault(v1.ListenerSetReasonNotAllowed, []string{"spec", "parentRef"},
			fmt.Sprintf("Gateway %s allows no ListenerSet from namespace %q.", key(g.ID), set.Namespace),
			"allow it in the Gateway's allowedListeners.")
		if *allowed.From != v1.NamespacesFromSelector {
			set.Refused.With(g.ID, finding.Set(finding.Path{"spec", "allowedListeners"}, wanted))
		}
		return
	}
	var listeners []v1.Listener
	for _, entry := range set.Spec.Listeners {
		listeners = append(listeners, v1.Listener(entry))
	}
	set.Listeners = g.addListeners(set.ID, SetKind, listeners)
}

func byName(namespaces ...string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: namespaces},
	}}
}

// Working returns the listeners that are to be programmed, by port and then the most specific host first.
func (g *Gateway) Working() []*Listener {
	working := slices.DeleteFunc(slices.Clone(g.Listeners), func(l *Listener) bool { return g.Refused != nil || l.Fault() != nil })
	slices.SortStableFunc(working, func(a, b *Listener) int {
		return cmp.Or(cmp.Compare(a.Port, b.Port), NarrowerFirst(a.Host(), b.Host()))
	})
	return working
}
