package settings

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
	"github.com/lbsim/lbsim/internal/diagnosis/finding"
	"github.com/lbsim/lbsim/internal/environment"
)

// A row is one annotation.
type row struct {
	key     Key
	readers Owner
	effect  annotation.Effect
	// meaning and fallback are for the manual.
	meaning, fallback string
	explains          []finding.Code
	// instead is the fix under an owner that is not among the readers.
	instead map[Owner]string
	// unless says when even a reader passes over it.
	unless func(*corev1.Service, reading) annotation.Unread
}

// Annotations returns every annotation that is known.
func Annotations() []annotation.Row {
	var table []annotation.Row
	for _, rows := range [][]row{placement(), forwarding(), encryption(), firewalls(), healthChecks(), records(), beyondTheModel()} {
		for _, r := range rows {
			table = append(table, annotation.Row{
				Key: string(r.key), Meaning: r.meaning + readBy(r.readers), Default: r.fallback, Effect: r.effect, Explains: r.explains,
				UnreadIn: func(o metav1.Object, stated environment.Spec) annotation.Unread {
					if svc, ok := o.(*corev1.Service); ok {
						return r.unread(svc, ClusterOf(stated))
					}
					return annotation.Unread{}
				},
			})
		}
	}
	return table
}

func placement() []row {
	const classicAddresses = `a Classic Load Balancer has no fixed addresses: recreate the Service with aws-load-balancer-type: "nlb".`
	return []row{
		{key: Type, readers: anyone, fallback: "Classic", unless: unknownType,
			meaning: "`nlb` for an NLB from cloud-provider-aws; `external` (with a target type) or `nlb-ip` for the AWS Load Balancer Controller."},
		{key: TargetType, readers: LBC, meaning: "`instance` registers nodes, `ip` registers pods.", fallback: "instance"},
		{key: Name, readers: LBC, meaning: "The balancer's name, at creation.", fallback: "generated", effect: annotation.NoTraffic},
		{key: Internal, readers: anyone, unless: overriddenByScheme, fallback: "public; internal under the AWS Load Balancer Controller",
			meaning: "Makes the balancer internal. cloud-provider-aws takes any value but `false` as yes, and only at creation."},
		{key: Scheme, readers: LBC, meaning: "`internal` or `internet-facing`. A change replaces the balancer.", fallback: "internal",
			instead: both(`cloud-provider-aws makes a public balancer unless aws-load-balancer-internal is "true" when the Service is created: use that annotation instead, or ` + handOver)},
		{key: Subnets, readers: anyone, meaning: "Subnet IDs or Name tags, one for each zone.", fallback: "discovered by tags and routes"},
		{key: EIPAllocations, readers: NLB | LBC, meaning: "Elastic IP allocation IDs, one for each subnet, at creation.",
			instead: map[Owner]string{Classic: classicAddresses}},
		{key: PrivateAddresses, readers: NLB | LBC, meaning: "Private addresses, one for each subnet, at creation.",
			instead: map[Owner]string{Classic: classicAddresses}},
		{key: NodeLabels, readers: anyone, meaning: "Only nodes with all these `key=value` labels are targets.", fallback: "every node", unless: podTargets},
		{key: AddressType, readers: LBC, effect: annotation.Partly, meaning: "`ipv4` or `dualstack`. IPv6 is not modelled: a dual-stack balancer is made for IPv4 alone.", fallback: "ipv4"},
	}
}

