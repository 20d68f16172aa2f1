package linode

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud/linode/settings"
)

const (
	aclExample  = `'{"allowList": {"ipv4": ["203.0.113.0/24"]}}'`
	portExample = `'{"protocol": "https", "tls-secret-name": "NAME"}'`
	tlsExample  = `'[{"tls-secret-name": "NAME", "port": 443}]'`
	makeSecret  = "kubectl create secret tls NAME --cert FILE --key FILE"
)

// A remedy is the fix for the failures that contain a text. In the fix, "@" stands for the annotations' prefix.
type remedy struct{ text, fix string }

// remedies are tried in order.
func remedies() []remedy {
	return []remedy{
		// The controller's own refusals.
		{`invalid protocol: "sctp"`, "remove the SCTP port: a NodeBalancer carries only TCP and UDP."},
		{"specified in annotation: \"" + settings.Prefix + "protocol", "set @protocol to tcp, http or https, in lower case."},
		{"invalid protocol", "use tcp, udp, http or https in @default-protocol and in each @port-N."},
		{"invalid health check type", "set @check-type to none, connection, http or http_body, in lower case."},
		{"need body regex", "set @check-body to the text that a healthy response holds, or use the check type http."},
		{"TLS secret name for port", "give each https port a Secret, as in @port-443: " + portExample + `, and each plain port '{"protocol": "http"}'.`},
		{"invalid NodeBalancer proxy protocol", "use none, v1 or v2 for the PROXY protocol."},
		{"] is not supported for UDP", `turn the PROXY protocol off for each UDP port with @port-N: '{"proxy-protocol": "none"}'.`},
		{"TLS secret name is not supported for UDP", "remove tls-secret-name from the UDP port's @port-N."},
		{"invalid algorithm", "use roundrobin, leastconn or source for TCP, HTTP and HTTPS, and roundrobin, leastconn or ring_hash for UDP; @port-N sets it for one port."},
		{"invalid stickiness", "use table, http_cookie or none for HTTP and HTTPS, and session, source_ip or none for UDP; @port-N sets it for one port."},
		{"UDPCheckPort", "set udp-check-port to a TCP port of the nodes, from 1 to 65535."},
		{"either an allowList or a denyList", "give @firewall-acl exactly one of the two lists, as in " + aclExample + "."},
		{"too many IPs in this ACL", "merge the addresses into wider networks: a firewall holds 25 rules of 255."},
		{"too many firewalls attached", "detach all but one Cloud Firewall from the NodeBalancer."},
		{"not found for service", "set @nodebalancer-id to the number of a NodeBalancer in this account, or remove it to have a new one made."},
		{"no nodes available", "add a node, or remove the label node.kubernetes.io/exclude-from-external-load-balancers from one."},
		{"no internal IP found", privateAddressFix},
		{"does not have a public IPv6 address", "give every node a public IPv6 address, or remove @enable-ipv6-backends."},
		{"invalid frontend subnet ID", "set @frontend-subnet-id to the subnet's number."},
		{"invalid frontend", "write the frontend range as a CIDR, such as 10.0.100.0/30."},
		{"frontend VPC configuration requires", "set @frontend-subnet-id, or both @frontend-vpc-name and @frontend-subnet-name."},
		{"tls must be specified", "set @tls, as in " + tlsExample + "."},
		{"UDP protocol are not supported", "upgrade the controller, or remove the UDP port."},
		{`secrets "`, "create the Secret in the Service's namespace: " + makeSecret + "."},
		{"resource name may not be empty", "give each entry of @tls a tls-secret-name."},

		// The API's.
		{"ssl_cert]", "put a PEM certificate in the Secret's tls.crt: " + makeSecret + "."},
		{"ssl_key]", "put the certificate's own private key, as PEM and without a passphrase, in the Secret's tls.key."},
		{"Proxy protocol requires", `use the PROXY protocol only on tcp ports: give each http or https port "proxy-protocol": "none" in its @port-N. Those send X-Forwarded-For.`},
		{"Another config is already using port", "put the TCP and the UDP port in separate Services: the controller tells configs apart by their number alone, so every update fails."},
		{"port] Must be", "set @check-type to none, connection, http or http_body: the legacy controller sends an empty config for any other."},
		{"check_interval] Must", "set @check-interval to 2-3600 seconds, and above @check-timeout (3 by default)."},
		{"check_timeout] Must", "set @check-timeout to 1-30 seconds, and below @check-interval (5 by default)."},
		{"less than check_interval", "set @check-timeout (3 by default) below @check-interval (5 by default)."},
		{"check_attempts]", "set @check-attempts to 1-30."},
		{"check_path]", "keep @check-path to letters, digits and /-%?&=._, with anything else percent-encoded."},
		{"Must begin with 192.168", privateAddressFix},
		{"].label] Length", "upgrade the controller, which then fits node names to 3-32 characters, or rename the nodes."},
		{"A config may have at most", "leave nodes out with the label node.kubernetes.io/exclude-from-external-load-balancers, or use a premium NodeBalancer, which takes 2,000."},
		{"[tags[", "give @tags tags of 3-50 characters, separated by commas."},
		{"[ipv4]", "set @reserved-ipv4 to a public IPv4 address that is reserved in this region and not in use, or remove it."},
		{"IP/mask format", "write each address in @firewall-acl as a CIDR (203.0.113.7/32 for one host), with IPv4 under ipv4 and IPv6 under ipv6."},
		{"addresses] Must have", "list at least one network under ipv4 or ipv6 in @firewall-acl, as in " + aclExample + "."},
		{"pieces", "split the Service, or use @firewall-id: the one rule that @firewall-acl makes holds at most 15 ports."},
		{"[firewall_id]", firewallIDFix},
		{"only one active Firewall", "detach the old Cloud Firewall by hand: the controller attaches the new one first, and a NodeBalancer can have only one."},
		{"Account Limit", "delete NodeBalancers and Cloud Firewalls that are not in use, or ask Linode's support for a higher limit."},
		{"[401]", "give the controller a valid API token."},
		{"[403]", "give the controller's token read and write access to NodeBalancers, Firewalls and IPs, and read access to Linodes."},
		{"[408]", waitFix}, {"[429]", waitFix}, {"[50", waitFix}, {"Linode busy", waitFix},
	}
}

