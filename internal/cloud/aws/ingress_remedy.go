package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/lbsim/lbsim/internal/cloud/aws/settings"
	"github.com/lbsim/lbsim/internal/cloud/aws/settings/alb"
	"github.com/lbsim/lbsim/internal/cloud/remedy"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/provider"
)

// ingressRemedies are for the controller's own refusals.
func (a *account) ingressRemedies(ing *networkingv1.Ingress, f remedy.Failure) []remedy.Rule {
	s := a.survey()
	m := cmp.Or(s.members[provider.ObjectOf("ingress", ing)], &alb.Member{Ingress: ing, Settings: ing.Annotations})
	set := func(key alb.Key, to string) string { return fmt.Sprintf("set %s to %s.", key, to) }
	ports, wildcards, targets := s.portFix(m), wildcardFix(m), s.nodePortFix(m)
	return append(formerGroupRemedies(m), []remedy.Rule{
		remedy.Says("TargetGroup port is empty").Fix(targets.Text, targets.Edits...),
		remedy.Says("path shouldn't contain wildcards").Fix(wildcards.Text, wildcards.Edits...),
		remedy.Says("healthCheckPort").Fix(set(alb.CheckPort, "a number")),
		remedy.Says("unable to find port").Fix(ports.Text, ports.Edits...),
		remedy.Says("namespaceSelector of").Fix("label the namespace as the class's IngressClassParams ask, or use another class."),
		remedy.Says("references unknown parameters").Fix("give the IngressClass parameters of the kind IngressClassParams, in the API group " +
			settings.APIGroup + ", or " + settings.AutoAPIGroup + " for Auto Mode."),
		remedy.Says("multiple default IngressClasses").Fix("name a class in spec.ingressClassName, or leave only one class the default."),
		remedy.Says("invalid ingress class").Fix("create what the message names, or correct the name."),
		remedy.Says("invalid ingress group").Fix("use in the group's name at most 63 lower-case letters, digits, hyphens and dots."),
		remedy.Says("group order").Fix(set(alb.GroupOrder, "a whole number from -1000 to 1000")),
		remedy.Says("multiple ingress defined default backend").Fix("keep spec.defaultBackend on one member of the group.", finding.Remove(finding.Path{"spec", "defaultBackend"})),
		remedy.Says("conflicting protocol").Fix("give the port one protocol in every member's " + alb.ListenPorts.Short() + "."),
		remedy.Says("conflicting").Fix("give every member of the group the same value, or state it on only one. An Ingress that needs another value needs another group."),
		remedy.Says("unknown scheme").Fix(set(alb.Scheme, `"internal" or "internet-facing"`)),
		remedy.Says("unknown IPAddressType").Fix(set(alb.AddressType, `"ipv4" or "dualstack"`)),
		remedy.Says("unknown targetType").Fix(set(alb.TargetType, `"instance" or "ip"`)),
		remedy.Says("unknown authType").Fix(set(alb.LoginType, `"none", "cognito" or "oidc"`)),
		remedy.Says("backend protocol version must").Fix(set(alb.BackendVersion, `"HTTP1", "HTTP2" or "GRPC"`)),
		remedy.Says("backend protocol must").Fix(set(alb.BackendProtocol, `"HTTP" or "HTTPS", in capitals. gRPC goes in `+alb.BackendVersion.Short())),
		remedy.Says("healthCheckProtocol must").Fix(set(alb.CheckProtocol, `"HTTP" or "HTTPS", in capitals`)),
		remedy.Says("mutualAuthentication", "mutual authentication").Fix(set(alb.MutualTLS, `JSON such as '[{"port": 443, "mode": "passthrough"}]'; only the mode verify takes a trustStore`)),
		remedy.Says("listen-ports configuration", "listen port must", "listen protocol must").Fix(set(alb.ListenPorts, `JSON such as '[{"HTTP": 80}, {"HTTPS": 443}]'`)),
		remedy.Says("for SSLRedirect port").Fix(fmt.Sprintf(`add that port to %s as HTTPS: '[{"HTTP": 80}, {"HTTPS": 443}]'.`, alb.ListenPorts)),
		remedy.Says("invalid inbound-cidrs").Fix("write each range in " + alb.InboundCIDRs.Short() + " as a CIDR, such as 203.0.113.7/32."),
		remedy.Says("no certificate found for host").Fix(fmt.Sprintf("issue a certificate for %s in ACM, in the cluster's region, or name one in %s. "+
			"A wildcard covers one label, and Secrets are not read.", f.After("for host: "), alb.Certificates)),
		remedy.Says("minimal required count").Fix("give the load balancer subnets in two zones: name them in " + string(alb.Subnets) +
			", or tag them kubernetes.io/role/elb=1, or kubernetes.io/role/internal-elb=1 for an internal one."),
		remedy.Says("unable to resolve at least one subnet").Fix("tag subnets in two zones kubernetes.io/role/elb=1, or kubernetes.io/role/internal-elb=1 " +
			"for an internal load balancer, and take other clusters' tags off them. Or name them in " + string(alb.Subnets) + "."),
		remedy.Code("InvalidSubnetID*").Or("couldn't find all subnets", "subnet with Name tag", "multiple subnets").
			Fix("list in " + string(alb.Subnets) + " the IDs or Name tags of subnets in the cluster's VPC, one for each zone."),
		remedy.Says("couldn't find all security groups").Fix("list in " + string(alb.SecurityGroups) + " the IDs or Name tags of groups in the cluster's VPC."),
		remedy.Says("name cannot be longer").Fix("shorten " + string(alb.Name) + " to 32 characters."),
		remedy.Says("deletion_protection is enabled").Fix("set deletion_protection.enabled=false in " + string(alb.Attributes) + "."),
		remedy.Says("failed to parse stringMap").Fix(`write that annotation as key=value pairs with commas between them. A comma in a value is \,.`),
		remedy.Says("failed to parse bool", "failed to parse int").Fix(`give that annotation a plain value: "true", "false", or a whole number without a unit.`),
		remedy.Says("failed to parse json").Fix("make that annotation valid JSON of the shape in the controller's guide. Status codes and redirect ports are strings; weights are numbers."),
		remedy.Says("exactly one of Values and RegexValues").Fix("leave the host or the path out of the rule where its conditions give regexValues, or give them values."),
		remedy.Says(`missing required "service"`).Fix("give the backend a service. The controller takes no resource backends."),
		remedy.Says("IDPConfig").Fix(fmt.Sprintf("add %s or %s, as %s says.", alb.LoginCognito, alb.LoginOIDC.Short(), alb.LoginType.Short())),
		remedy.Says("missing clientID", "missing clientSecret", "secrets ").Fix("create the Secret that " + string(alb.LoginOIDC) + " names, with the keys clientID and clientSecret."),
		remedy.Says("jwt validation").Fix("give " + string(alb.LoginJWT) + " a jwksEndpoint, an issuer and complete claims, and do not set " + alb.LoginType.Short() + " beside it."),
		// A config's name alone is also a key in the author's JSON, so each phrase has more of the controller's words.
		remedy.Says("transform type", "RewriteConfig.rewrites", "missing urlRewriteConfig", "missing hostHeaderRewriteConfig").Fix("give each transform the type url-rewrite or host-header-rewrite, and its config with one rewrite."),
		remedy.Says("weight must be set").Fix("give every target group of the action a weight."),
		remedy.Says("ForwardConfig:", "ForwardConfig or", "RedirectConfig:", "missing RedirectConfig", "FixedResponseConfig:", "missing FixedResponseConfig", "unknown action type").
			Fix("give the action the type forward, redirect or fixed-response, and the config that the message names."),
		remedy.Says("Config:", "missing hostHeaderConfig", "missing httpHeaderConfig", "missing httpRequestMethodConfig", "missing pathPatternConfig", "missing queryStringConfig", "missing sourceIPConfig").And("missing", "invalid").Fix("give each condition the config that its field needs, with values."),
		remedy.Says("searching TargetGroup").Fix("name a target group of this account and region."),
		remedy.Says(`Service "`).And(`" not found`).Fix("create the Service, or take it out of the action. Among several weighted backends, one that is missing stops the controller."),
		remedy.Says("too many attached").Fix("use fewer paths, hosts or listeners on this load balancer, or raise its quota of rules. Each path takes a rule on each listener."),
	}...)
}