func forwarding() []row {
	const (
		nlbDraining = "an NLB drains targets for 300 seconds: remove it, or "
		drainDelay  = "set deregistration_delay.timeout_seconds in aws-load-balancer-target-group-attributes"
		tcpIdle     = "set aws-load-balancer-listener-attributes.TCP-PORT to tcp.idle_timeout.seconds=N"
	)
	draining := map[Owner]string{
		NLB: nlbDraining + "use the AWS Load Balancer Controller and " + drainDelay + ".",
		LBC: nlbDraining + drainDelay + ".",
	}
	return []row{
		{key: CrossZone, readers: anyone, meaning: "Each zone's address also sends to the other zones' targets.", fallback: "false"},
		{key: IdleTimeout, readers: Classic, meaning: "Seconds, from 1 to 4000, after which a silent connection is closed.", fallback: "60",
			instead: map[Owner]string{
				NLB: "this NLB forgets a TCP flow after 350 silent seconds: remove it, or use the AWS Load Balancer Controller and " + tcpIdle + ".",
				LBC: tcpIdle + "; the default is 350.",
			}},
		{key: Draining, readers: Classic, meaning: "Open connections outlive an instance's deregistration.", fallback: "false", instead: draining},
		{key: DrainingTimeout, readers: Classic, meaning: "Seconds that draining lasts.", fallback: "300", instead: draining, unless: needs(Draining)},
		{key: ProxyProtocol, readers: Classic | LBC, meaning: "`*` sends the PROXY protocol to every backend: v1 from a Classic balancer, v2 from an NLB.", fallback: "off",
			instead: map[Owner]string{NLB: "set aws-load-balancer-target-group-attributes to proxy_protocol_v2.enabled=true. Health checks then carry the header too, and kube-proxy, which answers them under the Local policy, refuses it."}},
		{key: ProxyProtocolPorts, readers: LBC, meaning: "The Service ports whose backends get the PROXY protocol."},
		{key: Attributes, readers: LBC, meaning: "Balancer attributes as `key=value` pairs."},
		{key: GroupAttributes, readers: anyone,
			meaning: "Target group attributes as `key=value` pairs. cloud-provider-aws takes only `preserve_client_ip.enabled` and `proxy_protocol_v2.enabled`, and refuses the annotation on a Classic balancer."},
		{key: GroupAttributes + ".*", readers: LBC, meaning: "The same for one Service port.", unless: noSuchPort},
		{key: ListenerAttributes + ".*", readers: LBC, meaning: "Attributes of the listener `PROTOCOL-PORT`, such as `tcp.idle_timeout.seconds`.", unless: noSuchListener},
		{key: TCPUDP, readers: LBC, meaning: "A TCP and a UDP port with one number share a TCP_UDP listener.", fallback: "false"},
	}
}

func encryption() []row {
	return []row{
		{key: Certificate, readers: anyone, meaning: "The ARN of the certificate with which the balancer ends TLS. The AWS Load Balancer Controller takes a list."},
		{key: TLSPorts, readers: anyone, meaning: "The ports, by number or name, that use the certificate.", fallback: "every port", unless: unmatchedTLSPorts},
		{key: TLSPolicy, readers: anyone, meaning: "The security policy of TLS listeners.", fallback: "ELBSecurityPolicy-2016-08", unless: needs(Certificate)},
		{key: ALPN, readers: LBC, meaning: "The ALPN policy of TLS listeners.", fallback: "None", unless: needs(Certificate)},
		{key: BackendProtocol, readers: anyone, fallback: "tcp", unless: unusedBackendProtocol,
			meaning: "What the balancer speaks to backends: `tcp`, `ssl`, `http` or `https`. On an NLB only `ssl` counts, behind a TLS listener."},
	}
}

func firewalls() []row {
	return []row{
		{key: SourceRanges, readers: anyone, meaning: "The clients to admit, if `spec.loadBalancerSourceRanges` is empty.", fallback: "0.0.0.0/0", unless: overriddenRanges},
		{key: SecurityGroups, readers: Classic | LBC, meaning: "Security groups for the balancer, in place of the one that the controller makes. Source ranges then do nothing.",
			instead: map[Owner]string{NLB: "this NLB has no security group unless the controller runs with NLBSecurityGroupMode=Managed: use spec.loadBalancerSourceRanges, or " + handOver}},
		{key: PrefixLists, readers: LBC, meaning: "Prefix lists that the balancer's own security group admits, beside the source ranges."},
		{key: ExtraSecurityGroups, readers: Classic | NLB, meaning: "Further security groups for a Classic balancer. On an NLB the Service is refused.",
			instead: map[Owner]string{LBC: "list every group in aws-load-balancer-security-groups."}},
		{key: ManageNodeRules, readers: LBC, meaning: "Whether the controller opens the nodes' security group to the balancer.",
			fallback: "true; false with your own security groups", unless: nodeRulesAlwaysManaged},
		{key: NoSecurityGroups, readers: LBC, meaning: "Creates the NLB without security groups, so that node rules name address ranges.", fallback: "false"},
		{key: PathMTU, readers: LBC, meaning: "`on` admits ICMP for path MTU discovery.", fallback: "off", effect: annotation.NoTraffic},
	}
}

