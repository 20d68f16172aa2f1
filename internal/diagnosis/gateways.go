package diagnosis

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	v1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/apiserver/kinds"
	"github.com/lbsim/lbsim/internal/kube/gateway"
	"github.com/lbsim/lbsim/internal/kube/proxies/gateways"
	"github.com/lbsim/lbsim/provider"
)

// readGateways reports what the Gateway API's conditions say, and what gets none because no controller takes it.
func (d *diagnoser) readGateways() {
	all := d.world.Gateways()
	if all.Objects == nil || len(all.Gateways)+len(all.Routes)+len(all.Sets) == 0 {
		return
	}
	implementations, elsewhere := d.world.Implementations()
	var groups []string
	for _, i := range implementations {
		groups = append(groups, i.Groups...)
	}
	var policies []*unstructured.Unstructured
	for _, o := range d.applied {
		if u, ok := o.(*unstructured.Unstructured); ok {
			// What a network policy of another kind could do is said with the others.
			if kind, _ := kinds.Find(d.world.Kubectl.Custom, u.GroupVersionKind().GroupKind()); kind.Role != kinds.Policy {
				policies = append(policies, u)
			}
		}
	}
	found := all.Strays()
	for _, r := range all.Resolutions {
		found = slices.Concat(found, r.Findings(), r.Unread(policies, groups))
	}
	for _, g := range all.Gateways {
		if !slices.ContainsFunc(all.Resolutions, func(r *gateway.Resolution) bool { return r.ClassOf(all.Objects, g) != nil }) {
			found = append(found, gateway.Finding{About: provider.ObjectOf("gateway", g), Finding: d.whyUnserved(g, implementations, elsewhere)})
		}
	}
	for _, f := range found {
		if g := all.GatewayOf(f.About); g != nil && gateway.IsMade(g) && f.Severity == finding.Error {
			f.Severity, f.Edits, f.Message = finding.Warning, nil, f.Message+" That may be only because lbsim has made the Gateway up."
		}
		d.report(f.About, f.Finding)
	}
}

func (d *diagnoser) whyUnserved(g *v1.Gateway, all, elsewhere []*gateway.Implementation) finding.Finding {
	objects, class, field := d.world.Gateways().Objects, g.Spec.GatewayClassName, []string{"spec", "gatewayClassName"}
	if objects.Class(class) != nil ||
		slices.ContainsFunc(elsewhere, func(i *gateway.Implementation) bool { return i.ClassOf(objects, g) != nil }) {
		return finding.Finding{Severity: finding.Note, Code: finding.NoController, Field: field, Fix: "nothing, if it is for another cloud.",
			Message: fmt.Sprintf("Class %q is for a controller that %s does not have.", class, d.world.Config.Cloud.Title)}
	}
	f := finding.Finding{
		Severity: finding.Error,
		Code:     finding.RouteNotAttached,
		Field:    field,
		Fix:      "create it, or name a class that there is.",
		Message:  fmt.Sprintf("There is no GatewayClass %q, so no controller takes the Gateway or its routes.", class),
	}
	if near, ok := gateways.NearClass(objects, all, class); ok {
		f.Fix, f.Edits = fmt.Sprintf("did you mean %q?", near), []finding.Edit{finding.Set(field, near)}
	}
	return f
}

// isIdleGateway is true of a Gateway that has no route to be tried through it alone.
func (s *subject) isIdleGateway() bool {
	return gateway.Is(s.Object, gateway.GatewayKind) && len(s.Routes)+len(s.Unsampled) == 0
}

// isRefused reports whether a condition of a route, or of its Gateway, explains why it gets no answer.
func (s *subject) isRefused() bool {
	if !gateway.Is(s.Object) {
		return false
	}
	found := s.findings(finding.RouteNotAttached, finding.RefNotPermitted, finding.BackendMissing,
		finding.ProvisioningFailed, finding.TLSMismatch)
	return slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Severity == finding.Error })
}

// parents names a route's Gateways.
func (s *subject) parents() (ids []provider.Object) {
	if u, ok := s.Object.(*unstructured.Unstructured); ok && gateway.Is(u) {
		for _, ref := range gateway.SpecOf[v1.CommonRouteSpec](u).ParentRefs {
			if id, ok := gateway.ParentID(ref, u.GetNamespace()); ok {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// renameBackends returns the edits that give a route's backends another Service.
func (s *subject) renameBackends(from provider.Object, to string) (edits []finding.Edit) {
	for _, r := range s.world.Gateways().Routes {
		for i := 0; r.ID == s.ID && i < len(r.Spec.Rules); i++ {
			for j, ref := range r.Spec.Rules[i].BackendRefs {
				if string(ref.Name) == from.Name {
					edits = append(edits, finding.Set(finding.Path{"spec", "rules", fmt.Sprint(i), "backendRefs", fmt.Sprint(j), "name"}, to))
				}
			}
		}
	}
	return edits
}
