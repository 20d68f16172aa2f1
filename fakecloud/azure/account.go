package azure

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

const (
	typeGroup    = "Microsoft.Resources/subscriptions/resourceGroups"
	typeProvider = "Microsoft.Resources/subscriptions/providers"
)

type subscription struct {
	ID             string `json:"id"`
	SubscriptionID string `json:"subscriptionId"`
	TenantID       string `json:"tenantId"`
	DisplayName    string `json:"displayName"`
	State          string `json:"state"`
}

func theSubscription() subscription {
	return subscription{subscriptionID, Subscription, tenantID, "lbsim", "Enabled"}
}

type tenant struct {
	ID       string `json:"id"`
	TenantID string `json:"tenantId"`
}

type resourceProvider struct {
	ID            string         `json:"id"`
	Namespace     string         `json:"namespace"`
	Registration  string         `json:"registrationState"`
	ResourceTypes []resourceType `json:"resourceTypes"`
}

type resourceType struct {
	Name         string        `json:"resourceType"`
	Locations    []string      `json:"locations"`
	ZoneMappings []zoneMapping `json:"zoneMappings"`
}

type zoneMapping struct {
	Location string   `json:"location"`
	Zones    []string `json:"zones"`
}

// resourceProviders is where controllers learn the region's zones.
func (c *Cloud) resourceProviders() []resourceProvider {
	// Clients compare a region's title without its spaces and capitals.
	title := strings.Replace(c.config.Region, Location, "East US", 1)
	describe := func(namespace string, types ...string) resourceProvider {
		p := resourceProvider{ID: subscriptionID + "/providers/" + namespace, Namespace: namespace, Registration: "Registered"}
		for _, typ := range types {
			p.ResourceTypes = append(p.ResourceTypes, resourceType{nameOf(typ), []string{title}, []zoneMapping{{title, zoneNames()}}})
		}
		return p
	}
	return []resourceProvider{describe("Microsoft.Compute", typeMachine), describe("Microsoft.Network", typeAddress, typeBalancer)}
}

func (c *Cloud) serveProvider(namespace string) (reply, *refusal) {
	for _, p := range c.resourceProviders() {
		if strings.EqualFold(p.Namespace, namespace) {
			return reply{status: http.StatusOK, body: p}, nil
		}
	}
	return reply{}, refuse(http.StatusNotFound, "InvalidResourceNamespace", "The resource namespace '%s' is invalid.", namespace)
}

// A group is a resource group.
type group = resource[provisioning]

func groupNotFound(name string) *refusal {
	return refuse(http.StatusNotFound, "ResourceGroupNotFound", "Resource group '%s' could not be found.", name)
}

func checkGroupName(name string) *refusal {
	if len(name) <= 90 && groupName().MatchString(name) {
		return nil
	}
	return invalid("InvalidResourceGroup", "The provided resource group name '%s' has invalid characters or is too long.", name)
}

// addGroup returns the resource group of that name, which it makes if need be.
func (c *Cloud) addGroup(name string) *group {
	key := strings.ToLower(name)
	if c.groups[key] == nil {
		c.groups[key] = &group{
			Name:       name,
			ID:         groupID(name),
			Type:       "Microsoft.Resources/resourceGroups",
			Location:   c.config.Region,
			Properties: provisioning{succeeded},
		}
	}
	return c.groups[key]
}

func (c *Cloud) listGroups() (reply, *refusal) {
	var all page[*group]
	for _, key := range slices.Sorted(maps.Keys(c.groups)) {
		all.Value = append(all.Value, c.groups[key])
	}
	return reply{status: http.StatusOK, body: all}, nil
}

func (c *Cloud) serveGroup(q *request) (reply, *refusal) {
	g := c.groups[strings.ToLower(q.name)]
	if q.Method == http.MethodPut {
		var wanted group
		if err := q.decode(&wanted); err != nil {
			return reply{}, err
		}
		if err := first(checkGroupName(q.name), c.admitPlace(&wanted.Location, nil)); err != nil {
			return reply{}, err
		}
		stored := c.addGroup(q.name)
		stored.Tags = wanted.Tags
		return reply{status: statusOfPut(g == nil), body: stored}, nil
	}
	if g == nil {
		return reply{}, groupNotFound(q.name)
	}
	switch q.Method {
	case http.MethodGet:
		return reply{status: http.StatusOK, body: g}, nil
	case http.MethodHead:
		return reply{status: http.StatusNoContent}, nil
	case http.MethodDelete:
		for _, found := range c.collections {
			if found.holds(g.Name) {
				return reply{}, refuse(http.StatusConflict, "ResourceGroupDeletionBlocked",
					"Resource group '%s' still holds resources. Azure would delete them; lbsim deletes only an empty group.", g.Name)
			}
		}
		delete(c.groups, strings.ToLower(g.Name))
		return reply{status: http.StatusOK}, nil
	}
	return reply{}, notAllowed(q.Method)
}
