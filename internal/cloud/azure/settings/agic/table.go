package agic

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

const (
	unbounded    = math.MaxInt32
	lastPort     = 64999
	lastPriority = 20000
)

// A reason says why the controller passes over an annotation's value. It returns zero if it does not.
type reason func(o metav1.Object, k Key) annotation.Unread

// Annotations returns the table.
func Annotations() []annotation.Row {
	unmodelled := func(name, meaning string, explains ...finding.Code) annotation.Row {
		r := row(Key(Prefix+name), meaning, "")
		r.Effect, r.Explains = annotation.NotModelled, explains
		return r
	}
	const rewrites = "whose rules change headers and URLs"
	return []annotation.Row{
		row(PathPrefix, "Takes the place of the part of the path that the rule matched. It is also the probe's path", ""),
		row(BackendHost, "The Host header that pods get, in requests and probes", "the client's"),
		row(BackendProtocol, "`http` or `https`, to the pods and in the probe", "`https` to port 443, else `http`", protocol),
		row(ProbeHost, "The probe's Host header", "the rule's host, else `localhost`"),
		row(ProbePort, "The probe's port", "the readiness probe's, else the target port", upTo(65535)),
		row(ProbePath, "The probe's path", "the readiness probe's, else the rule's"),
		row(ProbeStatuses, "The statuses that pass, such as `200-399, 401`", "200-399"),
		row(ProbeInterval, "Seconds between probes", "the readiness probe's, else 30", upTo(unbounded)),
		row(ProbeTimeout, "Seconds that a probe may take", "the readiness probe's, else 30", upTo(unbounded)),
		row(ProbeThreshold, "Failed probes that make a pod unhealthy, up to 20", "the readiness probe's, else 3", upTo(unbounded)),
		row(Affinity, "Keeps a client with one pod, by the cookie `ApplicationGatewayAffinity`", "false", boolean),
		row(DistinctCookie, "Gives that cookie a name of its own for each Service", "false", boolean, needs(Affinity)),
		row(RequestTimeout, "Seconds that a pod has to answer, after which the client gets a 504", "30", integer),
		row(Draining, "Lets requests finish on a pod that has left its pool", "false", boolean),
		row(DrainTimeout, "Seconds that they have, from 1 to 3600", "30", integer, needs(Draining)),
		row(Redirect, "Keeps port 80 open, to redirect to HTTPS with a 301. Without TLS the whole Ingress is dropped", "false", boolean),
		row(PrivateAddress, "Listens on the gateway's private frontend. Without one the whole Ingress is dropped", "false", boolean),
		row(FrontendPort, "The port to listen on", "80, or 443 with TLS", upTo(lastPort)),
		row(MoreHosts, "More hosts for every rule. A listener takes five, and no two listeners may share one", "", fewHosts),
		row(Certificate, "A certificate that is installed on the gateway, for hosts without a Secret", ""),
		partly(row(Roots, "Root certificates that are installed on the gateway. They must exist; the pods' certificates are not checked", "")),
		row(Priority, "The priority of the rule for its listener, from 1 to 20000. The lowest is tried first", "from 19000", upTo(lastPriority)),
		unmodelled("waf-policy-for-path", "A policy of the web application firewall"),
		unmodelled("appgw-ssl-profile", "A profile on the gateway, with a TLS policy or client certificates"),
		unmodelled("rewrite-rule-set", "A rule set on the gateway, "+rewrites),
		unmodelled("rewrite-rule-set-custom-resource", "An AzureApplicationGatewayRewrite, "+rewrites),
	}
}

func partly(r annotation.Row) annotation.Row {
	r.Effect = annotation.Partly
	return r
}

func row(k Key, meaning, otherwise string, reasons ...reason) annotation.Row {
	return annotation.Row{Key: string(k), Kind: "ingress", Meaning: meaning, Default: otherwise, Unread: func(o metav1.Object, _ bool) annotation.Unread {
		for _, why := range reasons {
			if unread := why(o, k); unread.Why != "" {
				return unread
			}
		}
		return annotation.Unread{}
	}}
}

func unreadUnless(read bool, o metav1.Object, k Key, isNot, fix string) annotation.Unread {
	if read {
		return annotation.Unread{}
	}
	return annotation.Unread{Why: fmt.Sprintf("%q is not %s, so the controller passes over it.", k.Get(o), isNot), Fix: fix}
}

func boolean(o metav1.Object, k Key) annotation.Unread {
	_, err := strconv.ParseBool(k.Get(o))
	return unreadUnless(err == nil, o, k, "a boolean", `write "true" or "false".`)
}

func integer(o metav1.Object, k Key) annotation.Unread {
	_, ok := k.Number(o)
	return unreadUnless(ok, o, k, "a whole number", "write a whole number, without a unit.")
}

func upTo(most int32) reason {
	wanted := fmt.Sprintf("a whole number from 1 to %d", most)
	if most == unbounded {
		wanted = "a whole number above 0"
	}
	return func(o metav1.Object, k Key) annotation.Unread {
		return unreadUnless(k.within(o, most, 0) != 0, o, k, wanted, "write "+wanted+", without a unit.")
	}
}

func protocol(o metav1.Object, k Key) annotation.Unread {
	return unreadUnless(statedTLS(o, true) == statedTLS(o, false), o, k, "http or https", "write one of those. The gateway speaks only HTTP/1.1 to pods.")
}

func needs(other Key) reason {
	return func(o metav1.Object, _ Key) annotation.Unread {
		if other.On(o) {
			return annotation.Unread{}
		}
		return annotation.Unread{Why: "It counts only while " + other.Short() + " is on.", Fix: fmt.Sprintf(`set %s to "true", or remove this.`, other)}
	}
}

func fewHosts(o metav1.Object, _ Key) annotation.Unread {
	ing, ok := o.(*networkingv1.Ingress)
	for i := 0; ok && i < len(ing.Spec.Rules); i++ {
		if hosts := allHosts(ing, ing.Spec.Rules[i].Host); len(hosts) > mostHosts {
			return annotation.Unread{
				Why: "A listener takes five hosts, so the controller leaves out " + strings.Join(hosts[mostHosts:], ", ") + ".",
				Fix: "give those hosts an Ingress of their own, or use a wildcard.",
			}
		}
	}
	return annotation.Unread{}
}
