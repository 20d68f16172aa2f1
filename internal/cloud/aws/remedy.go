package aws

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	fixedAddresses   = "remove spec.loadBalancerIP. An NLB takes fixed addresses from aws-load-balancer-eip-allocations or aws-load-balancer-private-ipv4-addresses."
	setProviderID    = "run the kubelet with --cloud-provider=external or --provider-id=aws:///ZONE/INSTANCE, so that the Node names its instance."
	oneTaggedGroup   = "leave the tag " + clusterTag + " on exactly one of each node's security groups."
	predefinedPolicy = "set aws-load-balancer-ssl-negotiation-policy to one of AWS's predefined policies for this kind of load balancer."
	onePerSubnet     = "give one for each of the load balancer's subnets, and name those in aws-load-balancer-subnets."
	checkNumbers     = "use whole numbers in the aws-load-balancer-healthcheck-* annotations: an interval of 5 to 300, thresholds of 2 to 10, and a timeout of at least 2 that is shorter than the interval."
)

// A remedy is the fix for every failure that contains one of its signs, in any case.
type remedy struct {
	signs []string
	fix   string
}

func when(signs ...string) []string { return signs }

// Remedy tries the controllers' own refusals before the API's, whose codes are broader.
func (a *account) Remedy(o metav1.Object, failure string) string {
	if svc, ok := o.(*corev1.Service); ok && strings.Contains(failure, "Certificate") {
		for _, arn := range listIn(svc, "ssl-cert") {
			if !isCertificateARN(arn) {
				return "replace " + arn + " in aws-load-balancer-ssl-cert with a real certificate's ARN: arn:aws:acm:REGION:ACCOUNT:certificate/UUID."
			}
		}
	}
	// AWS's own words follow the request's ID. Those before it only say which call was made.
	answer := failure[max(0, strings.LastIndex(failure, "RequestID")):]
	return cmp.Or(fixFor(failure, accountRemedies()), fixFor(failure, providerRemedies()), fixFor(failure, controllerRemedies()), fixFor(answer, apiRemedies()))
}

func fixFor(failure string, remedies []remedy) string {
	failure = strings.ToLower(failure)
	for _, r := range remedies {
		if slices.ContainsFunc(r.signs, func(sign string) bool { return strings.Contains(failure, strings.ToLower(sign)) }) {
			return r.fix
		}
	}
	return ""
}

// accountRemedies are for answers that any call can get.
func accountRemedies() []remedy {
	return []remedy{
		{when("Throttling", "RequestLimitExceeded", "ServiceUnavailable", "InternalFailure", "InternalError", "retry quota"), "wait: the controller retries by itself once AWS answers again."},
		{when("AccessDenied", "UnauthorizedOperation", "AuthFailure"), "allow that action in the IAM policy of the controller's role."},
	}
}

