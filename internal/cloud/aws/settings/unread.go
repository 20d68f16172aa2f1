package settings

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
)

const handOver = "recreate the Service with spec.loadBalancerClass: " + Class + ", for the AWS Load Balancer Controller."

// A reading is how a Service's controller takes it.
type reading struct {
	owner      Owner
	podTargets bool
}

// unread says why the Service's controller passes over the row's annotation.
func (r row) unread(svc *corev1.Service, cluster Cluster) annotation.Unread {
	owner := cluster.OwnerOf(svc)
	switch {
	case owner == Nobody && svc.Spec.Type != corev1.ServiceTypeLoadBalancer && !cluster.Orphaned(svc):
		return because("set spec.type to LoadBalancer, or remove the annotation.",
			"The Service's type is not LoadBalancer, so no controller reads it.")
	case owner == Nobody:
		return annotation.Unread{} // that nothing claims the Service is a finding of its own
	case r.readers&owner == 0:
		return annotation.Unread{Why: r.foreign(owner), Fix: r.alternative(owner)}
	case r.unless != nil:
		return r.unless(svc, reading{owner, owner == LBC && cluster.IPTargets(svc)})
	}
	return annotation.Unread{}
}

func (r row) foreign(owner Owner) string {
	switch {
	case owner == LBC:
		return "The AWS Load Balancer Controller is in charge of this Service, and only cloud-provider-aws reads it."
	case r.readers == LBC:
		return "cloud-provider-aws is in charge of this Service, and only the AWS Load Balancer Controller reads it."
	case owner == NLB:
		return "cloud-provider-aws is in charge of this Service, and applies it only to a Classic Load Balancer, not to an NLB."
	}
	return "cloud-provider-aws is in charge of this Service, and applies it only to an NLB, not to a Classic Load Balancer."
}

func (r row) alternative(owner Owner) string {
	for owners, fix := range r.instead {
		if owners&owner != 0 {
			return fix
		}
	}
	return "remove it, or " + handOver
}

func because(fix, format string, args ...any) annotation.Unread {
	return annotation.Unread{Why: fmt.Sprintf(format, args...), Fix: fix}
}

// needs is for an annotation that only qualifies another.
func needs(other Key) func(*corev1.Service, reading) annotation.Unread {
	return func(svc *corev1.Service, _ reading) annotation.Unread {
		if value := other.In(svc); value != "" && !strings.EqualFold(value, "false") {
			return annotation.Unread{}
		}
		return because("set "+other.Short()+" too, or remove it.", "It does nothing without %s.", other.Short())
	}
}

func unknownType(svc *corev1.Service, by reading) annotation.Unread {
	kind := Type.In(svc)
	if by.owner != Classic || slices.Contains([]string{"", "classic", "clb", "elb"}, strings.ToLower(kind)) {
		return annotation.Unread{}
	}
	return because(`recreate the Service with "nlb", in lower case; an Application Load Balancer takes an Ingress.`,
		`cloud-provider-aws knows only "nlb", "nlb-ip" and "external", and makes a Classic Load Balancer for %q.`, kind)
}

func overriddenByScheme(svc *corev1.Service, by reading) annotation.Unread {
	internal, _ := strconv.ParseBool(Internal.In(svc))
	if by.owner != LBC || !Scheme.Set(svc) || internal == (Scheme.In(svc) == "internal") {
		return annotation.Unread{}
	}
	return because("keep only "+Scheme.Short()+".", "The AWS Load Balancer Controller follows %s, which says %q.",
		Scheme.Short(), Scheme.In(svc))
}

func podTargets(svc *corev1.Service, by reading) annotation.Unread {
	if !by.podTargets {
		return annotation.Unread{}
	}
	return because("remove it, and place the pods with a nodeSelector.", "The targets are pods, so node labels select nothing.")
}

// suffixes returns what follows "key." in the Service's annotations, sorted.
func suffixes(svc *corev1.Service, key Key) []string {
	var found []string
	for _, name := range slices.Sorted(maps.Keys(svc.Annotations)) {
		if suffix, ok := strings.CutPrefix(name, string(key)+"."); ok {
			found = append(found, suffix)
		}
	}
	return found
}

// hasPort reports whether the Service has a port with that number or name.
func hasPort(svc *corev1.Service, port string) bool {
	return slices.ContainsFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Name == port || strconv.Itoa(int(p.Port)) == port
	})
}

func hasPortNumber(svc *corev1.Service, port string) bool {
	_, err := strconv.Atoi(port)
	return err == nil && hasPort(svc, port)
}