func healthChecks() []row {
	return []row{
		{key: CheckProtocol, readers: anyone, meaning: "`TCP`, `HTTP` or `HTTPS`; on a Classic balancer also `SSL`.", fallback: "TCP; HTTP under the Local policy"},
		{key: CheckPort, readers: anyone, meaning: "A port of the target, or `traffic-port`. The AWS Load Balancer Controller also takes a Service port's name.",
			fallback: "traffic-port; healthCheckNodePort under the Local policy"},
		{key: CheckPath, readers: anyone, meaning: "The path of an HTTP check.", fallback: "/; /healthz under the Local policy", unless: notAnHTTPCheck},
		{key: CheckCodes, readers: LBC, meaning: "The statuses that pass an HTTP check.", fallback: "200-399", unless: notAnHTTPCheck},
		{key: CheckInterval, readers: anyone, meaning: "Seconds between checks.", fallback: "10; 30 on cloud-provider-aws's NLB under the Cluster policy"},
		{key: CheckTimeout, readers: Classic | LBC, meaning: "Seconds that a check waits.", fallback: "Classic 5; NLB 10, or 6 under the Local policy",
			instead: map[Owner]string{NLB: "remove it and accept AWS's 10 seconds (6 for HTTP), or " + handOver}},
		{key: CheckHealthy, readers: anyone, meaning: "Passes in a row that make a target healthy again.", fallback: "Classic 2; NLB 3, or 2 under the Local policy"},
		{key: CheckUnhealthy, readers: anyone, meaning: "Failures in a row that make a target unhealthy.", fallback: "Classic 6; NLB 3, or 2 under the Local policy"},
	}
}

func records() []row {
	return []row{
		{key: Tags, readers: anyone, effect: annotation.NoTraffic, meaning: "Further `key=value` tags for what the controller creates."},
		{key: AccessLog, readers: anyone, effect: annotation.NoTraffic, meaning: "Turns access logs on.", fallback: "false"},
		{key: AccessLogBucket, readers: anyone, effect: annotation.NoTraffic, meaning: "The S3 bucket for access logs."},
		{key: AccessLogPrefix, readers: anyone, effect: annotation.NoTraffic, meaning: "The key prefix for access logs."},
		{key: AccessLogInterval, readers: Classic, effect: annotation.NoTraffic, meaning: "Minutes between access logs: 5 or 60.", fallback: "60",
			instead: map[Owner]string{NLB | LBC: "remove it: an NLB writes its logs every 5 minutes."}},
	}
}

func beyondTheModel() []row {
	rows := []row{
		{key: Prefix + "mutual-authentication", meaning: "Client certificates on TLS listeners."},
		{key: Prefix + "ipv6-addresses", meaning: "Fixed IPv6 addresses."},
		{key: Prefix + "dual-stack-routing", meaning: "A target group for each address family."},
		{key: Prefix + "enable-prefix-for-ipv6-source-nat", meaning: "Source NAT for UDP over IPv6."},
		{key: Prefix + "source-nat-ipv6-prefixes", meaning: "The prefixes for that source NAT."},
		{key: Prefix + "inbound-sg-rules-on-private-link-traffic", meaning: "Whether security groups filter PrivateLink traffic."},
		{key: Prefix + "quic-enabled-ports", meaning: "Ports with QUIC listeners."},
		{key: Prefix + "multi-cluster-target-group", meaning: "Leaves other clusters' targets registered."},
		{key: Prefix + "minimum-load-balancer-capacity", meaning: "Reserved capacity units."},
		{key: "service.beta.kubernetes.io/actions.*", meaning: "Weighted forwarding to several Services.", explains: []finding.Code{finding.NoEndpoints, finding.NoHealthyTargets}},
	}
	for i := range rows {
		rows[i].readers, rows[i].effect = LBC, annotation.NotModelled
	}
	return rows
}

func both(fix string) map[Owner]string { return map[Owner]string{Classic | NLB: fix} }

func readBy(readers Owner) string {
	switch readers {
	case Classic:
		return " Classic only."
	case LBC:
		return " AWS Load Balancer Controller only."
	case Classic | NLB:
		return " cloud-provider-aws only."
	case Classic | LBC:
		return " Not read for cloud-provider-aws's NLB."
	case NLB | LBC:
		return " NLB only."
	}
	return ""
}
