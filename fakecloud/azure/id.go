package azure

import (
	"regexp"
	"strings"
	"sync"
)

// The resource types.
const (
	typeBalancer    = "Microsoft.Network/loadBalancers"
	typeGateway     = "Microsoft.Network/applicationGateways"
	typeAddress     = "Microsoft.Network/publicIPAddresses"
	typePrefix      = "Microsoft.Network/publicIPPrefixes"
	typeFirewall    = "Microsoft.Network/networkSecurityGroups"
	typeNetwork     = "Microsoft.Network/virtualNetworks"
	typeInterface   = "Microsoft.Network/networkInterfaces"
	typePrivateLink = "Microsoft.Network/privateLinkServices"
	typeMachine     = "Microsoft.Compute/virtualMachines"
)

const subscriptionID = "/subscriptions/" + Subscription

func groupID(group string) string { return subscriptionID + "/resourceGroups/" + group }

func resourceID(group, typ, name string) string {
	return groupID(group) + "/providers/" + typ + "/" + name
}

func clusterNetworkID() string { return resourceID(ResourceGroup, typeNetwork, VirtualNetwork) }

func clusterSubnetID(name string) string { return clusterNetworkID() + "/subnets/" + name }

// keyOf returns the form in which IDs are compared: without case, as in Azure,
// and without the subscription, so that an ID from a real account can be used.
func keyOf(id string) string {
	if rest, usual := strings.CutPrefix(id, subscriptionID+"/resourceGroups/"); usual {
		return strings.ToLower(rest)
	}
	id = strings.ToLower(id)
	if _, rest, found := strings.Cut(id, "/resourcegroups/"); found {
		return rest
	}
	return id
}

// parentOf returns the ID of the resource that a child resource is part of.
func parentOf(id string) string {
	for range 2 {
		id = id[:max(strings.LastIndexByte(id, '/'), 0)]
	}
	return id
}

func nameOf(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

// A reference points at another resource.
type reference struct {
	ID string `json:"id"`
}

// key returns the key of what r points at, or "" if r is nil.
func (r *reference) key() string {
	if r == nil {
		return ""
	}
	return keyOf(r.ID)
}

// The patterns are from "Naming rules and restrictions for Azure resources".
var (
	resourceName = pattern(`^[a-zA-Z0-9]([\w.-]*\w)?$`)
	groupName    = pattern(`^[\pL\d_().-]*[\pL\d_()-]$`)
	dnsLabel     = pattern(`^[a-z][a-z0-9-]{1,61}[a-z0-9]$`)
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func checkName(name string) *refusal {
	if len(name) <= 80 && resourceName().MatchString(name) {
		return nil
	}
	return invalid("InvalidResourceName", "Resource name %s is invalid. The name can be up to 80 characters long. It must begin with "+
		"a word character, and it must end with a word character or with '_'. The name may contain word characters or '.', '-', '_'.", name)
}

// choose gives an enumeration its canonical spelling, or the first of allowed if it is empty.
func choose(field string, value *string, allowed ...string) *refusal {
	for _, a := range allowed {
		if *value == "" || strings.EqualFold(*value, a) {
			*value = a
			return nil
		}
	}
	return invalid("InvalidRequestFormat", "Cannot parse the request. The value '%s' of %s is not one of %s.",
		*value, field, strings.Join(allowed, ", "))
}

// need is choose for a field that has no default.
func need(field string, value *string, allowed ...string) *refusal {
	if *value == "" {
		return invalid("InvalidRequestFormat", "Cannot parse the request. The property %s is required.", field)
	}
	return choose(field, value, allowed...)
}