func noSuchPort(svc *corev1.Service, _ reading) annotation.Unread {
	if slices.ContainsFunc(suffixes(svc, GroupAttributes), func(port string) bool { return hasPortNumber(svc, port) }) {
		return annotation.Unread{}
	}
	return because("end the key in the number of one of the Service's ports.", "The key names no port of the Service.")
}

func noSuchListener(svc *corev1.Service, _ reading) annotation.Unread {
	if slices.ContainsFunc(suffixes(svc, ListenerAttributes), func(listener string) bool {
		protocol, port, _ := strings.Cut(listener, "-")
		return slices.Contains([]string{"TCP", "UDP", "TCP_UDP"}, protocol) && hasPortNumber(svc, port)
	}) {
		return annotation.Unread{}
	}
	return because("end the key in a listener's protocol and port, such as TCP-80.",
		"The key names no TCP, UDP or TCP_UDP listener of the Service, and TLS listeners have no attributes.")
}

// unmatchedTLSPorts covers cloud-provider-aws, which splits the list without trimming it.
func unmatchedTLSPorts(svc *corev1.Service, by reading) annotation.Unread {
	if unread := needs(Certificate)(svc, by); unread.Why != "" {
		return unread
	}
	ports := TLSPorts.In(svc)
	if by.owner == LBC || ports == "" || ports == "*" {
		return annotation.Unread{}
	}
	for port := range strings.SplitSeq(ports, ",") {
		if port != "" && !hasPort(svc, port) {
			unread := because("list the numbers or names of the Service's ports, with commas and no spaces.",
				"The item %q matches no port of the Service, so cloud-provider-aws makes no TLS listener for it.", port)
			unread.Misread = true
			return unread
		}
	}
	return annotation.Unread{}
}

func unusedBackendProtocol(svc *corev1.Service, by reading) annotation.Unread {
	protocol, terminates := BackendProtocol.In(svc), Certificate.In(svc) != ""
	switch {
	case protocol == "", protocol == "tcp", protocol == "ssl" && terminates:
		return annotation.Unread{}
	case by.owner == Classic && (terminates || protocol == "http" || protocol == "https" || protocol == "ssl"):
		return annotation.Unread{} // without a certificate, https and ssl still make the health check a TLS one
	case by.owner == Classic:
		return because("use tcp, ssl, http or https, in lower case.", "cloud-provider-aws does not know %q, and forwards plain TCP.", protocol)
	case protocol == "ssl":
		return because("remove it to pass TLS through, or add "+Certificate.Short()+".",
			"An NLB opens TLS to its targets only behind a TLS listener, and there is no certificate.")
	case protocol == "https" && terminates:
		return because(`set it to "ssl".`, `An NLB knows only "ssl", so after ending TLS it sends plain text to the targets.`)
	}
	return because("remove it; for X-Forwarded-For use a Classic Load Balancer or an Ingress.",
		`An NLB works below HTTP and knows only "ssl", so %q changes nothing.`, protocol)
}

func overriddenRanges(svc *corev1.Service, by reading) annotation.Unread {
	switch {
	case len(svc.Spec.LoadBalancerSourceRanges) > 0:
		return because("move the ranges into spec.loadBalancerSourceRanges.", "spec.loadBalancerSourceRanges takes its place.")
	case by.owner != NLB && len(SecurityGroups.List(svc)) > 0:
		return because("put the ranges in those security groups.",
			"The controller writes no rules in the groups that %s names.", SecurityGroups.Short())
	}
	return annotation.Unread{}
}

func nodeRulesAlwaysManaged(svc *corev1.Service, _ reading) annotation.Unread {
	manage, err := strconv.ParseBool(ManageNodeRules.In(svc))
	if err != nil || manage || SecurityGroups.Set(svc) || NoSecurityGroups.Set(svc) {
		return annotation.Unread{}
	}
	return because("remove it, or name your own groups in "+SecurityGroups.Short()+".",
		"The controller always keeps the nodes' rules when it makes the balancer's security group.")
}

func notAnHTTPCheck(svc *corev1.Service, by reading) annotation.Unread {
	protocol := "TCP"
	if svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal && !by.podTargets {
		protocol = "HTTP"
	}
	if protocol = strings.ToUpper(CheckProtocol.Or(svc, protocol)); strings.HasPrefix(protocol, "HTTP") {
		return annotation.Unread{}
	}
	return because("set "+CheckProtocol.Short()+" to HTTP.", "The health check's protocol is %s, which has no path or status.", protocol)
}