// formerGroupRemedies are for an Ingress that has changed groups, and is the only user of the backend security group.
func formerGroupRemedies(m *alb.Member) (rules []remedy.Rule) {
	for _, id := range alb.HeldBy(m.Ingress) {
		if id != m.Group && slices.Contains(alb.HeldBy(m.Ingress), m.Group) {
			rules = append(rules, remedy.Code("DependencyViolation").Fix(fmt.Sprintf("remove the finalizer %s from the Ingress. Its former load balancer "+
				"has gone, and the controller is trying to delete the shared backend security group, which the new one uses.", id.Finalizer())))
		}
	}
	return rules
}

// ingressAPIRemedies are for AWS's refusals. One code covers every malformed value, so the wording tells them apart.
func ingressAPIRemedies(ing *networkingv1.Ingress) []remedy.Rule {
	invalid := remedy.Code("ValidationError", "InvalidConfigurationRequest", "InvalidParameter*", "InvalidLoadBalancerAction")
	return []remedy.Rule{
		remedy.Code("CertificateNotFound", "ValidationError").And("Certificate").FixBy(func(remedy.Failure) string {
			for _, arn := range alb.Annotations(ing.Annotations).List(alb.Certificates) {
				if !isCertificateARN(arn) {
					return fmt.Sprintf("replace %s in %s with a real certificate's ARN: arn:aws:acm:REGION:ACCOUNT:certificate/UUID.", arn, alb.Certificates)
				}
			}
			return fmt.Sprintf("name in %s a certificate that is issued, in this account and region. Without it, the Ingress needs hosts to find one by.", alb.Certificates)
		}),
		remedy.Code("SSLPolicyNotFound").Fix("set " + string(alb.TLSPolicy) + " to one of AWS's predefined policies."),
		remedy.Code("DuplicateLoadBalancerName").Fix("choose a " + string(alb.Name) + " that no other load balancer has. To share one, use " + alb.GroupName.Short() + "."),
		remedy.Code("TargetGroupNotFound", "TargetGroupAssociationLimit", "IncompatibleProtocols").Fix("forward to an HTTP or HTTPS target group of this account that no other load balancer uses."),
		remedy.Code("InvalidPrefixList*").Fix("list the IDs of prefix lists in " + string(alb.PrefixLists) + "."),
		remedy.Code("InvalidSubnet", "SubnetNotFound").Fix("use subnets of at least a /27 with 8 free addresses, and for a public load balancer a VPC with an internet gateway."),
		remedy.Code("WAF*").Fix("set " + string(alb.WebACL) + " to the ARN of a regional web ACL: arn:aws:wafv2:REGION:ACCOUNT:regional/webacl/NAME/ID."),
		remedy.Code("TooManyUniqueTargetGroupsPerLoadBalancer").Fix("spread the Services over several groups. A load balancer has at most 100 target groups."),
		invalid.And("values must be unique").Fix("take the rule's own host or path out of its conditions annotation: the controller adds it."),
		invalid.And("condition values", "wildcard characters").Fix("split the rule. Its hosts, paths and other values count together, and a Prefix path other than / counts as two."),
		invalid.And("Condition value", "regular expression").Fix("use only * and ? as wildcards in hosts and paths. For a regular expression, set " + string(alb.RegexPaths) + ` to "true" and put / before it.`),
		invalid.And("protocol-version").Fix(`listen on HTTPS alone, or set ` + string(alb.TLSRedirect) + ": HTTP2 and GRPC targets take no HTTP listener."),
		invalid.And("matcher").Fix("set " + string(alb.CheckCodes) + " to statuses from 200 to 499, such as 200-399, or from 0 to 99 for gRPC."),
		invalid.And("Health check path").Fix("begin " + string(alb.CheckPath) + ` with "/".`),
		invalid.And("health check", "healthcheck", "threshold").Fix("use an interval of 5 to 300 seconds, a shorter timeout of at least 2, and thresholds of 2 to 10."),
		invalid.And("redirect").Fix("make the redirect change the protocol, host, port or path, never from HTTPS to HTTP, with the statusCode HTTP_301 or HTTP_302."),
		invalid.And("attribute", "The value of", "stickiness").Fix("correct the attribute that the message names."),
		invalid.And("load balancer name", "LoadBalancer name").Fix("use in " + string(alb.Name) + ` only letters, digits and inner hyphens, and do not begin with "internal-".`).
			Editing(plainName(string(alb.Name))),
		invalid.Fix("correct the annotation behind the value that AWS's message names."),
	}
}

