package settings

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
)

// An objection says why an annotation with the given value does nothing on a Service, or returns zero.
type objection func(s Service, value string) annotation.Unread

func unread(key string, objections ...objection) func(metav1.Object, bool) annotation.Unread {
	return func(o metav1.Object, _ bool) annotation.Unread {
		svc, ok := o.(*corev1.Service)
		if !ok {
			return annotation.Unread{}
		}
		for _, object := range objections {
			if u := object(Service{Service: svc}, svc.Annotations[key]); u.Why != "" {
				return u
			}
		}
		return annotation.Unread{}
	}
}

func always(why string) func(metav1.Object, bool) annotation.Unread {
	return func(metav1.Object, bool) annotation.Unread { return because(why, "remove it.") }
}

func because(why, fix string) annotation.Unread { return annotation.Unread{Why: why, Fix: fix} }

func when(condition bool, why, fix string) annotation.Unread {
	if !condition {
		return annotation.Unread{}
	}
	return because(why, fix)
}

func notBoolean(_ Service, value string) annotation.Unread {
	return when(!strings.EqualFold(value, "true") && !strings.EqualFold(value, "false"),
		fmt.Sprintf("The controller takes %q to mean false.", value), `write "true".`)
}

func notExactlyTrue(s Service, value string) annotation.Unread {
	if value != "true" && strings.EqualFold(value, "true") {
		return because(fmt.Sprintf(`Only "true" in lower case selects the internal load balancer. `+
			`With %q the Service gets a public address, and no security rule opens it.`, value), `write "true".`)
	}
	return notBoolean(s, value)
}

func onlyInternal(s Service, value string) annotation.Unread {
	return when(!s.Internal() && !strings.EqualFold(value, "false"),
		"The controller reads it only for an internal load balancer, and this Service gets a public one.",
		fmt.Sprintf(`add the annotation %s: "true", or remove this one.`, KeyInternal))
}

func onlyPublic(s Service, _ string) annotation.Unread {
	return when(s.Internal(), "It is about the public IP, and an internal load balancer has none.", "remove it.")
}

func besideName(s Service, _ string) annotation.Unread {
	return when(!s.Internal() && s.Annotations[KeyAddressName] != "", "The public IP that "+KeyAddressName+" names takes precedence.",
		"keep only one of the two.")
}

func withoutSecurityRules(s Service, _ string) annotation.Unread {
	return when(s.Flag(KeyNoSecurity), "With "+KeyNoSecurity+" the controller writes no security rule for this Service.",
		"remove one of the two.")
}

func withoutRanges(s Service, _ string) annotation.Unread {
	return when(s.Flag(keyDenyAll) && !s.Access().DeniesOthers,
		"The controller adds the deny rule only when the Service lists source ranges; service tags do not count.",
		"list the allowed ranges in "+KeyAllowedRanges+".")
}

// PassedOver returns, by key, the annotations about rules and probes that have no
// effect on a Service. It finds them by building its rules and seeing what was read.
func PassedOver(svc *corev1.Service, sharedProbe bool) map[string]annotation.Unread {
	s := Service{Service: svc, read: map[string]bool{}}
	if _, err := s.Listeners(sharedProbe); err != nil {
		return nil
	}
	passed, table := map[string]annotation.Unread{}, Annotations()
	for _, key := range slices.Sorted(maps.Keys(svc.Annotations)) {
		known := slices.ContainsFunc(table, func(a annotation.Row) bool { return a.Matches(key) })
		if !known || !strings.HasPrefix(key, keyProbe) && !strings.HasPrefix(key, prefix+"port_") {
			continue
		}
		u := s.misread(key)
		if !s.read[key] {
			u = s.whyUnread(key, sharedProbe)
		}
		if u.Why != "" {
			passed[key] = u
		}
	}
	return passed
}

// misread explains a value that the controller reads as something else.
func (s Service) misread(key string) annotation.Unread {
	value := s.Annotations[key]
	switch {
	case strings.HasSuffix(key, "_rule"):
		return notBoolean(s, value)
	case strings.HasSuffix(key, probeProtocol):
		return when(!strings.EqualFold(string(protocolOfProbe(value)), strings.TrimSpace(value)),
			fmt.Sprintf("The controller takes %q to mean tcp.", value), "write tcp, http or https.")
	}
	return annotation.Unread{}
}

func (s Service) whyUnread(key string, shared bool) annotation.Unread {
	ports := s.Spec.Ports
	if rest, forPort := strings.CutPrefix(key, prefix+"port_"); forPort {
		number, _, _ := strings.Cut(rest, "_")
		ports = slices.DeleteFunc(slices.Clone(ports), func(p corev1.ServicePort) bool { return strconv.Itoa(int(p.Port)) != number })
		if len(ports) == 0 {
			return because("The Service has no port "+number+".", "put the Service's own port in the key, not the target port or the node port.")
		}
	}
	var tcp []corev1.ServicePort
	for _, p := range ports {
		if isTCP(p) && !s.Flag(portKey(keyNoRule, p.Port)) && !s.Flag(portKey(keyNoProbe, p.Port)) {
			tcp = append(tcp, p)
		}
	}
	switch {
	case s.allPorts() && (strings.HasSuffix(key, "_rule") || len(ports) < len(s.Spec.Ports)):
		return because("With high availability ports there is one rule, probed as the first TCP port is.", "remove it.")
	case s.local() && len(tcp) > 0:
		return because("Under externalTrafficPolicy: Local the probe asks kube-proxy for /healthz on the health check node port.",
			fmt.Sprintf("remove it, or give the port a probe of its own with %s.", portKey(keyPortProbe+probePort, tcp[0].Port)))
	case shared && !s.local():
		return because("The controller is set to give all Services with Cluster policy one shared probe.", "remove it.")
	case len(tcp) == 0:
		return because("It applies to no probe: only TCP ports get one of their own, and only if no annotation turns it off.", "remove it.")
	}
	own := key
	if setting, general := strings.CutPrefix(key, keyProbe); general {
		own = portKey(keyPortProbe+setting, tcp[0].Port)
	}
	switch {
	case own != key && s.read[own]:
		return because(own+" takes precedence.", "remove it.")
	case strings.HasSuffix(key, probePath):
		return because("The probe is TCP, which has no path; a path alone does not make it HTTP.",
			fmt.Sprintf("set appProtocol: http on the port, or add %s: http.", portKey(keyPortProbe+probeProtocol, tcp[0].Port)))
	case strings.HasSuffix(key, probeProtocol):
		return because("The port's appProtocol takes precedence.", "use "+own+", which overrides appProtocol.")
	}
	return because("No rule or probe of this Service uses it.", "remove it.")
}
