package aws

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/cloud"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/kube/frontdoor"
)

func noAutoMode(field []string, instead string) finding.Finding {
	return finding.Finding{
		Severity: finding.Error, Code: finding.NoController, Field: field,
		Message: "Only EKS Auto Mode takes it, and the Environment says that the cluster is not in Auto Mode.",
		Fix:     "turn Auto Mode on, or " + instead + ".",
	}
}

func noLBC(kind string, field []string, instead string) finding.Finding {
	return finding.Finding{
		Severity: finding.Error, Code: finding.NoController, Field: field,
		Message: "Only the AWS Load Balancer Controller takes this " + kind + ", and the Environment says that it is not installed.",
		Fix:     "install it, or " + instead + ".",
	}
}

func annotate(key alb.Key, value string) finding.Edit { return finding.Annotate(string(key), value) }

func (a *account) ingressIntent(ing *networkingv1.Ingress) cloud.Intent {
	s := a.survey()
	m, _ := s.Classify(ing)
	if m == nil || !s.Flags.Runs(m.Auto) {
		return cloud.Intent{Unclaimed: s.unclaimed(ing, m)}
	}
	others := s.others(m)
	intent := cloud.Intent{Claimed: true}
	if intent.Private, _ = privacy(ing); m.Params.Scheme == "internal" {
		intent.Private = `the scheme of its class's IngressClassParams: "internal"`
	}
	states := func(m *alb.Member) bool {
		_, stated := m.Text(alb.Scheme)
		return stated
	}
	if m.Params.Scheme != "" {
		intent.Advise(cloud.MakePrivate, "use a class whose IngressClassParams have the scheme internal: they override the annotation.")
	} else {
		intent.Advise(cloud.MakePrivate, fmt.Sprintf(`set %s to "internal". The load balancer is replaced, under a new hostname.`, alb.Scheme),
			annotate(alb.Scheme, "internal"))
	}
	if !states(m) && !slices.ContainsFunc(others, states) {
		intent.Advise(cloud.MakePublic,
			fmt.Sprintf(`set %s to "internet-facing" if the internet should reach it, or to "internal" to say that it should not.`, alb.Scheme))
	}
	a.readAccess(&intent, m, others)
	for _, name := range m.Services() {
		if over := s.Over(m, name); over.Has(alb.CheckPath) {
			intent.ProbePaths = append(intent.ProbePaths, over.Get(alb.CheckPath))
		} else if over.Get(alb.BackendVersion) == "GRPC" {
			intent.ProbePaths = append(intent.ProbePaths, "/AWS.ALB/healthcheck") // every server answers that it lacks the method
		}
		if s.TargetTypeOf(m, name) == "ip" {
			intent.Advise(cloud.GateReadiness, gateFix(m.Auto))
		}
	}
	if slices.ContainsFunc(m.Targets(), func(t alb.Target) bool { return t.ServiceName == nil }) {
		intent.ProbePaths = append(intent.ProbePaths, "/") // that target group's health check is set outside the cluster
	}
	idle := fmt.Sprintf("raise idle_timeout.timeout_seconds in %s", alb.Attributes)
	intent.Advise(cloud.WaitLonger, idle+", or make the application answer sooner.")
	intent.Advise(cloud.ChangeIdleTimeout, idle+", or have the application answer or send something sooner.")
	intent.Advise(cloud.SpeakGRPC,
		fmt.Sprintf(`set %s to "GRPC", and listen on HTTPS with a certificate: an ALB takes HTTP/2 only over TLS.`, alb.BackendVersion),
		annotate(alb.BackendVersion, "GRPC"), annotate(alb.ListenPorts, `[{"HTTPS": 443}]`))
	intent.Advise(cloud.SpeakHTTP1, fmt.Sprintf(`set %s to "HTTP1", or have the pods speak what it names.`, alb.BackendVersion),
		annotate(alb.BackendVersion, "HTTP1"))
	intent.ProbePathKey = string(alb.CheckPath)
	intent.Advise(cloud.ChangeProbePath, fmt.Sprintf(
		"set %s to a path that answers 200, or list the status in %s. Readiness probes are not read.", alb.CheckPath, alb.CheckCodes.Short()))
	intent.Advise(cloud.ReorderRules, "write the narrower rule first. Entries of spec.rules are tried as written, whatever their hosts, "+
		"and within one entry Exact and Prefix paths come before ImplementationSpecific ones.")
	adviseOnOrder(&intent, others)
	adviseOnLogin(&intent, m)
	return intent
}

// others returns the rest of a member's group.
func (s *survey) others(m *alb.Member) []*alb.Member {
	g := cmp.Or(s.groups[m.Group], &alb.Group{})
	return slices.DeleteFunc(slices.Clone(g.Members), func(other *alb.Member) bool { return other.Key() == m.Key() })
}

