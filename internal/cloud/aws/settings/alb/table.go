package alb

import (
	"slices"
	"strings"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
)

// A row is one annotation.
type row struct {
	key               Key
	meaning, fallback string
	effect            annotation.Effect
	explains          []finding.Code
	redact            func(string) string
	// onService is true if a Service may have it too, over its Ingress's.
	onService bool
}

// Table returns every annotation that is known. Whether one is read depends on other objects, so the adapter's review says.
func Table() (table []annotation.Row) {
	for _, r := range slices.Concat(balancerRows(), listenerRows(), targetRows(), loginRows(), beyondTheModel()) {
		key := string(r.key)
		if strings.HasSuffix(key, ".") {
			key += "*"
		}
		a := annotation.Row{Key: key, Kind: "ingress", Meaning: r.meaning, Default: r.fallback, Effect: r.effect, Explains: r.explains, Redact: r.redact}
		if table = append(table, a); r.onService {
			a.Kind, a.Meaning = "service", "The same for one Service behind an Ingress, over the Ingress's value."
			table = append(table, a)
		}
	}
	return table
}

func balancerRows() []row {
	return []row{
		{key: Scheme, meaning: "`internal` or `internet-facing`. A change replaces the balancer.", fallback: "internal"},
		{key: Name, meaning: "The balancer's name, at creation.", fallback: "generated", effect: annotation.NoTraffic},
		{key: GroupName, meaning: "Ingresses with one group name share a balancer, in any namespace.", fallback: "a balancer of its own"},
		{key: GroupOrder, meaning: "From -1000 to 1000. Lower members' rules come first, and equal ones go by `namespace/name`.", fallback: "0"},
		{key: Subnets, meaning: "Subnet IDs or Name tags, in at least two zones.", fallback: "discovered by tags and routes"},
		{key: AddressType, effect: annotation.Partly, meaning: "`ipv4`, or a dual-stack type. IPv6 is not modelled: the balancer is made for IPv4 alone.", fallback: "ipv4"},
		{key: Attributes, meaning: "Balancer attributes as `key=value` pairs. One that is taken out keeps its value."},
		{key: Tags, meaning: "Further `key=value` tags for what the controller creates.", effect: annotation.NoTraffic, redact: redactTags, onService: true},
		{key: InboundCIDRs, meaning: "The clients to admit on the Ingress's ports, for every member of its group.", fallback: "0.0.0.0/0"},
		{key: PrefixLists, meaning: "Prefix lists to admit in the same way."},
		{key: SecurityGroups, meaning: "Security groups for the balancer, in place of the one that the controller makes."},
		{key: ManageNodeRules, meaning: "With your own security groups, whether the controller opens the nodes' group to the balancer.", fallback: "false"},
		{key: WebACL, effect: annotation.Partly, meaning: "A web ACL to attach, or `none`. Its rules are not judged."},
	}
}

func listenerRows() []row {
	return []row{
		{key: ListenPorts, meaning: `The listeners, as JSON: ` + "`" + `[{"HTTP": 80}, {"HTTPS": 443}]` + "`.", fallback: "HTTP 80; HTTPS 443 with a certificate"},
		{key: Certificates, meaning: "Certificates' ARNs. The first is the default.", fallback: "discovered in ACM by the hosts"},
		{key: TLSPolicy, meaning: "The security policy of HTTPS listeners.", fallback: "ELBSecurityPolicy-2016-08"},
		{key: TLSRedirect, meaning: "An HTTPS port to which every HTTP listener of the group redirects."},
		{key: MutualTLS, effect: annotation.Partly, meaning: "Client certificates on HTTPS listeners. The mode is set, and no client is asked for one."},
		{key: ListenerAttributes, meaning: "Attributes of the listener `PROTOCOL-PORT`, such as response headers."},
		{key: Actions, meaning: "A redirect, a fixed response or a weighted forward, for the backend with that name and the port `use-annotation`.", redact: redactActions},
		{key: Conditions, meaning: "Further conditions for the paths whose backend has that name. Hosts and paths are alternatives to the path's own.", redact: redactConditions},
		{key: Transforms, meaning: "Rewrites of the URL or the host for those paths."},
		{key: RegexPaths, meaning: "Makes each `ImplementationSpecific` path, without its first character, a regular expression.", fallback: "false"},
	}
}