func providerRemedies() []remedy {
	return []remedy{
		{when("unsupported load balancer affinity"), "set spec.sessionAffinity to None."},
		{when("with no ports"), "give the Service a port."},
		{when("mixed protocol is not supported"), "use one Service for each protocol, or the AWS Load Balancer Controller, which takes both."},
		{when("Protocol UDP not supported"), `set aws-load-balancer-type to "nlb": a Classic Load Balancer carries only TCP.`},
		{when("SCTP"), "use TCP or UDP: no AWS load balancer carries SCTP."},
		{when("LoadBalancerIP cannot be specified"), fixedAddresses},
		{when("cannot update Load Balancer Type"), "restore aws-load-balancer-type, delete the Service, and create it again with the new type. Deleting it as it stands leaves the old load balancer behind."},
		{when("BYO extra security group"), "remove aws-load-balancer-extra-security-groups."},
		{when("only supported for NLB"), `remove aws-load-balancer-target-group-attributes, or recreate the Service with aws-load-balancer-type: "nlb".`},
		{when("can't be disabled for UDP"), "remove preserve_client_ip.enabled=false."},
		{when("error validating target group attributes"), "list only preserve_client_ip.enabled and proxy_protocol_v2.enabled, each true or false. Other attributes take the AWS Load Balancer Controller."},
		{when("Invalid backend protocol"), "set aws-load-balancer-backend-protocol to tcp, ssl, http or https, in lower case."},
		{when("the only value supported currently is", "only value currently supported is"), `set aws-load-balancer-proxy-protocol to "*", or remove it.`},
		{when("error parsing service annotation", "failed to parse bool annotation", "failed to parse int32 annotation"), `give that annotation a plain value: "true", "false", or a whole number without a unit.`},
		{when("is not valid. Expecting a list of IP ranges", "netip.ParsePrefix"), "write each source range as a CIDR, such as 203.0.113.0/24."},
		{when("Unsupported health check protocol"), "set aws-load-balancer-healthcheck-protocol to TCP, HTTP or HTTPS."},
		{when("failed to parse annotation", "failed parsing health check", "health check parameters are invalid"), checkNumbers},
		{when("Invalid health check port", "strconv.ParseInt"), `set aws-load-balancer-healthcheck-port to a number or "traffic-port": cloud-provider-aws takes no port names.`},
		{when("could not find any suitable subnets", "unable to resolve at least one subnet"),
			"give the cluster a subnet that no other cluster's tag is on: for a public load balancer one with a route to an internet gateway and the tag kubernetes.io/role/elb=1, for an internal one the tag kubernetes.io/role/internal-elb=1. Or name subnets in aws-load-balancer-subnets."},
		{when("unable to resolve empty subnet", "expected to find", "couldn't find all subnets", "InvalidSubnetID", "SubnetNotFound"),
			"list in aws-load-balancer-subnets the IDs or Name tags of subnets in the cluster's VPC, each once."},
		{when("could not locate routing table"), "associate the subnet with a route table."},
		{when("Must have same number of", "count of EIP allocations", "count of private IPv4"), onePerSubnet},
		{when("Multiple tagged security groups", "Multiple untagged security groups", "expected exactly one securityGroup"), oneTaggedGroup},
		{when("has tag belonging to another cluster"), "set that tag to owned, or delete the security group."},
		{when("error creating security policy"), predefinedPolicy},
		{when("Load balancer not found"), "edit the Service, so that the controller creates its load balancer again."},
	}
}

func controllerRemedies() []remedy {
	return []remedy{
		{when("unknown scheme"), `set aws-load-balancer-scheme to "internal" or "internet-facing".`},
		{when("unknown IPAddressType"), `set aws-load-balancer-ip-address-type to "ipv4" or "dualstack".`},
		{when("failed to parse stringMap"), "write that annotation as key=value pairs with commas between them."},
		{when("failed to parse attribute"), "set preserve_client_ip.enabled to true or false."},
		{when("invalid dns_record.client_routing_policy", "invalid ALPN policy"), "use one of the values that the message lists."},
		{when("invalid port number in proxy-protocol"), "list port numbers, not names, in aws-load-balancer-proxy-protocol-per-target-group."},
		{when("name cannot be longer"), "shorten aws-load-balancer-name to 32 characters."},
		{when("unsupported v6 cidr"), `remove the IPv6 source range, or set aws-load-balancer-ip-address-type to "dualstack".`},
		{when("EIP allocations can only be set"), `set aws-load-balancer-scheme to "internet-facing", or remove aws-load-balancer-eip-allocations.`},
		{when("private IPv4 addresses can only be set"), `set aws-load-balancer-scheme to "internal", or remove aws-load-balancer-private-ipv4-addresses.`},
		{when("private IPv4 address"), "list in aws-load-balancer-private-ipv4-addresses one free address inside each of the load balancer's subnets. The simulated ones are 10.0.0.0/21, 10.0.8.0/21 and so on, whatever your own are."},
		{when("Unused port in ssl-ports"), `list only the Service's own ports in aws-load-balancer-ssl-ports. For every port, remove it: this controller does not take "*".`},
		{when("unsupported service type", "unallocated NodePort"), `give the Service node ports, or set aws-load-balancer-nlb-target-type to "ip".`},
		{when("healthCheckPort"), "set aws-load-balancer-healthcheck-port to a number."},
		{when("conflicting security groups"), "remove aws-load-balancer-disable-nlb-sg, or recreate the Service: an NLB cannot shed its security groups."},
		{when("deletion_protection is enabled"), "set deletion_protection.enabled=false in aws-load-balancer-attributes."},
		{when("may only be used when `spec.type`"), "set spec.type to LoadBalancer: the NLB exists, and Kubernetes lets no other type carry its hostname."},
		{when("providerID", "cannot resolve node ENI"), setProviderID},
	}
}

