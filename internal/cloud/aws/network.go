package aws

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	fake "github.com/lbsim/lbsim/fakecloud/aws"
	"github.com/lbsim/lbsim/internal/environment"
)

func named(name string, tags map[string]string) map[string]string {
	all := map[string]string{"Name": name}
	maps.Copy(all, tags)
	return all
}

func zoneLetter(zone string) string { return zone[len(zone)-1:] }

// openZone gives the next zone a subnet for nodes: the first that is stated there, or else a new one. The caller holds the lock.
func (a *account) openZone() error {
	n, stated := len(a.nodeSubnets), a.config.Stated.Network
	if n == len(a.config.ZoneNames) {
		return fmt.Errorf("%s has only %d zones", a.region(), n)
	}
	zone := a.config.ZoneNames[n]
	if len(stated.Subnets) > 0 {
		i := slices.IndexFunc(stated.NodeSubnets(), func(s environment.Subnet) bool { return s.Zone == zone })
		if i < 0 {
			return fmt.Errorf("the Environment has no subnet for nodes in %s", zone)
		}
		a.houseNodes(stated.NodeSubnets()[i])
		return nil
	}
	s := environment.Subnet{
		Name: "nodes-" + zoneLetter(zone), Zone: zone, CIDR: a.plan.nodeRange(n), Public: true,
		Tags: map[string]string{a.clusterTag(): "shared", publicRoleTag: "1", internalRoleTag: "1"},
	}
	if err := a.newSubnet(s); err != nil {
		return err
	}
	a.houseNodes(s)
	return nil
}

func (a *account) houseNodes(s environment.Subnet) {
	a.nodeSubnets, a.plan.Subnets = append(a.nodeSubnets, a.subnets[s.Name]), append(a.plan.Subnets, s)
}

func (a *account) newSubnet(s environment.Subnet) error {
	if _, exists := a.subnets[s.Name]; exists {
		return fmt.Errorf("subnet %q exists already", s.Name)
	}
	id, err := a.fake.AddSubnet(fake.Subnet{
		ID: chosenID("subnet", s.Name), VPC: a.vpc, Zone: s.Zone, CIDR: s.CIDR, Tags: named(s.Name, s.Tags),
	})
	if err != nil {
		return err
	}
	a.subnets[s.Name], a.subnetZones[id] = id, s.Zone
	return a.fake.SetPublic(id, s.Public)
}

// addSubnet finds the subnet its range.
func (a *account) addSubnet(s environment.Subnet) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var found bool
	if s.CIDR, found = a.plan.carve(27, 64); !found {
		return errors.New("the VPC has no room for another subnet")
	}
	return a.newSubnet(s)
}

// zoneOf returns that of a subnet, or "" if there is none so called.
func (a *account) zoneOf(nameOrID string) string {
	id, _ := a.subnetID(nameOrID)
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.subnetZones[id]
}

func (a *account) clusterSubnets() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.nodeSubnets)
}

func (a *account) subnetID(nameOrID string) (string, bool) {
	id, err := a.resolve("subnet", a.subnets, nameOrID)
	return id, err == nil
}

func (a *account) groupID(nameOrID string) (string, bool) {
	id, err := a.resolve("security group", a.groups, nameOrID)
	return id, err == nil
}

func (a *account) resolve(kind string, ids map[string]string, nameOrID string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for name, id := range ids {
		if name == nameOrID || id == nameOrID {
			return id, nil
		}
	}
	return "", fmt.Errorf("there is no %s %q; there are %q", kind, nameOrID, slices.Sorted(maps.Keys(ids)))
}

func (a *account) addGroup(name string, tags map[string]string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	id, err := a.fake.AddSecurityGroup(fake.SecurityGroup{ID: chosenID("sg", name), VPC: a.vpc, Name: name, Tags: named(name, tags)})
	if err == nil {
		a.groups[name] = id
	}
	return err
}

// setMembership acts on one node's instance, or with no node on all instances, present and future.
func (a *account) setMembership(node, group string, member bool) error {
	groupID, err := a.resolve("security group", a.groups, group)
	if err != nil {
		return err
	}
	if node != "" {
		id, err := a.instanceID(node)
		if err != nil {
			return err
		}
		return a.fake.SetMembership(id, groupID, member)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(a.instances)) {
		if err := a.fake.SetMembership(a.instances[name], groupID, member); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	a.everyInstanceIn[groupID] = member
	return nil
}
