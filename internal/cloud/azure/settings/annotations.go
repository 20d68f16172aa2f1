// Package settings reads a Service as cloud-provider-azure does: its annotations,
// the rules and probes that it asks for, and who may reach it.
package settings

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/lbsim/lbsim/internal/cloud/annotation"
)

const (
	prefix         = "service.beta.kubernetes.io/"
	balancerPrefix = prefix + "azure-load-balancer-"

	KeyInternal      = balancerPrefix + "internal"
	keySubnet        = balancerPrefix + "internal-subnet"
	keyIPv4          = balancerPrefix + "ipv4"
	keyGroup         = balancerPrefix + "resource-group"
	KeyAddressName   = prefix + "azure-pip-name"
	KeyPrefixID      = prefix + "azure-pip-prefix-id"
	KeyDNSLabel      = prefix + "azure-dns-label-name"
	KeyAddressTags   = prefix + "azure-pip-tags"
	KeyIPTags        = prefix + "azure-pip-ip-tags"
	KeyAdditional    = prefix + "azure-additional-public-ips"
	keyIdleTimeout   = balancerPrefix + "tcp-idle-timeout"
	keyNoReset       = balancerPrefix + "disable-tcp-reset"
	KeyNoFloatingIP  = prefix + "azure-disable-load-balancer-floating-ip"
	keyAllPorts      = balancerPrefix + "enable-high-availability-ports"
	KeyAllowedRanges = prefix + "azure-allowed-ip-ranges"
	keySourceRanges  = corev1.AnnotationLoadBalancerSourceRangesKey
	KeyAllowedTags   = prefix + "azure-allowed-service-tags"
	keyDenyAll       = prefix + "azure-deny-all-except-load-balancer-source-ranges"
	KeyNoSecurity    = prefix + "azure-disable-load-balancer-nsg-rule"
	keyPrivateLink   = prefix + "azure-pls-create"
	keyLinkProxy     = prefix + "azure-pls-proxy-protocol"

	// A probe setting has a key for the whole Service and one for each port.
	keyProbe      = balancerPrefix + "health-probe-"
	keyPortProbe  = prefix + "port_*_health-probe_"
	probeProtocol = "protocol"
	probePort     = "port"
	probePath     = "request-path"
	probeInterval = "interval"
	probeCount    = "num-of-probe"

	keyNoRule  = prefix + "port_*_no_lb_rule"
	keyNoProbe = prefix + "port_*_no_probe_rule"
)

