package aws

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/provider"
)

// assumedNodeRule marks an Ingress for which lbsim check opened the nodes to the user's security groups.
const assumedNodeRule = "lbsim.io/assumed-node-rule"

func ignored(key alb.Key, why, fix string) finding.Finding {
	return finding.Warn(finding.AnnotationIgnored, finding.AnnotationField(string(key)), string(key)+" has no effect. "+why, fix)
}

func (a *account) reviewIngress(ing *networkingv1.Ingress) []finding.Finding {
	s := a.survey()
	m := s.members[provider.ObjectOf("ingress", ing)]
	if m == nil {
		return nil
	}
	found := slices.Concat(reviewOverrides(m), s.reviewAccess(m), s.reviewListeners(m), s.reviewPaths(m), reviewNames(m),
		a.reviewPrefixLists(m.List(alb.PrefixLists), string(alb.PrefixLists)))
	if kind, _ := m.Text(alb.AddressType); strings.HasPrefix(kind, "dualstack") {
		found = append(found, finding.Warn(finding.NotModelled, finding.AnnotationField(string(alb.AddressType)),
			"IPv6 is not modelled: the load balancer was made for IPv4 alone. On AWS its subnets also need IPv6 ranges.",
			"test IPv6 clients on a real cluster."))
	}
	if m.Params.WebACLName != "" {
		found = append(found, finding.Warn(finding.NotModelled, nil, "The web ACL that its IngressClassParams name was not attached.",
			"try it on the real cloud."))
	}
	return found
}

// reviewOverrides finds the annotations that its class takes the place of.
func reviewOverrides(m *alb.Member) (found []finding.Finding) {
	for _, name := range slices.Sorted(maps.Keys(m.Annotations)) {
		key := alb.Key(name)
		switch value, _ := m.Text(key); {
		case m.Auto && alb.NotInAutoMode(key):
			fix := "remove it."
			if key == alb.GroupName {
				fix = "set spec.group.name in the class's IngressClassParams instead."
			}
			found = append(found, ignored(key, "EKS Auto Mode does not support it.", fix))
		case key == alb.GroupName && m.Group.Name != value, key == alb.Subnets && m.Params.Subnets != nil,
			!slices.Equal(m.List(key), m.Settings.List(key)):
			found = append(found, ignored(key, "The IngressClassParams of its class override it.", "remove it, or use another class."))
		}
	}
	if m.Settings.Has(alb.GroupOrder) && m.Group.Namespace != "" {
		found = append(found, ignored(alb.GroupOrder, "The Ingress is in no group.", "set "+alb.GroupName.Short()+" too, or remove it."))
	}
	return found
}

func (s *survey) reviewAccess(m *alb.Member) (found []finding.Finding) {
	group := append(s.others(m), m)
	if !slices.ContainsFunc(group, func(m *alb.Member) bool { return len(m.Settings.List(alb.SecurityGroups)) > 0 }) {
		if managed, err := m.Settings.Flag(alb.ManageNodeRules); m.Settings.Has(alb.ManageNodeRules) && err == nil && !managed {
			found = append(found, ignored(alb.ManageNodeRules,
				"The controller always keeps the nodes' rules when it makes the balancer's security group.",
				"remove it, or name your own groups in "+alb.SecurityGroups.Short()+"."))
		}
		return found
	}
	for _, key := range []alb.Key{alb.InboundCIDRs, alb.PrefixLists} {
		if m.Settings.Has(key) {
			found = append(found, ignored(key, "The controller writes no rules in the groups that "+
				alb.SecurityGroups.Short()+" names, so they alone decide who gets in.",
				"put the rules in those groups, or remove "+alb.SecurityGroups.Short()+"."))
		}
	}
	if m.Annotations[assumedNodeRule] != "" {
		found = append(found, finding.Warn(finding.FirewallBlocksProxy, finding.AnnotationField(string(alb.SecurityGroups)),
			"With security groups of your own, the controller does not open the nodes to the load balancer. "+
				"They were taken to be open; if they are not, every request gets 504.", "").
			With(finding.Fix{
				Text:  fmt.Sprintf(`set %s to "true", unless the nodes' security group admits those groups already.`, alb.ManageNodeRules),
				Edits: []finding.Edit{annotate(alb.ManageNodeRules, "true")},
			}))
	}
	return found
}