const (
	privateAddressFix = "give every instance a private IPv4 address, and have it in the Node's annotation " + settings.NodePrivateIP + " or as its InternalIP."
	firewallIDFix     = "set @firewall-id to the number of a Cloud Firewall in this account."
	waitFix           = "wait: the fault is in Linode's API, and the controller tries again."
)

func (a *account) Remedy(o metav1.Object, failure string) string {
	svc, ok := o.(*corev1.Service)
	if !ok {
		return ""
	}
	fix := a.remedyFromService(svc, failure)
	if fix == "" {
		all := remedies()
		if i := slices.IndexFunc(all, func(r remedy) bool { return strings.Contains(failure, r.text) }); i >= 0 {
			fix = all[i].fix
		}
	}
	return strings.ReplaceAll(fix, "@", settings.Prefix)
}

// remedyFromService covers the failures whose text does not say which setting is at fault.
func (a *account) remedyFromService(svc *corev1.Service, failure string) string {
	says := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(failure, text) })
	}
	switch {
	case says("strconv.ParseBool"):
		return `set @check-passive to "true" or "false".`
	case says("strconv.Atoi") && !says("frontend"):
		return numberFix(svc, failure)
	case says("invalid character", "unexpected end of JSON", "json: cannot unmarshal"):
		return a.jsonFix(svc)
	case says("must be provided when using 'https'"):
		for _, port := range settings.Ports(svc, a.legacy) {
			if a.legacy && port.Secret == "" {
				return fmt.Sprintf("move port %d to a Service of its own, or list it in @tls: the legacy controller makes every port https.", port.Number)
			}
		}
		return "put the certificate and its key in the Secret under tls.crt and tls.key: " + makeSecret + "."
	case says("address:port format"):
		if slices.ContainsFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool { return p.NodePort == 0 }) &&
			svc.Spec.AllocateLoadBalancerNodePorts != nil && !*svc.Spec.AllocateLoadBalancerNodePorts {
			return "remove allocateLoadBalancerNodePorts: false. A NodeBalancer reaches pods only through node ports."
		}
		return privateAddressFix
	case says("[404]") && says("delete") && svc.Annotations[settings.Prefix+"retain-reserved-ipv4"] != "":
		return "remove @retain-reserved-ipv4: the NodeBalancer's address is not a reserved one, so it cannot be released."
	case says("[404]") && svc.Annotations[firewallIDKey] != "":
		return firewallIDFix
	}
	return ""
}

func numberFix(svc *corev1.Service, failure string) string {
	for _, name := range []string{"check-interval", "check-timeout", "check-attempts", "udp-check-port", "firewall-id"} {
		if value, set := svc.Annotations[settings.Prefix+name]; set && strings.Contains(failure, "parsing "+strconv.Quote(value)) {
			return fmt.Sprintf("set @%s to a whole number, without a unit.", name)
		}
	}
	return `write udp-check-port in @port-N as a whole number in quotes, such as "8080".`
}

func (a *account) jsonFix(svc *corev1.Service) string {
	if a.legacy {
		return "write @tls as a JSON array with a comma between its entries and nothing after it, as in " + tlsExample + "."
	}
	for _, key := range slices.Sorted(maps.Keys(svc.Annotations)) {
		read := slices.ContainsFunc(svc.Spec.Ports, func(p corev1.ServicePort) bool { return key == portKey+strconv.Itoa(int(p.Port)) })
		if read && json.Unmarshal([]byte(svc.Annotations[key]), new(map[string]string)) != nil {
			return fmt.Sprintf("write %s as a JSON object whose values are all strings, as in %s.", key, portExample)
		}
	}
	return "write @firewall-acl as JSON, as in " + aclExample + "."
}
