package azure

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fake "github.com/lbsim/lbsim/fakecloud/azure"
	"github.com/lbsim/lbsim/internal/cloud/azure/settings"
)

// A remedy is the fix for a failure whose text holds any of the signs.
type remedy struct {
	fix   string
	signs []string
}

func fix(text string, signs ...string) remedy { return remedy{text, signs} }

func (a *account) Remedy(o metav1.Object, failure string) string {
	svc, ok := o.(*corev1.Service)
	if !ok {
		return ""
	}
	for _, list := range [][]remedy{a.addressRemedies(settings.RequestOf(svc)), settingRemedies(), accountRemedies()} {
		for _, r := range list {
			for _, sign := range r.signs {
				if strings.Contains(failure, sign) {
					return r.fix
				}
			}
		}
	}
	return ""
}

func (a *account) addressRemedies(r settings.Request) []remedy {
	group, subnet := cmp.Or(r.ResourceGroup, fake.ResourceGroup), cmp.Or(r.Subnet, fake.NodeSubnet)
	var ranges []string
	for _, p := range a.Subnet(subnet) {
		ranges = append(ranges, p.String())
	}
	return []remedy{
		fix(fmt.Sprintf("create the public IP (Standard, static) in resource group %q, or name the group that holds it in %s. The controller looks in that one group only; on AKS the default is the node resource group, MC_….", group, keyGroup),
			"cannot find public IP", "PublicIP from annotation"),
		fix(fmt.Sprintf(`add the annotation %s: "true", or use the address of a public IP.`, keyInternal), "cannot use non-public LoadBalancer IP"),
		fix("write one IPv4 address, without a prefix length.", "invalid LoadBalancer IP", "InvalidIPAddressFormat"),
		fix(fmt.Sprintf("choose a free address in subnet %q (%s), or name the subnet that holds this one in %s.", subnet, strings.Join(ranges, ", "), keySubnet), "PrivateIPAddressNotInSubnet"),
		fix("choose another address: Azure keeps the first four and the last of every subnet.", "PrivateIPAddressInReservedRange"),
		fix(fmt.Sprintf("choose an address in subnet %q that nothing else uses.", subnet), "PrivateIPAddressInUse", "PrivateIPAddressIsAllocated"),
		fix(fmt.Sprintf("free an address in subnet %q, or name a larger subnet in %s.", subnet, keySubnet), "SubnetIsFull"),
		fix(fmt.Sprintf("create subnet %q in the cluster's virtual network, or correct %s.", subnet, keySubnet), "failed to get subnet"),
		fix("write the subnet's bare name, not its ID or its range.", "invalid subnet annotations"),
		fix("write the resource group's bare name, not its ID.", "invalid resource group annotations"),
		fix(fmt.Sprintf("create resource group %q, or correct %s.", group, keyGroup), "ResourceGroupNotFound"),
		fix("use a public IP of the Standard SKU.", "PublicIPAndLBSkuDoNotMatch"),
		fix("detach the public IP from what holds it, or use another.", "PublicIPAddressInUse", "PublicIPReferencedByMultipleIPConfigs", "PublicIPAddressCannotBeDeleted"),
		fix("use a larger public IP prefix, or free an address in this one.", "PublicIpPrefixOutOfIpAddresses"),
		fix("create the public IP prefix, or correct its ID in "+prefix+"azure-pip-prefix-id.", "InvalidResourceReference: Resource "+cmp.Or(r.PrefixID, "\x00")),
		fix("move the other Services off this Service's address before you change it.", "InvalidResourceReference"),
		fix("choose a DNS label that no other public IP in the region has.", "DnsRecordInUse"),
		fix("write a DNS label of 3 to 63 lower-case letters, digits and hyphens that starts with a letter, without the domain.", "InvalidDomainNameLabel"),
		fix("set the DNS label on only one of the Services that share the address.", "consuming the DNS label"),
		fix("list only addresses that no Service's frontend has, with a comma and no space between them.", "azure-additional-public-ips"),
		fix("give the Services that share this address different ports, or give this one an address of its own.",
			"is trying to consume the port", "RulesOfSameLoadBalancerTypeUseSameFrontendPort"),
	}
}