// readAccess takes the ranges of another member on the same port for its own, since they hold for all.
// With security groups of the user's own, those decide.
func (a *account) readAccess(intent *cloud.Intent, m *alb.Member, others []*alb.Member) {
	group := append([]*alb.Member{m}, others...)
	if slices.ContainsFunc(group, func(m *alb.Member) bool { return len(m.Settings.List(alb.SecurityGroups)) > 0 }) {
		intent.Advise(cloud.AdmitBalancer, fmt.Sprintf(`set %s to "true", or admit the groups in %s to the nodes' security group yourself.`,
			alb.ManageNodeRules, alb.SecurityGroups.Short()), annotate(alb.ManageNodeRules, "true"))
		return
	}
	own, _ := m.Ports()
	var ranges, lists []string
	for _, member := range group {
		ports, _ := member.Ports()
		if !slices.ContainsFunc(slices.Collect(maps.Keys(ports)), func(port int32) bool { return own[port] != "" }) {
			continue
		}
		if len(ranges) == 0 {
			ranges = member.List(alb.InboundCIDRs)
		}
		if len(lists) == 0 {
			lists = member.List(alb.PrefixLists)
		}
	}
	intent.Sources, intent.SourcesIn = append(cloud.Networks(ranges), a.rangesOf(lists)...), string(alb.InboundCIDRs)
	intent.Advise(cloud.EnforceSources, "give every member of the group the same "+alb.InboundCIDRs.Short()+
		", and remove wider rules from the load balancer's security groups.")
}

func adviseOnOrder(intent *cloud.Intent, others []*alb.Member) {
	const why = " A group's rules follow its members, by group.order and then by name, and not the length of their paths."
	if len(others) == 0 {
		return
	}
	if order := others[0].Order() - 1; order >= alb.FirstOrder {
		value := strconv.Itoa(int(order))
		intent.Advise(cloud.OutrankOthers, fmt.Sprintf("set %s to %q here, or raise it on the other.", alb.GroupOrder, value)+why,
			annotate(alb.GroupOrder, value))
	} else {
		intent.Advise(cloud.OutrankOthers, fmt.Sprintf("raise %s on the other.", alb.GroupOrder)+why)
	}
}

func adviseOnLogin(intent *cloud.Intent, m *alb.Member) {
	ports, _ := m.Ports()
	for _, port := range slices.Sorted(maps.Keys(ports)) {
		if value := strconv.Itoa(int(port)); ports[port] == alb.HTTPS {
			intent.Advise(cloud.RequireLogin, fmt.Sprintf("set %s to %q, or take HTTP out of %s.",
				alb.TLSRedirect, value, alb.ListenPorts.Short()), annotate(alb.TLSRedirect, value))
			return
		}
	}
	intent.Advise(cloud.RequireLogin, fmt.Sprintf(`listen on HTTPS alone, with a certificate: set %s to '[{"HTTPS": 443}]'.`,
		alb.ListenPorts), annotate(alb.ListenPorts, `[{"HTTPS": 443}]`))
}

// unclaimed is zero for an Ingress that is not meant for an Application Load Balancer. M is what it would be as a member, or nil.
func (s *survey) unclaimed(ing *networkingv1.Ingress, m *alb.Member) finding.Finding {
	class, field := frontdoor.IngressClass(ing)
	f := finding.Finding{Severity: finding.Error, Code: finding.NoController, Field: field}
	switch found, _ := s.ClassOf(ing); {
	case m != nil && m.Auto:
		return noAutoMode(field, "use a class whose controller is "+alb.Controller)
	case m != nil:
		return noLBC("Ingress", field, "name in spec.ingressClassName a class whose controller is "+alb.AutoController)
	case !alb.SeemsOurs(ing):
	case ing.Annotations[frontdoor.ClassAnnotation] != "":
		f.Message = fmt.Sprintf(`The AWS Load Balancer Controller takes the annotation %s only with the value "alb", `+
			`unless its flag --ingress-class says otherwise.`, frontdoor.ClassAnnotation)
		f.Severity, f.Fix = finding.Warning,
			fmt.Sprintf("check that a controller runs with --ingress-class=%s, or name an IngressClass in spec.ingressClassName instead.", class)
		return f
	case found == nil:
		f.Message = "It has the annotations of an Application Load Balancer and no class, and no IngressClass is the default. " +
			"The controller's chart makes none that is."
		return f.With(finding.Fix{
			Text:  `set spec.ingressClassName to "alb".`,
			Edits: []finding.Edit{finding.Set(finding.Path{"spec", "ingressClassName"}, alb.ChartClass)},
		})
	case strings.Contains(found.Spec.Controller, "aws") || strings.Contains(found.Spec.Controller, "alb"):
		f.Message = fmt.Sprintf("IngressClass %q names the controller %s, which is neither the AWS Load Balancer "+
			"Controller's name nor Auto Mode's.", found.Name, found.Spec.Controller)
		f.Fix = fmt.Sprintf("create the IngressClass again with the controller %s, or %s for Auto Mode.", alb.Controller, alb.AutoController)
		return f
	}
	return finding.Finding{}
}
