package azure

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A route is where a request goes.
type route struct {
	// typ is the resource type, as in the name of an action.
	typ   string
	list  bool
	serve func(*request) (reply, *refusal)
}

// writes reports whether the request would change something. No POST that is served does.
func (route) writes(q *request) bool {
	return q.Method != http.MethodPost && verbOf(q.Method) != "read"
}

func refusing(typ string, err *refusal) route {
	return route{typ: typ, serve: func(*request) (reply, *refusal) { return reply{}, err }}
}

func reading(typ string, serve func() (reply, *refusal)) route {
	return route{typ: typ, serve: func(q *request) (reply, *refusal) {
		if q.Method != http.MethodGet {
			return reply{}, notAllowed(q.Method)
		}
		return serve()
	}}
}

func document(typ string, body any) route {
	return reading(typ, func() (reply, *refusal) { return reply{status: http.StatusOK, body: body}, nil })
}

func segments(u *url.URL) []string {
	parts := strings.FieldsFunc(u.EscapedPath(), func(r rune) bool { return r == '/' })
	for i, part := range parts {
		// An escaped slash stays escaped, so that no name can pass for a path.
		if plain, err := url.PathUnescape(part); err == nil && !strings.Contains(plain, "/") {
			parts[i] = plain
		}
	}
	return parts
}

// shape reports whether parts are exactly want, where "*" is any one segment.
func shape(parts []string, want ...string) bool {
	return slices.EqualFunc(parts, want, func(p, w string) bool { return w == "*" || strings.EqualFold(p, w) })
}

const typeSubscription = "Microsoft.Resources/subscriptions"

// route finds what serves a request, and fills in the names in its path.
func (c *Cloud) route(q *request) route {
	parts := segments(q.URL)
	switch {
	case shape(parts, "subscriptions"):
		return document(typeSubscription, page[subscription]{Value: []subscription{theSubscription()}})
	case shape(parts, "tenants"):
		return document("Microsoft.Resources/tenants", page[tenant]{Value: []tenant{{"/tenants/" + tenantID, tenantID}}})
	case len(parts) < 2 || !strings.EqualFold(parts[0], "subscriptions"):
		return refusing(typeSubscription, refuse(http.StatusNotFound, "MissingSubscription",
			"The request did not have a subscription or a valid tenant level resource provider."))
	case parts[1] != Subscription:
		return refusing(typeSubscription, refuse(http.StatusNotFound, "SubscriptionNotFound",
			"The subscription '%s' could not be found.", parts[1]))
	}
	parts = parts[2:]
	switch {
	case len(parts) == 0:
		return document(typeSubscription, theSubscription())
	case shape(parts, "providers"):
		return document(typeProvider, page[resourceProvider]{Value: c.resourceProviders()})
	case shape(parts, "providers", "*"):
		return reading(typeProvider, func() (reply, *refusal) { return c.serveProvider(parts[1]) })
	case shape(parts, "providers", "Microsoft.Network", "locations", "*", "operations", "*"):
		return reading("Microsoft.Network/locations/operations", func() (reply, *refusal) { return c.serveOperation(parts[5], false) })
	case shape(parts, "providers", "Microsoft.Network", "locations", "*", "operationResults", "*"):
		return reading("Microsoft.Network/locations/operationResults", func() (reply, *refusal) { return c.serveOperation(parts[5], true) })
	case shape(parts, "resourceGroups"):
		return reading(typeGroup, c.listGroups)
	case shape(parts, "resourceGroups", "*"):
		q.name = parts[1]
		return route{typ: typeGroup, serve: c.serveGroup}
	case shape(parts, "providers", "*", "*"):
		return c.routeResource(q, parts[1:])
	case len(parts) >= 5 && shape(parts[:3], "resourceGroups", "*", "providers"):
		q.group = parts[1]
		return c.routeResource(q, parts[3:])
	}
	return refusing(typeSubscription, unknownType(strings.Join(parts, "/")))
}

// routeResource takes the segments from the provider's name on.
func (c *Cloud) routeResource(q *request, parts []string) route {
	typ := parts[0] + "/" + parts[1]
	if len(parts) > 2 {
		q.name = parts[2]
	}
	if len(parts) > 3 {
		typ += "/" + parts[3]
	}
	if len(parts) > 4 {
		q.child = parts[4]
	}
	var to route
	switch found := c.collections[strings.ToLower(typ)]; {
	case shape(parts, "Microsoft.Network", "loadBalancers", "*", "loadBalancingRules", "*", "health"):
		to = route{typ: typeBalancer + "/loadBalancingRules/health", serve: c.serveHealth}
	case shape(parts, "Microsoft.Network", "applicationGateways", "*", "backendhealth"):
		to = route{typ: typeGateway + "/backendhealth", serve: c.serveGatewayHealth}
	case found == nil || len(parts) > 5:
		return refusing(typ, unknownType(strings.Join(parts, "/")))
	default:
		to = route{typ: found.path(), list: len(parts)%2 == 0, serve: found.serve}
	}
	if q.group == "" {
		return to
	}
	g := c.groups[strings.ToLower(q.group)]
	if g == nil {
		return refusing(to.typ, groupNotFound(q.group))
	}
	q.group = g.Name
	return to
}

func unknownType(path string) *refusal {
	return refuse(http.StatusNotFound, "InvalidResourceType", "The resource type of '%s' could not be found.", path)
}

// verbOf returns the last part of an action's name in Azure's role-based access control.
func verbOf(method string) string {
	switch method {
	case http.MethodPut, http.MethodPatch:
		return "write"
	case http.MethodDelete:
		return "delete"
	case http.MethodPost:
		return "action"
	}
	return "read"
}

// actionNames returns what a call goes by: its name in access control, that
// without the provider, and its operation in the REST reference.
func actionNames(typ, method string, list bool) []string {
	_, short, _ := strings.Cut(typ, "/")
	verb := verbOf(method)
	operation := "Get"
	switch {
	case verb == "write":
		operation = "CreateOrUpdate"
	case verb == "delete":
		operation = "Delete"
	case list:
		operation = "List"
	}
	kind := nameOf(typ)
	kind = strings.ToUpper(kind[:min(1, len(kind))]) + kind[min(1, len(kind)):]
	return []string{typ + "/" + verb, short + "/" + verb, kind + "_" + operation, kind + "." + operation}
}

// Actions lists every name by which [fakecloud.Faults] can pick out a call, such
// as "Microsoft.Network/loadBalancers/write" or "LoadBalancers_CreateOrUpdate".
func (c *Cloud) Actions() []string {
	var names []string
	for _, found := range c.collections {
		for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodDelete} {
			names = append(names, actionNames(found.path(), method, false)...)
		}
		names = append(names, actionNames(found.path(), http.MethodGet, true)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
