package containers_test

import "regexp"

type difference struct {
	why string
	// where holds regular expressions for "API:ACTION(NOTE) FIELD=VALUE". The value is the emulator's, and empty if it has none.
	where []string
}

// differences says why lbsim answers otherwise than moto. The reference is that of AWS's API.
func differences() []difference {
	return []difference{
		{"moto probes nothing, so a target is healthy at once", []string{
			`^elb:DescribeInstanceHealth .*=(InService|N/A)$`,
			`^elbv2:DescribeTargetHealth .*\.TargetHealth\.\w+=(healthy)?$`,
		}},
		{"moto leaves out fields that the reference has", []string{
			`^ec2:.*[ .](Origin|AssociationState\.State|Return|(Group)?OwnerId|SecurityGroupRuleArn)=$`,
			`^ec2:.*[ .](RevokedSecurityGroupRules\.\w+|NetworkBorderGroup|PublicIpv4Pool)=$`,
			`^elb:.*[ .](Instances\.InstanceId|AvailabilityZones|CanonicalHostedZoneNameID|ConnectionDraining\.Timeout)=$`,
			`^elbv2:.*\.(ForwardConfig\..*|Matcher\.HttpCode|EnablePrefixForIpv6SourceNat)=$`,
		}},
		{"moto's new network ACLs lack the two final denials, numbered 32767", []string{
			`^ec2:(CreateNetworkAcl|DescribeNetworkAcls) \w+\.Entries\.(CidrBlock|Egress|Protocol|RuleAction|RuleNumber)=`,
		}},
		{"moto gives a Network Load Balancer an Application Load Balancer's settings, and lacks its own", []string{
			`^elbv2:\w+Attributes Attributes\..*=$`,
			`^elbv2:DescribeTargetGroupAttributes Attributes\.(load_balancing\.algorithm|slow_start|waf)\.`,
			`^elbv2:\w+ Listeners\.SslPolicy=ELB`,
		}},
		{"moto gives fixed values, whatever was asked for", []string{
			`^elbv2:.*\.CanonicalHostedZoneId=Z2P70J7EXAMPLE$`,
			`^elb:.*\.SourceSecurityGroup\.GroupName=default$`,
			`^elb:.*\.elb\.http\.desyncmitigationmode=(defensive defensive)?$`,
		}},
		{"moto makes a second balancer of the same name, and passes on EC2's code where the reference has SubnetNotFound", []string{
			`^elbv2:CreateLoadBalancer\(name taken\) Error=none$`,
			`^elbv2:CreateLoadBalancer\(unknown subnet\) Error=InvalidSubnetID\.NotFound$`,
		}},
		{"the reference does not say which code an unknown attribute gets, and lbsim assumes ValidationError", []string{
			`^elbv2:ModifyLoadBalancerAttributes\(unknown\) Error=InvalidConfigurationRequest$`,
		}},
	}
}

func explanation(call, field, value string) (pattern string, ok bool) {
	for _, d := range differences() {
		for _, pattern := range d.where {
			if regexp.MustCompile(pattern).MatchString(call + " " + field + "=" + value) {
				return pattern, true
			}
		}
	}
	return "", false
}
