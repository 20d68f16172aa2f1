package azure

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The quotas.
const (
	quotaAddresses      = "PublicIPAddresses"
	quotaBalancers      = "LoadBalancers"
	quotaFrontends      = "FrontendIPConfigurationPerLoadBalancer"
	quotaRules          = "InboundRulesPerLoadBalancer"
	quotaInterfaceRules = "RulesPerNetworkInterface"
	quotaPoolSize       = "BackendPoolSize"
	quotaSecurityRules  = "SecurityRulesPerNetworkSecurityGroup"
	quotaSecurityRanges = "SecurityRuleAddressesOrPortsPerNetworkSecurityGroup"
)

// DefaultQuotas are those of the Standard SKU in "Azure subscription and service limits".
func DefaultQuotas() map[string]int {
	return map[string]int{
		quotaAddresses: 1000, quotaBalancers: 1000, quotaFrontends: 600, quotaRules: 1500,
		quotaInterfaceRules: 300, quotaPoolSize: 5000, quotaSecurityRules: 1000, quotaSecurityRanges: 4000,
	}
}

// SetQuota changes one of the subscription's limits, such as "PublicIPAddresses".
func (c *Cloud) SetQuota(name string, limit int) error {
	c.lock()
	defer c.mu.Unlock()
	names := slices.Sorted(maps.Keys(c.quotas))
	i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	switch {
	case i < 0:
		return fmt.Errorf("there is no quota %q on Azure; there are %s", name, strings.Join(names, ", "))
	case limit < 0:
		return fmt.Errorf("the quota %s cannot be negative", names[i])
	}
	c.quotas[names[i]] = limit
	return nil
}

// within refuses with code if count is more than a quota allows.
func (c *Cloud) within(quota string, count int, code, things string) *refusal {
	if count <= c.quotas[quota] {
		return nil
	}
	return invalid(code, "Cannot create more than %d %s.", c.quotas[quota], things)
}

// A bucket limits one kind of request ("Understand how Azure Resource Manager throttles requests").
type bucket struct {
	size int
	// refill is the time that one token takes to come back.
	refill time.Duration
	// full is when every token will be back.
	full time.Time
}

func newBuckets() map[string]*bucket {
	return map[string]*bucket{
		"read":   {size: 250, refill: time.Second / 25},
		"write":  {size: 200, refill: time.Second / 10},
		"delete": {size: 200, refill: time.Second / 10},
	}
}

func (c *Cloud) throttle(verb string) *refusal {
	b, now := c.buckets[verb], time.Now()
	refill := c.config.Scaled(b.refill)
	owed := max(b.full.Sub(now), 0) + refill
	if owed > time.Duration(b.size)*refill {
		return refuse(http.StatusTooManyRequests, "SubscriptionRequestsThrottled",
			"Number of '%s' requests for subscription '%s' exceeded the limit. Please try again after '1' seconds.", verb, Subscription)
	}
	b.full = now.Add(owed)
	return nil
}