func (s *survey) reviewListeners(m *alb.Member) (found []finding.Finding) {
	ports, err := m.Ports()
	if err != nil {
		return nil
	}
	if !slices.Contains(slices.Collect(maps.Values(ports)), alb.HTTPS) {
		const listen = `add {"HTTPS": 443} to ` + alb.ListenPorts
		for _, key := range []alb.Key{alb.Certificates, alb.TLSPolicy, alb.MutualTLS} {
			if m.Settings.Has(key) {
				found = append(found, ignored(key, "The Ingress has no HTTPS port.", string(listen)+", or remove it."))
			}
		}
		if len(m.Spec.TLS) > 0 {
			found = append(found, finding.Warn(finding.NoListener, []string{"spec", "tls"},
				"spec.tls opens no HTTPS listener on an Application Load Balancer, and its Secrets are never read.",
				string(listen)+". The certificate comes from ACM, by the hosts or by "+alb.Certificates.Short()+"."))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		listener, ok := strings.CutPrefix(name, string(alb.ListenerAttributes))
		protocol, number, _ := strings.Cut(listener, "-")
		if port, _ := strconv.ParseInt(number, 10, 32); ok && ports[int32(port)] != protocol {
			found = append(found, ignored(alb.Key(name), "The key names no listener of the Ingress.",
				"end it in a listener's protocol and port, such as HTTPS-443."))
		}
	}
	return found
}

func (s *survey) reviewPaths(m *alb.Member) (found []finding.Finding) {
	regex, _ := m.Settings.Flag(alb.RegexPaths)
	paths := m.Paths()
	for _, p := range paths {
		covered := func(other alb.Path) bool {
			return (other.Host == p.Host || other.Host == "") &&
				(other.Path == "/*" || other.Path == "" || other.Path == "/" && other.Type == networkingv1.PathTypePrefix)
		}
		// Where other paths share the host, the root may well be meant alone.
		alone := !slices.ContainsFunc(paths, func(other alb.Path) bool {
			return other.Host == p.Host && other.Path != "/" && reflect.DeepEqual(other.Backend, p.Backend)
		})
		action, _ := m.ActionOf(p)
		if p.Type == networkingv1.PathTypeImplementationSpecific && p.Path == "/" && !regex && alone && len(action.Targets()) > 0 &&
			m.Spec.DefaultBackend == nil && !slices.ContainsFunc(paths, covered) {
			field := append(slices.Clone(p.Field), "pathType")
			found = append(found, finding.Warn(finding.ErrorResponse, field,
				"With pathType ImplementationSpecific the load balancer takes / as an exact pattern, "+
					"so every other path, such as a page's scripts, gets 404.", "").
				With(finding.Fix{Text: "set pathType to Prefix.", Edits: []finding.Edit{finding.Set(field, networkingv1.PathTypePrefix)}}))
		}
	}
	for _, p := range m.AllPaths() {
		if action, _ := m.ActionOf(p); action.Missing {
			key := alb.Actions + alb.Key(p.Backend.Service.Name)
			found = append(found, finding.Finding{
				Severity: finding.Error, Code: finding.BackendMissing, Field: p.Field,
				Message: fmt.Sprintf("A backend has the port %s, and there is no annotation %s. "+
					"The load balancer answers 503, and the controller gives no warning.", alb.UseAnnotation, key),
				Fix: "add that annotation, or name a port of a Service.",
			})
		}
	}
	return found
}

// reviewNames finds the actions, conditions and transforms that no backend names.
func reviewNames(m *alb.Member) (found []finding.Finding) {
	used := map[alb.Key]bool{}
	for _, p := range m.AllPaths() {
		if svc := p.Backend.Service; svc != nil {
			name := alb.Key(svc.Name)
			used[alb.Conditions+name], used[alb.Transforms+name] = true, true
			used[alb.Actions+name] = used[alb.Actions+name] || svc.Port.Name == alb.UseAnnotation
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		for _, family := range []alb.Key{alb.Actions, alb.Conditions, alb.Transforms} {
			backend, ok := strings.CutPrefix(name, string(family))
			switch {
			case !ok || used[alb.Key(name)]:
			case family == alb.Actions:
				found = append(found, ignored(alb.Key(name),
					fmt.Sprintf("No backend has the name %q and the port name %s.", backend, alb.UseAnnotation), "add such a path, or remove it."))
			default:
				found = append(found, ignored(alb.Key(name), fmt.Sprintf("No backend has the name %q.", backend),
					"end the key in the name of a path's backend, or remove it."))
			}
		}
	}
	return found
}

// reviewPrefixLists excuses what is blocked for want of a list's ranges.
func (a *account) reviewPrefixLists(ids []string, key string) (found []finding.Finding) {
	for _, id := range ids {
		if _, known := a.prefixLists.Load(id); !known && strings.HasPrefix(id, "pl-") {
			f := finding.Warn(finding.NotModelled, finding.AnnotationField(key),
				fmt.Sprintf("The ranges of prefix list %s are not known, so it admits no client.", id),
				fmt.Sprintf("in a scenario say `a prefix list %q that holds \"203.0.113.0/24\"`.", id))
			f.Explains = []finding.Code{finding.FirewallBlocksClient}
			found = append(found, f)
		}
	}
	return found
}

// reviewAsBackend finds the annotations for an Ingress's target group on a Service that has a load balancer of its own instead.
func (a *account) reviewAsBackend(svc *corev1.Service) (found []finding.Finding) {
	if !alb.Annotated(svc) {
		return nil
	}
	for _, m := range a.survey().members {
		if m.Namespace == svc.Namespace && slices.Contains(m.Services(), svc.Name) {
			return nil
		}
	}
	for _, row := range alb.Table() {
		if _, set := svc.Annotations[row.Key]; set && row.Kind == "service" {
			found = append(found, ignored(alb.Key(row.Key), "It is read only on a Service behind an Ingress, and none sends to this one.",
				"for the Service's own load balancer use the annotations that begin "+keyPrefix+"."))
		}
	}
	return found
}