func targetRows() []row {
	rows := []row{
		{key: TargetType, meaning: "`instance` registers nodes and needs node ports; `ip` registers pods.", fallback: "instance; ip in Auto Mode"},
		{key: BackendProtocol, meaning: "`HTTP` or `HTTPS`.", fallback: "HTTP"},
		{key: BackendVersion, meaning: "`HTTP1`, `HTTP2` or `GRPC`. The last two need an HTTPS listener.", fallback: "HTTP1"},
		{key: GroupAttributes, meaning: "Target group attributes as `key=value` pairs, such as stickiness and the deregistration delay."},
		{key: NodeLabels, meaning: "Only nodes with all these `key=value` labels are targets.", fallback: "every node"},
		{key: MultiCluster, meaning: "Leaves targets that the controller did not register.", fallback: "false"},
		{key: CheckPort, meaning: "A port of the target, the name of a Service port, or `traffic-port`.", fallback: "traffic-port"},
		{key: CheckProtocol, meaning: "`HTTP` or `HTTPS`.", fallback: "the backend's"},
		{key: CheckPath, meaning: "The health check's path. Readiness probes are not read.", fallback: "/; /AWS.ALB/healthcheck for gRPC"},
		{key: CheckCodes, meaning: "The statuses that pass.", fallback: "200; 12 for gRPC"},
		{key: CheckInterval, meaning: "Seconds between checks.", fallback: "15"},
		{key: CheckTimeout, meaning: "Seconds that a check waits.", fallback: "5"},
		{key: CheckHealthy, meaning: "Passes in a row that make a target healthy again.", fallback: "2"},
		{key: CheckUnhealthy, meaning: "Failures in a row that make a target unhealthy.", fallback: "2"},
	}
	for i := range rows {
		rows[i].onService = true
	}
	return rows
}

func loginRows() []row {
	return []row{
		{key: LoginType, effect: annotation.Partly, meaning: "`cognito` or `oidc` puts a login before each rule on HTTPS, and nothing on HTTP. Every client counts as logged in.", fallback: "none", onService: true},
		{key: LoginCognito, effect: annotation.Partly, meaning: "The user pool, as JSON.", redact: redactLogin, onService: true},
		{key: LoginOIDC, effect: annotation.Partly, meaning: "The identity provider, as JSON, with the Secret that holds `clientID` and `clientSecret`.", redact: redactLogin, onService: true},
		{key: LoginOtherwise, effect: annotation.Partly, meaning: "`authenticate`, `deny` or `allow`.", fallback: "authenticate", onService: true},
		{key: LoginScope, effect: annotation.Partly, meaning: "The claims to ask for.", fallback: "openid", onService: true},
		{key: LoginCookie, effect: annotation.Partly, meaning: "The session's cookie.", fallback: "AWSELBAuthSessionCookie", onService: true},
		{key: LoginTimeout, effect: annotation.Partly, meaning: "The session's length in seconds.", fallback: "604800", onService: true},
		{key: LoginJWT, effect: annotation.Partly, meaning: "Puts the validation of a token before each rule on HTTPS. Every client counts as having one.", redact: redactLogin},
	}
}

func beyondTheModel() []row {
	rows := []row{
		{key: WebACLName, meaning: "A web ACL to attach, by its name."},
		{key: Prefix + "waf-acl-id", meaning: "A web ACL of WAF Classic."},
		{key: Prefix + "web-acl-id", meaning: "An older name for that."},
		{key: Prefix + "customer-owned-ipv4-pool", meaning: "Addresses on an Outpost."},
		{key: Prefix + "create-acm-cert", meaning: "Has the controller request a certificate, behind a feature gate.", explains: []finding.Code{finding.ProvisioningFailed}},
		{key: Prefix + "acm-pca-arn", meaning: "The private authority for that certificate."},
		{key: Prefix + "target-control-port.", meaning: "The port of a target optimizer's agent.", onService: true},
		{key: Prefix + "enable-frontend-nlb", meaning: "Puts a Network Load Balancer in front."},
		{key: Prefix + "frontend-nlb-*", meaning: "Its settings."},
	}
	for i := range rows {
		rows[i].effect = annotation.NotModelled
	}
	return append(rows,
		row{key: Shield, meaning: "Shield Advanced, to which the account does not subscribe.", effect: annotation.NoTraffic},
		row{key: Prefix + "ipam-ipv4-pool-id", meaning: "The pool of the balancer's public addresses. It is not sent.", effect: annotation.NoTraffic},
		row{key: Prefix + "minimum-load-balancer-capacity", meaning: "Reserved capacity units. They are not sent.", effect: annotation.NoTraffic},
		row{key: Prefix + "dry-run-plan", meaning: "The real controller's model, behind a feature gate.", effect: annotation.Status})
}
