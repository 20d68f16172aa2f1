package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
)

// Programming is how far a controller has come with a Gateway.
type Programming struct {
	// Addresses are IP addresses and hostnames.
	Addresses []string
	// Fault, if not nil, makes Programmed false. So does having no address.
	Fault *Fault
}

// conditions makes an object's next ones. One that keeps its status keeps its time.
type conditions struct {
	generation int64
	old, list  []metav1.Condition
}

func (c *conditions) put(is string, holds bool, reason, message string) *conditions {
	next := metav1.Condition{Type: is, Status: metav1.ConditionFalse, Reason: reason, Message: message, ObservedGeneration: c.generation}
	if holds {
		next.Status = metav1.ConditionTrue
	}
	if old := meta.FindStatusCondition(c.old, is); old != nil && old.Status == next.Status {
		next.LastTransitionTime = old.LastTransitionTime
	}
	meta.SetStatusCondition(&c.list, next)
	return c
}

// unless adds one that is true, with its own type as the reason, unless there is a fault.
func (c *conditions) unless(is string, fault *Fault) *conditions {
	if fault == nil {
		return c.put(is, true, is, "")
	}
	return c.put(is, false, fault.Reason, fault.Message)
}

// The types of condition.
const accepted, programmed, resolved = "Accepted", "Programmed", "ResolvedRefs"

// WriteStatus brings that of the implementation's objects up to date. It writes only what differs.
func (r *Resolution) WriteStatus(ctx context.Context, client dynamic.Interface, progress func(*Gateway) Programming) (err error) {
	write := func(kind string, o metav1.Object, old, next any) {
		if equality.Semantic.DeepEqual(old, next) {
			return
		}
		u := r.Find(v1.GroupName, kind, o.GetNamespace(), o.GetName()).DeepCopy()
		status, failed := runtime.DefaultUnstructuredConverter.ToUnstructured(next)
		if u.Object["status"] = status; failed == nil {
			failed = updateStatus(ctx, client, u)
		}
		err = errors.Join(err, failed)
	}
	for _, class := range r.Objects.Classes {
		if next := class.Status.DeepCopy(); r.Controls(class.Spec.ControllerName) {
			next.Conditions = (&conditions{generation: class.Generation, old: next.Conditions}).unless(accepted, nil).list
			write(ClassKind, class, &class.Status, next)
		}
	}
	for _, g := range r.Served {
		p := progress(g)
		write(GatewayKind, g, &g.Status, g.status(p))
		for _, set := range g.Sets {
			write(SetKind, set, &set.Status, set.status(p))
		}
	}
	taken := map[*RouteObject]*Route{}
	for _, route := range r.Taken {
		taken[route.RouteObject] = route
	}
	for _, route := range r.Routes {
		write(route.Kind, route, &route.Status, r.routeStatus(route, taken[route]))
	}
	for _, object := range r.TLSPolicies {
		write(TLSPolicyKind, object, &object.Status, r.policyStatus(object))
	}
	return err
}