func apiRemedies() []remedy {
	return []remedy{
		{when("CertificateNotFound"), "name in aws-load-balancer-ssl-cert a certificate that is issued, in this account and region."},
		{when("SSLPolicyNotFound"), predefinedPolicy},
		{when("DuplicateListener"), "cloud-provider-aws cannot change a listener's protocol: take the port out of the Service and put it back, or recreate the Service."},
		{when("DuplicateLoadBalancerName"), "choose an aws-load-balancer-name that no other load balancer has."},
		{when("DuplicateTargetGroupName"), "delete the target group that an earlier attempt left behind."},
		{when("RulesPerSecurityGroupLimitExceeded"), "list fewer source ranges or ports, or raise the quota of rules per security group. Each range takes a rule for each port, and one for ICMP."},
		{when("TooManyTargets"), "register fewer targets, as with aws-load-balancer-target-node-labels, or raise the quota."},
		{when("TooManyListeners"), "spread the ports over several Services."},
		{when("TooMany", "GroupLimitExceeded", "GroupsPerInterface"), "delete what is no longer used, or raise that quota in Service Quotas."},
		{when("InvalidGroup", "InvalidSecurityGroup", "couldn't find all security groups"),
			"name security groups that exist in the cluster's VPC. cloud-provider-aws takes IDs only; the AWS Load Balancer Controller also takes Name tags."},
		{when("AllocationIdNotFound", "AllocationID"), "list Elastic IPs of this account in aws-load-balancer-eip-allocations, with commas and no spaces."},
		{when("Elastic IP", "allocation"), "use Elastic IPs that nothing else holds, and only on a public load balancer."},
		{when("same Availability Zone", "same AZ", "multiple subnets"), "name one subnet for each zone in aws-load-balancer-subnets."},
		{when("internet gateway"), "attach an internet gateway to the VPC, or make the load balancer internal."},
		{when("InvalidSubnet"), "use subnets with at least 8 free addresses."},
		{when("remove subnets", "Subnet removal"), "keep the NLB's present subnets in aws-load-balancer-subnets, or recreate the Service."},
		{when("CIDR block"), "list only IPv4 source ranges."},
		{when("idleTimeout", "idle timeout"), "set aws-load-balancer-connection-idle-timeout to between 1 and 4000."},
		{when("tcp.idle_timeout"), "set tcp.idle_timeout.seconds to between 60 and 6000."},
		{when("draining"), "set aws-load-balancer-connection-draining-timeout to between 1 and 3600."},
		{when("emitInterval", "bucket", "access log"), "name an S3 bucket for the access logs; a Classic load balancer's interval is 5 or 60."},
		{when("matcher", "HttpCode"), "set aws-load-balancer-healthcheck-success-codes to statuses from 200 to 599, such as 200-399."},
		{when("HealthCheck Target"), `set aws-load-balancer-healthcheck-protocol to TCP, SSL, HTTP or HTTPS, its port to one from 1 to 65535, and begin its path with "/".`},
		{when("path"), `begin aws-load-balancer-healthcheck-path with "/".`},
		{when("health check", "healthcheck", "threshold"), checkNumbers},
		{when("ResourceInUse", "DependencyViolation"), "detach it from whatever still uses it; the controller then deletes it."},
		{when("attribute", "The value of"), "correct the attribute that the message names."},
		{when("listener"), "give each port a node port: remove allocateLoadBalancerNodePorts."},
		{when("InvalidInstance", "InvalidTarget"), "delete the Nodes whose instances are gone or not running."},
		{when("name"), `use in aws-load-balancer-name only letters, digits and inner hyphens, and do not begin with "internal-".`},
		{when("tag"), "correct aws-load-balancer-additional-resource-tags: at most 50 tags, and no key that begins with aws:."},
		{when("ValidationError", "InvalidConfigurationRequest", "InvalidParameter"), "correct the annotation behind the value that AWS's message names."},
	}
}
