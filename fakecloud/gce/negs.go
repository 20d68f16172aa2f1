package gce

import (
	"cmp"
	"fmt"
	"path"

	compute "google.golang.org/api/compute/v1"

	"github.com/lbsim/lbsim/sim"
)

const maxEndpointsPerCall = 500

func endpointGroupKind() *kind {
	return &kind{
		collection: "networkEndpointGroups", title: "network endpoint group", homes: inZone,
		methods: "insert delete", quota: "NETWORK_ENDPOINT_GROUPS",
		verbs: map[string]verb{
			"attachNetworkEndpoints": command(func(c *Cloud, o *object, in *compute.NetworkEndpointGroupsAttachEndpointsRequest) *apiError {
				return c.changeEndpoints(o, in.NetworkEndpoints, true)
			}),
			"detachNetworkEndpoints": command(func(c *Cloud, o *object, in *compute.NetworkEndpointGroupsDetachEndpointsRequest) *apiError {
				return c.changeEndpoints(o, in.NetworkEndpoints, false)
			}),
			"listNetworkEndpoints": query(listEndpoints),
		},
		schema: schemaOf(admitEndpointGroup, func(_ *Cloud, o *object, g *compute.NetworkEndpointGroup) {
			g.Size, g.ForceSendFields = int64(len(o.members)), []string{"Size"}
		}),
	}
}

func admitEndpointGroup(d *draft, g *compute.NetworkEndpointGroup) {
	d.oneOf("networkEndpointType", &g.NetworkEndpointType, "GCE_VM_IP_PORT", "GCE_VM_IP")
	d.network(&g.Network)
	d.subnetwork(&g.Subnetwork, "")
	d.between("defaultPort", &g.DefaultPort, 0, 0, 65535)
	d.require(g.DefaultPort == 0 || g.NetworkEndpointType != "GCE_VM_IP", "defaultPort", g.DefaultPort,
		"A group of type GCE_VM_IP cannot have a default port.")
}

// changeEndpoints attaches or detaches all of the endpoints, or none.
func (c *Cloud) changeEndpoints(o *object, endpoints []*compute.NetworkEndpoint, attach bool) *apiError {
	g := bodyOf[compute.NetworkEndpointGroup](o)
	d := &draft{c: c, ref: o.ref}
	d.require(len(endpoints) > 0 && len(endpoints) <= maxEndpointsPerCall, "networkEndpoints", len(endpoints),
		"From 1 to 500 endpoints must be specified.")
	var members []member
	for _, e := range endpoints {
		m := member{instance: path.Base(e.Instance), address: e.IpAddress, port: cmp.Or(e.Port, g.DefaultPort)}
		r := ref{o.scope, "instances", m.instance}
		d.require(e.Instance != "", "instance", "", "The instance of an endpoint must be specified.")
		instance := c.find(r)
		if instance == nil {
			// Its endpoints went with it, so there is nothing to detach.
			if attach {
				d.fail(notFound(r.path()))
			}
			continue
		}
		m.address = cmp.Or(m.address, nicOf(instance).NetworkIP)
		if attach {
			admitEndpoint(d, g, instance, m)
		}
		members = append(members, m)
	}
	if d.err == nil {
		c.setMembers(o, members, attach)
	}
	return d.err
}

func admitEndpoint(d *draft, g *compute.NetworkEndpointGroup, instance *object, m member) {
	addr := d.ipv4("ipAddress", m.address)
	d.require(nicOf(instance).Subnetwork == g.Subnetwork, "instance", m.instance,
		"The instance is not in the subnetwork of the network endpoint group.")
	if g.NetworkEndpointType == "GCE_VM_IP" {
		d.require(addr == addressOf(instance), "ipAddress", m.address, "Must be the primary IP address of the instance.")
		d.require(m.port == 0, "port", m.port, "An endpoint of type GCE_VM_IP cannot have a port.")
		return
	}
	d.require(owns(instance, addr), "ipAddress", m.address, "Specified IP address "+m.address+
		" doesn't belong to the (sub)network or to the instance "+m.instance+".")
	d.between("port", &m.port, 0, 1, 65535)
}

func listEndpoints(c *Cloud, o *object, r *request, in *compute.NetworkEndpointGroupsListEndpointsRequest) (any, *apiError) {
	var services []*object
	healths := map[*object]poolHealth{}
	for _, service := range c.usersOf(o) {
		if in.HealthStatus == "SHOW" && len(c.rulesReaching(service)) > 0 {
			services, healths[service] = append(services, service), c.health(service)
		}
	}
	var entries []entry
	for m := range o.members {
		item := &compute.NetworkEndpointWithHealthStatus{
			NetworkEndpoint: &compute.NetworkEndpoint{Instance: m.instance, IpAddress: m.address, Port: m.port},
		}
		for _, service := range services {
			state := map[sim.Health]string{sim.Healthy: "HEALTHY", sim.Unhealthy: "UNHEALTHY"}[healths[service].of(targetOf(service, o, m))]
			item.Healths = append(item.Healths, &compute.HealthStatusForNetworkEndpoint{
				BackendService: &compute.BackendServiceReference{BackendService: service.link()}, HealthState: cmp.Or(state, "UNKNOWN"),
			})
		}
		entries = append(entries, entryOf(fmt.Sprint(m.instance, " ", m.address, " ", m.port), item))
	}
	return r.listed("networkEndpointGroupsListNetworkEndpoints", entries)
}