func (s *survey) nodePortFix(m *alb.Member) finding.Fix {
	const nodePort = "make the Service's type NodePort: instance targets need node ports."
	if m.Params.TargetType != "" {
		return finding.Fix{Text: "set targetType to ip in the class's IngressClassParams, or " + nodePort}
	}
	fix := finding.Fix{Text: fmt.Sprintf(`set %s to "ip", or %s`, alb.TargetType, nodePort), Edits: []finding.Edit{annotate(alb.TargetType, "ip")}}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(m.Services()))) {
		if svc := s.Service(m.Namespace, name); svc != nil && svc.Spec.Type == corev1.ServiceTypeClusterIP && svc.Annotations[string(alb.TargetType)] == "instance" {
			edit := annotate(alb.TargetType, "ip")
			edit.Object = provider.ObjectOf("service", svc).String()
			fix.Edits = append(fix.Edits, edit)
		}
	}
	return fix
}

func wildcardFix(m *alb.Member) finding.Fix {
	fix := finding.Fix{Text: "leave out the wildcard, since a Prefix path covers what is under it; or keep it and use pathType ImplementationSpecific."}
	for _, p := range m.Paths() {
		if p.Type != networkingv1.PathTypeImplementationSpecific && strings.ContainsAny(p.Path, "*?") {
			fix.Edits = append(fix.Edits, finding.Set(append(slices.Clone(p.Field), "pathType"), networkingv1.PathTypeImplementationSpecific))
		}
	}
	return fix
}

func (s *survey) portFix(m *alb.Member) finding.Fix {
	fix := finding.Fix{Text: "give the backend the number or the name of one of the Service's own ports, and not its targetPort."}
	for _, p := range m.AllPaths() {
		action, _ := m.ActionOf(p)
		if len(action.Targets()) != 1 || p.Backend.Service.Port.Name == alb.UseAnnotation {
			continue
		}
		svc, given := s.Service(m.Namespace, p.Backend.Service.Name), *action.Targets()[0].ServicePort
		if svc == nil {
			continue
		}
		meant, _ := portMeant(svc, given)
		if len(svc.Spec.Ports) == 1 {
			meant = svc.Spec.Ports[0].Port
		}
		if _, err := settings.PortOf(svc, given); err != nil && meant != 0 {
			field := append(slices.Clone(p.Field), "backend", "service", "port")
			if p.Field[1] == "defaultBackend" {
				field = []string{"spec", "defaultBackend", "service", "port"}
			}
			fix.Edits = append(fix.Edits, finding.Set(field, networkingv1.ServiceBackendPort{Number: meant}))
		}
	}
	return fix
}