func updateStatus(ctx context.Context, client dynamic.Interface, u *unstructured.Unstructured) error {
	_, err := client.Resource(kinds.Of(u.GroupVersionKind()).GroupVersionResource()).Namespace(u.GetNamespace()).UpdateStatus(ctx,
		u, metav1.UpdateOptions{})
	// The write that came between brings another pass.
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// whyInvalid returns the first fault among some listeners, and reports whether all have one.
func whyInvalid(listeners []*Listener, of func(*Listener) *Fault) (first *Fault, all bool) {
	all = true
	for _, l := range listeners {
		first, all = cmp.Or(first, of(l)), all && of(l) != nil
	}
	if first != nil {
		first = &Fault{Reason: string(v1.GatewayReasonListenersNotValid), Message: first.Message}
	}
	return first, all
}

func (g *Gateway) status(p Programming) *v1.GatewayStatus {
	own := g.Listeners[:len(g.Spec.Listeners)]
	c := &conditions{generation: g.Generation, old: g.Status.Conditions}
	if invalid, all := whyInvalid(own, func(l *Listener) *Fault { return cmp.Or(l.Conflict, l.Refused) }); g.Refused == nil &&
		invalid != nil {
		c.put(accepted, !all, invalid.Reason, invalid.Message)
	} else {
		c.unless(accepted, g.Refused)
	}
	switch {
	case len(g.Working()) == 0:
		p.Fault = NewFault(v1.GatewayReasonInvalid, nil, "No listener can be programmed.", "")
	case p.Fault == nil && len(p.Addresses) == 0:
		p.Fault = NewFault(v1.GatewayReasonAddressNotAssigned, nil, "It has no address yet.", "")
	}
	unresolved, _ := whyInvalid(own, func(l *Listener) *Fault { return l.Unresolved })
	if unresolved != nil {
		unresolved.Reason = string(v1.GatewayReasonListenersNotResolved)
	}
	c.unless(programmed, p.Fault).unless(resolved, cmp.Or(g.Unresolved, unresolved))
	if slices.ContainsFunc(own, func(l *Listener) bool { return l.Clients != nil && l.Clients.Optional }) {
		c.put(string(v1.GatewayConditionInsecureFrontendValidationMode), true, string(v1.GatewayReasonConfigurationChanged), "")
	}
	status := &v1.GatewayStatus{
		Conditions: c.list, Listeners: listenerStatuses(own, g.Generation, g.Status.Listeners, p), AttachedListenerSets: new(int32(0)),
	}
	for _, set := range g.Sets {
		if set.fault() == nil {
			*status.AttachedListenerSets++
		}
	}
	for _, address := range p.Addresses {
		is := v1.HostnameAddressType
		if _, err := netip.ParseAddr(address); err == nil {
			is = v1.IPAddressType
		}
		status.Addresses = append(status.Addresses, v1.GatewayStatusAddress{Type: &is, Value: address})
	}
	return status
}

func listenerStatuses(listeners []*Listener, generation int64, old []v1.ListenerStatus, p Programming) (all []v1.ListenerStatus) {
	for _, l := range listeners {
		c := &conditions{generation: generation}
		if i := slices.IndexFunc(old, func(s v1.ListenerStatus) bool { return s.Name == l.Name }); i >= 0 {
			c.old = old[i].Conditions
		}
		unready := l.Conflict
		if fault := cmp.Or(l.Fault(), l.Gateway.Refused); unready == nil && fault != nil {
			unready = NewFault(v1.ListenerReasonInvalid, nil, fault.Message, "")
		} else if unready == nil && p.Fault != nil {
			unready = NewFault(v1.ListenerReasonPending, nil, p.Fault.Message, "")
		}
		c.unless(accepted, cmp.Or(l.Conflict, l.Refused)).unless(programmed, unready).unless(resolved, l.Unresolved)
		conflict := cmp.Or(l.Conflict, &Fault{Reason: string(v1.ListenerReasonNoConflicts)})
		c.put(string(v1.ListenerConditionConflicted), l.Conflict != nil, conflict.Reason, conflict.Message)
		status := v1.ListenerStatus{
			Name: l.Name, AttachedRoutes: int32(len(l.Routes)), Conditions: c.list, SupportedKinds: []v1.RouteGroupKind{},
		}
		for _, kind := range l.Kinds {
			status.SupportedKinds = append(status.SupportedKinds, v1.RouteGroupKind{Group: new(v1.Group(v1.GroupName)), Kind: v1.Kind(kind)})
		}
		all = append(all, status)
	}
	return all
}

// fault is nil if any of its listeners works.
func (s *Set) fault() *Fault {
	if invalid, all := whyInvalid(s.Listeners, (*Listener).Fault); s.Refused == nil && all {
		return invalid
	}
	return s.Refused
}

func (s *Set) status(p Programming) *v1.ListenerSetStatus {
	c := &conditions{generation: s.Generation, old: s.Status.Conditions}
	status := &v1.ListenerSetStatus{Conditions: c.unless(accepted, s.fault()).unless(programmed, s.fault()).list}
	var old []v1.ListenerStatus
	for _, entry := range s.Status.Listeners {
		old = append(old, v1.ListenerStatus(entry))
	}
	for _, entry := range listenerStatuses(s.Listeners, s.Generation, old, p) {
		status.Listeners = append(status.Listeners, v1.ListenerEntryStatus(entry))
	}
	return status
}

// routeStatus keeps what other controllers have written. The route is nil if it is not taken.
func (r *Resolution) routeStatus(object *RouteObject, route *Route) *v1.HTTPRouteStatus {
	old := object.Status.Parents
	parents := slices.DeleteFunc(slices.Clone(old), func(s v1.RouteParentStatus) bool { return r.Controls(s.ControllerName) })
	if route == nil && len(parents) == len(old) {
		return &object.Status
	}
	for i := 0; route != nil && i < len(route.Parents); i++ {
		p, c := route.Parents[i], &conditions{generation: object.Generation}
		if j := slices.IndexFunc(old, func(s v1.RouteParentStatus) bool {
			return equality.Semantic.DeepEqual(s.ParentRef, p.ParentReference)
		}); j >= 0 {
			c.old = old[j].Conditions
		}
		c.unless(accepted, p.Refused).unless(resolved, route.Unresolved())
		parents = append(parents, v1.RouteParentStatus{
			ParentRef: p.ParentReference, ControllerName: p.Gateway.Class.Spec.ControllerName, Conditions: c.list,
		})
	}
	// Two controllers must agree on the order, or each would undo the other's write.
	slices.SortStableFunc(parents, func(a, b v1.RouteParentStatus) int { return cmp.Compare(a.ControllerName, b.ControllerName) })
	return &v1.HTTPRouteStatus{RouteStatus: v1.RouteStatus{Parents: append([]v1.RouteParentStatus{}, parents...)}}
}

func (r *Resolution) policyStatus(object *v1.BackendTLSPolicy) *v1.PolicyStatus {
	old := object.Status.Ancestors
	ancestors := slices.DeleteFunc(slices.Clone(old), func(s v1.PolicyAncestorStatus) bool { return r.Controls(s.ControllerName) })
	for _, p := range r.policies {
		if p.BackendTLSPolicy != object {
			continue
		}
		refused := p.Conflict
		if p.Unresolved != nil {
			refused = cmp.Or(refused, NewFault(v1.BackendTLSPolicyReasonNoValidCACertificate, nil, p.Unresolved.Message, ""))
		}
		for _, g := range r.users(p) {
			ref := v1.ParentReference{
				Group: new(v1.Group(v1.GroupName)), Kind: new(v1.Kind(GatewayKind)),
				Namespace: new(v1.Namespace(g.Namespace)), Name: v1.ObjectName(g.Name),
			}
			c := &conditions{generation: object.Generation}
			if j := slices.IndexFunc(old, func(s v1.PolicyAncestorStatus) bool { return equality.Semantic.DeepEqual(s.AncestorRef, ref) }); j >= 0 {
				c.old = old[j].Conditions
			}
			c.unless(accepted, refused).unless(resolved, p.Unresolved)
			ancestors = append(ancestors, v1.PolicyAncestorStatus{
				AncestorRef: ref, ControllerName: g.Class.Spec.ControllerName, Conditions: c.list,
			})
		}
	}
	slices.SortStableFunc(ancestors, func(a, b v1.PolicyAncestorStatus) int { return cmp.Compare(a.ControllerName, b.ControllerName) })
	return &v1.PolicyStatus{Ancestors: append([]v1.PolicyAncestorStatus{}, ancestors...)}
}