// Annotations returns every annotation that cloud-provider-azure knows on a Service.
// Those that shape rules and probes have no Unread: [PassedOver] judges them.
func Annotations() []annotation.Row {
	table := []annotation.Row{
		{Key: KeyInternal, Default: "false", Meaning: "Exactly `true` gives a private frontend on the internal load balancer.", Unread: unread(KeyInternal, notExactlyTrue)},
		{Key: keySubnet, Default: "the node subnet", Meaning: "The subnet of an internal frontend.", Unread: unread(keySubnet, onlyInternal)},
		{Key: keyIPv4, Meaning: "The frontend's address: that of an existing public IP, or a free one in the subnet. It overrides `spec.loadBalancerIP`.", Unread: unread(keyIPv4, besideName)},
		{Key: KeyAddressName, Meaning: "The name of an existing public IP to use.", Unread: unread(KeyAddressName, onlyPublic)},
		{Key: KeyPrefixID, Meaning: "The public IP prefix that a new public IP is taken from.", Unread: unread(KeyPrefixID, onlyPublic, besideName)},
		{Key: keyGroup, Default: "the cluster's", Meaning: "The resource group in which public IPs are sought and made.", Unread: unread(keyGroup, onlyPublic)},
		{Key: KeyDNSLabel, Meaning: "Names the public IP `LABEL.REGION.cloudapp.azure.com`.", Unread: unread(KeyDNSLabel, onlyPublic)},
		{Key: KeyAddressTags, Meaning: "Resource tags for the public IP, as `a=b,c=d`.", Effect: annotation.NoTraffic, Unread: unread(KeyAddressTags, onlyPublic)},
		{Key: KeyIPTags, Meaning: "IP tags for the public IP, as `a=b,c=d`. A change replaces the address.", Effect: annotation.NoTraffic, Unread: unread(KeyIPTags, onlyPublic)},
		{Key: KeyAdditional, Meaning: "More addresses for the status and the security rules. They get no frontend."},
		{Key: keyIdleTimeout, Default: "4", Meaning: "Minutes, from 4 to 100, after which a silent flow is forgotten."},
		{Key: keyNoReset, Default: "false", Meaning: "Forget idle flows silently instead of resetting both ends.", Unread: unread(keyNoReset, notBoolean)},
		{Key: KeyNoFloatingIP, Default: "false", Meaning: "Deliver to the node's address and node port instead of the frontend's address and port.", Unread: unread(KeyNoFloatingIP, notBoolean)},
		{Key: keyAllPorts, Default: "false", Meaning: "One rule for every port and protocol of an internal frontend.", Unread: unread(keyAllPorts, notBoolean, onlyInternal)},
		{Key: KeyAllowedRanges, Meaning: "Ranges that the security group admits, separated by commas. kube-proxy does not enforce them.", Unread: unread(KeyAllowedRanges, withoutSecurityRules)},
		{Key: keySourceRanges, Meaning: "The same as `azure-allowed-ip-ranges`.", Unread: unread(keySourceRanges, withoutSecurityRules)},
		{Key: KeyAllowedTags, Meaning: "Service tags that the security group admits, separated by commas.", Unread: unread(KeyAllowedTags, withoutSecurityRules)},
		{Key: keyDenyAll, Default: "false", Meaning: "Deny every other source, also those in the virtual network.", Unread: unread(keyDenyAll, notBoolean, withoutSecurityRules, withoutRanges)},
		{Key: KeyNoSecurity, Default: "false", Meaning: "Write no security rule for this Service.", Unread: unread(KeyNoSecurity, notBoolean)},
		{Key: keyProbe + probeProtocol, Default: "tcp", Meaning: "`tcp`, `http` or `https`, for ports without an `appProtocol`."},
		{Key: keyProbe + probePath, Default: "/", Meaning: "The path of HTTP and HTTPS probes. It does not make a probe HTTP."},
		{Key: keyProbe + probeInterval, Default: "5", Meaning: "Seconds between probes, at least 5."},
		{Key: keyProbe + probeCount, Default: "2", Meaning: "Results in a row that change a node's state, at least 2. Interval × count must be under 120."},
		{Key: keyPortProbe + probeProtocol, Meaning: "The probe's protocol for one Service port. It overrides `appProtocol`."},
		{Key: keyPortProbe + probePort, Default: "the node port", Meaning: "The port to probe: a Service port's name or number means its node port; another number is taken as it is."},
		{Key: keyPortProbe + probePath, Meaning: "The probe's path for one Service port."},
		{Key: keyPortProbe + probeInterval, Meaning: "The probe's interval for one Service port."},
		{Key: keyPortProbe + probeCount, Meaning: "The probe's count for one Service port."},
		{Key: keyNoRule, Default: "false", Meaning: "Make no rule and no probe for one Service port."},
		{Key: keyNoProbe, Default: "false", Meaning: "Make no probe for one Service port, so that every node gets its traffic."},
		{Key: balancerPrefix + "mode", Meaning: "Chooses among Basic load balancers.", Effect: annotation.Ignored, Unread: always("The controller reads it only with the Basic SKU, which is retired.")},
		{Key: prefix + "azure-shared-securityrule", Meaning: "Once merged Services' security rules.", Effect: annotation.Ignored, Unread: always("The controller no longer reads it: Services with the same sources and ports always share a security rule.")},
		{Key: balancerPrefix + "configurations", Meaning: "Chooses among several Standard load balancers.", Effect: annotation.NotModelled},
		{Key: balancerPrefix + "ipv6", Meaning: "The address of the IPv6 frontend.", Effect: annotation.NotModelled},
		{Key: KeyAddressName + "-ipv6", Meaning: "The name of an existing IPv6 public IP.", Effect: annotation.NotModelled},
		{Key: KeyPrefixID + "-ipv6", Meaning: "The prefix of a new IPv6 public IP.", Effect: annotation.NotModelled},
		{Key: keyPrivateLink, Default: "false", Meaning: "Attach a Private Link service to the frontend.", Effect: annotation.NotModelled},
	}
	for _, setting := range []string{"name", "resource-group", "ip-configuration-subnet", "ip-configuration-ip-address", "ip-configuration-ip-address-count", "fqdns", "proxy-protocol", "visibility", "auto-approval"} {
		table = append(table, annotation.Row{Key: prefix + "azure-pls-" + setting, Meaning: "A setting of the Private Link service.", Effect: annotation.NotModelled})
	}
	return table
}
