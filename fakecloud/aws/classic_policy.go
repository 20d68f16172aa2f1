package aws

import (
	"maps"
	"slices"
	"strings"
)

const (
	proxyProtocolPolicy  = "ProxyProtocolPolicyType"
	sslNegotiationPolicy = "SSLNegotiationPolicyType"
	backendAuthPolicy    = "BackendServerAuthenticationPolicyType"
	publicKeyPolicy      = "PublicKeyPolicyType"
)

type policyAttribute struct{ AttributeName, AttributeValue string }

type policy struct {
	PolicyName, PolicyTypeName string
	PolicyAttributes           []policyAttribute `xml:"PolicyAttributeDescriptions>member"`
}

func (p policy) attribute(name string) string {
	for _, a := range p.PolicyAttributes {
		if a.AttributeName == name {
			return a.AttributeValue
		}
	}
	return ""
}

// isClassicSecurityPolicy knows the predefined policies of the Classic user guide.
func isClassicSecurityPolicy(name string) bool {
	version, ok := strings.CutPrefix(name, "ELBSecurityPolicy-")
	return ok && slices.Contains([]string{
		"2016-08", "TLS-1-1-2017-01", "TLS-1-2-2017-01", "2015-05", "2015-03", "2015-02", "2014-10", "2014-01", "2011-08",
	}, version)
}

func (c *Cloud) createPolicy(in *struct {
	classicRef
	policy
}) (none, error) {
	const maxPolicies = 100
	b, err := c.findClassic(in.LoadBalancerName)
	if err != nil {
		return none{}, err
	}
	p := in.policy
	old, exists := b.policies[p.PolicyName]
	switch reference := p.attribute("Reference-Security-Policy"); {
	case p.PolicyName == "" || strings.ContainsFunc(p.PolicyName, func(r rune) bool { return !isAlphanumeric(r) && r != '-' }):
		return none{}, invalid("The policy name '%s' can only contain alphanumeric characters or hyphens(-)", p.PolicyName)
	case !slices.Contains([]string{proxyProtocolPolicy, sslNegotiationPolicy, backendAuthPolicy, publicKeyPolicy}, p.PolicyTypeName):
		return none{}, refuse("PolicyTypeNotFound", "There is no policy type named %s", p.PolicyTypeName)
	case reference != "" && !isClassicSecurityPolicy(reference):
		return none{}, misconfigured("The Reference-Security-Policy '%s' is not a predefined policy of Classic Load Balancers", reference)
	case exists && (old.PolicyTypeName != p.PolicyTypeName || !slices.Equal(old.PolicyAttributes, p.PolicyAttributes)):
		return none{}, refuse("DuplicatePolicyName", "Policy named %s already exists for LoadBalancer %s with different attributes",
			p.PolicyName, b.name)
	case !exists && len(b.policies) >= maxPolicies:
		return none{}, refuse("TooManyPolicies", "The maximum number of policies has been reached (%d).", maxPolicies)
	}
	b.policies[p.PolicyName] = p
	return none{}, nil
}

func (b *classic) findPolicies(names []string) ([]policy, error) {
	var found []policy
	for _, name := range names {
		p, ok := b.policies[name]
		if !ok {
			return nil, refuse("PolicyNotFound", "There is no policy with name %s for load balancer %s", name, b.name)
		}
		found = append(found, p)
	}
	return found, nil
}

type policiesReply struct {
	Policies []policy `xml:"PolicyDescriptions>member"`
}

func (c *Cloud) describePolicies(in *struct {
	classicRef
	PolicyNames []string
}) (policiesReply, error) {
	b, err := c.findClassic(in.LoadBalancerName)
	if err != nil {
		return policiesReply{}, err
	}
	if len(in.PolicyNames) == 0 {
		in.PolicyNames = slices.Sorted(maps.Keys(b.policies))
	}
	found, err := b.findPolicies(in.PolicyNames)
	return policiesReply{found}, err
}

func (c *Cloud) deletePolicy(in *struct{ LoadBalancerName, PolicyName string }) (none, error) {
	b, err := c.findClassic(in.LoadBalancerName)
	if err != nil {
		return none{}, err
	}
	for _, byPort := range []map[int][]string{b.listenerPolicies, b.backendPolicies} {
		for _, names := range byPort {
			if slices.Contains(names, in.PolicyName) {
				return none{}, misconfigured("Cannot delete policy %s while it is enabled", in.PolicyName)
			}
		}
	}
	delete(b.policies, in.PolicyName)
	return none{}, nil
}

// enable replaces the policies of a port with some that must be of the given types.
func (b *classic) enable(byPort map[int][]string, port int, names []string, types ...string) error {
	found, err := b.findPolicies(names)
	if err != nil {
		return err
	}
	for _, p := range found {
		if !slices.Contains(types, p.PolicyTypeName) {
			return misconfigured("Policy %s of type %s cannot be enabled on port %d", p.PolicyName, p.PolicyTypeName, port)
		}
	}
	if byPort[port] = names; len(names) == 0 {
		delete(byPort, port)
	}
	return nil
}

type setPoliciesRequest struct {
	classicRef
	LoadBalancerPort, InstancePort int
	PolicyNames                    []string
}

func (c *Cloud) setListenerPolicies(in *setPoliciesRequest) (none, error) {
	b, l, err := c.findClassicListener(in.LoadBalancerName, in.LoadBalancerPort)
	if err != nil {
		return none{}, err
	}
	var types []string
	if isSecure(l.Protocol) {
		types = one(sslNegotiationPolicy)
	}
	return none{}, b.enable(b.listenerPolicies, in.LoadBalancerPort, in.PolicyNames, types...)
}

func (c *Cloud) setBackendPolicies(in *setPoliciesRequest) (none, error) {
	b, err := c.findClassic(in.LoadBalancerName)
	if err := firstError(err, within("instancePort", in.InstancePort, 1, 65535)); err != nil {
		return none{}, err
	}
	return none{}, b.enable(b.backendPolicies, in.InstancePort, in.PolicyNames, proxyProtocolPolicy, backendAuthPolicy, sslNegotiationPolicy)
}

// proxyProtocol returns the version of the PROXY header that an instance port gets.
func (b *classic) proxyProtocol(port int) int {
	for _, name := range b.backendPolicies[port] {
		if p := b.policies[name]; p.PolicyTypeName == proxyProtocolPolicy && strings.EqualFold(p.attribute("ProxyProtocol"), "true") {
			return 1
		}
	}
	return 0
}
