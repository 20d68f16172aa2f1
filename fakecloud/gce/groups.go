package gce

import (
	"net/http"

	compute "google.golang.org/api/compute/v1"
)

const maxGroupSize = 2000

func instanceGroupKind() *kind {
	return &kind{
		collection: "instanceGroups", title: "instance group", homes: inZone, methods: "insert delete", quota: "INSTANCE_GROUPS",
		verbs: map[string]verb{
			"addInstances":    command(addInstances),
			"removeInstances": command(removeInstances),
			"listInstances":   query(listInstances),
			"setNamedPorts":   command(setNamedPorts),
		},
		schema: schemaOf(admitInstanceGroup, func(c *Cloud, o *object, g *compute.InstanceGroup) {
			g.Size, g.ForceSendFields = int64(len(o.members)), []string{"Size"}
			if g.Size > 0 {
				g.Subnetwork = ref{c.regional(), "subnetworks", c.site.NodeSubnet}.link()
			}
		}),
	}
}

func admitInstanceGroup(d *draft, g *compute.InstanceGroup) {
	d.network(&g.Network)
	for i, named := range g.NamedPorts {
		d.require(validName(named.Name), at("namedPorts", i)+".name", named.Name, nameRule)
		d.between(at("namedPorts", i)+".port", &named.Port, 0, 1, 65535)
	}
}

func setNamedPorts(c *Cloud, o *object, in *compute.InstanceGroupsSetNamedPortsRequest) *apiError {
	if in.Fingerprint != "" {
		if err := c.checkFingerprint(o, in.Fingerprint); err != nil {
			return err
		}
	}
	g := *bodyOf[compute.InstanceGroup](o)
	g.NamedPorts = in.NamedPorts
	return c.save(&draft{ref: o.ref, old: o}, &g)
}

// groupMembers resolves instances that must all be in the group already, or all not.
func (c *Cloud) groupMembers(group *object, refs []*compute.InstanceReference, present bool) ([]member, *apiError) {
	d := &draft{c: c, ref: group.ref}
	d.require(len(refs) > 0, "instances", "", "At least one instance must be specified.")
	var members []member
	for i, r := range refs {
		instance := d.useBeside(at("instances", i), &r.Instance, "instances")
		if instance == nil {
			break
		}
		m := member{instance: instance.name, address: nicOf(instance).NetworkIP}
		switch {
		case group.members[m] && !present:
			d.fail(refuse(http.StatusBadRequest, "memberAlreadyExists", "Resource '%s' is already a member of '%s'.",
				instance.path(), group.path()))
		case !group.members[m] && present:
			d.fail(refuse(http.StatusBadRequest, "memberNotFound", "Resource '%s' is not a member of '%s'.", instance.path(), group.path()))
		}
		members = append(members, m)
	}
	return members, d.err
}

func addInstances(c *Cloud, group *object, in *compute.InstanceGroupsAddInstancesRequest) *apiError {
	members, err := c.groupMembers(group, in.Instances, false)
	if err == nil && len(group.members)+len(members) > maxGroupSize {
		err = refuse(http.StatusBadRequest, "limitExceeded", "Exceeded limit 'MAX_INSTANCES_IN_INSTANCE_GROUP' on resource '%s'. Limit: %d.0",
			group.name, maxGroupSize)
	}
	if err == nil && len(c.users[group.ref]) > 0 {
		err = c.checkSoleGroup(group, members)
	}
	if err == nil {
		c.setMembers(group, members, true)
	}
	return err
}

// checkSoleGroup refuses to put an instance in a second group that is load balanced.
func (c *Cloud) checkSoleGroup(group *object, members []member) *apiError {
	for _, other := range c.all("instanceGroups") {
		if other == group || len(c.users[other.ref]) == 0 {
			continue
		}
		for _, m := range members {
			if other.members[m] {
				return refuse(http.StatusBadRequest, "instanceInMultipleLoadBalancedIgs",
					"Validation failed for instance '%s': instance may belong to at most one load-balanced instance group.",
					ref{group.scope, "instances", m.instance}.path())
			}
		}
	}
	return nil
}

func removeInstances(c *Cloud, group *object, in *compute.InstanceGroupsRemoveInstancesRequest) *apiError {
	members, err := c.groupMembers(group, in.Instances, true)
	if err == nil {
		c.setMembers(group, members, false)
	}
	return err
}

func listInstances(_ *Cloud, group *object, r *request, _ *compute.InstanceGroupsListInstancesRequest) (any, *apiError) {
	var entries []entry
	for m := range group.members {
		entries = append(entries, entryOf(m.instance, &compute.InstanceWithNamedPorts{
			Instance: ref{group.scope, "instances", m.instance}.link(), Status: "RUNNING",
			NamedPorts: bodyOf[compute.InstanceGroup](group).NamedPorts,
		}))
	}
	return r.listed("instanceGroupsListInstances", entries)
}
