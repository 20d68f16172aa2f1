package api

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	compute "google.golang.org/api/compute/v1"
)

// maxGroupSize is where both upstream controllers stop adding to an instance group.
const maxGroupSize = 1000

// machines remembers the zone of each instance, so that a Service costs no listing while the nodes stay the same.
type machines struct {
	mu     sync.Mutex
	zoneOf map[string]string
}

func (m *machines) swap(zoneOf map[string]string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.zoneOf = zoneOf
}

func (m *machines) byZone(names []string) (found map[string][]string, all bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, all = map[string][]string{}, true
	for _, name := range Set(names) {
		if zone, ok := m.zoneOf[name]; ok {
			found[zone] = append(found[zone], name)
		} else {
			all = false
		}
	}
	return found, all
}

// ForgetInstances is for after a failure, which an instance that has gone may have caused.
func (c *Client) ForgetInstances() { c.machines.swap(nil) }

// Zones returns those of the region.
func (c *Client) Zones(ctx context.Context) ([]string, error) {
	zones, err := list(ctx, c.Compute.Zones.List(c.Project), "region eq .*/regions/"+c.Region,
		func(p *compute.ZoneList) []*compute.Zone { return p.Items })
	return Map(zones, func(z *compute.Zone) string { return z.Name }), err
}

// Instances groups the instances with these names by zone. A name without an instance is left out.
func (c *Client) Instances(ctx context.Context, names []string) (map[string][]string, error) {
	if found, all := c.machines.byZone(names); all {
		return found, nil
	}
	zones, err := c.Zones(ctx)
	if err != nil {
		return nil, err
	}
	zoneOf := map[string]string{}
	for _, zone := range zones {
		instances, err := list(ctx, c.Compute.Instances.List(c.Project, zone), "",
			func(p *compute.InstanceList) []*compute.Instance { return p.Items })
		if err != nil {
			return nil, err
		}
		for _, instance := range instances {
			zoneOf[instance.Name] = zone
		}
	}
	c.machines.swap(zoneOf)
	found, _ := c.machines.byZone(names)
	return found, nil
}

// InstanceLink returns the URL of an instance.
func (c *Client) InstanceLink(zone, name string) string {
	return c.Link("zones", zone, "instances", name)
}

// References wraps URLs of instances for a request.
func References(links []string) []*compute.InstanceReference {
	return Map(links, func(link string) *compute.InstanceReference { return &compute.InstanceReference{Instance: link} })
}

// An instance can be in only one load-balanced group, so internal Services and Ingresses share one for each zone.
func (c *Client) groupName() string { return "k8s-ig--" + c.ClusterID }

func (c *Client) groups(zone string) Collection[compute.InstanceGroup] {
	g := c.Compute.InstanceGroups
	return located(c, "zones", zone, "instanceGroups", g.Get, g.Insert, g.Delete)
}

// EnsureGroups makes the cluster's instance groups hold these nodes and have
// these named ports, and returns their URLs. The caller holds [Client.Shared].
func (c *Client) EnsureGroups(ctx context.Context, nodes []string, ports ...*compute.NamedPort) ([]string, error) {
	byZone, err := c.Instances(ctx, nodes)
	if err != nil {
		return nil, err
	}
	var links []string
	for _, zone := range slices.Sorted(maps.Keys(byZone)) {
		members := byZone[zone][:min(len(byZone[zone]), maxGroupSize)]
		if err := c.ensureGroup(ctx, zone, members, ports); err != nil {
			c.ForgetInstances()
			return nil, err
		}
		links = append(links, c.groups(zone).Link(c.groupName()))
	}
	return links, nil
}

func (c *Client) ensureGroup(ctx context.Context, zone string, members []string, ports []*compute.NamedPort) error {
	g, name := c.Compute.InstanceGroups, c.groupName()
	group, err := c.groups(zone).Find(ctx, name)
	if err == nil && group == nil {
		group, err = c.groups(zone).Create(ctx, name, &compute.InstanceGroup{Name: name})
	}
	if err != nil {
		return err
	}

	named := group.NamedPorts
	for _, port := range ports {
		if !slices.ContainsFunc(named, func(p *compute.NamedPort) bool { return p.Name == port.Name }) {
			named = append(named, port)
		}
	}
	if len(named) > len(group.NamedPorts) {
		if err := Do(ctx, c, g.SetNamedPorts(c.Project, zone, name,
			&compute.InstanceGroupsSetNamedPortsRequest{NamedPorts: named})); err != nil {
			return err
		}
	}

	listed, err := list(ctx, g.ListInstances(c.Project, zone, name, &compute.InstanceGroupsListInstancesRequest{InstanceState: "ALL"}), "",
		func(p *compute.InstanceGroupsListInstances) []*compute.InstanceWithNamedPorts { return p.Items })
	if err != nil {
		return err
	}
	have := Map(listed, func(i *compute.InstanceWithNamedPorts) string { return path.Base(i.Instance) })
	refer := func(names []string) []*compute.InstanceReference {
		return References(Map(names, func(name string) string { return c.InstanceLink(zone, name) }))
	}
	if gone := Without(have, members); len(gone) > 0 {
		err := Do(ctx, c, g.RemoveInstances(c.Project, zone, name, &compute.InstanceGroupsRemoveInstancesRequest{Instances: refer(gone)}))
		if IgnoreNotFound(err) != nil {
			return err
		}
	}
	if added := Without(members, have); len(added) > 0 {
		return Do(ctx, c, g.AddInstances(c.Project, zone, name, &compute.InstanceGroupsAddInstancesRequest{Instances: refer(added)}))
	}
	return nil
}

// ReleaseGroups deletes those of the cluster's instance groups that nothing uses. The caller holds [Client.Shared].
func (c *Client) ReleaseGroups(ctx context.Context) error {
	zones, err := c.Zones(ctx)
	if err != nil {
		return err
	}
	for _, zone := range zones {
		if err := IgnoreInUse(c.groups(zone).Delete(ctx, c.groupName())); err != nil {
			return err
		}
	}
	return nil
}

// GroupLinks returns the groups of a backend service.
func GroupLinks(backends []*compute.Backend) []string {
	return Map(backends, func(b *compute.Backend) string { return b.Group })
}