func settingRemedies() []remedy {
	return []remedy{
		fix("write the idle timeout as a whole number of minutes from 4 to 100, without a unit.", "tcp-idle-timeout", "IdleTimeoutIsOutOfRange"),
		fix("lower the probe's interval or its count, so that their product is under 120.", "total probe should be less than 120"),
		fix("write the probe's interval as a whole number of seconds, 5 or more, without a unit.", "probe-interval", "probe_interval"),
		fix("write the probe's count as a whole number, 2 or more.", "num-of-probe"),
		fix("name one of the Service's ports, or give a port number from 1 to 65535.", "health-probe_port"),
		fix("give the probe a path such as /healthz, without spaces.", "ProbeRequestPath"),
		fix("probe another port, or probe this one with tcp.", "ProbePortIsRestricted"),
		fix("use a Service port below 65535.", "invalid value of FrontendPort"),
		fix("remove allocateLoadBalancerNodePorts: false, or keep floating IP on: without it, traffic goes to the node port.", "invalid value of BackendPort"),
		fix("remove allocateLoadBalancerNodePorts: false, or set externalTrafficPolicy: Local, whose probe needs no node port.", "PortValueIsOutOfRange"),
		fix("use TCP or UDP. Azure Load Balancer has no rule for SCTP.", "SCTP is only supported"),
		fix(fmt.Sprintf(`use TCP or UDP ports; a rule for all protocols needs %s: "true" and high availability ports.`, keyInternal), "InvalidProtocolForLoadBalancingRule"),
		fix("keep floating IP on, or give each rule its own backend port.", "RulesUseSameBackendPort"),
		fix("keep the ranges in one place: remove spec.loadBalancerSourceRanges, or the annotation.", "cannot set both spec.LoadBalancerSourceRanges"),
		fix(fmt.Sprintf(`list only service tags, such as AzureFrontDoor.Backend, in %s. For a tag that is newer than lbsim, use the step: the service tag "name" covers "CIDR".`, keyTags),
			"SecurityRuleInvalidAddressPrefix", "SecurityRuleParametersMissing"),
		fix("remove ipFamilies, or test this Service on a real dual-stack cluster.", "is IPv6 only"),
	}
}

func accountRemedies() []remedy {
	return []remedy{
		fix("delete public IPs that are not in use, let Services share one, or ask Azure for a higher quota.", "PublicIPCountLimitReached"),
		fix("let Services share an address, or put them behind one ingress controller.", "FrontendIPConfigurationCountLimitReached"),
		fix("expose fewer ports: every Service port is a rule on every node's interface. An internal Service can use high availability ports instead.",
			"RulesPerNetworkInterfaceLimitReached", "LoadBalancerRuleCountLimitReached"),
		fix("merge source ranges, or give Services the same ranges and ports so that they share a security rule.",
			"SecurityRuleCountLimitReached", "PerSecurityGroupLimitReached", "security rule priority exhausted"),
		fix("give your own security rules priorities below 500.", "SecurityRuleConflict"),
		fix("keep some nodes out of the pool with the label "+corev1.LabelNodeExcludeBalancers+".", "BackendAddressPoolSizeLimitReached"),
		fix("delete resources that are not in use, or ask Azure for a higher quota.", "LimitReached", "QuotaExceeded", "OperationNotAllowed"),
		fix("give the cluster's identity the Network Contributor role on that scope.", "AuthorizationFailed"),
		fix("renew the credentials of the cluster's identity.", "AuthenticationFailed", "AuthenticationToken"),
		fix("change the Service to meet the Azure Policy, for example by making it internal, or get an exemption.", "RequestDisallowedByPolicy"),
		fix("remove the management lock from the resource group.", "ScopeLocked"),
		fix("take the nodes' interfaces out of the other load balancer's pool.", "NetworkInterfaceUsesMultipleLoadBalancers", "AnotherInternalLoadBalancerExists"),
		fix("take the scale set out of the load balancer's pool.", "LoadBalancerInUseByVirtualMachineScaleSet"),
		fix("delete the Private Link service first.", "PrivateLinkService"),
		fix("delete the Node, or give it the name of its virtual machine.", "instance not found"),
		fix("restore the network security group that the controller is configured with.", "Microsoft.Network/networkSecurityGroups/"+fake.SecurityGroup+": 404"),
		fix("find what else uses up the subscription's request rate. The controller tries again by itself.", "Throttled", "TooManyRequests"),
		fix("stop whatever else writes to this resource. The controller tries again by itself.",
			"PreconditionFailed", "AnotherOperation", "ReferencedResourceNotProvisioned", "RetryableError", " 409 "),
		fix("correct the setting that Azure's message names.", "BadRequest", "InvalidParameter", "InvalidRequestFormat"),
		fix("restore the resource that Azure's message names.", "NotFound"),
		fix("wait: the fault is on Azure's side, and the controller tries again by itself.", " 500 ", " 503 ", " 504 "),
	}
}
