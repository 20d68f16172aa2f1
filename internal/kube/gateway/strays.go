package gateway

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/support/suggest"
	"github.com/lbsim/lbsim/provider"
)

// MadeAnnotation is on each object that lbsim makes.
const MadeAnnotation = "lbsim.io/made"

// IsMade reports whether lbsim made an object.
func IsMade(o metav1.Object) bool { return o.GetAnnotations()[MadeAnnotation] != "" }

// IsForMesh is true of a route whose parents are all Services, or the like. It is no front door.
func IsForMesh(route *unstructured.Unstructured) bool {
	parents := SpecOf[v1.CommonRouteSpec](route).ParentRefs
	return len(parents) > 0 && !slices.ContainsFunc(parents, func(ref v1.ParentReference) bool {
		return ref.Kind == nil || *ref.Kind != "Service" && *ref.Kind != "ServiceEntry" && *ref.Kind != "Server"
	})
}

// Entrance returns the Gateway through which a route is called: the first that it names, and one of the user's own if it can be.
// It may be nil.
func (o *Objects) Entrance(r *RouteObject) (first *v1.Gateway) {
	for _, ref := range r.Spec.ParentRefs {
		if id, ok := ParentID(ref, r.Namespace); ok && o.GatewayOf(id) != nil && (first == nil || IsMade(first) && !IsMade(o.GatewayOf(id))) {
			first = o.GatewayOf(id)
		}
	}
	return first
}

// NearGateway returns the one that is probably meant by a reference that leads to none, or nil.
func (o *Objects) NearGateway(ref v1.ParentReference, from string) *v1.Gateway {
	id, _ := ParentID(ref, from)
	if id.Kind != "gateway" || o.Has(id) {
		return nil
	}
	for _, g := range o.Gateways {
		// One that is written without a namespace may be applied to any.
		if g.Name == id.Name && !IsMade(g) && (ref.Namespace == nil || g.Namespace != metav1.NamespaceDefault) {
			return g
		}
	}
	for _, g := range o.Gateways {
		if _, near := suggest.Nearest(id.Name, []string{g.Name}); near && g.Namespace == id.Namespace &&
			!IsMade(g) && (!o.isUsed(g) || isSlip(id.Name, g.Name)) {
			return g
		}
	}
	return nil
}

func (o *Objects) isUsed(g *v1.Gateway) bool {
	return slices.ContainsFunc(o.Routes, func(r *RouteObject) bool {
		return slices.ContainsFunc(r.Spec.ParentRefs, func(ref v1.ParentReference) bool {
			id, ok := ParentID(ref, r.Namespace)
			return ok && o.GatewayOf(id) == g
		})
	})
}

// isSlip is false of names that people give to two things, such as "internal" and "external", or "edge-1" and "edge-2".
func isSlip(a, b string) bool {
	stem := func(name string) string {
		if cut := strings.LastIndex(name, "-"); cut >= 0 && cut == len(name)-2 {
			name = name[:cut]
		}
		return strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) {
				return -1
			}
			return r
		}, name)
	}
	return suggest.Slips(a, b) == 1 && stem(a) != stem(b)
}

// Strays reports the references that no controller writes a status for, because they lead to no Gateway.
func (o *Objects) Strays() []Finding {
	var all findings
	say := func(about provider.Object, field []string, message string, fix finding.Fix) {
		all.remark(about, []finding.Finding{
			finding.Finding{Severity: finding.Error, Code: finding.RouteNotAttached, Field: field, Message: message}.With(fix),
		})
	}
	for _, r := range o.Routes {
		if len(r.Spec.ParentRefs) == 0 && r.Spec.UseDefaultGateways != v1.GatewayDefaultScopeAll {
			say(r.ID, []string{"spec"}, "The route has no parentRefs, so no Gateway takes it.",
				finding.Fix{Text: "name its Gateway in spec.parentRefs."})
		}
		for i, ref := range r.Spec.ParentRefs {
			id, ok := ParentID(ref, r.Namespace)
			if !ok || o.Has(id) {
				continue
			}
			field, fix := item("parentRefs", i), finding.Fix{
				Text: "create it, or correct the name. A parent without a namespace is in the route's own.",
			}
			if g := o.NearGateway(ref, r.Namespace); g != nil && g.Name != id.Name {
				fix = finding.Fix{Text: fmt.Sprintf("did you mean %q?", g.Name), Edits: []finding.Edit{finding.Set(Under(field, "name"), g.Name)}}
			} else if g != nil {
				fix = finding.Fix{Text: fmt.Sprintf("did you mean the one in namespace %q? Give the parent that namespace.", g.Namespace),
					Edits: []finding.Edit{finding.Set(Under(field, "namespace"), g.Namespace)}}
			}
			say(r.ID, field, fmt.Sprintf("The route names %s, which does not exist. No controller takes it, and it gets no status.", id), fix)
		}
	}
	for _, set := range o.Sets {
		if id := SetParent(set); !o.Has(id) {
			say(provider.ObjectOf("listenerset", set), []string{"spec", "parentRef"},
				fmt.Sprintf("The ListenerSet names %s, which does not exist.", id),
				finding.Fix{Text: "create it, or correct the name."})
		}
	}
	return all
}
